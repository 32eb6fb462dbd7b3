"""The topics of posts under a fitted model. Each result depends on its own post alone."""

from typing import NamedTuple

import numpy as np

from mtm.kernels.compile import inline, tight_kernel
from mtm.kernels.draw import exp2, log2, prefetch_row, total_of
from mtm.kernels.vector import WIDTH, exponent, lane_of, load, mantissa, splat, store

_LEAST_SHARE, _KEPT_BITS = np.float32(0.005), np.uint32(0xFFFF0000)
_PREFETCH_AHEAD = 4


class FittedPosts(NamedTuple):
    """Rows over topics are padded, and have zeros there."""

    lifts: np.ndarray  # float32 (V, padded): p(word | topic) / p(word | background)
    leanings: np.ndarray  # float32 (V, padded): each word's own distribution over the topics
    language: np.ndarray  # uint8 (V)
    everyday: np.ndarray  # float32 (V)
    size_bits: np.ndarray  # float32 (L, padded): the logarithms of the topics' sizes, and very low in the padding
    none_size_bits: np.ndarray  # float32 (L)
    odds: np.ndarray  # these four are as in `TopicTables`
    sharpness: np.ndarray
    none_bits: np.ndarray
    least_everyday: np.ndarray
    unknown_bits: np.float32  # for having no topic, from each word that the run never saw
    temperature: np.float32  # the posterior is far too sure, so its logarithm is divided by this
    posterior_share: np.float32  # of theta, for a post that is sure of its topic


def infer_topics(
    offsets: np.ndarray, words: np.ndarray, unknown: np.ndarray, cosines: np.ndarray, model: FittedPosts, topics: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Theta, each token's topic, the confidence, and whether the post has no topic. `cosines` are padded.

    Theta mixes the posterior with the mean of the words' leanings, which places a post among its neighbours in every
    language. A token that the background would explain better, even in a short post, has the topic K.
    """
    posts = len(offsets) - 1
    theta, assigned = np.zeros((posts, topics), np.float32), np.full(len(words), topics, np.uint16)
    found = theta, assigned, np.zeros(posts, np.float32), np.zeros(posts, bool)
    buffers = *np.empty((3, cosines.shape[1]), np.float32), np.empty(len(model.size_bits), np.int64)
    _infer_topics(offsets, words, unknown.astype(np.float32), cosines, model, *buffers, *found)
    return found


@tight_kernel
def _infer_topics(
    offsets: np.ndarray,
    words: np.ndarray,
    unknown: np.ndarray,
    cosines: np.ndarray,
    model: FittedPosts,
    bits: np.ndarray,
    factors: np.ndarray,
    leaning: np.ndarray,
    spoken: np.ndarray,
    theta: np.ndarray,
    assigned: np.ndarray,
    confidence: np.ndarray,
    no_topic: np.ndarray,
) -> None:
    topics, width, one = theta.shape[1], cosines.shape[1], np.float32(1)
    for post in range(len(theta)):
        start, end = offsets[post], offsets[post + 1]
        if start == end or end - start >= len(model.odds):
            continue
        spoken[:], against = 0, np.float32(0)
        for word in words[start:end]:
            spoken[model.language[word]] += 1
            against += model.everyday[word]
        language, odds, sharpness = _first_greatest(spoken), model.odds[end - start], model.sharpness[end - start]
        for block in range(0, width, WIDTH):
            by_meaning = load(cosines, post * width + block) * splat(sharpness)
            store(bits, block, load(model.size_bits, language * width + block) + by_meaning)
            store(factors, block, splat(one))
            store(leaning, block, splat(np.float32(0)))
        for token in range(start, end):
            row, ahead = np.int64(words[token]) * width, words[min(token + _PREFETCH_AHEAD, len(words) - 1)]
            prefetch_row(model.lifts, ahead)
            prefetch_row(model.leanings, ahead)
            for block in range(0, width, WIDTH):
                product = load(factors, block) * (splat(one) + load(model.lifts, row + block) * splat(odds))
                store(factors, block, mantissa(product))
                store(bits, block, load(bits, block) + exponent(product))
                store(leaning, block, load(leaning, block) + load(model.leanings, row + block))
        for block in range(0, width, WIDTH):
            store(bits, block, load(bits, block) + log2(load(factors, block)))
        top = _first_greatest(bits)
        against = max(against + unknown[post] * model.unknown_bits, model.least_everyday[language, end - start])
        none = np.float32(model.none_size_bits[language] + model.none_bits[language, end - start] + against - bits[top])
        best, lanes = splat(bits[top]), splat(np.float32(0))
        for block in range(0, width, WIDTH):
            weights = exp2((load(bits, block) - best) / splat(model.temperature))
            store(factors, block, weights)
            lanes = lanes + weights
        total = total_of(lanes)
        no_topic[post] = none > 0
        confidence[post] = one / (total + lane_of(exp2(splat(min(none / model.temperature, np.float32(100)))), 0))
        share, row_of_theta, other = model.posterior_share * confidence[post], theta[post], np.float32(0)
        for topic in range(topics):
            row_of_theta[topic] = share / total * factors[topic] + (one - share) / (end - start) * leaning[topic]
            other = max(other, row_of_theta[topic] * (topic != top))
        if row_of_theta[top] <= other:  # the likeliest topic is always theta's largest
            gain, row_of_theta[top] = other * np.float32(1.01) - row_of_theta[top], other * np.float32(1.01)
            for topic in range(topics):
                row_of_theta[topic] /= one + gain
        _coarsen(row_of_theta, top)
        for token in range(start, end):
            if none <= 0 and model.lifts[words[token], top] * model.odds[1] > 1:
                assigned[token] = top


@inline
def _first_greatest(values: np.ndarray) -> int:
    """NumPy's `argmax` takes long to compile."""
    best = 0
    for place in range(1, len(values)):
        best = place if values[place] > values[best] else best
    return best


@inline
def _coarsen(shares: np.ndarray, top: int) -> None:
    """Drop the digits that say nothing, since they would be most of a run's bytes. The `top` stays the largest.

    A share of _LEAST_SHARE or more is rounded down to 8 bits. The smaller ones become alike, and take what is left. If
    they cannot, the top one does.
    """
    least, left, small = min(_LEAST_SHARE, shares[top]), 0.0, 0
    for topic in range(len(shares)):
        share = shares[topic]
        kept = np.uint32(np.float32(share).view(np.uint32) & _KEPT_BITS).view(np.float32) * np.float32(share >= least)
        shares[topic] = kept if topic != top else share
        left, small = left + (share - shares[topic]), small + (share < least)
    each = np.float32(min(left / max(small, 1), least * 0.99))
    for topic in range(len(shares)):
        shares[topic] = shares[topic] if shares[topic] > 0 else each
    shares[top] += left - each * small
