"""Which values mean that there is none, and how the others are spelled as strings."""

import json
import re
from datetime import date
from decimal import Decimal
from typing import Any

from mtm.read.formats.json_files import ENVELOPE
from mtm.read.rows import BadRecord, Record, valid_unicode

MISSING: Any = object()

# How R, pandas, databases and spreadsheets write an empty cell. Never applied to a text or a post's own id.
NULLS = frozenset(["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "None", "null", "NULL", "\\N"])
# Spreadsheets show 12 digits or more in this way, and save what they show.
_ROUNDED = re.compile(r"-?[1-9](?:[.,]\d+E\+?|E\+)0?(?:1[1-9]|[2-9]\d)", re.IGNORECASE)


def is_rounded(value: Any) -> bool:
    """Whether an id has lost digits by being taken for a floating-point number."""
    if isinstance(value, float):
        return abs(value) >= 2**53
    return isinstance(value, str | Decimal) and _ROUNDED.fullmatch(str(value).strip()) is not None


def is_null(value: Any) -> bool:
    if isinstance(value, str):
        return value.strip() in NULLS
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


def excerpt_of(record: Record) -> str:
    """Without the page that it came in, which may be large."""
    return as_string({key: value for key, value in record.items() if key != ENVELOPE}) or ""


def _for_json(value: Any) -> Any:
    return float(value) if isinstance(value, Decimal) else as_string(value)


def as_scalar(value: Any, what: str) -> str | None:
    if isinstance(value, dict) and what != "text" and value.keys() in ({"$oid"}, {"$numberLong"}, {"label"}):
        value = next(iter(value.values()))  # as MongoDB and Apple wrap an id
    if isinstance(value, dict | list):
        raise BadRecord(f"the {what} is a list or an object; name the field inside it with a dotted path")
    return as_string(value)
