"""How many subjects a sample has: it is fitted with too many topics, and those on one subject are merged."""

import numpy as np

from mtm.config.model import ContinuitySettings
from mtm.corpus.translations import row_mover
from mtm.sampler.inheritance import PreviousTopics, is_past_subject, judge_novelty
from mtm.sampler.merging import SIZE_POWER, merge_down, merges

_FEWEST_POSTS = 5
# Two topics are two subjects if they have next to nothing in common, or are large enough to show a lesser difference.
_LEAST_SIMILARITY, _MOST_COST = 0.15, 11
_INDEPENDENT_TOKENS = 25  # a longer document is no more evidence


def distinct_subjects(counts: np.ndarray, tokens_per_document: float) -> np.ndarray:
    """`counts` is merged words by topics, and the result merged words by subjects."""
    posts = counts.sum(axis=0) / tokens_per_document
    is_real = posts >= min(_FEWEST_POSTS, posts.max())
    counts, posts = counts[:, is_real], posts[is_real]
    most_cost = _MOST_COST * max(tokens_per_document / _INDEPENDENT_TOKENS, 1) ** SIZE_POWER
    subjects = 1 + sum(own.similarity < _LEAST_SIMILARITY or own.cost > most_cost for own in merges(counts, posts))
    return (row_mover(merge_down(counts, posts, subjects), subjects) @ counts.T).T


def count_after(previous: PreviousTopics, subjects: np.ndarray, settings: ContinuitySettings) -> int:
    """The earlier number of topics, with the subjects that came and without those that went."""
    is_new, _ = judge_novelty(subjects, previous, settings)
    is_past = is_past_subject(subjects[:, ~is_new], previous, settings)
    return int(previous.counts.shape[1] + is_new.sum() - is_past.sum())
