"""Cutting rows up for a shuffle, and joining them again after it."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from mtm.engine.base import BATCH_ROWS, Batches, Key

_BATCH_BYTES = 2**25


def by_partition(batches: Batches, key: Key, partitions: int) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Runs of rows that each go to one partition."""
    for batch in joined(batches, BATCH_ROWS * partitions):
        targets = key(batch) % partitions
        targets = targets.astype(np.min_scalar_type(partitions))  # NumPy sorts small integers in linear time
        batch, start = batch.take(np.argsort(targets, kind="stable")), 0
        for target, size in enumerate(np.bincount(targets).tolist()):
            for first in range(0, size, BATCH_ROWS):
                yield target, batch.slice(start + first, min(size - first, BATCH_ROWS))
            start += size


def joined(batches: Iterable[pa.RecordBatch], most_rows: int = BATCH_ROWS, most_bytes: int = _BATCH_BYTES) -> Batches:
    """Small batches joined into larger ones, and empty ones left out."""
    held: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in filter(len, batches):
        more = batch.nbytes
        if held and (rows + len(batch) > most_rows or size + more > most_bytes):
            yield _as_one(held)
            held, rows, size = [], 0, 0
        held.append(batch)
        rows, size = rows + len(batch), size + more
    if held:
        yield _as_one(held)


def _as_one(batches: list[pa.RecordBatch]) -> pa.RecordBatch:
    return pa.concat_batches(batches) if len(batches) > 1 else batches[0]
