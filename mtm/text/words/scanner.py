"""Finding the words of a post, and skipping its markup, links, handles and emoji.

A word's *form* is its text in the post, with entities decoded and look-alike characters put right. A hashtag's form
keeps its `#`. What is kept whole and belongs to no language (an emoji, a handle, a link's host) has `SYMBOL` in front.
"""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial

import numpy as np
import pyarrow as pa
import regex

from mtm.config.text import TextSettings
from mtm.engine.strings import as_list, have_bytes, matches, replaced
from mtm.text.rules import Rules
from mtm.text.words.chunks import ChunkWords
from mtm.text.words.fast_paths import FastPaths
from mtm.text.words.handles import PLAIN_HANDLE, PLATFORM_HANDLE, name_length, unbroken, with_names_ended
from mtm.text.words.keyboards import Edit, corrections, in_one_script, with_middle_dots
from mtm.text.words.memo import Memo
from mtm.text.words.scans import Piece, Pieces, Scan, Scans, as_array
from mtm.text.words.segment import segment
from mtm.text.words.spellings import DOUBLING, with_doubles_once
from mtm.text.words.vietnamese import with_whole_words
from mtm.text.words.zawgyi import to_unicode

SYMBOL = "\0"

_TAG_NAMES = (
    "a|abbr|b|blockquote|body|br|center|code|del|div|em|figure|font|h[1-6]|head|hr|html|i|iframe|img|li|ol|p|pre|s"
    "|small|span|strike|strong|sub|sup|table|tbody|td|th|thead|title|tr|u|ul|video"
)
_ATTRIBUTE = r"""\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]++)"""
_MARKUP = re.compile(
    rf"</?(?:{_TAG_NAMES})(?:{_ATTRIBUTE}[^<>]{{0,2000}}+)?\s*+/?>|<!--[^<>]{{0,2000}}-->"
    r"""|\]\((?:[/#][^\s()]{0,2000}|[^\s()]{1,2000} "[^"]{0,200}")\)""",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(?:amp;)*(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,30});")
_CAMEL_CASE = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})|(?<=\p{L})(?=\d)|(?<=\d)(?=\p{L})")
_HOST = re.compile(r"(?:\w+:/*)?(?:www\.)?([\w-]+(?:\.[\w-]+)+)", re.IGNORECASE)
_EMOJI_VARIANT = re.compile("[\ufe0f\U0001f3fb-\U0001f3ff]")
_COLONS = (":", "：")
_HAS_LETTER = regex.compile(r"\p{L}")
_SCANNING_SETTINGS = ("markup", "hashtags", "emoji", "handles", "links")

# `_spaced` changes only the line breaks of a text that lacks these patterns, and each pattern has one of these bytes.
_TO_SPACE = "\\\\_|[<\\]\u2068]|[@＠][A-Za-z0-9]*[\u0e00-\u17ff\u3040-\u9fff]"
_BYTES_TO_SPACE = (*b"\\<]\x81", range(0xE0, 0xE2), range(0xE3, 0xEA))
_MORE_TO_SPACE = {"ca": r"|[lL]\.[lL]"} | dict.fromkeys(DOUBLING, "|-")
_MORE_BYTES_TO_SPACE = {"ca": (ord("."),)} | dict.fromkeys(DOUBLING, (ord("-"),))
# Marks and the unspaced scripts lie outside these blocks, and outside the entities with short names.
_MAY_BE_SEGMENTED = (
    "&#|[&;][A-Za-z0-9]{4,30};|&amp;#|[^\\x00-\u02ff\u0370-\u0482\u2000-\u206f\u2190-\u2bff\U0001f300-\U0001faff]"
)

_INSIDE = r"[[\p{M}\u00ad\u200c\u200d\u2060]--[\ufe0f\u20e3]]"  # marks and joiners
_CJK = r"[[\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ]&&[\p{L}\p{Nl}]]"
_SOUTHEAST_ASIAN = r"[[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"
# These three share look-alike letters that people mix within a word. Styled letters have the script Common.
_EUROPEAN = r"[[[\p{Latin}\p{Cyrillic}\p{Greek}\p{Script=Common}]&&[\p{L}\p{Nd}]]--[ーｰﾞﾟ\u0640ℹ]]"
_OTHER = rf"[\p{{L}}--{_EUROPEAN}--{_CJK}--{_SOUTHEAST_ASIAN}--ℹ]"
_ARTICLES = "[cdjlmnst]|(?:jus|lors|puis|quoi)?qu|un|(?:d?a|de|ne|su|que)ll|quest|anch|tutt|co[ms]|dov"
_COMMON_ELIDED = f"(?i:{_ARTICLES})(?=['’](?i:[aeiouyhàâéèêîôœ]))"
_ALL_ELIDED = (
    f"(?i:{_ARTICLES}|(?:ness|alc|ciasc)un|qual(?:cos|cun)|quan[dt]|senz|mezz|bell|buon|sant)"
    "(?=['’](?i:[aeiouyhàáâãéèêíìîïóòôúùœ]))|(?i:[σμτνθ]|απ|γι|κατ|μετ|παρ|αλλ)(?=['’]\\p{Greek})"
)
_PICTURE = r"\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]*"
_ADDRESS = r"[[!-~]--[<>\"]]"
_WEIBO_EMOJI = r"\[\p{Han}{1,4}\](?!\()"
_DISCORD_EMOJI = r"<a?:\w{2,32}:[0-9]{1,20}>"


@cache
def _token_pattern(rules: Rules) -> regex.Pattern[str]:
    handle = PLATFORM_HANDLE if rules.platform_handles else PLAIN_HANDLE
    elided = _ALL_ELIDED if rules.all_elisions else _COMMON_ELIDED
    named_emoji = f"{_WEIBO_EMOJI}|{_DISCORD_EMOJI}" if rules.platform_handles else _WEIBO_EMOJI
    return regex.compile(
        rf"""
      (?P<link>(?i:(?:https?|ftp):(?:/[[\S]--[<>"\p{{Han}}\u3000-\u30ff\uff00-\uffef]]*|(?!\S))|www\.{_ADDRESS}+)
        |(?<![\w.-])(?:[a-z0-9-]{{1,63}}\.){{1,5}}
          (?:[a-z]{{2,6}}/{_ADDRESS}+|(?:com|org|net|edu|gov)(?:\.[a-z]{{2}})?\b))
    | (?P<skipped>(?<![\w.+-])[A-Za-z0-9_.+-]{{1,64}}@[A-Za-z0-9-]+\.[A-Za-z0-9.-]+  # an e-mail address
        |[:;=]['-]?[DPpOoSsv]\b|ht(?:t|tps?)?:?(?=…))                                 # a smiley; a link cut short
    | (?=[@＠<\[/nru])(?P<handle>{handle})
    | (?P<emoji>\p{{Regional_Indicator}}{{2}}|(?![©®™]){_PICTURE}(?:\u200d{_PICTURE})*|{named_emoji})
    | (?P<hashtag>[\#＃]\w+)
    | (?P<dense>{_CJK}[{_CJK}{_INSIDE}]*|{_SOUTHEAST_ASIAN}[{_SOUTHEAST_ASIAN}{_INSIDE}]*)
    | (?P<initials>(?:[A-Za-z]\.){{1,8}}[A-Za-z]\b)
    | (?P<word>{elided}
        |{_EUROPEAN}[{_EUROPEAN}{_INSIDE}]*(?:['’·](?=\p{{L}}){_EUROPEAN}[{_EUROPEAN}{_INSIDE}]*)*
        |{_OTHER}[{_OTHER}{_INSIDE}]*(?:(?<=\p{{Hebrew}})["״׳']\p{{Hebrew}}+)?)
    """,
        regex.VERBOSE | regex.VERSION1,
    )


@lru_cache(maxsize=3)
def _shared_chunk_words(rules: Rules, *settings: str) -> ChunkWords:
    """The posts are scanned to identify them, to find notices and to analyse them."""
    return ChunkWords()


class Scanner:
    """Works on the chunks between spaces, and remembers each chunk's words."""

    def __init__(self, settings: TextSettings, rules: Rules, segmented: bool = True) -> None:
        self._rules = rules
        self._token = _token_pattern(rules)
        self._settings = settings
        self._segmented = segmented
        self._fast_paths = FastPaths(settings)
        self._chunk_words = _shared_chunk_words(rules, *(getattr(settings, name) for name in _SCANNING_SETTINGS))
        self._pieces = Memo(partial(self._split, japanese=False))
        self._japanese_pieces = Memo(partial(self._split, japanese=True))

    def scan(self, text: str, lang: str | None = None) -> Scan:
        if lang == "my" and self._rules.zawgyi and (edits := to_unicode(text)):
            converted, offsets = edited(text, edits)
            starts, ends, forms = self.scan(converted)
            return Scan([offsets[start] for start in starts], [offsets[end] for end in ends], forms)
        pieces = self._japanese_pieces if lang == "ja" else self._pieces
        starts, ends, forms = scan = Scan([], [], [])
        offset = 0
        for chunk in self._spaced(text, lang).split(" "):
            for start, end, form in pieces[chunk]:
                starts.append(offset + start)
                ends.append(offset + end)
                forms.append(form)
            offset += len(chunk) + 1
        return with_whole_words(scan, text) if lang == "vi" and self._rules.vietnamese_words else scan

    def scan_many(self, texts: Sequence[str] | pa.Array, lang: str | None = None) -> Scans:
        texts, japanese = as_array(texts), lang == "ja"
        if (lang == "vi" and self._rules.vietnamese_words) or (lang == "my" and self._rules.zawgyi):
            return Scans.of_each([self.scan(text, lang) for text in as_list(texts)])
        rows = np.flatnonzero(have_bytes(texts, _BYTES_TO_SPACE + _MORE_BYTES_TO_SPACE.get(lang or "", ())))
        rows = rows[matches(texts.take(rows), _TO_SPACE + _MORE_TO_SPACE.get(lang or "", ""))]
        texts = replaced(texts, rows, [self._spaced(text, lang) for text in as_list(texts.take(rows))])
        return self._chunk_words.scan(texts, 1 + japanese + 2 * self._segmented, partial(self._split_many, japanese))

    def _split_many(self, japanese: bool, chunks: pa.Array) -> tuple[Pieces, np.ndarray]:
        plain, rows = self._fast_paths.of_many(chunks)
        others, is_alike = chunks.take(rows), np.ones(len(chunks), bool)
        is_alike[rows] = ~matches(others, _MAY_BE_SEGMENTED)
        return plain.plus(Pieces.of(rows, [self._split_fully(chunk, japanese) for chunk in as_list(others)])), is_alike

    def _spaced(self, text: str, lang: str | None) -> str:
        """The text with spaces in place of its markup and line breaks."""
        if lang == "ca" and self._rules.keyboard_repairs:
            text = with_middle_dots(text)
        if self._rules.platform_handles:
            text = unbroken(text, lang)
        if not text.isascii() and ("@" in text or "＠" in text) and self._rules.handles_before_text:
            text = with_names_ended(text, lang == "ja")
        if lang in DOUBLING and "-" in text and self._rules.chat_spellings:
            text = with_doubles_once(text)
        if ("<" in text or "](" in text) and self._settings.markup == "strip":
            text = _MARKUP.sub(_blank, text)
        return text.replace("\n", " ")

    def _split(self, chunk: str, japanese: bool) -> tuple[Piece, ...]:
        return self._split_fully(chunk, japanese) if (pieces := self._fast_paths.of_one(chunk)) is None else pieces

    def _split_fully(self, chunk: str, japanese: bool) -> tuple[Piece, ...]:
        if "&" in chunk and self._settings.markup == "strip":
            decoded, offsets = decode_entities(chunk)
            return tuple(_moved(self._find_corrected(decoded, japanese), offsets))
        return tuple(self._find_corrected(chunk, japanese))

    def _find_corrected(self, chunk: str, japanese: bool) -> Iterator[Piece]:
        if self._rules.keyboard_repairs and (edits := corrections(chunk)):
            corrected, offsets = edited(chunk, edits)
            return _moved(self._find(corrected, japanese), offsets)
        return self._find(chunk, japanese)

    def _find(self, chunk: str, japanese: bool) -> Iterator[Piece]:
        settings = self._settings
        for match in self._token.finditer(chunk):
            kind, found, (start, end) = match.lastgroup, match[0], match.span()
            if kind == "word" or (kind == "dense" and not self._segmented):
                if found.isalpha() or _HAS_LETTER.search(found):
                    may_mix_scripts = self._rules.keyboard_repairs and not found.isascii()
                    yield start, end, in_one_script(found) if may_mix_scripts else found
            elif kind == "dense":
                for first, last in segment(found, japanese):
                    if found[first].isalnum():
                        yield start + first, start + last, found[first:last]
            elif kind == "initials":
                yield start, end, found.replace(".", "")
            elif kind == "hashtag" and settings.hashtags != "drop":
                yield from self._hashtag(found[1:], start + 1, japanese)
            elif kind == "emoji" and settings.emoji == "keep":
                yield start, end, SYMBOL + _EMOJI_VARIANT.sub("", found)
            elif kind == "handle":
                may_run_on = (
                    self._rules.handles_before_text and not found.isascii() and chunk[end : end + 1] not in _COLONS
                )
                name = name_length(found, japanese) if may_run_on else len(found)
                if settings.handles == "keep":
                    yield start, start + name, SYMBOL + found[:name]
                if name < len(found):
                    yield from _moved(self._find(found[name:], japanese), range(start + name, end + 1))
            elif kind == "link" and settings.links == "host" and (host := _HOST.match(found)):
                yield start + host.start(1), start + host.end(1), SYMBOL + host[1]

    def _hashtag(self, body: str, offset: int, japanese: bool) -> Iterator[Piece]:
        for part in camel_case_parts(body) if self._settings.hashtags == "split" else [body]:
            for start, end, form in self._find(part, japanese):
                yield offset + start, offset + end, form if form.startswith(SYMBOL) else "#" + form
            offset += len(part)


def camel_case_parts(word: str) -> list[str]:
    return _CAMEL_CASE.split(word)


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def decode_entities(chunk: str) -> tuple[str, list[int]]:
    """The decoded chunk, with the offsets that `edited` gives."""
    return edited(chunk, _entities(chunk))


def _entities(chunk: str) -> Iterator[Edit]:
    for match in _ENTITY.finditer(chunk):
        character = html.unescape(f"&{match[1]};")
        if len(character) == 1:
            yield match.start(), match.end(), character


def edited(chunk: str, edits: Iterable[Edit]) -> tuple[str, list[int]]:
    """The new chunk, and where each of its characters, and its end, stand in the original."""
    parts: list[str] = []
    offsets: list[int] = []
    done = 0
    for start, end, replacement in edits:
        parts += chunk[done:start], replacement
        offsets += range(done, start)
        offsets += (min(place, end - 1) for place in range(start, start + len(replacement)))
        done = end
    return "".join(parts) + chunk[done:], [*offsets, *range(done, len(chunk) + 1)]


def _moved(pieces: Iterable[Piece], offsets: Sequence[int]) -> Iterator[Piece]:
    return ((offsets[start], offsets[end], form) for start, end, form in pieces)
