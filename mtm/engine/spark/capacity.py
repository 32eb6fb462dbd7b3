"""The cores and the memory that Spark gives to an executor's Python workers."""

import os
import re
from collections.abc import Callable

from mtm.engine.base import Capacity, Engine
from mtm.engine.memory import machine_memory

Settings = Callable[[str, str], str | None]  # a setting's value, given its key and a default

_OVERHEAD_FACTORS = {"yarn": 0.1, "k8s": 0.4}  # Spark's defaults for Python jobs
_LEAST_OVERHEAD = 384 * 2**20


def executor_capacity(engine: Engine, setting: Settings) -> Capacity:
    master, cores = str(setting("spark.master", "")), int(setting("spark.executor.cores", "0") or 0)
    if allowance := python_allowance(master, setting):
        cores, memory, advice = cores or 1, allowance[0], f"raise {allowance[1]} or lower spark.executor.cores"
    else:
        [(all_cores, memory)] = engine.map(_measure_machine, 1)
        cores, advice = cores or all_cores, "lower spark.executor.cores"
    if master.startswith("local"):
        cores, advice = engine.cores, "use fewer cores with --master local[N]"
    return Capacity(max(cores // int(setting("spark.task.cpus", "1") or 1), 1), memory, "an executor", advice)


def python_allowance(master: str, setting: Settings) -> tuple[int, str] | None:
    """The bytes that Spark leaves to an executor's Python workers, and the setting for it; None if it sets no limit."""
    if master.startswith("local"):
        return None
    if own := _bytes(setting("spark.executor.pyspark.memory", "0")):
        return own, "spark.executor.pyspark.memory"
    if not (factor := _OVERHEAD_FACTORS.get(master.partition(":")[0])):
        return None
    factor = float(setting("spark.executor.memoryOverheadFactor", str(factor)) or factor)
    default = max(int(factor * _bytes(setting("spark.executor.memory", "1g"))), _LEAST_OVERHEAD)
    return _bytes(setting("spark.executor.memoryOverhead", "0")) or default, "spark.executor.memoryOverhead"


def _bytes(size: str | None) -> int:
    """Of a size that Spark has accepted, such as 512m or 2gb. A bare number is in MiB."""
    number, unit = re.findall(r"(\d+)([bkmgtp]?)", str(size).lower())[0]
    return int(number) * 1024 ** "bkmgtp".index(unit or "m")


def _measure_machine(_: int) -> tuple[int, int]:
    return os.cpu_count() or 1, machine_memory()
