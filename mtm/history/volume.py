"""`history/`: the posts of every key on each day, over all the runs that led to this one. None is counted twice."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.config.language_tags import UNKNOWN_LANGUAGE
from mtm.storage.tables import TIME
from mtm.summarise.doc_topics import DROPPED_TOPIC

_OWNER = [("night", pa.int32()), ("kind", pa.string()), ("key", pa.string()), ("lang", pa.string())]
HISTORY = pa.schema([*_OWNER[1:], ("period", TIME), ("posts", pa.int64()), ("all_posts", pa.int64()), _OWNER[0]])
# Besides subjects, `kind` may be ALL, for every post, or DROPPED_TOPIC. `first` and `last` are times of posts.
CELLS = pa.schema([*_OWNER, *((name, pa.int64()) for name in ("hour", "posts", "first", "last"))])
# The posts of the last nights. The key of ALL tells nights of the very same posts, and it leaves out the dropped ones.
NIGHTS = pa.schema([*_OWNER, ("posts", pa.int64())])
ALL = "all"
_HOUR = 3_600_000_000
_MOST_HOURS = 24 * 62  # a night that has more is counted by the day
_NIGHTS_BY_HOUR, _NIGHTS_BY_SPAN, PAST_NIGHTS = 3, 45, 14
_SPAN = "span"  # the kind of a cell that says from when to when a day was counted


class Counted(NamedTuple):
    """A night's posts."""

    cells: pa.Table = CELLS.empty_table()
    is_by_day: bool = False

    @classmethod
    def of(cls, rows: pa.Table, keys: Mapping[str, pa.ChunkedArray], night: int) -> "Counted":
        """`rows` are of `doc_topics/`, and `keys` has each one's subject of every kind, or null."""
        time, blank = rows["created_at"].cast(pa.int64()), pa.repeat("", len(rows))
        hour = pa.array(time.fill_null(0).to_numpy() // _HOUR, mask=np.asarray(time.is_null()))
        dropped = pc.if_else(pc.equal(rows["status"], DROPPED_TOPIC), blank, None)
        lang, ones, tables = rows["lang"].fill_null(UNKNOWN_LANGUAGE), np.ones(len(rows), np.int64), []
        for kind, key in {ALL: blank, DROPPED_TOPIC: dropped, **keys}.items():
            columns = [ones * night, pa.repeat(kind, len(rows)), key, lang, hour, ones, time, time]
            tables.append(pa.table(columns, schema=CELLS).filter(pc.field("key").is_valid()))
        return cls(pa.concat_tables(tables)).plus(cls())

    @classmethod
    def by_period(cls, volume: pa.Table, kind: str, keys: pa.Array, night: int, is_by_day: bool) -> "Counted":
        """From rows of `topic_volume/`, by the hour or the day."""
        first, rows = volume["period"].cast(pa.int64()).to_numpy(), len(volume)
        counts = [volume["lang"], first // _HOUR, volume["posts"], first, first + _HOUR * (24 if is_by_day else 1) - 1]
        owners = ((ALL, pa.repeat("", rows)), (kind, keys))
        tables = (pa.table([[night] * rows, [own] * rows, key, *counts], schema=CELLS) for own, key in owners)
        return cls(pa.concat_tables(tables), is_by_day).plus(cls())

    def plus(self, other: "Counted") -> "Counted":
        cells = pa.concat_tables([self.cells, other.cells])
        is_by_day = self.is_by_day or other.is_by_day or pc.count_distinct(cells["hour"]).as_py() > _MOST_HOURS
        return Counted(_added(_with(cells, hour=_days(cells)) if is_by_day else cells), is_by_day)


class Volume(NamedTuple):
    history: pa.Table
    hours: pa.Table  # CELLS of the days that the last few nights had, and the spans of many more
    nights: pa.Table

    @classmethod
    def none(cls) -> "Volume":
        return cls(HISTORY.empty_table(), CELLS.empty_table(), NIGHTS.empty_table())

    def rekeyed(self, shown: Mapping[str, str | None]) -> "Volume":
        """A merged subject's past goes to the one that it joined, and a dropped one's goes."""
        if not (moved := {key: into for key, into in shown.items() if key != into}):
            return self

        def rekey(table: pa.Table) -> pa.Table:
            place = pc.index_in(table["key"], pa.array(list(moved)))
            keys = pc.if_else(place.is_valid(), pa.array(moved.values(), pa.string()).take(place), table["key"])
            return _with(table, key=keys).filter(pc.field("key").is_valid())

        gone = self.nights.filter(pc.field("key").isin(pa.array([key for key in moved if not moved[key]], pa.string())))
        totals = self.nights.filter(pc.field("kind") == ALL).drop_columns("posts")
        less = totals.join(gone.select(["night", "lang", "posts"]), ["night", "lang"], join_type="inner")
        less = _with(less, posts=pc.negate(less["posts"])).select(NIGHTS.names)
        history, hours, nights = map(rekey, self._replace(nights=pa.concat_tables([self.nights, less])))
        by = [name for name in HISTORY.names if name != "posts"]
        return Volume(_sums(history, by), _added(hours), _sums(nights, NIGHTS.names[:-1]))

    def with_night(self, counted: Counted, night: int, digest: str) -> "Volume":
        """It takes the place of any earlier count of this night, or of a night with the same `digest` of its words."""
        same = pc.field("night").isin(pa.array([night, *self.nights_like(digest)], pa.int32()))
        is_dated = pc.field("hour").is_valid()
        dated, undated = counted.cells.filter(is_dated), counted.cells.filter(~is_dated)
        days = _days(dated).unique()
        was_tonight = pc.is_in(_period_hours(self.history), days)
        spans, known = (self.hours.filter(own) for own in (pc.field("kind") == _SPAN, pc.field("kind") != _SPAN))
        by_hour = pc.is_in(_days(known), days)

        hours, rows = known.filter(by_hour), self.history.filter(was_tonight)
        whole_days = _as_cells(rows.filter(pc.invert(pc.is_in(_period_hours(rows), _days(hours).unique()))), spans)
        coarse = days if counted.is_by_day else whole_days["hour"].unique()
        earlier, dated = (
            _with(own, hour=pc.if_else(pc.is_in(_days(own), coarse), _days(own), own["hour"]))
            for own in (pa.concat_tables([hours, whole_days]), dated)
        )
        cells = _without_overlap(earlier, dated)

        others = self.history.filter(pc.invert(was_tonight)).filter(~same | pc.field("period").is_valid())
        history = pa.concat_tables([others, _as_history(cells), _as_history(undated)])
        fine = cells.filter(pc.invert(pc.is_in(_days(cells), coarse)))
        hours = pa.concat_tables([known.filter(pc.invert(by_hour)), fine])
        recent = _days(hours.filter(pc.field("night") > night - _NIGHTS_BY_HOUR)).unique()
        spans = spans.filter(~pc.field("hour").isin(days) & (pc.field("night") > night - _NIGHTS_BY_SPAN))
        hours = pa.concat_tables([hours.filter(pc.is_in(_days(hours), recent)), spans, _day_spans(cells, night)])
        past = self.nights.filter(~same & (pc.field("night") >= night - PAST_NIGHTS))
        return Volume(
            _in_order(history, ["kind", "key", "period", "night", "lang"]),
            _in_order(hours, CELLS.names[:5]),
            _in_order(pa.concat_tables([past, _as_night(counted.cells, digest)]), NIGHTS.names[:-1]),
        )

    def nights_like(self, digest: str) -> list[int]:
        return self.nights.filter(pc.field("key") == digest)["night"].unique().to_pylist()


def _without_overlap(earlier: pa.Table, tonight: pa.Table) -> pa.Table:
    """Both counts of a language's hour stand if their posts are apart in time. Otherwise the fuller does, or tonight's.

    An hour of the very same posts is counted anew, since their languages may have been identified differently.
    """
    before, now = _spans(earlier, ["hour"]), _spans(tonight, ["hour"])
    repeated = [hour for (hour,), span in before.items() if now.get((hour,)) == span and span[1] < span[2]]
    earlier, by = earlier.filter(~pc.field("hour").isin(pa.array(repeated, pa.int64()))), ["hour", "lang"]
    before, now = _spans(earlier, by), _spans(tonight, by)
    stale, seen = list[Any](), list[Any]()
    for place in before.keys() & now.keys():
        (posts, first, last), (own_posts, own_first, own_last) = before[place], now[place]
        if first <= own_last and own_first <= last:
            (stale if own_posts >= posts else seen).append(dict(zip(by, place, strict=True)))
    schema = pa.schema(map(CELLS.field, by))
    return pa.concat_tables(
        own.join(pa.Table.from_pylist(gone, schema), by, join_type="left anti", use_threads=False)
        for own, gone in ((earlier, stale), (tonight, seen))
    )


def _spans(cells: pa.Table, by: list[str]) -> dict[tuple[Any, ...], tuple[int, int, int]]:
    spans = _added(cells.filter(pc.field("kind") == ALL), by).to_pylist()
    return {tuple(row[name] for name in by): (row["posts"], row["first"], row["last"]) for row in spans}


def _day_spans(cells: pa.Table, night: int) -> pa.Table:
    totals = cells.filter(pc.field("kind") == ALL)
    owner = {"night": pa.repeat(night, len(totals)), "kind": pa.repeat(_SPAN, len(totals))}
    return _added(_with(totals, hour=_days(totals), **owner))


def _as_history(cells: pa.Table) -> pa.Table:
    """Posts with no time are one period."""
    cells = _with(cells, hour=_days(cells).fill_null(np.iinfo(np.int64).min))
    totals = cells.filter(pc.field("kind") == ALL).group_by(["hour", "lang"]).aggregate([("posts", "sum")])
    nights = cells.group_by("hour").aggregate([("night", "max")])
    rows = _added(cells.filter(pc.field("key") != ""), ["kind", "key", "lang", "hour"])
    rows = rows.join(totals, ["hour", "lang"]).join(nights, "hour")
    hour = rows["hour"].to_numpy()
    is_undated = hour == np.iinfo(np.int64).min
    period = pa.array(np.where(is_undated, 0, hour) * _HOUR, TIME, mask=is_undated)
    columns = [*rows.select(["kind", "key", "lang"]).columns, period, rows["posts"], rows["posts_sum"]]
    return pa.table([*columns, rows["night_max"]], schema=HISTORY)


def _as_cells(history: pa.Table, spans: pa.Table) -> pa.Table:
    """Each is a whole day, or that part of it which the `spans` say was counted."""
    totals = history.group_by(["night", "lang", "period", "all_posts"], use_threads=False).aggregate([])
    names = {"kind": pa.repeat(ALL, len(totals)), "key": pa.repeat("", len(totals)), "posts": totals["all_posts"]}
    rows = pa.concat_tables([history, pa.table({name: totals[name] for name in totals.column_names} | names, HISTORY)])
    rows = rows.append_column("hour", _period_hours(rows))
    rows = rows.join(spans.select(["lang", "hour", "first", "last"]), ["lang", "hour"], use_threads=False)
    midnight = rows["hour"].to_numpy() * _HOUR
    span = pc.coalesce(rows["first"], midnight), pc.coalesce(rows["last"], midnight + 24 * _HOUR - 1)
    return pa.table([*rows.select(CELLS.names[:6]).columns, *span], schema=CELLS)


def _as_night(cells: pa.Table, digest: str) -> pa.Table:
    is_dropped, is_total = pc.equal(cells["kind"], DROPPED_TOPIC), pc.equal(cells["key"], "")
    changed = {
        "posts": pc.if_else(is_dropped, pc.negate(cells["posts"]), cells["posts"]),
        "kind": pc.if_else(is_total, ALL, cells["kind"]),
        "key": pc.if_else(is_total, digest, cells["key"]),
    }
    return _sums(_with(cells, **changed).select(NIGHTS.names), NIGHTS.names[:-1])


def _added(cells: pa.Table, by: Sequence[str] = CELLS.names[:5]) -> pa.Table:
    sums = cells.group_by(list(by), use_threads=False).aggregate([("posts", "sum"), ("first", "min"), ("last", "max")])
    return sums.select([*by, "posts_sum", "first_min", "last_max"]).rename_columns([*by, *CELLS.names[5:]])


def _sums(table: pa.Table, by: list[str]) -> pa.Table:
    sums = table.group_by(by, use_threads=False).aggregate([("posts", "sum")])
    return sums.rename_columns({"posts_sum": "posts"}).select(table.column_names)


def _days(cells: pa.Table) -> pa.Array:
    """The first hour of each one's day."""
    hours = cells["hour"]
    return pa.array(hours.fill_null(0).to_numpy() // 24 * 24, pa.int64(), mask=np.asarray(hours.is_null(), bool))


def _period_hours(history: pa.Table) -> pa.ChunkedArray:
    return pc.divide(history["period"].cast(pa.int64()), _HOUR)


def _with(table: pa.Table, **columns: pa.Array | pa.ChunkedArray) -> pa.Table:
    return pa.table({name: columns.get(name, table[name]) for name in table.column_names}, table.schema)


def _in_order(table: pa.Table, by: Sequence[str]) -> pa.Table:
    return table.sort_by([(name, "ascending") for name in by])
