"""Records to posts: choose the fields, check them and convert them."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from mtm.config.input import InputSettings
from mtm.read.files import InputFile
from mtm.read.languages import language_code
from mtm.read.platforms import recognise
from mtm.read.platforms.base import Draft, Platform
from mtm.read.records import MAX_RECORD_CHARS, TOO_LONG, BadRecord, Post, Record, Reject, Row, valid_unicode
from mtm.read.times import parse_time
from mtm.read.values import MISSING, as_scalar, as_string, find, is_null, top_level_keys

_HASH_DIGITS = 20
_PADDING = " \t\r\n\xa0\ufeff"
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)

DEFAULT_COLUMNS = {
    "text": "text",
    "id": "id",
    "lang": "lang",
    "created_at": "created_at",
    "conversation": "conversation_id",
}
"""A Draft's fields, and the columns they come from in a plain table."""


def named_columns(settings: InputSettings) -> dict[str, str]:
    """The Draft fields for which the user chose a column, or "" to ignore them."""
    columns = {field: getattr(settings, f"{field}_column") for field in (*DEFAULT_COLUMNS, "parent")}
    return {field: column for field, column in columns.items() if column is not None}


def required_columns(settings: InputSettings) -> list[str]:
    """Every column that the user named."""
    others = [settings.pair_column, settings.token_tags_column, *settings.keep_columns]
    return [column for column in (*named_columns(settings).values(), *others) if column]


def table_columns(settings: InputSettings) -> list[str]:
    """Every column that is read from a plain table, the text's first."""
    fields = DEFAULT_COLUMNS | named_columns(settings)
    return [column for column in fields.values() if column] + required_columns(settings)


class PostBuilder:
    """Makes the posts of one file."""

    def __init__(self, file: InputFile, settings: InputSettings, platform: Platform | None, date_order: str) -> None:
        self._file = file.name
        self._settings = settings
        self._platform = platform
        self._date_order = date_order
        self._zone = ZoneInfo(settings.timezone)
        self._partitions = file.partition_values()
        self._named = named_columns(settings)
        # In the order of Draft's fields.
        self._paths = tuple((DEFAULT_COLUMNS | {"parent": ""} | self._named).values())
        self._nested = any("." in path for path in self._paths)
        self._prefix = f"{file.name}:" if settings.prefix_ids else ""
        self._pair_column, self._tags_column = settings.pair_column, settings.token_tags_column
        self._keep_columns = settings.keep_columns
        self._nothing_kept: list[str | None] = []  # shared, so that a batch of posts leaves nothing to collect

    def posts(self, rows: Iterable[Row]) -> Iterator[Post | Reject]:
        for position, record in rows:
            if isinstance(record, BadRecord):
                yield record.at(self._file, position)
                continue
            namespace, drafts = self.drafts(record)
            for draft in drafts:
                if isinstance(draft, BadRecord):
                    yield draft.at(self._file, position)
                    continue
                try:
                    yield self._post(draft, namespace, position)
                except BadRecord as error:
                    yield BadRecord(error.reason, as_string(draft.record) or "").at(self._file, position)

    def drafts(self, record: Record) -> tuple[str, list[Draft | BadRecord]]:
        """The namespace of a record's ids, and its posts with the user's columns applied."""
        if self._partitions:
            record = self._partitions | record
        if self._platform is None:
            return "", [self._plain_draft(record)]
        # Dumps joined end to end may change platform midway.
        platform = self._platform if self._platform.recognises(record) else recognise(record) or self._platform
        try:
            drafts = list(platform.drafts(record))
        except BadRecord as error:
            return "", [BadRecord(f"not a {platform.name} post: {error.reason}", as_string(record) or "")]
        for draft in drafts:
            if isinstance(draft, Draft):
                self._apply_columns(draft)
        return "" if self._named.get("id") else platform.namespace, drafts

    def _plain_draft(self, record: Record) -> Draft:
        if self._nested:
            values: list[Any] = [find(record, path) if path else None for path in self._paths]
            return Draft(record, *values)
        # Most records of a file have the same keys, so this finds them once.
        text, *others = top_level_keys(tuple(record), self._paths)
        return Draft(record, MISSING if text is None else record[text], *map(record.get, others))  # type: ignore[arg-type]

    def _apply_columns(self, draft: Draft) -> None:
        for field in ("lang", "created_at", "conversation"):  # the user may have added what the dump lacks
            if getattr(draft, field) is None:
                setattr(draft, field, draft.record.get(DEFAULT_COLUMNS[field]))
        for field, column in self._named.items():
            setattr(draft, field, find(draft.record, column) if column else None)

    def _post(self, draft: Draft, namespace: str, position: int) -> Post:
        # This runs for every post, so the usual values (a string, or none) take as few calls as they can.
        record, prefix = draft.record, self._prefix
        text = self._text(draft.text)
        lang = _written_language(draft.lang) if type(draft.lang) is str else post_language(draft.lang)
        created_at = None if is_null(draft.created_at) else parse_time(draft.created_at, self._zone, self._date_order)
        identifier = valid_unicode(draft.id) if type(draft.id) is str else as_scalar(self._decoded(draft.id), "id")
        identifier = identifier and identifier.strip(_PADDING)
        conversation = None if draft.conversation is None else self._reference(draft.conversation, namespace)
        parent = None if draft.parent is None else self._reference(draft.parent, namespace)
        moment = (created_at - _EPOCH) // _MICROSECOND if created_at else ""
        content = f"{lang or ''}\0{moment}\0{conversation or ''}\0{text}"
        return Post(
            prefix + namespace + identifier if identifier else None,
            hashlib.sha256(content.encode()).hexdigest()[:_HASH_DIGITS],
            text,
            lang,
            created_at,
            conversation and prefix + conversation,
            parent and prefix + parent,
            self._reference(find(record, self._pair_column), "") if self._pair_column else None,
            draft.is_repost,
            _token_tags(find(record, self._tags_column), text) if self._tags_column else None,
            self._kept(record) if self._keep_columns else self._nothing_kept,
            self._file,
            position,
        )

    def _text(self, value: Any) -> str:
        if type(value) is not str:
            if value is MISSING:
                raise BadRecord(f"no {self._paths[0]} field")
            if isinstance(value := self._decoded(value), bytes):
                raise BadRecord(f"not valid {self._settings.encoding}; give the file's encoding with --encoding")
            value = as_scalar(value, "text") or ""
        if len(value) > MAX_RECORD_CHARS:
            raise BadRecord(TOO_LONG)
        return valid_unicode(value)

    def _kept(self, record: Record) -> list[str | None]:
        return [as_string(self._decoded(find(record, column))) for column in self._keep_columns]

    def _decoded(self, value: Any) -> Any:
        """Some Parquet writers store strings as bytes. Bytes that are no text, such as a UUID's, stay bytes."""
        try:
            return value.decode(self._settings.encoding) if isinstance(value, bytes) else value
        except UnicodeError:
            return value

    def _reference(self, value: Any, namespace: str) -> str | None:
        if is_null(value):
            return None
        return namespace + (as_scalar(self._decoded(value), "conversation, parent or pair") or "").strip(_PADDING)


@lru_cache(maxsize=1024)
def _written_language(tag: str) -> str | None:
    return None if is_null(tag) else language_code(tag)


def post_language(value: Any) -> str | None:
    """The normalised tag. A list that names several languages names no one language for the post."""
    if isinstance(value, list):
        named = {post_language(tag) for tag in value if not isinstance(tag, list)} - {None}
        return named.pop() if len(named) == 1 else None
    if isinstance(value, bytes):
        value = value.decode("ascii", "replace")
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
