"""A run's posts with their words, a piece at a time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.corpus.vocabulary import list_offsets
from mtm.engine.partitions import hash_rows
from mtm.kernels.sparse import gather, offsets_of, owners
from mtm.models.fitted import Model
from mtm.runs.scored_posts import part_names, read_part, with_posts
from mtm.storage import Location
from mtm.summarise.doc_topics import DROPPED_TOPIC

OF_SCORES = ("id", "lang", "created_at", "top_topic")
_MOST_HELD_BYTES = 500 * 2**20  # a larger run is split into words again each time that it is read
_POSTS_AT_ONCE = 10_000


class Words(NamedTuple):
    """Those of some posts, but for stop words."""

    offsets: np.ndarray
    numbers: np.ndarray  # in the vocabulary, or -1
    stems: pa.Array
    spellings: pa.Array

    @classmethod
    def of(cls, model: Model, texts: Sequence[str], langs: Sequence[str | None]) -> "Words":
        words = model.analyse(texts, langs)["words"]
        flat, _ = model.vocabulary.join_phrases(words)
        flat = flat.take(kept := np.flatnonzero(flat.field("modelled")))
        numbers = model.vocabulary.find(flat.field("lang"), flat.field("stem"))
        return cls(
            np.searchsorted(kept, list_offsets(words)),
            numbers,
            *(flat.field(name).cast(pa.string()) for name in ("stem", "spelling")),
        )

    @classmethod
    def join(cls, parts: Sequence["Words"]) -> "Words":
        _, numbers, stems, spellings = zip(*parts, strict=True)
        offsets = offsets_of(np.concatenate([np.diff(part.offsets) for part in parts]))
        return cls(offsets, np.concatenate(numbers), pa.concat_arrays(stems), pa.concat_arrays(spellings))

    def take(self, posts: np.ndarray) -> "Words":
        offsets, words = gather(self.offsets, posts)
        return Words(offsets, self.numbers[words], self.stems.take(words), self.spellings.take(words))

    def known(self) -> tuple[np.ndarray, np.ndarray]:
        """The offsets and numbers of those that the vocabulary has."""
        kept = np.flatnonzero(self.numbers >= 0)
        return np.searchsorted(kept, self.offsets).astype(np.int32), self.numbers[kept]

    def keys(self) -> np.ndarray:
        """A hash of each post's words, which its copies and reposts share."""
        keys = np.zeros(len(self.offsets) - 1, np.uint64)
        np.add.at(keys, owners(self.offsets), hash_rows(self.stems).view(np.uint64))
        return keys


class Posts:
    """Those that have a word, unless their topic was dropped. Rows have OF_SCORES, `text` and the `kept` columns."""

    def __init__(self, model: Model, folder: Location, kept: Sequence[str]) -> None:
        self._model, self._folder, self._kept = model, folder, kept
        self._held: list[tuple[pa.Table, Words]] | None = None

    def __iter__(self) -> Iterator[tuple[pa.Table, Words]]:
        if self._held is not None:
            yield from self._held
            return
        held: list[tuple[pa.Table, Words]] = []
        size = 0
        for rows, words in self._read():
            size += rows.nbytes + words.numbers.nbytes + words.stems.nbytes + words.spellings.nbytes
            held = [*held, (rows, words)] if size < _MOST_HELD_BYTES else []
            yield rows, words
        self._held = held if size < _MOST_HELD_BYTES else None

    def _read(self) -> Iterator[tuple[pa.Table, Words]]:
        for part in part_names(self._folder):
            scores = read_part(self._folder / "doc_topics" / part, [*OF_SCORES, "status"])
            for rows, posts in with_posts(scores, self._folder / "posts" / part, ["text", *self._kept]):
                columns = [*rows.select(OF_SCORES).columns, *(posts[name] for name in ("text", *self._kept))]
                table = pa.table(columns, [*OF_SCORES, "text", *map(str, range(len(self._kept)))])
                table = table.filter(pc.and_(pc.not_equal(rows["status"], DROPPED_TOPIC), table["text"].is_valid()))
                for some in (table[first : first + _POSTS_AT_ONCE] for first in range(0, len(table), _POSTS_AT_ONCE)):
                    words = Words.of(self._model, some["text"].to_pylist(), some["lang"].to_pylist())
                    if len(worded := np.flatnonzero(np.diff(words.offsets))):
                        yield some.take(worded), words.take(worded)


def first_distinct(pieces: Iterator[Words], most: int) -> Words | None:
    """A fair sample without copies, whatever the order of the posts."""
    kept: list[Words] = []

    def thinned() -> Words:
        joined = Words.join(kept)
        return joined.take(np.unique(joined.keys(), return_index=True)[1][:most])

    for words in pieces:
        kept.append(words)
        if sum(len(own.offsets) for own in kept) > 2 * most:
            kept = [thinned()]
    return thinned() if kept else None
