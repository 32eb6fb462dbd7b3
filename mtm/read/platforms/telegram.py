"""Telegram Desktop's JSON export, of one chat or of a whole account."""

from collections.abc import Iterator
from typing import Any

from mtm.read.fields import dig
from mtm.read.json_files import ENVELOPE
from mtm.read.platforms.base import Draft, Platform
from mtm.read.records import BadRecord, Record
from mtm.read.values import as_scalar

ENVELOPES = frozenset(["chats", "left_chats", "list", "messages"])


def _recognises(record: Record) -> bool:
    return ENVELOPE in record and record.get("type") in ("message", "service") and "date" in record


def _joined(text: Any) -> Any:
    if not isinstance(text, list):
        return text
    return "".join(as_scalar(part.get("text") if isinstance(part, dict) else part, "text") or "" for part in text)


def _drafts(message: Record) -> Iterator[Draft]:
    if message.get("type") == "service":
        return
    if message.get("type") != "message":
        raise BadRecord("its type is neither message nor service")
    chat = dig(message, ENVELOPE, "id")
    if chat is None:
        chat = dig(message, ENVELOPE, "name")
    if chat is None:
        raise BadRecord("the chat has no id or name before its messages; use the export as Telegram wrote it")
    own, parent = message.get("id"), message.get("reply_to_message_id")
    yield Draft(
        message,
        text=_joined(message.get("text")),
        id=None if own is None else f"{chat}:{own}",  # message ids start again in each chat
        created_at=message.get("date_unixtime") or message.get("date"),
        conversation=chat,
        parent=None if parent is None or "reply_to_peer_id" in message else f"{chat}:{parent}",
        is_repost="forwarded_from" in message,
    )


PLATFORM = Platform("telegram", "telegram:", _recognises, _drafts)
