"""What a single word says about its language, among the languages of a run."""

import math
import re
from functools import cached_property, partial
from typing import NamedTuple

from mtm.text.frequencies import LISTED_LANGUAGES
from mtm.text.memo import Memo
from mtm.text.normal import fold, simplify
from mtm.text.profile import LanguageProfile
from mtm.text.scanner import SYMBOL
from mtm.text.scripts import script_of, scripts_of
from mtm.text.stop_words import is_laughter
from mtm.text.word_model import LOWEST_FREQUENCY, WordModel, listed_model

# Evidence is in nats: the log of how much likelier a word is in one language than in another.
MOST_EVIDENCE = 8.0
RARE_WORD_EVIDENCE = 4.0  # the most for a word that is rare in every language, as names and jargon are
OTHER_SCRIPT_EVIDENCE = 7.0
NO_LANGUAGE_WORDS = frozenset({"rt", "mt", "via", "http", "https", "www", "amp", "ok", "xd"})
_LOG_LOWEST_FREQUENCY = math.log(LOWEST_FREQUENCY)
_LONGEST_WORD = 40
_STRETCH = re.compile(r"(.)\1{2,}")
_DIGIT = re.compile(r"\d")


class Evidence(NamedTuple):
    """Tuples have one item per language."""

    log_probabilities: tuple[float, ...]
    in_script: tuple[bool, ...]
    telling: bool
    """False for what all languages share, such as `rt` or `mp3`."""


class WordEvidence:
    """Lookups by scanned form. Each is worked out once."""

    def __init__(self, profile: LanguageProfile) -> None:
        self.languages = tuple(sorted(profile.languages))
        self._counts = profile.counts
        self._in_script = Memo(lambda script: tuple(script in scripts_of(lang) for lang in self.languages))
        self.of = Memo(self._weigh, capacity=300_000)
        self.gains = {lang: Memo(partial(self._gains, own=own), 300_000) for own, lang in enumerate(self.languages)}
        """`gains[lang][form]`: for each language, the evidence that the form is in it and not in `lang`."""

    @cached_property
    def _models(self) -> list[WordModel]:
        return [
            listed_model(lang) if lang in LISTED_LANGUAGES else WordModel.learned(self._counts.get(lang, {}))
            for lang in self.languages
        ]

    def _weigh(self, form: str) -> Evidence:
        if form.isascii() and (lower := form.lower()) != form:
            return self.of[lower]
        is_hashtag = form.startswith("#")
        word = fold(form[is_hashtag:])
        script = script_of(word)
        in_script = self._in_script[script or ""]
        if form.startswith(SYMBOL) or not any(in_script) or not word:
            return Evidence((0.0,) * len(in_script), (True,) * len(in_script), False)
        if len(word) > _LONGEST_WORD:
            return Evidence((0.0,) * len(in_script), in_script, False)

        return Evidence(self._scores(word, script, is_hashtag), in_script, _is_telling(word))

    def _scores(self, word: str, script: str | None, is_hashtag: bool) -> tuple[float, ...]:
        models = self._models
        known = [each for each in _spellings(word, script) for model in models if each in model.frequencies]
        if not known:
            score = WordModel.joined_log_probability if is_hashtag else WordModel.log_probability
            return tuple([score(model, word) for model in models])
        if known[0] == known[-1]:
            return tuple([model.log_probability(known[0]) for model in models])
        return tuple([max(map(model.log_probability, known)) for model in models])

    def _gains(self, form: str, own: int) -> tuple[float, ...]:
        if form.isascii() and (lower := form.lower()) != form:
            return self.gains[self.languages[own]][lower]
        scores, in_script, telling = self.of[form]
        gains = []
        for score, allowed in zip(scores, in_script, strict=True):
            commonness = max(0.0, score - _LOG_LOWEST_FREQUENCY)
            if not allowed:
                gains.append(-MOST_EVIDENCE)
            elif not telling:
                gains.append(0.0)
            elif not in_script[own]:
                gains.append(min(score - scores[own] + OTHER_SCRIPT_EVIDENCE, 2 * commonness))
            else:
                gains.append(min(score - scores[own], MOST_EVIDENCE, RARE_WORD_EVIDENCE + commonness))
        return tuple(gains)


def _is_telling(word: str) -> bool:
    return word not in NO_LANGUAGE_WORDS and (word.isalpha() or not _DIGIT.search(word))


def _spellings(word: str, script: str | None) -> list[str]:
    """The ways in which a frequency list may have the word."""
    if script == "Hani":
        return [word, simplify(word)]
    if _STRETCH.search(word):
        return [word, _STRETCH.sub(r"\1", word), _STRETCH.sub(r"\1\1", word)]
    return [word, word[:4]] if len(word) > 4 and is_laughter(word) else [word]
