"""The engine for one machine: a pool of processes, and Arrow files for the rows that they exchange."""

import functools
import os
import signal
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from itertools import chain, islice
from pathlib import Path
from typing import Any

import loky
import numpy as np
import pyarrow as pa

from mtm.engine.base import SECONDS_TO_STOP_TASKS, Batches, Capacity, Key, Merge, Producer, Result, Step
from mtm.engine.batching import by_partition, joined
from mtm.engine.scratch import BRIEFLY
from mtm.start_up import loading_libraries
from mtm.storage import Location

_INPUT_PER_WORKER = 2**20  # bytes; with less to do, a worker costs more to start than it saves
_MEMORY_PER_WORKER = 2**30
_SECONDS_BETWEEN_CHECKS = 0.2
_WORKER_VARIABLES = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"),
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # or loky takes the languages' word lists for a leak, and restarts the worker
}
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def count_workers(input_bytes: int) -> int:
    return max(min(loky.cpu_count(), input_bytes // _INPUT_PER_WORKER, machine_memory() // _MEMORY_PER_WORKER), 1)


@contextmanager
def local_engine(work: Location, cores: int) -> Iterator["LocalEngine"]:
    """With one core there is no pool, and every task runs in this process."""
    if cores == 1:
        yield LocalEngine(work, cores, None)
        return
    # loky neither forks a process that has threads nor imports the user's script again.
    pool = loky.ProcessPoolExecutor(cores, initializer=_start_worker, initargs=(os.getpid(),), env=_WORKER_VARIABLES)
    try:
        pool.submit(int)  # the workers start now, while the driver has other things to do
        yield LocalEngine(work, cores, pool)
    finally:
        pool.shutdown(kill_workers=True)


def _start_worker(driver: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the driver's to handle
    threading.Thread(target=_exit_after, args=(driver,), daemon=True).start()
    with loading_libraries():
        import_module("mtm.commands.corpus")


def _exit_after(driver: int) -> None:
    """A driver that gets SIGKILL cannot stop its workers."""
    while os.getppid() == driver:
        time.sleep(_SECONDS_BETWEEN_CHECKS)
    os._exit(1)


@dataclass(frozen=True)
class LocalEngine:
    work: Location
    cores: int
    pool: Executor | None
    name = "local"
    spark_version = None

    def map(self, task: Callable[[int], Result], count: int) -> list[Result]:
        results = dict(self._run(task, count))
        return [results[number] for number in range(count)]

    def reduce(self, task: Callable[[int], Result], count: int, merge: Merge[Result], fan: int) -> Result:
        return functools.reduce(merge, (result for _, result in self._run(task, count)))

    def rows(self, task: Producer, count: int, schema: pa.Schema) -> "LocalRows":
        return LocalRows(self, task, count, schema)

    def capacity(self) -> Capacity:
        return Capacity(self.cores, machine_memory(), "the workers", "use fewer cores with LOKY_MAX_CPU_COUNT=N")

    def _run(self, task: Callable[[int], Result], count: int) -> Iterator[tuple[int, Result]]:
        """Numbers and results, as they finish. Tasks start only as results are taken, so these never pile up."""
        if self.pool is None or count == 1:
            yield from ((number, task(number)) for number in range(count))
            return
        waiting = iter(range(count))
        running: dict[Future[Result], int] = {}
        while True:
            running |= {self.pool.submit(task, n): n for n in islice(waiting, self.cores + 1 - len(running))}
            if not running:
                return
            finished = wait(running, return_when=FIRST_COMPLETED).done.pop()
            if finished.exception():  # any that take longer are killed with the pool
                wait([other for other in running if not other.cancel()], SECONDS_TO_STOP_TASKS)
            yield running.pop(finished), finished.result()


@dataclass(frozen=True)
class LocalRows:
    engine: LocalEngine
    produce: Producer
    count: int
    schema: pa.Schema
    folder: Location | None = None  # of the shuffle files that `produce` reads

    def apply(self, step: Step, schema: pa.Schema) -> "LocalRows":
        return replace(self, produce=partial(_feed, self.produce, step), schema=schema)

    def group(self, key: Key, partitions: int) -> "LocalRows":
        if self.count == partitions == 1:
            return self
        folder = self.engine.work / "shuffles" / uuid.uuid4().hex
        owners = self.map(partial(_write_blocks, folder, self.schema, key, partitions))
        return LocalRows(self.engine, partial(_read_blocks, folder, owners), partitions, self.schema, folder)

    def map(self, task: Callable[[int, Batches], Result]) -> list[Result]:
        results = self.engine.map(partial(_feed, self.produce, task), self.count)
        self._delete_files()
        return results

    def reduce(self, task: Callable[[int, Batches], Result], merge: Merge[Result], fan: int) -> Result:
        result = self.engine.reduce(partial(_feed, self.produce, task), self.count, merge, fan)
        self._delete_files()
        return result

    def _delete_files(self) -> None:
        if self.folder:
            self.folder.delete()


def _feed(produce: Producer, task: Callable[[int, Batches], Any], number: int) -> Any:
    return task(number, iter(produce(number)))


def _write_blocks(
    folder: Location, schema: pa.Schema, key: Key, partitions: int, number: int, batches: Batches
) -> np.ndarray:
    """Write a task's rows as blocks that each go to one partition. Returns the partition of each block."""
    owners = []
    with (folder / str(number)).create() as sink, pa.ipc.new_file(sink, schema, options=BRIEFLY) as writer:
        for owner, block in by_partition(batches, key, partitions):
            writer.write_batch(block)
            owners.append(owner)
    return np.array(owners, np.int32)


def _read_blocks(folder: Location, owners: list[np.ndarray], partition: int) -> Batches:
    def blocks(number: int) -> Batches:
        with (folder / str(number)).open() as source:
            file = pa.ipc.open_file(source, options=pa.ipc.IpcReadOptions(use_threads=False))
            yield from map(file.get_batch, np.flatnonzero(owners[number] == partition).tolist())

    return joined(chain.from_iterable(map(blocks, range(len(owners)))))


def machine_memory() -> int:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no such limit, or "max"
            memory = min(memory, int(Path(file).read_text()))
    return memory
