"""The few ways in which mtm runs work on Spark."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from mtm.corpus.sparse_counts import Sums, add_sums

Result = TypeVar("Result")
Batches = Iterator[pa.RecordBatch]

_MOST_SUMS_AT_ONCE = 32
_TRIES_PER_PARTITION = 50
_RESULT = pa.schema([("result", pa.binary())])


def run_tasks(spark: SparkSession, task: Callable[[int], Result], count: int) -> list[Result]:
    """task(0) to task(count - 1), for small results."""
    return spark.sparkContext.parallelize(range(count), count).map(task).collect()


def sum_tasks(spark: SparkSession, task: Callable[[int], Sums], count: int) -> Sums:
    return reduce_tasks(spark, task, count, add_sums, _MOST_SUMS_AT_ONCE)


def reduce_tasks(
    spark: SparkSession, task: Callable[[int], Result], count: int, merge: Callable[[Result, Result], Result], fan: int
) -> Result:
    """The results merged by a tree, in which no process takes more than about `fan`. Each level costs a stage."""
    depth = next(depth for depth in range(1, count + 1) if fan**depth >= count)
    return spark.sparkContext.parallelize(range(count), count).map(task).treeReduce(merge, depth)


def rows_from_tasks(
    spark: SparkSession, task: Callable[[int], Iterable[pa.RecordBatch]], count: int, schema: pa.Schema
) -> DataFrame:
    return spark.range(count, numPartitions=count).mapInArrow(partial(_produce, task), from_arrow_schema(schema))


def consume_partitions(
    rows: DataFrame, task: Callable[[int, Batches], Result], schema: pa.Schema, count: int = 0
) -> list[Result]:
    """task(partition number, its rows) for each partition, for small results. The first `count` run even if empty."""
    pickled = rows.select(*schema.names).mapInArrow(partial(_consume, task, schema), from_arrow_schema(_RESULT))
    results = dict(pickle.loads(row.result) for row in pickled.collect())
    # Spark drops the partitions of a shuffle that has no rows, and some versions skip any empty partition.
    return [
        results[number] if number in results else task(number, iter(())) for number in sorted({*results, *range(count)})
    ]


def partition_keys(spark: SparkSession, count: int) -> np.ndarray:
    """For each of `count` partitions, a number that `repartition` sends there."""
    numbers = spark.range(count * _TRIES_PER_PARTITION, numPartitions=1)
    keys = numbers.groupBy(F.pmod(F.hash("id"), F.lit(count))).agg(F.min("id")).collect()
    assert len(keys) == count
    return np.array([key for _, key in sorted(keys)], np.int64)


def collect_table(rows: DataFrame, schema: pa.Schema) -> pa.Table:
    """Rows whose number is bounded by the settings, not by the posts."""
    tables = consume_partitions(rows, partial(_to_table, schema), schema)
    return pa.concat_tables([schema.empty_table(), *tables])


def _to_table(schema: pa.Schema, _: int, batches: Batches) -> pa.Table:
    return pa.Table.from_batches(batches, schema)


def _produce(task: Callable[[int], Iterable[pa.RecordBatch]], numbers: Batches) -> Batches:
    for batch in numbers:
        for number in batch["id"].to_pylist():
            yield from task(number)


def _consume(task: Callable[[int, Batches], Any], schema: pa.Schema, batches: Batches) -> Batches:
    context = TaskContext.get()
    assert context is not None
    number = context.partitionId()
    result = task(number, (batch.cast(schema) for batch in batches))
    yield pa.record_batch([[pickle.dumps((number, result))]], schema=_RESULT)
