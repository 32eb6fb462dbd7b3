"""Many lines of a text file at once, as Arrow's columns.

Arrow's parsers pass over faults that must be rejects, and do not say in which line a row is. So they get only lines
that are plainly in order, and all others are read one by one.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.read.files.streams import Text
from mtm.read.rows import SPACES, Block, Row

_BLOCK_CHARS = 2**20
_LONGEST_BLOCK = 4 * _BLOCK_CHARS
_SAMPLE_LINES, _DEEPEST = 32, 6
_LINE_FEED, _RETURN, _QUOTE = b'\n\r"'
_SCALARS = {str: pa.string(), bool: pa.bool_(), int: pa.int64(), float: pa.float64()}


class Lines:
    """Whole lines, in UTF-8. The first has the number `first`."""

    def __init__(self, content: bytes, first: int) -> None:
        self.content, self.first = content, first
        self.bytes = every = np.frombuffer(content, np.uint8)
        is_end = every == _LINE_FEED
        if b"\r" in content:
            is_end |= (every == _RETURN) & ~np.append(is_end[1:], False)
        self.ends = np.flatnonzero(is_end) + 1
        self.starts = np.r_[0, self.ends][:-1]

    def text_ends(self) -> np.ndarray:
        """Before the line breaks."""
        last = self.ends - 1
        return last - ((self.bytes[last] == _LINE_FEED) & (self.bytes[last - 1] == _RETURN) & (last > self.starts))


Parser = Callable[[Lines], tuple[Block, int] | None]
"""Gives a block, and the number of the lines that it took."""


class BlockReader:
    def __init__(self, text: Text, parse: Parser, after_line: int = 0) -> None:
        self._text, self._parse = text, parse
        self.due = after_line  # the lines up to this one are read one by one

    def blocks(self) -> Iterator[Block]:
        """As long as there are any. The text must stand at the start of a record."""
        text = self._text
        while True:
            ahead = text.ahead(_BLOCK_CHARS)
            if not ((lines := _lines_of(ahead, text.number + 1)) and (parsed := self._parse(lines))):
                self.due = text.number + max(ahead.count("\n"), ahead.count("\r"), 1)
                return
            block, taken = parsed
            text.skip(taken, lines.content[lines.ends[taken - 1] :].decode())
            yield block


def _lines_of(text: str, first: int) -> Lines | None:
    if len(text) > _LONGEST_BLOCK or text.startswith("\ufeff"):
        return None
    if "\ufeff" in text and ("\n\ufeff" in text or "\r\ufeff" in text):
        return None
    try:
        lines = Lines(text.encode(), first)
    except UnicodeEncodeError:  # the mark of undecodable bytes
        return None
    return lines if len(lines.ends) else None


def csv_block(names: Sequence[str], delimiter: str, lines: Lines) -> tuple[Block, int] | None:
    """If quotes stand only around cells, or doubled inside those, and every row has all its cells."""
    from pyarrow import csv

    quotes = np.flatnonzero(lines.bytes == _QUOTE)
    lasts = np.flatnonzero(np.searchsorted(quotes, lines.ends) % 2 == 0)  # the lines that end a row
    if not len(lasts) or len(set(names)) < len(names):
        return None
    size, firsts = int(lines.ends[lasts[-1]]), np.r_[0, lasts[:-1] + 1]
    quotes = quotes[quotes < size]
    beside = np.r_[quotes[::2][quotes[::2] > 0] - 1, quotes[1::2] + 1]
    if not np.isin(lines.bytes[beside], [_QUOTE, _LINE_FEED, _RETURN, ord(delimiter)]).all():
        return None
    firsts = firsts[lines.text_ends()[firsts] > lines.starts[firsts]]
    try:
        table = csv.read_csv(
            pa.BufferReader(pa.py_buffer(lines.content)[:size]),
            csv.ReadOptions(use_threads=False, block_size=size + 1, column_names=names),
            csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
        )
    except (pa.ArrowInvalid, UnicodeEncodeError):  # the latter for a name with undecodable bytes
        return None
    if len(table) != len(firsts) or not len(table):
        return None
    cells = pa.concat_batches(table.to_batches())
    is_row = ~_in_every_cell(cells, lambda column, _: pc.equal(pc.utf8_ltrim(column, SPACES), ""))
    if len(names) > 1:  # files joined end to end repeat the header
        is_row &= ~_in_every_cell(cells, pc.equal)
    cells, numbers = cells if is_row.all() else cells.filter(is_row), lines.first + firsts[is_row]
    return Block(cells, numbers, partial(_rows_of_cells, cells, numbers)), int(lasts[-1]) + 1


def _in_every_cell(cells: pa.RecordBatch, holds: Callable[[pa.Array, str], pa.Array]) -> np.ndarray:
    found = np.ones(len(cells), bool)
    for name, column in zip(cells.schema.names, cells.columns, strict=True):
        if found.any():
            found &= np.asarray(holds(column, name))
    return found


def _rows_of_cells(cells: pa.RecordBatch, numbers: np.ndarray, places: np.ndarray) -> Iterator[Row]:
    return zip(numbers[places].tolist(), cells.take(places).to_pylist(), strict=True)


def json_block(rows_of: Callable[[int, str], Iterator[Row]], lines: Lines) -> tuple[Block, int] | None:
    """If each line is one object, with only the fields and types that some of them show. `rows_of` reads one line."""
    from pyarrow import json as arrow_json

    count, size = len(lines.ends), int(lines.ends[-1])
    if (lines.bytes[lines.starts] != ord("{")).any() or (lines.bytes[lines.text_ends() - 1] != ord("}")).any():
        return None

    def line(place: int) -> str:
        return lines.content[lines.starts[place] : lines.ends[place]].decode()

    def rows(places: np.ndarray) -> Iterator[Row]:
        return (row for place in places.tolist() for row in rows_of(lines.first + place, line(place)))

    try:
        sample = [json.loads(line(place)) for place in range(0, count, count // _SAMPLE_LINES + 1)]
        table = arrow_json.read_json(
            pa.BufferReader(pa.py_buffer(lines.content)[:size]),
            arrow_json.ReadOptions(use_threads=False, block_size=size + 1),
            arrow_json.ParseOptions(pa.schema(_type_of(sample, 0)), unexpected_field_behavior="error"),
        )
        table.validate(full=True)  # an escape may spell half a character
    except (ValueError, RecursionError, pa.ArrowException):
        return None
    if len(table) != count or not table.num_columns:
        return None
    return Block(pa.concat_batches(table.to_batches()), lines.first + np.arange(count), rows, True), count


def _type_of(values: list[Any], depth: int) -> pa.DataType:
    """Of JSON's values. Where all are null, the others are likeliest to be strings."""
    values = [value for value in values if value is not None]
    kinds = set(map(type, values)) or {str}
    kinds -= {int} if float in kinds else set()
    if len(kinds) > 1 or depth > _DEEPEST:
        raise ValueError("no one type")
    if dict in kinds:
        keys = reduce(dict.__or__, values)
        return pa.struct({key: _type_of([value.get(key) for value in values], depth + 1) for key in keys})
    if list in kinds:
        return pa.list_(_type_of([item for value in values for item in value], depth + 1))
    return _SCALARS[kinds.pop()]
