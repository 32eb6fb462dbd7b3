"""The sampler of posts that have one topic or none, against enumerated posteriors and recounts."""

from collections import Counter
from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import chisquare

from mtm.config.model import PriorSettings
from mtm.kernels.random import derive_seed
from mtm.lexicon.encoder.exact import NORM
from mtm.models.dmm.kernels import GREATEST_ODDS
from mtm.models.dmm.priors import MOST_POST_TOKENS
from mtm.models.dmm.sweep import PostAssignments, PostSampler
from mtm.models.protocol import Counts
from tests.models.dmm.reference import (
    LANGUAGE,
    LARGE,
    PRIORS,
    VECTORS,
    Corpus,
    everyday_nats,
    joint,
    meaning_nats,
    shard_of,
    sizes_of,
    word_nats,
)

SMALL_BETA = 3e-5  # a topic's prior is then about one token, so a post's tokens count much for each other
DRAWS, SWEEPS_PER_DRAW = 8000, 5  # so far apart, draws are as good as independent
LEAST_P = 1e-3


def sampler_of(corpus, shard):
    """The directions are the corpus's alone, as they are parameters."""
    others, model = Counts(*corpus.sparse()), corpus.model()
    first, own = PostAssignments.drawn(shard, others, model, np.uint64(1))
    return PostSampler(shard, first, own.plus(others)._replace(meanings=others.meanings), model)


def beside_others(beta, **more):
    words = np.array([[3, 0], [0, 1], [0, 0], [1, 0], [0, 2], [2, 1], [0, 1]])
    return Corpus.alone(2, beta, **more)._replace(words=words, posts=np.array([[20, 0, 3], [1, 14, 0]]))


SPREAD = np.random.default_rng(0).poisson(0.7, (len(LANGUAGE), 19)) ** 3
CASES = {
    "two languages": ([[0, 1], [3], [4, 3]], Corpus.alone(2, SMALL_BETA)),
    "repeated words": ([[1, 1, 1], [0, 1]], Corpus.alone(2, SMALL_BETA)),
    "rare words at the default beta": ([[1, 1, 0], [0, 3]], beside_others(PriorSettings().beta, counts=LARGE)),
    "three topics, and a post with no meaning": ([[0], [2], [4, 1]], Corpus.alone(3, 1e-4)),
    "more topics than a vector has lanes": ([[0, 2]], Corpus.alone(19, 1e-4)._replace(words=SPREAD)),
    "as many topics as a vector has lanes": ([[3, 4]], Corpus.alone(16, 1e-4)._replace(words=SPREAD[:, :16])),
    "other shards' counts": ([[0, 2], [4, 3]], beside_others(SMALL_BETA)),
    "a post that is longer than usual": (
        [[0, 1, 2, 5, 3, 4, 6, 0]],
        beside_others(1e-4)._replace(tightness=np.array([1.21, 1.19])),
    ),
    "words that are rare at large, so that the floor holds for some readings": (
        [[1, {0: 0.6, 4: 0.4}], [3, 4]],
        beside_others(SMALL_BETA)._replace(
            everyday=np.float32([-14, -1, 0, -7, 0, 0, 0]), tightness=np.array([1.2, 1.18])
        ),
    ),
    "uncertain readings": ([[1, {0: 0.6, 4: 0.4}], [{3: 0.7, 1: 0.3}, 4]], beside_others(SMALL_BETA)),
}


@cache
def drawn_states(case):
    posts, corpus = CASES[case]
    sampler, seen = sampler_of(corpus, shard_of(posts)), Counter()
    for draw in range(DRAWS):
        for sweep in range(SWEEPS_PER_DRAW):
            sampler.sweep(derive_seed(draw, sweep))
        seen[tuple(tuple(column.tolist()) for column in sampler.assignments()[:3])] += 1
    return seen


def p_value(case, corpus, **how):
    """Of the draws under the enumerated posterior. The rarest states are pooled, as Pearson's test needs."""
    shard = shard_of(CASES[case][0])
    choices = np.split(shard.readings.columns, shard.readings.offsets[1:-1]) if len(shard.uncertain) else []
    topics, sources = product(range(corpus.topics + 1), repeat=shard.documents), [(False, True)] * len(shard.words)
    states, seen = list(product(topics, product(*sources), product(*choices))), drawn_states(case)
    expected = np.array([joint(corpus, shard, *state, **how) for state in states])
    expected, found = DRAWS * expected / expected.sum(), np.array([seen[state] for state in states])
    assert found[expected > 0].sum() == DRAWS
    order = np.argsort(expected)
    pooled = max(np.count_nonzero(expected < 5), np.searchsorted(expected[order].cumsum(), 5) + 1)
    assert len(states) - pooled >= 20  # or the posterior would be too sure to test much
    return chisquare(*(np.r_[own[order[:pooled]].sum(), own[order[pooled:]]] for own in (found, expected))).pvalue


@pytest.mark.parametrize("case", CASES)
def test_draws_match_the_enumerated_posterior(case):
    corpus = CASES[case][1]
    assert p_value(case, corpus) > LEAST_P
    with_none = sum(count for (topics, _, _), count in drawn_states(case).items() if corpus.topics in topics)
    assert with_none > DRAWS / 100


FAULTS = {
    "sizes that languages share": lambda own: own._replace(posts=own.posts.mean(axis=0) + 0 * own.posts),
    "another beta": lambda own: own._replace(beta=1.5 * own.beta),
    "directions a little off": lambda own: own._replace(
        directions=own.directions + np.array([[0, 1000, 0], [0, 0, 0]])
    ),
    "another weight for having none": lambda own: own._replace(tightness=own.tightness + 0.03),
    "everyday words that count less": lambda own: own._replace(everyday=own.everyday / 2),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_draws_reject_a_posterior_that_is_slightly_wrong(fault):
    case = "other shards' counts"
    assert p_value(case, FAULTS[fault](CASES[case][1])) < LEAST_P**2


@pytest.mark.parametrize("case", ["two languages", "repeated words", "rare words at the default beta"])
def test_the_draws_reject_counts_that_stand_still_within_a_post(case):
    """That is what the sampler proposes from, so this shows its Metropolis-Hastings step at work."""
    assert p_value(case, CASES[case][1], counts_tokens=False) < LEAST_P**2


WORDS = st.one_of(st.integers(0, 6), st.just({1: 0.5, 4: 0.5}))
POSTS = st.lists(st.lists(WORDS, min_size=1, max_size=MOST_POST_TOKENS), min_size=1, max_size=6)


@settings(deadline=None, derandomize=True, max_examples=40)
@given(POSTS, st.integers(1, 17))
def test_the_tables_and_the_changes_equal_a_recount(posts, topics):
    shard, corpus = shard_of(posts), Corpus.alone(topics, 1e-4)
    first, before = PostAssignments.drawn(shard, Counts(*corpus.sparse()), corpus.model(), np.uint64(1))
    sampler = PostSampler(shard, first, before, corpus.model())
    for sweep in range(3):
        sampler.sweep(derive_seed(sweep))

    last, words, sizes, sums = sampler.assignments(), corpus.words.copy(), corpus.posts.copy(), np.zeros((topics, 3))
    for post, topic in enumerate(last.topics):
        own = slice(*shard.offsets[post : post + 2])
        sizes[shard.language[post], topic] += 1
        for word in last.words(shard)[own][last.topical[own]]:
            words[word, topic] += 1
        if topic < topics and (meaning := VECTORS[shard.words[own]].sum(axis=0)).any():
            sums[topic] += NORM * meaning / np.linalg.norm(meaning)

    after, tables = before.plus(sampler.changes()), sampler.tables
    np.testing.assert_array_equal(after.words.dense(words.shape), words)
    np.testing.assert_array_equal(after.posts.dense(sizes.shape), sizes)
    np.testing.assert_allclose(after.meanings.dense(sums.shape), sums, atol=0.51 * len(posts))  # each is rounded
    np.testing.assert_array_equal(tables.counts[:, :topics], words)
    totals = [(words + corpus.word_priors[:, None])[lang == LANGUAGE].sum(axis=0) for lang in range(2)]
    np.testing.assert_allclose(tables.totals, totals, rtol=1e-5)
    np.testing.assert_allclose(tables.sizes[:, : topics + 1], sizes + sizes_of(corpus, shard), rtol=1e-5)
    assert not tables.counts[:, topics:].any() and not tables.sizes[:, topics + 1 :].any()


@settings(deadline=None, derandomize=True, max_examples=40)
@given(st.lists(st.integers(0, 6), min_size=1, max_size=MOST_POST_TOKENS))
def test_the_likelihood_is_of_a_post_given_all_the_others(words):
    corpus, shard = beside_others(1e-4), shard_of([words])
    sampler = sampler_of(corpus, shard)
    sampler.sweep(derive_seed(0))
    by_words = [word_nats(corpus, corpus.words, words, topic) for topic in range(2)]
    by_words += [np.log(corpus.frequencies)[words].sum() + everyday_nats(corpus, words)]
    by_meaning = [meaning_nats(corpus, words, topic) - meaning_nats(corpus, words, 2) for topic in range(3)]
    sizes = sizes_of(corpus, shard)[shard.language[0]]
    expected = logsumexp(np.add(by_words, by_meaning), b=sizes / sizes.sum())
    assert sampler.log_likelihood() == pytest.approx(expected, abs=0.03)  # directions are rounded


@pytest.mark.parametrize("length", [4, 6, MOST_POST_TOKENS])
def test_the_greatest_odds_overflow_nothing(length):
    """One topic has nearly all of a word that is far rarer than any in a real corpus."""
    words = np.zeros((len(LANGUAGE), 3), int)
    words[0, 1] = words[5, 0] = words[5, 2] = 10**7
    corpus = Corpus.alone(3, 1e-6, np.array([1, 1, 1, 1, 1, 10**10, 1]))._replace(words=words)
    shard = shard_of([[0] * length])
    sampler = sampler_of(corpus, shard)
    sampler.sweep(derive_seed(0))
    assert sampler.assignments().topics.tolist() == [1] and sampler.assignments().topical.all()
    by_meaning = meaning_nats(corpus, shard.words, 1) - meaning_nats(corpus, shard.words, 3)
    expected = np.log(PRIORS.size / sizes_of(corpus, shard)[0].sum()) + word_nats(corpus, words, shard.words, 1)
    assert sampler.tables.rarity[0] == GREATEST_ODDS
    assert sampler.log_likelihood() == pytest.approx(expected + by_meaning, abs=0.03)


@pytest.mark.parametrize("bits, topics", [(-30, {0, 1}), (30, {2})])
def test_the_longest_post_has_no_topic_if_its_words_are_everyday_ones(bits, topics):
    corpus = beside_others(1e-4)._replace(everyday=np.full(len(LANGUAGE), bits, np.float32))
    sampler = sampler_of(corpus, shard_of([[0, 1] * (MOST_POST_TOKENS // 2)]))
    sampler.sweep(derive_seed(0))
    assert sampler.assignments().topics[0] in topics and np.isfinite(sampler.log_likelihood())
    assert sampler.assignments().topical.any() == (bits < 0)
