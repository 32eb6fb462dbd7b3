"""A bounded cache for work that is done once per word type."""

from collections.abc import Callable
from typing import TypeVar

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
