"""Topics of single documents under fixed word distributions. Each result depends on its own document alone."""

from typing import NamedTuple

import numpy as np

from mtm.kernels.compile import inline, kernel, tight_kernel
from mtm.kernels.draw import add_at, pick, total_of, weigh
from mtm.kernels.random import uniform_pair
from mtm.kernels.sparse import Sparse
from mtm.kernels.vector import WIDTH, load, splat, store
from mtm.models.lda.kernels.document import ONE, background_weight


class Frozen(NamedTuple):
    """A fitted model, shaped as in `state`."""

    topics: int
    phi: np.ndarray  # float32 (V, padded): p(word | topic, language)
    language: np.ndarray  # uint8 (V)
    alpha: np.ndarray  # float32 (padded)
    gamma: np.ndarray  # float32 (L)
    delta: np.ndarray  # float32 (2), or empty


class Inferred(NamedTuple):
    counts: np.ndarray  # float32 (D, padded): expected tokens per column
    words: np.ndarray  # int32 (N): each token's likeliest reading
    topics: np.ndarray  # uint16 (N): and its topic


@inline
def _document_weights(model: Frozen, counts: np.ndarray, weights: np.ndarray) -> None:
    for block in range(0, len(weights), WIDTH):
        store(weights, block, load(counts, block) + load(model.alpha, block))
    if len(model.delta):
        topical = prior = np.float32(0)
        for topic in range(model.topics):
            topical, prior = topical + counts[topic], prior + model.alpha[topic]
        weights[model.topics] = background_weight(model.delta, counts[model.topics], topical, prior)


def infer_expected(offsets: np.ndarray, readings: Sparse, model: Frozen, steps: int) -> Inferred:
    """A fixed-point iteration on expected counts. `readings` has a row of candidate words for each token."""
    width, tokens = model.phi.shape[1], len(readings.offsets) - 1
    result = Inferred(
        np.zeros((len(offsets) - 1, width), np.float32), np.empty(tokens, np.int32), np.empty(tokens, np.uint16)
    )
    by_column, by_language = np.zeros((3, width), np.float32), np.zeros((3, len(model.gamma)), np.float32)
    _infer_expected(offsets, readings, model, steps, by_column, by_language, result)
    return result


@tight_kernel
def _infer_expected(
    offsets: np.ndarray,
    readings: Sparse,
    model: Frozen,
    steps: int,
    by_column: np.ndarray,
    by_language: np.ndarray,
    result: Inferred,
) -> None:
    width, weights, sums, running = model.phi.shape[1], by_column[0], by_column[1], by_column[2]
    spoken, next_spoken, odds = by_language[0], by_language[1], by_language[2]
    for document in range(len(offsets) - 1):
        counts = result.counts[document]
        for language in range(len(spoken)):
            next_spoken[language] = model.gamma[language]
        for _ in range(steps):
            _document_weights(model, counts, weights)
            sums[:] = 0
            for language in range(len(spoken)):
                spoken[language], next_spoken[language] = next_spoken[language], model.gamma[language]
            for token in range(offsets[document], offsets[document + 1]):
                first, choices = readings.offsets[token], readings.offsets[token + 1] - readings.offsets[token]
                total, best = np.float32(0), 0
                for choice in range(choices):
                    word = readings.columns[first + choice]
                    prior = readings.values[first + choice] * spoken[model.language[word]]
                    odds[choice] = prior * total_of(weigh(model.phi, word, weights, running))
                    total += odds[choice]
                    best = choice if odds[choice] > odds[best] else best
                for choice in range(choices):
                    word = readings.columns[first + choice]
                    prior = readings.values[first + choice] * spoken[model.language[word]]
                    scale = splat(prior / total)
                    for block in range(0, width, WIDTH):
                        store(sums, block, load(sums, block) + scale * load(model.phi, word * width + block))
                    next_spoken[model.language[word]] += odds[choice] / total
                result.words[token] = readings.columns[first + best]
            for block in range(0, width, WIDTH):
                store(counts, block, load(sums, block) * load(weights, block))
        for token in range(offsets[document], offsets[document + 1]):
            row, best = model.phi[result.words[token]], 0
            for column in range(1, width):
                best = column if row[column] * weights[column] > row[best] * weights[best] else best
            result.topics[token] = best


@kernel
def infer_sampled(offsets: np.ndarray, words: np.ndarray, model: Frozen, sweeps: int, seeds: np.ndarray) -> Inferred:
    """Gibbs sampling from an empty document. Counts are the mean of the later half, and topics the last sweep's."""
    width, columns = model.phi.shape[1], model.topics + (len(model.delta) > 0)
    result = Inferred(np.zeros((len(offsets) - 1, width), np.float32), words, np.empty(len(words), np.uint16))
    counts, weights, running = np.zeros(width, np.float32), np.zeros(width, np.float32), np.zeros(width, np.float32)
    kept = sweeps - sweeps // 2
    for document in range(len(offsets) - 1):
        counts[:] = 0
        mean, draws = result.counts[document], 0
        for sweep in range(sweeps):
            for token in range(offsets[document], offsets[document + 1]):
                if sweep:
                    add_at(counts, 0, np.int64(result.topics[token]), -ONE)
                _document_weights(model, counts, weights)
                uniform, _ = uniform_pair(seeds[document], draws)
                topic = pick(weigh(model.phi, words[token], weights, running), running, columns, uniform)
                add_at(counts, 0, topic, ONE)
                result.topics[token] = topic
                draws += 1
            if sweep >= sweeps - kept:
                for block in range(0, width, WIDTH):
                    store(mean, block, load(mean, block) + load(counts, block))
        for column in range(width):
            mean[column] /= kept
    return result
