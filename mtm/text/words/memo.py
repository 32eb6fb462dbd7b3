"""Bounded caches for work that is done once per word type."""

from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from mtm.text.words.string_table import StringTable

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
    """The same for a `compute` that takes many keys at once, and gives arrays or strings with a row for each."""

    def __init__(self, compute: Callable[[pa.Array], Sequence[Any]], capacity: int = 450_000) -> None:
        self._compute = compute
        self._capacity = capacity
        self._lock = Lock()
        self._clear()

    def _clear(self) -> None:
        self._keys, self._strings = StringTable(), StringTable()
        self._columns: list[np.ndarray] = []
        self._are_strings: list[bool] = []  # such a column has their numbers

    def __len__(self) -> int:
        return len(self._keys)

    def columns(self, keys: pa.Array) -> list[Any]:
        with self._lock:
            known = len(self)
            try:
                rows = self._keys.add(keys)
                if len(self) > known or not self._columns:
                    self._add(known)
            except BaseException:
                self._clear()  # it has keys with no rows
                raise
            found = [column.take(rows, axis=0) for column in self._columns]
            for index in np.flatnonzero(self._are_strings):
                found[index] = self._strings.strings().take(found[index])
            if len(self) > self._capacity or self._keys.bytes > self._capacity * LONGEST_KEY:
                self._clear()
            return found

    def _add(self, start: int) -> None:
        computed = self._compute(self._keys.strings()[start:])
        self._are_strings = [isinstance(column, pa.Array) for column in computed]
        new = [self._strings.add(column) if isinstance(column, pa.Array) else column for column in computed]
        old = self._columns or [column[:0] for column in new]
        self._columns = [with_rows(column, start, rows) for column, rows in zip(old, new, strict=True)]


def with_rows(array: np.ndarray, start: int, rows: np.ndarray) -> np.ndarray:
    """The array with these rows from `start` on. If they do not fit, it is one with room to spare."""
    if (end := start + len(rows)) > len(array):
        array, old = np.empty((2 * end, *array.shape[1:]), array.dtype), array
        array[:start] = old[:start]
    array[start:end] = rows
    return array
