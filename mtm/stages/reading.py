"""Files to a DataFrame of records. The readers run on the executors."""

import heapq
from collections.abc import Sequence
from functools import partial

from pyspark.sql import DataFrame, SparkSession

from mtm.config.input import InputSettings
from mtm.engine.spark.tasks import Batches, rows_from_tasks
from mtm.read.posts import Split, read_batches
from mtm.read.records import RECORD_SCHEMA

_BYTES_PER_TASK = 16 * 2**20
_BYTES_FOR_ALL_CORES = 2**16


def count_partitions(spark: SparkSession, splits: Sequence[Split]) -> int:
    """Enough to use every core, however few the files. No result depends on it."""
    size = sum(split.size for split in splits)
    return max(min(spark.sparkContext.defaultParallelism, size // _BYTES_FOR_ALL_CORES + 1), size // _BYTES_PER_TASK)


def read_records(spark: SparkSession, splits: Sequence[Split], settings: InputSettings) -> DataFrame:
    tasks = min(len(splits), count_partitions(spark, splits))
    bundles: list[list[Split]] = [[] for _ in range(tasks)]
    loads = [(0, task) for task in range(tasks)]
    for split in sorted(splits, key=lambda split: -split.size):
        load, task = loads[0]
        bundles[task].append(split)
        heapq.heapreplace(loads, (load + split.size + 1, task))
    return rows_from_tasks(spark, partial(_read, bundles, settings), tasks, RECORD_SCHEMA)


def _read(bundles: list[list[Split]], settings: InputSettings, task: int) -> Batches:
    for split in bundles[task]:
        yield from read_batches(split, settings)
