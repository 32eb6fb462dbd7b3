"""`changes/`: what is new, back, rising, falling or newly taken up by a language.

Each fit divides the same talk in its own way, so a subject's posts may move though nothing happened. A change is
therefore one that its words show too.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from mtm.history.register import TOPIC, Subject
from mtm.history.volume import ALL
from mtm.history.word_rates import FEWEST_POSTS, WORD_RATIO, Yardstick, exceeds

CHANGES = pa.schema(
    [
        ("change", pa.string()),
        ("kind", pa.string()),
        ("key", pa.string()),
        ("number", pa.int32()),
        ("name", pa.string()),
        ("lang", pa.string()),
        ("posts", pa.int64()),
        ("expected", pa.float64()),
    ]
)
ORDER = ("new", "returned", "rising", "new_language", "falling")
_POST_RATIO, _LANGUAGE_RATIO = 2, 5
_LEAST_NOVELTY = 0.3
_STRANGERS_SHARE = 0.1  # of a subject's posts: a language with less had not taken it up
_KNOWN_LANGUAGE = 0.1  # a past night's posts in a language, as a share of tonight's, for its shares to be known
_ENOUGH_POSTS = 1000  # or this many


class Shown(NamedTuple):
    """A subject as people know it, with those that were merged into it."""

    subject: Subject
    status: str
    number: int | None
    parts: list[Subject]


class _Measured(NamedTuple):
    posts: np.ndarray  # by language
    expected: np.ndarray  # by its usual share of each language; NaN in one that it has no past in
    usual: float  # its posts on a usual night


def find_changes(shown: Sequence[Shown], nights: pa.Table, night: int, yardstick: Yardstick) -> pa.Table:
    """A first night has none."""
    languages, measures = _measure(shown, nights, night)
    rows: list[dict[str, Any]] = []
    if len(yardstick.rates) and shown:
        words = _Words.of(shown, yardstick)
        scale = _scale(measures, words, [n for n, own in enumerate(shown) if own.subject.kind == TOPIC])
        for place, (own, measured) in enumerate(zip(shown, measures, strict=True)):
            subject = own.subject
            about = {"kind": subject.kind, "key": subject.key, "number": own.number, "name": subject.name}
            posts, expected = int(measured.posts.sum()), float(np.nansum(measured.expected) * scale)
            taken_up = list(_new_languages(own, measured, languages, yardstick)) if own.status == "continued" else []
            rows += [about | row for row in taken_up]
            # A language that takes a subject up does not make it rise too.
            is_told = np.isin(languages, [row["lang"] for row in taken_up])
            others = measured._replace(expected=np.where(is_told, np.nan, measured.expected))
            if change := _judge(own, others, scale, *(values[place] for values in words)):
                shown_expected = round(expected, 1) if change in ("rising", "falling") else None
                rows.append(about | {"change": change, "posts": posts, "expected": shown_expected})
    rows.sort(key=lambda row: (ORDER.index(row["change"]), -abs(row["posts"] - (row["expected"] or 0)), row["key"]))
    return pa.Table.from_pylist(rows, CHANGES)


class _Words(NamedTuple):
    """For each subject, the evidence of its words."""

    novelty: np.ndarray
    now: np.ndarray  # uses of the words of its anchor, which tonight had no part in choosing
    usual: np.ndarray

    @classmethod
    def of(cls, shown: Sequence[Shown], yardstick: Yardstick) -> "_Words":
        owner = np.repeat(np.arange(len(shown)), [len(own.parts) for own in shown])
        parts = [part for own in shown for part in own.parts]
        sizes = np.array([sum(part.last.own_tokens) * bool(part.numbers) for part in parts])
        novel = np.bincount(owner, sizes * yardstick.novelty([part.last for part in parts]))
        now, usual = (np.bincount(owner, own) for own in yardstick.uses([part.anchor for part in parts]))
        return cls(novel / np.bincount(owner, sizes).clip(1e-9), now, usual)


def _measure(shown: Sequence[Shown], nights: pa.Table, night: int) -> tuple[list[str], list[_Measured]]:
    """A subject's past is the nights on which it had posts."""
    numbers, languages = sorted({night, *nights["night"].to_pylist()}), sorted(set(nights["lang"].to_pylist()))
    counts: Mapping[str, np.ndarray] = defaultdict(lambda: np.zeros((len(numbers), len(languages))))
    for number, kind, key, lang, posts in zip(*nights.to_pydict().values(), strict=True):
        counts[ALL if kind == ALL else key][numbers.index(number), languages.index(lang)] = posts
    sizes, size = counts[ALL][:-1], counts[ALL][-1]
    is_known, measures = sizes > np.minimum(_KNOWN_LANGUAGE * size, _ENOUGH_POSTS), []
    for own in shown:
        past, posts = counts[own.subject.key][:-1], counts[own.subject.key][-1]
        used, expected = is_known & past.any(axis=1, keepdims=True), np.full(len(languages), np.nan)
        for lang in np.flatnonzero(used.any(axis=0)):
            expected[lang] = np.median(past[used[:, lang], lang] / sizes[used[:, lang], lang]) * size[lang]
        usual = past[past.any(axis=1)][:, (size > 0) & ~np.isnan(expected)].sum(axis=1)
        measures.append(_Measured(posts, expected, float(np.median(usual)) if len(usual) else 0))
    return languages, measures


def _scale(measures: Sequence[_Measured], words: _Words, topics: list[int]) -> float:
    """What to multiply the usual shares by. When half the subjects are missing, the others have not risen.

    It is the middle one of three views: that shares stay, that numbers of posts stay, and that most topics stay.
    """
    going_on = [n for n in topics if measures[n].posts.any() and np.nansum(measures[n].expected) and words.usual[n]]
    if not going_on:
        return 1
    by_posts = sum(measures[n].usual for n in going_on) / sum(np.nansum(measures[n].expected) for n in going_on)
    return max(float(np.median([1, by_posts, np.median(words.now[going_on] / words.usual[going_on])])), 1e-3)


def _judge(own: Shown, measured: _Measured, scale: float, novelty: float, now: float, usual: float) -> str | None:
    is_novel, has_posts = novelty >= _LEAST_NOVELTY, measured.posts.sum() >= FEWEST_POSTS
    words_rose = is_novel or exceeds(now, usual * scale, WORD_RATIO)
    if own.status == "new":
        return "new" if is_novel and has_posts else None
    if own.status == "returned":
        was_away = all(part.was_absent for part in own.parts)
        return "returned" if has_posts and (was_away or is_novel or exceeds(now, usual * scale, _POST_RATIO)) else None
    posts, expected = measured.posts[~np.isnan(measured.expected)].sum(), np.nansum(measured.expected) * scale
    if own.status == "continued" and words_rose and exceeds(posts, expected, _POST_RATIO):
        return "rising"
    words_fell = exceeds(usual * scale, now, WORD_RATIO) and any(part.numbers or part.is_absent for part in own.parts)
    return "falling" if words_fell and exceeds(expected, posts, _POST_RATIO) else None


def _new_languages(
    own: Shown, measured: _Measured, languages: list[str], yardstick: Yardstick
) -> Iterator[dict[str, Any]]:
    """Those that had next to no part in the subject. A language that is new to the runs has taken up nothing."""
    for lang, posts, expected in zip(languages, measured.posts, measured.expected, strict=True):
        if expected < _STRANGERS_SHARE * np.nansum(measured.expected) and exceeds(posts, expected, _LANGUAGE_RATIO):
            profiles = [part.last for part in own.parts if part.numbers]
            if yardstick.novelty(profiles, lang).max() >= _LEAST_NOVELTY:
                yield {"change": "new_language", "lang": lang, "posts": int(posts), "expected": round(expected, 1)}
