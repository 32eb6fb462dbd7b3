"""How likely a string of letters is in one language, by the trigrams of its common words."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from mtm.text.words.scans import lengths

_SMOOTHING = 4.0
_BITS = 21  # of a code point, so that three fit in one integer
_ONE_LETTER, _TWO_LETTERS = 2**_BITS - 1, 2 ** (2 * _BITS) - 1


class SpellingModel:
    def __init__(self, words: Sequence[str]) -> None:
        trigrams, _ = _trigrams(words)
        self._total = len(trigrams)
        self._letters = _Counts(trigrams & _ONE_LETTER)
        self._grams = [(_Counts(grams), _Counts(grams >> _BITS)) for grams in (trigrams & _TWO_LETTERS, trigrams)]

    def log_probabilities(self, words: Sequence[str]) -> np.ndarray:
        """Each letter is weighed after two others, backed off to one other and to none."""
        every_trigram, word_of = _trigrams(words)
        encoded = pa.array(every_trigram).dictionary_encode()
        trigrams = encoded.dictionary.to_numpy()
        probabilities = (self._letters.of(trigrams & _ONE_LETTER) + 1) / (self._total + 1000)
        for grams, (counts, contexts) in zip((trigrams & _TWO_LETTERS, trigrams), self._grams, strict=True):
            probabilities = (counts.of(grams) + _SMOOTHING * probabilities) / (contexts.of(grams >> _BITS) + _SMOOTHING)
        return np.bincount(word_of, np.log(probabilities)[encoded.indices.to_numpy()])


class _Counts:
    def __init__(self, keys: np.ndarray) -> None:
        self._keys, self._counts = np.unique(np.append(keys, np.iinfo(np.int64).max), return_counts=True)

    def of(self, keys: np.ndarray) -> np.ndarray:
        places = np.searchsorted(self._keys, keys)
        return self._counts[places] * (self._keys[places] == keys)


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.int64)


def _trigrams(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The trigrams of words with two spaces before and one after, and the number of each one's word."""
    letters = code_points("  " + "   ".join(words) + " ")
    word_of = np.repeat(np.arange(len(words)), lengths(words) + 1)
    at_each_letter = letters[:-2] << 2 * _BITS | letters[1:-1] << _BITS | letters[2:]
    return at_each_letter[np.arange(len(word_of)) + 2 * word_of], word_of
