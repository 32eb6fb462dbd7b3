"""The files of an output folder."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mtm.runs.schemas import TABLES
from mtm.storage import Location

SUCCESS, MANIFEST, MODEL = "_SUCCESS", "run.json", "model"


@contextmanager
def part_writer(folder: Location, table: str, part: int | str, schema: pa.Schema | None = None) -> Iterator[Any]:
    """One file of a table. It is written even if it has no rows, so that the table has its columns."""
    name = f"part-{part:05d}.parquet" if isinstance(part, int) else f"part-{part}.parquet"
    with (
        (folder / table / name).create() as file,
        pq.ParquetWriter(file, schema or TABLES[table], compression="zstd") as writer,
    ):
        yield writer


def write_part(folder: Location, table: str, part: int | str, rows: pa.Table) -> None:
    with part_writer(folder, table, part) as writer:
        writer.write_table(rows)


def read_manifest(folder: Location) -> dict[str, Any] | None:
    """The folder's `run.json`, if it has one that mtm wrote."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        return manifest if {"format_version", "versions", "command"} <= manifest.keys() else None
    except (OSError, ValueError, AttributeError):
        return None
