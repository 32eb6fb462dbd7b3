"""The report in the system's headless Chromium."""

import re
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect

from mtm.config.results import ReportSettings
from mtm.report.page import render_report
from mtm.runs.run import Run
from tests.eventful import LABEL, MARKUP
from tests.planted import SUBJECT_OF, planted_posts, write_dictionary, write_posts
from tests.running import RELEASED_RUNS, relist, rows, succeed


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    """Football is English but for two strays, `cold` is in two subjects, and seven French posts are left out."""
    folder, posts = tmp_path_factory.mktemp("uneven"), planted_posts(each=150)
    english, spanish = posts[:150], [post for n, post in enumerate(posts[150:]) if n % 3 != 2 or n < 6]
    english = [post | {"text": post["text"] + " cold" * (2 - n % 3)} for n, post in enumerate(english)]
    inputs = write_posts(folder, english + spanish + planted_posts(("fr",), each=7))
    succeed("train", *inputs, *write_dictionary(folder), "--topics", 3, "--output", folder / "run")
    return folder / "run"


def topic_of(run, subject):
    return next(
        row["topic"]
        for row in rows(run, "topic_words")
        if SUBJECT_OF.get(row["word"]) == subject and row["rank"] <= 2 and row["lang"] == "en"
    )


def listed(page):
    return [int(number) for number in page.locator("#topics tbody td:first-child").all_inner_texts()]


def mixed_topic(run):
    return next(row["topic"] for row in rows(run, "typical_posts") if row["mixed"])


def test_search_and_open_a_topic(visit, eventful):
    with visit(eventful / "report.html") as page:
        by_share = [topic["topic"] for topic in sorted(rows(eventful, "topics"), key=lambda topic: -topic["share"])]
        assert listed(page) == by_share
        page.locator("#topics").get_by_role("button", name="Share").click()
        assert listed(page) == by_share[::-1]
        for text, found in (("zebra", []), ("下雨", [0]), ("CLIMATICO", [0])):
            page.get_by_label("Search the topics").fill(text)
            assert listed(page) == found
        page.locator("#topics tbody a").click()
        expect(page.locator("#topic-title")).to_have_text(f"0 {LABEL}")
        assert "#topic=0&" in page.url

        page.get_by_text("climate change", exact=True).last.hover()
        assert set(page.locator("#words .lit .word").all_inner_texts()) == {"climate change", "cambio climático"}
        expect(page.locator("#topic-bursts")).to_contain_text("2026-03-16 to 2026-03-20")
        expect(page.locator("#bursts")).to_contain_text("Spanish first, then English")


def test_words_have_their_counts_and_the_slider_goes_from_the_commonest_to_the_distinctive(visit, uneven):
    weather = topic_of(uneven, 0)
    table = [row for row in rows(uneven, "topic_words") if (row["topic"], row["lang"]) == (weather, "en")]
    with visit(uneven / "report.html", f"#topic={weather}") as page:
        english = page.locator("#words li", has=page.locator(".word[lang=en]"))
        page.get_by_role("slider").fill("1")
        words, uses = (english.locator(part).all_inner_texts() for part in (".word", ".uses"))
        assert list(zip(words, map(int, uses), strict=True)) == [(row["word"], row["count"]) for row in table]
        assert (words[0], uses[0]) == ("cold", "100")
        page.get_by_role("slider").fill("0")
        *others, last = english.locator(".word").all_inner_texts()
        assert (sorted(others), last) == (sorted(words[1:]), "cold")  # the others are all in this topic alone


def test_a_language_that_does_not_discuss_a_topic_is_named_and_has_no_words_or_posts(visit, uneven):
    football = topic_of(uneven, 2)
    assert any(row["count"] for row in rows(uneven, "topic_words") if (row["topic"], row["lang"]) == (football, "es"))
    with visit(uneven / "report.html", f"#topic={football}") as page:
        expect(page.locator("#topic-facts")).to_contain_text("Discussed in English.")
        expect(page.locator("#topic-facts")).not_to_contain_text("shared")
        expect(page.locator("#absent")).to_have_text("Not discussed in Spanish.")
        for place in ("#words", "#posts"):
            expect(page.locator(f"{place} h4")).to_have_text([re.compile("^English")])
        page.get_by_label("Search the topics").fill("portero")
        assert listed(page) == []

        page.evaluate(f"location.hash = 'topic={topic_of(uneven, 0)}'")
        expect(page.locator("#topic-facts")).to_contain_text("Discussed in English, Spanish.")
        expect(page.locator("#topic-facts")).to_contain_text("shared")
        expect(page.locator("#absent")).to_be_empty()
        for place in ("#words", "#posts"):
            expect(page.locator(f"{place} h4")).to_have_text([re.compile("^English"), re.compile("^Spanish")])


def test_a_language_that_was_left_out_is_named_with_its_posts(visit, uneven):
    with visit(uneven / "report.html") as page:
        expect(page.locator("#counts tr", has_text="French").locator("td")).to_have_text("7")
        expect(page.locator("#warnings")).to_contain_text("have no topics: fr 7;")


def test_words_that_only_share_a_stem_are_not_paired_without_a_dictionary(visit, tmp_path):
    more = {"en": " union hotel", "es": " uniones hotel"}
    posts = [
        post | {"text": post["text"] + more[post["lang"]] * (int(post["pair"]) % 4 == 0)} for post in planted_posts()
    ]
    succeed("train", *write_posts(tmp_path, posts), "--topics", 1, "--output", tmp_path / "run")
    assert len(Run.open(str(tmp_path / "run")).model.translations) == 2
    with visit(tmp_path / "run/report.html") as page:
        page.evaluate("words.shown = 30; showView()")
        assert page.locator("#words li:has(.pair) .word").all_text_contents() == ["hotel", "hotel"]


def test_it_works_by_keyboard(visit, eventful):
    with visit(eventful / "report.html") as page:
        page.get_by_label("Search the topics").focus()
        page.keyboard.type("rain")
        for _ in range(20):
            if not page.evaluate("document.activeElement.matches('#topics a')"):
                page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator("#topic-title")).to_be_focused()
        expect(page.locator("#topic-title")).to_contain_text("0 ")
        for _ in range(20):
            if not page.evaluate("document.activeElement.matches('#relevance')"):
                page.keyboard.press("Tab")
        page.keyboard.press("ArrowRight")
        expect(page.locator("#relevance-value")).to_have_text("λ = 0.7")


def test_an_address_opens_a_topic_with_its_posts_on_a_narrow_screen(visit, eventful):
    topic = mixed_topic(eventful)
    typical = [row for row in rows(eventful, "typical_posts") if row["topic"] == topic]
    with visit(eventful / "report.html", f"#topic={topic}", width=360) as page:
        expect(page.locator("#topic-title")).to_be_in_viewport()
        assert sorted(page.locator(".posts li").all_text_contents()) == sorted(
            row["excerpt"].replace("@ann", "[handle]") for row in typical
        )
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
    folder = shutil.copytree(eventful, tmp_path / "run")
    [file] = (folder / "topic_words").iterdir()
    words = [row | {"word": row["word"] + MARKUP} for row in rows(folder, "topic_words")]
    pq.write_table(pa.Table.from_pylist(words, pq.read_schema(file)), file)
    relist(folder)
    run = Run.open(str(folder))
    run.manifest["warnings"] = [MARKUP]
    labels = {topic["topic_key"]: MARKUP for topic in run.topics()}
    (tmp_path / "report.html").write_bytes(render_report(run, ReportSettings(), labels))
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


@pytest.mark.parametrize("folder", RELEASED_RUNS, ids=lambda path: path.name)
def test_every_released_run_gets_a_report(visit, folder, tmp_path):
    succeed("report", "--run", folder, "--output", tmp_path / "report.html")
    languages, topics = Run.open(str(folder)).model.vocabulary.languages, len(rows(folder, "topics"))
    with visit(tmp_path / "report.html", "#topic=1") as page:
        assert len(listed(page)) == topics and page.locator("#words .word").count() >= 16
        for topic in range(topics):
            page.evaluate(f"location.hash = 'topic={topic}'")
            expect(page.locator("#topic-title")).to_have_text(re.compile(f"^{topic} "))
            expect(page.locator("#absent")).to_be_empty()
            for lang in languages:
                expect(page.locator(f"#words .word[lang={lang}]").first).to_be_visible()
