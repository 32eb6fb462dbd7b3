"""The report in the system's headless Chromium."""

import dataclasses
import shutil
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pytest
from playwright.sync_api import expect, sync_playwright

from mtm.analysis.report.page import render_report
from mtm.runs.run import Run
from tests.commands import rows, succeed
from tests.eventful import LABEL, MARKUP

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")


@pytest.fixture(scope="module")
def visit():
    """Opens a file, and fails at the end if the page logged anything, showed a dialog or asked for anything else."""
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM) as browser:

        @contextmanager
        def visit(file, fragment="", width=1280):
            trouble, requests = [], []
            with browser.new_page(viewport={"width": width, "height": 800}, offline=True) as page:
                for event in ("console", "pageerror", "dialog"):
                    page.on(event, lambda happened: trouble.append(happened))
                page.on("request", lambda request: requests.append(request.url))
                page.goto(file.as_uri() + fragment)
                yield page
            assert trouble == [] and requests == [file.as_uri()]

        yield visit


def listed(page):
    return [int(number) for number in page.locator("#topics tbody td:first-child").all_inner_texts()]


def mixed_topic(run):
    return next(row["topic"] for row in rows(run, "typical_posts") if row["mixed"])


def test_search_open_a_topic_and_move_the_slider(visit, eventful):
    with visit(eventful / "report.html") as page:
        by_share = [topic["topic"] for topic in sorted(rows(eventful, "topics"), key=lambda topic: -topic["share"])]
        assert listed(page) == by_share
        page.locator("#topics").get_by_role("button", name="Share").click()
        assert listed(page) == by_share[::-1]
        for text, found in (("zebra", []), ("下雨", [0]), ("CLIMATICO", [0])):
            page.get_by_role("searchbox").fill(text)
            assert listed(page) == found
        page.locator("#topics tbody a").click()
        expect(page.locator("#topic-title")).to_have_text(f"0 {LABEL}")
        assert page.url.endswith("#topic=0")

        english = page.locator("#words .word[lang=en]")
        page.get_by_role("slider").fill("1")
        frequent = english.all_inner_texts()
        table = [row["word"] for row in rows(eventful, "topic_words") if (row["topic"], row["lang"]) == (0, "en")]
        assert frequent[0] == table[0] and set(frequent[:9]) == set(table[:9])
        page.get_by_role("slider").fill("0")
        assert english.all_inner_texts() != frequent
        page.get_by_text("climate change", exact=True).last.hover()
        assert page.locator("#words .lit .word").all_inner_texts() == ["climate change", "cambio climático"]
        expect(page.locator("#topic-bursts")).to_contain_text("2026-03-16 to 2026-03-20")
        expect(page.locator("#bursts")).to_contain_text("Spanish first, then English")


def test_it_works_by_keyboard(visit, eventful):
    with visit(eventful / "report.html") as page:
        page.get_by_role("searchbox").focus()
        page.keyboard.type("rain")
        for _ in range(20):
            if not page.evaluate("document.activeElement.matches('#topics a')"):
                page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator("#topic-title")).to_be_focused()
        for key in ("Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("#topic-title")).to_contain_text("1 ")
        for key in ("Tab", "ArrowRight"):
            page.keyboard.press(key)
        expect(page.locator("#relevance-value")).to_have_text("λ = 0.7")


def test_an_address_opens_a_topic_with_its_posts_on_a_narrow_screen(visit, eventful):
    topic = mixed_topic(eventful)
    typical = [row for row in rows(eventful, "typical_posts") if row["topic"] == topic]
    with visit(eventful / "report.html", f"#topic={topic}", width=360) as page:
        expect(page.locator("#topic-title")).to_be_in_viewport()
        assert sorted(page.locator(".posts li").all_text_contents()) == sorted(row["excerpt"] for row in typical)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        for lang, direction in (("ar", "rtl"), ("zh", "ltr")):
            expect(page.locator(f"#posts li[lang={lang}]").first).to_have_css("direction", direction)
        first = page.locator("#mixed-posts li").first
        expect(first).to_contain_text(MARKUP)
        row = next(row for row in typical if row["mixed"] and row["rank"] == 1)
        last_word = row["excerpt"][row["spans"][-1]["start"] : row["spans"][-1]["end"]]
        assert first.locator("[lang=es]").last.text_content().endswith(last_word)
        colours = {
            first.locator(f"[lang={lang}]").last.evaluate("e => getComputedStyle(e).color") for lang in ("en", "es")
        }
        assert len(colours) == 2


def test_markup_in_words_labels_posts_and_the_address_stays_text(visit, eventful, tmp_path):
    run = Run.open(str(eventful))
    words = run.model.vocabulary.table
    words = words.set_column(2, "word", pa.array([f"{word}{MARKUP}" for word in words["word"].to_pylist()]))
    vars(run)["model"] = dataclasses.replace(
        run.model, vocabulary=dataclasses.replace(run.model.vocabulary, table=words)
    )
    run.manifest["warnings"] = [MARKUP]
    labels = {topic["topic_key"]: MARKUP for topic in run.topics()}
    (tmp_path / "report.html").write_bytes(render_report(run, True, labels))
    with visit(tmp_path / "report.html", f"#topic={mixed_topic(eventful)}") as page:
        for place in ("#topics a", "#topic-title", "#words .word", "#mixed-posts li", "#warnings li", "#bursts a"):
            expect(page.locator(place).first).to_contain_text(MARKUP)
        page.evaluate("location.hash = 'topic=<img/src=x>'")
        expect(page.locator("#topic-facts")).to_contain_text("This run has no topic")
        assert page.locator("img, b").count() == 0


def test_a_report_for_sharing_says_that_it_has_no_posts(visit, eventful, tmp_path):
    succeed("report", "--run", eventful, "--no-report-text", "--output", tmp_path / "shared.html")
    with visit(tmp_path / "shared.html", "#topic=1") as page:
        expect(page.locator("#posts")).to_have_text("The posts' texts are left out of this report.")
        expect(page.locator("#counts")).to_contain_text(f"{len(rows(eventful, 'posts')):,}")


@pytest.mark.parametrize("folder", sorted(Path(__file__).parents[2].glob("runs/format-*")), ids=lambda path: path.name)
def test_every_released_run_gets_a_report(visit, folder, tmp_path):
    succeed("report", "--run", folder, "--output", tmp_path / "report.html")
    with visit(tmp_path / "report.html", "#topic=2") as page:
        assert len(listed(page)) == 3 and page.locator("#words .word").count() >= 16
