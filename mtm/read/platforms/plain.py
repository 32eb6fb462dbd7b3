"""The fields of a record that is no platform's: those that the user named, and those that plainly hold a post's."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import UTC
from typing import Any

from mtm.config.input import InputSettings
from mtm.read.records.authors import author_column
from mtm.read.records.columns import DEFAULT_COLUMNS, named_columns
from mtm.read.records.fields import find, fold_name, top_level_keys
from mtm.read.records.plain_columns import (
    is_in_utc,
    is_rough_guess,
    language_column,
    names_a_text,
    time_columns,
    time_in,
)
from mtm.read.records.posts import RawPost
from mtm.read.records.values import MISSING
from mtm.read.records.wrappers import CONTAINERS, Found, marks_of, may_hold_replies
from mtm.read.rows import Record

_FIELDS = ("text", "id", "lang", "created_at", "conversation", "parent", "author")  # in the order of RawPost's
_MOST_SHAPES = 256
_GUESSED_FROM = {"time_parsed": ("time",), "timestamp": ("_time_text", "time_text")}  # by YouTube's scrapers
_NOTICE_MARKS = frozenset(["type", "subtype", "messagetype", "message_type", "system", "is_system", "issystem"])
_NOTICE_TYPE = re.compile(
    r"system_?(event)?_?message|ThreadActivity/\w+"  # Teams and Skype
    r"|(channel|group)_(join|leave|topic|purpose|name|archive)|GuildMemberJoin|ChannelPinnedMessage"  # Slack, Discord
    r"|system_(join|leave|add|remove|header|purpose|displayname|channel|change|guest)_\w+",  # Mattermost
    re.IGNORECASE,
)


@dataclass(slots=True)
class Shape:
    """Where the records that have certain keys hold each field."""

    keys: tuple[str | None, ...]  # for each of the _FIELDS
    times: list[str]  # columns that may hold the time, where none has the usual name
    is_in_utc: bool
    relative_time: str | None
    notice_marks: list[str]
    inner: list[str]  # under which replies may lie
    is_simple: bool  # `keys` say it all


class PlainFields:
    """A folder's date is no post's time, so `folder_columns` are taken only by their usual names."""

    def __init__(self, settings: InputSettings, folder_columns: Collection[str]) -> None:
        self._named, self._folder_columns = named_columns(settings), folder_columns
        self._columns = dict.fromkeys(_FIELDS, "") | DEFAULT_COLUMNS | self._named
        self._dotted = {field: path for field, path in self._named.items() if "." in path}
        self._shapes: dict[tuple[str, ...], Shape] = {}
        self._keys: tuple[str, ...] | None = None
        self.shape = self._new_shape(())  # of the latest record
        self.finds_times = False  # in a column that nobody named

    def shape_of(self, keys: tuple[str, ...]) -> Shape:
        if len(self._shapes) > _MOST_SHAPES:
            self._shapes.clear()
        return self._shapes.get(keys) or self._shapes.setdefault(keys, self._new_shape(keys))

    def raw_post(self, record: Record) -> RawPost:
        if (keys := tuple(record)) != self._keys:  # most records of a file have the same
            self._keys, self.shape = keys, self.shape_of(keys)
        shape = self.shape
        get: Callable[[Any], Any] = record.get
        text, id, lang, time, conversation, parent, author = shape.keys  # spelled out, since it runs for every post
        raw = RawPost(record, get(text), get(id), get(lang), get(time), get(conversation), get(parent), get(author))
        if not shape.is_simple:
            self._complete(raw, shape)
        return raw

    def wrapped_post(self, found: Found) -> RawPost:
        """Each field comes from the nearest of its objects that has it. A named one may be its page's."""
        raw = self.raw_post(found.objects[0])
        for own in map(self.raw_post, found.objects[1:]):
            self._fill(raw, own)
            raw.record = own.record | raw.record
        for field, column in self._named.items():
            if column and field not in ("text", "id") and getattr(raw, field) in (None, MISSING):
                setattr(raw, field, self.named_value(found, column))
        if type(raw.id) in CONTAINERS and "id" not in self._named and len(raw.id) != 1:
            raw.id = None
        # A photo with no caption, say. With a text under another name it would be a loss, and is a reject.
        if raw.text is MISSING and "time" in marks_of(raw.record) and not any(map(names_a_text, raw.record)):
            raw.text = None
        return raw

    def along_the_path(self, raw: RawPost) -> None:
        """The objects on the way to a dotted text have the fields that the record itself lacks."""
        path = self._columns["text"]
        while path := path.rpartition(".")[0]:
            if isinstance(inner := find(raw.record, path), dict):
                self._fill(raw, self.raw_post(inner))

    @staticmethod
    def named_value(found: Found, column: str) -> Any:
        values = (find(own, column) for own in (*found.objects, *found.around))
        return next((value for value in values if value is not MISSING), MISSING)

    @staticmethod
    def _fill(raw: RawPost, other: RawPost) -> None:
        if raw.created_at is None:
            raw.zone = other.zone
        for field in _FIELDS[1:]:
            if getattr(raw, field) in (None, MISSING) and getattr(other, field) is not None:
                setattr(raw, field, getattr(other, field))

    def _new_shape(self, keys: tuple[str, ...]) -> Shape:
        found = dict(zip(_FIELDS, top_level_keys(keys, tuple(self._columns.values())), strict=True))
        text = self._columns["text"]
        others = tuple(key for key in keys if key not in found.values())
        if "id" not in self._named and (nodexl := top_level_keys(keys, ("vertex_1", "imported_id")))[0]:
            found["id"] = nodexl[1] or found["id"]  # its `ID` numbers the edges, of which a post has several
        if "author" not in self._named:
            found["author"] = author_column(others)
        if "lang" not in self._named:
            found["lang"] = found["lang"] or language_column(others, text)
        times = []
        if "created_at" not in self._named and not found["created_at"]:
            times = time_columns([key for key in others if key not in self._folder_columns], text)
        time = found["created_at"] or next(iter(times), "")
        relative = next(filter(keys.__contains__, _GUESSED_FROM.get(time, ())), None)
        marks = [key for key in others if fold_name(key) in _NOTICE_MARKS]
        is_simple = bool(found["text"]) and not (times or is_in_utc(time) or relative or marks or self._dotted)
        inner = list(filter(may_hold_replies, others))
        return Shape(tuple(found.values()), times, is_in_utc(time), relative, marks, inner, is_simple)

    def _complete(self, raw: RawPost, shape: Shape) -> None:
        record, in_utc = raw.record, shape.is_in_utc
        if shape.keys[0] is None:
            raw.text = MISSING
        if shape.times:
            raw.created_at, column = time_in(record, shape.times)
            self.finds_times, in_utc = True, in_utc and column == shape.times[0]
        if in_utc:
            raw.zone = UTC
        for field, path in self._dotted.items():
            setattr(raw, field, find(record, path))
        if shape.relative_time and is_rough_guess(record[shape.relative_time]):
            raw.created_at = None
        for key in shape.notice_marks:
            if raw.text is not MISSING and is_notice(key, record[key]):
                raw.text = ""


def is_notice(key: str, mark: Any) -> bool:
    return bool(_NOTICE_TYPE.fullmatch(mark)) if type(mark) is str else mark is True and "system" in key.lower()
