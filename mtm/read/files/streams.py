"""A stored file as text: decompressed, decoded, and readable up to the point where it is damaged."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from mtm.errors import StorageFault
from mtm.read.files.splits import LineRange
from mtm.read.files.stored_files import StoredFile, open_stored
from mtm.read.rows import MAX_RECORD_CHARS, TOO_LONG, BadRecord
from mtm.storage import Location

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

UNDECODABLE = "\udcff"
"""Stands for bytes that are not in the encoding, so that they cost one record and not the file."""
codecs.register_error("mtm.mark", lambda error: (UNDECODABLE, error.end))  # type: ignore[attr-defined]

_BUFFER_BYTES = 2**16
_REQUEST_BYTES = 2**22  # from a store, where each read is a round trip and is paid for
_FIRST_REQUEST_BYTES = 2**18  # finding a layout needs no more
_CHARS_A_READ = 2048
_MAX_SKIPPED_CHARS = 16 * MAX_RECORD_CHARS
_REDDIT_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY|\x17rE)": lambda file: _Streams(file, bz2.BZ2Decompressor),
    rb"\xfd7zXZ\x00": lambda file: _Streams(file, lzma.LZMADecompressor),
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": lambda file: zstd.open(file, options=_REDDIT_WINDOW),
}

Line = tuple[int, str | BadRecord]


class _Streams:
    """Compressed streams end to end. `bz2.open` and `lzma.open` would stop without a word at a corrupt later one."""

    def __init__(self, file: Any, decompressor: Callable[[], Any]) -> None:
        self._file = file
        self._new_stream = decompressor
        self._stream = decompressor()

    def readinto1(self, buffer: Any) -> int:
        plain = b""
        while not plain:
            if self._stream.eof:
                packed = self._stream.unused_data.lstrip(b"\0")  # padding
                while not packed and (more := self._file.read(_BUFFER_BYTES)):
                    packed = more.lstrip(b"\0")
                if not packed:
                    return 0
                self._stream = self._new_stream()
            elif not self._stream.needs_input:
                packed = b""
            elif not (packed := self._file.read(_BUFFER_BYTES)):
                raise EOFError
            plain = self._stream.decompress(packed, len(buffer))
        buffer[: len(plain)] = plain
        return len(plain)


class Content(io.RawIOBase):
    """The decompressed bytes. A cut or corrupt archive ends early and sets `damage`."""

    def __init__(self, file: io.RawIOBase, bytes_a_read: int, is_plain: bool = False) -> None:
        self._plain = io.BufferedReader(file, bytes_a_read)
        self.damage: str | None = None
        for magic, decompress in _DECOMPRESSORS.items():
            if not is_plain and re.match(magic, self._plain.peek(8)):
                self._plain = decompress(self._plain)
                break

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self.damage:
            return 0
        try:
            return self._plain.readinto1(buffer)
        except StorageFault:
            raise
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            self.damage = "the archive is cut short" if isinstance(error, EOFError) else f"corrupt archive ({error})"
            return 0


class _Slice(io.RawIOBase):
    """Some lines of a file, or its first `size` bytes. Its first read is short."""

    def __init__(self, file: StoredFile, lines: LineRange | None, size: int) -> None:
        self._file, self._left = file, lines.end - file.seek(lines.start) if lines else size
        self._most = _FIRST_REQUEST_BYTES

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._file.readinto(memoryview(buffer)[: min(self._left, self._most)]) if self._left else 0
        self._left, self._most = self._left - size, _REQUEST_BYTES
        return size


def is_compressed(location: Location) -> bool:
    with open_stored(location) as file:
        start = file.read(8)
    return any(re.match(magic, start) for magic in _DECOMPRESSORS)


@contextmanager
def open_bytes(
    location: Location, lines: LineRange | None = None, size: int = sys.maxsize
) -> Iterator["io.BufferedReader[Content]"]:
    with open_stored(location) as file:
        bytes_a_read = _BUFFER_BYTES if location.is_local else _REQUEST_BYTES
        content = Content(_Slice(file, lines, size), bytes_a_read, is_plain=bool(lines))
        yield io.BufferedReader(content, _BUFFER_BYTES)


def marked_encoding(start: bytes) -> str | None:
    """The wide encoding that a byte order mark names, as in Excel's "Unicode Text"."""
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else None


class Text:
    """Decoded text, by lines or by chunks."""

    def __init__(self, content: "io.BufferedReader[Content]", encoding: str, flag: str, lines_before: int = 0) -> None:
        self._content, self.number = content.raw, lines_before  # of the latest line
        self._ahead, self._is_lost = io.StringIO(), False
        encoding = encoding if lines_before else marked_encoding(content.peek(4)) or encoding
        self._text = io.TextIOWrapper(content, encoding, "mtm.mark", newline="")
        self.wrong_encoding = f"not valid {encoding}; give the file's encoding with {flag}"

    def read(self, chars: int) -> str:
        return self._text.read(chars)

    def lost_tail(self) -> BadRecord | None:
        """Once the text has ended: the reason, if it ended early."""
        damage = self._content.damage
        return BadRecord(f"{damage}; the rest of the file is lost", lost=None) if damage else None

    def lines(self) -> Iterator[Line]:
        """Numbered lines with their ends. Undecodable bytes are still marked in them."""
        while line := self._ahead.readline(MAX_RECORD_CHARS + 2) or self._text.readline(MAX_RECORD_CHARS + 2):
            self.number = number = self.number + 1
            if len(line) > MAX_RECORD_CHARS and len(line.rstrip("\r\n")) > MAX_RECORD_CHARS:
                if not self._skip_rest_of(line):
                    self._is_lost = True
                    yield (
                        number,
                        BadRecord(f"{TOO_LONG}, with no end in sight; the rest of the file is lost", line, None),
                    )
                    return
                yield number, BadRecord(TOO_LONG, line)
            elif line[-1] not in "\r\n" and (tail := self.lost_tail()):
                yield number, BadRecord(tail.reason, line, None)
                return
            else:
                # Files joined end to end have a byte order mark at each seam.
                yield number, line.removeprefix("\ufeff")
        if tail := self.lost_tail():
            yield self.number + 1, tail

    def ahead(self, chars: int) -> str:
        """About so many characters, up to a line's end. `lines` still gives them, unless `skip` is called."""
        if self._is_lost:
            return ""
        parts = [self._ahead.read()]
        if len(parts[0]) < chars:
            # A corrupt archive loses all that one read would have given, so these are no longer than a line's.
            parts += (self._text.read(_CHARS_A_READ) for _ in range((chars - len(parts[0])) // _CHARS_A_READ))
            parts.append(self._text.readline(MAX_RECORD_CHARS + 2))
        self._ahead = io.StringIO(ahead := "".join(parts), newline="")
        return ahead

    def skip(self, lines: int, rest: str) -> None:
        """Pass over the first lines that were `ahead`. `rest` is what followed them."""
        self.number, self._ahead = self.number + lines, io.StringIO(rest, newline="")

    def _skip_rest_of(self, line: str) -> bool:
        for _ in range(_MAX_SKIPPED_CHARS // _BUFFER_BYTES):
            if not line or line[-1] in "\r\n":
                return True
            line = self._ahead.readline(_BUFFER_BYTES) or self._text.readline(_BUFFER_BYTES)
        return False


@contextmanager
def open_text(
    location: Location, encoding: str, flag: str = "--encoding", lines: LineRange | None = None, size: int = sys.maxsize
) -> Iterator[Text]:
    with open_bytes(location, lines, size) as content:
        yield Text(content, encoding, flag, lines.lines_before if lines else 0)
