"""A query, learned from a sample of the posts, and how well any post matches it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import expit

from mtm.kernels.sparse import offsets_of, owners
from mtm.lexicon.encoder.exact import NORM
from mtm.lexicon.meanings import EncodedWords, Meanings, directions_of, word_vectors
from mtm.lexicon.translations import Translations
from mtm.logs import log
from mtm.models.fitted import Model
from mtm.models.subjects.concepts import Concepts
from mtm.models.subjects.subject import Finder, Subject
from mtm.query.search.encoded import EncoderView
from mtm.query.search.posts import Posts, Words, first_distinct
from mtm.query.search.terms import QueryReader, Term, terms_held
from mtm.runs.run import Run

NAMED, CONTEXT, NEAR = "named", "context", "near"  # how a post matches; the last is not on the subject
_SAMPLE_POSTS, _ADDED_ANCHORS = 100_000, 200
_ENOUGH_ANCHORS = 5  # with fewer, posts that lack one of three terms or more name the subject too
_SHOWN_WORDS, _TEMPERATURE = 5, 4


class Matches(NamedTuple):
    score: np.ndarray  # over a half on the subject
    match: np.ndarray


@dataclass(frozen=True)
class Query:
    concepts: Concepts
    terms: list[Term]
    needed: int  # of the terms, for a post to name the subject
    subject: Subject | None  # None if too few posts name it to learn from

    @classmethod
    def learn(cls, run: Run, posts: Posts, text: str, lang: str) -> "Query | None":
        """None if no post holds any of its terms."""
        model = run.model
        if not (sample := first_distinct((words for _, words in posts), _SAMPLE_POSTS)):
            return None
        translations = Translations.of_pairs(model.vocabulary, model.translations)
        concepts = Concepts(_meanings(model, sample, translations), translations.merged, model.vocabulary.language)
        terms = QueryReader(model, concepts, translations, EncoderView(run)).terms(text, lang)
        if len(sample.offsets) > _SAMPLE_POSTS and terms:
            sample = _with_rare_posts(sample, posts, terms)
        holds = terms_held(terms, sample)
        if not (is_used := holds.sum(axis=0) > 0).any():
            return None
        # A word that no post has still counts: a run with no Chile has no earthquake in Chile.
        needed = _terms_needed(holds.sum(axis=1), len(terms))
        if unused := [term.text for term, used in zip(terms, is_used, strict=True) if not used]:
            log.warning(f"no post has {', '.join(unused)}, in any form or language that the run knows")
        finder = Finder(concepts.sample(*sample.known()), concepts.names(model.vocabulary.counts), concepts.languages)
        asked = concepts.of_word[np.concatenate([term.forms for term in terms])]
        return cls(concepts, terms, needed, finder.find(holds.sum(axis=1) >= needed, holds[:, is_used], asked))

    def matches(self, words: Words) -> Matches:
        posts, held = self.concepts.sample(*words.known()), terms_held(self.terms, words).sum(axis=1)
        margins = self.subject.margins(posts) if self.subject else np.full(len(held), -np.inf)
        margins[np.diff(posts.concepts.indptr) == 0] = -np.inf
        named = self.concepts.meanings.rows[np.concatenate([term.words for term in self.terms])]
        direction = directions_of(self.concepts.meanings.vectors[named].sum(axis=0, keepdims=True))[0]
        nearness = (1 + posts.directions @ direction / NORM**2) / 2
        fit = (2 * held / len(self.terms) + nearness + expit(margins / _TEMPERATURE)) / 4
        match = np.select([held >= self.needed, margins > 0], [NAMED, CONTEXT], NEAR)
        return Matches((fit + (match != NEAR)) / 2, match)

    def reasons(self, words: Words) -> pa.ListArray:
        """Each post's forms of the terms, and then its words that speak most for the subject, as it spells them."""
        weights = np.zeros(len(self.concepts.of_word) + 1)
        if self.subject:
            weights[:-1] = self.subject.telling(len(weights) - 1)[self.concepts.of_word]
            # A post may be on the subject by what its words mean alone.
            near = self.concepts.directions @ self.subject.groups.directions[-1] / NORM**2
            weights[:-1] = np.maximum(weights[:-1], near[self.concepts.meanings.rows])
        weights, post = weights[words.numbers], owners(words.offsets)
        weights[np.any([term.among(words) for term in self.terms], axis=0)] = np.inf
        spelling = words.spellings.dictionary_encode().indices.to_numpy()
        firsts = np.sort(np.unique(post.astype(np.int64) << 32 | spelling, return_index=True)[1])
        order = firsts[np.lexsort((-weights[firsts], post[firsts]))]
        rank = np.arange(len(order)) - np.searchsorted(post[order], post[order])
        order = order[(rank < _SHOWN_WORDS) & (weights[order] > np.where(rank, 1, 0))]
        offsets = offsets_of(np.bincount(post[order], minlength=len(words.offsets) - 1))
        return pa.ListArray.from_arrays(offsets, words.spellings.take(order))


def _terms_needed(held: np.ndarray, terms: int) -> int:
    fewest = min(terms, 2)
    return next((count for count in range(terms, fewest, -1) if (held >= count).sum() >= _ENOUGH_ANCHORS), fewest)


def _with_rare_posts(sample: Words, posts: Posts, terms: list[Term]) -> Words:
    """A large run's sample may miss a small subject, so the posts with most terms are added, and one for each term."""
    holds = terms_held(terms, sample)
    if holds.all(axis=1).sum() >= _ADDED_ANCHORS:
        return sample
    best = sample.take(np.arange(0))
    for _, words in posts:
        best = Words.join([best, words.take(np.flatnonzero(terms_held(terms, words).any(axis=1)))])
        if len(best.offsets) > 1:
            best = best.take(np.unique(best.keys(), return_index=True)[1])
            holds = terms_held(terms, best)
            most = np.argsort(-holds.sum(axis=1), kind="stable")[:_ADDED_ANCHORS]
            best = best.take(np.union1d(most, holds.argmax(axis=0)))
    return Words.join([sample, best.take(np.flatnonzero(~np.isin(best.keys(), sample.keys())))])


def _meanings(model: Model, sample: Words, translations: Translations) -> Meanings:
    """A run that saved none learns them now, as training does."""
    if model.meanings.shape[1]:
        return Meanings.of(np.arange(len(model.meanings)), model.meanings, model.names, model.everyday)
    language, languages = model.vocabulary.language, len(model.vocabulary.languages)
    is_bridged = np.bincount(language[model.translations.ravel()], minlength=languages) > 0
    found = word_vectors(*sample.known(), language, translations, EncodedWords.none(languages), is_bridged)
    return Meanings.of(*found, model.names, model.everyday)
