"""What a task needs to do relational work on its partition: hashes of columns, sorted runs, and a second pass."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.engine.base import Batches, Key
from mtm.engine.scratch import BRIEFLY
from mtm.engine.strings import chain_hashes

_SEED = 42
_HELD_BYTES = 96 * 2**20


def hash_rows(*columns: pa.Array, seed: int = _SEED) -> np.ndarray:
    """An int64 for each row of strings or lists of strings. It equals Spark's `xxhash64`, which skips nulls."""
    hashes = np.full(len(columns[0]), seed, np.uint64)
    for column in columns:
        rows = np.arange(len(column))
        if pa.types.is_list(column.type):
            rows, column = np.repeat(rows, pc.list_value_length(column).fill_null(0)), column.flatten()
        chain_hashes(column, rows, hashes)
    return hashes.view(np.int64)


def hash_columns(names: Sequence[str], batch: pa.RecordBatch) -> np.ndarray:
    return hash_rows(*(batch[name] for name in names))


def ascending(*names: str) -> list[tuple[str, str]]:
    return [(name, "ascending") for name in names]


def run_starts(table: pa.Table, *names: str) -> np.ndarray:
    """For each row of a sorted table, the first row with the same values in these columns. Null equals null."""
    differs = np.zeros(len(table), bool)
    for name in names if len(table) else ():
        above, below = table[name][:-1], table[name][1:]
        differs[1:] |= np.asarray(pc.coalesce(pc.not_equal(above, below), pc.xor(above.is_null(), below.is_null())))
    return np.maximum.accumulate(np.arange(len(table)) * differs)


def run_ranks(table: pa.Table, *names: str) -> np.ndarray:
    """Each row's place in its run, from 0."""
    return np.arange(len(table)) - run_starts(table, *names)


def add_columns(
    batches: Batches,
    group_of: Key,
    keys_of: Callable[[pa.RecordBatch], pa.RecordBatch],
    decide: Callable[[pa.Table], pa.Table],
) -> Iterator[tuple[pa.RecordBatch, pa.RecordBatch]]:
    """Each batch with new columns that depend on the other rows of a group, as a window function's do.

    `group_of` gives a hash that the rows of a group share. Most rows are alone with theirs, and get nulls. `decide`
    gets the keys of the others, each with a number as `row`, and returns the new columns and `row` in any order. Past a
    size only the keys are held in memory, so a million copies of a long text cost no more than those of a short one.
    """
    hashes = []
    with _spool() as (write, read):
        for batch in filter(len, batches):
            hashes.append(group_of(batch))
            write(batch)
        if not hashes:
            return
        masks = np.split(_are_repeated(np.concatenate(hashes)), np.cumsum(list(map(len, hashes[:-1]))).astype(int))
        hashes.clear()
        table = pa.Table.from_batches(keys_of(batch.filter(mask)) for batch, mask in zip(read(), masks, strict=True))
        table = decide(table.append_column("row", pa.array(np.arange(len(table))))).sort_by("row").drop_columns("row")
        start = 0
        for batch, mask in zip(read(), masks, strict=True):
            places = pa.array(np.cumsum(mask) - 1, mask=~mask)
            own, start = table.slice(start, mask.sum()), start + mask.sum()
            yield batch, pa.concat_batches(own.take(places).to_batches())


def _are_repeated(hashes: np.ndarray) -> np.ndarray:
    ordered = np.sort(hashes)
    return np.asarray(pc.is_in(hashes, pa.array(ordered[1:].compress(ordered[1:] == ordered[:-1])).unique()))


def with_columns(batch: pa.RecordBatch, schema: pa.Schema, **columns: pa.Array) -> pa.RecordBatch:
    """A batch of this schema, from these columns and the batch's others."""
    return pa.record_batch([columns[name] if name in columns else batch[name] for name in schema.names], schema=schema)


@contextmanager
def _spool() -> Iterator[tuple[Callable[[pa.RecordBatch], None], Callable[[], Batches]]]:
    """Functions that keep batches, past a size on the task's own disk, and that then read them, any number of times."""
    held: list[pa.RecordBatch] = []
    writers: list[pa.RecordBatchStreamWriter] = []
    size = 0
    with tempfile.SpooledTemporaryFile(1) as file:  # which makes no file until it is needed

        def write(batch: pa.RecordBatch) -> None:
            nonlocal size
            if (size := size + batch.get_total_buffer_size()) <= _HELD_BYTES:
                held.append(batch)
                return
            if not writers:
                writers.append(pa.ipc.new_stream(file, batch.schema, options=BRIEFLY))
            writers[0].write_batch(batch)

        def read() -> Batches:
            yield from held
            if writers:
                file.seek(0)
                yield from pa.ipc.open_stream(file)

        yield write, read
