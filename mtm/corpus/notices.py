"""Finding the notices that no format marks, in a bounded sample of the posts.

A notice recurs word for word, apart from a name or two. So do headlines and stock phrases, but people also put those in
other words, repost them or tire of them.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pandas.util import hash_array
from scipy.sparse import csc_array

from mtm.corpus.posts import StoredPosts
from mtm.engine.base import Engine
from mtm.engine.partitions import hash_rows
from mtm.engine.strings import as_list, matches
from mtm.kernels.sparse import owners
from mtm.text.analyzer import Analyzer
from mtm.text.notices import ANY, LONGEST_NOTICE, NAME, fits, fixed_words, lines_of, notice_scanner

_SAMPLE_POSTS = 20_000
_COLUMNS = ["id", "text", "guess", "created_at", "is_repost"]
_LEAST_SHARE, _FEWEST_POSTS = 0.001, 15
_MOST_FILLED_WORDS, _MOST_SLOTS, _MOST_FRAMES = 5, 2, 100
_LEAST_NAMED = 0.8  # of a frame's posts, for its slots to take only names
_FEWEST_WORDS_AROUND_ANY = 3
_MOST_WITH_NO_SLOT = 8  # words: a longer text that people copy may be a campaign, and its copies are fitted once
_MOST_REWORDED = 0.25  # other posts with its words, for each that fits it
_LEAST_DURATION = 0.25  # of the corpus's
_MOST_FORMULAIC, _FEWEST_OTHER_TEXTS = 0.75, 100  # beyond these, fixed texts are what the corpus is about
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def find_notices(engine: Engine, posts: StoredPosts, analyzer: Analyzer) -> tuple[str, ...]:
    """Their frames."""
    rate = _SAMPLE_POSTS / max(posts.counts["posts"], 1)
    batches = [batch for part in engine.map(partial(_sample, posts, rate), posts.parts) for batch in part]
    if sum(map(len, batches)) < _FEWEST_OTHER_TEXTS:
        return ()
    return tuple(_Sample(pa.Table.from_batches(batches).sort_by("id"), analyzer).notices())


def _sample(posts: StoredPosts, rate: float, part: int) -> list[pa.RecordBatch]:
    """By id, so that copies count. A long post is cut, and then fits no frame."""
    chosen = []
    for batch in posts.batches(part):
        some = batch.select(_COLUMNS).filter(hash_rows(batch["id"]).view(np.uint64) / 2**64 < rate)
        chosen.append(some.set_column(1, "text", pc.utf8_slice_codeunits(some["text"], 0, LONGEST_NOTICE + 1)))
    return chosen


class _Sample:
    def __init__(self, posts: pa.Table, analyzer: Analyzer) -> None:
        self._posts, self._analyzer, texts = posts, analyzer, posts["text"].combine_chunks()
        self._scans = scans = notice_scanner(analyzer.profile.rules).scan_many(texts)
        self._forms = as_list(scans.forms)
        self._numbers: dict[str, int] = {}  # of the words, in lower case
        numbers = [self._numbers.setdefault(form.lower(), len(self._numbers)) for form in self._forms]
        self._post, self._word = owners(scans.offsets), np.array(numbers, np.int64)[scans.form_ids]
        is_repost = np.asarray(posts["is_repost"].fill_null(False)) | matches(texts, "^RT @")
        self._may_be_notice = ~is_repost & (pc.utf8_length(texts).to_numpy() <= LONGEST_NOTICE)
        self._least = max(_LEAST_SHARE * len(posts), _FEWEST_POSTS)

    def notices(self) -> Iterator[str]:
        frames = self._recurring()
        recurs = np.any([np.zeros(len(self._posts), bool), *frames.values()], axis=0)
        others = self._posts["text"].filter(~recurs)
        if not frames or recurs.mean() > _MOST_FORMULAIC or len(others.unique()) < _FEWEST_OTHER_TEXTS:
            return
        taken = np.zeros(len(recurs), bool)
        for frame, fitting in frames.items():
            if (
                (fitting & ~taken).sum() >= self._least
                and self._lasts(fitting)
                and self._stands_alone(frame, fitting, recurs)
            ):
                taken |= fitting
                yield frame

    def _recurring(self) -> dict[str, np.ndarray]:
        """Each frame with a mask of its posts. Those that account for the most words come first."""
        frames = {}
        for loose, _ in self._families().most_common(_MOST_FRAMES):
            words = {word.lower() for word in fixed_words(loose)}
            rows = np.flatnonzero((self._count_of(words) == len(words)) & self._may_be_notice)
            is_copied = len(loose.split(" ")) > _MOST_WITH_NO_SLOT and len(self._lines.take(rows).unique()) == 1
            if len(rows) < self._least or is_copied:
                continue
            strict, (fitting, named) = loose.replace(ANY, NAME), np.zeros((2, len(self._posts)), bool)
            fitting[rows], named[rows] = (fits(self._lines.take(rows), frame) for frame in (loose, strict))
            if named.sum() >= _LEAST_NAMED * fitting.sum():
                frames[strict] = named
            elif len(fixed_words(loose)) >= _FEWEST_WORDS_AROUND_ANY:
                frames[loose] = fitting
        return {frame: fitting for frame, fitting in frames.items() if fitting.sum() >= self._least}

    def _families(self) -> Counter[str]:
        """What many posts are alike in once their rarest few words are slots, and how many words that accounts for."""
        offsets, post, counts = self._scans.offsets, self._post, np.bincount(self._word)
        place = np.arange(len(post)) - offsets[post]
        rank = np.empty_like(place)
        rank[np.argsort(post.astype(np.int64) << 32 | counts[self._word], kind="stable")] = place
        sizes, hashes = np.diff(offsets), hash_array(self._word + 1)
        found: Counter[str] = Counter()
        for filled in range(_MOST_FILLED_WORDS + 1):
            is_slot = rank < filled
            after_slot = np.roll(is_slot, 1) & (place > 0)
            before = np.r_[0, np.cumsum(~(is_slot & after_slot))]
            parts = hash_array(hashes + (before[:-1] - before[offsets[post]]).astype(np.uint64) * _MIXER) * ~is_slot
            sums = np.r_[np.uint64(0), np.cumsum(parts)]
            slots = np.bincount(post[is_slot & ~after_slot], minlength=len(sizes))
            rows = np.flatnonzero(self._may_be_notice & (sizes > filled) & (slots <= _MOST_SLOTS))
            keys = (sums[offsets[1:]] - sums[offsets[:-1]] + slots.astype(np.uint64))[rows]
            _, firsts, members = np.unique(keys, return_index=True, return_counts=True)
            common = members >= self._least / 3  # names of one, two and three words divide a notice's posts
            for row, count in zip(rows[firsts[common]], members[common].tolist(), strict=True):
                own = slice(offsets[row], offsets[row + 1])
                found[self._frame(self._scans.form_ids[own], is_slot[own])] += count * (sizes[row] - filled)
        return found

    def _frame(self, form_ids: np.ndarray, is_slot: np.ndarray) -> str:
        runs = groupby(zip(is_slot, form_ids, strict=True), key=lambda word: word[0])
        return " ".join(ANY if slot else " ".join(self._forms[form] for _, form in run) for slot, run in runs)

    def _lasts(self, fitting: np.ndarray) -> bool:
        """Whether its posts are spread over the corpus's time, or have none."""
        times = self._posts["created_at"].cast(pa.int64())
        own, every = (some.drop_null().to_numpy() for some in (times.filter(fitting), times))
        return not len(own) or np.ptp(np.quantile(own, [0.1, 0.9])) >= _LEAST_DURATION * np.ptp(
            np.quantile(every, [0.1, 0.9])
        )

    def _stands_alone(self, frame: str, fitting: np.ndarray, recurs: np.ndarray) -> bool:
        """Whether it has modelled words, and few of the posts that fit no frame have a good part of them."""
        [(lang, _)] = Counter(self._posts["guess"].filter(fitting).to_pylist()).most_common(1)
        content = {word.lower() for word in fixed_words(frame) if lang and self._analyzer.entry_stems(word, lang)}
        if len(content) < 1 + (ANY in frame):  # `what does {…} mean` is a question
            return False
        is_reworded = (self._count_of(content) >= min(len(content), max(2, len(content) / 3))) & ~recurs
        return is_reworded.sum() <= _MOST_REWORDED * fitting.sum()

    def _count_of(self, words: set[str]) -> np.ndarray:
        """How many of them each post has."""
        return self._has[:, [self._numbers[word] for word in words]].sum(axis=1)

    @cached_property
    def _lines(self) -> pa.Array:
        return lines_of(self._scans)

    @cached_property
    def _has(self) -> csc_array:
        """Posts by words."""
        return csc_array(
            (np.ones(len(self._post)), (self._post, self._word)), (len(self._posts), len(self._numbers))
        ).sign()
