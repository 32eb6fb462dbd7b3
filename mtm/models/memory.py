"""Estimating the memory that the Python processes will take, and refusing a job that cannot fit."""

import math
from typing import NamedTuple

from mtm.engine.base import Capacity, Engine
from mtm.engine.local import machine_memory
from mtm.errors import NoRoom
from mtm.kernels.vector import padded
from mtm.logs import log

_DRIVER, _TASK = 400 * 2**20, 600 * 2**20  # libraries, compiled kernels and the languages' word lists
_DRIVER_CELL, _TASK_CELL = 48, 22  # per word and topic, at the peak: writing the model, and reading it
_POST_CELL = 8  # more, to score posts that have one topic: their words' lifts and leanings
_FILLED_CELL, _TOKENS_PER_FILLED_CELL = 16, 10  # the latter suits the peaks of runs on 24 and 242 million tokens
_TOKEN, _LINK = 40, 50
_WORD = 1000  # its meaning, and that as floats
_LEARNED_WORD, _LEARNED_POST, _MOST_LEARNED_POSTS = 9500, 3100, 100_000  # while the driver learns meanings
_WARM_POST = 2400  # three copies of its direction
_FEWER_CELLS = "lower --topics or vocabulary.max_words"
_ANYWAY = "(sampler.check_memory=false tries all the same)"
# A worker had 344 MB resident and 1,808 mapped for 8,000 posts, and 731 and 2,232 for 108,000 (Spark 4.3, x86-64).
_MAPPED_BUT_UNUSED = 1400 * 2**20  # by a worker: libraries, and what Arrow's allocator and the threads reserve


class Memory(NamedTuple):
    """Bytes."""

    driver: int
    task: int
    task_for_words: int

    @classmethod
    def needed(cls, words: int, topics: int, shard_tokens: int, shard_links: int, has_posts: bool = False) -> "Memory":
        """`has_posts` says that some documents have one topic."""
        cells = words * padded(topics)
        for_words = (_TASK_CELL + _POST_CELL * has_posts) * cells + _WORD * words
        task = _TASK + for_words + _TOKEN * shard_tokens + _LINK * shard_links
        return cls(_DRIVER + _DRIVER_CELL * cells + _WORD * words, task, for_words)

    def with_counts(self, cells: int, tokens: int) -> "Memory":
        """The driver also holds sparse counts. They fill more of the words' and topics' cells as a corpus grows."""
        return self._replace(driver=self.driver + _FILLED_CELL * min(cells, tokens // _TOKENS_PER_FILLED_CELL))

    def with_meanings(self, words: int, posts: int) -> "Memory":
        """If learning the vectors of so many words takes the driver more than writing the model."""
        learning = _DRIVER + _LEARNED_WORD * words + _LEARNED_POST * min(posts, _MOST_LEARNED_POSTS)
        return self._replace(driver=max(self.driver, learning))

    def with_warm_start(self, tables: int, sample_tokens: int, sample_posts: int) -> "Memory":
        """If that task, whose tables take so many bytes, needs more than any other."""
        warm_start = _TASK + tables + _TOKEN * sample_tokens + _WARM_POST * sample_posts
        return self._replace(task=max(self.task, warm_start)) if tables else self


def check_memory(engine: Engine, needed: Memory, tasks: int, enforce: bool) -> dict[str, int]:
    """Returns the estimates in MB, for run.json."""
    capacity = engine.capacity()
    executor = needed.task * min(capacity.tasks, tasks)
    log.info(f"Python will need about {_size(needed.driver)} on the driver and {_size(executor)} on {capacity.place}")
    smaller = _FEWER_CELLS if 2 * needed.task_for_words > needed.task else "raise --shards"
    if enforce:
        _check_address_space(capacity, needed.task, f"{smaller}, or ")
    for place, wanted, there, advice in (
        ("the driver", needed.driver, machine_memory(), f"{_FEWER_CELLS}, or give it more memory"),
        (capacity.place, executor, capacity.memory, f"{smaller}, or {capacity.advice}"),
    ):
        if enforce and wanted > there:
            raise NoRoom(
                f"Python would need about {_size(wanted)} on {place}, and has {_size(there)}: {advice} {_ANYWAY}"
            )
    return {"driver": math.ceil(needed.driver / 2**20), "executor": math.ceil(executor / 2**20)}


def check_workers_can_start(engine: Engine) -> None:
    """Short of address space, the very first task would crash."""
    _check_address_space(engine.capacity(), Memory.needed(0, 1, 0, 0).task)


def _check_address_space(capacity: Capacity, resident: int, other_advice: str = "") -> None:
    wanted = resident + _MAPPED_BUT_UNUSED
    if capacity.address_space and wanted > capacity.address_space:
        raise NoRoom(
            f"a Python worker would need about {_size(wanted)} of address space, and spark.executor.pyspark.memory "
            f"leaves each {_size(capacity.address_space)}: "
            f"{other_advice}raise or unset that {_ANYWAY}"
        )


def _size(size: int) -> str:
    return f"{size / 2**30:,.1f} GB"
