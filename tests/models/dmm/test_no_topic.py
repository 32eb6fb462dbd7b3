"""Posts that have no topic, or must not rule the topics. The texts are model-written."""

import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from wordfreq import top_n_list

import mtm
from mtm.corpus.outsize import PostSizes
from mtm.models.dmm.priors import MOST_POST_TOKENS
from mtm.runs.run import Run
from tests.models.dmm.test_true_topics import corpus, documents, subjects, train
from tests.realistic import SUBJECT_OF, realistic_posts
from tests.running import by_id, manifest, rows, succeed

CHATTER = [
    word for word in top_n_list("en", 900)[300:] if word.isalpha() and word[:4] not in {own[:4] for own in SUBJECT_OF}
]


def chatter(count):
    draw = random.Random(0)
    texts = (" ".join(draw.sample(CHATTER, 8)) for _ in range(count))
    return [{"id": f"chatter-{n}", "lang": "en", "text": text} for n, text in enumerate(texts)]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    posts = realistic_posts(each=600) + chatter(100)
    for number, post in enumerate(posts):
        post |= {"created_at": f"2024-01-0{1 + number % 5}", "outlet": "ab"[number % 2]}
    return train(tmp_path_factory.mktemp("chatter"), posts, "--keep-columns", "outlet")


def unplaced(run):
    return sum(post["status"] == "no_topic" for post in rows(run, "doc_topics"))


def test_chatter_has_a_theta_and_no_topic(run):
    """A few have no word that occurs twice, and so no theta."""
    assert unplaced(run) >= 90
    for id, post in by_id(run, "doc_topics").items():
        if post["status"] == "no_topic":
            assert id.startswith("chatter") and (post["top_topic"], post["confidence"]) == (None, None)
            assert sum(post["theta"]) == pytest.approx(1, abs=1e-4)
        elif not id.startswith("chatter"):
            assert post["top_topic"] == np.argmax(post["theta"]) and 1 / 4 < post["confidence"] <= 1


def test_no_count_has_them_and_the_run_says_how_many_they_are(run):
    statuses = manifest(run)["posts_by_status"]
    assert statuses["no_topic"] == unplaced(run) and statuses["ok"] == 1200
    assert sum(row["posts"] for row in rows(run, "topic_volume")) == 1200
    assert sum(row["posts"] for row in rows(run, "topic_groups")) <= 1200
    assert not any(post["id"].startswith("chatter") for post in rows(run, "typical_posts"))
    assert not {row["word"] for row in rows(run, "topic_words") if row["count"]} & set(CHATTER)
    for command in (["topics"], ["compare", "--by", "outlet"]):
        assert f"which no share counts: {unplaced(run)}." in succeed(*command, "--run", run).out
    assert f"{unplaced(run)} to be on none of the topics" in succeed("methods", "--run", run).out


def test_one_clear_word_is_enough_and_two_subjects_lower_the_confidence(run):
    clear, doubtful, sure = mtm.open_run(run).score(["rain", "rain referee", "rain storm wind"], "en").to_pylist()
    assert clear["status"] == "ok" and clear["top_topic"] == sure["top_topic"]
    assert (doubtful["confidence"] or 0) < 0.5 < sure["confidence"]


def test_a_long_document_has_no_topic_only_if_next_to_none_of_it_has(run):
    idle, [weather] = " ".join(post["text"] for post in chatter(30)), documents("en", 0, 1, (120, 120))
    texts, model = [idle, weather["text"], f"{idle} {weather['text']}"], Run.open(run).model
    assert min(model.score(model.analyse(texts, ["en"] * 3)["words"], texts).tokens) > MOST_POST_TOKENS
    scored = mtm.open_run(run).score(texts, "en")
    assert scored["status"].to_pylist() == ["no_topic", "ok", "ok"]


def test_a_post_in_an_unread_language_gets_no_topic_for_a_word_that_looks_known(run):
    texts = [
        "Der Wind hat gestern die ganze Nacht an unseren Fenstern gerüttelt",
        "Wij hebben gisteren storm gehad in de stad",
    ]
    for lang in (None, ["de", "nl"]):
        assert mtm.open_run(run).score(texts, lang)["top_topic"].to_pylist() == [None, None]


@pytest.mark.parametrize("edit", [("--merge", "0,1"), ("--drop", "0")])
def test_curating_keeps_them_and_agrees_with_scoring_again(run, tmp_path, edit):
    succeed("curate", "--run", run, *edit, "--output", tmp_path / "curated")
    succeed(
        "infer", "--run", tmp_path / "curated", "--input", run.parent / "posts.jsonl", "--output", tmp_path / "again"
    )
    assert by_id(tmp_path / "curated", "doc_topics") == by_id(tmp_path / "again", "doc_topics")
    assert manifest(tmp_path / "curated")["posts_by_status"] == manifest(tmp_path / "again")["posts_by_status"]
    assert manifest(tmp_path / "curated")["posts_by_status"]["no_topic"] == unplaced(run)


@pytest.mark.parametrize("words", [20_000, 100_000])
def test_an_outsize_post_is_named_and_scored_and_changes_no_topic(tmp_path, words):
    posts, [giant] = corpus(en=(500, 500, 500), es=(500, 500, 500)), documents("en", 0, 1, (words, words))
    plain, run = train(tmp_path / "plain", posts), train(tmp_path / "giant", [*posts, giant])
    assert rows(run, "topics") == rows(plain, "topics") and rows(run, "topic_words") == rows(plain, "topic_words")
    assert subjects(run)[by_id(run, "doc_topics")[giant["id"]]["top_topic"]] == 0
    assert [giant["id"] in warning for warning in manifest(run)["warnings"]] == [True]
    assert manifest(run)["post_fates"]["outsize"] == 1


@pytest.mark.parametrize(
    "sizes, outsize",
    [
        ({60: 3000, 9_000: 1, 120_000: 2}, 3),
        ({60: 3000, 9_000: 200}, 0),
        ({9_000: 20, 60_000: 1}, 0),
        ({60: 100, 3_000: 1}, 0),
        ({60: 300_000, 120_000: 1}, 0),
        ({}, 0),
    ],
)
def test_a_post_is_outsize_only_beside_both_the_usual_post_and_the_whole(sizes, outsize):
    texts = pa.array(["x" * size for size in Counter(sizes).elements()], pa.string())
    posts, found = pa.record_batch({"id": pa.repeat("id", len(texts)), "text": texts}), PostSizes()
    found.update(PostSizes.of(posts))
    assert found.are_outsize(posts).sum() == outsize and bool(found.warning()) == bool(outsize)
