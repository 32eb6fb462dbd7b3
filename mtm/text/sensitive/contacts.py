"""Masking the phone numbers, e-mail addresses, accounts and handles in a text."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import regex

from mtm.engine.strings import as_list, matches
from mtm.text.sensitive.numbers import Found, find_numbers
from mtm.text.words.handles import PLATFORM_HANDLE, UNSPACED, unbroken
from mtm.text.words.keyboards import Edit
from mtm.text.words.scanner import edited

EMAIL, HANDLE = "e-mail", "handle"

_FLAGS = regex.VERBOSE | regex.VERSION1
_LOCAL, _LABEL = rf"[[\w.+%'-]--{UNSPACED}]", rf"[[\w-]--{UNSPACED}]{{1,63}}+"
_DOT = r"(?:\.|\ ?[\[({](?:dot|punto|ponto|point|\.)[\])}]\ ?)"
_AT = r"\ ?[\[({](?:at|arroba|@)[\])}]\ ?"
_MAILERS = "gmail|hotmail|yahoo|outlook|icloud|proton(?:mail)?|gmx|yandex"
_APPS = "ig|insta|instagram|snap|snapchat|telegram|skype|kik|discord|twitter|tiktok|line|wechat|vx"
_EMAIL = regex.compile(
    rf"""(?i)(?<!{_LOCAL}|[@＠])'?\K{_LOCAL}{{1,64}}+(?<=\w)(?:
        (?:[@＠]|%40|{_AT}){_LABEL}(?:{_DOT}{_LABEL}){{1,5}}
        |(?:\ ?@\ |\ @|\ at\ )(?:{_MAILERS})(?:(?:{_DOT}|\ dot\ )[a-z]{{2,3}}\b){{1,2}}
        |@(?:{_MAILERS}|ok[a-z]{{3,5}}|ybl|paytm|upi)\b                    # the last are for payments in India
        |@[a-z]{{1,20}}\.?(?=…))""",
    _FLAGS,
)
_HANDLE = regex.compile(rf"(?=[@＠<\[/nu])(?:{PLATFORM_HANDLE})", _FLAGS)
# A forum, a time or a price, or the Spanish ending for both genders in `amig@s`.
_NO_HANDLE = regex.compile(r"/?r/.*|(?i:@[0-9]{1,4}(?:[.-][0-9]{1,4})?(?:[ap]\.?m|hr?s?|k)?)|(?<=\p{L})@\p{L}{1,2}")
_PROFILE = regex.compile(
    r"""(?i)(?<![a-z0-9-])(?:(?:twitter|x|instagram|facebook|fb|tiktok|vk|weibo|venmo|threads)\.(?:com|net)
        |(?:t|m|wa|fb|line|paypal|telegram)\.me|(?:linkedin|youtube|reddit|snapchat)\.com/(?:in|c|u|user|add)
        |bsky\.app/profile|cash\.app)/(?:\#!/)?
        (?!(?:p|i|reel|watch|hashtag|search|events|photo|share)\b)\K(?:profile\.php\?id=)?[a-z0-9_.@$%+-]++
    |(?:\b(?:\L<apps>)|微信号?)
        (?:\ id)?\ ?[:：]\ ?\K(?=[a-z][a-z.]{0,30}[0-9_])[a-z0-9_.\#-]{4,40}(?<!\.)""",
    _FLAGS,
    apps=_APPS.split("|"),
)
# Quick first tests, which most posts fail.
_MAY_HAVE_EMAIL = re.compile(rf"\S[@＠]|%40|[\[({{][aA]|@ ?(?i:{_MAILERS})| at (?i:{_MAILERS})")
_MAY_HAVE_HANDLE = re.compile(r"[@＠<\[]|u/|np(?:ub|rofile)1")
_MAY_HAVE_PROFILE = re.compile(r"\.(?i:com|net|me|app)/|[:：] ?[A-Za-z][A-Za-z.]{0,30}[0-9_]")

# The details that a post writes as several words, or as an ordinary one. This is for Arrow's engine.
_MAY_BE_IN_WORDS = (
    rf"(?i)[a-z]{{2}}\d\d[ .-][a-z0-9]{{4}}[ .-]\d|[\[({{](?:at|arroba|@)[\])}}]|(?: at |@ | @)(?:{_MAILERS})"
    rf"|(?:{_APPS}|微信号?)(?: id)? ?[:：] ?[a-z][a-z.]*[0-9_]"
)


def details_in_words(texts: pa.Array) -> Iterator[tuple[int, int, int]]:
    """Each one's text, start and end. The settings say what becomes of an `@handle`."""
    rows = np.flatnonzero(matches(texts, _MAY_BE_IN_WORDS))
    for row, text in zip(rows.tolist(), as_list(texts.take(rows)), strict=True):
        yield from ((row, start, end) for start, end, _ in contact_masks(text) if text[start] not in "@＠")


def mask_contacts(text: str) -> str:
    """The text with `[phone]`, `[e-mail]`, `[account]` or `[handle]` in place of each contact detail."""
    return edited(text, masks)[0] if (masks := contact_masks(text)) else text


def contact_masks(text: str) -> list[Edit]:
    """The same as edits, in order and apart, for a caller that has places in the text to keep."""
    masks: list[Edit] = []
    found = [*_emails(text), *_handles(text), *find_numbers(text)]
    for start, end, kind in sorted(found, key=lambda own: (own[0], -own[1])):
        if masks and start < masks[-1][1]:
            masks[-1] = (masks[-1][0], max(end, masks[-1][1]), masks[-1][2])
        else:
            masks.append((start, end, mask_of(kind)))
    return masks


def mask_of(kind: str) -> str:
    return f"[{kind}]"


def _emails(text: str) -> Iterator[Found]:
    if _MAY_HAVE_EMAIL.search(text):
        yield from ((match.start(), match.end(), EMAIL) for match in _EMAIL.finditer(text))


def _handles(text: str) -> Iterator[Found]:
    """Where text runs on from a handle with no space, all of it goes: a guess at the name's end could show half."""
    joined = unbroken(text, None)
    for match in _HANDLE.finditer(joined) if _MAY_HAVE_HANDLE.search(text) else ():
        start, end = match.span()
        if not _NO_HANDLE.fullmatch(joined, start, end):
            while joined[end : end + 1] == " " and text[end] != " ":  # it was longer with its escapes
                end += 1
            yield start - len("<span>") * text.endswith("@<span", 0, start), end, HANDLE
    if _MAY_HAVE_PROFILE.search(text):
        yield from ((match.start(), match.end(), HANDLE) for match in _PROFILE.finditer(text))
