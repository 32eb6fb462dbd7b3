"""Joining the candidates that are one story, above all across languages, by their concepts and by what those mean."""

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from mtm.kernels.sparse import owners
from mtm.lexicon.encoder.exact import NORM
from mtm.lexicon.meanings import Meanings, directions_of
from mtm.stories.candidates import HOLDING_WORDS, median_hours, profiles_of
from mtm.stories.leads import NEAR_HOURS, Concepts

# Cosines of meanings. Within a language, posts have had the chance to pair, so it takes more.
_ACROSS_LANGUAGES, _WITHIN_LANGUAGE = 0.38, 0.57
# Two earthquakes mean the same. So across languages, this much cosine must come from concepts beyond the first two.
_FURTHER_COSINE = 0.06
# Evidence for each wording. Among millions of posts, any story has shallow neighbours that share only its names.
_LEAST_DEPTH = 1.5
_PARTNERS, _MOST_STRONG = 16, 10_000
_CELLS_AT_ONCE = 2**22


class _Margins:
    """How much more alike candidates are than they need to be."""

    def __init__(
        self, candidates: pa.Table, concepts: Concepts, meanings: Meanings, counts: np.ndarray, is_large: bool
    ) -> None:
        self.is_deep = candidates["evidence"].to_numpy() > is_large * _LEAST_DEPTH * candidates["wordings"].to_numpy()
        self.may_join_within = self.is_deep | (not is_large)
        words, concept, rows = len(counts), concepts.of_word, profiles_of(candidates)
        self.profiles = rows.matrix(words)
        self.profiles.sort_indices()
        shares = counts / np.bincount(concept, counts)[concept]
        mixed = self.profiles @ csr_array((shares, (concept, meanings.rows)), (words, len(meanings.vectors)))
        used = np.unique(mixed.indices)
        self.directions = directions_of(mixed[:, used] @ meanings.vectors[used].astype(np.float64))
        self.language, self.hours = candidates["language"].to_numpy(), median_hours(candidates)

    def meaning(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self.directions[first] @ self.directions[second].T / np.float32(NORM**2)

    def between(self, first: np.ndarray, second: np.ndarray) -> float:
        """The mean over the pairs of two sets."""
        pairs = first.repeat(len(second)), np.tile(second, len(first))
        return float(self.of(*pairs, self.meaning(first, second).ravel()).mean())

    def of(self, first: np.ndarray, second: np.ndarray, meaning: np.ndarray) -> np.ndarray:
        products = self.profiles[first] * self.profiles[second]
        pair = owners(products.indptr)
        largest_first = products.data[np.lexsort((-products.data, pair))]
        is_further = np.arange(len(pair)) - products.indptr[pair] >= HOLDING_WORDS
        further = np.bincount(pair, largest_first * is_further, len(first))
        across = np.minimum(meaning - _ACROSS_LANGUAGES, further - _FURTHER_COSINE)
        within = meaning * self.may_join_within[first] * self.may_join_within[second] - _WITHIN_LANGUAGE
        margins = np.where(self.language[first] == self.language[second], within, across)
        return np.where(abs(self.hours[first] - self.hours[second]) > NEAR_HOURS, -_ACROSS_LANGUAGES, margins)


def join_candidates(
    candidates: pa.Table, concepts: Concepts, meanings: Meanings, counts: np.ndarray, is_large: bool
) -> np.ndarray:
    """A number for each, from 0. It is average linkage, so a chain of likenesses joins nothing.

    The strongest candidates come first.
    """
    margins = _Margins(candidates, concepts, meanings, counts, is_large)
    story, members = np.arange(len(candidates)), list(np.arange(len(candidates))[:, None])
    refused = set()
    for first, second in _pairs(margins, np.flatnonzero(margins.is_deep)[:_MOST_STRONG]).tolist():
        kept, ended = sorted((story[first], story[second]))
        asked = kept, ended, len(members[kept]), len(members[ended])
        if kept == ended or asked in refused:
            continue
        if asked[2:] == (1, 1) or margins.between(members[kept], members[ended]) > 0:
            story[members[ended]], members[kept] = kept, np.r_[members[kept], members[ended]]
        else:
            refused.add(asked)
    return np.unique(story, return_inverse=True)[1]


def _pairs(margins: _Margins, strong: np.ndarray) -> np.ndarray:
    """The pairs that may join, the best first. One of each is `strong`, and among the nearest to the other."""
    found, every = [np.zeros((3, 0))], np.arange(len(margins.language))
    for rows in np.array_split(every, len(every) * len(strong) // _CELLS_AT_ONCE + 1):
        meaning = margins.meaning(rows, strong)
        row, column = np.nonzero(meaning > _ACROSS_LANGUAGES)
        order = np.lexsort((-meaning[row, column], row))
        best = order[np.arange(len(row)) - np.searchsorted(row, row) < _PARTNERS]
        first, second = rows[row[best]], strong[column[best]]
        margin = margins.of(first, second, meaning[row[best], column[best]])
        found.append(np.stack([first, second, margin])[:, (margin > 0) & (first != second)])
    pairs = np.concatenate(found, axis=1)
    return pairs[:2, np.argsort(-pairs[2], kind="stable")].T.astype(np.int64)
