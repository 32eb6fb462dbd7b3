"""Splitting runs of text in the scripts that are written without spaces."""

from collections.abc import Iterable, Iterator

import regex

from mtm.text.normal import simplify

_KANA_OR_NOT_HAN = regex.compile(r"[^\p{Han}\p{M}]")


def segment(run: str, japanese: bool) -> Iterator[tuple[int, int]]:
    """The spans of the words of a run. Chinese is cut in its Simplified form, so both forms are cut alike."""
    is_chinese = not japanese and not _KANA_OR_NOT_HAN.search(run)
    start = 0
    for word in _chinese_words(run) if is_chinese else _icu_words(run):
        yield start, start + len(word)
        start += len(word)


def _chinese_words(run: str) -> Iterable[str]:
    import rjieba

    return rjieba.cut(simplify(run), hmm=False)


def _icu_words(run: str) -> Iterable[str]:
    from icu4py.breakers import WordBreaker

    return WordBreaker(run, "und")
