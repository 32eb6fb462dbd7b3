"""Parquet files as streams of records."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mtm.engine.batching import joined
from mtm.errors import StorageFault
from mtm.read.files.stored_files import StoredFile, open_stored
from mtm.read.rows import BadRecord, Block, Record, Row
from mtm.storage import Location

BATCH_ROWS = 1024
_BATCH_BYTES, _PYTHON_OBJECT_BYTES = 2**25, 64
_BLOCK_ROWS, _BLOCK_BYTES = 25_000, 2**23
_LARGE_CHUNK_BYTES, _CAUTIOUS_ROWS = 2**28, 64
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_DAMAGE = (pa.ArrowException, OSError, UnicodeDecodeError)
_NO_DAMAGE = (StorageFault, MemoryError)  # some are among those, but a retry may pass them


def is_parquet(location: Location) -> bool:
    with open_stored(location) as file:
        return file.read(4) == b"PAR1"


def row_group_ranges(location: Location, target_bytes: int) -> list[tuple[range, int]]:
    """Runs of row groups of about `target_bytes`, with their stored sizes. Empty if the footer is damaged."""
    try:
        with open_stored(location) as file:
            metadata = pq.read_metadata(file)
    except _NO_DAMAGE:
        raise
    except _DAMAGE:
        return []
    ranges, start, size = [], 0, 0
    for index in range(metadata.num_row_groups):
        group = metadata.row_group(index)
        size += sum(group.column(column).total_compressed_size for column in range(group.num_columns))
        if size >= target_bytes or index == metadata.num_row_groups - 1:
            ranges.append((range(start, index + 1), size))
            start, size = index + 1, 0
    return ranges


def parquet_rows(
    location: Location, groups: range | None, is_wanted: Callable[[str], bool], batch_rows: int, in_blocks: bool = False
) -> Iterator[Any]:
    """Rows numbered through the whole file, with the columns whose names are wanted; or, `in_blocks`, mostly blocks."""
    with open_stored(location) as file:
        try:
            table = _open(file)
        except _NO_DAMAGE:
            raise
        except _DAMAGE as error:
            reason = f"the Parquet file is cut short or corrupt, and all of it is lost ({_brief(error)})"
            yield 1, BadRecord(reason, lost=None)
            return
        columns = list(filter(is_wanted, table.schema_arrow.names))
        end = 0
        for group in range(table.num_row_groups):
            done, end = end, end + table.metadata.row_group(group).num_rows
            if groups is not None and group not in groups:
                continue
            try:
                rows = min(batch_rows, _rows_that_fit(file, table.metadata, group, columns))
                batches = table.iter_batches(rows, [group], columns, use_threads=False)
                for batch in _joined_until_damage(batches) if in_blocks else batches:
                    yield from batch_rows_from(done + 1, batch, in_blocks)
                    done += batch.num_rows
            except _NO_DAMAGE:
                raise
            except _DAMAGE as error:
                reason = f"corrupt Parquet; rows {done + 1} to {end} are lost ({_brief(error)})"
                yield done + 1, BadRecord(reason, lost=end - done)


def _joined_until_damage(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """They are read small, so that damage costs no rows before it."""
    damage: list[Exception] = []

    def sound() -> Iterator[pa.RecordBatch]:
        try:
            yield from batches
        except _DAMAGE as error:
            damage.append(error)

    yield from joined(sound(), _BLOCK_ROWS, _BLOCK_BYTES)
    if damage:
        raise damage[0]


def _open(file: StoredFile, **options: Any) -> pq.ParquetFile:
    return pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False, coerce_int96_timestamp_unit="us", **options)


def _rows_that_fit(file: StoredFile, metadata: pq.FileMetaData, group: int, columns: list[str]) -> int:
    """How many rows to unpack at once. A column's size tells little, since it may store a repeated value once."""
    chunks, rows = metadata.row_group(group), BATCH_ROWS
    for chunk in map(chunks.column, range(chunks.num_columns)):
        path, size = chunk.path_in_schema, chunk.total_uncompressed_size
        if not chunk.num_values or not any(f"{path}.".startswith(f"{name}.") for name in columns):
            continue
        values_a_row = chunk.num_values / max(chunks.num_rows, 1)
        longest = max(size / chunk.num_values, _PYTHON_OBJECT_BYTES)
        if chunk.physical_type == "BYTE_ARRAY" and size * values_a_row * rows > _BATCH_BYTES:
            if any(encoding.endswith("DICTIONARY") for encoding in chunk.encodings):
                table = _open(file, metadata=metadata, read_dictionary=[path])
                first = next(table.iter_batches(1, [group], [path], use_threads=False))
                longest = max(longest, *map(_longest_in_dictionary, first.columns))
            if size > _LARGE_CHUNK_BYTES or "DELTA_BYTE_ARRAY" in chunk.encodings:  # long values may lie side by side
                rows = min(rows, _CAUTIOUS_ROWS)
        rows = min(rows, max(int(_BATCH_BYTES / (longest * values_a_row)), 1))
    return rows


def _longest_in_dictionary(values: pa.Array) -> int:
    if pa.types.is_dictionary(values.type):
        return pc.max(pc.binary_length(values.dictionary)).as_py() or 0
    if pa.types.is_struct(values.type):
        return max(map(_longest_in_dictionary, values.flatten()), default=0)
    return _longest_in_dictionary(values.values) if hasattr(values, "values") else 0


def batch_rows_from(first: int, batch: pa.RecordBatch, in_blocks: bool) -> Iterator[Any]:
    """Its rows, numbered from `first`; or, `in_blocks`, one block if all its values are sound."""

    def rows(places: np.ndarray) -> Iterator[Row]:
        for some in np.split(places, range(BATCH_ROWS, len(places), BATCH_ROWS)):
            own = batch.slice(some[0], len(some)) if len(places) == len(batch) else columns.take(some)
            yield from zip((first + some).tolist(), batch_records(own), strict=True)

    if not len(batch):
        return iter(())
    if in_blocks and len(set(batch.schema.names)) == batch.num_columns > 0:
        with suppress(pa.ArrowInvalid, pa.ArrowCapacityError):
            batch.validate(full=True)
            columns = pa.record_batch(list(map(_with_plain_strings, batch.columns)), batch.schema.names)
            return iter([Block(columns, first + np.arange(len(batch)), rows)])
    return rows(np.arange(len(batch)))


def _with_plain_strings(column: pa.Array) -> pa.Array:
    """pandas and Polars store theirs as other types."""
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    return column.cast(pa.string()) if kind in (pa.string(), pa.large_string(), pa.string_view()) else column


def batch_records(batch: pa.RecordBatch) -> list[Record | BadRecord]:
    """Python values for each row. One that has none, such as a string that is no UTF-8, costs only its row."""
    try:
        rows = zip(*map(column_values, batch.columns), strict=True) if batch.num_columns else [()] * batch.num_rows
        return list(map(dict, map(zip, repeat(batch.schema.names), rows)))
    except (ValueError, OverflowError) as error:
        if batch.num_rows == 1:
            return [BadRecord(f"a value cannot be read ({_brief(error)})")]
        half = batch.num_rows // 2
        return batch_records(batch.slice(0, half)) + batch_records(batch.slice(half))


def column_values(column: pa.Array) -> list[Any]:
    if not pa.types.is_timestamp(column.type) and not pa.types.is_date(column.type):
        return column.to_pylist()
    try:
        if getattr(column.type, "tz", None) != "UTC":
            return column.to_pylist()
        # Arrow would look the zone up again for each value.
        counts = column.cast(pa.timestamp("us", "UTC")).cast(pa.int64()).to_pylist()
        return [None if count is None else _EPOCH + _MICROSECOND * count for count in counts]
    except (ValueError, OverflowError):  # one has nanoseconds, or lies too far off
        return list(map(_time, column))


def _time(value: pa.Scalar) -> Any:
    try:
        return value.as_py()
    except (ValueError, OverflowError):
        return f"out of range ({value.value})"


def _brief(error: Exception) -> str:
    return " ".join(str(error).split())[:120]
