"""Which stories a default run finds, and which it takes for habits."""

import random
from collections import Counter, defaultdict
from datetime import timedelta
from pathlib import Path

import pytest

from mtm.commands.job import Records
from mtm.stories import search
from mtm.stories.tables import STORY_TABLES
from tests.running import by_id, manifest, mtm, rows, succeed
from tests.stories.stream import START, WORDS, stories_by_subject, stream_flags, stream_posts

REAL = ("quake", "other_quake", "strike")
CRISES = Path(__file__).resolve().parents[3] / "shared/data/social/crisislex_t26/train.parquet"


def train(folder, posts, *flags):
    succeed("train", *stream_flags(folder, posts), "--output", folder / "run", *flags)
    return folder / "run"


def story_results(run):
    tables = {name: rows(run, name) for name in STORY_TABLES}
    files = {name: checksum for name, checksum in manifest(run)["model_checksums"].items() if "story" in name}
    assert tables["stories"] and files
    return tables, files, {id: post["story"] for id, post in by_id(run, "doc_topics").items()}


def assert_holds_its_own_posts(run, name):
    story, posts = stories_by_subject(run)[name], rows(run, "doc_topics")
    own = {post["id"] for post in posts if post["id"].startswith(f"{name}-")}
    assert {post["id"] for post in posts if post["story"] == story["story"]} == own
    assert story["posts"] == len(own) and story["warning"] is None


@pytest.mark.parametrize("name", REAL)
def test_a_story_holds_its_own_posts_with_their_copies(storied, name):
    assert_holds_its_own_posts(storied, name)


def test_the_stories_lead_and_chatter_has_none(storied):
    found, stories = stories_by_subject(storied), rows(storied, "stories")
    assert (
        {found[name]["story"] for name in REAL} == {row["story"] for row in stories if not row["warning"]} == {0, 1, 2}
    )
    assert [row["story"] for row in stories] == list(range(len(stories)))
    assert len({row["story_key"] for row in stories}) == len(stories)
    assert found["chatter"] is None


def test_habits_get_a_warning_or_are_left_out(storied):
    found = {name: story and story["warning"] for name, story in stories_by_subject(storied).items() if story}
    assert {name: found[name] for name in ("bot", "evergreen", "template")} == {
        "bot": "one_author",
        "evergreen": "steady",
        "template": "copies",
    }
    assert found.get("place", "phrase") == "phrase" and "slogan" not in found


def test_adverts_from_a_few_templates_are_no_story(tmp_path):
    draw, slots = random.Random(0), [WORDS[name, "en"][4:] for name in ("template", "place", "slogan")]
    frames = [
        "We're hiring! Click to apply: {0} in {1} #{2} #job",
        "Can you recommend anyone for this job? {0} #{2} {1} #hiring",
        "Want to work in {1}? View our latest opening: {0} #{2} #job #hiring",
    ]
    texts = (draw.choice(frames).format(*map(draw.choice, slots)) for _ in range(150))
    adverts = [{"id": f"advert-{n}", "lang": "en", "text": text} for n, text in enumerate(texts)]
    posts = [post for post in stream_posts() if post["id"].startswith("chatter")]
    run = train(tmp_path, posts + adverts, "--set", "documents.find_notices=false")
    assert {story["warning"] for story in rows(run, "stories")} == {"copies"}


def test_a_few_early_posts_do_not_make_a_language_lead(storied):
    quake = stories_by_subject(storied)["quake"]
    assert quake["languages"] == ["es", "en"]
    assert [own["posts"] for own in quake["uptake"]] == [30, 43]
    assert [(own["since"] - START) // timedelta(days=1) for own in quake["uptake"]] == [1, 2]
    assert quake["first_seen"] < START + timedelta(hours=2) and quake["last_seen"] < START + timedelta(hours=60)


@pytest.mark.skipif(not CRISES.exists(), reason="needs the shared data")
def test_real_stories_have_their_posts_and_no_language_leads_by_months(tmp_path):
    """Real posts have words that the run does not know, and some resemble a story of another year."""
    succeed("train", "--input", CRISES, "--output", run := tmp_path / "run")
    times = defaultdict(list)
    for post in rows(run, "doc_topics"):
        times[post["story"]].append(post["created_at"])
    for story in rows(run, "stories"):
        assert story["posts"] == len(own := sorted(times[story["story"]]))
        if story["warning"] is None and own[len(own) * 3 // 4] - own[len(own) // 4] < timedelta(days=3):
            assert story["uptake"][0]["since"] > own[len(own) // 2] - timedelta(days=14)


def test_a_dump_from_before_1970_has_stories(tmp_path):
    posts = [post | {"created_at": post["created_at"].replace("2024", "1960")} for post in stream_posts()]
    assert_holds_its_own_posts(train(tmp_path, posts), "strike")


def test_a_story_has_words_typical_posts_volume_and_a_topic(storied):
    quake, posts = stories_by_subject(storied)["quake"], by_id(storied, "doc_topics")
    words, typical, volume = (
        [row for row in rows(storied, name) if row["story"] == quake["story"]]
        for name in ("story_words", "story_posts", "story_volume")
    )
    for lang in ("en", "es"):
        assert {row["word"] for row in words if row["lang"] == lang and row["rank"] <= 12} == set(WORDS["quake", lang])
        assert sum(row["weight"] ** 2 for row in words if row["lang"] == lang) == pytest.approx(1)
        assert [row["rank"] for row in typical if row["lang"] == lang] == [1, 2, 3, 4, 5]
    assert set(quake["auto_label"].split(", ")) <= set(WORDS["quake", "en"])
    assert {posts[row["id"]]["story"] for row in typical} == {quake["story"]}
    own = [post for post in posts.values() if post["story"] == quake["story"]]
    unit = {"hour": {}, "day": {"hour": 0}}[manifest(storied)["period"]] | {"minute": 0, "second": 0, "microsecond": 0}
    periods = Counter((post["lang"], post["created_at"].replace(**unit)) for post in own)
    assert {(row["lang"], row["period"]): row["posts"] for row in volume} == periods
    topics = Counter(post["top_topic"] for post in own if post["status"] == "ok")
    assert topics[quake["topic"]] == max(topics.values())


def test_it_needs_no_times_and_no_authors(tmp_path):
    run = train(tmp_path, [{name: post[name] for name in ("id", "lang", "text")} for post in stream_posts()])
    for name in (*REAL, "bot", "evergreen"):
        assert_holds_its_own_posts(run, name)
    assert stories_by_subject(run)["quake"]["first_seen"] is None and rows(run, "story_volume") == []


def test_shuffled_words_give_no_story(tmp_path):
    posts, draw = stream_posts(), random.Random(0)
    for lang in ("en", "es"):
        own = [post for post in posts if post["lang"] == lang]
        words = [word for post in own for word in post["text"].split()]
        draw.shuffle(words)
        for post in own:
            post["text"] = " ".join(words.pop() for _ in post["text"].split())
    assert [row for row in rows(train(tmp_path, posts), "stories") if not row["warning"]] == []


def test_a_corpus_that_is_paired_in_many_groups_has_the_same_stories(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "_GROUP_POSTS", 1000)
    run = train(tmp_path, stream_posts())
    for name in REAL:
        assert_holds_its_own_posts(run, name)


def test_the_order_the_shards_and_the_number_of_files_change_no_story(storied, tmp_path, monkeypatch):
    monkeypatch.setattr("mtm.commands.job.Records", lambda rows, _: Records(rows, 5))
    run = train(tmp_path, stream_posts()[::-1], "--shards", 16)
    assert len(list((run / "doc_topics").iterdir())) == 5
    mine, theirs = story_results(run), story_results(storied)
    for row in (*mine[0]["stories"], *theirs[0]["stories"]):
        row["topic"] = None  # the shards change the topics
    assert mine == theirs


def test_spark_gives_the_same_stories(storied, tmp_path, spark):
    assert story_results(train(tmp_path, stream_posts(), "--engine", "spark")) == story_results(storied)


def test_a_resumed_run_gives_the_same_stories(storied, tmp_path, monkeypatch):
    flags = "train", *stream_flags(tmp_path, stream_posts()), "--output", tmp_path / "run"
    with monkeypatch.context() as patch:
        patch.setattr("mtm.commands.train.write_stories", lambda *_: 1 / 0)
        assert mtm(*flags).code == 1
    assert "stories was done already" in succeed(*flags, "--resume").err
    assert story_results(tmp_path / "run") == story_results(storied)


def test_stories_can_be_turned_off(tmp_path):
    run = train(tmp_path, stream_posts(300), "--set", "stories.find=false")
    assert [rows(run, name) for name in STORY_TABLES] == [[]] * 4
    assert {post["story"] for post in rows(run, "doc_topics")} == {None}
    assert "no stories were looked for" in succeed("stories", "--run", run).err


def test_a_run_with_no_texts_keeps_no_excerpt(tmp_path):
    typical = rows(train(tmp_path, stream_posts(), "--set", "tables.text=false"), "story_posts")
    assert typical and {row["excerpt"] for row in typical} == {None}
