"""What platforms and exporters put into a text, in forms that show that no person wrote it."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.engine.strings import bytes_of, have_bytes
from mtm.read.records.repair import repaired

_IN_PLACE_OF_A_TEXT = re.compile(
    r"\s*\[ ?(deleted|removed|flagged|dead|unavailable|(deleted|removed) by \w+( in response to [\w ]+\.)?) ?\]\s*",
    re.IGNORECASE,
)
_MEDIA = re.compile(r"!\[\w{0,20}\]\((?:(?:giphy|emote)\|[^\s()]{1,200}|[a-z0-9]{10,16})\)")  # Reddit's
_CODE = r":(?!\d\d:)[A-Za-z0-9_+~-]{2,64}:"
_EMOJI_CODES = re.compile(
    rf"(?<![\w:/<=])(?:{_CODE})++(?![\w:/])|(?<=[^\W\d_]):[a-z0-9]+_[a-z0-9_]+:(?:{_CODE})*+(?!\w)"
)
_SOME_CODE = re.compile(_CODE)
_IN_A_CODE = np.array([_SOME_CODE.match(f":{chr(byte) * 2}_:") is not None for byte in range(256)])
_ESCAPED = re.compile(r"""^b(['"]).*\1$|\\u[0-9A-Fa-f]{4}|\\U00|[0-9A-Za-z]\\x[89a-f][0-9a-f]|<U\+[0-9A-F]{4}""")


def own_words(text: str) -> str:
    """The text without notices of deletion, the codes of emoji and GIFs, and escapes that nobody types."""
    # This runs for every post, so each pattern waits for its character. A bytes literal sorts before `b(`.
    if ("\\" in text or "<" in text or "b" <= text < "b(") and _ESCAPED.search(text):
        text = repaired(text)
    if "[" in text:
        if _IN_PLACE_OF_A_TEXT.fullmatch(text):
            return ""
        if "![" in text:
            text = _without(_MEDIA, text)
    if ":" in text and _SOME_CODE.search(text):
        text = _without(_EMOJI_CODES, text)
    return "" if text == "#NAME?" else text  # what a spreadsheet makes of a text that starts with "-"


def may_have_markup(texts: pa.Array) -> np.ndarray:
    """A mask of at least those that `own_words` changes."""
    content, offsets = bytes_of(texts)
    colons = np.flatnonzero(content[:-1] == ord(":"))
    opening = colons[_IN_A_CODE[content[colons + 1]]]
    found = have_bytes(texts, b"\\<[") | (np.diff(np.searchsorted(opening, offsets)) > 0)
    for start in ("b'", 'b"', "#NAME?"):
        found |= np.asarray(pc.starts_with(texts, start).fill_null(False))
    return found


def _without(markup: re.Pattern[str], text: str) -> str:
    shorter, count = markup.subn(" ", text)
    return shorter.strip() if count else text
