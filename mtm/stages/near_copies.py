"""Finding the floods of near-identical posts. Only the commonest phrases reach the driver."""

from functools import partial

import numpy as np

from mtm.corpus.near_copies import Phrases
from mtm.corpus.sparse_counts import SparseCounts, Sums
from mtm.engine.base import Engine, sum_tasks
from mtm.stages import scratch
from mtm.stages.posts import StoredPosts


def nominate(posts: StoredPosts, part: int, phrases: Phrases, fitted: int, limit: float) -> Sums:
    """Store a part's phrases. One that is over the limit in all is over its share of the limit in some part."""
    scratch.save(posts.work / "phrases" / str(part), phrases)
    return {"phrases": phrases.commoner_than(limit * fitted / max(posts.counts["fitted"], 1))}


def damp_floods(engine: Engine, posts: StoredPosts, nominees: SparseCounts, limit: float) -> int:
    """Mark the posts that are left out of the fit, and return their number."""
    marked = 0
    if len(nominees.places):
        scratch.save(posts.work / "common_phrases", nominees)
        holders = sum_tasks(engine, partial(_count, posts), posts.parts)["holders"]
        if (flooding := holders.counts > limit).any():
            scratch.save(
                posts.work / "common_phrases", SparseCounts(holders.places[flooding], holders.counts[flooding])
            )
            marked = sum(engine.map(partial(_mark, posts, limit), posts.parts))
    (posts.work / "phrases").delete()
    return marked


def damped_posts(posts: StoredPosts, part: int) -> np.ndarray | None:
    file = posts.work / "damped" / str(part)
    return scratch.load(file, np.ndarray) if file.exists() else None


def _load(posts: StoredPosts, part: int) -> tuple[Phrases, SparseCounts]:
    return scratch.load(posts.work / "phrases" / str(part), Phrases), scratch.load(
        posts.work / "common_phrases", SparseCounts
    )


def _count(posts: StoredPosts, part: int) -> Sums:
    phrases, nominees = _load(posts, part)
    return {"holders": phrases.holders(nominees.places)}


def _mark(posts: StoredPosts, limit: float, part: int) -> int:
    phrases, holders = _load(posts, part)
    damped = phrases.damped(holders, limit)
    scratch.save(posts.work / "damped" / str(part), damped)
    return int(damped.sum())
