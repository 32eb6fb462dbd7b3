"""Twitter/X API v1.1: statuses from the stream or from a search."""

from collections.abc import Iterator
from typing import Any

from mtm.read.fields import dig
from mtm.read.platforms.base import Draft, Platform, required
from mtm.read.records import Record
from mtm.read.values import is_null

_NOTICES = frozenset(["delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "warning", "disconnect"])


def _is_notice(record: Record) -> bool:
    return len(record) <= 2 and "text" not in record and any(isinstance(record.get(key), dict) for key in _NOTICES)


def _recognises(record: Record) -> bool:
    if "text" not in record and "full_text" not in record:
        return _is_notice(record)
    return ("id_str" in record and isinstance(record.get("user"), dict)) or "in_reply_to_status_id_str" in record


def _full_text(status: Record) -> Any:
    return dig(status, "extended_tweet", "full_text") or required(status, "full_text", "text")


def _drafts(record: Record) -> Iterator[Draft]:
    if _is_notice(record):
        return
    original = record.get("retweeted_status")
    yield Draft(
        record,
        text=_full_text(original if isinstance(original, dict) else record),  # a retweet's own text may be cut
        id=record.get("id_str") or record.get("id"),
        lang=record.get("lang"),
        created_at=record.get("created_at"),
        parent=record.get("in_reply_to_status_id_str") or record.get("in_reply_to_status_id"),
        is_repost=not is_null(original),
    )


PLATFORM = Platform("twitter-v1", "twitter:", _recognises, _drafts)
