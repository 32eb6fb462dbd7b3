"""A file's raw rows, the limits on them, and what stands in for a row that cannot be read."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

MAX_RECORD_CHARS = 16 * 2**20
MAX_NESTING = 500
EXCERPT_CHARS = 200
FRAME_PART = "partition"  # with a number, it stands for the file of a DataFrame's row

SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))  # those that `str.strip` takes

TOO_LONG = f"longer than the limit of {MAX_RECORD_CHARS:,} characters"
TOO_DEEP = f"nested deeper than the limit of {MAX_NESTING} levels"

_SURROGATE = re.compile("[\ud800-\udfff]")


class Reject(NamedTuple):
    source_file: str
    position: int
    reason: str
    excerpt: str

    def __str__(self) -> str:
        return f"{self.source_file}:{self.position}: {self.reason}" + (f": {self.excerpt!r}" if self.excerpt else "")


@dataclass
class BadRecord(Exception):
    """One record cannot be read. It is raised within a record, and passed along in its place outside of one."""

    reason: str
    excerpt: str = ""
    lost: int | None = 1
    """How many records it stands for; None for the rest of a file."""

    def at(self, source_file: str, position: int) -> Reject:
        excerpt = self.excerpt[:EXCERPT_CHARS].rstrip("\r\n")
        return Reject(source_file, position, valid_unicode(self.reason), valid_unicode(excerpt))


Record = dict[str, Any]

Row = tuple[int, Record | BadRecord]
"""A line or row number, and what a file holds there."""


class Block(NamedTuple):
    """Many rows as columns, which spares most of them any Python."""

    columns: pa.RecordBatch
    positions: np.ndarray
    rows: Callable[[np.ndarray], Iterable[Row]]
    """Gives the rows at some places, as they would be read one by one."""
    is_json: bool = False


def valid_unicode(text: str) -> str:
    """Replace lone surrogates, such as half an emoji at the end of a shortened post, which Arrow cannot hold."""
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text
