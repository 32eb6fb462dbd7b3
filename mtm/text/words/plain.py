"""Most new words need none of the rules for other scripts, letter variants, stretched letters or laughter."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.engine.strings import bytes_of, matches
from mtm.text.words.stop_words import LAUGHTER, NO_LANGUAGE_WORDS

ACRONYMS = frozenset({"US", "WHO"})  # stop words in any other case
_SHORTEST, _LONGEST = 2, 40
_FEWEST_FORMS = 32  # for fewer, compiling the patterns costs more than they save
_ACCENTED = "àáâãäåæçèéêëìíîïðñòóôõöøùúûüýþ"
_LATIN = f"^[A-Za-z{_ACCENTED}{_ACCENTED.upper()}]+$"
_SPECIAL = "^(?:" + "|".join([*sorted(NO_LANGUAGE_WORDS | ACRONYMS), LAUGHTER]).lower() + ")$"


class PlainWords(NamedTuple):
    """The forms in Latin letters whose normal form is their lower case, and which no rule singles out."""

    positions: np.ndarray
    words: pa.Array
    """Distinct."""
    word_ids: np.ndarray
    """For each position."""
    others: np.ndarray
    """The positions of all other forms."""

    @classmethod
    def none(cls, forms: pa.Array) -> "PlainWords":
        return cls(np.empty(0, np.int64), forms[:0], np.empty(0, np.int64), np.arange(len(forms)))


def plain_words(forms: pa.Array) -> PlainWords:
    if len(forms) < _FEWEST_FORMS:
        return PlainWords.none(forms)
    written = pc.ascii_ltrim(forms, "#")
    is_plain, letters = np.array(pc.ascii_is_alpha(written)), pc.utf8_length(written).to_numpy()
    accented = np.flatnonzero(letters < pc.binary_length(written).to_numpy())
    is_plain[accented] = matches(written.take(accented), _LATIN)
    latin = np.flatnonzero(is_plain & (letters >= _SHORTEST) & (letters <= _LONGEST))
    words = pc.utf8_lower(written.take(latin)).dictionary_encode()
    is_usual = ~_may_be_stretched(words.dictionary) & ~matches(words.dictionary, _SPECIAL)
    word_ids = words.indices.to_numpy()
    is_plain[:] = False
    is_plain[latin] = is_usual.take(word_ids)
    word_ids = (np.cumsum(is_usual) - 1).take(word_ids.compress(is_usual.take(word_ids)))
    return PlainWords(np.flatnonzero(is_plain), words.dictionary.filter(is_usual), word_ids, np.flatnonzero(~is_plain))


def _may_be_stretched(words: pa.Array) -> np.ndarray:
    """Whether a letter stands three times in a row, or twice at the end. Accented ones all start with one byte."""
    content, offsets = bytes_of(words)
    leads = np.flatnonzero(content == 0xC3)
    letters, ends = np.delete(content, leads), offsets[1:] - np.searchsorted(leads, offsets[1:])
    is_repeat = np.r_[False, letters[1:] == letters[:-1]]
    is_repeat[ends[:-1]] = False
    found = is_repeat[ends - 1]
    found[np.searchsorted(ends, np.flatnonzero(is_repeat[1:] & is_repeat[:-1]), side="right")] = True
    return found
