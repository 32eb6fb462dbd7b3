"""What a single word says about its language, among the languages of a run."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.engine.strings import as_list
from mtm.text.language.word_model import LOG_LOWEST_FREQUENCY, Spellings, WordModel, listed_model, log_probabilities
from mtm.text.profile import LanguageProfile
from mtm.text.words.frequencies import LISTED_LANGUAGES
from mtm.text.words.memo import ArrayMemo
from mtm.text.words.normal import fold, simplify
from mtm.text.words.plain import plain_words
from mtm.text.words.romanisation import romanisations, typed_in
from mtm.text.words.scanner import SYMBOL
from mtm.text.words.scripts import MAIN_LANGUAGE, script_of
from mtm.text.words.stop_words import NO_LANGUAGE_WORDS, is_laughter

# Evidence is in nats: the log of how much likelier a word is in one language than in another.
MOST_EVIDENCE = 8.0
RARE_WORD_EVIDENCE = 4.0  # the most for a word that is rare in every language, as names and jargon are
OTHER_SCRIPT_EVIDENCE = 7.0
_LONGEST_PARTICLE = 3
_SCRIPT_NUMBERS = {script: number for number, script in enumerate([None, *MAIN_LANGUAGE])}
_LONGEST_WORD = 40
_STRETCH = re.compile(r"(.)\1{2,}")
_DIGIT = re.compile(r"\d")


class Evidence(NamedTuple):
    """A row for each form. The first two have a column for each language."""

    log_probabilities: np.ndarray
    in_script: np.ndarray
    informative: np.ndarray
    """False for what all languages share, such as `rt` or `mp3`."""
    capital: np.ndarray
    short: np.ndarray

    def gains(self, other: int) -> np.ndarray:
        """The evidence that each form is in that language and not in the first."""
        score = self.log_probabilities[:, other]
        lead, commonness = score - self.log_probabilities[:, 0], np.maximum(0.0, score - LOG_LOWEST_FREQUENCY)
        in_shared_script = np.minimum(np.minimum(lead, MOST_EVIDENCE), RARE_WORD_EVIDENCE + commonness)
        in_other_script = np.minimum(lead + OTHER_SCRIPT_EVIDENCE, 2 * commonness)
        gains = np.where(self.in_script[:, 0], in_shared_script, in_other_script) * self.informative
        return np.where(self.in_script[:, other], gains, -MOST_EVIDENCE)


class WordEvidence:
    """Each form is scored once."""

    def __init__(self, profile: LanguageProfile) -> None:
        self.languages = tuple(sorted(profile.languages))
        self._counts, self._romanisations = profile.counts, romanisations(profile.rules)
        self._writes = np.array(
            [[typed_in(script, lang, profile.rules) for lang in self.languages] for script in _SCRIPT_NUMBERS]
        )
        self._scored = ArrayMemo(self._score_forms)

    def of(self, forms: pa.Array, langs: Sequence[str]) -> Evidence:
        """For distinct forms, with the languages in the order of `langs`."""
        scores, in_script, *flags = self._scored.columns(forms)
        order = [self.languages.index(lang) for lang in langs]
        return Evidence(scores.take(order, axis=1), in_script.take(order, axis=1), *flags)

    @cached_property
    def _models(self) -> list[WordModel]:
        return [
            listed_model(lang, self._romanisations.get(lang))
            if lang in LISTED_LANGUAGES
            else WordModel.learned(self._counts.get(lang, {}))
            for lang in self.languages
        ]

    def _score_forms(self, forms: pa.Array) -> Evidence:
        plain = plain_words(forms)
        odd_forms = as_list(forms.take(plain.others))
        odd = ["" if form[0] == SYMBOL else fold(_telling_part(form.removeprefix("#"))) for form in odd_forms]
        words, word_ids = pa.concat_arrays([plain.words, pa.array(odd, forms.type)]), np.empty(len(forms), np.int64)
        word_ids[plain.positions], word_ids[plain.others] = plain.word_ids, len(plain.words) + np.arange(len(odd))
        scripts, informative = np.full(len(words), _SCRIPT_NUMBERS["Latn"]), np.ones(len(words), bool)
        scripts[len(plain.words) :] = [_SCRIPT_NUMBERS[script_of(word)] for word in odd]
        informative[len(plain.words) :] = list(map(_is_informative, odd))

        in_script, sizes = self._writes.take(scripts, axis=0), pc.utf8_length(words).to_numpy()
        in_some_script = in_script.any(axis=1) & (sizes > 0)
        in_script[~in_some_script] = True
        scored = in_some_script & (sizes <= _LONGEST_WORD)
        scores, unknown = np.zeros(in_script.shape), np.zeros(len(words), bool)
        if scored.any():
            scores[scored], unknown[scored] = self._scores(words.filter(scored), int(scored[: len(plain.words)].sum()))
        scores = scores.take(word_ids, axis=0)
        if len(joined := np.flatnonzero(unknown.take(word_ids) & np.asarray(pc.starts_with(forms, "#")))):
            tags, places = np.unique(word_ids[joined], return_inverse=True)
            spellings = Spellings.of(words.take(tags))
            splits = np.column_stack([model.split_log_probabilities(spellings) for model in self._models])
            scores[joined] = np.maximum(scores[joined], splits[places])

        capital = np.array(pc.utf8_is_title(forms))
        capital[plain.others] = list(map(str.istitle, odd_forms))
        short = pc.utf8_length(forms).to_numpy() <= _LONGEST_PARTICLE
        return Evidence(scores, in_script.take(word_ids, axis=0), (informative & scored).take(word_ids), capital, short)

    def _scores(self, words: pa.Array, plain: int) -> tuple[np.ndarray, np.ndarray]:
        """A word scores as the best of its spellings that some language knows, and as written if there is none.

        The first `plain` words have one spelling. It also gives a mask of those that no language knows.
        """
        odd = enumerate(as_list(words[plain:]), plain)
        others = [(index, spelling) for index, word in odd for spelling in _other_spellings(word)]
        spellings = pa.concat_arrays([words, pa.array([spelling for _, spelling in others], words.type)])
        by_spelling, known = log_probabilities(self._models, spellings)
        scores, unknown = by_spelling[: len(words)], ~known[: len(words)]
        word_of = np.array([index for index, _ in others], np.int64)[known[len(words) :]]
        scores[word_of[unknown[word_of]]], unknown[word_of] = -np.inf, False
        np.maximum.at(scores, word_of, by_spelling[len(words) :][known[len(words) :]])
        return scores, unknown


def _telling_part(form: str) -> str:
    """The frequency lists have only the syllables of a Vietnamese word."""
    return max(form.split(" "), key=lambda part: (not part.isascii(), len(part))) if " " in form else form


def _is_informative(word: str) -> bool:
    return word not in NO_LANGUAGE_WORDS and (word.isalpha() or not _DIGIT.search(word))


def _other_spellings(word: str) -> tuple[str, ...]:
    """The other ways in which a frequency list may have the word."""
    if script_of(word) == "Hani":
        return (simplify(word),)
    if _STRETCH.search(word):
        return _STRETCH.sub(r"\1", word), _STRETCH.sub(r"\1\1", word)
    return (word[:4],) if len(word) > 4 and is_laughter(word) else ()
