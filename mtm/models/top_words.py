"""Comparing topics by their commonest words."""

import numpy as np
from scipy.sparse import csr_array

_COMPARED_WORDS = 30


def top_word_weights(counts: np.ndarray) -> csr_array:
    """(V, K): each topic's commonest words, with weights that sum to one."""
    words = np.stack([_greatest(column) for column in counts.T], axis=1)
    weights = np.take_along_axis(counts, words, axis=0).astype(np.float64)
    weights /= np.maximum(weights.sum(axis=0), 1e-30)
    return csr_array((weights.ravel(), (words.ravel(), np.indices(words.shape)[1].ravel())), counts.shape)


def _greatest(counts: np.ndarray) -> np.ndarray:
    """Most are 0, and need no sorting."""
    words = np.flatnonzero((counts > 0) | (np.arange(len(counts)) < _COMPARED_WORDS))
    return words[np.argsort(-counts[words], kind="stable")[:_COMPARED_WORDS]]


def similarities(first: csr_array, second: csr_array) -> np.ndarray:
    """The Bhattacharyya coefficient of each two columns: 1 for the same, and 0 for those with no common word."""
    return (first.sqrt().T @ second.sqrt()).toarray()
