"""Fixed texts, such as a platform's notices. A frame is their words, with slots for what is filled in."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.config.text import TextSettings
from mtm.engine.strings import matches
from mtm.text.rules import Rules
from mtm.text.words.scanner import Scanner
from mtm.text.words.scans import Scans

NAME, ANY = "{Name}", "{…}"  # a slot for words with a capital, and one for any
LONGEST_NOTICE = 600  # in characters
SLOT_WORDS = 4
_SLOTS = {NAME: rf"(?:[\p{{Lu}}0-9]\S* ){{0,{SLOT_WORDS}}}", ANY: rf"(?:\S+ ){{0,{SLOT_WORDS}}}"}


class Notices:
    """Numbers, links and handles are no words, so they need no slot."""

    def __init__(self, frames: Sequence[str], rules: Rules) -> None:
        self._frames = frames
        self._scanner = notice_scanner(rules)
        self._clues = "(?i)" + "|".join(re.escape(max(fixed_words(frame), key=len)) for frame in frames)

    def among(self, texts: pa.Array) -> np.ndarray:
        """A mask of the texts that fit a frame."""
        found = np.zeros(len(texts), bool)
        if self._frames:
            is_short = pc.utf8_length(texts).to_numpy() <= LONGEST_NOTICE
            suspects = np.flatnonzero(is_short & matches(texts, self._clues))
            if len(suspects):
                lines = lines_of(self._scanner.scan_many(texts.take(suspects)))
                found[suspects] = np.any([fits(lines, frame) for frame in self._frames], axis=0)
        return found


def notice_scanner(rules: Rules) -> Scanner:
    """Whatever the run's settings, and the post's language."""
    return Scanner(TextSettings(), rules)


def fixed_words(frame: str) -> list[str]:
    return [word for word in frame.split(" ") if word not in _SLOTS]


def lines_of(scans: Scans) -> pa.Array:
    """Each post's words, with a space after each."""
    words = pc.binary_join_element_wise(scans.forms.cast(pa.string()), "", " ").take(scans.form_ids)
    return pc.binary_join(pa.ListArray.from_arrays(scans.offsets.astype(np.int32), words), "")


def fits(lines: pa.Array, frame: str) -> np.ndarray:
    parts = (_SLOTS.get(word) or f"(?i:{re.escape(word)}) " for word in frame.split(" "))
    return matches(lines, f"^{''.join(parts)}$")
