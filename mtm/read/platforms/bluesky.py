"""Bluesky: Jetstream events, and the CSV export of minet and twitwi. An at:// URI needs no namespace."""

from collections.abc import Iterator
from typing import Any

from mtm.read.fields import dig
from mtm.read.platforms.base import Draft, Platform, required
from mtm.read.records import Record

_POSTS = "app.bsky.feed.post"


def _is_event(record: Record) -> bool:
    return "did" in record and "kind" in record and ("time_us" in record or "commit" in record)


def _recognises(record: Record) -> bool:
    return _is_event(record) or ("uri" in record and "original_text" in record and "user_langs" in record)


def _drafts(record: Record) -> Iterator[Draft]:
    if not _is_event(record):
        yield _exported(record)
    elif dig(record, "commit", "collection") == _POSTS and dig(record, "commit", "operation") == "create":
        yield _created(record)


def _created(event: Record) -> Draft:
    post = required(event["commit"], "record")
    uri = f"at://{event['did']}/{_POSTS}/{required(event['commit'], 'rkey')}"
    return Draft(
        event,
        text=required(post, "text"),
        id=uri,
        lang=post.get("langs"),
        created_at=post.get("createdAt") or event.get("time_us"),
        conversation=dig(post, "reply", "root", "uri") or uri,
        parent=dig(post, "reply", "parent", "uri"),
    )


def _exported(row: Record) -> Draft:
    langs: Any = row.get("user_langs")
    return Draft(
        row,
        text=required(row, "original_text"),  # `text` adds media links and quoted posts
        id=row.get("uri"),
        lang=langs.split("|") if isinstance(langs, str) else langs,
        created_at=row.get("timestamp_utc"),
        conversation=row.get("to_root_post_uri") or row.get("uri"),
        parent=row.get("to_post_uri"),
        is_repost=bool(row.get("repost_by_user_did")),
    )


PLATFORM = Platform("bluesky", "", _recognises, _drafts)
