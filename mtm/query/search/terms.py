"""Reading a query: each of its words becomes a term, which a post may hold in any form or language."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.errors import UserError
from mtm.kernels.sparse import owners
from mtm.lexicon.translations import Translations
from mtm.logs import log
from mtm.models.fitted import Model
from mtm.models.subjects.concepts import Concepts
from mtm.query.search.encoded import EncoderView
from mtm.query.search.posts import Words

_SHORTEST_INSIDE = 5  # letters of a stem, to be looked for inside words that are too rare to have a meaning
_SHORTEST_PART, _LONGEST_COMPOUND = 3, 40  # letters
_LISTED_TRANSLATION = 0.9  # of the best cosine with a word that only a dictionary has


class Term(NamedTuple):
    text: str
    words: np.ndarray  # those of the vocabulary that it names
    forms: np.ndarray  # and all that stand for them
    stems: list[str]  # by which it is found among the words that the vocabulary lacks

    def among(self, words: Words) -> np.ndarray:
        """A mask of these words."""
        is_form, rare = np.isin(words.numbers, self.forms), np.flatnonzero(words.numbers < 0)
        stems = words.stems.take(rare)
        for stem in self.stems:
            is_inside = len(stem) >= _SHORTEST_INSIDE
            is_form[rare] |= np.asarray(pc.match_substring(stems, stem) if is_inside else pc.equal(stems, stem))
        return is_form


def terms_held(terms: list[Term], words: Words) -> np.ndarray:
    """Posts by terms."""
    holds, post = np.zeros((len(words.offsets) - 1, len(terms)), bool), owners(words.offsets)
    for number, term in enumerate(terms):
        holds[post[term.among(words)], number] = True
    return holds


def query_language(model: Model, text: str, lang: str | None) -> str:
    """A few words are too few to identify, so it is the language in which the run knows them best."""
    languages, frequency = model.analyzer.profile.languages, model.vocabulary.frequencies
    if lang and lang not in languages:
        raise UserError(f"the run's languages are {', '.join(languages)}: give the text in one of them")

    def fit(own: str) -> tuple[int, int, float, bool]:
        words = Words.of(model, [text], [own])
        read = zip(words.spellings.to_pylist(), words.numbers.tolist(), strict=True)
        known = [word for spelling, word in read if word >= 0 and not model.vocabulary.is_misread(spelling, word)]
        phrases = sum(" " in stem for stem in words.stems.to_pylist())
        score, is_misread = phrases + 3 * len(known) - 2 * len(words.numbers), len(known) < (words.numbers >= 0).sum()
        return bool(known), score, frequency[known].sum(), not is_misread

    return lang or max(languages, key=fit)


class QueryReader(NamedTuple):
    model: Model
    concepts: Concepts
    translations: Translations
    encoder: EncoderView

    def terms(self, text: str, lang: str) -> list[Term]:
        words = Words.of(self.model, [text], [lang])
        read = zip(words.spellings.to_pylist(), words.stems.to_pylist(), words.numbers.tolist(), strict=True)
        return list({tuple(term.stems): term for word in read for term in self._read(*word, lang)}.values())

    def _read(self, spelling: str, stem: str, number: int, lang: str) -> Iterator[Term]:
        vocabulary = self.model.vocabulary
        named = [number] * (number >= 0) + vocabulary.phrases_with(lang, stem) or self._in_any_language(spelling)
        if named:
            yield self._term(spelling, stem, np.array(named))
        elif parts := self._parts(spelling, lang):
            log.info(f"the run does not know {spelling}, and reads it as {' '.join(parts)}")
            yield from self.terms(" ".join(parts), lang)
        else:
            if len(alike := self.encoder.nearest(spelling)):
                read_as = ", ".join(dict.fromkeys(vocabulary.table["word"].take(alike).to_pylist()))
                log.info(f"the run does not know {spelling}, and reads it as {read_as}")
            yield self._term(spelling, stem, alike)

    def _term(self, spelling: str, stem: str, named: np.ndarray) -> Term:
        vocabulary, forms = self.model.vocabulary, [named]
        for word in named.tolist():
            fitted = [word] if vocabulary.counts[word] else self._listed_translations(word)
            forms += [
                self.concepts.forms(own, vocabulary, self.translations, self.encoder.doubted(own)) for own in fitted
            ]
        same = np.flatnonzero(np.isin(self.concepts.of_word, self.concepts.of_word[named]))
        same = np.intersect1d(same, np.concatenate(forms))
        stems = sorted({stem, *vocabulary.table["stem"].take(same).to_pylist()})
        return Term(spelling, named, np.unique(np.concatenate(forms)), stems)

    def _listed_translations(self, word: int) -> list[int]:
        """A word that only a dictionary knows has the mean of its translations' meanings."""
        cosines = self.concepts.cosines(word) * (self.model.vocabulary.counts > 0)
        return np.flatnonzero(cosines > _LISTED_TRANSLATION * cosines.max()).tolist()

    def _in_any_language(self, spelling: str) -> list[int]:
        """A name may be common in one language alone."""
        words = (self._number(spelling, lang) for lang in self.model.analyzer.profile.languages)
        return [word for word in words if word >= 0 and not self.model.vocabulary.is_misread(spelling, word)]

    def _number(self, spelling: str, lang: str) -> int:
        stems = self.model.analyzer.entry_stems(spelling, lang)
        return int(self.model.vocabulary.find(lang, pa.array(stems))[0]) if len(stems) == 1 else -1

    def _parts(self, spelling: str, lang: str) -> list[str]:
        """The fewest words of the posts that make up a hashtag or a compound, if there are any."""
        best: dict[int, list[str]] = {0: []}
        vocabulary = self.model.vocabulary

        def is_word(part: str) -> bool:
            if (word := self._number(part, lang)) < 0:
                return not self.model.analyzer.entry_stems(part, lang) and len(spelling) > 3 * len(part)
            return bool(vocabulary.counts[word]) and len(part) > _SHORTEST_PART

        for end in range(_SHORTEST_PART, len(spelling) + 1) if len(spelling) <= _LONGEST_COMPOUND else ():
            ways = [[*own, spelling[start:end]] for start, own in best.items() if end - start >= _SHORTEST_PART]
            if ways := [way for way in ways if is_word(way[-1])]:
                best[end] = min(ways, key=len)
        parts = best.get(len(spelling), [])
        return parts if sum(self._number(part, lang) >= 0 for part in parts) > 1 else []
