"""Search finds a small subject that has no topic of its own, in both languages, and stops where it ends."""

import csv
import json

import pytest

import mtm
from mtm.query.search import matching, posts
from tests.needles import needle_posts, needles_of, train
from tests.running import RELEASED_RUNS, refusal, succeed, write_jsonl

RARE = [
    {"id": "env-tag", "lang": "en", "text": "#GetVaccinated", "outlet": "paper", "created_at": "2026-03-04"},
    {"id": "en-name", "lang": "en", "text": "rain and wind in Zanzibar", "outlet": "paper", "created_at": "2026-03-04"},
]
POSTS = needle_posts() + RARE
NEEDLES = needles_of(POSTS)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(tmp_path_factory.mktemp("needles"), POSTS, "--topics", 3, settings={"trends.period": "day"})


def found(run, *flags):
    return [json.loads(line) for line in succeed("search", "--run", run, "--json", *flags).out.splitlines()]


def ids(run, *flags):
    return {post["id"] for post in found(run, "--all", *flags)}


@pytest.mark.parametrize("query", ["vaccines", "Vacunas", "#vaccine", "the vaccine doses", "#VaccineBooster"])
def test_it_gives_the_whole_subject_and_no_more(run, query):
    assert NEEDLES - {"env-tag"} <= ids(run, query) <= NEEDLES


def test_a_large_subject_is_whole_too(run):
    weather = {post["id"] for post in POSTS if int(post.get("pair", 1)) % 3 == 0} | {"en-name"}
    hits = ids(run, "rain")
    assert hits <= weather and len(hits) > 0.95 * len(weather)


def test_a_word_that_strays_through_other_subjects_gives_only_its_own_posts(tmp_path):
    posts = needle_posts(500, 0)
    for post in (strays := posts[::40]):
        post["text"] += " zebra"
    assert ids(train(tmp_path, posts, "--topics", 3), "zebra") == {post["id"] for post in strays}


def test_each_hit_says_why(run):
    hits = {post["id"]: post for post in found(run, "--all", "vaccines")}
    assert all(post["matched_words"] for post in hits.values())
    assert (hits["esv1"]["match"], hits["esv1"]["matched_words"][0]) == ("named", "vacuna")
    assert (hits["env-tag"]["match"], hits["env-tag"]["matched_words"]) == ("named", ["getvaccinated"])
    assert hits["esv0"]["match"] == "context" and len(hits["esv0"]["matched_words"]) == 4
    assert set(hits["esv0"]["matched_words"]) < set(hits["esv0"]["text"].split())
    assert 1 >= hits["esv1"]["score"] > hits["esv0"]["score"] > 0.5
    best = found(run, "--top", 40, "vaccines")
    assert all((post["match"] == "near") == (post["id"] not in NEEDLES) == (post["score"] < 0.5) for post in best)
    assert "named: vacuna" in succeed("search", "--run", run, "vaccines").out


def test_a_word_too_rare_to_model_is_found_and_an_absent_subject_is_not(run):
    assert ids(run, "Zanzibar") == {"en-name"} == {found(run, "--top", 1, "Zanzibar")[0]["id"]}
    assert ids(run, "zebra") == ids(run, "vaccine goalkeeper zebra") - NEEDLES == set()
    outcome = succeed("search", "--run", run, "--all", "rain in Chile")
    assert outcome.out == "No post is on this subject.\n" and "no post has chile" in outcome.err


def test_it_counts_by_language_and_period_and_exports(run, tmp_path):
    printed = succeed("search", "--run", run, "--all", "vaccines", "--output", tmp_path / "found.csv").out
    counts = [line.split() for line in printed.splitlines() if line.startswith(("2026", "all", "day"))]
    assert counts == [
        ["day", "en", "es", "all"],
        ["2026-03-02", "10", "10", "20"],
        ["2026-03-04", "21", "20", "41"],
        ["all", "31", "30", "61"],
    ]
    with (tmp_path / "found.csv").open(encoding="utf-8-sig") as file:
        saved = {row["id"]: row for row in csv.DictReader(file)}
    assert saved.keys() == NEEDLES and saved["esv1"]["outlet"] == "radio"
    assert saved["esv1"]["matched_words"].startswith("vacuna, ")
    assert "exists" in refusal("search", "--run", run, "--all", "vaccines", "--output", tmp_path / "found.csv")


def test_groups_are_compared_by_their_share_of_the_subject(run):
    shares = {row["group"]: row for row in found(run, "--all", "--by", "outlet", "vaccines")}
    for group, row in shares.items():
        own = {(post["text"], post["id"] in NEEDLES) for post in POSTS if post["outlet"] == group}
        own -= {("#GetVaccinated", True)} if row["group_posts"] < len(own) else set()
        assert (row["posts"], row["group_posts"]) == (sum(is_on for _, is_on in own), len(own))
        assert row["low"] < row["share"] == row["posts"] / row["group_posts"] < row["high"]
    assert mtm.open_run(run).compare("outlet", subject="vaccines").to_pylist() == list(shares.values())
    assert "vaccines" in succeed("search", "--run", run, "--all", "--by", "week", "vaccines").out


def test_python_gives_the_best_first_and_searches_what_was_scored(run, tmp_path):
    hits = mtm.open_run(run).search_all("vacunas", lang="Spanish").to_pandas()
    assert set(hits["id"]) == NEEDLES and hits["score"].is_monotonic_decreasing and "outlet" in hits
    new = write_jsonl(tmp_path / "new.jsonl", POSTS[::2] + POSTS[-41:-1:2])
    succeed("infer", "--run", run, "--input", new, "--output", tmp_path / "scored")
    assert ids(run, "--scored", tmp_path / "scored", "vaccines") == needles_of(POSTS[::2] + POSTS[-41:-1:2])


def test_a_run_far_larger_than_the_sample_loses_no_small_subject(run, monkeypatch):
    monkeypatch.setattr(matching, "_SAMPLE_POSTS", 150)
    monkeypatch.setattr(posts, "_POSTS_AT_ONCE", 500)
    monkeypatch.setattr(posts, "_MOST_HELD_BYTES", 0)
    assert ids(run, "vaccines") == NEEDLES


@pytest.mark.parametrize("released", RELEASED_RUNS, ids=lambda run: run.name)
def test_a_released_run_is_searched_in_both_languages(released):
    hits = found(released, "--all", "lluvias")
    assert {post["lang"] for post in hits} == {"en", "es"} and any(post["match"] == "context" for post in hits)
    assert all(int(post["id"].lstrip("abcdefghijklmnopqrstuvwxyz")) % 3 == 0 for post in hits)


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--by", "outlet", "rain"], "add --all"),
        (["--all", "--top", 3, "rain"], "do not go together"),
        (["--all", "--output", "posts.txt", "rain"], "end it in .csv"),
        (["--all", "--by", "author", "rain"], "kept no column"),
        (["--all", "--lang", "en", "the"], "only stop words"),
    ],
)
def test_mistakes_are_named(run, flags, cause):
    assert cause in refusal("search", "--run", run, *flags)
