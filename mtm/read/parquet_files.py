"""Parquet files as streams of records."""

from collections.abc import Collection, Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from mtm.errors import StorageFault
from mtm.read.fields import fold_name
from mtm.read.records import BadRecord, Record, Row
from mtm.read.stored_files import open_stored
from mtm.storage import Location

BATCH_ROWS = 1024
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
    location: Location, groups: range | None, wanted: Collection[str] | None, batch_rows: int
) -> Iterator[Row]:
    """Rows numbered through the whole file, with the columns whose folded names are `wanted`, or with all."""
    with open_stored(location) as file:
        try:
            table = pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False, coerce_int96_timestamp_unit="us")
        except _NO_DAMAGE:
            raise
        except _DAMAGE as error:
            yield 1, BadRecord(f"the Parquet file is cut short or corrupt, and all of it is lost ({_brief(error)})")
            return
        columns = [name for name in table.schema_arrow.names if wanted is None or fold_name(name) in wanted]
        end = 0
        for group in range(table.num_row_groups):
            done, end = end, end + table.metadata.row_group(group).num_rows
            if groups is not None and group not in groups:
                continue
            try:
                for batch in table.iter_batches(batch_rows, [group], columns, use_threads=False):
                    yield from enumerate(batch_records(batch), done + 1)
                    done += batch.num_rows
            except _NO_DAMAGE:
                raise
            except _DAMAGE as error:
                yield done + 1, BadRecord(f"corrupt Parquet; rows {done + 1} to {end} are lost ({_brief(error)})")


def batch_records(batch: pa.RecordBatch) -> list[Record | BadRecord]:
    """Python values for each row. One that has none, such as a date in the year 50,000, costs only its row."""
    try:
        return batch.to_pylist()
    except (ValueError, OverflowError) as error:
        if batch.num_rows == 1:
            return [BadRecord(f"a value cannot be read ({_brief(error)})")]
        half = batch.num_rows // 2
        return batch_records(batch.slice(0, half)) + batch_records(batch.slice(half))


def _brief(error: Exception) -> str:
    return " ".join(str(error).split())[:120]
