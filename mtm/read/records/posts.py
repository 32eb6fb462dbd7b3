"""Posts, raw and checked, and the Arrow batches that carry them with the rejects and tallies."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from hashlib import sha256
from itertools import repeat
from operator import is_
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.engine.base import BATCH_ROWS
from mtm.engine.strings import replaced
from mtm.read.rows import BadRecord, Record, Reject

BATCH_CHARS = 8 * 2**20
_FEW_ROWS = 500
_HASH_DIGITS, _HASHED = 20, ("lang", "created_at", "conversation_id", "text")


RECORD_SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("content_hash", pa.string()),
        ("text", pa.string()),
        ("lang", pa.string()),
        ("created_at", pa.timestamp("us", "UTC")),
        ("conversation_id", pa.string()),
        ("parent_id", pa.string()),
        ("pair_id", pa.string()),
        ("is_repost", pa.bool_()),
        ("token_tags", pa.list_(pa.string())),
        ("kept", pa.list_(pa.string())),
        ("author", pa.string()),
        ("source_file", pa.string()),
        ("position", pa.int64()),
        ("reason", pa.string()),
        ("excerpt", pa.string()),
    ]
)


@dataclass(slots=True)
class RawPost:
    """A post's values as the record has them. Checking and converting them is shared by all platforms."""

    record: Record
    """The post's own object, in which named columns are looked up."""
    text: Any
    id: Any = None
    lang: Any = None
    created_at: Any = None
    conversation: Any = None
    parent: Any = None
    author: Any = None
    is_repost: bool = False
    is_wordless: bool = False
    """The record shows why its text may be empty: it has media, or was deleted."""
    zone: tzinfo | Literal["unknown"] | None = None
    """Of a time that states none, where the format settles it, or is known to use its writer's own."""
    # Platforms leave the rest to the mapper.
    pair: Any = None
    token_tags: Any = None
    kept: Sequence[Any] = ()
    namespace: str = ""
    around: Sequence[Record] = ()
    """The objects that a post inside a page lies in."""


RawPostRow = tuple[int, RawPost | BadRecord]
"""A line or row number, and one of the posts that a file holds there."""


class RawColumns(NamedTuple):
    """The same for a block of plain records."""

    text: pa.Array
    id: pa.Array
    lang: pa.Array
    created_at: pa.Array
    conversation: pa.Array
    parent: pa.Array
    author: pa.Array
    pair: pa.Array
    kept: list[pa.Array]
    zone: tzinfo | None
    time_found_in: str | None
    """The column of `created_at`, if it lacks the usual name and so may hold other things."""
    unusual: np.ndarray
    """A mask of the records whose fields may be others."""


class Post(NamedTuple):
    id: str | None
    content_hash: str
    text: str
    lang: str | None
    created_at: datetime | None
    conversation_id: str | None
    parent_id: str | None
    pair_id: str | None
    is_repost: bool
    token_tags: list[str | None] | None
    kept: list[str | None]
    author: str | None
    source_file: str
    position: int


class Tally(NamedTuple):
    """A count of some `kind` in `tallies`. In a batch its fields stand where a Reject's would."""

    source_file: str
    amount: int
    kind: str
    detail: str = ""


Outcome = Post | Reject | Tally


def content_hash(content: bytes) -> str:
    """Of a post's language, time, conversation and text, with a NUL between them."""
    return sha256(content).hexdigest()[:_HASH_DIGITS]


def with_content_hashes(records: pa.RecordBatch, wanted: pa.Array | bool = True) -> pa.RecordBatch:
    """A post that has an id seldom needs its hash. So it may lack it, if its columns hold what was read."""
    rows = np.flatnonzero(pc.and_(pc.and_(records["content_hash"].is_null(), records["text"].is_valid()), wanted))
    lang, time, conversation, text = (records[name].take(rows) for name in _HASHED)
    parts = lang, time.cast(pa.int64()).cast(pa.string()), conversation, text
    contents = pc.binary_join_element_wise(*parts, "\0", null_handling="replace").cast(pa.binary())
    hashes = replaced(records["content_hash"], rows, list(map(content_hash, contents.to_numpy(zero_copy_only=False))))
    return records.set_column(records.schema.get_field_index("content_hash"), "content_hash", hashes)


def to_batches(records: Iterable[Outcome | pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Batches of RECORD_SCHEMA, bounded in rows and in characters. Those that are made already pass through."""
    cells: list[Any] = []  # row after row: a tuple kept for each would keep the garbage collector busy
    chars, most_cells = 0, BATCH_ROWS * len(RECORD_SCHEMA)
    for record in records:
        if isinstance(record, Post):
            cells += record
            cells += (None, None)
            chars += len(record.text)
            if record.kept:
                chars += sum(len(value) for value in record.kept if value)
        elif isinstance(record, pa.RecordBatch):
            yield from (_batch(cells), record) if cells else (record,)
            cells, chars = [], 0
        else:
            cells += (None,) * (len(RECORD_SCHEMA) - len(Reject._fields)) + record
        if len(cells) >= most_cells or chars >= BATCH_CHARS:
            yield _batch(cells)
            cells, chars = [], 0
    if cells:
        yield _batch(cells)


def _batch(cells: list[Any]) -> pa.RecordBatch:
    columns = [_column(cells[index :: len(RECORD_SCHEMA)], kind) for index, kind in enumerate(RECORD_SCHEMA.types)]
    return pa.record_batch(columns, schema=RECORD_SCHEMA)


def _column(values: list[Any], kind: pa.DataType) -> pa.Array:
    """Many columns have one value throughout, and Arrow repeats it far faster than it converts each."""
    if values[0] is values[-1] and len(values) > _FEW_ROWS and all(map(is_, values, repeat(values[0]))):
        if values[0] is None:
            return pa.nulls(len(values), kind)
        if not pa.types.is_list(kind):
            return pa.repeat(pa.scalar(values[0], kind), len(values))
    return pa.array(values, kind)
