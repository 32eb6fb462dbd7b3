"""Seed words: each named list draws one topic to itself, in every language that translates it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array
from scipy.special import expit

from mtm.config import SeedWords
from mtm.corpus.shard import Shard
from mtm.corpus.vocabulary import Vocabulary
from mtm.kernels.sparse import Sparse, owners
from mtm.lexicon.meanings import Meanings
from mtm.lexicon.translations import Translations, row_mover
from mtm.models.priors.pseudo_counts import Anchors, Guidance, WarmUp, as_tokens, in_topics
from mtm.models.protocol import Traits
from mtm.models.subjects.concepts import Concepts
from mtm.text.analyzer import Analyzer

_POST_WORDS = 20  # a longer document's evidence is scaled down to that of this many words


class Steering(NamedTuple):
    pull: np.ndarray  # float32 (V, seeds): how surely each word stands for each subject
    word_counts: np.ndarray
    predecessors: np.ndarray  # int (seeds): the previous run's topic of the same seed or name, or -1
    inherits: bool = False  # there is a previous run
    terms: np.ndarray = np.zeros((0, 0), np.int16)  # (V, seeds): the word of each list that it stands for, or -1

    @classmethod
    def of(
        cls,
        words: Sequence[np.ndarray],
        counts: np.ndarray,
        translations: Sparse,
        predecessors: list[int] | None = None,
    ) -> "Steering":
        """A translation that also stands for other words than the seed pulls far less."""
        pull = np.zeros((len(counts), len(words)), np.float32)
        for seed, own in enumerate(words):
            translated = translations.take(own)
            np.add.at(pull[:, seed], translated.columns, translated.values)
            pull[own, seed] = 1
        return cls(pull.clip(max=1) ** 2, counts, np.array(predecessors or [-1] * len(words)), predecessors is not None)

    def with_terms(
        self, words: Sequence[np.ndarray], vocabulary: Vocabulary, translations: Translations, meanings: Meanings
    ) -> "Steering":
        """Seed words that stand for each other are one term."""
        concepts = Concepts(meanings, translations.merged, vocabulary.language)
        terms = np.full(self.pull.shape, -1, np.int16)
        for own, seeds in zip(terms.T, words, strict=True):
            for word in seeds.tolist():
                forms = concepts.forms(word, vocabulary, translations)
                own[forms[own[forms] < 0]] = own[word] if own[word] >= 0 else own.max() + 1
        return self._replace(terms=terms)

    def merged_into_seeds(self, translations: Translations) -> np.ndarray:
        """`translations.merged`, but a seed word's translations join it, whatever else they more often mean."""
        merged = translations.merged.copy()
        for pull in self.pull.T:
            for word in np.flatnonzero(pull == 1):
                own = translations.table.take(np.array([word])).columns
                merged[own[pull[merged[own]] == 0]] = merged[word]
        return merged

    def anchors(self, warm: WarmUp, anchors: Anchors) -> Anchors:
        counts, warm_counts, starts = self.anchor(
            warm.sample, warm.merged, warm.settings.priors.seed_weight, warm.traits
        )
        anchors = anchors._replace(counts=counts, warm_counts=warm_counts, starts=starts)
        return anchors._replace(predecessors=self.predecessors, terms=self.terms)

    def guide(self, warm: WarmUp, anchors: Anchors, found: np.ndarray, so_far: Guidance) -> tuple[np.ndarray, Guidance]:
        seeded = so_far.seeded
        if not warm.traits.places_anchors:
            seeded = self.choose_topics(found, warm.merged, so_far.origin) if self.inherits else anchors.topics
        tokens = as_tokens(in_topics(anchors.counts, seeded, warm.hyper.columns), warm.corpus_tree, warm.settings.seed)
        return found, so_far._replace(seeded=seeded, guiding=so_far.guiding.plus(tokens))

    def anchor(
        self, sample: Shard, merged: np.ndarray, weight: float, traits: Traits
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The seed words alone would let a topic drift off, so the words of the documents about them hold it too."""
        ones = np.ones(len(sample.words), np.float32)
        tokens = csr_array((ones, sample.words.copy(), sample.offsets.copy()), (sample.documents, len(merged)))
        about = self._documents_about(tokens, merged, traits.feedback_rounds)
        sampled = len(sample.words) / self.word_counts.sum()
        inside = tokens.T @ about
        by_chance = np.outer(tokens.sum(axis=0), inside.sum(axis=0, dtype=np.float64) / len(sample.words))
        excess = traits.feedback_weight * (inside - by_chance).clip(0) / sampled
        counts = weight * (self.pull * self.word_counts[:, None] + excess)
        warm_counts = self._merge(counts * sampled, merged)
        starts = np.where(about.max(axis=1) > 0.5, about.argmax(axis=1), -1)[owners(sample.offsets)]
        return counts.astype(np.float32), warm_counts.astype(np.float32), starts

    def _merge(self, values: np.ndarray, merged: np.ndarray) -> np.ndarray:
        """The warm start may merge a translation into another of its meanings, which must not become a seed."""
        strays = (self.pull > 0) & (self.pull[merged] == 0)
        return row_mover(merged, len(merged)) @ (values * ~strays)

    def _documents_about(self, tokens: csr_array, merged: np.ndarray, rounds: int) -> np.ndarray:
        """(D, seeds), from 0 to 1: those with seed words, and those that naive Bayes then finds to be like them."""
        scaled = tokens.multiply(_POST_WORDS / tokens.sum(axis=1).clip(_POST_WORDS)[:, None]).tocsr()
        by_meaning = (row_mover(merged, len(merged)) @ tokens.T).tocsr()
        about = seeded = (scaled @ self.pull).clip(max=1)
        totals, prior = by_meaning.sum(axis=1)[:, None], np.log(seeded.mean(axis=0).clip(1e-12))
        for _ in range(rounds):
            inside = by_meaning @ about
            share = (inside.sum(axis=0, dtype=np.float64) / totals.sum()).clip(1e-12, 1 - 1e-6)
            odds = np.log((inside / share + 1) / ((totals - inside).clip(0) / (1 - share) + 1))
            about = np.maximum(seeded, expit(scaled @ odds[merged] + prior))
        return about

    def choose_topics(self, counts: np.ndarray, merged: np.ndarray, origin: np.ndarray) -> np.ndarray:
        """Among inherited topics, each seed takes its predecessor, or else the one with most of its words."""
        from scipy.optimize import linear_sum_assignment  # slow to import, and few runs need it

        held = (self._merge(self.pull, merged).clip(max=1).T @ counts)[:, : len(origin)]
        named = (self.predecessors[:, None] == origin) & (origin >= 0)
        return linear_sum_assignment(held / np.maximum(held.sum(axis=1, keepdims=True), 1e-30) + named, True)[1]


def find_seed_words(seed: SeedWords, vocabulary: Vocabulary, analyzer: Analyzer) -> tuple[np.ndarray, list[str]]:
    """The words' numbers, and the words that are not modelled.

    One that names no language is read in the language that knows most of it, and in which it is commonest.
    """
    frequency, found, missing = vocabulary.frequencies, [], []
    for lang, text in seed.words:
        readings = [_read(text, own, vocabulary, analyzer) for own in ([lang] if lang else analyzer.profile.languages)]
        readings = [
            (0, []) if not lang and len(words) == 1 and vocabulary.is_misread(text, words[0]) else (share, words)
            for share, words in readings
        ]
        _, best = max(readings, key=lambda reading: (reading[0], frequency[reading[1]].sum()))
        found += best
        missing += [] if best else [text]
    return np.unique(np.array(found, np.int64)), missing


def _read(text: str, lang: str, vocabulary: Vocabulary, analyzer: Analyzer) -> tuple[float, list[int]]:
    """The share of the text that is known, and its phrase, or else its words and the phrases that hold them."""
    stems = analyzer.entry_stems(text, lang)
    phrase, *words = vocabulary.find(lang, pa.array([" ".join(stems), *stems])).tolist()
    if phrase >= 0 and len(stems) > 1:
        return 1, [phrase]
    found = [
        [word] * (word >= 0) + vocabulary.phrases_with(lang, stem) for word, stem in zip(words, stems, strict=True)
    ]
    return sum(map(bool, found)) / max(len(found), 1), [word for own in found for word in own]
