"""Records to posts: choose the fields, check them and convert them."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from typing import Any
from zoneinfo import ZoneInfo

from mtm.read.files import InputFile
from mtm.read.languages import language_code
from mtm.read.platforms import recognise
from mtm.read.platforms.base import Draft, Platform
from mtm.read.records import MAX_RECORD_CHARS, TOO_LONG, BadRecord, Post, Record, Reject, Row
from mtm.read.settings import InputSettings
from mtm.read.times import parse_time
from mtm.read.values import MISSING, as_scalar, as_string, find, is_null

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
        self._columns = named_columns(settings) if platform else DEFAULT_COLUMNS | named_columns(settings)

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
            return "", [self._with_columns(Draft(record, MISSING))]
        # Dumps joined end to end may change platform midway.
        platform = self._platform if self._platform.recognises(record) else recognise(record) or self._platform
        try:
            drafts = list(platform.drafts(record))
        except BadRecord as error:
            return "", [BadRecord(f"not a {platform.name} post: {error.reason}", as_string(record) or "")]
        for draft in drafts:
            if isinstance(draft, Draft):
                for field in ("lang", "created_at", "conversation"):  # the user may have added what the dump lacks
                    if getattr(draft, field) is None:
                        setattr(draft, field, find(draft.record, DEFAULT_COLUMNS[field]))
                self._with_columns(draft)
        return "" if self._settings.id_column else platform.namespace, drafts

    def _with_columns(self, draft: Draft) -> Draft:
        for field, column in self._columns.items():
            setattr(draft, field, find(draft.record, column) if column else None)
        return draft

    def _post(self, draft: Draft, namespace: str, position: int) -> Post:
        settings, record = self._settings, draft.record
        text = self._text(draft.text)
        lang = _language(draft.lang)
        created_at = None if is_null(draft.created_at) else parse_time(draft.created_at, self._zone, self._date_order)
        identifier = (as_scalar(self._decoded(draft.id), "id") or "").strip()
        conversation = self._reference(draft.conversation, "conversation id", namespace)
        parent = self._reference(draft.parent, "parent id", namespace)
        content = f"{lang or ''}\0{created_at.isoformat() if created_at else ''}\0{conversation or ''}\0{text}"
        prefix = f"{self._file}:" if settings.prefix_ids else ""
        return Post(
            prefix + namespace + identifier if identifier else None,
            hashlib.blake2b(content.encode(), digest_size=10).hexdigest(),
            text,
            lang,
            created_at,
            conversation and prefix + conversation,
            parent and prefix + parent,
            self._reference(find(record, settings.pair_column), "pair id", "") if settings.pair_column else None,
            draft.is_repost,
            _token_tags(find(record, settings.token_tags_column), text) if settings.token_tags_column else None,
            [as_string(self._decoded(find(record, column))) for column in settings.keep_columns],
            self._file,
            position,
        )

    def _text(self, value: Any) -> str:
        if value is MISSING:
            raise BadRecord(f"no {self._columns['text']} field")
        if isinstance(value := self._decoded(value), bytes):
            raise BadRecord(f"not valid {self._settings.encoding}; give the file's encoding with --encoding")
        text = as_scalar(value, "text") or ""
        if len(text) > MAX_RECORD_CHARS:
            raise BadRecord(TOO_LONG)
        return text

    def _decoded(self, value: Any) -> Any:
        """Some Parquet writers store strings as bytes. Bytes that are no text, such as a UUID's, stay bytes."""
        try:
            return value.decode(self._settings.encoding) if isinstance(value, bytes) else value
        except UnicodeError:
            return value

    def _reference(self, value: Any, what: str, namespace: str) -> str | None:
        return None if is_null(value) else namespace + (as_scalar(self._decoded(value), what) or "").strip()


def _language(value: Any) -> str | None:
    """The normalised tag. A list that names several languages names no one language for the post."""
    if isinstance(value, list):
        named = {_language(tag) for tag in value if not isinstance(tag, list)} - {None}
        return named.pop() if len(named) == 1 else None
    if isinstance(value, bytes):
        value = value.decode("ascii", "replace")
    return None if is_null(value) else language_code(as_scalar(value, "language") or "")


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
