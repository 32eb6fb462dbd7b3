"""Starting from an earlier run's topics: which go on, and which give their place to a new subject."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from mtm.config.model import ContinuitySettings
from mtm.corpus.sparse_counts import SparseCounts
from mtm.corpus.vocabulary import Vocabulary
from mtm.kernels.random import derive_seed
from mtm.kernels.state import Tree
from mtm.model.fitted import Model

HEAD_WORDS = 30
NEW = -1  # the origin of a topic that has none
_RISE = 2  # a word counts as new once it is this many times as common as it was


def heads(counts: np.ndarray) -> csr_array:
    """(V, K): each topic's commonest words, with weights that sum to one."""
    words = np.stack([np.argsort(-column, kind="stable")[:HEAD_WORDS] for column in counts.T], axis=1)
    weights = np.take_along_axis(counts, words, axis=0).astype(np.float64)
    weights /= np.maximum(weights.sum(axis=0), 1e-30)
    return csr_array((weights.ravel(), (words.ravel(), np.indices(words.shape)[1].ravel())), counts.shape)


def similarities(first: csr_array, second: csr_array) -> np.ndarray:
    """The Bhattacharyya coefficient of each two heads: 1 for the same, and 0 for those with no common word."""
    return (first.sqrt().T @ second.sqrt()).toarray()


class Heritage(NamedTuple):
    """An earlier run's topics over this run's words."""

    counts: np.ndarray  # float32 (V, earlier K)
    heads: np.ndarray  # float32 (V, earlier K); a head whose words are gone sums to less than one
    spoken: np.ndarray  # bool (V): the word is in one of the earlier run's languages
    tokens: np.float64  # of the earlier run, in the languages of both

    @classmethod
    def of(cls, earlier: Model, vocabulary: Vocabulary) -> "Heritage":
        table = earlier.vocabulary.table
        still_spoken = np.isin(earlier.vocabulary.languages, vocabulary.languages)[earlier.vocabulary.language]
        counts = earlier.counts[:, : earlier.topics] * still_spoken[:, None]
        now = vocabulary.find(table["lang"], table["stem"])
        moved = moving(now, len(vocabulary))
        spoken = np.isin(vocabulary.languages, earlier.vocabulary.languages)[vocabulary.language]
        moved_heads = (moved @ heads(counts).astype(np.float32)).toarray()
        return cls(moved @ counts, moved_heads, spoken, counts.sum(dtype=np.float64))

    def merged(self, merged: np.ndarray) -> "Heritage":
        moved = moving(merged, len(merged))
        return self._replace(counts=moved @ self.counts, heads=moved @ self.heads, spoken=moved @ self.spoken > 0)

    def pseudo_counts(self, origin: np.ndarray, columns: int, tokens: int, decay: float) -> np.ndarray:
        """What topics with these origins inherit. However large the earlier run was, it cannot outweigh this one."""
        counts, going_on = np.zeros((len(self.counts), columns), np.float32), np.flatnonzero(origin != NEW)
        counts[:, going_on] = self.counts[:, origin[going_on]] * (decay * min(tokens / max(self.tokens, 1), 1))
        return counts


def moving(targets: np.ndarray, height: int) -> csr_array:
    """The matrix that adds each row to its target's, or drops it if that is negative."""
    rows = np.flatnonzero(targets >= 0)
    return csr_array((np.ones(len(rows), np.float32), (targets[rows], rows)), (height, len(targets)))


def as_tokens(counts: np.ndarray, tree: Tree, seed: int) -> SparseCounts:
    """Pseudo-counts as whole tokens, rounded at random. A word's are spread over its leaves."""
    leaves = counts[tree.word] / np.diff(tree.offsets)[tree.word, None].astype(np.float32)
    counts = np.concatenate([counts, leaves])
    counts[tree.word] = 0
    places, values = SparseCounts.of(counts)
    whole = (values + np.random.default_rng(derive_seed(seed, "inherit")).random(len(values))).astype(np.int64)
    return SparseCounts(places[whole > 0], whole[whole > 0])


def newcomers(fresh: np.ndarray, heritage: Heritage, settings: ContinuitySettings) -> np.ndarray:
    """Of topics that were found from scratch, those on a new subject; and more, if the earlier run had fewer topics.

    Being unlike every earlier topic is not enough, since each run from scratch divides old subjects in its own way.
    """
    fresh = fresh * heritage.spoken[:, None]  # every word of an added language would look new
    head, now = heads(fresh), fresh.sum(axis=1) / max(fresh.sum(), 1)
    before = heritage.counts.sum(axis=1) / max(heritage.tokens, 1)
    novelty = head.T @ (now > _RISE * before)
    likeness = similarities(head, csr_array(heritage.heads)).max(axis=1)
    is_new = (novelty >= settings.min_novelty) & (likeness < settings.min_similarity)
    wanted = max(int(is_new.sum()), fresh.shape[1] - heritage.counts.shape[1])
    return np.sort(np.lexsort((likeness, ~is_new))[:wanted])


def seat(counts: np.ndarray, earlier: int, topics: int) -> np.ndarray:
    """For each topic's number, its column of `counts`, whose first `earlier` columns are the earlier run's topics.

    Those of them go that have the fewest tokens or the closest double. The rest keep their numbers where they can.
    """
    head = heads(counts)
    distance, sizes = 1 - similarities(head, head), counts.sum(axis=0, dtype=np.float64)
    np.fill_diagonal(distance, 1)
    stays = np.ones(len(sizes), bool)
    for _ in range(len(sizes) - topics):
        loss = np.where(stays, sizes * distance.min(axis=1) ** 2, np.inf)[:earlier]
        gone = int(loss.argmin())
        stays[gone], distance[:, gone] = False, 1
        sizes[distance[gone].argmin()] += sizes[gone] * (1 - distance[gone].min())
    seats = np.full(topics, -1)
    seated = np.flatnonzero(stays[: min(earlier, topics)])
    seats[seated] = seated
    seats[seats < 0] = np.setdiff1d(np.flatnonzero(stays), seated)
    return seats
