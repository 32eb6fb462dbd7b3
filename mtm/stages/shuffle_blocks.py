"""A task's arrays for each task of the next stage, in one file. A reader fetches only its own."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa

from mtm.storage import Location


def send(file: Location, blocks: Iterable[Sequence[np.ndarray]]) -> None:
    """Write a block for each reader in turn. All have arrays of the same types."""
    batches = map(_batch, blocks)
    first = next(batches)
    with file.create() as sink, pa.ipc.new_file(sink, first.schema) as writer:
        for batch in chain([first], batches):
            writer.write_batch(batch)


def receive(file: Location, reader: int) -> list[np.ndarray]:
    """The arrays come back flat."""
    with file.open() as source:
        return [column.values.to_numpy().copy() for column in pa.ipc.open_file(source).get_batch(reader).columns]


def _batch(arrays: Sequence[np.ndarray]) -> pa.RecordBatch:
    columns = [pa.LargeListArray.from_arrays([0, array.size], array.ravel()) for array in arrays]
    return pa.record_batch(columns, names=[str(number) for number in range(len(columns))])
