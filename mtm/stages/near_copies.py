"""Finding the floods of near-identical posts. Only the commonest shingles reach the driver."""

from functools import partial

import numpy as np

from mtm.corpus.near_copies import Shingles
from mtm.corpus.sparse_counts import SparseCounts, Sums
from mtm.engine.base import Engine, sum_tasks
from mtm.stages import scratch
from mtm.stages.posts import StoredPosts


def frequent_shingles(posts: StoredPosts, part: int, shingles: Shingles, fitted: int, limit: float) -> Sums:
    """Store a part's shingles. One that is frequent in all is over its share of the limit in some part."""
    scratch.save(posts.work / "shingles" / str(part), shingles)
    return {"shingles": shingles.frequent(limit * fitted / max(posts.counts["fitted"], 1))}


def downsample_floods(engine: Engine, posts: StoredPosts, candidates: SparseCounts, limit: float) -> int:
    """Mark the posts that are left out of the fit, and return their number."""
    marked = 0
    if len(candidates.places):
        scratch.save(posts.work / "frequent_shingles", candidates)
        frequent = sum_tasks(engine, partial(_count, posts), posts.parts)["document_frequency"]
        if (flooding := frequent.counts > limit).any():
            scratch.save(
                posts.work / "frequent_shingles", SparseCounts(frequent.places[flooding], frequent.counts[flooding])
            )
            marked = sum(engine.map(partial(_mark, posts, limit), posts.parts))
    (posts.work / "shingles").delete()
    return marked


def sampled_out_posts(posts: StoredPosts, part: int) -> np.ndarray | None:
    file = posts.work / "sampled_out" / str(part)
    return scratch.load(file, np.ndarray) if file.exists() else None


def _load(posts: StoredPosts, part: int) -> tuple[Shingles, SparseCounts]:
    return scratch.load(posts.work / "shingles" / str(part), Shingles), scratch.load(
        posts.work / "frequent_shingles", SparseCounts
    )


def _count(posts: StoredPosts, part: int) -> Sums:
    shingles, candidates = _load(posts, part)
    return {"document_frequency": shingles.document_frequency(candidates.places)}


def _mark(posts: StoredPosts, limit: float, part: int) -> int:
    shingles, frequent = _load(posts, part)
    sampled_out = shingles.sampled_out(frequent, limit)
    scratch.save(posts.work / "sampled_out" / str(part), sampled_out)
    return int(sampled_out.sum())
