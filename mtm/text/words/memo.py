"""Bounded caches for work that is done once per word type."""

from collections.abc import Callable, Sequence
from itertools import repeat
from threading import Lock
from typing import TypeVar

import numpy as np

Value = TypeVar("Value")
LONGEST_KEY = 48


class Memo(dict[str, Value]):
    """`memo[key]` is `compute(key)`. A hit costs one dict lookup, half of what `lru_cache` takes."""

    def __init__(self, compute: Callable[[str], Value], capacity: int = 200_000) -> None:
        self._compute = compute
        self._capacity = capacity

    def __missing__(self, key: str) -> Value:
        value = self._compute(key)
        if len(key) <= LONGEST_KEY:
            if len(self) >= self._capacity:
                self.clear()  # the common words are back within a few posts
            self[key] = value
        return value


class ArrayMemo:
    """The same for a `compute` that takes many keys at once, and gives arrays with a row for each."""

    def __init__(self, compute: Callable[[list[str]], Sequence[np.ndarray]], capacity: int = 300_000) -> None:
        self._compute = compute
        self._capacity = capacity
        self._lock = Lock()
        self._rows: dict[str, int] = {}
        self._columns: list[np.ndarray] = []
        self._characters = 0

    def __len__(self) -> int:
        return len(self._rows)

    def columns(self, keys: Sequence[str]) -> list[np.ndarray]:
        """The rows of distinct keys."""
        with self._lock:
            rows = np.fromiter(map(self._rows.get, keys, repeat(-1)), np.int64, len(keys))
            missing = np.flatnonzero(rows < 0)
            if len(missing) or not self._columns:
                rows[missing] = np.arange(len(self), len(self) + len(missing))
                self._add([keys[index] for index in missing.tolist()])
            found = [column.take(rows, axis=0) for column in self._columns]
            if len(self) > self._capacity or self._characters > self._capacity * LONGEST_KEY:
                self._rows, self._columns, self._characters = {}, [], 0
            return found

    def _add(self, keys: list[str]) -> None:
        start, end = len(self), len(self) + len(keys)
        computed = self._compute(keys)
        self._columns = self._columns or [column[:0] for column in computed]
        for index, (column, new) in enumerate(zip(self._columns, computed, strict=True)):
            if end > len(column):
                self._columns[index] = np.empty((2 * end, *new.shape[1:]), new.dtype)
                self._columns[index][:start] = column[:start]
            self._columns[index][start:end] = new
        self._rows.update(zip(keys, range(start, end), strict=True))
        self._characters += sum(map(len, keys))
