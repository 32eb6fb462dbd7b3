"""What became of every post and word on the way to the sampler. Each counts under the first step that removed it."""

from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.corpus.vocabulary import list_offsets
from mtm.kernels.sparse_counts import SparseCounts, Sums
from mtm.models.fitted import Model
from mtm.models.protocol import Scores

POST_FATES = ("empty", "other_language", "copies", "outsize", "near_copies", "no_words", "fitted")
WORD_FATES = ("copies", "outsize", "near_copies", "stop_words", "joined", "rare", "fitted")


def count_fates(
    posts: pa.RecordBatch,
    analysis: pa.RecordBatch,
    fitted: np.ndarray,
    outsize: np.ndarray,
    scores: Scores,
    model: Model,
) -> Sums:
    """`fitted` marks the posts that are no copies, near-copies or `outsize`."""
    words, encoded = analysis["words"].flatten(), scores.encoded
    offsets = list_offsets(analysis["words"])
    lengths = np.diff(offsets)
    is_known, is_second = np.zeros((2, len(words)), bool)
    is_known[known := encoded.positions[model.vocabulary.counts[encoded.words] > 0]] = True
    is_second[encoded.phrases.seconds] = True
    has_words = np.diff(np.searchsorted(known, offsets)) > 0
    is_outside = pc.and_(
        analysis["lang"].is_valid(), pc.invert(pc.is_in(analysis["lang"], pa.array(model.analyzer.profile.languages)))
    )
    of_posts = {
        "empty": np.asarray(pc.equal(pc.utf8_trim_whitespace(posts["text"]), "")),
        "other_language": np.asarray(is_outside) & ~has_words,
        "copies": ~np.asarray(posts["fitted"]),
        "outsize": outsize,
        "near_copies": ~fitted,
        "no_words": ~has_words,
    }
    of_words = {name: np.repeat(of_posts[name], lengths) for name in WORD_FATES if name in of_posts} | {
        "joined": is_second,
        "stop_words": ~np.asarray(words.field("modelled")) & ~is_second,
        "rare": ~is_known,
    }
    return {"post_fates": _first(of_posts, POST_FATES), "word_fates": _first(of_words, WORD_FATES)}


def _first(removed: dict[str, np.ndarray], fates: tuple[str, ...]) -> SparseCounts:
    gone = [0, *map(np.count_nonzero, accumulate((removed[name] for name in fates[:-1]), np.logical_or))]
    return SparseCounts.of(np.diff([*gone, len(removed[fates[0]])]))


def fates_of(sums: Sums) -> dict[str, dict[str, int]]:
    """As `run.json` has them."""
    return {
        name: dict(zip(fates, sums[name].dense((len(fates),), np.int64).tolist(), strict=True))
        for name, fates in (("post_fates", POST_FATES), ("word_fates", WORD_FATES))
    }
