"""Delimited tables as spreadsheets and scripts save them."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import dropwhile
from typing import Any

from mtm.read.files.streams import UNDECODABLE, Line, Text
from mtm.read.formats.blocks import BlockReader, csv_block
from mtm.read.rows import MAX_RECORD_CHARS, TOO_LONG, BadRecord

DELIMITERS = ",;\t|"
MAX_TITLE_LINES = 50
_ONE_COLUMN = "\x1f"  # a delimiter that no text holds
_MAX_RESCANNED_LINES = 100


@dataclass(frozen=True)
class Header:
    line: int
    names: tuple[str, ...]
    delimiter: str
    padded: bool
    """Typed with a space after each delimiter."""


def find_header(head: str, delimiters: str, score: Callable[[list[str]], int]) -> Header | None:
    """The first lines' best-scoring row, which need not be the first: a title may stand above it."""
    best, best_rank = None, (0, 0, 0)
    for number, line in enumerate(re.split(r"\r\n|\r|\n", head)[:MAX_TITLE_LINES], 1):
        for delimiter in delimiters:
            names = [name.strip() for name in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
            rank = (score(names), -number, len(names))
            if rank > best_rank:
                padded = len(names) > 1 and line.count(delimiter + " ") >= len(names) - 1
                header = Header(number, tuple(names), delimiter if len(names) > 1 else _ONE_COLUMN, padded)
                best, best_rank = header, rank
    return best


def csv_rows(text: Text, header: Header, in_blocks: bool = False) -> Iterator[Any]:
    """Rows, and `in_blocks` also blocks of them."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_RECORD_CHARS))
    source = _LineSource(dropwhile(lambda line: line[0] <= header.line, text.lines()))
    reader = csv.reader(source, delimiter=header.delimiter, skipinitialspace=header.padded, strict=True)
    names, width = list(header.names), len(header.names)
    blocks = BlockReader(text, partial(csv_block, names, header.delimiter), header.line)
    while True:
        if in_blocks and text.number >= blocks.due and not (header.padded or source.has_waiting_lines):
            yield from blocks.blocks()
        if not (first := source.next_line()):
            return
        number, line = first
        if not isinstance(line, str):
            yield number, line
            continue
        # Most rows have no quotes, and need no parser.
        cells = None if header.padded or '"' in line else line.rstrip("\r\n").split(header.delimiter)
        if cells is None or len(cells) != width:
            source.start_row(first)
            if isinstance(parsed := _parsed_row(reader, source, line, header), BadRecord):
                yield number, parsed
                continue
            cells = parsed
        joined = "".join(cells)
        if UNDECODABLE in joined:
            yield number, BadRecord(text.wrong_encoding, line)
        elif joined.strip() and (width == 1 or cells != names):  # neither empty nor a joined file's header
            yield number, dict(zip(names, cells))  # noqa: B905, since the keyword makes the call a third slower


def _parsed_row(reader: Iterator[list[str]], source: "_LineSource", line: str, header: Header) -> list[str] | BadRecord:
    try:
        cells = next(reader)
        if not (problem := _width_problem(cells, len(header.names), source)):
            return cells
    except csv.Error:
        problem = TOO_LONG if source.chars > MAX_RECORD_CHARS else "a quote is not closed, or not doubled"
    lost = source.keep_first_line_only()
    cells = line.rstrip("\r\n").split(header.delimiter)
    if lost or len(cells) != len(header.names) or not _quotes_are_text(line, header.delimiter):
        return BadRecord(problem + (f"; {lost} more lines are lost with it" if lost else ""), line, 1 + lost)
    return cells


def _width_problem(cells: list[str], width: int, source: "_LineSource") -> str | None:
    if len(cells) == width or not "".join(cells).strip():
        return None
    if len(cells) > width and any(cell.strip() for cell in cells[width:]):
        return f"{len(cells)} cells under {width} column names; put quotes around a text that holds the delimiter"
    # Some programs leave out a row's last empty cells, but a short row may also be a piece of a damaged one.
    if len(cells) < width and source.row_is_suspect():
        return f"{len(cells)} cells under {width} column names; the row is cut short"
    return None


def _quotes_are_text(line: str, delimiter: str) -> bool:
    """Whether a row that breaks CSV's rules was simply written with no quoting, as in `"Hi" she said`."""
    cells = line.rstrip("\r\n").split(delimiter)
    balanced = all(cell.count('"') % 2 == 0 for cell in cells)
    return balanced or (delimiter == "\t" and line.endswith(("\r", "\n")))


class _LineSource:
    """Lines for the CSV parser. Those that an unclosed quote took in can be read again."""

    def __init__(self, lines: Iterator[Line]) -> None:
        self._lines = lines
        self._waiting: deque[Line] = deque()
        self._row: list[tuple[int, str]] = []
        self._reread_until = 0
        self.chars = 0

    def start_row(self, first: Line) -> None:
        """Give the parser this line, which `next_line` has taken."""
        self._row, self.chars = [], 0
        self._waiting.appendleft(first)

    def __iter__(self) -> "_LineSource":
        return self

    def __next__(self) -> str:
        if self.chars > MAX_RECORD_CHARS or not (line := self.next_line()):
            raise StopIteration
        number, content = line
        if isinstance(content, BadRecord):
            self._waiting.appendleft(line)
            raise StopIteration
        self._row.append((number, content))
        self.chars += len(content)
        return content

    @property
    def has_waiting_lines(self) -> bool:
        return bool(self._waiting)

    def next_line(self) -> Line | None:
        return self._waiting.popleft() if self._waiting else next(self._lines, None)

    def row_is_suspect(self) -> bool:
        return self._row[0][0] <= self._reread_until or not self._row[-1][1].endswith(("\r", "\n"))

    def keep_first_line_only(self) -> int:
        """Read the row's later lines again, or give their number if doing so over and over would take too long."""
        later = self._row[1:]
        if len(later) > _MAX_RESCANNED_LINES and self._row[0][0] <= self._reread_until:
            return len(later)
        self._waiting.extendleft(reversed(later))
        self._reread_until = max(self._reread_until, self._row[-1][0])
        return 0
