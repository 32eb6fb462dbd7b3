"""Writing a table as Parquet files in a folder."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mtm.storage import Location

TIME = pa.timestamp("us", "UTC")


def part_writer(folder: Location, table: str, part: int | str, schema: pa.Schema) -> AbstractContextManager[Any]:
    """One file of a table. It is written even if it has no rows, so that the table has its columns."""
    name = f"part-{part:05d}.parquet" if isinstance(part, int) else f"part-{part}.parquet"
    return file_writer(folder / table / name, schema)


@contextmanager
def file_writer(location: Location, schema: pa.Schema) -> Iterator[Any]:
    # A dictionary of theta's shares, or their least and greatest, would take most of the time and help no reader.
    others: Any = [name for name in schema.names if name != "theta"] if "theta" in schema.names else True
    options = {"use_dictionary": others, "write_statistics": others, "write_page_checksum": True}
    with location.create() as file, pq.ParquetWriter(file, schema, compression="zstd", **options) as writer:
        yield writer


def write_part(folder: Location, table: str, part: int | str, rows: pa.Table) -> None:
    with part_writer(folder, table, part, rows.schema) as writer:
        writer.write_table(rows)
