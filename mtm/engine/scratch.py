"""Stage results and the sampler's state, as files beside the output.

Nothing lives only on an executor and no lineage grows. A retried task writes the same bytes again.
"""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar, get_type_hints

import numpy as np
import pyarrow as pa

from mtm.storage import Location

Arrays = TypeVar("Arrays")

# Posts shrink to half at the first level. The second finds only repeats, in a third of the time.
COMPACTLY, BRIEFLY = (
    pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", level), use_threads=False) for level in (1, -20)
)


def save(file: Location, value: Any) -> None:
    """Write an array, or a named tuple of arrays or of such tuples."""
    with file.create() as sink:
        np.savez(_Stream(sink), **dict(_flatten("value", value)))


def load(file: Location, kind: type[Arrays]) -> Arrays:
    # NumPy makes many small reads, and on a store each would be a request.
    with file.open() if file.is_local else io.BytesIO(file.read_bytes()) as source, np.load(source) as arrays:
        return _rebuild(arrays, "value", kind)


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
def batch_writer(
    file: Location, schema: pa.Schema, options: pa.ipc.IpcWriteOptions = COMPACTLY
) -> Iterator[pa.RecordBatchStreamWriter]:
    with file.create() as sink, pa.ipc.new_stream(sink, schema, options=options) as writer:
        yield writer


def write_batches(file: Location, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    with batch_writer(file, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def read_batches(file: Location, columns: Sequence[int] = ()) -> Iterator[pa.RecordBatch]:
    """With the numbers of some `columns`, the others are not unpacked."""
    options = pa.ipc.IpcReadOptions(use_threads=False, included_fields=list(columns))
    with file.open_stream() as source:
        yield from pa.ipc.open_stream(source, options=options)


def write_table(file: Location, table: pa.Table) -> None:
    write_batches(file, table.schema, table.to_batches())


def read_table(file: Location) -> pa.Table:
    with file.open_stream() as source:
        return pa.ipc.open_stream(source).read_all()
