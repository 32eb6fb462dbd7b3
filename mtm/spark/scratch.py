"""Stage results and the sampler's state, as files beside the output.

Nothing lives only on an executor and no lineage grows. A retried task writes the same bytes again.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar, get_type_hints

import numpy as np
import pyarrow as pa

from mtm.storage import Location

Arrays = TypeVar("Arrays")


def save(file: Location, value: Any) -> None:
    """Write a named tuple of arrays, or of such tuples."""
    send(file, {0: value})


def load(file: Location, kind: type[Arrays]) -> Arrays:
    letter = receive(file, 0, kind)
    assert letter is not None
    return letter


def send(file: Location, letters: Mapping[int, Any]) -> None:
    """Write a named tuple of arrays for each of some shards. Each reads only its own part of the file."""
    arrays = dict(pair for to, value in letters.items() for pair in _flatten(str(to), value))
    with file.create() as sink:
        # zipfile cannot read an empty archive through an Arrow file.
        np.savez(_Stream(sink), **(arrays or {"nothing": np.zeros(0)}))


def receive(file: Location, shard: int, kind: type[Arrays]) -> Arrays | None:
    with file.open() as source, np.load(source) as arrays:
        if not any(name.partition(".")[0] == str(shard) for name in arrays.files):
            return None
        return _rebuild(arrays, str(shard), kind)


def _flatten(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, tuple):
        for field, part in zip(value._fields, value, strict=True):  # type: ignore[attr-defined]
            yield from _flatten(f"{name}.{field}", part)
    else:
        yield name, value


def _rebuild(arrays: Mapping[str, np.ndarray], name: str, kind: Any) -> Any:
    if name in arrays:
        array = arrays[name]
        return array if array.ndim else array[()]
    return kind(*(_rebuild(arrays, f"{name}.{field}", part) for field, part in get_type_hints(kind).items()))


class _Stream:
    """Tells zipfile that the sink cannot seek."""

    def __init__(self, sink: pa.NativeFile) -> None:
        self.write, self.flush, self.read = sink.write, sink.flush, None


@contextmanager
def batch_writer(file: Location, schema: pa.Schema) -> Iterator[pa.RecordBatchStreamWriter]:
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with file.create() as sink, pa.ipc.new_stream(sink, schema, options=options) as writer:
        yield writer


def write_batches(file: Location, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    with batch_writer(file, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def read_batches(file: Location) -> Iterator[pa.RecordBatch]:
    with file.open() as source:
        yield from pa.ipc.open_stream(source)


def write_table(file: Location, table: pa.Table) -> None:
    write_batches(file, table.schema, table.to_batches())


def read_table(file: Location) -> pa.Table:
    with file.open() as source:
        return pa.ipc.open_stream(source).read_all()
