"""The posts that a reader gets by reading on: for each topic and language, a fair sample and the most doubtful."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.engine.partitions import hash_rows
from mtm.report.posts import as_shown, shortened
from mtm.runs.run import Run
from mtm.runs.scored_posts import part_names, read_part, with_posts
from mtm.summarise.typical import EXCERPT_CHARS

_MOST_READ = 200_000  # posts. They lie in parts by their hashes, so the first are fair
_COUNTS = (15, 10, 5, 3, 1)  # of each kind, as there is room
_MOST_SHOWN, _CHARS = 6000, 280


def further_posts(run: Run, masks_contacts: bool, fits: Callable[[Any], bool]) -> list[dict[str, list[Any]]]:
    """For each topic and language: its number of posts if that is known, then its sure ones, and its doubtful ones.

    A post is its text and its confidence in hundredths. A run that was copied without its posts has none.
    """
    if not (run.has_table("posts") and run.has_table("doc_topics")):
        return []
    read = pa.concat_tables(pieces) if (pieces := list(_first_posts(run))) else None
    if not read:
        return []
    posts = read.filter(read["top_topic"].is_valid())
    totals = Counter(zip(posts["top_topic"].to_pylist(), posts["lang"].to_pylist(), strict=True))
    posts, ranks = _ranked(posts, run.table("typical_posts"))
    counts = [count for count in _COUNTS if np.count_nonzero(ranks < count) <= _MOST_SHOWN]
    rows = posts.append_column("rank", pa.array(ranks)).filter(ranks < max(counts, default=0)).to_pylist()
    shown = [shortened(as_shown(row | {"spans": []}, masks_contacts), _CHARS)[0] for row in rows]
    for count in counts:
        topics: list[dict[str, list[Any]]] = [defaultdict(lambda: [None, [], []]) for _ in range(run.model.topics)]
        for row, text in zip(rows, shown, strict=True):
            if row["rank"] < count:
                own = topics[row["top_topic"]][row["lang"]]
                own[0] = totals[row["top_topic"], row["lang"]] if len(read) < _MOST_READ else None
                own[1 + row["is_doubtful"]].append([text, round(100 * row["confidence"])])
        if fits(topics):
            return topics
    return []


def _first_posts(run: Run) -> Iterator[pa.Table]:
    read = 0
    for part in part_names(run.folder):
        scores = read_part(run.folder / "doc_topics" / part, ["id", "lang", "top_topic", "confidence"])
        for rows, posts in with_posts(scores, run.folder / "posts" / part, ["text"]):
            yield rows.append_column("excerpt", pc.utf8_slice_codeunits(posts["text"], 0, EXCERPT_CHARS))
            if (read := read + len(rows)) >= _MOST_READ:
                return


def _ranked(posts: pa.Table, typical: pa.Table) -> tuple[pa.Table, np.ndarray]:
    """Without copies and typical posts, in the order of reading, and with each one's place in its list.

    The sure posts are drawn from the surer half of a topic's. The doubtful ones are the least sure of the others.
    """
    posts = posts.filter(pc.invert(pc.is_in(posts["excerpt"], typical["excerpt"].combine_chunks())))
    keys, firsts = np.unique(hash_rows(*(posts[name].combine_chunks() for name in ("excerpt", "lang"))), True)
    posts = posts.take(firsts)
    language = pc.rank(posts["lang"], tiebreaker="dense").to_numpy().astype(np.int64)
    cell, confidence = posts["top_topic"].to_numpy() * 1024 + language, posts["confidence"].to_numpy()
    order = np.lexsort((keys, confidence, cell))
    cell, keys, place = cell[order], keys[order], _places(cell[order])
    is_doubtful = place < np.bincount(cell)[cell] // 2
    kind = 2 * cell + is_doubtful
    reading = np.lexsort((np.where(is_doubtful, place, keys), kind))
    posts = posts.take(order[reading]).append_column("is_doubtful", pa.array(is_doubtful[reading]))
    return posts, _places(kind[reading])


def _places(groups: np.ndarray) -> np.ndarray:
    return np.arange(len(groups)) - np.searchsorted(groups, groups)
