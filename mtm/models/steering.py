"""Seed words: each named list draws one topic to itself, in every language that translates it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

from mtm.config import SeedWords
from mtm.errors import UserError
from mtm.kernels.state import Sparse, owners
from mtm.models.shard import Shard
from mtm.models.vocabulary import Vocabulary
from mtm.text.analyzer import Analyzer

_LEAST_PULL = 0.03  # the share of a document's tokens that must be seed words for all of it to start in their topic


class Steering(NamedTuple):
    anchors: np.ndarray  # float32 (V, seeds): the pseudo-counts that each seeded topic has for good
    forerunners: np.ndarray  # int (seeds): the previous run's topic of the same name, or -1

    @classmethod
    def of(
        cls,
        words: Sequence[np.ndarray],
        counts: np.ndarray,
        translations: Sparse,
        weight: float,
        forerunners: list[int],
    ) -> "Steering":
        """A translation is drawn less hard if it also stands for other words than the seed."""
        pull = np.zeros((len(counts), len(words)), np.float32)
        for seed, own in enumerate(words):
            translated = translations.take(own)
            np.add.at(pull[:, seed], translated.columns, translated.values)
            pull[own, seed] = 1
        return cls(pull.clip(max=1) * (weight * counts[:, None]).astype(np.float32), np.array(forerunners))

    @property
    def seeds(self) -> int:
        return self.anchors.shape[1]

    def for_sample(self, merged: np.ndarray, share: float) -> "Steering":
        """For the warm start, which has that share of the tokens, and `merged[word]` for each word."""
        anchors = np.zeros_like(self.anchors)
        np.add.at(anchors, merged, self.anchors * share)
        return self._replace(anchors=anchors)

    def pseudo_counts(self, topics: np.ndarray, columns: int) -> np.ndarray:
        counts = np.zeros((len(self.anchors), columns), np.float32)
        counts[:, topics] = self.anchors
        return counts

    def first_topics(self, sample: Shard, drawn: np.ndarray) -> np.ndarray:
        """Documents that are rich in a seed's words start wholly in its topic. Other tokens keep what was `drawn`."""
        share = self.anchors / np.maximum(np.bincount(sample.words, minlength=len(self.anchors)), 1)[:, None]
        tokens = csr_array((np.ones(len(sample.words)), sample.words, sample.offsets), (sample.documents, len(share)))
        pull, document = tokens @ (share / max(share.max(), 1e-30)), owners(sample.offsets)
        drawn_in = pull.max(axis=1) >= _LEAST_PULL * np.diff(sample.offsets)
        return np.where(drawn_in[document], pull.argmax(axis=1)[document], drawn).astype(drawn.dtype)

    def choose_topics(self, counts: np.ndarray, origin: np.ndarray) -> np.ndarray:
        """Among inherited topics, each seed takes the one with its name, or else the one with most of its words."""
        held = (self.anchors.T @ (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)))[:, : len(origin)]
        named = (self.forerunners[:, None] == origin) & (origin >= 0)
        return linear_sum_assignment(held / np.maximum(held.sum(axis=1, keepdims=True), 1e-30) + named, True)[1]


def find_seed_words(
    seed: SeedWords, vocabulary: Vocabulary, analyzer: Analyzer, warn: Callable[[str], None]
) -> np.ndarray:
    """The words' numbers. One that names no language is read in the language in which it is commonest."""
    tokens = np.bincount(vocabulary.language, vocabulary.counts)[vocabulary.language]
    frequency, found, missing = vocabulary.counts / tokens, [], []
    for lang, text in seed.words:
        readings = [_read(text, own, vocabulary, analyzer) for own in ([lang] if lang else analyzer.profile.languages)]
        best = max(readings, key=lambda words: (len(words), frequency[words].sum()))
        found += best.tolist()
        missing += [] if len(best) else [text]
    why = f"a stop word, or in too few posts: {', '.join(missing)}"
    if not found:
        raise UserError(f"no seed word of {seed.name} is modelled, since each is {why}; choose commoner words")
    if missing:
        warn(f"some seed words of {seed.name} are not used, since each is {why}")
    return np.unique(found)


def _read(text: str, lang: str, vocabulary: Vocabulary, analyzer: Analyzer) -> np.ndarray:
    """The text as a phrase, or else as words."""
    stems = analyzer.entry_stems(text, lang)
    phrase, *words = vocabulary.find(lang, pa.array([" ".join(stems), *stems]))
    return np.array([phrase] if phrase >= 0 else [word for word in words if word >= 0], np.int64)
