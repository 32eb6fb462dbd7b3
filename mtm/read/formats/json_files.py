"""JSON Lines, and JSON documents too big to load, as streams of records."""

import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from itertools import chain
from typing import Any

from mtm.read.files.streams import UNDECODABLE, Text
from mtm.read.formats.blocks import BlockReader, json_block
from mtm.read.rows import EXCERPT_CHARS, MAX_NESTING, MAX_RECORD_CHARS, TOO_DEEP, TOO_LONG, BadRecord, Record, Row

ENVELOPE = "@envelope"
"""Key under which a record of a nested list carries the earlier fields of the object around that list."""
PIECE = "@piece"
"""Key that marks a part of an object that is too large or too damaged to be one record. It has the earlier scalars."""

# Decimal keeps a number's digits as they were written. Not strict: a raw tab in a text is merely odd.
_DECODER = json.JSONDecoder(parse_float=Decimal, strict=False)
_PARSE_ERRORS = (ValueError, ArithmeticError, RecursionError)
_CHUNK_CHARS = 2**18
_SHALLOW_CHARS = 2 * MAX_NESTING
_ENVELOPE_FIELD_CHARS = 2**14
_CHAT_NAMES = ("id", "participants", "channel")
_DEEPEST_PIECE = 32
_LIST_OF_OBJECTS = re.compile(r"\[\s*\{")
_NEXT_VALUE = re.compile(r"[^\s\ufeff\0,]")  # a crashed writer leaves NULs
_NOT_SPACE = re.compile(r"[^\s\ufeff]")


def json_lines(text: Text, in_blocks: bool = False) -> Iterator[Any]:
    """Rows, and `in_blocks` also blocks of them."""
    scan = _DECODER.scan_once  # type: ignore[attr-defined]
    lines, blocks = text.lines(), BlockReader(text, partial(json_block, _line_rows))
    while True:
        if in_blocks and text.number >= blocks.due:
            yield from blocks.blocks()
        if not (numbered := next(lines, None)):
            return
        number, line = numbered
        if not isinstance(line, str):
            yield number, line
            continue
        if UNDECODABLE in line:
            yield number, BadRecord(text.wrong_encoding, line)
            continue
        # The quick way through the usual line, which is one whole object.
        try:
            value, end = scan(line, 0)
        except (StopIteration, *_PARSE_ERRORS):
            value = None
        if (
            type(value) is dict
            and line[end:] in ("\n", "\r\n")
            and (end < _SHALLOW_CHARS or not _too_deep(value, line))
        ):
            yield number, value
        else:
            yield from _line_rows(number, line)


def _line_rows(number: int, line: str) -> Iterator[Row]:
    """Any other line: a bad one, or several records where a collector left out a line end or wrote a list."""
    at = 0
    while found := _NEXT_VALUE.search(line, at):
        start = found.start()
        try:
            value, at = _DECODER.raw_decode(line, start)
        except _PARSE_ERRORS as error:
            yield number, BadRecord(_parse_failure(error), line[start:])
            return
        records = value if isinstance(value, list) else [value]
        if _too_deep(value, line[start:at]):
            yield number, BadRecord(TOO_DEEP, line[start:at])
        elif isinstance(value, dict) or all(isinstance(record, dict) for record in records):
            for record in records:
                yield number, record
        else:
            yield number, BadRecord("not a JSON object", line[start:])
            return


def _parse_failure(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return TOO_DEEP
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at').removesuffix(' starting').lower()})"
    return "not valid JSON (a number is out of range)"


def _too_deep(value: Any, source: str) -> bool:
    if len(source) <= _SHALLOW_CHARS or source.count("{") + source.count("[") <= MAX_NESTING:
        return False
    level: list[Any] = [[value]]
    for _ in range(MAX_NESTING + 1):
        children = chain.from_iterable(parent.values() if type(parent) is dict else parent for parent in level)
        if not (level := [child for child in children if type(child) is not str and type(child) in (dict, list)]):
            return False
    return True


def json_document(text: Text, envelopes: frozenset[str] = frozenset(), is_assigned: bool = False) -> Iterator[Row]:
    """The records of an array, of objects in a row, or of the lists that lie under the keys in `envelopes`."""
    return _Document(text, envelopes).rows(is_assigned)


class _Document:
    """Steps over the brackets and commas around records, and leaves each record to the `json` module."""

    def __init__(self, text: Text, envelopes: frozenset[str]) -> None:
        self._text = text
        self._envelopes = envelopes
        self._buffer = ""
        self._at = 0
        self._line = 1
        self._lists = 0
        self._chars_read = 0

    def rows(self, is_assigned: bool) -> Iterator[Row]:
        if is_assigned and self._peek():
            self._advance(self._buffer.index("=") + 1)
        try:
            while self._peek():
                line, lists = self._line, self._lists
                excerpt = self._buffer[self._at : self._at + EXCERPT_CHARS]
                yield from self._walk(None, enter=bool(self._envelopes), depth=0)
                if self._envelopes and self._lists == lists:
                    yield line, BadRecord("no list of posts in this object", excerpt)
                self._take(";" if is_assigned else ",")
        except BadRecord as error:
            reason = f"{error.reason}; the rest of the file is lost"
            excerpt = self._buffer[self._at : self._at + EXCERPT_CHARS]
            yield self._line, BadRecord((self._text.lost_tail() or BadRecord(reason)).reason, excerpt, None)
        else:
            if tail := self._text.lost_tail():
                yield self._line, tail

    def _walk(self, envelope: Record | None, enter: bool, depth: int) -> Iterator[Row]:
        """The records in the next value. With `enter`, an object is an envelope and not itself a record."""
        if depth > MAX_NESTING // 2:
            raise BadRecord(TOO_DEEP)
        if self._take("["):
            self._lists += 1
            while not self._take("]"):
                yield from self._walk(envelope, enter and depth > 0, depth + 1)
                self._end_of_item("]")
        elif enter and self._take("{"):
            yield from self._walk_envelope(depth)
        else:
            may_be_page = self._peek() == "{" and not self._envelopes
            line = self._line
            if not (whole := self._whole_value(may_be_page)):
                yield from self._pieces(lambda piece: piece, 0)
                return
            value, source = whole
            if UNDECODABLE in source:
                yield line, BadRecord(self._text.wrong_encoding, source)
            elif not isinstance(value, dict):
                yield line, BadRecord("not a JSON object", source)
            elif _too_deep(value, source):
                yield line, BadRecord(TOO_DEEP, source)
            else:
                yield line, value if envelope is None else value | {ENVELOPE: envelope}

    def _walk_envelope(self, depth: int) -> Iterator[Row]:
        """A tool that reorders keys may put a chat's messages before what names it. Then they wait, if they are few."""
        fields: Record = {}
        held: list[Row] = []
        until = self._chars_read + MAX_RECORD_CHARS
        try:
            for key, row in self._keyed_rows(fields, depth):
                if key == "messages" and fields.keys().isdisjoint(_CHAT_NAMES) and self._chars_read < until:
                    held.append(row)
                    continue
                yield from held
                held.clear()
                yield row
        except BadRecord:
            yield from held
            raise
        yield from ((line, row | {ENVELOPE: fields} if isinstance(row, dict) else row) for line, row in held)

    def _keyed_rows(self, fields: Record, depth: int) -> Iterator[tuple[str, Row]]:
        """An envelope's records, each with the key of its list. Its other values go into `fields`."""
        while not self._take("}"):
            key, opener = self._key(), self._peek()
            if key in self._envelopes and opener in ("[", "{"):
                # In a Telegram account, `list` holds chats, which are envelopes again.
                rows = self._walk(dict(fields), enter=opener == "{" or key == "list", depth=depth + 1)
                yield from ((key, row) for row in rows)
            else:
                value, source = self._value()
                if len(source) <= _ENVELOPE_FIELD_CHARS and len(fields) < 100:
                    fields[key] = value
            self._end_of_item("}")

    def _whole_value(self, may_be_page: bool) -> tuple[Any, str] | None:
        """None for a page that is too large, cut or partly undecodable. Its other records can still be read."""
        line = self._line
        try:
            value, source = self._value()
        except BadRecord as error:
            if may_be_page and error.reason != TOO_DEEP:
                return None
            raise
        if may_be_page and UNDECODABLE in source and _LIST_OF_OBJECTS.search(source):
            self._at, self._line = self._at - len(source), line
            return None
        return value, source

    def _pieces(self, wrap: Callable[[Any], Record], depth: int) -> Iterator[Row]:
        """The next list or object as small ones of the same form, each with some of its lists and objects.

        An object's scalars come last, so that a post that is cut gives none.
        """
        closer = "]" if self._take("[") or not self._take("{") else "}"
        scalars: Record = {}
        batch: list[tuple[str, Any]] = []
        line, chars = self._line, 0

        def piece(entries: list[tuple[str, Any]]) -> Record:
            return wrap([value for _, value in entries] if closer == "]" else dict(entries) | {PIECE: dict(scalars)})

        def flushed() -> Iterator[Row]:
            nonlocal batch, chars, line
            if batch:
                yield line, piece(batch)
            batch, chars, line = [], 0, self._line

        try:
            while not self._take(closer):
                key = self._key() if closer == "}" else ""
                is_container, start = self._peek() in ("[", "{"), self._line
                if not (whole := self._whole_value(is_container and depth < _DEEPEST_PIECE)):
                    yield from flushed()
                    yield from self._pieces(lambda inner, key=key: piece([(key, inner)]), depth + 1)  # type: ignore[misc]
                elif UNDECODABLE in whole[1] or _too_deep(*whole):
                    yield start, BadRecord(self._text.wrong_encoding if UNDECODABLE in whole[1] else TOO_DEEP, whole[1])
                elif is_container:
                    batch.append((key, whole[0]))
                    if (chars := chars + len(whole[1])) > _CHUNK_CHARS:
                        yield from flushed()
                elif closer == "}" and len(scalars) < 100:
                    scalars[key] = whole[0]
                self._end_of_item(closer)
        except BadRecord:
            yield from flushed()
            raise
        batch, scalars = [*scalars.items(), *batch], {}
        yield from flushed()

    def _key(self) -> str:
        key, _ = self._value()
        if not isinstance(key, str) or not self._take(":"):
            raise BadRecord("not valid JSON (expecting a key and a colon)")
        return key

    def _end_of_item(self, closer: str) -> None:
        if not self._take(",") and self._peek() != closer:
            raise BadRecord(f"not valid JSON (expecting a comma or {closer})")

    def _value(self) -> tuple[Any, str]:
        self._peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except _PARSE_ERRORS as error:
                if len(self._buffer) - self._at > MAX_RECORD_CHARS and isinstance(error, json.JSONDecodeError):
                    cut = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 16
                    raise BadRecord(TOO_LONG if cut else _parse_failure(error)) from None
                if not isinstance(error, json.JSONDecodeError) or not self._fill():
                    raise BadRecord(_parse_failure(error)) from None
                continue
            # A number at the buffer's end may go on in the next chunk.
            if end < len(self._buffer) - 2 or not self._fill():
                source = self._buffer[self._at : end]
                self._advance(end)
                return value, source

    def _fill(self) -> bool:
        pending = len(self._buffer) - self._at
        chunk = self._text.read(max(_CHUNK_CHARS, min(pending, MAX_RECORD_CHARS + 1 - pending)))
        self._chars_read += len(chunk)
        if chunk:
            self._buffer, self._at = self._buffer[self._at :] + chunk, 0
        return bool(chunk)

    def _advance(self, to: int) -> None:
        self._line += self._buffer.count("\n", self._at, to)
        self._at = to

    def _peek(self) -> str:
        while not (found := _NOT_SPACE.search(self._buffer, self._at)):
            self._advance(len(self._buffer))
            if not self._fill():
                return ""
        self._advance(found.start())
        return found[0]

    def _take(self, char: str) -> bool:
        taken = self._peek() == char
        self._at += taken
        return taken
