"""Whole columns of the values that posts usually have, converted as `PostBuilder` converts each one.

Every function also gives a mask of the unusual values, whose rows the builder then takes one by one.
"""

from collections.abc import Callable
from datetime import UTC, datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.engine.strings import as_list, have_bytes, matches, replaced
from mtm.read.formats.parquet_files import column_values
from mtm.read.records.authors import NOBODY
from mtm.read.records.markup import may_have_markup, own_words
from mtm.read.records.times import YEARS
from mtm.read.records.values import NULLS, as_string
from mtm.read.rows import MAX_RECORD_CHARS, SPACES, BadRecord
from mtm.storage.tables import TIME

Converted = tuple[pa.Array, np.ndarray]

_LIKE_A_ROUNDED_NUMBER = "^[^A-Za-z]*[Ee][^A-Za-z]*$"
_HOUR_AND_MINUTE = "([01][0-9]|2[0-3]):[0-5][0-9]"
_ISO_TIME = rf"^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}[T ]{_HOUR_AND_MINUTE}:[0-5][0-9](\.[0-9]{{1,6}})?"
_EARLIEST, _TOO_LATE = (pa.scalar(datetime(year, 1, 1, tzinfo=UTC), TIME).value for year in (YEARS.start, YEARS.stop))
_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def texts(column: pa.Array, cleans: bool) -> Converted:
    """A text that cleaning changes is unusual."""
    if column.type != pa.string():
        return _none_usual(column)
    unusual = pc.greater(pc.binary_length(column), MAX_RECORD_CHARS).fill_null(True).to_numpy(zero_copy_only=False)
    if cleans:
        suspects = np.flatnonzero(may_have_markup(column) & ~unusual)
        unusual[suspects] = [own_words(text) != text for text in as_list(column.take(suspects))]
    return column, unusual


def ids(column: pa.Array) -> Converted:
    return _names(column, {""})


def references(column: pa.Array) -> Converted:
    """To a conversation, a parent or a pair."""
    return _names(column, NULLS)


def authors(column: pa.Array) -> Converted:
    return _names(column, NULLS | NOBODY)


def _names(column: pa.Array, nulls: frozenset[str] | set[str]) -> Converted:
    if column.null_count == len(column):
        return pa.nulls(len(column), pa.string()), np.zeros(len(column), bool)
    if pa.types.is_integer(column.type):
        return column.cast(pa.string()), np.zeros(len(column), bool)
    if column.type != pa.string():
        return _none_usual(column)
    trimmed = pc.utf8_trim(column, SPACES + "\ufeff")
    unusual = pc.not_equal(pc.binary_length(trimmed), pc.binary_length(column)).fill_null(False)
    unusual = unusual.to_numpy(zero_copy_only=False)
    if len(suspects := np.flatnonzero(have_bytes(column, b"+.,"))):
        unusual[suspects] |= matches(column.take(suspects), _LIKE_A_ROUNDED_NUMBER)
    is_null = pc.is_in(column, pa.array(nulls))
    return pc.if_else(is_null, pa.scalar(None, pa.string()), column) if is_null.true_count else column, unusual


def kept(columns: list[pa.Array], rows: int) -> pa.ListArray:
    strings = [own if own.type == pa.string() else each_distinct(own, as_string, pa.string())[0] for own in columns]
    by_row = np.arange(rows * len(columns)).reshape(len(columns), rows).T.ravel()
    values = pa.concat_arrays([pa.array([], pa.string()), *strings]).take(by_row)
    return pa.ListArray.from_arrays(np.arange(rows + 1, dtype=np.int32) * len(columns), values)


def times(column: pa.Array, zone: tzinfo, convert: Callable[[Any], datetime | None]) -> Converted:
    """`zone` is for those that state none, and `convert` for the forms that Arrow does not read."""
    counts, is_read = _microseconds(column, zone in (UTC, ZoneInfo("UTC")))
    is_read &= (counts >= _EARLIEST) & (counts < _TOO_LATE)
    others, unusual = np.flatnonzero(~is_read & np.asarray(column.is_valid())), np.zeros(len(column), bool)
    converted, unusual[others] = each_distinct(column.take(others), convert, TIME)
    return replaced(pa.array(counts, TIME, mask=~is_read), others, converted), unusual


def _microseconds(column: pa.Array, is_in_utc: bool) -> tuple[np.ndarray, np.ndarray]:
    """Since 1970, and a mask of the values that gave them."""
    counts, is_read, kind = np.zeros(len(column), np.int64), np.zeros(len(column), bool), column.type
    if pa.types.is_timestamp(kind) and (kind.tz == "UTC" or (kind.tz is None and is_in_utc)):
        units, size = column.cast(pa.int64()).fill_null(0).to_numpy(), _NANOSECONDS[kind.unit]
        is_exact = units % 1000 == 0 if size == 1 else np.abs(units / 2**62) * size < 1000
        return units // 1000 if size == 1 else units * (size // 1000), is_exact & np.asarray(column.is_valid())
    if kind == pa.int64():  # in seconds or milliseconds, from 2001 on
        numbers = column.fill_null(0).to_numpy()
        scale = 10**6 * ((numbers >= 10**9) & (numbers < 10**10)) + 10**3 * ((numbers >= 10**12) & (numbers < 10**13))
        return numbers * scale, scale > 0
    if kind == pa.string():
        endings = {f"(Z|[+-]{_HOUR_AND_MINUTE})$": TIME} | ({"$": pa.timestamp("us")} if is_in_utc else {})
        for ending, as_time in endings.items():
            rows = np.flatnonzero(matches(column, _ISO_TIME + ending)) if not is_read.all() else np.zeros(0, int)
            try:
                counts[rows], is_read[rows] = column.take(rows).cast(as_time).cast(pa.int64()), True
            except pa.ArrowInvalid:  # a day that its month lacks
                continue
    return counts, is_read


def each_distinct(column: pa.Array, convert: Callable[[Any], Any], kind: pa.DataType) -> Converted:
    """Nulls stay. A value is unusual if `convert` finds it bad."""
    if column.null_count == len(column):
        return pa.nulls(len(column), kind), np.zeros(len(column), bool)
    encoded = column.dictionary_encode()
    values, is_bad = column_values(encoded.dictionary), np.zeros(len(encoded.dictionary) + 1, bool)
    for place, value in enumerate(values):
        try:
            values[place] = convert(value)
        except BadRecord:
            values[place], is_bad[place] = None, True
    return pa.array(values, kind).take(encoded.indices), is_bad[encoded.indices.fill_null(-1).to_numpy()]


def _none_usual(column: pa.Array) -> Converted:
    return pa.nulls(len(column), pa.string()), np.ones(len(column), bool)
