"""A shard's tokens with their topics, and the tables in which they are counted."""

from typing import NamedTuple

import numpy as np

from mtm.kernels.compile import kernel, tight_kernel
from mtm.kernels.sparse import Sparse


class Tokens(NamedTuple):
    offsets: np.ndarray  # int32 (D + 1): each document's tokens
    words: np.ndarray  # int32 (N): changes where a token's language is sampled
    topics: np.ndarray  # uint16 (N)
    paths: np.ndarray  # int32 (N), with a tree only: the token's leaf, or -1 for a word under the root


class Tables(NamedTuple):
    """p(word | topic) is weights[word, topic] / totals[group[word], topic].

    Both hold counts plus their prior, as floats that a sweep moves by one. Exact counts come from the assignments.
    """

    weights: np.ndarray  # float32 (V, padded), and then a row for each leaf of a tree
    totals: np.ndarray  # float32 (groups, padded)
    group: np.ndarray  # uint8 (V): the word's language, or 0 where languages share their distributions


class Mixing(NamedTuple):
    """Documents in several languages, and the U tokens whose language is sampled."""

    mixed: np.ndarray  # bool (D)
    uncertain: np.ndarray  # int32 (U): positions of tokens, ascending
    readings: Sparse  # (U, V): each one's candidate words, with their prior probability
    language: np.ndarray  # uint8 (V)
    gamma: np.ndarray  # float32 (L)


@tight_kernel
def add_assignments(tokens: Tokens, words: int, step: int, counts: np.ndarray) -> None:
    """`counts` has a row per word and then a row per leaf; a token that is on a path counts at its leaf."""
    for token in range(len(tokens.words)):
        on_path = len(tokens.paths) > 0 and tokens.paths[token] >= 0
        row = words + tokens.paths[token] if on_path else tokens.words[token]
        counts[np.uint64(row), tokens.topics[token]] += step


def count_cells(tokens: Tokens, words: int, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """As `add_assignments`, with no dense table: the places that are not 0, in order, and their counts."""
    row = np.where(tokens.paths >= 0, words + tokens.paths, tokens.words) if len(tokens.paths) else tokens.words
    places = row.astype(np.uint32 if int(rows) * int(columns) < 2**32 else np.int64)  # 32 bits sort twice as fast
    places *= int(columns)
    places += tokens.topics
    places, counts = np.unique(places, return_counts=True)
    return places.astype(np.int64), counts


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
