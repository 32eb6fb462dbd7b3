"""The `input` section of the configuration."""

import io
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator

from mtm.read.platforms import PLATFORMS
from mtm.settings import Section

FORMATS = ("auto", "plain", "parquet", "csv", "tsv", "json", "jsonl", *PLATFORMS)


class InputSettings(Section):
    """How files become posts."""

    format: str = "auto"
    """`auto`, a file type (`parquet`, `csv`, `tsv`, `json`, `jsonl`), a platform, or `plain` for no platform."""
    encoding: str = "utf-8"
    """Encoding of the posts' files."""
    dictionary_encoding: str = "utf-8"
    """Encoding of the dictionaries."""
    text_column: str | None = Field(default=None, min_length=1)
    """Column or dotted path of the text. Unset: `text`, or the platform's field."""
    id_column: str | None = None
    """Column of the id. Unset: `id`, or the platform's field. Empty: make ids from the content."""
    lang_column: str | None = None
    """Column of the language. Unset: `lang`, or the platform's field. Empty: ignore it."""
    created_at_column: str | None = None
    """Column of the time. Unset: `created_at`, or the platform's field. Empty: ignore it."""
    conversation_column: str | None = None
    """Column of the conversation. Unset: `conversation_id`, or the platform's field. Empty: ignore it."""
    parent_column: str | None = None
    """Column with the id of the post replied to. Unset: only a platform's field. Empty: ignore it."""
    pair_column: str | None = None
    """Column whose value a post shares with its translation."""
    token_tags_column: str | None = None
    """Column with a list of language tags, one for each whitespace-separated token of the text."""
    keep_columns: tuple[str, ...] = ()
    """Columns to copy to `posts/`, as strings."""
    prefix_ids: bool = False
    """Put the file's path before post, parent and conversation ids, for tables whose ids collide."""
    date_order: Literal["auto", "dmy", "mdy"] = "auto"
    """How to read 01/02/2024. `auto` follows the file's other dates, and refuses if they do not tell."""
    timezone: str = "UTC"
    """Zone of times that state none, such as `Asia/Shanghai`."""
    max_rejected_share: float = Field(default=0.2, ge=0, le=1)
    """Training fails when more than this share of the records cannot be read."""

    @field_validator("format")
    @classmethod
    def _known_format(cls, name: str) -> str:
        if name.lower() not in FORMATS:
            raise ValueError(f"unknown format {name!r}; use one of {', '.join(FORMATS)}")
        return name.lower()

    @field_validator("encoding", "dictionary_encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), name)
        except LookupError:
            raise ValueError(f"unknown encoding {name!r}; use a name such as utf-8, utf-16 or cp1252") from None
        return name

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"unknown time zone {name!r}; use a name such as UTC or Europe/Madrid") from None
        return name
