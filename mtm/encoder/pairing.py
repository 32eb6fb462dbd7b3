"""Pairing two languages' words by their vectors, as an optimal transport of one's tokens to the other's.

Nearest neighbours would pair a common word with a rare misspelling, and so leave both languages' common words alone.
Under transport a word can take only about as many tokens as it has.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.sparse import csr_array

from mtm.encoder.exact import Rounded

# Similarities are cosines of whitened vectors.
LEAST_COSINE = 0.2
CONTEXT_WEIGHT = 0.3
UNPAIRED_SIMILARITY = 0.35  # a word is as ready to stay alone as to take a partner that is this similar
TEMPERATURE = 0.05
LEAST_SHARE = 0.25  # of either word's tokens
LEAST_LESSER_SHARE, SURE_COSINE = 0.1, 0.45  # of the other's, unless the two are this alike
_RIDGE = 0.05  # of the mean variance, added to each direction's
_SINKHORN_STEPS = 20
_BLOCK_WORDS, _BLOCK_CELLS = 1024, 4096
_MOST_CANDIDATES = 100  # a word, on average
_CONTEXT_SCALE = 64


class Side(NamedTuple):
    """One language's words."""

    vectors: np.ndarray  # words by features
    counts: np.ndarray
    occurrences: csr_array  # some posts by words: 1 where the post has the word


def pair_words(first: Side, second: Side) -> np.ndarray:
    """The numbers of the words of each pair, in order."""
    vectors = _whitened(first.vectors, second.vectors)
    rows, columns, cosines = _candidates(*(Rounded.of(own.T) for own in vectors))
    contexts = [_contexts(own, side.occurrences) for own, side in zip(vectors, (first, second), strict=True)]
    similarities = cosines + CONTEXT_WEIGHT * _dots(*contexts, rows, columns)
    shares = transport_shares(rows, columns, similarities, first.counts, second.counts)
    # A common word with tokens to spare would take in rare words that are only a little like it.
    is_sure = (shares.min(axis=0) > LEAST_LESSER_SHARE) | (cosines > SURE_COSINE)
    kept = (shares.max(axis=0) > LEAST_SHARE) & is_sure & (similarities > UNPAIRED_SIMILARITY)
    return np.stack([rows[kept], columns[kept]], axis=1)


def transport_shares(
    rows: np.ndarray, columns: np.ndarray, similarities: np.ndarray, row_counts: np.ndarray, column_counts: np.ndarray
) -> np.ndarray:
    """For each candidate pair, the shares that it gets of its first word's tokens, and of its second's.

    These are Sinkhorn's iterations, in which the 1 stands for the tokens that stay unpaired.
    """
    row_masses, column_masses = row_counts / row_counts.mean(), column_counts / column_counts.mean()
    affinities = np.exp((similarities - UNPAIRED_SIMILARITY) / TEMPERATURE)
    kernel = csr_array((affinities, (rows, columns)), (len(row_masses), len(column_masses)))
    column_scales = np.ones(len(column_masses))
    for _ in range(_SINKHORN_STEPS):
        row_scales = row_masses / (kernel @ column_scales + 1)
        column_scales = column_masses / (kernel.T @ row_scales + 1)
    flows = affinities * row_scales[rows] * column_scales[columns]
    return flows / np.stack([row_masses[rows], column_masses[columns]])


def _whitened(*languages: np.ndarray) -> list[np.ndarray]:
    """Unit vectors without their language's mean, in which every direction counts alike."""
    units = [_unit(vectors.astype(np.float64)) for vectors in languages]
    centred = [vectors - vectors.mean(axis=0) for vectors in units]
    covariance = sum(vectors.T @ vectors for vectors in centred)
    identity = np.eye(centred[0].shape[1])
    root = np.linalg.cholesky(covariance + (_RIDGE * np.diag(covariance).mean() + 1e-9) * identity)
    whitening = solve_triangular(root, identity, lower=True).T
    return [_unit(vectors @ whitening).astype(np.float32) for vectors in centred]


def _candidates(first: Rounded, second: Rounded) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows, columns and cosines of the pairs that are similar enough to weigh."""
    places, cosines, width = [], [], len(second.scales)
    for start in range(0, len(first.scales), _BLOCK_WORDS):
        block = Rounded(*(part[..., start : start + _BLOCK_WORDS] for part in first)).times(second).ravel()
        close = np.flatnonzero(block > LEAST_COSINE)
        if len(close) > (most := _MOST_CANDIDATES * _BLOCK_WORDS):  # a poor encoder finds everything alike
            close = close[block[close] > np.partition(block[close], -most)[-most]]
        places.append(start * width + close)
        cosines.append(block[close])
    return *np.divmod(np.concatenate(places), width), np.concatenate(cosines).astype(np.float64)


def _contexts(vectors: np.ndarray, occurrences: csr_array) -> Rounded:
    """For each word, the mean direction of the other words in its posts, less that of all words; 0 if it has none."""
    posts = occurrences.sum(axis=0)
    idf = np.log((occurrences.shape[0] + 1) / posts.clip(1))
    # Whole numbers, so that the order of the posts does not matter.
    weighted = np.rint(vectors * (_CONTEXT_SCALE * idf[:, None]).astype(np.float32)).astype(np.int32)
    sums = occurrences.T @ (occurrences @ weighted) - posts[:, None].astype(np.int32) * weighted
    contexts, has_context = _unit(sums.astype(np.float32)), sums.any(axis=1, keepdims=True)
    contexts -= contexts.sum(axis=0) / max(int(has_context.sum()), 1)
    return Rounded.of((_unit(contexts) * has_context).T)


def _dots(first: Rounded, second: Rounded, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    left, right = np.ascontiguousarray(first.whole.T), np.ascontiguousarray(second.whole.T)
    dots = np.empty(len(rows))
    for start in range(0, len(rows), _BLOCK_CELLS):
        some = slice(start, start + _BLOCK_CELLS)
        dots[some] = np.einsum("ij,ij->i", left[rows[some]], right[columns[some]])
    return dots * first.scales[rows] * second.scales[columns]


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)
