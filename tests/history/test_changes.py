"""What changed tonight, and what did not."""

import json
import re
import shutil
import subprocess
import sys
from itertools import chain, product
from pathlib import Path

import pytest

import mtm
from tests.nights import Nights, changes_of, keys_of, posts_of, statuses_of, subject_of, usual_posts, words_of
from tests.realistic import WORDS, write_dictionary
from tests.running import by_id, rows, succeed


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    nights = Nights(tmp_path_factory.mktemp("past"))
    return [nights.train(usual_posts(day), 4) for day in range(3)]


@pytest.fixture
def nights(past, tmp_path):
    return Nights(tmp_path, past[-1])


def test_a_quiet_night_and_a_first_one_say_so(past):
    assert "no earlier night" in succeed("changes", "--run", past[0]).out
    assert "quiet night" in succeed("changes", "--run", past[-1]).out
    as_json = succeed("changes", "--run", past[-1], "--json")
    assert as_json.out == "" and "quiet night" in as_json.err and not len(mtm.open_run(past[-1]).changes())


@pytest.mark.parametrize("count, topics", [(300, 4), (30, 4), (80, 8), (80, 2)])
def test_neither_the_size_of_a_night_nor_its_number_of_topics_is_a_change(nights, count, topics):
    assert changes_of(nights.train(usual_posts(3, count=count), topics)) == set()
    assert changes_of(nights.train(usual_posts(4), 4)) == set()


def test_a_new_subject_is_reported_once_with_its_posts(nights):
    run = nights.train(usual_posts(3, "abcde"), 5)
    lines = map(json.loads, succeed("changes", "--run", run, "--json").out.splitlines())
    [change] = (line for line in lines if line["kind"] == "topic")
    assert (change["change"], change["key"]) == ("new", keys_of(run)["e"]) and statuses_of(run)[change["key"]] == "new"
    assert change["posts"] == sum(row["topic_key"] == change["key"] for row in rows(run, "doc_topics"))
    assert [subject_of(post) for post in change["examples"]] == ["e"] * 3
    assert change["examples"][0]["text"] == by_id(run, "posts")[change["examples"][0]["id"]]["text"]
    assert change["summary"] in succeed("changes", "--run", run).out
    assert changes_of(nights.train(usual_posts(4, "abcde"), 5)) == set()


@pytest.mark.skipif(not shutil.which("jq"), reason="needs jq")
def test_the_manuals_alert_mails_only_on_a_night_with_news(nights, past, tmp_path):
    [script] = re.findall(r"```sh\n(.*?)```", (Path(__file__).parents[2] / "docs/changes.md").read_text(), re.DOTALL)
    stand_ins = f'mail() {{ cat; }}\nmtm() {{ "{sys.executable}" -m mtm "$@"; }}\n'
    quiet, news = (
        subprocess.check_output(["sh", "-c", stand_ins + script, "alert", run], text=True)
        for run in (past[-1], nights.train(usual_posts(3, "abcde"), 5))
    )
    assert quiet == "" and "the topic is new, with 80 posts" in news


@pytest.mark.parametrize("count, change", [(260, "rising"), (110, None), (55, None), (12, "falling")])
def test_only_the_subject_that_moves_far_rises_or_falls(nights, past, count, change):
    run = nights.train(usual_posts(3, "abc") + posts_of("d", count, 3), 4)
    assert changes_of(run) == ({(change, keys_of(past[0])["d"])} if change else set())
    assert all(row["expected"] == pytest.approx(80, abs=8) for row in rows(run, "changes") if row["kind"] == "topic")


def test_when_half_the_subjects_go_and_return_the_others_do_not_change(nights, past):
    keys = [keys_of(past[0])[name] for name in "cd"]
    assert changes_of(nights.train(usual_posts(3, "ab"), 2)) == {("falling", key) for key in keys}
    assert changes_of(nights.train(usual_posts(4, "ab"), 2)) == set()
    assert changes_of(nights.train(usual_posts(5), 4)) == {("returned", key) for key in keys}


def test_a_subject_that_shares_words_with_others_is_back_after_a_night(tmp_path):
    shared = words_of("common", 12)

    def night(day, names):
        own = {name: list(chain(*zip(words_of(name, 12), shared, strict=True))) for name in names}
        return [post for name in names for post in posts_of(name, 100, day, own[name])]

    nights = Nights(tmp_path)
    key = keys_of([nights.train(night(day, "abcd"), 4) for day in range(4)][-1])["d"]
    assert changes_of(nights.train(night(4, "abc"), 3)) == {("falling", key)}
    assert changes_of(nights.train(night(5, "abcd"), 4)) == {("returned", key)}


def test_a_late_night_misses_no_subject_that_came_after_it(nights):
    for day in (4, 5, 6):
        nights.train(usual_posts(day, "abcde"), 5)
    for posts, topics in ((usual_posts(3), 4), (usual_posts(7, "abcde"), 5)):
        assert not len(mtm.open_run(nights.train(posts, topics)).changes())


def test_a_dropped_bot_is_no_part_of_a_nights_size(tmp_path):
    nights = Nights(tmp_path)
    keys = keys_of([nights.train(usual_posts(day) + posts_of("bot", 1600, day), 5) for day in range(3)][-1])
    curated = nights.curate("--drop", keys["bot"])
    for day in (3, 4):
        assert not len(mtm.open_run(nights.train(usual_posts(day), 8)).changes())
    nights.last = curated
    run = nights.train(usual_posts(3, "bcd") + posts_of("bot", 1600, 3), 3)
    [change] = (row for row in mtm.open_run(run).changes().to_pylist() if row["kind"] == "topic")
    assert (change["key"], change["expected"]) == (keys["a"], pytest.approx(80, rel=0.3))


def test_a_new_topic_that_takes_an_old_one_in_is_not_new(nights):
    keys = keys_of(nights.train(usual_posts(3, "abcde"), 5))
    assert ("new", keys["e"]) not in changes_of(nights.curate("--merge", f"{keys['e']},{keys['a']}"))


def test_a_language_takes_a_subject_up_but_one_that_is_added_takes_up_nothing(tmp_path):
    def night(day, in_spanish):
        spoken = [*product("abc", ["en"]), *product(in_spanish, ["es"])]
        posts = (posts_of(name, 80, day, WORDS[lang]["abc".index(name)], lang) for name, lang in spoken)
        return nights.train(list(chain(*posts)), 3, *write_dictionary(tmp_path))

    nights = Nights(tmp_path)
    first, added, run = night(0, ""), night(1, "ab"), night(2, "abc")
    assert keys_of(added) == keys_of(first) and changes_of(added) == set()
    assert changes_of(run) == {("new_language", keys_of(first)["c"])}
    [change] = (row for row in mtm.open_run(run).changes().to_pylist() if row["kind"] == "topic")
    assert "Spanish" in change["summary"] and {post["lang"] for post in change["examples"]} == {"es"}


def test_curating_a_night_makes_its_changes_again(nights):
    keys = keys_of(nights.train(usual_posts(3, "abcdef"), 6))
    run = nights.curate("--drop", keys["e"], "--name", f"{keys['f']}=Ours")
    assert [(row["key"], row["name"]) for row in rows(run, "changes") if row["kind"] == "topic"] == [
        (keys["f"], "Ours")
    ]
    assert not {row["number"] for row in rows(run, "changes") if row["kind"] == "story"} & {
        row["story"] for row in rows(run, "doc_topics") if subject_of(row) == "e"
    }


def test_a_story_is_new_goes_on_rises_and_returns_under_one_key(nights):
    found = []
    for day, count in enumerate([40, 40, 160, 0, 40], 3):
        event = posts_of("event", count, day, words_of("event", 20))
        event = [post | {"created_at": f"{post['created_at'][:11]}09{post['created_at'][13:]}"} for post in event]
        run = nights.train(usual_posts(day, count=150) + event, 4)
        numbers = {row["story"] for row in rows(run, "doc_topics") if subject_of(row) == "event"} - {None}
        keys = {row["story_key"] for row in rows(run, "stories") if row["story"] in numbers}
        found.append((keys, changes_of(run, "story")))
    [key] = found[0][0]
    assert [keys for keys, _ in found] == [{key}, {key}, {key}, set(), {key}]
    assert [own for _, own in found] == [{("new", key)}, set(), {("rising", key)}, set(), {("returned", key)}]
    assert mtm.open_run(run).history(key)["posts"].to_pylist() == pytest.approx([40, 40, 160, 0, 40], rel=0.1)
