"""Two ways to tell apart the languages of one script: by their common words, and by runs of letters."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np

from mtm.text.words.frequencies import LISTED_LANGUAGES, read_frequencies
from mtm.text.words.scripts import scripts_of

_LOWEST_FREQUENCY = 4e-6
_UNLISTED_FREQUENCY = 8e-7
STEPS_PER_NAT = 16
# They share Croatian's list, so only their letters can tell them from it.
_WITHOUT_OWN_WORDS = {"Latn": ("bs", "sh", "sr"), "Cyrl": ("bs", "sh")}
# Varieties that platforms do not tell from the standard language.
_STANDARD_LANGUAGE = {"arz": "ar", "ary": "ar", "pcm": "en", "ext": "es", "an": "es", "grc": "el", "hbo": "he"}


class CommonWords:
    """The commonest words of every language that has a frequency list in a script."""

    def __init__(self, script: str) -> None:
        listed = LISTED_LANGUAGES.difference(_WITHOUT_OWN_WORDS.get(script, ()))
        self.languages = tuple(lang for lang in sorted(listed) if script in scripts_of(lang))
        lists = [read_frequencies(lang, _LOWEST_FREQUENCY) for lang in self.languages]
        self._rows: dict[str, int] = {}  # row 0 is for words that no list has
        rows = [[self._rows.setdefault(word, len(self._rows) + 1) for word in words] for words in lists]
        self._scores = np.zeros((len(self._rows) + 1, len(lists)), np.uint8)
        for column, words in enumerate(lists):
            nats = np.log(np.fromiter(words.values(), float)) - math.log(_UNLISTED_FREQUENCY)
            self._scores[rows[column], column] = np.round(nats * STEPS_PER_NAT)

    def steps(self, words: Sequence[str]) -> np.ndarray:
        """Words by languages: how much likelier a word is than one that is not listed, in `STEPS_PER_NAT`."""
        return self._scores.take(np.fromiter(map(self._rows.get, words, repeat(0)), np.int64, len(words)), axis=0)


@cache
def common_words_in(script: str) -> CommonWords:
    return CommonWords(script)


def letter_scores(words: Sequence[str], script: str) -> dict[str, float]:
    """py3langid's log-likelihood of the words in each language of the script, likeliest first."""
    names = _letter_labels(script)
    scores: dict[str, float] = {}
    for label, score in _letter_model().rank(" ".join(words)):
        if label in names:
            scores.setdefault(names[label], score)
    return scores


@cache
def _letter_labels(script: str) -> dict[str, str]:
    names = {label: _STANDARD_LANGUAGE.get(label, label) for label in _letter_model().labels if label != "zxx"}
    return {label: lang for label, lang in names.items() if script in scripts_of(lang)}


@cache
def _letter_model() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
