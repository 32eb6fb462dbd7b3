"""Refusing, before sampling, a job whose Python processes cannot fit."""

import math
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

from mtm.engine.spark.tasks import run_tasks
from mtm.errors import NoRoom
from mtm.progress import log
from mtm.sampler.memory import Memory

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_OVERHEAD_FACTORS = {"yarn": 0.1, "k8s": 0.4}  # Spark's defaults for Python jobs
_LEAST_OVERHEAD = 384 * 2**20
_FEWER_CELLS = "lower --topics or vocabulary.max_words"


def check_memory(spark: SparkSession, needed: Memory, tasks: int, enforce: bool) -> dict[str, int]:
    """Returns the estimates in MB, for run.json."""
    context = spark.sparkContext
    if str(context.master).startswith("local"):
        cores, room, more = context.defaultParallelism, machine_memory(), "use fewer cores with --master local[N]"
    else:
        cores, room, more = _executor(spark)
    executor = needed.task * min(max(cores // int(context.getConf().get("spark.task.cpus", "1")), 1), tasks)
    log.info(f"Python will need about {_size(needed.driver)} on the driver and {_size(executor)} on an executor")
    smaller = _FEWER_CELLS if 2 * needed.task_for_words > needed.task else "raise --shards"
    for place, wanted, there, mend in (
        ("the driver", needed.driver, machine_memory(), f"{_FEWER_CELLS}, or give it more memory"),
        ("an executor", executor, room, f"{smaller}, or {more}"),
    ):
        if enforce and wanted > there:
            raise NoRoom(
                f"Python would need about {_size(wanted)} on {place}, and has {_size(there)}: {mend} "
                "(sampler.check_memory=false tries all the same)"
            )
    return {"driver": math.ceil(needed.driver / 2**20), "executor": math.ceil(executor / 2**20)}


def machine_memory() -> int:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no such limit, or "max"
            memory = min(memory, int(Path(file).read_text()))
    return memory


def _executor(spark: SparkSession) -> tuple[int, int, str]:
    """An executor's cores, the bytes that its Python workers share, and how to give them more."""
    context = spark.sparkContext
    settings = dict(context.getConf().getAll())
    cores = int(settings.get("spark.executor.cores", 0))
    if allowance := python_allowance(str(context.master), settings, context._jvm):
        return cores or 1, allowance[0], f"raise {allowance[1]} or lower spark.executor.cores"
    [(all_cores, memory)] = run_tasks(spark, lambda _: (os.cpu_count() or 1, machine_memory()), 1)
    return cores or all_cores, memory, "lower spark.executor.cores"


def python_allowance(master: str, settings: dict[str, str], jvm: Any) -> tuple[int, str] | None:
    """The bytes that Spark leaves to an executor's Python workers, and the setting for it; None if it sets no limit."""

    def size(key: str, default: str = "0") -> int:
        return jvm.org.apache.spark.network.util.JavaUtils.byteStringAsMb(settings.get(key, default)) << 20

    if own := size("spark.executor.pyspark.memory"):
        return own, "spark.executor.pyspark.memory"
    if not (factor := _OVERHEAD_FACTORS.get(master.partition(":")[0])):
        return None
    share = float(settings.get("spark.executor.memoryOverheadFactor", factor)) * size("spark.executor.memory", "1g")
    return size("spark.executor.memoryOverhead") or max(int(share), _LEAST_OVERHEAD), "spark.executor.memoryOverhead"


def _size(size: int) -> str:
    return f"{size / 2**30:,.1f} GB"
