"""Keys keep their subjects, and edits last, over many nights."""

import shutil

import pytest

import mtm
from mtm.history import register
from tests.nights import Nights, keys_of, posts_of, statuses_of, subject_of, usual_posts, words_of
from tests.planted import planted_posts, write_dictionary
from tests.running import RELEASED_RUNS, by_id, manifest, refusal, rows, succeed

# Real posts use a few of its words too.
BOT_WORDS = [*words_of("bot", 12), *words_of("a")[3:6], *words_of("b")[3:6]]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return Nights(tmp_path_factory.mktemp("first")).train(usual_posts(0), 4)


@pytest.fixture
def nights(first, tmp_path):
    return Nights(tmp_path, first)


def dropped_shares(run):
    """Of the real posts, and of the bot's."""
    found = [[], []]
    for row in rows(run, "doc_topics"):
        found[subject_of(row) == "bot"].append(row["status"] == "dropped_topic")
    return [sum(own) / max(len(own), 1) for own in found]


def labels_of(run):
    return {row["topic_key"]: row["label"] for row in rows(run, "topics")}


def test_a_dropped_bot_takes_no_real_post_while_it_is_away_and_is_dropped_when_it_returns(nights):
    keys = keys_of(nights.train(usual_posts(1) + posts_of("bot", 80, 1, BOT_WORDS), 5))
    edits = (nights.curate("--drop", keys["bot"], "--name", f"{keys['a']}=Ours") / "all-edits.csv").read_bytes()
    for day in range(2, 12):
        run = nights.train(usual_posts(day), 4)
        assert dropped_shares(run)[0] == 0 and statuses_of(run)[keys["bot"]] == "dormant"
        assert (run / "all-edits.csv").read_bytes() == edits and len(rows(run, "topics")) == 4
    run = nights.train(usual_posts(12) + posts_of("bot", 50, 12, BOT_WORDS), 4)
    real, bots = dropped_shares(run)
    assert real < 0.005 and bots > 0.9 and statuses_of(run)[keys["bot"]] == "dropped"
    assert keys_of(run) == keys | {"bot": None} and labels_of(run)[keys["a"]] == "Ours"
    assert keys["bot"] not in mtm.open_run(run).history()["key"].to_pylist()


def test_a_drop_spares_other_posts_that_fall_into_its_topic_and_every_way_of_scoring_agrees(nights, tmp_path):
    nights.curate("--drop", keys_of(nights.last)["d"])
    strays = posts_of("e", 12, 1, words_of("d")[:1] + words_of("e"))
    run = nights.train(posts := usual_posts(1) + strays, 3)
    scored = by_id(run, "doc_topics")
    assert {scored[post["id"]]["status"] for post in posts if subject_of(post) == "d"} == {"dropped_topic"}
    assert not any(scored[post["id"]]["status"] == "dropped_topic" for post in strays)

    succeed("infer", "--run", run, "--input", run.with_suffix(".jsonl"), "--output", tmp_path / "scored")
    assert by_id(tmp_path / "scored", "doc_topics") == scored
    again = mtm.open_run(run).score([post["text"] for post in posts], "en").to_pylist()
    assert all(row.items() <= scored[post["id"]].items() for row, post in zip(again, posts, strict=True))
    keys = [row["topic_key"] for row in rows(run, "topics")]
    assert all(row["topic_key"] == (row["status"] == "ok" and keys[row["top_topic"]] or None) for row in again)


def test_keys_and_names_return_after_a_night_without_half_the_subjects(nights, first):
    keys = keys_of(first)
    nights.curate(*(flag for name, key in keys.items() for flag in ("--name", f"{key}={name}")))
    odd = nights.train(usual_posts(1, "ab"), 4)
    assert [statuses_of(odd)[keys[name]] for name in "cd"] == ["dormant"] * 2
    after = nights.train(usual_posts(2), 4)
    assert keys_of(after) == keys and labels_of(after) == {key: name for name, key in keys.items()}
    assert [statuses_of(after)[keys[name]] for name in "cd"] == ["returned"] * 2


def test_keys_return_after_a_night_without_their_language(tmp_path):
    nights = Nights(tmp_path)
    keys = keys_of(nights.train(usual_posts(0, "ab") + usual_posts(0, "cd", lang="es"), 4))
    assert statuses_of(nights.train(usual_posts(1, "ab"), 4))[keys["c"]] == "dormant"
    assert keys_of(nights.train(usual_posts(2, "ab") + usual_posts(2, "cd", lang="es"), 4)) == keys


def test_a_subjects_words_may_change_but_its_key_does_not_drift_to_another(tmp_path):
    """Each night an eighth of its words give way to those of another subject. In the end it is back as it was."""
    nights, keys = Nights(tmp_path), []
    for day, replaced in enumerate([*range(0, 25, 3), 0]):
        words = words_of("e")[:replaced] + words_of("d")[replaced:]
        keys.append(keys_of(nights.train(usual_posts(day, "abc") + posts_of("d", 80, day, words, skew=0), 4))["d"])
    assert set(keys[:4]) == {keys[-1]} and keys[0] not in keys[6:-1]


def test_a_like_event_with_other_names_is_a_new_subject(nights):
    def event(name, day):
        return usual_posts(day) + posts_of(name, 80, day, [*map(str.title, words_of(name, 2)), *words_of("quake")])

    one, other = (keys_of(nights.train(event(name, day), 5))[name] for day, name in enumerate(("lima", "rome"), 1))
    assert statuses_of(nights.last)[other] == "new" and statuses_of(nights.last)[one] == "dormant"


def test_a_subject_that_shrinks_keeps_its_key(tmp_path):
    nights = Nights(tmp_path)
    keys = keys_of(nights.train(usual_posts(0, "abc") + posts_of("d", 400, 0), 4))
    assert keys_of(nights.train(usual_posts(1, "abc") + posts_of("d", 30, 1), 4)) == keys


def test_a_merge_lasts_through_the_absence_of_either_part(nights, first):
    keys = keys_of(first)
    nights.curate("--merge", f"{keys['a']},{keys['b']}", "--name", f"{keys['a']}=Both")
    for day, names in enumerate(["bcd", "acd", "cd", "abcd"], 1):
        run = nights.train(usual_posts(day, names), 2 if names == "cd" else 3)
        assert keys_of(run) == {name: keys[name.replace("b", "a")] for name in names}
        assert labels_of(run).get(keys["a"]) == (None if names == "cd" else "Both")
    history = mtm.open_run(run).history(keys["a"])["posts"].to_pylist()
    assert history == pytest.approx([160, 80, 80, 0, 160], abs=3)


def test_a_dormant_topic_can_be_named_and_merged_into(nights, first, tmp_path):
    keys = keys_of(first)
    nights.train(usual_posts(1, "abc"), 3)
    (tmp_path / "edits.csv").write_text(f"topic_key,label,merge_into\n{keys['d']},Away,\n{keys['c']},,{keys['d']}\n")
    run = nights.curate("--edits", tmp_path / "edits.csv")
    assert keys_of(run)["c"] == keys["d"] and labels_of(run)[keys["d"]] == "Away"
    assert statuses_of(run)[keys["c"]] == "merged" and manifest(run)["warnings"] == []
    assert keys_of(nights.train(usual_posts(2), 3)) == keys | {"c": keys["d"]}


def test_only_a_subject_that_nobody_named_is_forgotten(nights, first, monkeypatch):
    monkeypatch.setattr(register, "REMEMBERED_NIGHTS", 1)
    keys = keys_of(first)
    nights.curate("--name", f"{keys['c']}=Kept")
    seen = [statuses_of(nights.train(usual_posts(day, "ab"), 2)) for day in (1, 2, 3)]
    assert [own.get(keys["d"]) for own in seen] == ["dormant", "retired", None]
    assert [own[keys["c"]] for own in seen] == ["dormant"] * 3
    back = keys_of(run := nights.train(usual_posts(4), 4))
    assert back["c"] == keys["c"] and back["d"] != keys["d"]
    assert mtm.open_run(run).history(keys["d"])["posts"][0].as_py() > 70


@pytest.mark.parametrize("day, status", [(150, "returned"), (220, "retired")])
def test_an_unnamed_subject_does_not_return_after_half_a_year(nights, first, day, status):
    keys = keys_of(first)
    nights.curate("--name", f"{keys['c']}=Kept")
    nights.train(usual_posts(1, "ab"), 2)
    seen = statuses_of(nights.train(usual_posts(day), 4))
    assert [seen[keys[subject]] for subject in "acd"] == ["continued", "returned", status]


def test_a_run_is_whole_by_itself_and_a_lost_register_is_damage(first, tmp_path):
    nights = Nights(tmp_path, shutil.copytree(first, tmp_path / "first"))
    second = nights.train(usual_posts(1, "abc"), 3)
    shutil.rmtree(tmp_path / "first")
    assert keys_of(third := nights.train(usual_posts(2), 4)) == keys_of(first)
    assert len(set(mtm.open_run(third).history()["period"].to_pylist())) == 3
    shutil.rmtree(second / "register")
    flags = ["--input", second.with_suffix(".jsonl"), "--previous", second, "--output", tmp_path / "next"]
    assert "is damaged" in refusal("train", *flags)


@pytest.mark.parametrize("released", RELEASED_RUNS, ids=lambda run: run.name)
def test_a_released_run_starts_a_register(released, tmp_path):
    old = mtm.open_run(released)
    keys = [row["topic_key"] for row in old.table("topics").sort_by("topic").to_pylist()]
    for row in old.table("doc_topics").to_pylist() + old.score("rain snow wind", "en").to_pylist():
        assert row["topic_key"] == (None if row["top_topic"] is None else keys[row["top_topic"]])
    assert "no earlier night" in succeed("changes", "--run", released).out

    nights, dictionary = Nights(tmp_path, released), write_dictionary(tmp_path)
    nights.train(usual_posts(1, "a", 120), 1)
    run = nights.train(planted_posts(), len(keys), *dictionary)
    assert labels_of(run) == labels_of(released) and {statuses_of(run)[key] for key in keys} == {"returned"}
    dropped = [manifest(own)["posts_by_status"].get("dropped_topic", 0) > 0 for own in (released, run)]
    assert dropped[0] == dropped[1]


def test_the_parts_of_a_split_go_on_and_the_whole_keeps_its_past(tmp_path):
    nights = Nights(tmp_path)
    nights.train(usual_posts(0, "ab"), 1)
    whole = keys_of(nights.train(usual_posts(1, "ab"), 1))["a"]
    parts = keys_of(curated := nights.curate("--split", f"{whole}=2"))
    assert len({whole, *parts.values()}) == 3
    nights.train(usual_posts(2, "a"), 1)
    run = nights.train(usual_posts(3, "ab"), 2)
    assert keys_of(run) == parts and statuses_of(run)[whole] == "split"
    assert (run / "all-edits.csv").read_bytes() == (curated / "all-edits.csv").read_bytes()
    history = [mtm.open_run(run).history(key)["posts"].to_pylist() for key in (whole, parts["b"])]
    assert history == [pytest.approx([160, 0, 0, 0], abs=8), pytest.approx([80, 0, 80], abs=8)]


def test_a_split_ends_the_keys_that_were_merged_into_the_whole(nights, first):
    keys = keys_of(first)
    nights.curate("--merge", f"{keys['a']},{keys['b']}")
    nights.train(usual_posts(1, "bcd"), 3)
    nights.curate("--split", f"{keys['a']}=2")
    assert statuses_of(nights.train(usual_posts(2), 5))[keys["a"]] == "split"
