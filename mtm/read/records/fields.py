"""Find a record's fields by name."""

import ast
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from mtm.read.records.values import MISSING, is_null
from mtm.read.rows import BadRecord, Record

_MOST_SPELLED_CHARS = 2**18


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
    return tuple((path if path in keys else folded.get(fold_name(path))) if path else None for path in paths)


def dig(record: Any, *keys: str) -> Any:
    """The value under exactly these nested keys, or None."""
    for key in keys:
        if not isinstance(record, dict):
            return None
        record = record.get(key)
    return record


def nested(record: Any, *keys: str) -> Any:
    """As `dig`, also in a table's row: there the keys may be one dotted name, or a cell may spell out an object."""
    if not isinstance(record, dict):
        return None
    if (value := record.get(keys[0])) is None:
        value = record.get(".".join(keys)) if len(keys) > 1 else None
    elif len(keys) > 1:
        return dig(structured(value), *keys[1:])
    return None if value is None or is_null(value) else value


def structured(value: Any) -> Any:
    """The list or object in a cell, where pandas or a script wrote it as JSON or as Python does."""
    if type(value) is not str or not value.startswith(("{", "[")) or len(value) > _MOST_SPELLED_CHARS:
        return value
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(value)
    return value


def required(record: Any, *names: str) -> Any:
    """The first of these fields that is not null. A record that has none of them is bad."""
    present = [record[name] for name in names if name in record] if isinstance(record, dict) else []
    if not present:
        raise BadRecord(f"no {' or '.join(names)} field")
    return next((value for value in present if value is not None), None)


def objects(value: Any) -> list[Record]:
    """The objects in what should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
