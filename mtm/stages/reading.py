"""Files to records. The readers run in the tasks."""

import heapq
from collections.abc import Sequence
from functools import partial

from mtm.config.input import InputSettings
from mtm.engine.base import Batches, Engine, Rows
from mtm.read.records import RECORD_SCHEMA
from mtm.read.splits import Split, read_batches

_BYTES_PER_TASK = 16 * 2**20
_BYTES_FOR_ALL_CORES = 2**16


def count_partitions(engine: Engine, splits: Sequence[Split]) -> int:
    """Enough to use every core, however few the files. No result depends on it."""
    size = sum(split.size for split in splits)
    return max(min(engine.cores, size // _BYTES_FOR_ALL_CORES + 1), size // _BYTES_PER_TASK)


def read_records(engine: Engine, splits: Sequence[Split], settings: InputSettings) -> Rows:
    tasks = min(len(splits), count_partitions(engine, splits))
    bundles: list[list[Split]] = [[] for _ in range(tasks)]
    loads = [(0, task) for task in range(tasks)]
    for split in sorted(splits, key=lambda split: -split.size):
        load, task = loads[0]
        bundles[task].append(split)
        heapq.heapreplace(loads, (load + split.size + 1, task))
    return engine.rows(partial(_read, bundles, settings), tasks, RECORD_SCHEMA)


def _read(bundles: list[list[Split]], settings: InputSettings, task: int) -> Batches:
    for split in bundles[task]:
        yield from read_batches(split, settings)
