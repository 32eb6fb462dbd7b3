"""One collapsed Gibbs sweep over posts that have one topic each, and background words.

C concepts: a concept is a word together with those that were merged into it. Other sizes are as in `state`.
"""

from typing import NamedTuple

import numpy as np

from mtm.kernels.compile import inline, kernel
from mtm.kernels.draw import at, prefetch_row
from mtm.kernels.random import uniform_pair
from mtm.kernels.state import Mixing

TOKENS_PER_RESCALING = 24  # a token can raise a topic's odds a billion times, and a float64 ends at 1e308
_PREFETCH_AHEAD = 4


class Posts(NamedTuple):
    offsets: np.ndarray  # int32 (D + 1): each post's tokens
    concepts: np.ndarray  # int32 (N)
    language: np.ndarray  # uint8 (D)
    topics: np.ndarray  # uint16 (D)
    topical: np.ndarray  # bool (N): the token is its post's topic's, and not the background's


class PostTables(NamedTuple):
    """p(concept | topic) is (counts[concept, topic] + beta) / totals[topic]."""

    counts: np.ndarray  # float32 (C, K)
    totals: np.ndarray  # float64 (K): tokens, plus C * beta
    sizes: np.ndarray  # float64 (L, K): posts, plus their prior
    odds: np.ndarray  # float32 (C): times p(concept | topic), the odds that a token is the topic's
    beta: np.float32


@inline
def _weigh_topics(posts: Posts, tables: PostTables, post: int, inverse: np.ndarray, weights: np.ndarray) -> float:
    """Each topic's weight, with the tokens' sources summed out and the counts held still. Returns their log scale."""
    start, log_scale, sizes = posts.offsets[post], 0.0, tables.sizes[posts.language[post]]
    for topic in range(len(weights)):
        weights[topic] = sizes[topic]
    for token in range(start, posts.offsets[post + 1]):
        prefetch_row(tables.counts, at(posts.concepts, min(token + _PREFETCH_AHEAD, len(posts.concepts) - 1)))
        concept = at(posts.concepts, token)
        row, odds = tables.counts[np.uint64(concept)], at(tables.odds, concept)
        for topic in range(len(weights)):
            weights[topic] *= np.float32(1) + (row[topic] + tables.beta) * inverse[topic] * odds
        if (token - start) % TOKENS_PER_RESCALING == TOKENS_PER_RESCALING - 1:
            log_scale += rescale(weights)
    return log_scale


@inline
def rescale(weights: np.ndarray) -> float:
    """Make them sum to one. Returns the logarithm of their former sum."""
    total = 0.0
    for weight in weights:
        total += weight
    for topic in range(len(weights)):
        weights[topic] /= total
    return np.log(total)


@inline
def _draw(weights: np.ndarray, uniform: np.float32) -> int:
    """The weights are left as their running sums."""
    for topic in range(1, len(weights)):
        weights[topic] += weights[topic - 1]
    target, drawn = uniform * weights[len(weights) - 1], 0
    for topic in range(len(weights) - 1):
        drawn += weights[topic] <= target
    return drawn


@inline
def _take_out(concepts: np.ndarray, topical: np.ndarray, tables: PostTables, topic: int) -> None:
    for token in range(len(concepts)):
        tables.counts[np.uint64(concepts[token]), np.uint64(topic)] -= topical[token]
        tables.totals[np.uint64(topic)] -= topical[token]


@inline
def _put_in(concepts: np.ndarray, topical: np.ndarray, tables: PostTables, topic: int) -> None:
    for token in range(len(concepts)):
        tables.counts[np.uint64(concepts[token]), np.uint64(topic)] += topical[token]
        tables.totals[np.uint64(topic)] += topical[token]


@inline
def _correction(concepts: np.ndarray, topical: np.ndarray, tables: PostTables, topic: int) -> float:
    """The post's probability when each token counts for the next, over that with the counts held still."""
    total, ratio, earlier = tables.totals[np.uint64(topic)], 1.0, 0
    for token in range(len(concepts)):
        if topical[token]:
            repeats = 0
            for other in range(token):
                repeats += topical[other] & (concepts[other] == concepts[token])
            ratio *= total / (total + earlier)
            if repeats:
                ratio *= 1 + repeats / (tables.counts[np.uint64(concepts[token]), np.uint64(topic)] + tables.beta)
            earlier += 1
    return ratio


@kernel
def sweep_posts(posts: Posts, tables: PostTables, seed: np.uint64) -> None:
    """A post's topic and its tokens' sources are drawn as one block.

    The draw holds the counts still, which makes it a product over tokens. A Metropolis-Hastings step corrects for that,
    so the posterior is exact. It rejects only where a post repeats a word, or is a large part of its topic.
    """
    weights, inverse = np.empty(len(tables.totals)), (1 / tables.totals).astype(np.float32)
    proposed = np.empty(len(posts.concepts), np.bool_)
    for post in range(len(posts.topics)):
        start, end, old = posts.offsets[post], posts.offsets[post + 1], np.int64(posts.topics[post])
        concepts, topical, sizes = (
            posts.concepts[start:end],
            posts.topical[start:end],
            tables.sizes[posts.language[post]],
        )
        _take_out(concepts, topical, tables, old)
        sizes[old] -= 1
        inverse[old] = 1 / tables.totals[old]

        first, second = uniform_pair(seed, len(posts.concepts) + post)
        _weigh_topics(posts, tables, post, inverse, weights)
        new = _draw(weights, first)
        for token in range(end - start):
            concept = np.uint64(concepts[token])
            odds = (tables.counts[concept, np.uint64(new)] + tables.beta) * inverse[new] * tables.odds[concept]
            proposed[token] = uniform_pair(seed, start + token)[0] * (1 + odds) < odds
        if second * _correction(concepts, topical, tables, old) < _correction(concepts, proposed, tables, new):
            for token in range(end - start):
                topical[token] = proposed[token]
        else:
            new = old

        posts.topics[post] = new
        _put_in(concepts, topical, tables, new)
        sizes[new] += 1
        inverse[new] = 1 / tables.totals[new]


@kernel
def sweep_readings(
    posts: Posts,
    tables: PostTables,
    words: np.ndarray,
    concept: np.ndarray,
    emission: np.ndarray,
    mixing: Mixing,
    seed: np.uint64,
) -> None:
    """Draw each uncertain token's word, and so its language, together with its source. `words` has the tokens'.

    `concept` has each word's, and `emission` its probability under the background of its own language.
    """
    spoken, running = np.empty(len(mixing.gamma)), np.empty(len(mixing.gamma))
    readings, post = mixing.readings, -1
    for number, token in enumerate(mixing.uncertain):
        if post < 0 or token >= posts.offsets[post + 1]:
            while token >= posts.offsets[post + 1]:
                post += 1
            for language in range(len(spoken)):
                spoken[language] = mixing.gamma[language]
            for word in words[posts.offsets[post] : posts.offsets[post + 1]]:
                spoken[mixing.language[word]] += 1
        topic, own = np.int64(posts.topics[post]), slice(token, token + 1)
        _take_out(posts.concepts[own], posts.topical[own], tables, topic)
        spoken[mixing.language[words[token]]] -= 1

        first, choices = readings.offsets[number], readings.offsets[number + 1] - readings.offsets[number]
        for choice in range(choices):
            word = readings.columns[first + choice]
            prior = readings.values[first + choice] * spoken[mixing.language[word]]
            running[choice] = prior * emission[word] * (1 + _topical_odds(tables, concept[word], topic))
        for_word, for_source = uniform_pair(seed, number)
        word = readings.columns[first + _draw(running[:choices], for_word)]
        odds = _topical_odds(tables, concept[word], topic)
        words[token], posts.concepts[token], posts.topical[token] = word, concept[word], for_source * (1 + odds) < odds

        _put_in(posts.concepts[own], posts.topical[own], tables, topic)
        spoken[mixing.language[word]] += 1


@inline
def _topical_odds(tables: PostTables, concept: int, topic: int) -> float:
    return (tables.counts[concept, topic] + tables.beta) / tables.totals[topic] * tables.odds[concept]


@kernel
def log_odds_of_posts(posts: Posts, tables: PostTables, count: int) -> float:
    """The log probability of the first posts' words, over that of all being the background's."""
    weights, inverse = np.empty(len(tables.totals)), (1 / tables.totals).astype(np.float32)
    result = 0.0
    for post in range(count):
        result += _weigh_topics(posts, tables, post, inverse, weights) + rescale(weights)
        result -= np.log(tables.sizes[posts.language[post]].sum())
    return result


@kernel
def draw_first_topics(posts: Posts, tables: PostTables, seed: np.uint64) -> None:
    """Topics and sources under counts that these posts are not in, and do not change."""
    weights, inverse = np.empty(len(tables.totals)), (1 / tables.totals).astype(np.float32)
    for post in range(len(posts.topics)):
        _weigh_topics(posts, tables, post, inverse, weights)
        posts.topics[post] = topic = _draw(weights, uniform_pair(seed, len(posts.concepts) + post)[0])
        for token in range(posts.offsets[post], posts.offsets[post + 1]):
            odds = _topical_odds(tables, posts.concepts[token], topic)
            posts.topical[token] = uniform_pair(seed, token)[0] * (1 + odds) < odds
