"""What the default model says of subjects and languages, on corpora where the truth is known."""

import random
from collections import Counter
from pathlib import Path
from statistics import mean

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests import planted
from tests.planted import write_posts
from tests.realistic import SUBJECT_OF, WORDS, write_dictionary
from tests.running import by_id, manifest, rows, succeed

DATA = Path(__file__).resolve().parents[4] / "shared/data"
WEATHER, FOOD, FOOTBALL = range(3)
SHORT, LONG = (6, 12), (90, 130)


def documents(lang, subject, count, lengths=SHORT, night=0):
    """Model-written. A tenth of the words are any subject's, so every word is used in every language."""
    draw, own = random.Random(f"{lang}{subject}{lengths}{night}"), WORDS[lang][subject]
    anything, weights = [word for words in WORDS[lang] for word in words], [1 / (n + 2) for n in range(len(own))]

    def word():
        return draw.choice(anything) if draw.random() < 0.1 else draw.choices(own, weights)[0]

    texts = (" ".join(word() for _ in range(draw.randint(*lengths))) for _ in range(count))
    return [{"id": f"{lang}-{subject}-{lengths[0]}-{n}", "lang": lang, "text": text} for n, text in enumerate(texts)]


def corpus(lengths=SHORT, night=0, **counts):
    """Each language's documents on each subject."""
    sizes = ((lang, subject, count) for lang, own in counts.items() for subject, count in enumerate(own))
    return [post for size in sizes for post in documents(*size, lengths, night)]


def train(folder, posts, *flags, topics=3):
    options = [*write_posts(folder, posts), *write_dictionary(folder), "--topics", topics, *flags]
    succeed("train", *options, "--output", folder / "run")
    return folder / "run"


def subjects(run):
    """Of each topic, by most of its posts."""
    found = [Counter() for _ in rows(run, "topics")]
    for post in rows(run, "doc_topics"):
        if post["status"] == "ok":
            found[post["top_topic"]][int(post["id"].split("-")[1])] += 1
    return [own.most_common(1)[0][0] for own in found]


def languages(run):
    return sorted(zip(subjects(run), (topic["languages"] for topic in rows(run, "topics")), strict=True))


UNEVEN = {"en": (300, 100, 0), "es": (60, 0, 240)}


@pytest.mark.parametrize("shards", [1, 4])
def test_local_subjects_stay_local_at_their_true_sizes(tmp_path, shards):
    run = train(tmp_path, corpus(**UNEVEN), "--shards", shards)
    assert manifest(run)["document_model"] == {"kind": "one_topic", "one_topic": 700, "mixtures": 0}
    assert languages(run) == [(WEATHER, ["en", "es"]), (FOOD, ["en"]), (FOOTBALL, ["es"])]
    assert [topic["aligned"] for topic in rows(run, "topics")] == [subject == WEATHER for subject in subjects(run)]
    for lang, sizes in UNEVEN.items():
        thetas = [post["theta"] for post in rows(run, "doc_topics") if post["lang"] == lang]
        for topic, subject in enumerate(subjects(run)):
            assert mean(theta[topic] for theta in thetas) == pytest.approx(sizes[subject] / sum(sizes), abs=0.08)
    typical = {(subjects(run)[post["topic"]], post["lang"]) for post in rows(run, "typical_posts")}
    assert typical == {(WEATHER, "en"), (WEATHER, "es"), (FOOD, "en"), (FOOTBALL, "es")}
    assert succeed("topics", "--run", run).out.count("not discussed") == 2


@pytest.mark.parametrize("lengths, kind", [(SHORT, "one_topic"), (LONG, "mixtures")])
@pytest.mark.parametrize("shared", [False, True])
def test_both_verdicts(tmp_path, lengths, kind, shared):
    sizes = {"en": (80, 80, 80), "es": (80, 80, 80)} if shared else {"en": (120, 120, 0), "es": (0, 0, 240)}
    run = train(tmp_path, corpus(lengths, **sizes))
    assert manifest(run)["document_model"]["kind"] == kind
    assert [topic["aligned"] for topic in rows(run, "topics")] == [shared] * 3


@pytest.mark.skipif(not DATA.is_dir(), reason="the real corpora are not beside the checkout")
@pytest.mark.parametrize("english, shared", [("ted/en-zh", False), ("debian/en-fr", True)])
def test_both_verdicts_on_real_documents(tmp_path, english, shared):
    """French package descriptions, beside English talks or their own translations."""
    sides = (
        pq.read_table(
            DATA / f"corpora/{name}_reference.parquet", columns=["lang", "text"], filters=[("lang", "=", lang)]
        )
        for name, lang in ((english, "en"), ("debian/en-fr", "fr"))
    )
    pq.write_table(pa.concat_tables(side[:1500] for side in sides), tmp_path / "posts.parquet")
    flags = ["--input", tmp_path / "posts.parquet", "--dictionary", f"en-fr={DATA / 'dictionaries/en-fr.tsv'}"]
    succeed("train", *flags, "--topics", 12, "--output", tmp_path / "run")
    assert [topic["aligned"] for topic in rows(tmp_path / "run", "topics")] == [shared] * 12


@pytest.mark.parametrize("shards", [1, 3])
def test_a_dump_may_have_posts_and_long_documents(tmp_path, shards):
    posts = corpus(**UNEVEN) + corpus(LONG, en=(10, 10, 0), es=(10, 0, 10))
    run = train(tmp_path, posts, "--shards", shards)
    assert manifest(run)["document_model"] == {"kind": "both", "one_topic": 700, "mixtures": 40}
    assert languages(run) == [(WEATHER, ["en", "es"]), (FOOD, ["en"]), (FOOTBALL, ["es"])]
    long_ones = {id: post for id, post in by_id(run, "doc_topics").items() if f"-{LONG[0]}-" in id}
    assert all(subjects(run)[post["top_topic"]] == int(id.split("-")[1]) for id, post in long_ones.items())
    linked = {link[end] for link in rows(run, "links") for end in ("source_id", "target_id")}
    assert linked and linked <= long_ones.keys()


def test_a_small_language_with_no_dictionary_gets_its_own_topic_and_a_tiny_one_is_named(tmp_path):
    """French is under 2% of the posts. Two topics are spare, since a subject 30 times as large may take two."""
    run = train(tmp_path, corpus(en=(2000, 1500, 0), es=(1500, 1000, 0), fr=(0, 0, 110), de=(4,)), topics=5)
    [topic] = {post["top_topic"] for post in rows(run, "doc_topics") if post["lang"] == "fr"}
    assert {post["lang"] for post in rows(run, "doc_topics") if post["top_topic"] == topic} == {"fr"}
    assert [own["topic"] for own in rows(run, "topics") if "fr" in own["languages"]] == [topic]
    assert manifest(run)["languages_left_out"] == {"de": 4}
    assert "no topics: de 4" in (run / "report.html").read_text(encoding="utf-8")


@pytest.mark.skipif(not DATA.exists(), reason="needs the shared data")
def test_no_language_of_many_falls_into_one_topic_or_into_none(tmp_path):
    succeed("train", "--input", DATA / "subjects/masakhanews.parquet", "--topics", 20, "--output", tmp_path / "run")
    posts = pq.read_table(tmp_path / "run/doc_topics", columns=["lang", "top_topic"]).to_pandas()
    shares = posts.fillna({"top_topic": -1}).groupby("lang")["top_topic"].value_counts(normalize=True).unstack()
    shares = shares.loc[list(manifest(tmp_path / "run")["languages"])]
    assert shares.drop(columns=-1).max(axis=None) < 1 / 2
    # Most words of the Xhosa posts are too rare to model.
    assert shares[-1].drop("xh").max() < 0.6 and shares[-1]["xh"] < 0.8


def test_a_small_subject_that_is_like_no_topic_is_forced_into_none(tmp_path):
    run = train(tmp_path, corpus(en=(1000,), es=(500,), fr=(0, 0, 110)), topics=1)
    unplaced = Counter(post["lang"] for post in rows(run, "doc_topics") if post["status"] == "no_topic")
    assert unplaced["fr"] == 110 and unplaced.total() < 125
    assert manifest(run)["no_topic_by_language"] == unplaced
    assert [own[:40] for own in manifest(run)["warnings"] if "on no topic" in own] == [
        "100% of the posts in French (fr) are on "
    ]


def test_a_language_on_another_subject_inside_a_topic_is_shown_but_not_confirmed(tmp_path):
    """A mixture always has a topic, so with none to spare, French joins a larger subject."""
    run = train(tmp_path, corpus(LONG, en=(100,), es=(50,), fr=(0, 0, 70)), topics=1)
    [topic] = [topic for topic in rows(run, "topics") if topic["unconfirmed_languages"]]
    assert (topic["languages"], topic["unconfirmed_languages"]) == (["en", "es"], ["fr"])
    assert {post["topic"] for post in rows(run, "typical_posts") if post["lang"] == "fr"} == {topic["topic"]}
    assert "perhaps another subject: joueur" in succeed("topics", "--run", run).out


@pytest.mark.parametrize("dictionary, warned", [(planted.write_dictionary, True), (write_dictionary, False)])
def test_a_small_dictionary_is_warned_of(tmp_path, dictionary, warned):
    posts = write_posts(tmp_path, corpus(**UNEVEN))
    outcome = succeed("train", *posts, *dictionary(tmp_path), "--topics", 3, "--output", tmp_path / "run")
    assert ("may get a topic in each language" in outcome.err) == warned


def test_a_lone_topic_may_be_shared(tmp_path):
    assert languages(train(tmp_path, corpus(en=(100,), es=(100,)), topics=1)) == [(WEATHER, ["en", "es"])]


def test_a_topic_with_no_posts_has_no_share_and_is_warned_of(tmp_path):
    run = train(tmp_path, corpus(en=(10, 10, 10), es=(10, 10, 10)), topics=100)
    used = {post["top_topic"] for post in rows(run, "doc_topics")}
    empty = [topic for topic in rows(run, "topics") if topic["topic"] not in used]
    assert all((topic["share"], topic["languages"], topic["unconfirmed_languages"]) == (0, [], []) for topic in empty)
    assert f"{len(empty)} of 100 topics have no posts: lower --topics" in manifest(run)["warnings"]


@pytest.mark.parametrize("lengths", [SHORT, (20, 30)])
def test_a_posts_length_does_not_hide_its_words_from_its_topic(tmp_path, lengths):
    posts = corpus(lengths, en=(300, 300, 300), es=(100, 100, 100))
    run = train(tmp_path, posts)
    assert manifest(run)["document_model"]["kind"] == "one_topic"
    assert [topic["share"] for topic in rows(run, "topics")] == pytest.approx([1 / 3] * 3, abs=0.02)
    [rain] = [row for row in rows(run, "topic_words") if (row["word"], row["rank"]) == ("rain", 1)]
    uses = sum(post["text"].split().count("rain") for post in posts if post["id"].startswith(f"en-{WEATHER}"))
    assert rain["count"] == uses


def test_a_top_word_has_the_spelling_and_the_count_of_its_topic(tmp_path):
    """Both spellings have the stem `part`."""
    posts = corpus(en=(100, 100, 100), es=(300, 100, 100))
    for post in posts:
        if post["id"].startswith(f"es-{WEATHER}"):
            post["text"] += " parte"
    run = train(tmp_path, posts, "--write-tokens")
    listed = {subjects(run)[row["topic"]]: row for row in rows(run, "topic_words") if row["stem"] == "part"}
    assert (listed[WEATHER]["word"], listed[FOOTBALL]["word"]) == ("parte", "partido")
    texts = {post["id"]: post["text"] for post in posts}
    uses = Counter(
        token["topic"] for token in rows(run, "tokens") if texts[token["id"]][token["start"] :].startswith("part")
    )
    assert all(row["count"] == uses[row["topic"]] for row in listed.values())
    assert listed[WEATHER]["count"] > listed[FOOTBALL]["count"] > 0


def test_seed_words_and_phrases_work_across_languages(tmp_path):
    posts = corpus(en=(100, 100, 100), es=(100, 100, 100))
    for post in posts[:100]:
        post["text"] += " cold front"
    run = train(tmp_path, posts, "--phrases", "--seed-words", "Football=referee,coach", "--seed-words", "Food=es:queso")
    assert subjects(run) == [FOOTBALL, FOOD, WEATHER]
    firsts = {(row["topic"], row["lang"]): row["word"] for row in rows(run, "topic_words") if row["rank"] <= 1}
    assert SUBJECT_OF[firsts[0, "es"]] == FOOTBALL and SUBJECT_OF[firsts[1, "en"]] == FOOD
    assert [row["topic"] for row in rows(run, "topic_words") if row["word"] == "cold front" and row["count"]] == [2]


def test_topics_continue_while_a_language_nearly_vanishes(tmp_path):
    runs = []
    for night, spanish in enumerate([(300, 300, 300), (4, 3, 3), (300, 300, 300)]):
        posts = corpus(night=night, en=(100, 100, 100), es=spanish)
        runs.append(train(tmp_path / str(night), posts, *(["--previous", runs[-1]] if runs else [])))
    keys = [{topic["topic_key"]: subjects(run)[topic["topic"]] for topic in rows(run, "topics")} for run in runs]
    assert keys[0] == keys[1] == keys[2] and len(set(keys[0].values())) == 3


def test_a_key_does_not_pass_to_another_subject(tmp_path):
    first = train(tmp_path / "first", corpus(en=(150, 150), es=(150, 150)), topics=2)
    second = train(
        tmp_path / "second", corpus(night=1, en=(150, 0, 150), es=(150, 0, 150)), "--previous", first, topics=2
    )
    was, now = ({subjects(run)[t["topic"]]: t["topic_key"] for t in rows(run, "topics")} for run in (first, second))
    assert now[WEATHER] == was[WEATHER] and now[FOOTBALL] not in was.values()


@pytest.mark.parametrize("lengths, warned", [(SHORT, True), (LONG, False)])
def test_a_setting_for_mixtures_is_not_ignored_silently(tmp_path, lengths, warned):
    run = train(tmp_path, corpus(lengths, en=(20, 20, 20), es=(20, 20, 20)), "--set", "inference.alpha=0.1")
    assert any("inference.alpha had no effect" in warning for warning in manifest(run)["warnings"]) == warned


@pytest.mark.skipif(not DATA.is_dir(), reason="the real corpora are not beside the checkout")
def test_stray_chatter_makes_no_topic_shared(tmp_path):
    """Everyday tweets in five languages, from different years. They have little in common but thanks and videos."""
    dictionaries = [f"--dictionary=en-{lang}={DATA}/dictionaries/en-{lang}.tsv" for lang in ("es", "ru")]
    succeed("train", "--input", DATA / "social/mozetic/train.parquet", *dictionaries, "--output", tmp_path)
    assert 1 <= sum(topic["aligned"] for topic in rows(tmp_path, "topics")) <= 8
