"""Times as platforms, databases and spreadsheets write them."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from typing import Any

from dateutil import parser

from mtm.read.records.zones import without_zone_name, zone_called
from mtm.read.rows import BadRecord

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_SPREADSHEET_DAYS = (20_000, 80_000)  # 1954 to 2119; as epoch seconds they would all be one day of 1970
YEARS = range(1678, 2262)  # what pandas can hold; this also stops Persian and Buddhist years
_MAX_CHARS = 80
_WRAPPERS = ("$date", "$numberLong", "seconds", "_seconds", "label")  # of MongoDB, Google and Apple
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]

_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_COMPACT = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d{6})?")
_TWITTER = re.compile(rf"\w{{3}} ({'|'.join(_MONTHS)}) (\d\d) (\d\d:\d\d:\d\d) ([+-]\d{{4}}) (\d{{4}})")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?!\d)[日일.]?(.*)")
_YEAR_LAST = re.compile(r"(?:[^\W\d]+,? )?(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)(.*)")


class AmbiguousDate(BadRecord):
    """A date such as 01/02/2024, with nothing to say which number is the month."""


def iso_in_utc(text: str) -> datetime | None:
    """The quick way through the usual time. None leaves the text to `parse_time`."""
    if text.endswith(("Z", "+00:00")) and text[4:5] == "-":
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            return None
        return moment if moment.tzinfo is UTC and 1678 <= moment.year <= 2261 else None
    return None


def parse_time(value: Any, zone: tzinfo = UTC, order: str = "auto") -> datetime:
    """The moment in UTC. `zone` is for values that state none, and `order` for dates such as 01/02/2024."""
    try:
        moment = value if type(value) is datetime else _parse(value, order, zone)
        if moment.tzinfo is UTC and moment.year in YEARS:
            return moment
        moment = (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
        if moment.year not in YEARS:
            raise ValueError(value)
        return moment
    except (ValueError, ArithmeticError):
        fix = "write it like 2024-01-31T18:30:00Z, or ignore times with --set input.created_at_column="
        raise BadRecord(f"bad date {str(value)[:_MAX_CHARS]!r}; {fix}") from None


def ends_in_year(value: Any) -> bool:
    """True for a date such as 01/02/2024, which may have the day or the month first."""
    return isinstance(value, str) and _YEAR_LAST.fullmatch(value.strip()) is not None


def two_digit_ends(value: Any) -> tuple[str, str] | None:
    """The first and the last number of a date such as 24/03/14, of which either may be the year."""
    match = _YEAR_LAST.fullmatch(value.strip()) if isinstance(value, str) else None
    return (match[1], match[4]) if match and len(match[1]) == len(match[3]) == len(match[4]) == 2 else None


def order_shown_by(value: Any) -> str | None:
    """`dmy` or `mdy` for a date that can be read in only that way."""
    if isinstance(value, str) and (match := _YEAR_LAST.fullmatch(value.strip())):
        first, second = int(match[1]), int(match[3])
        if first <= 12 < second <= 31:
            return "mdy"
        if second <= 12 < first <= 31:
            return "dmy"
    return None


def _parse(value: Any, order: str, zone: tzinfo) -> datetime:
    if isinstance(value, str) and len(value) <= _MAX_CHARS:
        return _parse_text(value.strip(), order, zone)
    if isinstance(value, datetime):  # pandas' subclass has nanoseconds, which the output has not
        return datetime.combine(value.date(), value.timetz())
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day)
    if type(value) is int and 10**9 <= value < 10**10:  # the usual number, in seconds
        return datetime.fromtimestamp(value, UTC)
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        return _parse_number(Decimal(str(value)))
    if isinstance(value, dict) and (key := next(filter(value.__contains__, _WRAPPERS), None)):
        return _parse(value[key], order, zone)
    raise ValueError(value)


def _parse_number(number: Decimal) -> datetime:
    if _COMPACT.fullmatch(digits := str(number)):
        return datetime.strptime(digits.ljust(14, "0"), "%Y%m%d%H%M%S")
    if _SPREADSHEET_DAYS[0] <= number < _SPREADSHEET_DAYS[1]:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if 1900 <= number <= 2100:
        return datetime(int(number), 1, 1)
    for per_second in (1, 10**3, 10**6, 10**9):
        if abs(number) < 10**10 * per_second:  # up to the year 2286
            return _EPOCH + timedelta(microseconds=int(number * 10**6 / per_second))
    raise ValueError(number)


def _parse_text(text: str, order: str, zone: tzinfo) -> datetime:
    if text[4:5] != "-":  # anything but the usual ISO date
        if _NUMBER.fullmatch(text):
            return _parse_number(Decimal(text.replace(",", ".")))
        if match := _TWITTER.fullmatch(text):
            month, day, clock, offset, year = match.groups()
            text = f"{year}-{_MONTHS.index(month) + 1:02}-{day}T{clock}{offset}"
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        text = unicodedata.normalize("NFKC", text)
    # JavaScript's "GMT+0100 (CET)" is an hour ahead; dateutil would take it for POSIX, and an hour behind.
    text, name = without_zone_name(re.sub(r"(?:GMT|UTC) ?([+-][\d:]+)( \(.*\))?", r"\1", text))
    moment = _parse_spelled(_with_iso_date(text, order).strip())
    return moment.replace(tzinfo=zone_called(name, moment.year, zone)) if name and not moment.tzinfo else moment


def _with_iso_date(text: str, order: str) -> str:
    """Settle an all-number date here, since dateutil would swap day and month to make one fit."""
    if match := _YEAR_FIRST.fullmatch(text):
        return f"{date(int(match[1]), int(match[2]), int(match[3]))} {match[4].lstrip('T, ')}"
    if not (match := _YEAR_LAST.fullmatch(text)):
        if not re.search(r"[^\W\d]{3}", text):
            raise ValueError(text)
        return text
    first, second, year = int(match[1]), int(match[3]), int(match[4])
    if order == "ymd" and len(match[4]) == 2:
        return f"{date(first + (2000 if first < 69 else 1900), second, year)} {match[5].lstrip('T, ')}"
    order = "auto" if order == "ymd" else order
    if order == "auto":
        order = order_shown_by(text) or ("dmy" if match[2] == "." or first == second else order)
    if order == "auto" and 1 <= first <= 12 and 1 <= second <= 12:
        fix = "say which with --set input.date_order=dmy or mdy"
        raise AmbiguousDate(f"the date {text!r} may have the day or the month first; {fix}")
    day, month = (first, second) if order == "dmy" else (second, first)
    if len(match[4]) == 2:
        year += 2000 if year < 69 else 1900
    return f"{date(year, month, day)} {match[5].lstrip('T, ')}"


def _parse_spelled(text: str) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    # dateutil fills in whatever is missing, so a whole date is one that comes out the same from two defaults.
    moment, again = (parser.parse(text, default=datetime(2000 + n, n, n), tzinfos=_zone) for n in (1, 3))
    if moment != again:
        raise ValueError(text)
    return moment


def _zone(name: str | None, offset: int | None) -> Any:
    """For a name that does not follow the clock. dateutil would pass over one that it does not know."""
    return timezone(timedelta(seconds=offset)) if offset is not None else name and zone_called(name, 2000, UTC)
