"""Work out how a file is laid out, from its content."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from mtm.config.input import InputSettings
from mtm.errors import UserError
from mtm.read.columns import Columns, required_columns, table_columns
from mtm.read.csv_files import DELIMITERS, find_header
from mtm.read.fields import find, fold_name
from mtm.read.files import InputFile
from mtm.read.heads import read_head
from mtm.read.json_files import ENVELOPE
from mtm.read.layout import Layout
from mtm.read.parquet_files import is_parquet
from mtm.read.platforms import PLATFORMS, recognise, telegram
from mtm.read.platforms.base import Draft, Platform
from mtm.read.records import BadRecord, Record, Row
from mtm.read.rows import read_rows
from mtm.read.streams import open_text
from mtm.read.times import AmbiguousDate, ends_in_year, order_shown_by, parse_time
from mtm.read.values import MISSING

_SAMPLE_ROWS = 20
_MAX_SAMPLE_ROWS = 20_000  # read only while a named column or the order of day and month is still in doubt
_LIST_KEYS = frozenset(
    ["data", "posts", "tweets", "statuses", "messages", "comments", "items", "results", "records", "rows"]
    + ["documents", "ancestors", "descendants"]
)
_JSON_START = re.compile(r'\s*(\{\s*("|\}|$)|\[\s*([{\[\]]|$))')
_TELEGRAM_KEY = re.compile(r'"(personal_information|chats|messages)"\s*:\s*[\[{]')
_JSON_LINE = re.compile(r'(?:^|[\r\n])\ufeff?\{\s*".*\}[ \t]*(?:[\r\n]|$)')


def find_layout(file: InputFile, settings: InputSettings) -> Layout:
    """Raises UserError if the file is no source of posts under these settings. Damage is left to the reading."""
    return _checked(_best_layout(file, settings), file, settings)


def _sample(file: InputFile, layout: Layout, settings: InputSettings) -> Iterator[Row]:
    return read_rows(file, layout, settings.encoding, batch_rows=_SAMPLE_ROWS)


def _best_layout(file: InputFile, settings: InputSettings) -> Layout:
    """The first candidate whose records are a platform's or have a text; else the first that has records."""
    candidates = _candidates(file, settings)
    fallback = None
    for layout in candidates:
        records = [row for _, row in islice(_sample(file, layout, settings), _SAMPLE_ROWS) if isinstance(row, dict)]
        platform = _platform_of(records, settings)
        if platform or any(find(record, settings.text_column or "text") is not MISSING for record in records):
            return replace(layout, platform=PLATFORMS.get(settings.format, platform))
        if records and not fallback:
            fallback = layout
    return replace(fallback or candidates[0], platform=PLATFORMS.get(settings.format))


def _platform_of(records: list[Record], settings: InputSettings) -> Platform | None:
    return None if settings.format == "plain" else next(filter(None, map(recognise, records)), None)


def _candidates(file: InputFile, settings: InputSettings) -> list[Layout]:
    if is_parquet(file.location):
        return [Layout("parquet")]
    if settings.format == "parquet" and file.size:
        raise UserError(f"{file.name} is not a Parquet file; leave out --format")
    head = read_head(file, settings.encoding)
    if settings.format in ("csv", "tsv") and head.strip():
        return [_table_layout(file, head, settings)]
    if settings.format == "jsonl" or not head.strip():
        return [Layout("jsonl")]
    if settings.format == "json" or _JSON_START.match(head):
        return _json_layouts(head.lstrip())
    try:
        return [_table_layout(file, head, settings)]
    except UserError:
        if _JSON_LINE.search(head):  # JSON Lines that starts with a cut line or a collector's log message
            return [Layout("jsonl")]
        raise


def _json_layouts(head: str) -> list[Layout]:
    """The ways in which JSON that starts like this may hold its records, the likeliest first."""
    lines, values = Layout("jsonl"), Layout("json")
    wrapped, chats = Layout("json", envelopes=_LIST_KEYS), Layout("json", envelopes=telegram.ENVELOPES)
    if head.startswith("["):
        return [values, lines]
    has_record_lines = _JSON_LINE.search(head)
    first_line, line_end, _ = head.replace("\r", "\n").partition("\n")
    indented = line_end and first_line.rstrip().endswith(("{", "[") if has_record_lines else ("{", "[", ","))
    others = [values, wrapped, lines] if indented else [lines, values, wrapped]
    return [chats, *others] if _TELEGRAM_KEY.search(head) and not has_record_lines else [*others, chats]


def _table_layout(file: InputFile, head: str, settings: InputSettings) -> Layout:
    wanted = [fold_name(column) for column in table_columns(settings)]

    def known_names(names: list[str]) -> int:
        folded = set(map(fold_name, names))
        if _platform_of([dict.fromkeys(folded, "")], settings):
            return len(wanted) + 1
        return len(folded.intersection(wanted)) if wanted[0] in folded else 0

    delimiters = "\t" if settings.format == "tsv" else DELIMITERS
    if not (header := find_header(head, delimiters, known_names)):
        likeliest = find_header(head, delimiters, lambda names: min(2, sum(map(bool, names))))
        if likeliest and len(likeliest.names) > 1:
            raise _missing_column(file, settings.text_column or "text", list(likeliest.names), settings)
        with open_text(file.location, settings.encoding) as text:
            if len(text.read(len(head) + 2)) <= len(head) + 1 and text.lost_tail():
                return Layout("jsonl")  # an archive cut before its header ends: reading it reports the damage
        raise UserError(
            f"{file.name} is not Parquet, JSON or a table with a {settings.text_column or 'text'!r} column (it starts"
            f" with {head.strip()[:40]!r}); add a header line, name the column with --text-column, or leave it out"
        )
    for name, count in Counter(header.names).items():
        if count > 1 and fold_name(name) in wanted:
            raise UserError(f"{file.name} has {count} columns called {name!r}; rename all but one")
    folded = tuple(map(fold_name, header.names))  # platforms look for their names in lower case
    return Layout(
        "csv", replace(header, names=folded) if _platform_of([dict.fromkeys(folded, "")], settings) else header
    )


def _checked(layout: Layout, file: InputFile, settings: InputSettings) -> Layout:
    """Look for the named columns, and for a date that shows whether the day or the month comes first."""
    columns = Columns(settings, layout.platform, file.partition_values())
    missing = dict.fromkeys(required_columns(settings) + ([] if layout.platform else [settings.text_column or "text"]))
    if layout.header:  # a short row may lack a column that the table has
        missing = {name: None for name in missing if find(dict.fromkeys(layout.header.names), name) is MISSING}
    dates = _DateOrder(settings.date_order)
    example = None
    for count, row in enumerate(islice(_sample(file, layout, settings), _MAX_SAMPLE_ROWS), 1):
        for position, draft in columns.drafts([row]):
            if isinstance(draft, Draft):
                example = example or draft.record
                missing = {name: None for name in missing if find(draft.record, name) is MISSING}
                dates.see(draft.created_at, position)
        if count >= _SAMPLE_ROWS and not missing and not dates.undecided:
            break
    if missing and example:
        name = min(missing, key=lambda name: name != (settings.text_column or "text"))
        raise _missing_column(file, name, list(layout.header.names) if layout.header else _paths(example), settings)
    if example and isinstance(texts := example.get("text"), dict) and "0" in texts:
        raise UserError(f"{file.name} holds columns, not records; save it with to_json(orient='records')")
    if dates.doubt:
        raise UserError(f"{file.name}:{dates.doubt}")
    return replace(layout, date_order=dates.order)


class _DateOrder:
    """Settled by the first date that can be read in one way only."""

    def __init__(self, order: str) -> None:
        self.order = order
        self.undecided = False
        self.doubt: str | None = None

    def see(self, value: object, position: int) -> None:
        if self.order != "auto" or not ends_in_year(value):
            return
        if shown := order_shown_by(value):
            self.order, self.undecided, self.doubt = shown, False, None
        elif not self.doubt:
            self.undecided = True
            try:
                parse_time(value)
            except BadRecord as error:
                self.doubt = f"{position}: {error.reason}" if isinstance(error, AmbiguousDate) else None


def _paths(record: Record) -> list[str]:
    """A record's fields, and those one level down, as a user would name them."""
    paths = []
    for key, value in record.items():
        if key != ENVELOPE:
            paths += [f"{key}.{inner}" for inner in value] if isinstance(value, dict) and value else [key]
    return paths


def _missing_column(file: InputFile, column: str, present: list[str], settings: InputSettings) -> UserError:
    shown = ", ".join(repr(name[:40]) for name in present[:20]) + (", ..." if len(present) > 20 else "")
    is_text = column == (settings.text_column or "text")
    fix = "name the one that holds the posts with --text-column" if is_text else "name one of them"
    return UserError(f"{file.name} has no column {column!r}, only {shown}; {fix}")
