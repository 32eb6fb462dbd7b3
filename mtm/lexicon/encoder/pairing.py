"""Pairing two languages' words by their vectors, as an optimal transport of one's tokens to the other's.

Nearest neighbours would pair a common word with a rare misspelling, and so leave both languages' common words alone.
Under transport a word can take only about as many tokens as it has.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from mtm.lexicon.encoder.exact import NORM, rounded_rows
from mtm.lexicon.encoder.threads import numpy_threads

# Similarities are cosines of whitened vectors.
LEAST_COSINE = 0.2
CONTEXT_WEIGHT = 0.3
UNPAIRED_SIMILARITY = 0.35  # a word is as ready to stay alone as to take a partner that is this similar
TEMPERATURE = 0.05
LEAST_SHARE = 0.25  # of either word's tokens
LEAST_LESSER_SHARE, SURE_COSINE = 0.1, 0.45  # of the other's, unless the two are this alike
NAME_COSINE = 0.55  # for a pair with one of a side's `names`
_RIDGE = 0.05  # of the mean variance, added to each direction's
# With few words the ridge grows, or whitening would set them all at right angles. This is its value when there are as
# many words as features. A larger one adds mostly wrong pairs.
_FEW_WORDS_RIDGE = 0.25
_SINKHORN_STEPS = 20
_BLOCK_WORDS = 256
_MOST_CANDIDATES = 100  # a word, on average
_CONTEXT_SCALE = 64


class Side(NamedTuple):
    """One language's words."""

    vectors: np.ndarray  # words by features
    counts: np.ndarray
    occurrences: csr_array  # some posts by words: 1 where the post has the word
    names: ArrayLike = ()  # the words that are common in these posts alone, such as places and hashtags


class _Words(NamedTuple):
    """Rows of whole numbers, with the norm NORM or 0."""

    vectors: np.ndarray
    contexts: np.ndarray


def pair_words(first: Side, second: Side) -> np.ndarray:
    """The numbers of the words of each pair, in order."""
    with numpy_threads() as threads:
        centred = list(threads.map(_centred, (first.vectors, second.vectors)))
        covariance = sum(threads.map(lambda vectors: vectors.T @ vectors, centred))
        whitening = _whitening(covariance, len(first.counts) + len(second.counts))
        words = list(threads.map(partial(_prepared, whitening), centred, (first.occurrences, second.occurrences)))
        blocks = threads.map(partial(_candidates, words[0], words[1]), range(0, len(first.counts), _BLOCK_WORDS))
        rows, columns, cosines, context_cosines = map(np.concatenate, zip(*blocks, strict=True))
    similarities = cosines + CONTEXT_WEIGHT * context_cosines
    shares = transport_shares(rows, columns, similarities, first.counts, second.counts)
    # A common word with tokens to spare would take in rare words that are only a little like it.
    is_sure = (shares.min(axis=0) > LEAST_LESSER_SHARE) | (cosines > SURE_COSINE)
    # The encoder does not know such a word, and one wrong partner would join two whole subjects.
    is_sure &= ~(np.isin(rows, first.names) | np.isin(columns, second.names)) | (cosines > NAME_COSINE)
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


def _centred(vectors: np.ndarray) -> np.ndarray:
    """Much of a vector says only which language the word is in."""
    units = _unit(vectors.astype(np.float64))
    units -= units.mean(axis=0)
    return units


def _whitening(covariance: Any, words: int) -> np.ndarray:
    """The matrix after which every direction counts alike."""
    identity, ridge = np.eye(len(covariance)), max(_RIDGE, _FEW_WORDS_RIDGE * len(covariance) / words)
    root = np.linalg.cholesky(covariance + (ridge * np.diag(covariance).mean() + 1e-9) * identity)
    return np.linalg.inv(root).T


def _prepared(whitening: np.ndarray, centred: np.ndarray, occurrences: csr_array) -> _Words:
    vectors, _ = rounded_rows((centred @ whitening).astype(np.float32))
    return _Words(vectors, rounded_rows(_contexts(vectors, occurrences))[0])


def _contexts(vectors: np.ndarray, occurrences: csr_array) -> np.ndarray:
    """For each word, the mean direction of the other words in its posts, less that of all words; 0 if it has none."""
    posts = occurrences.sum(axis=0).astype(np.int32)[:, None]
    idf = np.log((occurrences.shape[0] + 1) / posts.clip(1))
    # Whole numbers, so that the order of the posts does not matter.
    weighted = np.rint(vectors * (idf * _CONTEXT_SCALE / NORM).astype(np.float32)).astype(np.int32)
    sums = occurrences.T @ (occurrences @ weighted) - posts * weighted
    contexts, has_context = _unit(sums.astype(np.float32)), sums.any(axis=1, keepdims=True)
    contexts -= contexts.sum(axis=0) / max(int(has_context.sum()), 1)
    return contexts * has_context


def _candidates(first: _Words, second: _Words, start: int) -> tuple[np.ndarray, ...]:
    """The rows, columns and two cosines of the pairs that are similar enough to weigh, for a block of first words."""
    dots = (first.vectors[start : start + _BLOCK_WORDS] @ second.vectors.T).ravel()
    close = np.flatnonzero(dots > LEAST_COSINE * NORM**2)
    if len(close) > (most := _MOST_CANDIDATES * _BLOCK_WORDS):  # a poor encoder finds everything alike
        close = close[dots[close] > np.partition(dots[close], -most)[-most]]
    rows, columns = np.divmod(close + start * len(second.vectors), len(second.vectors))
    context_dots = np.einsum("ij,ij->i", first.contexts[rows], second.contexts[columns])
    return rows, columns, *(own.astype(np.float64) / NORM**2 for own in (dots[close], context_dots))


def _unit(rows: np.ndarray) -> np.ndarray:
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)
    return rows
