"""How much memory the Python processes will take, from the size of the corpus."""

from typing import NamedTuple

from mtm.kernels.vector import padded

_DRIVER, _TASK = 400 * 2**20, 600 * 2**20  # libraries, compiled kernels and the languages' word lists
_DRIVER_CELL, _TASK_CELL = 32, 22  # per word and topic, at the peak: writing the model, and reading it
_TOKEN, _LINK = 40, 50


class Memory(NamedTuple):
    """Bytes."""

    driver: int
    task: int
    task_for_words: int

    @classmethod
    def needed(cls, words: int, topics: int, shard_tokens: int, shard_links: int) -> "Memory":
        cells = words * padded(topics)
        task = _TASK + _TASK_CELL * cells + _TOKEN * shard_tokens + _LINK * shard_links
        return cls(_DRIVER + _DRIVER_CELL * cells, task, _TASK_CELL * cells)
