"""Reading a split into posts, rejects, and the tallies that say what else was met or lost."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa

from mtm.config.input import InputSettings
from mtm.errors import NoPosts, UserError
from mtm.logs import log
from mtm.read.detect.containers import DetectedFile, detect_files
from mtm.read.detect.layout import Layout, read_rows
from mtm.read.files.changes import check_unchanged
from mtm.read.files.input_file import InputFile
from mtm.read.files.splits import Split
from mtm.read.planning import plan_splits
from mtm.read.platforms.exports import export_of, is_expected, is_media
from mtm.read.platforms.mapping import FieldMapper
from mtm.read.platforms.x_archive import is_long_texts, with_long_texts
from mtm.read.records import tallies
from mtm.read.records.builder import PostBuilder
from mtm.read.records.columns import column_filter, named_columns
from mtm.read.records.posts import Outcome, Post, RawPostRow, Tally, to_batches
from mtm.read.records.tallies import Tallies
from mtm.read.records.window import Window
from mtm.read.rows import BadRecord, Block, Reject, Row

_FEWEST_IN_BULK = 200  # fewer rows are read sooner one by one


def read_inputs(
    inputs: Sequence[str], settings: InputSettings, tallies: Tallies | None = None
) -> Iterator[Post | Reject]:
    """All splits in this process, with no engine. What else is met is added to `tallies`, and logged at the end."""
    tallies = Tallies() if tallies is None else tallies
    for split in plan_splits(inputs, settings):
        for record in read_split(split, settings):
            if isinstance(record, Tally):
                tallies.add(record)
            else:
                yield record
    for warning in tallies.warnings():
        log.warning("%s", warning)


def read_batches(split: Split, settings: InputSettings) -> Iterator[pa.RecordBatch]:
    """`read_split` as bounded batches of RECORD_SCHEMA, for which plain tables are read in blocks."""
    window = Window.of(settings)
    is_bordering = window and window.borders(split.source)
    return to_batches(read_split(split, settings) if is_bordering else _read_split(split, settings, True))


def read_split(split: Split, settings: InputSettings) -> Iterator[Outcome]:
    """A split's records in order. A file that is no source of posts at all is one Reject."""
    window, outcomes = Window.of(settings), _read_split(split, settings, False)
    return window.strays(outcomes) if window and window.borders(split.source) else outcomes


def suits_blocks(layout: Layout, settings: InputSettings) -> bool:
    """Whether a post's fields are simply columns."""
    is_plain = not (layout.platform or layout.is_wrapped or layout.is_assigned)
    has_paths = any("." in column for column in named_columns(settings).values())
    return is_plain and not (has_paths or settings.repair_text or settings.token_tags_column)


def _read_split(split: Split, settings: InputSettings, in_blocks: bool) -> Iterator[Any]:
    """Outcomes, and `in_blocks` also batches of them."""
    source, records, is_text = split.source, 0, False
    exports, workbooks, without_posts = set(source.exports), set(), []
    for detected in detect_files(source, settings):
        count = 0
        if isinstance(detected.layout, Layout):
            own = split if detected.file is source else None
            count = yield from _read_file(detected, detected.layout, own, in_blocks)
            exports.update(filter(None, [export_of(detected.layout.platform)]))
            is_text = detected.file is source
        if count:
            records += count
            workbooks.add(detected.workbook)
        elif not (split.lines and isinstance(detected.layout, Layout)):  # they may be blank ones of a full file
            without_posts.append(detected)
    # Only now is it known what kind of archive or workbook they were in.
    for detected in without_posts:
        if "x-archive" in exports and is_long_texts(detected.file.name):  # they were read with their tweets
            continue
        name, is_whole = detected.file.name, isinstance(detected.layout, NoPosts | Layout)
        is_beside_posts = (
            detected.workbook in workbooks if detected.workbook else is_media(name) and detected.file is not source
        )
        is_extra = (is_whole and is_beside_posts) or is_expected(detected.workbook or name, exports, is_whole)
        yield from _without_posts(detected, is_extra, records if detected.file is source else 0)
    check_unchanged(source, may_grow=is_text)


def posts_in(rows: Iterable[Row | Block], file: InputFile, layout: Layout, settings: InputSettings) -> Iterator[Any]:
    """Outcomes, and batches of them for the blocks."""
    return _in_window(_posts(rows, layout.mapper(settings, file), _builder(file, layout, settings)), file, settings)


def _posts(rows: Iterable[Any], mapper: FieldMapper, builder: PostBuilder) -> Iterator[Any]:
    for kind, run in groupby(rows, type):
        if kind is Block:
            for block in run:
                yield from _posts_of_block(block, mapper, builder)
        else:
            yield from builder.posts(mapper.raw_posts(run))
    yield from builder.tallies()


def _posts_of_block(block: Block, mapper: FieldMapper, builder: PostBuilder) -> Iterable[Any]:
    def raw_posts(places: np.ndarray) -> Iterator[RawPostRow]:
        return mapper.raw_posts(block.rows(places))

    size, before = len(block.positions), mapper.rows
    raw = mapper.raw_columns(block) if size >= _FEWEST_IN_BULK else None
    if raw is None or (batch := builder.block(raw, block.positions, raw_posts)) is None:
        return builder.posts(raw_posts(np.arange(size)))
    mapper.rows = before + size
    return [batch]


def _builder(file: InputFile, layout: Layout, settings: InputSettings) -> PostBuilder:
    needs_time = (window := Window.of(settings)) is not None and window.in_folder_of(file) != "all"
    return PostBuilder(file.name, settings, layout.date_order, layout.platform is None, needs_time)


def _in_window(records: Iterator[Any], file: InputFile, settings: InputSettings) -> Iterator[Any]:
    return window.select(records, file) if (window := Window.of(settings)) else records


def _read_file(
    detected: DetectedFile, layout: Layout, split: Split | None, in_blocks: bool
) -> Generator[Any, None, int]:
    """Returns the number of its rows, or of its records if they are more. `split` says how much of the file to read."""
    file, settings, split = detected.file, detected.settings, split or Split(detected.file, detected.file.size)
    wanted = None if layout.platform or layout.is_wrapped else column_filter(settings)
    in_blocks = in_blocks and suits_blocks(layout, settings)
    rows = read_rows(file, layout, settings.encoding, wanted, split.row_groups, lines=split.lines, in_blocks=in_blocks)
    if layout.is_assigned:
        rows = with_long_texts(rows, file, settings.encoding)
    mapper, builder = layout.mapper(settings, file), _builder(file, layout, settings)
    yield from _in_window(_posts(rows, mapper, builder), file, settings)
    yield from (Tally(file.name, 1, *note) for note in layout.notes)
    if mapper.finder.passed_over:
        yield Tally(file.name, mapper.finder.passed_over, tallies.BESIDE_POSTS)
    if None in mapper.losses:
        yield from _cut(file.name, split.size, builder.records)
    elif builder.records:
        yield Tally(file.name, split.size, tallies.STORED_BYTES)
    elif mapper.rows and not split.lines:
        yield Tally(file.name, 1, tallies.PASSED_OVER)
    # Where a line is a page of posts, a bad one has lost about as many as the others hold.
    bad, more = mapper.losses.total(), sum((size or 1) - 1 for size in mapper.losses.elements())
    per_row = (builder.records - bad) / max(mapper.rows - bad, 1)
    if lost := more + round(bad * max(per_row - 1, 0)):
        yield Tally(file.name, lost, tallies.LOST_RECORDS)
    return max(mapper.rows, builder.records)


def _without_posts(detected: DetectedFile, is_extra: bool, records: int) -> Iterator[Outcome]:
    """`is_extra` files may be expected beside an export's or a workbook's posts. A cut archive gave `records`."""
    name, problem = detected.file.name, detected.layout
    if isinstance(problem, Layout):
        if not is_extra and problem.kind != "parquet":  # Spark writes empty parts as a matter of course
            yield Tally(name, 1, tallies.EMPTY_FILES)
    elif is_extra:
        yield Tally(name, 1, tallies.PASSED_OVER)
    else:
        reject = BadRecord(f"the whole file is unread: {problem}") if isinstance(problem, UserError) else problem
        yield reject.at(name, 1)
        yield from _cut(name, detected.file.size, max(records, 1))


def _cut(name: str, size: int, records: int) -> Iterator[Tally]:
    yield Tally(name, size, tallies.CUT_BYTES)
    yield Tally(name, records, tallies.CUT_RECORDS)
