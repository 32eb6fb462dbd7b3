"""Collapsed Gibbs sweeps over posts that have one topic each, or none. `docs/models.md` has the joint distribution.

Rows over topics have the column K for a post with none. Weights are relative to all tokens being the background's.
"""

from typing import Any, NamedTuple

import numpy as np

from mtm.kernels.compile import inline, tight_kernel
from mtm.kernels.draw import add_at, at, exp2, log2, pick, prefetch_row, total_of, weigh
from mtm.kernels.random import uniform_pair
from mtm.kernels.vector import (
    WIDTH,
    aligned_zeros,
    exponent,
    greater_of,
    lane_of,
    load,
    mantissa,
    prefetch,
    splat,
    splat_greatest,
    store,
)
from mtm.models.tokens import Mixing

# Four tokens' factors are multiplied before their exponents are set aside, and a float32 ends at 2**128.
GREATEST_ODDS = 2.0**30
_PREFETCH_AHEAD = 16


class Posts(NamedTuple):
    offsets: np.ndarray  # int32 (D + 1): each post's tokens
    words: np.ndarray  # int32 (N)
    rows: np.ndarray  # int32 (N): of the tokens' meanings, which stay those of their likeliest readings
    language: np.ndarray  # uint8 (D)
    lengths: np.ndarray  # float32 (D): of the sum of its tokens' meanings
    topics: np.ndarray  # uint16 (D)
    topical: np.ndarray  # bool (N): the token is its post's topic's, and not the background's
    own_pull: np.ndarray  # float32 (D): taken from its cosine with its present topic. It is 0 but in the warm start


class TopicTables(NamedTuple):
    """p(word | topic) is (counts[word, topic] + beta[word]) / totals[language[word], topic]."""

    counts: np.ndarray  # float32 (V, padded)
    totals: np.ndarray  # float64 (L, K)
    sizes: np.ndarray  # float32 (L, padded): posts, plus their prior; 0 in the padding, and for a closed topic
    beta: np.ndarray  # float32 (V)
    rarity: np.ndarray  # float32 (V): one over the word's probability under the background
    language: np.ndarray  # uint8 (V)
    everyday: np.ndarray  # float32 (V): the weight of the word in a post that has no topic, in bits
    affinities: np.ndarray  # float32 (rows, padded): each meaning's product with each topic's unit direction
    # By a post's number of tokens:
    odds: np.ndarray  # float32: that a token is the topic's, before its word is seen
    sharpness: np.ndarray  # float32: bits for each unit of cosine
    none_bits: np.ndarray  # float32, with a row for each language: the weight of having no topic
    least_everyday: np.ndarray  # float32, likewise: a floor under the sum of its words' `everyday`


class _Buffers(NamedTuple):
    inverse: np.ndarray  # float32 (L, padded): of the totals
    factors: np.ndarray  # float32 (padded), as are the rest
    exponents: np.ndarray
    running: np.ndarray


@inline
def _token(posts: Posts, tables: TopicTables, token: int, end: int, odds: np.float32) -> tuple[int, int, int, Any, Any]:
    """Where its three rows start, its beta and its odds. A token past the post's end changes no weight."""
    last, width = len(posts.words) - 1, tables.counts.shape[1]
    ahead = min(token + _PREFETCH_AHEAD, last)
    coming = at(posts.words, ahead)
    prefetch_row(tables.counts, coming)
    prefetch(tables.beta, coming)
    prefetch(tables.rarity, coming)
    prefetch(tables.everyday, coming)
    prefetch_row(tables.affinities, at(posts.rows, ahead))
    word, row = at(posts.words, min(token, last)), at(posts.rows, min(token, last)) * (token < end)
    own = splat(at(tables.rarity, word) * odds * np.float32(token < end))
    return word * width, at(tables.language, word) * width, row * width, splat(at(tables.beta, word)), own


@inline
def _everyday(posts: Posts, tables: TopicTables, start: int, end: int) -> np.float32:
    bits = np.float32(0)
    for token in range(start, end):
        bits += at(tables.everyday, at(posts.words, token))
    return bits


@inline
def _weigh_topics(posts: Posts, tables: TopicTables, post: int, buffers: _Buffers) -> tuple[Any, np.float32]:
    """Each topic's weight, with the tokens' sources summed out and the counts held still.

    Returns them as `weigh` does, and the power of two by which they were divided.
    """
    inverse, factors, exponents, running = buffers
    counts, affinities, width = tables.counts, tables.affinities, len(factors)
    start, end = at(posts.offsets, post), at(posts.offsets, post + 1)
    odds, sharpness = at(tables.odds, end - start), at(tables.sharpness, end - start)
    zero, one, scale = splat(np.float32(0)), splat(np.float32(1)), splat(sharpness / at(posts.lengths, post))
    for block in range(0, width, WIDTH):
        store(factors, block, one)
        store(exponents, block, zero)
    cell = at(posts.language, post), np.uint64(end - start)
    none = tables.none_bits[cell] + max(_everyday(posts, tables, start, end), tables.least_everyday[cell])
    add_at(exponents, 0, tables.totals.shape[1], none)
    add_at(exponents, 0, np.int64(at(posts.topics, post)), -sharpness * at(posts.own_pull, post))
    for token in range(start, end, 4):
        word0, spoken0, row0, beta0, odds0 = _token(posts, tables, token, end, odds)
        word1, spoken1, row1, beta1, odds1 = _token(posts, tables, token + 1, end, odds)
        word2, spoken2, row2, beta2, odds2 = _token(posts, tables, token + 2, end, odds)
        word3, spoken3, row3, beta3, odds3 = _token(posts, tables, token + 3, end, odds)
        for block in range(0, width, WIDTH):
            factor0 = one + (load(counts, word0 + block) + beta0) * load(inverse, spoken0 + block) * odds0
            factor1 = one + (load(counts, word1 + block) + beta1) * load(inverse, spoken1 + block) * odds1
            factor2 = one + (load(counts, word2 + block) + beta2) * load(inverse, spoken2 + block) * odds2
            factor3 = one + (load(counts, word3 + block) + beta3) * load(inverse, spoken3 + block) * odds3
            product = load(factors, block) * ((factor0 * factor1) * (factor2 * factor3))
            first = load(affinities, row0 + block) + load(affinities, row1 + block)
            second = load(affinities, row2 + block) + load(affinities, row3 + block)
            store(factors, block, mantissa(product))
            store(exponents, block, load(exponents, block) + exponent(product) + (first + second) * scale)
    greatest = zero
    for block in range(0, width, WIDTH):
        greatest = greater_of(load(exponents, block), greatest)
    greatest = splat_greatest(greatest)
    for block in range(0, width, WIDTH):
        store(factors, block, load(factors, block) * exp2(load(exponents, block) - greatest))
    return weigh(tables.sizes, at(posts.language, post), factors, running), lane_of(greatest, 0)


@inline
def _count(posts: Posts, tables: TopicTables, inverse: np.ndarray, start: int, end: int, topic: int, step: int) -> None:
    """Put these tokens into the topic's counts, or take them out."""
    for token in range(start, end):
        if at(posts.topical, token):
            word = np.uint64(at(posts.words, token))
            language = tables.language[word]
            tables.counts[word, np.uint64(topic)] += np.float32(step)
            tables.totals[language, np.uint64(topic)] += step
            inverse[language, np.uint64(topic)] = 1 / tables.totals[language, np.uint64(topic)]


@inline
def _topical_odds(tables: TopicTables, inverse: np.ndarray, word: int, topic: int, tokens: int) -> np.float32:
    weight = tables.counts[np.uint64(word), np.uint64(topic)] + at(tables.beta, word)
    return (
        weight
        * inverse[at(tables.language, word), np.uint64(topic)]
        * at(tables.rarity, word)
        * at(tables.odds, tokens)
    )


@inline
def _correction(words: np.ndarray, topical: np.ndarray, tables: TopicTables, topic: int) -> float:
    """The post's probability when each token counts for the next, over that with the counts held still."""
    ratio = 1.0
    for token, word in enumerate(words):
        if topical[token]:
            repeats = earlier = 0
            for other in range(token):
                repeats += topical[other] & (words[other] == word)
                earlier += topical[other] & (tables.language[words[other]] == tables.language[word])
            total = tables.totals[tables.language[word], topic]
            ratio *= (1 + repeats / (tables.counts[word, topic] + tables.beta[word])) * total / (total + earlier)
    return ratio


def _buffers(tables: TopicTables) -> _Buffers:
    inverse = aligned_zeros(*tables.sizes.shape)
    inverse[:, : tables.totals.shape[1]] = 1 / tables.totals
    return _Buffers(inverse, *(aligned_zeros(inverse.shape[1]) for _ in range(3)))


def sweep_posts(posts: Posts, tables: TopicTables, seed: np.uint64, is_counted: bool = True) -> float:
    """Draw each post's topic and its tokens' sources as one block.

    The draw holds the counts still, which makes it a product over tokens. A Metropolis-Hastings step corrects for that,
    so the posterior is exact. It rejects only where a post repeats a word, or is a large part of its topic.

    Unless it `is_counted`, the posts are not in the counts, and do not change them. Returns the sum of the logarithms
    of each post's total weight.
    """
    proposed, last_post = np.empty(len(tables.odds), bool), np.full(len(tables.beta), -1, np.int32)
    return _sweep_posts(posts, tables, _buffers(tables), proposed, last_post, seed, is_counted)


@tight_kernel
def _sweep_posts(
    posts: Posts,
    tables: TopicTables,
    buffers: _Buffers,
    proposed: np.ndarray,
    last_post: np.ndarray,
    seed: np.uint64,
    is_counted: bool,
) -> float:
    inverse, one, topics, bits = buffers.inverse, np.float32(1), tables.totals.shape[1], 0.0
    for post in range(len(posts.topics)):
        start, end, old = at(posts.offsets, post), at(posts.offsets, post + 1), np.int64(at(posts.topics, post))
        language = at(posts.language, post)
        sizes = language * inverse.shape[1]
        if is_counted and tables.sizes[language, np.uint64(old)] == 0:  # a closed topic
            continue
        if is_counted:
            _count(posts, tables, inverse, start, end, old, -1)
            add_at(tables.sizes, sizes, old, -one)
        first, second = uniform_pair(seed, len(posts.words) + post)
        lanes, power = _weigh_topics(posts, tables, post, buffers)
        new, is_plain = pick(lanes, buffers.running, topics + 1, first), True
        bits += lane_of(log2(splat(total_of(lanes))), 0) + power
        for token in range(start, end):
            word = at(posts.words, token)
            odds = _topical_odds(tables, inverse, word, new, end - start)
            proposed[np.uint64(token - start)] = uniform_pair(seed, token)[0] * (one + odds) < odds
            is_plain &= (at(last_post, word) != post) & (at(tables.language, word) == language)
            last_post[np.uint64(word)] = post
        # With no repeats and one language, a correction lies between 1 - n * n / (2 * total) and 1.
        is_accepted = is_plain and (1.0 - second) * 2 > (end - start) ** 2 * inverse[language, np.uint64(new)]
        if is_counted and not is_accepted:
            words, topical = posts.words[start:end], posts.topical[start:end]
            is_accepted = second * _correction(words, topical, tables, old) < _correction(words, proposed, tables, new)
        if is_accepted or not is_counted:
            for token in range(start, end):
                posts.topical[np.uint64(token)] = at(proposed, token - start)
        else:
            new = old
        posts.topics[np.uint64(post)] = new
        if is_counted:
            _count(posts, tables, inverse, start, end, new, 1)
            add_at(tables.sizes, sizes, new, one)
    return bits * np.log(2.0)


def sweep_readings(posts: Posts, tables: TopicTables, mixing: Mixing, seed: np.uint64) -> None:
    """Draw each uncertain token's word, and so its language, together with its source."""
    _sweep_readings(posts, tables, _buffers(tables).inverse, mixing, *np.zeros((2, len(mixing.gamma))), seed)


@tight_kernel
def _sweep_readings(
    posts: Posts,
    tables: TopicTables,
    inverse: np.ndarray,
    mixing: Mixing,
    spoken: np.ndarray,
    running: np.ndarray,
    seed: np.uint64,
) -> None:
    readings, post = mixing.readings, -1
    for number, token in enumerate(mixing.uncertain):
        if post < 0 or token >= posts.offsets[post + 1]:
            while token >= posts.offsets[post + 1]:
                post += 1
            for language in range(len(spoken)):
                spoken[language] = mixing.gamma[language]
            for word in posts.words[posts.offsets[post] : posts.offsets[post + 1]]:
                spoken[tables.language[word]] += 1
        topic, tokens = np.int64(posts.topics[post]), posts.offsets[post + 1] - posts.offsets[post]
        _count(posts, tables, inverse, token, token + 1, topic, -1)
        spoken[tables.language[posts.words[token]]] -= 1
        first, choices, total = readings.offsets[number], readings.offsets[number + 1] - readings.offsets[number], 0.0
        everyday = _everyday(posts, tables, posts.offsets[post], posts.offsets[post + 1])
        others, least = (
            everyday - tables.everyday[posts.words[token]],
            tables.least_everyday[posts.language[post], tokens],
        )
        for choice in range(choices):
            word = readings.columns[first + choice]
            prior = readings.values[first + choice] * spoken[tables.language[word]] / tables.rarity[word]
            if topic == tables.totals.shape[1]:
                prior *= 2.0 ** (max(others + tables.everyday[word], least) - max(everyday, least))
            total += prior * (1 + _topical_odds(tables, inverse, word, topic, tokens))
            running[choice] = total
        for_word, for_source = uniform_pair(seed, number)
        chosen = 0
        for choice in range(choices - 1):
            chosen += running[choice] <= for_word * total
        word = readings.columns[first + chosen]
        odds = _topical_odds(tables, inverse, word, topic, tokens)
        posts.words[token], posts.topical[token] = word, for_source * (1 + odds) < odds
        _count(posts, tables, inverse, token, token + 1, topic, 1)
        spoken[tables.language[word]] += 1
