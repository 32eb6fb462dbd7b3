"""Find a record's fields by name, and spell their values as strings."""

import json
import re
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any

from mtm.read.records import BadRecord, valid_unicode

MISSING: Any = object()

# How R, pandas, databases and spreadsheets write an empty cell. Never applied to a text or a post's own id.
_NULLS = frozenset(["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "None", "null", "NULL", "\\N"])


@lru_cache(maxsize=4096)
def fold_name(name: str) -> str:
    """`Created At` and `created_at` are one name."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def column_names(paths: Iterable[str]) -> set[str]:
    """The folded names of the top-level columns that these paths may mean."""
    return {fold_name(name) for path in paths for name in (path, path.partition(".")[0])}


def find(record: Any, path: str) -> Any:
    """The value under a name in any case, or under a dotted path such as `user.langs.0`; else MISSING."""
    if isinstance(record, dict):
        if path in record:
            return record[path]
        if (key := _keys_by_folded_name(tuple(record)).get(fold_name(path))) is not None:
            return record[key]
    elif isinstance(record, list) and path.isdecimal():
        return record[int(path)] if int(path) < len(record) else MISSING
    step, dot, rest = path.partition(".")
    if not dot:
        return MISSING
    parent = find(record, step)
    return None if parent is None else find(parent, rest)


@lru_cache(maxsize=64)
def _keys_by_folded_name(keys: tuple[str, ...]) -> dict[str, str]:
    return {fold_name(key): key for key in reversed(keys) if len(key) < 256}


@lru_cache(maxsize=64)
def top_level_keys(keys: tuple[str, ...], paths: tuple[str, ...]) -> tuple[str | None, ...]:
    """For records with these keys: the key that each path names, or None where it names none."""
    folded = _keys_by_folded_name(keys)
    return tuple(path if path in keys else folded.get(fold_name(path)) if path else None for path in paths)


def dig(record: Any, *keys: str) -> Any:
    """The value under exactly these nested keys, or None."""
    for key in keys:
        if not isinstance(record, dict):
            return None
        record = record.get(key)
    return record


def is_null(value: Any) -> bool:
    if isinstance(value, str):
        return value.strip() in _NULLS
    return value is None or value is MISSING or value != value


def as_string(value: Any) -> str | None:
    """Any value as a string: a scalar as it was written, and anything else as JSON."""
    if isinstance(value, str):
        return valid_unicode(value)
    if value is None or value is MISSING or value != value:
        return None
    if isinstance(value, bool | dict | list | tuple):
        return valid_unicode(json.dumps(value, ensure_ascii=False, default=_for_json))
    if isinstance(value, float) and value.is_integer():  # pandas stores integers as floats when some are null
        return str(int(value))
    if isinstance(value, bytes):
        return value.hex()
    return value.isoformat() if isinstance(value, date) else str(value)


def _for_json(value: Any) -> Any:
    return float(value) if isinstance(value, Decimal) else as_string(value)


def as_scalar(value: Any, what: str) -> str | None:
    if isinstance(value, dict | list):
        raise BadRecord(f"the {what} is a list or an object; name the field inside it with a dotted path")
    return as_string(value)
