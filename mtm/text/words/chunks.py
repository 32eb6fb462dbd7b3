"""The words of the chunks between spaces, as arrays. Each distinct chunk is split once in a process."""

from collections.abc import Callable
from threading import Lock

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.engine.strings import Spans
from mtm.kernels.compile import tight_kernel
from mtm.text.words.memo import with_rows
from mtm.text.words.scans import Pieces, Scans
from mtm.text.words.string_table import StringTable

Splitter = Callable[[pa.Array], tuple[Pieces, np.ndarray]]
"""Gives the words of chunks, and a mask of the chunks that every variant splits alike."""

_MOST_CHUNKS, _MOST_PIECES, _MOST_BYTES = 900_000, 2_000_000, 2**24
_UNSPLIT, _ANY_VARIANT = 0, 255


class ChunkWords:
    """Scanners that differ only in how they cut unspaced scripts share one. Each is a `variant`, from 1 to 254."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._clear()

    def _clear(self) -> None:
        self._chunks, self._forms = StringTable(), StringTable()
        self._variants = np.zeros(0, np.uint8)  # by which each chunk was split
        self._rows = np.zeros((0, 3), np.int32)  # each chunk's first piece, the one after its last, and its characters
        self._pieces, self._piece_count = np.zeros((0, 3), np.int32), 0  # each one's start, end and form

    def scan(self, texts: pa.Array, variant: int, split: Splitter) -> Scans:
        content, _, text_ends = Spans.of(pc.binary_join_element_wise(texts, *pa.array(["", " "], texts.type)))
        ends = np.flatnonzero((content == ord(" ")) | (content == ord("\n")))
        starts, last_chunks = np.r_[0, ends + 1][:-1], np.searchsorted(ends, text_ends)
        with self._lock:
            try:
                scans = self._scan(Spans(content, starts, ends), last_chunks, variant, split)
            except BaseException:
                self._clear()  # it may be half updated
                raise
            if len(self._chunks) > _MOST_CHUNKS or self._piece_count > _MOST_PIECES or self._chunks.bytes > _MOST_BYTES:
                self._clear()  # the common ones are back within a few posts
            return scans

    def _scan(self, spans: Spans, last_chunks: np.ndarray, variant: int, split: Splitter) -> Scans:
        known = len(self._chunks)
        chunks = self._chunks.add(spans)
        self._variants = with_rows(self._variants, known, np.full(len(self._chunks) - known, _UNSPLIT, np.uint8))
        self._rows = with_rows(self._rows, known, np.zeros((len(self._chunks) - known, 3), np.int32))
        uses, variants = np.bincount(chunks, minlength=len(self._chunks)), self._variants[: len(self._chunks)]
        used = np.flatnonzero(uses)
        if len(unsplit := used[(variants[used] != _ANY_VARIANT) & (variants[used] != variant)]):
            self._split(unsplit, variant, split)

        rows = self._rows.take(used, axis=0)
        starts, ends, form_ids = np.empty((3, uses[used] @ (rows[:, 1] - rows[:, 0])), np.int32)
        offsets, id_of_form = np.zeros(len(last_chunks) + 1, np.int64), np.full(len(self._forms), -1, np.int32)
        forms = np.empty_like(id_of_form)
        found = offsets, starts, ends, form_ids, id_of_form, forms
        count = _place_words(chunks, last_chunks, self._rows, self._pieces, *found)
        return Scans(offsets, starts, ends, form_ids, self._forms.strings().take(forms[:count]))

    def _split(self, numbers: np.ndarray, variant: int, split: Splitter) -> None:
        chunks = self._chunks.strings().take(numbers)
        pieces, is_alike = split(chunks)
        firsts, first = np.flatnonzero(np.diff(pieces.chunks, prepend=-1)), np.zeros(len(chunks), np.int64)
        first[pieces.chunks[firsts]] = self._piece_count + firsts
        sizes = np.bincount(pieces.chunks, minlength=len(chunks))
        self._rows[numbers] = np.column_stack([first, first + sizes, pc.utf8_length(chunks)])
        self._variants[numbers] = np.where(is_alike, _ANY_VARIANT, variant)
        new = np.column_stack([pieces.starts, pieces.ends, self._forms.add(pieces.forms)])
        self._pieces, self._piece_count = with_rows(self._pieces, self._piece_count, new), self._piece_count + len(new)


@tight_kernel
def _place_words(
    chunks: np.ndarray,
    last_chunks: np.ndarray,
    rows: np.ndarray,
    pieces: np.ndarray,
    offsets: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    form_ids: np.ndarray,
    id_of_form: np.ndarray,
    forms: np.ndarray,
) -> int:
    """Fills in the arrays of `Scans`. Forms are numbered as they appear, so earlier batches leave no trace."""
    word = count = first = 0
    for post in range(len(last_chunks)):
        origin = 0
        for place in range(first, last_chunks[post]):
            chunk = chunks[place]
            for piece in range(rows[chunk, 0], rows[chunk, 1]):
                form = pieces[piece, 2]
                if id_of_form[form] < 0:
                    id_of_form[form], forms[count] = count, form
                    count += 1
                starts[word], ends[word] = origin + pieces[piece, 0], origin + pieces[piece, 1]
                form_ids[word] = id_of_form[form]
                word += 1
            origin += rows[chunk, 2] + 1
        first, offsets[post + 1] = last_chunks[post], word
    return count
