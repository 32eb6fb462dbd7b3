"""Who wrote a post. Only sameness matters, so any id or name will do."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from mtm.read.records.values import as_string, is_null, is_rounded

_PEOPLE = ("author", "user", "sender", "from", "owner", "creator", "poster", "reviewer", "commenter", "account")
_IDS = ("idstr", "id", "did", "pk", "uid", "uniqueid", "steamid")
_NAMES = ("username", "screenname", "handle", "acct", "login", "name", "displayname", "nickname")
# Ids come first, since people share and change names.
_COLUMNS = [
    *(person + kind for kind in _IDS for person in _PEOPLE),
    *(person for person in _PEOPLE if person not in ("from", "account")),
    *(person + kind for kind in _NAMES for person in _PEOPLE),
    *("extraauthorattributesid", "extraauthorattributesname"),  # Talkwalker's
    *("screenname", "handle", "nickname", "from", "account"),
]
NOBODY = frozenset(["[deleted]", "[removed]"])


@lru_cache(maxsize=4096)
def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def names_an_author(column: str) -> bool:
    return _letters(column) in _COLUMNS


@lru_cache(maxsize=256)
def author_column(names: tuple[str, ...]) -> str | None:
    return _first_of(_COLUMNS, names)


@lru_cache(maxsize=256)
def _identifying_field(names: tuple[str, ...]) -> str | None:
    return _first_of(_IDS + _NAMES, names)


def _first_of(wanted: Iterable[str], names: tuple[str, ...]) -> str | None:
    by_letters = {_letters(name): name for name in names}
    return next((by_letters[name] for name in wanted if name in by_letters), None)


def author_of(value: Any) -> str | None:
    """From an id, a name or a user's object. Anything else is nobody, and never costs the post."""
    if isinstance(value, dict):
        value = value.get(_identifying_field(tuple(value)))
    if isinstance(value, dict | list | bool) or is_null(value) or is_rounded(value):
        return None
    return (as_string(value) or "").strip() if value not in NOBODY else None


def written_author(name: str) -> str | None:
    """The same for a string, and quick for the usual one."""
    return name if len(name) > 4 and "+" not in name and name[0].isalnum() and name[-1].isalnum() else author_of(name)
