"""How a file holds its posts, and its rows once that is known."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from mtm.config.input import InputSettings
from mtm.read.files.input_file import InputFile
from mtm.read.files.splits import LineRange
from mtm.read.files.streams import open_text
from mtm.read.formats.chats import chat_rows
from mtm.read.formats.csv_files import Header, csv_rows
from mtm.read.formats.json_files import json_document, json_lines
from mtm.read.formats.parquet_files import BATCH_ROWS, parquet_rows
from mtm.read.platforms.base import Platform
from mtm.read.platforms.mapping import FieldMapper

CONTAINERS = ("zip", "tar", "workbook")


@dataclass(frozen=True)
class Layout:
    kind: str
    """`parquet`, `csv`, `jsonl`, `json`, `chat`, or one of the CONTAINERS, which hold files."""
    header: Header | None = None
    """Of a `csv` file."""
    envelopes: frozenset[str] = frozenset()
    """The keys under which a `json` export of chats has its messages, which are streamed."""
    is_assigned: bool = False
    """A `json` file's value follows a name and `=`, as in a script."""
    platform: Platform | None = None
    """None for a plain table."""
    date_order: str = "auto"
    is_wrapped: bool = False
    """Its posts lie inside its records, as in the pages of an API."""
    notes: tuple[tuple[str, str], ...] = ()
    """What to warn of: kinds of tally, each with its detail."""

    def mapper(self, settings: InputSettings, file: InputFile, most_items: int | None = None) -> FieldMapper:
        return FieldMapper(settings, self.platform, file, self.is_wrapped, self.kind in ("csv", "chat"), most_items)


def read_rows(
    file: InputFile,
    layout: Layout,
    encoding: str,
    is_wanted: Callable[[str], bool] | None = None,
    row_groups: range | None = None,
    batch_rows: int = BATCH_ROWS,
    lines: LineRange | None = None,
    in_blocks: bool = False,
) -> Iterator[Any]:
    """Each `Row`, or `in_blocks` a `Block` for many where that is possible.

    Parquet can skip to the columns that are wanted and to some `row_groups`; JSON Lines to some `lines`.
    """
    if layout.kind == "parquet":
        yield from parquet_rows(file.location, row_groups, is_wanted or (lambda _: True), batch_rows, in_blocks)
        return
    with open_text(file.location, encoding, lines=lines, size=file.size) as text:
        if layout.header:
            yield from csv_rows(text, layout.header, in_blocks)
        elif layout.kind == "jsonl":
            yield from json_lines(text, in_blocks)
        elif layout.kind == "chat":
            yield from chat_rows(text)
        else:
            yield from json_document(text, layout.envelopes, layout.is_assigned)
