"""Refusing, before sampling, a job whose Python processes cannot fit."""

import math
import os
from contextlib import suppress
from pathlib import Path

from mtm.engine.base import Engine
from mtm.errors import NoRoom
from mtm.logs import log
from mtm.sampler.memory import Memory

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_FEWER_CELLS = "lower --topics or vocabulary.max_words"


def check_memory(engine: Engine, needed: Memory, tasks: int, enforce: bool) -> dict[str, int]:
    """Returns the estimates in MB, for run.json."""
    capacity = engine.capacity()
    executor = needed.task * min(capacity.tasks, tasks)
    log.info(f"Python will need about {_size(needed.driver)} on the driver and {_size(executor)} on {capacity.place}")
    smaller = _FEWER_CELLS if 2 * needed.task_for_words > needed.task else "raise --shards"
    for place, wanted, there, advice in (
        ("the driver", needed.driver, machine_memory(), f"{_FEWER_CELLS}, or give it more memory"),
        (capacity.place, executor, capacity.memory, f"{smaller}, or {capacity.advice}"),
    ):
        if enforce and wanted > there:
            raise NoRoom(
                f"Python would need about {_size(wanted)} on {place}, and has {_size(there)}: {advice} "
                "(sampler.check_memory=false tries all the same)"
            )
    return {"driver": math.ceil(needed.driver / 2**20), "executor": math.ceil(executor / 2**20)}


def machine_memory() -> int:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no such limit, or "max"
            memory = min(memory, int(Path(file).read_text()))
    return memory


def _size(size: int) -> str:
    return f"{size / 2**30:,.1f} GB"
