"""The test against chance: its statistics against slow references, and its verdicts on real fits."""

import numpy as np
import pyarrow as pa
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.stats import chi2_contingency

from mtm.summarise.trust.chance import _joined, expected_together, surprise
from mtm.summarise.trust.warnings import run_warning, topic_warnings
from tests.drawn import drawn_posts
from tests.planted import write_posts
from tests.running import manifest, rows, succeed


def test_surprise_is_half_the_g_statistic():
    together = np.array([[[40, 18, 1], [18, 70, 5], [1, 5, 90]]])
    alone = together[0].diagonal()
    found = surprise(together, np.outer(alone, alone)[None] / 500, 500)[0]
    g = chi2_contingency([[18, 22], [52, 408]], correction=False, lambda_="log-likelihood").statistic
    assert found[0, 1] == found[1, 0] == pytest.approx(g / 2) and found[0, 2] == 0


def test_the_expected_meetings_are_those_of_shuffled_words():
    random, lengths = np.random.default_rng(0), np.repeat([3, 60], [900, 100])
    post, tokens = np.repeat(np.arange(1000), lengths), np.repeat([0, 1, 2], [150, 300, lengths.sum() - 450])
    counts = []
    for _ in range(300):
        occurs = np.zeros((1000, 3), int)
        occurs[post, random.permutation(tokens)] = 1
        counts.append(occurs[:, :2].T @ occurs[:, :2])
    mean = np.mean(counts, axis=0)
    assert expected_together(mean[None], np.array([3, 60]), np.array([900, 100]))[0, 0, 1] == pytest.approx(
        mean[0, 1], 0.03
    )
    assert mean[0, 1] > 3 * mean[0, 0] * mean[1, 1] / 1000  # so lengths cannot be passed over


def test_ties_are_the_words_less_their_groups():
    graphs = np.triu(np.random.default_rng(0).random((200, 10, 10)) < 0.15)
    graphs = graphs | graphs.transpose(0, 2, 1)
    assert _joined(graphs).tolist() == [10 - connected_components(graph)[0] for graph in graphs]


def train(folder, posts, topics, *flags):
    logged = succeed("train", *write_posts(folder, posts), "--topics", topics, *flags, "--output", folder / "run")
    warned = [warning for warning in manifest(folder / "run")["warnings"] if "no better than chance" in warning]
    assert all(warning in logged.err for warning in warned)
    return [row["warning"] for row in rows(folder / "run", "topics")], warned, logged.out


SHAPES = [(600, 8, 4, "adaptive"), (8000, 8, 20, "adaptive"), (400, 150, 5, "adaptive"), (2000, 12, 8, "lda")]


@pytest.mark.parametrize("posts, length, topics, model", SHAPES)
def test_words_with_no_subjects_give_no_topic_and_no_run_to_trust(tmp_path, posts, length, topics, model):
    warnings, warned, printed = train(tmp_path, drawn_posts(posts, length), topics, "--model", model)
    assert set(warnings) <= {"chance", "thin"} and "chance" in printed
    assert len(warned) == 1 and warned[0] in (tmp_path / "run/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("posts, length, topics, model", SHAPES)
def test_real_subjects_pass(tmp_path, posts, length, topics, model):
    warnings, warned, _ = train(tmp_path, drawn_posts(posts, length, topics), topics, "--model", model)
    assert warnings.count(None) >= 0.75 * topics and not warned


def test_too_many_topics_for_the_posts_are_named(tmp_path):
    _, [warning], _ = train(tmp_path, drawn_posts(200, 8, 4), 40)
    assert "too few for 40 topics" in warning and "lower --topics" in warning


@pytest.mark.parametrize("subjects, warning", [(4, None), (0, "chance")])
def test_curating_tests_a_merged_topic_again_and_keeps_the_others(tmp_path, subjects, warning):
    train(tmp_path, drawn_posts(600, 8, subjects), 4)
    succeed("curate", "--run", tmp_path / "run", "--merge", "0,1", "--output", tmp_path / "merged")
    before, after = ([row["ties"] for row in rows(tmp_path / run, "topic_diagnostics")] for run in ("run", "merged"))
    assert after[0] is not None and after[1:] == before[2:]
    assert rows(tmp_path / "merged", "topics")[0]["warning"] == warning


def verdicts(*lists, shares=(0.7, 0.3), sizes=(0.6, 0.4)):
    """Of a larger and a smaller topic that have these diagnostics in English and Spanish."""
    sound = {"tokens": 900, "ties": 5, "coherence": 0.2, "exclusivity": 0.4, "similarity": 0.1}
    sound |= {"sameness": 0.1, "one_author": None}
    parts = [{"lang": lang, "share": share} for lang, share in zip(("en", "es"), shares, strict=True)]
    topics = [{"topic": topic, "share": sizes[topic], "language_shares": parts} for topic in (0, 1)]
    diagnostics = [
        sound | own | {"topic": topic, "lang": lang, "nearest_topic": 1 - topic}
        for topic in (0, 1)
        for lang, own in zip(("en", "es"), lists, strict=True)
    ]
    return topic_warnings(topics, pa.Table.from_pylist(diagnostics))


def test_a_topic_is_judged_by_all_its_main_languages():
    assert verdicts({"ties": 2}, {"ties": 1}) == [None, None]
    assert verdicts({"ties": 2}, {"ties": 9}, shares=(0.9, 0.1)) == ["chance"] * 2
    assert verdicts({"coherence": 0.01}, {}) == [None, None]
    assert verdicts(*[{"coherence": 0.01}] * 2) == ["incoherent"] * 2
    assert verdicts(*[{"similarity": 0.8}] * 2) == [None, "duplicate"]
    assert verdicts({}, {}, sizes=(0.9, 0.1)) == [None, "small"]
    assert verdicts(*[{"ties": None, "coherence": None}] * 2) == [None, None]


def test_among_real_topics_only_one_with_next_to_no_ties_is_called_chance():
    sound = {"lang": "en", "tokens": 900, "coherence": 0.2, "exclusivity": 0.4, "similarity": 0.1}
    sound |= {"sameness": None, "one_author": None}
    topics = [{"topic": n, "share": 1 / 6, "language_shares": [{"lang": "en", "share": 1}]} for n in range(6)]
    for ties, by_chance in (([1, 2, 9, 9, 9, 9], 1), ([1, 2, 2, 9, 9, 9], 3)):
        diagnostics = pa.Table.from_pylist([sound | {"topic": n, "ties": own} for n, own in enumerate(ties)])
        assert topic_warnings(topics, diagnostics) == ["chance"] * by_chance + [None] * (6 - by_chance)


def test_a_run_is_doubted_for_many_baseless_topics_or_few_posts():
    assert run_warning(["chance", None, "incoherent", "duplicate"], 10_000) is None
    assert "little real structure" in run_warning(["chance", "thin", None, None], 10_000)
    assert "30 documents are too few for 4 topics" in run_warning([None] * 4, 30)


@pytest.mark.parametrize("shares, warning", [((0.31, 0.23, 0.23, 0.23), None), ((0.7, 0.1, 0.1, 0.1), "incoherent")])
def test_one_language_makes_a_topic_incoherent_only_if_it_is_much_the_largest(shares, warning):
    langs = ("ru", "en", "de", "ar")
    usual = {"topic": 0, "tokens": 5000, "exclusivity": 0.45, "ties": 9}
    usual |= dict.fromkeys(("similarity", "sameness", "one_author"))
    lists = pa.Table.from_pylist([usual | {"lang": lang, "coherence": 0.2 * (lang != "ru")} for lang in langs])
    parts = [{"lang": lang, "share": share} for lang, share in zip(langs, shares, strict=True)]
    assert topic_warnings([{"topic": 0, "share": 1.0, "language_shares": parts}], lists) == [warning]
