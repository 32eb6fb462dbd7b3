"""Raw posts to posts: check their values, and convert them."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.config.input import InputSettings
from mtm.engine.partitions import with_columns
from mtm.read.records import usual_values
from mtm.read.records.authors import author_of, written_author
from mtm.read.records.fields import structured
from mtm.read.records.languages import language_code
from mtm.read.records.markup import own_words
from mtm.read.records.plain_columns import time_in
from mtm.read.records.posts import (
    RECORD_SCHEMA,
    Post,
    RawColumns,
    RawPost,
    RawPostRow,
    Tally,
    content_hash,
    to_batches,
    with_content_hashes,
)
from mtm.read.records.repair import repaired
from mtm.read.records.tallies import BAD_TIMES, EMPTY_POSTS, GARBLED, LOCAL_TIMES, ROUNDED_IDS
from mtm.read.records.times import iso_in_utc, parse_time
from mtm.read.records.values import MISSING, as_scalar, as_string, excerpt_of, is_null, is_rounded
from mtm.read.rows import MAX_RECORD_CHARS, TOO_LONG, BadRecord, Reject, valid_unicode

_MOST_UNUSUAL_SHARE = 0.8
_PREFIXED = ("id", "conversation_id", "parent_id")
_FIRST_JUDGED, _JUDGED_ONE_IN, _JUDGED_CHARS = 64, 31, 2000  # the texts that are looked at for signs of garbling
_MOST_GARBLED_SHARE, _MOST_EMPTY_SHARE = 0.02, 0.1
_new_tuple = tuple.__new__
_PADDING = " \t\r\n\xa0\ufeff"
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


class PostBuilder:
    """Makes the posts of one file. It `is_plain` if it is no platform's, and `needs_time` if a window cuts it."""

    def __init__(
        self, file_name: str, settings: InputSettings, date_order: str, is_plain: bool, needs_time: bool
    ) -> None:
        self._file = file_name
        self._settings = settings
        self._date_order = date_order
        self._is_plain, self._repairs, self._cleans = is_plain, settings.repair_text, settings.clean_text
        self.records = self._rounded = self._empty = self._judged = self._garbled = 0
        self._next_judged = 1 if is_plain and not self._repairs else -1
        self._needs_time, self._bad_times, self._first_bad_time, self._local_times = needs_time, 0, "", 0
        self._zone = ZoneInfo(settings.timezone)
        self._prefix = f"{file_name}:" if settings.prefix_ids else ""
        self._nothing_kept: list[str | None] = []  # shared, so that a batch of posts leaves nothing to collect

    def posts(self, raw_posts: Iterable[RawPostRow]) -> Iterator[Post | Reject]:
        """The file's next records."""
        for position, raw in raw_posts:
            self.records += 1
            if self.records == self._next_judged:
                self._judge(raw.text if isinstance(raw, RawPost) else None)
            yield self._outcome(raw, position)

    def block(
        self, raw: RawColumns, positions: np.ndarray, raw_posts: Callable[[np.ndarray], Iterable[RawPostRow]]
    ) -> pa.RecordBatch | None:
        """The same as a batch, or None if too few are usual. `raw_posts` gives the records at some places."""
        columns, unusual = self._usual_columns(raw)
        may_lack_times = columns["created_at"].null_count or raw.unusual.any()
        if unusual.mean() > _MOST_UNUSUAL_SHARE or (self._needs_time and may_lack_times):
            return None
        places = np.flatnonzero(unusual)
        others = dict(zip(places.tolist(), raw_posts(places) if len(places) else (), strict=True))
        while 0 <= (place := self._next_judged - self.records - 1) < len(positions):
            self._judge(getattr(others[place][1], "text", None) if place in others else raw.text[place].as_py())
        self.records += len(positions)

        columns |= {
            "is_repost": pa.repeat(False, len(positions)),
            "source_file": pa.repeat(self._file, len(positions)),
            "position": pa.array(positions),
        }
        whole = [columns.get(field.name) or pa.nulls(len(positions), field.type) for field in RECORD_SCHEMA]
        batch = pa.record_batch(whole, schema=RECORD_SCHEMA)
        if self._prefix:
            batch = with_content_hashes(batch)
            prefixed = {name: pc.binary_join_element_wise(self._prefix, batch[name], "") for name in _PREFIXED}
            batch = with_columns(batch, RECORD_SCHEMA, **prefixed)
        elif batch["id"].null_count:
            batch = with_content_hashes(batch, batch["id"].is_null())
        if not others:
            return batch
        sources = np.where(unusual, len(batch) + np.cumsum(unusual) - 1, np.arange(len(batch)))
        outcomes = (self._outcome(own, position) for position, own in others.values())
        return pa.concat_batches([batch, *to_batches(outcomes)]).take(sources)

    def _usual_columns(self, raw: RawColumns) -> tuple[dict[str, pa.Array], np.ndarray]:
        zone = raw.zone or self._zone

        def time(value: Any) -> datetime | None:
            value = time_in({raw.time_found_in: value}, [raw.time_found_in])[0] if raw.time_found_in else value
            return None if is_null(value) else parse_time(value, zone, self._date_order)

        converted = {
            "id": usual_values.ids(raw.id),
            "text": usual_values.texts(raw.text, self._cleans),
            "lang": usual_values.each_distinct(raw.lang, post_language, pa.string()),
            "created_at": usual_values.times(raw.created_at, zone, time),
            "conversation_id": usual_values.references(raw.conversation),
            "parent_id": usual_values.references(raw.parent),
            "pair_id": usual_values.references(raw.pair),
            "author": usual_values.authors(raw.author),
        }
        columns = {name: values for name, (values, _) in converted.items()}
        columns["kept"] = usual_values.kept(raw.kept, len(raw.text))
        return columns, np.any([raw.unusual, *(unusual for _, unusual in converted.values())], axis=0)

    def _outcome(self, raw: RawPost | BadRecord, position: int) -> Post | Reject:
        if not isinstance(raw, RawPost):
            return raw.at(self._file, position)
        try:
            return self._post(raw, position)
        except BadRecord as error:
            return BadRecord(error.reason, excerpt_of(raw.record)).at(self._file, position)

    def _judge(self, text: Any) -> None:
        self._next_judged += 1 if self._next_judged < _FIRST_JUDGED else _JUDGED_ONE_IN
        if isinstance(text, str):
            self._judged += 1
            if _is_garbled(text):
                self._garbled += not self._cleans or _is_garbled(own_words(text))

    def tallies(self) -> Iterator[Tally]:
        """After the last record."""
        if self._rounded:
            yield Tally(self._file, self._rounded, ROUNDED_IDS)
        if self._bad_times:
            yield Tally(self._file, self._bad_times, BAD_TIMES, self._first_bad_time)
        if self._local_times and "timezone" not in self._settings.model_fields_set:
            yield Tally(self._file, self._local_times, LOCAL_TIMES)
        if self._garbled > _MOST_GARBLED_SHARE * self._judged:
            yield Tally(self._file, 1, GARBLED)
        are_many_empty = self._empty > _MOST_EMPTY_SHARE * self.records and self._empty >= min(2, self.records)
        if are_many_empty and not self._is_plain:
            yield Tally(self._file, self._empty, EMPTY_POSTS)

    def _post(self, raw: RawPost, position: int) -> Post:
        # This runs for every post, so the usual values (a string, or none) take as few calls as they can.
        namespace, prefix = raw.namespace, self._prefix
        text = raw.text
        if type(text) is not str or self._repairs or len(text) > MAX_RECORD_CHARS:
            text = self._text(text)
        if (lang := raw.lang) is not None:
            lang = _written_language(lang) if type(lang) is str else post_language(lang)
        if type(created_at := raw.created_at) is str:
            created_at = (iso_in_utc(created_at) or self._time(raw, position)) if created_at else None
        elif created_at is not None:
            created_at = self._time(raw, position)
        identifier = raw.id
        if type(identifier) is str and identifier.isascii() and "+" not in identifier and "." not in identifier:
            identifier = identifier.strip(" \t\r\n")
        elif identifier is not None:
            identifier = self._id(identifier)
        if not text and not raw.is_wordless:
            self._empty += 1
        conversation = None if raw.conversation is None else self._reference(raw.conversation, namespace)
        parent = None if raw.parent is None else self._reference(raw.parent, namespace)
        if (author := raw.author) is not None:
            author = written_author(author) if type(author) is str else author_of(author)
        moment = (created_at - _EPOCH) // _MICROSECOND if created_at else ""
        try:
            content = f"{lang or ''}\0{moment}\0{conversation or ''}\0{text}".encode()
        except UnicodeEncodeError:
            content = f"{lang or ''}\0{moment}\0{conversation or ''}\0{(text := valid_unicode(text))}".encode()
        token_tags = None if raw.token_tags is None else _token_tags(raw.token_tags, text)
        fields = (
            prefix + namespace + identifier if identifier else None,
            content_hash(content),
            own_words(text) if self._cleans and not token_tags else text,  # tags count the tokens as they were
            lang,
            created_at,
            conversation and prefix + conversation,
            parent and prefix + parent,
            None if raw.pair is None else self._reference(raw.pair, ""),
            raw.is_repost,
            token_tags,
            self._kept(raw.kept) if raw.kept else self._nothing_kept,
            author and namespace + author,
            self._file,
            position,
        )
        return _new_tuple(Post, fields)

    def _id(self, value: Any) -> str | None:
        if type(value) is int:
            return str(value)
        if is_rounded(value):
            self._rounded += 1
            return None
        return (as_scalar(self._decoded(value), "id") or "").strip(_PADDING)

    def _time(self, raw: RawPost, position: int) -> datetime | None:
        if type(raw.created_at) is not datetime and is_null(raw.created_at):
            return None
        try:
            zone = raw.zone if isinstance(raw.zone, tzinfo) else self._zone
            moment = parse_time(raw.created_at, zone, self._date_order)
        except BadRecord as error:
            if self._needs_time:
                raise
            self._bad_times += 1
            self._first_bad_time = self._first_bad_time or valid_unicode(f"{position}: {error.reason}")
            return None
        self._local_times += raw.zone == "unknown"
        return moment

    def _text(self, value: Any) -> str:
        if type(value) is not str:
            if value is MISSING:
                raise BadRecord(f"no {self._settings.text_column or 'text'} field")
            if isinstance(value := self._decoded(value), bytes):
                raise BadRecord(f"not valid {self._settings.encoding}; give the file's encoding with --encoding")
            value = as_scalar(value, "text") or ""
        if len(value) > MAX_RECORD_CHARS:
            raise BadRecord(TOO_LONG)
        return repaired(value) if self._repairs else value

    def _kept(self, values: Iterable[Any]) -> list[str | None]:
        return [as_string(self._decoded(value)) for value in values]

    def _decoded(self, value: Any) -> Any:
        """Some Parquet writers store strings as bytes. Bytes that are no text, such as a UUID's, stay bytes."""
        try:
            return value.decode(self._settings.encoding) if isinstance(value, bytes) else value
        except UnicodeError:
            return value

    def _reference(self, value: Any, namespace: str) -> str | None:
        if is_null(value) or ((type(value) is not str or "+" in value or "." in value[1:3]) and is_rounded(value)):
            return None
        return namespace + (as_scalar(self._decoded(value), "conversation, parent or pair") or "").strip(_PADDING)


def _is_garbled(text: str) -> bool:
    text = text[:_JUDGED_CHARS]
    return (changed := repaired(text)) != text and changed != valid_unicode(text)


@lru_cache(maxsize=1024)
def _written_language(tag: str) -> str | None:
    if isinstance(spelled := structured(tag), list):  # in a table's cell
        return post_language(spelled)
    return None if is_null(tag) else language_code(tag)


def post_language(value: Any) -> str | None:
    """The normalised tag. A list that names several languages names no one language for the post."""
    if isinstance(value, list):
        named = {post_language(tag) for tag in value if not isinstance(tag, list)} - {None}
        return named.pop() if len(named) == 1 else None
    if isinstance(value, bytes):
        value = value.decode("ascii", "replace")
    if isinstance(value, dict):  # such as {"code": "es", "name": "Spanish"}
        return post_language([tag for tag in value.values() if isinstance(tag, str)])
    return None if is_null(value) else _written_language(as_scalar(value, "language") or "")


def _token_tags(value: Any, text: str) -> list[str | None] | None:
    if isinstance(value, str) and not is_null(value):  # a CSV cell: `en es`, `en,es` or `["en", "es"]`
        value = re.findall(r"""[^\s,;|'"\[\]]+""", value)
    if is_null(value) or value == []:
        return None
    if not isinstance(value, list):
        raise BadRecord("the token tags are not a list")
    if len(value) != (tokens := len(text.split())):
        raise BadRecord(f"{len(value)} token tags for {tokens} whitespace-separated tokens")
    return [as_scalar(tag, "token tag") for tag in value]
