"""Writing an output folder. Results are staged inside it, and `_SUCCESS` comes last."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mtm.errors import UserError
from mtm.runs.schemas import TABLES
from mtm.storage import Location

SUCCESS, MANIFEST, MODEL = "_SUCCESS", "run.json", "model"
WORK = "_mtm_work"  # its name also shows that mtm owns an unfinished folder
_OWN_NAMES = (SUCCESS, MANIFEST, MODEL, *TABLES)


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


@dataclass(frozen=True)
class Output:
    folder: Location

    @classmethod
    def check(cls, location: str, overwrite: bool) -> "Output":
        """Refuse a folder that exists, unless it is empty, or is mtm's and may be overwritten."""
        folder = Location.of(location)
        if folder.exists() and not folder.is_folder():
            raise UserError(f"the output {location} exists and is a file: choose another --output")
        names = {child.name for child in folder.children()} if folder.exists() else set()
        if names and not (WORK in names or read_manifest(folder)):
            raise UserError(f"the output {location} exists and is not mtm's: choose another --output")
        if names and not overwrite:
            raise UserError(f"the output {location} exists: choose another --output, or pass --overwrite")
        return cls(folder)

    @property
    def work(self) -> Location:
        return self.folder / WORK

    @property
    def staged(self) -> Location:
        return self.work / "staged"

    @contextmanager
    def building(self) -> Iterator[None]:
        """A failure leaves the folder as it was found, so the same command can be run again."""
        existed = self.folder.exists()
        try:
            self.work.delete()
            (self.work / "started").write_bytes(b"")
        except OSError as error:
            raise UserError(f"cannot write to {self.folder} ({error}): choose another --output") from None
        try:
            yield
        except BaseException:
            (self.work if existed else self.folder).delete()
            raise
        self._publish()

    def write_manifest(self, manifest: dict[str, Any]) -> None:
        (self.staged / MANIFEST).write_bytes(json.dumps(manifest, indent=2, ensure_ascii=False).encode() + b"\n")

    def _publish(self) -> None:
        for name in _OWN_NAMES:
            (self.folder / name).delete()
        for child in self.staged.children():
            child.move_to(self.folder / child.name)
        self.work.delete()
        (self.folder / SUCCESS).write_bytes(b"")


def read_manifest(folder: Location) -> dict[str, Any] | None:
    """The folder's `run.json`, if it has one that mtm wrote."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        return manifest if {"format_version", "versions", "command"} <= manifest.keys() else None
    except (OSError, ValueError, AttributeError):
        return None
