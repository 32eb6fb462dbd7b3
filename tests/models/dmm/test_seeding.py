"""A seeded topic is as small as its subject, and empty if no post is on it."""

import numpy as np
import pytest

import mtm
from mtm.models.dmm import model
from mtm.models.dmm.priors import SeededEdge
from tests.needles import needle_posts, needles_of, train
from tests.realistic import WORDS
from tests.running import manifest, rows

POSTS, SEEDS = needle_posts(), ["--seed-words", "Vaccines=vaccine,dose"]


def posts_in(run, name):
    topic = manifest(run)["seeded_topics"][name]
    return {row["id"] for row in rows(run, "doc_topics") if row["top_topic"] == topic}


@pytest.mark.parametrize("topics", [1, 2, 12])
def test_it_holds_its_subject_in_both_languages_and_nothing_else(tmp_path, topics):
    """With two topics it would be the better home for a large subject, and with twelve it would be cut up."""
    run = train(tmp_path, POSTS, *SEEDS, "--topics", topics)
    assert posts_in(run, "Vaccines") == needles_of(POSTS)
    assert not any("empty" in warning for warning in manifest(run)["warnings"])
    scored = mtm.open_run(run).score(["la enfermera de la clínica, y su aguja", "rain and wind"], ["es", "en"])
    assert [topic == 0 for topic in scored["top_topic"].to_pylist()] == [True, False]


def test_a_subject_that_the_warm_starts_sample_misses_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(type(model.POST_PACE), "sample_tokens", lambda *_: 600)
    posts = needle_posts(needles=8)
    assert posts_in(train(tmp_path, posts, *SEEDS, "--topics", 4, "--shards", 2), "Vaccines") == needles_of(posts)


@pytest.mark.parametrize("words", ["cricket,wicket", "cricket,rain,goalkeeper,onion"])
def test_an_absent_subject_has_an_empty_topic_and_a_warning(tmp_path, words):
    """The second list's words are in the posts, but in senses that have nothing to do with each other."""
    run = train(tmp_path, needle_posts(needles=0), "--seed-words", f"Cricket={words}", "--topics", 4)
    assert posts_in(run, "Cricket") == set() and rows(run, "topics")[0]["share"] == 0
    assert "no post is about the seed words of Cricket, so its topic is empty" in manifest(run)["warnings"]
    assert not any("lower --topics" in warning for warning in manifest(run)["warnings"])


def test_it_keeps_its_key_through_a_quiet_night(tmp_path):
    nights = [train(tmp_path, POSTS, *SEEDS, "--topics", 4, name="0")]
    for posts in (needle_posts(needles=0), POSTS):
        nights.append(train(tmp_path, posts, *SEEDS, "--topics", 4, "--previous", nights[-1], name=str(len(nights))))
    assert [posts_in(run, "Vaccines") for run in nights] == [needles_of(POSTS), set(), needles_of(POSTS)]
    assert len({rows(run, "topics")[manifest(run)["seeded_topics"]["Vaccines"]]["topic_key"] for run in nights}) == 1


def test_a_post_with_a_seeds_hashtag_need_be_less_near():
    edge, offsets, words = SeededEdge(0, 0.4, [7]), np.arange(0, 10, 2), np.array([7, 1, 2, 1, 7, 1, 2, 1])
    assert edge.excludes(np.array([0.3, 0.3, 0.1, 0.5]), offsets, words).tolist() == [False, True, True, False]


def test_a_word_is_not_read_as_another_languages_that_has_its_stem_by_chance(tmp_path):
    french = [{"id": f"fr-{n}", "lang": "fr", "text": f"un tenant du titre, le champion {n}"} for n in range(3)]
    french += [{"id": f"fr-{word}", "lang": "fr", "text": f"tenant champion {word}"} for word in WORDS["fr"][2]]
    run = train(
        tmp_path,
        needle_posts(300, 0) + french,
        "--seed-words",
        "Tennis=tennis",
        "--topics",
        4,
        "--languages",
        "en,es,fr",
    )
    assert posts_in(run, "Tennis") == set()
    assert not len(mtm.open_run(run).search_all("tennis")) and len(mtm.open_run(run).search_all("tenants")) > 10
