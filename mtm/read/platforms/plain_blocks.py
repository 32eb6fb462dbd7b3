"""The fields of a block of plain records, as columns."""

from collections.abc import Mapping
from datetime import UTC
from functools import partial

import numpy as np
import pyarrow as pa

from mtm.config.input import InputSettings
from mtm.read.formats.json_files import ENVELOPE, PIECE
from mtm.read.platforms.plain import PlainFields, Shape, is_notice
from mtm.read.records.fields import fold_name, top_level_keys
from mtm.read.records.posts import RawColumns
from mtm.read.records.usual_values import each_distinct
from mtm.read.rows import Block


def raw_columns(
    block: Block, plain: PlainFields, settings: InputSettings, folder_columns: Mapping[str, str]
) -> RawColumns | None:
    """None unless each record is one post, with each field in one column of plain values."""
    own, size = dict(zip(block.columns.schema.names, block.columns.columns, strict=True)), len(block.positions)
    columns = {key: pa.repeat(pa.scalar(value, pa.string()), size) for key, value in folder_columns.items()} | own
    keys, extras = tuple(columns), (settings.pair_column or "", *settings.keep_columns)
    shape, extra_keys = plain.shape_of(keys), top_level_keys(keys, extras)
    if (
        not shape.keys[0]
        or len(shape.times) > 1
        or shape.relative_time
        or not {ENVELOPE, PIECE}.isdisjoint(keys)
        or any(path and not key for path, key in zip(extras, extra_keys, strict=True))
    ):
        return None
    used = {key for key in (*shape.keys, *shape.times, *shape.notice_marks, *extra_keys) if key is not None}
    if not all(_is_plain(columns[key].type, block.is_json) for key in used):
        return None
    if not all(_is_harmless(columns[key].type, fold_name(shape.keys[0])) for key in columns.keys() - used):
        return None

    unusual = np.zeros(size, bool)
    if block.is_json:  # its records may have their keys in any order, and a null may stand for no such key
        if len(set(map(fold_name, keys))) < len(keys) or _fields(plain.shape_of(keys[::-1])) != _fields(shape):
            return None
        for key in (key for key in own if own[key].null_count):
            without = plain.shape_of(tuple(other for other in keys if other != key))
            if key in folder_columns or _fields(without) != _fields(shape, key):
                unusual |= np.asarray(own[key].is_null())
    for key in shape.notice_marks:
        unusual |= np.asarray(each_distinct(columns[key], partial(is_notice, key), pa.bool_())[0].fill_null(False))
    text, id, lang, time, conversation, parent, author, pair, *kept = (
        pa.nulls(size, pa.string()) if key is None else columns[key] for key in (*_fields(shape), *extra_keys)
    )
    zone, found_in = UTC if shape.is_in_utc else None, next(iter(shape.times), None)
    return RawColumns(text, id, lang, time, conversation, parent, author, pair, kept, zone, found_in, unusual)


def _fields(shape: Shape, absent: str | None = None) -> list[str | None]:
    keys = [*shape.keys[:3], next(iter(shape.times), shape.keys[3]), *shape.keys[4:]]
    return [None if key == absent else key for key in keys]


def _is_plain(kind: pa.DataType, is_json: bool) -> bool:
    """JSON's fractions keep their digits as they were written, which Arrow's do not."""
    is_exact = kind in (pa.string(), pa.bool_(), pa.null(), pa.date32()) or pa.types.is_integer(kind)
    is_time = pa.types.is_timestamp(kind) and kind.tz in (None, "UTC")
    return is_exact or is_time or (kind == pa.float64() and not is_json)


def _is_harmless(kind: pa.DataType, text_name: str) -> bool:
    """Whether a column that is not used holds no other post, and no value that could cost its row."""
    if pa.types.is_struct(kind):
        names = [fold_name(field.name) for field in kind]
        if text_name in names or len(set(names)) < len(names):
            return False
    elif not pa.types.is_list(kind):
        return _is_plain(kind, False)
    inner = [kind.field(number).type for number in range(kind.num_fields)]
    return all(not pa.types.is_temporal(own) and _is_harmless(own, text_name) for own in inner)
