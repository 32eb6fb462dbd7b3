"""Counts from assignments, and the priors that are made from counts."""

import numpy as np

from mtm.kernels.compile import kernel, tight_kernel
from mtm.kernels.draw import at
from mtm.kernels.state import Sparse, Tables, Tokens
from mtm.kernels.vector import prefetch

_PREFETCH_AHEAD = 8


@tight_kernel
def add_assignments(tokens: Tokens, words: int, step: int, counts: np.ndarray) -> None:
    """`counts` has a row per word and then a row per leaf; a token that is on a path counts at its leaf."""
    for token in range(len(tokens.words)):
        on_path = len(tokens.paths) > 0 and tokens.paths[token] >= 0
        row = words + tokens.paths[token] if on_path else tokens.words[token]
        counts[np.uint64(row), tokens.topics[token]] += step


@kernel
def count_by_document(offsets: np.ndarray, labels: np.ndarray, columns: int) -> Sparse:
    """How often each document has each label. Labels from `columns` on (background words) are left out."""
    documents = len(offsets) - 1
    size = min(len(labels), documents * columns) + 1
    result = Sparse(np.zeros(documents + 1, np.int32), np.empty(size, np.int32), np.empty(size, np.float32))
    counts = np.zeros(columns + 1, np.int32)
    cell = 0
    for document in range(documents):
        for token in range(offsets[document], offsets[document + 1]):
            label = min(labels[token], columns)
            result.columns[cell] = label
            cell += (counts[label] == 0) & (label < columns)
            counts[label] += 1
        for filled in range(result.offsets[document], cell):
            result.values[filled] = counts[result.columns[filled]]
            counts[result.columns[filled]] = 0
        result.offsets[document + 1] = cell
    return Sparse(result.offsets, result.columns[:cell], result.values[:cell])


@kernel
def transfer_counts(links: Sparse, counts: Sparse, topics: int) -> Sparse:
    """The product links @ counts: delta * N in Hao & Paul's eq. 3."""
    documents, last = len(links.offsets) - 1, len(links.columns) - 1
    size = min(documents * topics, len(links.columns) * np.diff(counts.offsets).max()) if last >= 0 else 0
    result = Sparse(np.zeros(documents + 1, np.int32), np.empty(size + 1, np.int32), np.empty(size + 1, np.float32))
    sums, reached_by = np.zeros(topics, np.float32), np.full(topics, -1, np.int32)
    cell = 0
    for document in range(documents):
        for link in range(links.offsets[document], links.offsets[document + 1]):
            # Targets are scattered over memory: ask early for where their counts are, and then for the counts.
            prefetch(counts.offsets, at(links.columns, min(link + 2 * _PREFETCH_AHEAD, last)))
            upcoming = at(counts.offsets, at(links.columns, min(link + _PREFETCH_AHEAD, last)))
            prefetch(counts.columns, upcoming)
            prefetch(counts.values, upcoming)
            target, weight = at(links.columns, link), at(links.values, link)
            for source in range(at(counts.offsets, target), at(counts.offsets, target + 1)):
                topic = np.uint32(at(counts.columns, source))
                sums[topic] += weight * at(counts.values, source)
                result.columns[np.uint64(cell)] = topic
                cell += reached_by[topic] != document
                reached_by[topic] = document
        for filled in range(result.offsets[document], cell):
            topic = np.uint32(at(result.columns, filled))
            result.values[np.uint64(filled)], sums[topic] = sums[topic], 0
        result.offsets[document + 1] = cell
    return Sparse(result.offsets, result.columns[:cell], result.values[:cell])


@tight_kernel
def weigh_words(counts: np.ndarray, beta: np.ndarray, borrowed: Sparse, weights: np.ndarray) -> None:
    """A word's weight is its count, its beta, and the given shares of its translations' counts."""
    columns = counts.shape[1]
    for word in range(len(weights)):
        row, own, prior = weights[word], counts[word], beta[word]
        for topic in range(columns):
            row[topic] = np.float32(own[topic]) + prior
        if len(borrowed.columns):
            for cell in range(borrowed.offsets[word], borrowed.offsets[word + 1]):
                lent, share = counts[borrowed.columns[cell]], borrowed.values[cell]
                for topic in range(columns):
                    row[topic] += share * np.float32(lent[topic])


@kernel
def total_weights(tables: Tables, columns: int) -> None:
    sums = np.zeros(tables.totals.shape, np.float64)
    for word in range(len(tables.group)):
        total, row = sums[tables.group[word]], tables.weights[word]
        for topic in range(columns):
            total[topic] += row[topic]
    for group in range(len(sums)):
        for topic in range(sums.shape[1]):
            tables.totals[group, topic] = sums[group, topic] if sums[group, topic] > 0 else 1  # padding is divided by
