"""`--since` and `--until`: which posts count, and which dated folders need not be read."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc
from dateutil.relativedelta import relativedelta

from mtm.config.input import InputSettings
from mtm.read.files.find import Wanted
from mtm.read.files.input_file import InputFile
from mtm.read.records.posts import Outcome, Post, Tally
from mtm.read.records.tallies import OUTSIDE
from mtm.read.rows import Reject

_UNDATED = "no time, which --since and --until need; name its column with --created-at-column"
MOST_AHEAD, MOST_BEHIND = timedelta(hours=14), timedelta(hours=12)  # of any zone's clocks, from UTC
_MOST_HELD = 1000
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_UNITS = ("year", "month", "day", "hour")
DATE_KEY = re.compile(r"(created_)?(date|day|month)|dt|ds|ymd")
_DATE = re.compile(r"((?:19|20)\d\d)-?(\d\d)(?:-?(\d\d))?")
_DATE_FOLDERS = re.compile(r"(?:^|/)((?:19|20)\d\d)[-/](\d\d)(?:[-/](\d\d))?(?:/|$)")


@dataclass(frozen=True)
class Window:
    since: datetime
    until: datetime
    zone: ZoneInfo

    @classmethod
    def of(cls, settings: InputSettings) -> "Window | None":
        since, until = settings.bounds()
        if not (since or until):
            return None
        earliest, latest = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
        return cls(since or earliest, until or latest, ZoneInfo(settings.timezone))

    def borders(self, file: InputFile) -> bool:
        """Whether its folder is dated outside the window, but not so if it was cut by another zone's days."""
        period = self._period(file)
        return bool(period and self.in_folder_of(file) == "some" and not self._overlaps(*period))

    def _overlaps(self, start: datetime, end: datetime) -> bool:
        return start < self.until and self.since < end

    def in_folder_of(self, file: InputFile) -> Wanted:
        period = self._period(file)
        if not period:
            return "some"
        if self.since <= period[0] and period[1] <= self.until:
            return "all"
        start, end = (moment.replace(tzinfo=UTC) for moment in period)
        return "some" if self._overlaps(start - MOST_AHEAD, end + MOST_BEHIND) else "none"

    def select(self, records: Iterable[Any], file: InputFile) -> Iterator[Any]:
        """The records and batches without the posts outside the window, whose number follows as a tally.

        A batch has no post that lacks a time which it needs.
        """
        all_inside, outside = self.in_folder_of(file) == "all", 0
        for record in records:
            if isinstance(record, pa.RecordBatch):
                times = record["created_at"]
                since, until = (
                    pa.scalar((bound - _EPOCH) // _MICROSECOND, times.type) for bound in (self.since, self.until)
                )
                inside = record.filter(pc.and_(pc.greater_equal(times, since), pc.less(times, until)).fill_null(True))
                outside += len(record) - len(inside)
                yield inside
            elif not isinstance(record, Post):
                yield record
            elif record.created_at is None:
                yield record if all_inside else Reject(file.name, record.position, _UNDATED, "")
            elif self.since <= record.created_at < self.until:
                yield record
            else:
                outside += 1
        if outside:
            yield Tally(file.name, outside, OUTSIDE)

    def strays(self, records: Iterable[Outcome]) -> Iterator[Outcome]:
        """Of a file that `borders` the window: the posts inside it. Its faults count only if it has some."""
        held: list[Outcome] = []
        has_posts = False
        for record in records:
            if isinstance(record, Post):
                has_posts = True
                yield record
            elif isinstance(record, Reject) and record.reason != _UNDATED and len(held) < _MOST_HELD:
                held.append(record)
            if has_posts and held:
                yield from held
                held.clear()

    def _period(self, file: InputFile) -> tuple[datetime, datetime] | None:
        """The year, month, day or hour that the file's folders name."""
        try:
            numbers = [int(part) for part in _date_parts(file)]
            start = datetime(*[*numbers, 1, 1][: max(len(numbers), 3)], tzinfo=self.zone)  # type: ignore[arg-type, misc]
        except (ValueError, TypeError):  # no date, or not a real one
            return None
        if start.year not in range(1900, 2100):
            return None
        return start, start + relativedelta(**{f"{_UNITS[len(numbers) - 1]}s": 1})  # type: ignore[arg-type]


def names_a_month(key: str) -> bool:
    """Its value may be a day, such as the first, that stands for the whole month."""
    return key.lower().endswith("month")


def _date_parts(file: InputFile) -> list[str]:
    """The year, and as many smaller units as are named."""
    values = {key.lower(): value for key, value in file.partition_values(with_outer=True).items()}
    dates = [(key, _DATE.fullmatch(value)) for key, value in values.items() if DATE_KEY.fullmatch(key)]
    for key, date in [*dates, ("", _DATE_FOLDERS.search(file.folders))]:
        if date:
            units = _UNITS[:2] if names_a_month(key) else _UNITS
            values |= {unit: part for unit, part in zip(units, date.groups(), strict=False) if part}
            break
    parts = [values.get(unit, "") for unit in _UNITS]
    return parts[: [*parts, ""].index("")]
