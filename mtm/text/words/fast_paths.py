"""The commonest chunks, a plain word or no word at all, which need none of the scanner's full pattern."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.config.text import TextSettings
from mtm.engine.strings import matches
from mtm.text.words.scans import Piece, Pieces

_ALPHABETS = ("A-Za-zÀ-ÖØ-öø-ž", "А-џ", "ΆΈ-ΊΌΎ-ΡΣ-ώ")  # a word in two may hold look-alikes
_ARABIC = "[ء-غف-يپچژکگی][ء-غف-يپچژکگی\u200c]*"
_BEFORE = '"([¡¿“«*'
_AFTER = ".,!?:;)]\"'…”»*،؟"
_EMOJI_BLOCKS = ((0x2600, 0x27BF), (0xFE0F, 0xFE0F), (0x1F1E6, 0x1F1FF), (0x1F300, 0x1FAFF))
_LINK_START = "[hH][tT]|[fF][tT][pP]|[wW]{3}|npub1|nprofile1"


class FastPaths:
    """The patterns are written so that Python and Arrow read them alike."""

    def __init__(self, settings: TextSettings) -> None:
        blocks = _EMOJI_BLOCKS if settings.emoji == "drop" else ()
        emoji = "".join(f"{chr(first)}-{chr(last)}" for first, last in blocks)
        before, after = (f"[{re.escape(marks)}{emoji}]*" for marks in (_BEFORE, _AFTER))
        hash_sign = "#?" if settings.hashtags == "keep" else ""
        no_word = [f"[0-9!-%'-/:-?…“”«»¡¿–—|{emoji}]*"]
        if settings.links == settings.handles == "drop":
            no_word += ["https?://[A-Za-z0-9./_?=%…”),!:-]*", f"{before}@[A-Za-z0-9_]+{after}"]

        letters = "|".join(f"[{alphabet}][{alphabet}0-9]*" for alphabet in _ALPHABETS)
        self._no_word = re.compile("|".join(no_word))
        self._word = re.compile(f"{before}({hash_sign})([0-9]*(?:{letters})|{_ARABIC}){after}")
        self._link_start = re.compile(f"{before}#?(?:{_LINK_START})")
        every_emoji = "".join(chr(code) for first, last in blocks for code in range(first, last + 1))
        self._before, self._after = _BEFORE + every_emoji, _AFTER + every_emoji

    def of_one(self, chunk: str) -> tuple[Piece, ...] | None:
        """None if no fast path applies."""
        if chunk.isascii() and chunk.isalpha():
            return ((0, len(chunk), chunk),)
        if (word := self._word.fullmatch(chunk)) and not self._link_start.match(chunk):
            return ((word.start(2), word.end(2), word[1] + word[2]),)
        return () if self._no_word.fullmatch(chunk) else None

    def of_many(self, chunks: pa.Array) -> tuple[Pieces, np.ndarray]:
        """The plain words, and the numbers of the chunks to which no fast path applies."""
        is_bare = _flags(pc.ascii_is_alpha(chunks))
        bare, rest = np.flatnonzero(is_bare), np.flatnonzero(~is_bare)
        rest = rest[~matches(chunks.take(rest), f"^(?:{self._no_word.pattern})$")]
        unsettled = chunks.take(rest)
        is_word = matches(unsettled, f"^{self._word.pattern}$") & ~matches(unsettled, f"^{self._link_start.pattern}")

        from_word = pc.utf8_ltrim(unsettled.filter(is_word), self._before)
        forms = pc.utf8_rtrim(from_word, self._after)
        lead = _lengths(unsettled)[is_word] - _lengths(from_word)
        marked = Pieces(rest[is_word], lead + _flags(pc.starts_with(forms, "#")), lead + _lengths(forms), forms)
        whole = chunks.take(bare)
        return Pieces(bare, np.zeros_like(bare), _lengths(whole), whole).plus(marked), rest[~is_word]


def _flags(flags: pa.Array) -> np.ndarray:
    return flags.to_numpy(zero_copy_only=False)


def _lengths(strings: pa.Array) -> np.ndarray:
    return pc.utf8_length(strings).to_numpy()
