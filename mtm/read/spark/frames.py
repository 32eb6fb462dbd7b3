"""A user's DataFrame as a source of posts. Its rows are read as those of a Parquet file would be."""

from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from mtm.config.input import InputSettings
from mtm.engine.base import Batches, Step
from mtm.engine.spark.engine import SparkEngine, SparkRows
from mtm.errors import UserError
from mtm.read.detect.layout import Layout
from mtm.read.files.input_file import InputFile
from mtm.read.formats.parquet_files import batch_rows_from
from mtm.read.platforms import check_format
from mtm.read.reader import posts_in, suits_blocks
from mtm.read.records.columns import column_filter, required_columns, table_columns
from mtm.read.records.posts import RECORD_SCHEMA, to_batches
from mtm.read.rows import FRAME_PART, Block, Row
from mtm.read.spark.columns import find_column, named
from mtm.storage import Location

_POSTS_PER_TASK, _POSTS_FOR_ALL_CORES = 200_000, 500


def require_columns(frame: DataFrame, paths: Sequence[str]) -> None:
    for path in paths:
        if find_column(frame, path) is None:
            raise UserError(f"the DataFrame has no column {path}, only {', '.join(frame.columns)}: name the right one")


def check_frame(frame: DataFrame, settings: InputSettings) -> None:
    check_format(settings)
    if frame.isStreaming:
        raise UserError("topics cannot be fitted on a stream: fit on a batch DataFrame, and transform the stream")
    require_columns(frame, [table_columns(settings)[0], *required_columns(settings)])


def count_frame_partitions(engine: SparkEngine, posts: int) -> int:
    return max(min(engine.cores, posts // _POSTS_FOR_ALL_CORES + 1), posts // _POSTS_PER_TASK)


def frame_records(engine: SparkEngine, frame: DataFrame, settings: InputSettings) -> SparkRows:
    """Their partitions are the DataFrame's own, whose number is unknown: group them before all else."""
    return SparkRows(engine, frame.select(wanted_row(frame, settings)), row_reader(settings), 0, RECORD_SCHEMA)


def wanted_row(frame: DataFrame, settings: InputSettings) -> Column:
    return as_row(list(filter(column_filter(settings), frame.columns)))


def as_row(columns: Sequence[str]) -> Column:
    """One struct, since mapInArrow takes a dot in a column's name for a path."""
    return F.struct(*map(named, columns)).alias("row")


def row_reader(settings: InputSettings) -> Step:
    """From batches with the column `row` to records."""
    return partial(_read, settings)


def _read(settings: InputSettings, number: int, batches: Batches) -> Batches:
    source = InputFile(f"{FRAME_PART} {number}", Location.of("/"), 0)
    # A partition's number is no part of a post's identity.
    settings = settings.model_copy(update={"prefix_ids": False})
    layout = Layout("parquet", date_order=settings.date_order)
    return to_batches(posts_in(_numbered(batches, suits_blocks(layout, settings)), source, layout, settings))


def _numbered(batches: Batches, in_blocks: bool) -> Iterator[Row | Block]:
    first = 1
    for batch in batches:
        yield from batch_rows_from(first, pa.RecordBatch.from_struct_array(batch["row"]), in_blocks)
        first += len(batch)
