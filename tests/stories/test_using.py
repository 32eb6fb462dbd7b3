"""Stories in the commands, the Python API and the report."""

import csv
import json
import shutil
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mtm as api
from mtm.stories.tables import STORY_TABLES
from tests.report.conftest import visit  # noqa: F401
from tests.running import FORMAT_1_RUNS, by_id, refusal, relist, rows, succeed, write_jsonl
from tests.stories.stream import WORDS, stories_by_subject, stream_posts


def story_of_posts(folder):
    return {id: post["story"] for id, post in by_id(folder, "doc_topics").items()}


def test_infer_and_score_agree_with_train(storied, tmp_path):
    posts, trained = stream_posts(), story_of_posts(storied)
    succeed(
        "infer", "--run", storied, "--input", write_jsonl(tmp_path / "p.jsonl", posts), "--output", tmp_path / "out"
    )
    assert story_of_posts(tmp_path / "out") == trained
    scores = api.open_run(storied).score(*([post[name] for post in posts] for name in ("text", "lang")))
    assert scores["story"].to_pylist() == [trained[post["id"]] for post in posts]


def test_a_new_post_needs_two_words_of_a_story(storied):
    words, strike = WORDS["strike", "es"], stories_by_subject(storied)["strike"]["story"]
    texts = [" ".join(words[:3]), words[0], "", " ".join(words[:3] + words[:1] * 500)]
    assert api.open_run(storied).score(texts, "es")["story"].to_pylist() == [strike, None, None, strike]


def test_transform_agrees_with_train(storied, spark):
    posts = spark.createDataFrame([(p["id"], p["lang"], p["text"]) for p in stream_posts()], ["id", "lang", "text"])
    scored = api.TopicModel.fromRun(storied).transform(posts).select("id", "story").collect()
    assert dict(scored) == story_of_posts(storied)


def test_the_command_prints_stories_and_keeps_habits_back(storied):
    found, plain = stories_by_subject(storied), succeed("stories", "--run", storied)
    assert all(word in plain.out for word in found["quake"]["auto_label"].split(", "))
    assert "one_author" not in plain.out and "--all shows them" in plain.err
    assert "one_author" in succeed("stories", "--run", storied, "--all").out
    lines = [json.loads(line) for line in succeed("stories", "--run", storied, "--json").out.splitlines()]
    assert [line["story_key"] for line in lines] == [row["story_key"] for row in rows(storied, "stories")]
    assert set(lines[found["quake"]["story"]]["words"]["es"]) <= set(WORDS["quake", "es"])


def test_the_stories_of_a_topic(storied):
    topic = stories_by_subject(storied)["quake"]["topic"]
    own = [row["story"] for row in rows(storied, "stories") if row["topic"] == topic]
    lines = succeed("stories", "--run", storied, "--json", "--topic", topic).out.splitlines()
    assert [json.loads(line)["story"] for line in lines] == own
    assert api.open_run(storied).stories(topic)["story"].to_pylist() == own
    assert len(own) < len(api.open_run(storied).stories())
    assert "no topic '99'" in refusal("stories", "--run", storied, "--topic", 99)


def test_export_takes_a_story_and_a_language(storied, tmp_path):
    quake, flags = stories_by_subject(storied)["quake"], ("export", "--run", storied, "--output", tmp_path / "p.csv")
    succeed(*flags, "--story", quake["story_key"], "--lang", "ES")
    with (tmp_path / "p.csv").open(encoding="utf-8-sig") as file:
        found = Counter((row["lang"], row["story"], row["story_label"]) for row in csv.DictReader(file))
    assert found == {("es", str(quake["story"]), quake["auto_label"]): 30}
    assert len(api.open_run(storied).posts(stories=quake["story"])) == 73
    assert "no story '999'" in refusal(*flags, "--overwrite", "--story", 999)
    assert "no posts in 'fr', only in " in refusal(*flags, "--overwrite", "--lang", "fr")


def test_curating_keeps_the_stories_and_renumbers_their_topics(storied, tmp_path):
    before = stories_by_subject(storied)
    dropped, last = sorted({before[name]["topic"] for name in ("quake", "strike", "evergreen")})[:2]
    succeed("curate", "--run", storied, "--drop", dropped, "--output", tmp_path / "new")
    assert story_of_posts(tmp_path / "new") == story_of_posts(storied)
    topics = [
        (old["topic"], new["topic"])
        for old, new in zip(*(rows(run, "stories") for run in (storied, tmp_path / "new")), strict=True)
    ]
    assert {new for old, new in topics if old == dropped} == {None}
    assert {new for old, new in topics if old == last} == {last - 1}
    text = " ".join(WORDS["strike", "es"])
    assert api.open_run(tmp_path / "new").score(text, "es")["story"].to_pylist() == [before["strike"]["story"]]


@pytest.mark.parametrize("folder", FORMAT_1_RUNS, ids=lambda folder: folder.name)
def test_a_run_of_format_1_has_no_stories(folder):
    run = api.open_run(folder)
    assert [len(run.table(name)) for name in STORY_TABLES] == [0] * 4
    assert run.posts()["story"].null_count == run.manifest["counts"]["posts"]
    assert run.score("rain and snow")["story"].to_pylist() == [None]
    assert "no stories were looked for" in succeed("stories", "--run", folder).err


def test_the_report_leads_with_stories_and_has_a_page_for_each(storied, visit):  # noqa: F811
    found = stories_by_subject(storied)
    quake = found["quake"]
    with visit(storied / "report.html") as page:
        links = page.locator("#story-list a[href^='#story']")
        assert links.all_inner_texts() == [row["auto_label"] for row in rows(storied, "stories")[:3]]
        assert links.last.bounding_box()["y"] < 800
        page.fill("#story-search", WORDS["quake", "es"][5].upper())
        assert links.all_inner_texts() == [quake["auto_label"]]
        page.press("#story-search", "Enter")
        assert page.locator("#tellings h4").all_inner_texts() == ["Spanish", "English"]
        assert page.locator("#tellings li").count() == 10
        drawn = page.evaluate("Chart.getChart('story-volume').data.datasets.map((own) => sum(own.data))")
        assert drawn == [43, 30]
        page.click("#story-facts a")
        assert page.locator("#story").is_hidden()
        assert quake["auto_label"] in page.inner_text("#topic-story-list")
        page.fill("#search", WORDS["bot", "en"][0])
        page.click("#hint a")
        assert "one author" in page.inner_text("#story-warning")
    with visit(storied / "report.html", "#story=999", width=360) as page:
        assert page.inner_text("#story-title") == "This report has no story 999"
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def rewrite(run, name, change):
    file = run / name / "part-00000.parquet"
    pq.write_table(pa.Table.from_pylist(change(rows(run, name)), STORY_TABLES[name]), file)
    relist(run)


def test_the_report_masks_a_storys_posts_or_leaves_them_out(storied, tmp_path):
    run, text = shutil.copytree(storied, tmp_path / "run"), "Ring +44 20 7946 0958 </script> tonight"
    rewrite(run, "story_posts", lambda posts: [post | {"excerpt": text} for post in posts])
    succeed("report", "--run", run)
    page = (run / "report.html").read_text()
    assert "\\u003c/script> tonight" in page and "7946" not in page
    succeed("report", "--run", run, "--set", "report.text=false")
    assert "> tonight" not in (run / "report.html").read_text()


def test_a_report_of_ten_thousand_stories_is_small_and_draws_few(storied, tmp_path, visit):  # noqa: F811
    run, quake = shutil.copytree(storied, tmp_path / "run"), stories_by_subject(storied)["quake"]["story"]
    for name in STORY_TABLES:
        own = [row for row in rows(run, name) if row["story"] == quake and row.get("rank", 0) <= 8]
        rewrite(run, name, lambda _, own=own: [row | {"story": story} for story in range(10_000) for row in own])
    succeed("report", "--run", run)
    assert (run / "report.html").stat().st_size < 5_000_000
    with visit(run / "report.html", "#story=9999") as page:
        assert page.locator("#tellings h4").count() == 2
        page.fill("#story-search", WORDS["quake", "en"][0][:4])
        page.click("#more-stories")
        assert page.locator("#story-list tbody tr").count() == 56
