"""Sampling one shard against the other shards' counts, which stand still meanwhile."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from mtm.kernels.counts import add_assignments, count_by_document, transfer_counts
from mtm.kernels.likelihood import log_likelihood
from mtm.kernels.state import Mixing, Priors, Scratch, Sparse, Tokens, owners
from mtm.kernels.sweep import sweep
from mtm.kernels.tree import sum_all_paths
from mtm.models.cells import Cells, Sums
from mtm.models.hyperparameters import Hyperparameters, histogram
from mtm.models.shard import Shard
from mtm.models.word_prior import WordPrior


class Assignments(NamedTuple):
    """All that sampling changes in a shard."""

    topics: np.ndarray  # uint16 (N)
    chosen: np.ndarray  # int32 (U): the uncertain tokens' words
    paths: np.ndarray  # int32 (N), or empty

    def tokens(self, shard: Shard) -> Tokens:
        words = shard.words
        if len(self.chosen):
            words = words.copy()
            words[shard.uncertain] = self.chosen
        return Tokens(shard.offsets, words, self.topics, self.paths)


class Neighbours(NamedTuple):
    """A shard's soft links. Their columns number its own documents first, and then the rows of `remote`."""

    links: Sparse
    remote: Sparse  # topic counts of documents in other shards

    @classmethod
    def none(cls) -> "Neighbours":
        return cls(Sparse.empty(), Sparse.empty())

    def transfer(self, tokens: Tokens, topics: int) -> Sparse:
        if not len(self.links.columns):
            return Sparse.empty(len(tokens.offsets) - 1)
        own = count_by_document(tokens.offsets, tokens.topics, topics)
        return transfer_counts(self.links, Sparse.stack([own, self.remote]), topics)


def count_assignments(tokens: Tokens, word_prior: WordPrior, columns: int) -> np.ndarray:
    counts = np.zeros((word_prior.rows, columns), np.int32)
    add_assignments(tokens, len(word_prior.language), 1, counts)
    return counts


class ShardSampler:
    def __init__(
        self,
        shard: Shard,
        assignments: Assignments,
        counts: np.ndarray,
        word_prior: WordPrior,
        hyper: Hyperparameters,
        neighbours: Neighbours,
    ) -> None:
        """`counts` are the whole corpus's, these assignments included. Both are changed in place."""
        self.shard, self.word_prior, self.hyper, self.neighbours = shard, word_prior, hyper, neighbours
        self.tokens = assignments.tokens(shard)
        self.mixing = Mixing(shard.mixed, shard.uncertain, shard.readings, word_prior.language, hyper.gamma)
        self.priors = Priors(hyper.topics, hyper.padded_alpha(), Sparse.empty(), *shard.tuple_tokens(), hyper.delta)
        self.tables = word_prior.empty_tables(hyper.columns)
        most_paths = int(np.diff(word_prior.tree.offsets).max(initial=0))
        self.scratch = Scratch.sized(len(self.priors.alpha), len(hyper.gamma), most_paths)
        self._others = counts
        self.count_into(self._others, -1)
        self._renew_words()
        self._renew_links()

    def count_into(self, counts: np.ndarray, step: int = 1) -> None:
        add_assignments(self.tokens, len(self.word_prior.language), step, counts)

    def sweep(self, seed: np.uint64) -> None:
        sweep(self.tokens, self.tables, self.priors, self.mixing, self.word_prior.tree, self.scratch, seed)

    def refresh(self) -> None:
        """Bring the priors that are frozen during a sweep up to date."""
        if len(self.word_prior.borrowed.columns):
            self._renew_words()
        if len(self.neighbours.links.columns):
            self._renew_links()

    def assignments(self) -> Assignments:
        return Assignments(self.tokens.topics, self.tokens.words[self.shard.uncertain], self.tokens.paths)

    def log_likelihood(self) -> float:
        if len(self.word_prior.tree.word):
            sum_all_paths(self.word_prior.tree, self.tables.weights)
        return log_likelihood(self.tokens, self.tables, self.priors, self.scratch)

    def histograms(self) -> Sums:
        """The documents' evidence for alpha, gamma and delta."""
        tokens, topics, languages = self.tokens, self.hyper.topics, len(self.hyper.gamma)
        tuples = tokens.offsets[np.r_[~self.shard.continues, True]]
        # A monolingual document's language is given, so it says nothing of gamma.
        language = np.where(self.shard.mixed[owners(tokens.offsets)], self.mixing.language[tokens.words], languages)
        sums = {
            "alpha": histogram(count_by_document(tuples, tokens.topics, topics), topics),
            "gamma": histogram(count_by_document(tokens.offsets, language.astype(np.uint16), languages), languages),
        }
        if len(self.hyper.delta):
            sums["delta"] = histogram(count_by_document(tuples, (tokens.topics < topics).astype(np.uint16), 2), 2)
        return sums

    def changes(self, before: Cells) -> Cells:
        """The corpus's counts now, less what they were."""
        with self._counts() as counts:
            counts.ravel()[before.places] -= before.counts
            changes = Cells.of(counts)
            counts.ravel()[before.places] += before.counts
        return changes

    @contextmanager
    def _counts(self) -> Iterator[np.ndarray]:
        self.count_into(self._others)
        yield self._others
        self.count_into(self._others, -1)

    def _renew_words(self) -> None:
        with self._counts() as counts:
            self.word_prior.fill(self.tables, counts, self.hyper.beta)

    def _renew_links(self) -> None:
        self.priors = self.priors._replace(linked=self.neighbours.transfer(self.tokens, self.hyper.topics))
