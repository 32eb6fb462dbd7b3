"""Arrow's strings as bytes, for the work on every post that Arrow has no call for, or only a slow one."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.kernels.compile import inline, tight_kernel

PADDING = 16  # bytes after the last string, so that eight can be read at any place

_PRIME_1, _PRIME_2, _PRIME_3, _PRIME_4, _PRIME_5 = map(
    np.uint64, (0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5)
)


class Spans(NamedTuple):
    """Strings as places in a padded array of bytes."""

    content: np.ndarray  # uint8
    starts: np.ndarray  # int64
    ends: np.ndarray

    @classmethod
    def of(cls, strings: pa.Array) -> "Spans":
        content, offsets = bytes_of(strings)
        return cls(np.concatenate([content, np.zeros(PADDING, np.uint8)]), offsets[:-1], offsets[1:])


def bytes_of(strings: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The strings' bytes end to end, not copied, and each one's offset. A null may have any bytes."""
    strings = (strings.combine_chunks() if isinstance(strings, pa.ChunkedArray) else strings).cast(pa.large_binary())
    if not len(strings):
        return np.zeros(0, np.uint8), np.zeros(1, np.int64)
    _, places, content = strings.buffers()
    offsets = np.frombuffer(places, np.int64, len(strings) + 1, 8 * strings.offset)
    return np.frombuffer(content or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


def eights(content: np.ndarray) -> np.ndarray:
    """A view that has, at each place, the eight bytes from there as one integer."""
    return np.ndarray(len(content) - 7, "<u8", content, strides=(1,))


def have_bytes(strings: pa.Array, wanted: Iterable[int | range]) -> np.ndarray:
    """A mask of the strings that have one of these bytes. It takes a fifth of the time of a regular expression."""
    content, offsets = bytes_of(strings)
    found = np.zeros(len(content), bool)
    for own in wanted:
        found |= content == own if isinstance(own, int) else content - np.uint8(own.start) < len(own)
    return np.diff(np.searchsorted(np.flatnonzero(found), offsets)) > 0


def matches(strings: pa.Array, pattern: str) -> np.ndarray:
    """A mask of the strings in which RE2 finds the pattern."""
    if not len(strings):  # compiling it takes up to milliseconds
        return np.zeros(0, bool)
    return pc.match_substring_regex(strings, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def as_list(strings: pa.Array) -> list[str]:
    return strings.to_numpy(zero_copy_only=False).tolist()  # many times faster than `to_pylist` in older Arrows


def replaced(strings: pa.Array, rows: np.ndarray, values: list[str | None] | pa.Array) -> pa.Array:
    """With these values in these rows."""
    if not len(rows):
        return strings
    sources = np.arange(len(strings))
    sources[rows] = len(strings) + np.arange(len(rows))
    new = values.cast(strings.type) if isinstance(values, pa.Array) else pa.array(values, strings.type)
    return pa.concat_arrays([strings, new]).take(sources)


def distinct_rows(*columns: pa.Array) -> tuple[np.ndarray, list[pa.Array]]:
    """Each row's number among the distinct ones, and their strings. It is quick for dictionary arrays with no nulls.

    Rows that differ only in their places in a dictionary count as distinct.
    """
    encoded = [column.dictionary_encode() for column in columns]
    sizes = [max(len(column.dictionary), 1) for column in encoded]
    rows = pa.array(np.ravel_multi_index([column.indices.to_numpy() for column in encoded], sizes)).dictionary_encode()
    places = np.unravel_index(rows.dictionary.to_numpy(), sizes)
    return rows.indices.to_numpy(), [column.dictionary.take(own) for column, own in zip(encoded, places, strict=True)]


def chain_hashes(strings: pa.Array, rows: np.ndarray, hashes: np.ndarray) -> None:
    """Replaces the hash of each string's row by the string's XXH64, with that hash as the seed. Nulls are skipped."""
    if strings.null_count == len(strings):
        return
    content, starts, ends = Spans.of(strings)
    if strings.null_count:
        rows, starts, ends = (column.compress(np.asarray(strings.is_valid())) for column in (rows, starts, ends))
    _chain_xxh64(eights(content), starts, ends, rows.astype(np.int64), hashes, np.empty(4, np.uint64))


@tight_kernel
def _chain_xxh64(
    content: np.ndarray, starts: np.ndarray, ends: np.ndarray, rows: np.ndarray, hashes: np.ndarray, lanes: np.ndarray
) -> None:
    """The library takes a call from Python for each string, which is ten times the work."""
    for string in range(len(rows)):
        at, end, seed = starts[string], ends[string], hashes[rows[string]]
        state = seed + _PRIME_5
        if end - at >= 32:
            lanes[0], lanes[1], lanes[2], lanes[3] = seed + _PRIME_1 + _PRIME_2, seed + _PRIME_2, seed, seed - _PRIME_1
            while end - at >= 32:
                for lane in range(4):
                    lanes[lane] = _round(lanes[lane], content[at + 8 * lane])
                at += 32
            state = _rotated(lanes[0], 1) + _rotated(lanes[1], 7) + _rotated(lanes[2], 12) + _rotated(lanes[3], 18)
            for lane in range(4):
                state = (state ^ _round(np.uint64(0), lanes[lane])) * _PRIME_1 + _PRIME_4
        state += np.uint64(end - starts[string])
        while end - at >= 8:
            state = _rotated(state ^ _round(np.uint64(0), content[at]), 27) * _PRIME_1 + _PRIME_4
            at += 8
        if end - at >= 4:
            state = _rotated(state ^ (content[at] & np.uint64(0xFFFFFFFF)) * _PRIME_1, 23) * _PRIME_2 + _PRIME_3
            at += 4
        while at < end:
            state = _rotated(state ^ (content[at] & np.uint64(0xFF)) * _PRIME_5, 11) * _PRIME_1
            at += 1
        state = (state ^ state >> np.uint64(33)) * _PRIME_2
        state = (state ^ state >> np.uint64(29)) * _PRIME_3
        hashes[rows[string]] = state ^ state >> np.uint64(32)


@inline
def _round(lane: np.uint64, value: np.uint64) -> np.uint64:
    return _rotated(lane + value * _PRIME_2, 31) * _PRIME_1


@inline
def _rotated(value: np.uint64, bits: int) -> np.uint64:
    return value << np.uint64(bits) | value >> np.uint64(64 - bits)
