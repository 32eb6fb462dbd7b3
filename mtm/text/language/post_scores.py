"""Two ways to tell apart the languages of one script: by their common words, and by character n-grams ("letters")."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import count, repeat
from typing import Any

import numpy as np
import pyarrow as pa

from mtm.array_cache import Arrays, CacheEntry
from mtm.engine.strings import as_list
from mtm.text.language.serbo_croatian import stand_ins
from mtm.text.rules import Rules
from mtm.text.words.frequencies import LISTED_LANGUAGES, unpack_frequencies
from mtm.text.words.romanisation import Romanisation, romanisations
from mtm.text.words.scripts import scripts_of

_LOWEST_FREQUENCY = 4e-6
_UNLISTED_FREQUENCY = 8e-7
STEPS_PER_NAT = 16
# They share Croatian's list, so only their letters can tell them from it.
_WITHOUT_OWN_WORDS = {"Latn": ("bs", "sh", "sr"), "Cyrl": ("bs", "sh")}
# Varieties that platforms do not tell from the standard language.
_STANDARD_LANGUAGE = {"arz": "ar", "ary": "ar", "pcm": "en", "ext": "es", "an": "es", "grc": "el", "hbo": "he"}
_LETTER_MODEL_ARRAYS = ("nb_ptc", "nb_pc", "tk_nextmove", "tk_row", "tk_output")


class CommonWords:
    """The commonest words of every language that has a frequency list in a script."""

    def __init__(self, script: str, rules: Rules) -> None:
        self.romanised = romanisations(rules) if script == "Latn" else {}
        entry = CacheEntry(f"common-words-{script}", list(self.romanised), ["text"], ["langcodes", "wordfreq"])
        arrays = entry.load_or_compute(lambda: _common_word_arrays(script, self.romanised))
        self.languages = tuple(as_list(arrays["languages"]))
        self._rows = dict(zip(as_list(arrays["words"]), count(1)))  # row 0 is for words that no list has
        self._scores = arrays["scores"].to_numpy().reshape(len(self._rows) + 1, len(self.languages))

    def steps(self, words: Sequence[str]) -> np.ndarray:
        """Words by languages: how much likelier a word is than one that is not listed, in `STEPS_PER_NAT`."""
        return self._scores.take(np.fromiter(map(self._rows.get, words, repeat(0)), np.int64, len(words)), axis=0)


def _common_word_arrays(script: str, romanised: Mapping[str, Romanisation]) -> Arrays:
    listed = LISTED_LANGUAGES.difference(_WITHOUT_OWN_WORDS.get(script, ()))
    languages = [lang for lang in sorted(listed) if script in scripts_of(lang)]
    lists = [unpack_frequencies(lang, _LOWEST_FREQUENCY) for lang in languages]
    for lang, romanisation in romanised.items():
        languages.append(lang)
        lists.append({typed: share for typed, (share, _) in romanisation.spell_all(_LOWEST_FREQUENCY).items()})
    row_of: dict[str, int] = {}
    rows = [[row_of.setdefault(word, len(row_of) + 1) for word in words] for words in lists]
    scores = np.zeros((len(row_of) + 1, len(lists)), np.uint8)
    for column, words in enumerate(lists):
        nats = np.log(np.fromiter(words.values(), float)) - math.log(_UNLISTED_FREQUENCY)
        scores[rows[column], column] = np.round(nats * STEPS_PER_NAT)
    return {"languages": pa.array(languages), "words": pa.array(list(row_of)), "scores": pa.array(scores.ravel())}


@cache
def common_words_in(script: str, rules: Rules) -> CommonWords:
    return CommonWords(script, rules)


def letter_scores(words: Sequence[str], script: str, rules: Rules) -> dict[str, float]:
    """py3langid's log-likelihood of the words in each language of the script, likeliest first."""
    names = _letter_labels(script, rules)
    scores: dict[str, float] = {}
    for label, score in _letter_model().rank(" ".join(words)):
        if label in names:
            scores.setdefault(names[label], score)
    return scores


@cache
def _letter_labels(script: str, rules: Rules) -> dict[str, str]:
    names = {label: _STANDARD_LANGUAGE.get(label, label) for label in _letter_model().labels if label != "zxx"}
    as_one = stand_ins(script, rules)
    return {label: as_one.get(lang, lang) for label, lang in names.items() if script in scripts_of(lang)}


@cache
def _letter_model() -> Any:
    from py3langid.langid import LanguageIdentifier

    entry = CacheEntry("letter-model", None, ["text/language/post_scores.py"], ["py3langid"])
    arrays = entry.load_or_compute(_letter_model_arrays)
    labels = as_list(arrays["labels"])
    weights, priors, moves, rows, features = (arrays[name].to_numpy() for name in _LETTER_MODEL_ARRAYS)
    # It reads the last three one item at a time, which is slow with NumPy.
    return LanguageIdentifier(
        weights.reshape(-1, len(labels)), priors, labels, moves.data, features.data, tk_row=rows.data
    )


def _letter_model_arrays() -> Arrays:
    """Unpacking py3langid's own file takes a second."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    model = LanguageIdentifier.from_model_file(MODEL_FILE)
    arrays = {name: pa.array(np.ravel(getattr(model, name))) for name in _LETTER_MODEL_ARRAYS}
    return arrays | {"labels": pa.array(model.nb_classes)}
