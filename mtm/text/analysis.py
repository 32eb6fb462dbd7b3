"""The result of analysing posts: objects for one post, and Arrow columns for many."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.text.words.lexicon import Entry, Lexicon
from mtm.text.words.scans import Scans, running_sum

LEAST_PLAUSIBLE = 0.02


class Reading(NamedTuple):
    lang: str
    stem: str
    probability: float


class Word(NamedTuple):
    text: str
    """Normalised and case-folded."""
    stem: str
    spelling: str
    """As the post has it, in lower case."""
    lang: str
    """The likeliest language."""
    start: int
    end: int
    modelled: bool
    readings: tuple[Reading, ...]
    """The plausible languages, likeliest first. Empty when the language is certain."""


class Analysis(NamedTuple):
    lang: str | None
    mixed: bool
    words: list[Word]


class PostColumns(NamedTuple):
    """One post's words as parallel lists, with the readings of the uncertain ones by position."""

    lang: str | None
    mixed: bool
    starts: list[int]
    ends: list[int]
    langs: list[str]
    entries: list[Entry]
    readings: dict[int, tuple[Reading, ...]]

    def analysis(self) -> Analysis:
        columns = zip(self.entries, self.langs, self.starts, self.ends, strict=True)
        words = [
            Word(entry.text, entry.stem, entry.spelling, lang, start, end, entry.modelled, self.readings.get(index, ()))
            for index, (entry, lang, start, end) in enumerate(columns)
        ]
        return Analysis(self.lang, self.mixed, words)


_REPEATED = pa.dictionary(pa.int32(), pa.string())  # so that later stages work on each distinct word once
_READING = pa.struct([("lang", pa.string()), ("stem", pa.string()), ("probability", pa.float32())])
_WORD = pa.struct(
    [
        ("start", pa.int32()),
        ("end", pa.int32()),
        ("lang", _REPEATED),
        ("stem", _REPEATED),
        ("spelling", _REPEATED),
        ("modelled", pa.bool_()),
        ("readings", pa.list_(_READING)),
    ]
)
_ENTRY_FIELDS = ("stem", "spelling", "modelled")
ANALYSIS_SCHEMA = pa.schema([("lang", pa.string()), ("mixed", pa.bool_()), ("words", pa.list_(_WORD))])


class BatchBuilder:
    """Gathers posts into flat lists, which Arrow converts far faster than nested ones."""

    def __init__(self) -> None:
        self._post_langs: list[str | None] = []
        self._mixed: list[bool] = []
        self._word_offsets = [0]
        self._starts: list[int] = []
        self._ends: list[int] = []
        self._langs: list[str] = []
        self._entries: list[Entry] = []
        self._readings: list[Reading] = []
        self._reading_words: list[int] = []

    def add(self, post: PostColumns) -> None:
        for index, readings in post.readings.items():
            self._readings += readings
            self._reading_words += [len(self._starts) + index] * len(readings)
        self._post_langs.append(post.lang)
        self._mixed.append(post.mixed)
        self._starts += post.starts
        self._ends += post.ends
        self._langs += post.langs
        self._entries += post.entries
        self._word_offsets.append(len(self._starts))

    def finish(self) -> pa.RecordBatch:
        readings = pa.ListArray.from_arrays(
            np.searchsorted(self._reading_words, np.arange(len(self._starts) + 1)).astype(np.int32),
            pa.array(self._readings, _READING),
        )
        words = [self._starts, self._ends, self._langs, *_entry_columns(self._entries), readings]
        return _batch(self._post_langs, self._mixed, self._word_offsets, words)


def scanned_batch(
    scans: Scans, lexicon: Lexicon, langs: Sequence[str], mixed: np.ndarray, probabilities: np.ndarray
) -> pa.RecordBatch:
    """Posts in `langs[0]`. Each word of the `mixed` ones has a row of `probabilities`, in the order of `langs`."""
    tagged = np.flatnonzero(np.repeat(mixed, np.diff(scans.offsets)))
    ranked = np.argsort(-probabilities, axis=1, kind="stable")
    shares = np.take_along_axis(probabilities, ranked, axis=1)
    plausible = shares >= LEAST_PLAUSIBLE
    plausible[:, 0] = True
    shares = shares / (shares * plausible).sum(axis=1, keepdims=True)

    # The entries of all forms in the posts' language, and then of the forms that are also read in another.
    entries = [lexicon.columns(scans.forms, langs[0])]
    entry_of = np.repeat(scans.form_ids[tagged, None], len(langs), axis=1)
    for other in range(1, len(langs)):
        wanted = plausible & (ranked == other)
        form_ids, places = np.unique(entry_of[wanted], return_inverse=True)
        entry_of[wanted] = sum(len(stems) for stems, *_ in entries) + places
        entries.append(lexicon.columns(scans.forms.take(form_ids), langs[other]))
    language = np.repeat(np.arange(len(langs), dtype=np.int32), [len(stems) for stems, *_ in entries])
    *strings, modelled = (pa.concat_arrays(list(map(pa.array, parts))) for parts in zip(*entries, strict=True))
    stems, spellings = (column.cast(pa.string()) for column in strings)

    listed = plausible & (plausible.sum(axis=1, keepdims=True) > 1)
    read_as, counts = entry_of[listed], np.zeros(len(scans.form_ids), np.int64)
    counts[tagged] = listed.sum(axis=1)
    reading_columns = [
        pa.array(langs).take(language[read_as]),
        stems.take(read_as),
        pa.array(np.float32(shares[listed])),
    ]
    readings = pa.ListArray.from_arrays(
        running_sum(counts).astype(np.int32), pa.StructArray.from_arrays(reading_columns, fields=list(_READING))
    )

    likeliest = scans.form_ids.copy()
    likeliest[tagged] = entry_of[:, 0]
    repeated = (language.take(likeliest), pa.array(langs)), (likeliest, stems), (likeliest, spellings)
    by_word = [*(pa.DictionaryArray.from_arrays(*column) for column in repeated), modelled.take(likeliest)]
    return _batch(pa.repeat(langs[0], len(mixed)), mixed, scans.offsets, [scans.starts, scans.ends, *by_word, readings])


def not_modelling(
    analysis: pa.RecordBatch,
    stems: Mapping[str, Collection[str]],
    posts: np.ndarray | None = None,
    spans: Sequence[tuple[int, int, int]] = (),
) -> pa.RecordBatch:
    """The analysis with these stems of each language as stop words, and all words of the `posts` of that mask too.

    So are those in the `spans`, which are a post, a start and an end.
    """
    if not stems and not spans and (posts is None or not posts.any()):
        return analysis
    words = analysis["words"].flatten()
    modelled = words.field("modelled").to_numpy(zero_copy_only=False).copy()
    offsets = analysis["words"].offsets.to_numpy()
    if posts is not None:
        modelled &= ~np.repeat(posts, np.diff(offsets))
    starts, ends = (words.field(name).to_numpy() for name in ("start", "end"))
    for post, start, end in spans:
        inside = slice(*offsets[post : post + 2] - offsets[0])
        modelled[inside] &= (ends[inside] <= start) | (starts[inside] >= end)
    for lang, own in stems.items():
        modelled &= ~(_are_among(words.field("lang"), [lang]) & _are_among(words.field("stem"), own))
    columns = [modelled if field.name == "modelled" else words.field(field.name) for field in _WORD]
    return _batch(analysis["lang"], analysis["mixed"], offsets - offsets[0], columns)


def _are_among(strings: pa.DictionaryArray, wanted: Collection[str]) -> np.ndarray:
    return np.asarray(pc.is_in(strings.dictionary, pa.array(list(wanted), pa.string()))).take(strings.indices)


def _entry_columns(entries: list[Entry]) -> list[pa.Array]:
    fields = list(chain.from_iterable(entries))  # one pass over the entries, which lie all over memory
    return [
        pa.array(fields[Entry._fields.index(name) :: len(Entry._fields)], _WORD[name].type) for name in _ENTRY_FIELDS
    ]


def _batch(langs: Any, mixed: Any, word_offsets: Any, word_columns: list[Any]) -> pa.RecordBatch:
    """Columns may be lists, NumPy arrays or Arrow arrays."""
    words = pa.StructArray.from_arrays(
        [pa.array(column, field.type) for column, field in zip(word_columns, _WORD, strict=True)], fields=list(_WORD)
    )
    nested = pa.ListArray.from_arrays(pa.array(word_offsets, pa.int32()), words)
    return pa.record_batch([pa.array(langs, pa.string()), pa.array(mixed, pa.bool_()), nested], schema=ANALYSIS_SCHEMA)
