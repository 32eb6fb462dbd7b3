"""Numbers for strings, which last from one batch to the next.

Arrow's own hash tables are built anew for every call, and a Python dict needs an object for every string.
"""

import secrets

import numpy as np
import pyarrow as pa

from mtm.engine.strings import PADDING, Spans, eights
from mtm.kernels.compile import tight_kernel

_FIRST_SLOTS, _FIRST_BYTES = 2**10, 2**12
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_LONG = np.uint64(0xFF << 56)


class StringTable:
    """Strings are numbered from 0, in the order in which they are added."""

    def __init__(self, strings: pa.Array | None = None) -> None:
        self._size, self._seed = 0, np.uint64(secrets.randbits(63))  # so that no input can be made to collide
        self._content, self._offsets = np.zeros(_FIRST_BYTES, np.uint8), np.zeros(1, np.int64)
        self._make_slots(_FIRST_SLOTS if strings is None else 2 * len(strings) + _FIRST_SLOTS)
        if strings is not None:
            self.add(strings)

    def __len__(self) -> int:
        return self._size

    @property
    def bytes(self) -> int:
        return int(self._offsets[self._size])

    def strings(self) -> pa.Array:
        """All of them, not copied."""
        buffers = [None, pa.py_buffer(self._offsets), pa.py_buffer(self._content)]
        return pa.Array.from_buffers(pa.large_string(), self._size, buffers)

    def find(self, strings: pa.Array) -> np.ndarray:
        """The number of each string, or -1."""
        numbers = np.empty(len(strings), np.int32)
        self._look_up(Spans.of(strings), numbers, 0, False)
        return numbers

    def add(self, strings: pa.Array | Spans) -> np.ndarray:
        """The number of each string, old or new."""
        spans = strings if isinstance(strings, Spans) else Spans.of(strings)
        numbers, done = np.empty(len(spans.starts), np.int32), 0
        while (done := self._look_up(spans, numbers, done, True)) < len(numbers):
            if self._size + 1 == len(self._offsets):
                self._make_slots(2 * len(self._slots))
            else:
                more = np.zeros(len(self._content) + spans.ends[done] - spans.starts[done], np.uint8)
                self._content = np.concatenate([self._content, more])
        return numbers

    def _look_up(self, spans: Spans, numbers: np.ndarray, first: int, adds: bool) -> int:
        table = self._slots, eights(self._content), self._offsets, self._size, self._seed
        done, self._size = _look_up(eights(spans.content), spans.starts, spans.ends, numbers, first, adds, *table)
        return done

    def _make_slots(self, least: int) -> None:
        """At most half are filled."""
        size, held = self._size, Spans(self._content, self._offsets[: self._size], self._offsets[1 : self._size + 1])
        self._slots = np.zeros((1 << (least - 1).bit_length(), 2), np.uint64)
        self._content, self._offsets = np.zeros_like(self._content), np.zeros(len(self._slots) // 2 + 1, np.int64)
        self._size = 0
        if size:
            self.add(held)


@tight_kernel
def _look_up(
    content: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    numbers: np.ndarray,
    first: int,
    adds: bool,
    slots: np.ndarray,
    held: np.ndarray,
    offsets: np.ndarray,
    size: int,
    seed: np.uint64,
) -> tuple[int, int]:
    """Returns where it stopped, which is early if the table is full, and the table's size.

    A slot has a key, and a string's number plus 1. The key of under eight bytes is those and their count, so most
    words need no comparison.
    """
    last_slot = np.uint64(len(slots) - 1)
    for string in range(first, len(starts)):
        start, length = starts[string], ends[string] - starts[string]
        if length < 8:
            key = content[start] & ((np.uint64(1) << np.uint64(8 * length)) - np.uint64(1)) | np.uint64(length << 56)
        else:
            key = seed + np.uint64(length)
            for at in range(0, length, 8):
                key = (key ^ content[start + min(at, length - 8)]) * _MIXER
                key ^= key >> np.uint64(32)
            key |= _LONG
        slot = (key ^ seed) * _MIXER
        slot = (slot ^ slot >> np.uint64(32)) * _MIXER >> np.uint64(32) & last_slot
        number = np.int64(slots[slot, 1]) - 1
        while number >= 0:
            if slots[slot, 0] == key:
                if length < 8:
                    break
                own, at = offsets[number], 0
                if offsets[number + 1] - own == length:
                    while at < length and content[start + min(at, length - 8)] == held[own + min(at, length - 8)]:
                        at += 8
                if at >= length:
                    break
            slot = slot + np.uint64(1) & last_slot
            number = np.int64(slots[slot, 1]) - 1
        if number < 0 and adds:
            own = offsets[size]
            if size + 1 == len(offsets) or own + length + PADDING > len(held):
                return string, size
            for at in range(0, length, 8):
                held[own + at] = content[start + at]
            number, size = np.int64(size), size + 1
            slots[slot, 0], slots[slot, 1], offsets[size] = key, size, own + length
        numbers[string] = number
    return len(starts), size
