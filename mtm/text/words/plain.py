"""Most new words need none of the rules for other scripts, letter variants, stretched letters or laughter."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.text.words.scans import as_list, matches
from mtm.text.words.stop_words import LAUGHTER, NO_LANGUAGE_WORDS

ACRONYMS = frozenset({"US", "WHO"})  # stop words in any other case
_LONGEST = 40
_FEWEST_FORMS = 32  # for fewer, compiling the patterns costs more than they save
_LETTERS = "abcdefghijklmnopqrstuvwxyzàáâãäåæçèéêëìíîïðñòóôõöøùúûüýþ"
_FORM = f"^#?[{_LETTERS}{_LETTERS.upper()}]{{2,{_LONGEST}}}$"
_STRETCHED = "|".join(f"{letter}{letter}(?:{letter}|$)" for letter in _LETTERS)
_SPECIAL = "|".join([*sorted(NO_LANGUAGE_WORDS | ACRONYMS), LAUGHTER]).lower()


class PlainWords(NamedTuple):
    """The forms in Latin letters whose normal form is their lower case, and which no rule singles out."""

    positions: np.ndarray
    words: list[str]
    others: list[int]
    """The positions of all other forms."""


def plain_words(forms: list[str]) -> PlainWords:
    if len(forms) < _FEWEST_FORMS:
        return PlainWords(np.empty(0, np.int64), [], list(range(len(forms))))
    written = pa.array(forms, pa.large_string())
    words = pc.utf8_lower(pc.ascii_ltrim(written, "#"))
    is_plain = matches(written, _FORM) & ~matches(words, _STRETCHED) & ~matches(words, f"^(?:{_SPECIAL})$")
    return PlainWords(np.flatnonzero(is_plain), as_list(words.filter(is_plain)), np.flatnonzero(~is_plain).tolist())
