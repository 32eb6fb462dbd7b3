"""`typical_posts/`. Each task keeps a bounded list of candidates, and lists merge to the same in any order."""

from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pandas.util import hash_array
from scipy.sparse import csr_array

from mtm.kernels.sparse import gather, offsets_of, owners

TYPICAL_POSTS = pa.schema(
    [
        ("topic", pa.int32()),
        ("lang", pa.string()),
        ("mixed", pa.bool_()),
        ("rank", pa.int32()),
        ("id", pa.string()),
        ("score", pa.float64()),
        ("excerpt", pa.string()),
        ("spans", pa.list_(pa.struct([("start", pa.int32()), ("end", pa.int32()), ("lang", pa.string())]))),
    ]
)
EXCERPT_CHARS = 400
CANDIDATES_PER_POST = 3
_COMPARED_WORDS, _MOST_OVERLAP = 40, 0.5
_HALF_CREDIT_WORDS = 2
_ORDER = [("list", "ascending"), ("score", "descending"), ("bag", "ascending"), ("id", "ascending")]
CANDIDATES = pa.schema(
    [
        *(field for field in TYPICAL_POSTS if field.name != "rank"),
        ("list", pa.int64()),  # its topic's posts in its language, or its topic's mixed ones
        ("bag", pa.uint64()),  # a hash of its set of words
        ("words", pa.list_(pa.int32())),
    ]
)


def typicality(share: np.ndarray, top_words: np.ndarray, mixed: np.ndarray, foreign_words: np.ndarray) -> np.ndarray:
    """A post of one rare word can have a high share, so it also counts how many of the topic's top words it holds.

    One foreign word is often a name or a word cut short, so a mixed post gains from each that it has.
    """
    return share * _credit(top_words) * np.where(mixed, _credit(foreign_words) ** 2, 1)


def _credit(words: np.ndarray) -> np.ndarray:
    return (words + 0.5) / (words + 0.5 + _HALF_CREDIT_WORDS)


def candidates(
    posts: pa.Table, occurs: csr_array, words: pa.ListArray, word_langs: pa.Array, most: int, with_text: bool
) -> pa.Table:
    """The best of a batch. `posts` has `row`, `id`, `text`, `lang`, `mixed`, `topic`, `score` and `list`."""
    bags = csr_array((hash_array(occurs.indices.astype(np.int64)), occurs.indices, occurs.indptr), occurs.shape)
    posts = best(posts.append_column("bag", pa.array(bags.sum(axis=1, dtype=np.uint64)[posts["row"].to_numpy()])), most)
    rows = posts["row"].to_numpy()
    offsets, cells = gather(occurs.indptr, rows)
    columns = {name: posts[name] for name in CANDIDATES.names if name in posts.column_names} | {
        "excerpt": pc.utf8_slice_codeunits(posts["text"], 0, EXCERPT_CHARS) if with_text else pa.nulls(len(rows)),
        "spans": _spans(words, word_langs, rows, posts["mixed"].to_numpy()),
        "words": pc.list_slice(pa.ListArray.from_arrays(offsets, occurs.indices[cells]), 0, _COMPARED_WORDS),
    }
    return pa.table(columns, CANDIDATES)


def best(posts: pa.Table, most: int) -> pa.Table:
    """The first `most` of each list, with one post for each set of words."""
    order = pc.sort_indices(posts, _ORDER).to_numpy()
    lists, bags = (posts[name].to_numpy()[order] for name in ("list", "bag"))
    distinct = np.sort(np.unique(hash_array(bags) + lists.astype(np.uint64), return_index=True)[1])
    rank = np.arange(len(distinct)) - np.searchsorted(lists[distinct], lists[distinct])
    return posts.take(order[distinct[rank < most]])


def typical_rows(ranked: pa.Table, count: int) -> pa.Table:
    """Of the result of `best`, each list's first posts that do not repeat an earlier one's words."""
    lists, bags = ranked["list"].to_pylist(), list(map(set, ranked["words"].to_pylist()))
    rows: list[int] = []
    ranks: list[int] = []
    for _, members in groupby(range(len(ranked)), lists.__getitem__):
        kept: list[int] = []
        for row in members:
            overlaps = (len(bags[row] & bags[other]) / len(bags[row] | bags[other]) for other in kept)
            if len(kept) < count and max(overlaps, default=0) <= _MOST_OVERLAP:
                kept.append(row)
        rows += kept
        ranks += range(1, len(kept) + 1)
    chosen = ranked.take(pa.array(rows, pa.int64())).append_column("rank", pa.array(ranks, pa.int32()))
    return chosen.select(TYPICAL_POSTS.names)


def _spans(words: pa.ListArray, langs: pa.Array, rows: np.ndarray, mixed: np.ndarray) -> pa.ListArray:
    """The words of the mixed ones among these rows, as far as their excerpts go."""
    flat = words.flatten()
    offsets, cells = gather(words.offsets.to_numpy() - words.offsets[0].as_py(), rows)
    post = owners(offsets)
    kept = mixed[post] & (flat.field("end").to_numpy()[cells] <= EXCERPT_CHARS)
    columns = [column.take(cells[kept]) for column in (flat.field("start"), flat.field("end"), langs)]
    spans = pa.StructArray.from_arrays([*columns[:2], columns[2].cast(pa.string())], ["start", "end", "lang"])
    return pa.ListArray.from_arrays(offsets_of(np.bincount(post[kept], minlength=len(rows))), spans)
