"""Stories apart from habits, and their rank."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.corpus.vocabulary import list_offsets
from mtm.kernels.sparse import owners

WARNINGS = {
    "one_author": "one author wrote most of its posts",
    "copies": "its posts are copies of a few texts, or fill in a template",
    "phrase": "its posts share little but a name or a phrase",
    "steady": "it goes on evenly from the first day to the last",
}
_FEWEST_POSTS, _LEAST_EVIDENCE = 10, 3.0  # or it is left out
_ONE_AUTHOR = 0.5
_FEWEST_WORDINGS = 6.0
_COPIED_SHARE, _TEMPLATE_SHARE = 0.45, 0.25  # wordings to posts. What fills a template's slots would pass for evidence
_STORY_EVIDENCE, _EVIDENCE_PER_WORDING = 12.0, 0.6
_STEADY_HOURS, _STEADY_GAP = 72, 0.22
_USUAL_WORDINGS = 50
_GAP_WEIGHT = 5


class Verdicts(NamedTuple):
    """For each set of joined candidates."""

    is_kept: np.ndarray
    score: np.ndarray
    warning: np.ndarray  # empty for none


def judge(candidates: pa.Table, story: np.ndarray, posts_by_hour: Mapping[int, int]) -> Verdicts:
    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(story, values)

    posts, wordings, evidence = (candidates[name].to_numpy() for name in ("posts", "wordings", "evidence"))
    gap, is_steady = _time_gaps(candidates, posts_by_hour)
    # One profile that is a story makes one of all that it is joined to.
    is_deep = evidence >= _EVIDENCE_PER_WORDING * wordings
    is_shallow = total(evidence * is_deep) < _STORY_EVIDENCE
    least_share = np.where(is_shallow, _COPIED_SHARE, _TEMPLATE_SHARE)
    is_copied = total(wordings) < np.maximum(_FEWEST_WORDINGS, least_share * total(posts))
    applies = {
        "one_author": total(candidates["one_author"].to_numpy() * posts) > _ONE_AUTHOR * total(posts),
        "copies": is_copied,
        "phrase": is_shallow,
        "steady": total(evidence * ~is_steady) < total(evidence * is_steady),
    }
    # A theme or a feed gathers evidence by its size alone, but its posts are far apart in words and in time.
    closeness = candidates["closeness"].to_numpy() ** 3 * (1 + _GAP_WEIGHT * gap) ** 2
    score = total(evidence * closeness / np.sqrt(1 + wordings / _USUAL_WORDINGS))
    is_kept = (total(posts) >= _FEWEST_POSTS) & ((total(evidence) >= _LEAST_EVIDENCE) | is_copied)
    return Verdicts(is_kept, score.round(2), np.select(list(applies.values()), list(applies), ""))


def _time_gaps(candidates: pa.Table, posts_by_hour: Mapping[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Kuiper's distance, from 0 to 1, between each one's times and those of all posts; and whether it is steady.

    A story may well last through a dump of a day or two, so nothing is steady there.
    """
    above, below = np.zeros((2, len(candidates)))
    if not posts_by_hour:
        return above, above > 0
    hours, counts = np.array(sorted(posts_by_hour.items())).T
    before = np.r_[0, counts.cumsum()] / counts.sum()
    offsets, own = list_offsets(candidates["hours"]), pc.list_flatten(candidates["hours"]).to_numpy()
    candidate, dated, place = owners(offsets), np.diff(offsets), np.searchsorted(hours, own)
    rank = np.arange(len(own)) - offsets[candidate]
    np.maximum.at(above, candidate, (rank + 1) / dated[candidate] - before[place + 1])
    np.maximum.at(below, candidate, before[place] - rank / dated[candidate])
    first, last = hours[np.searchsorted(before[1:], [0.05, 0.95])]
    is_even = above + below < _STEADY_GAP
    return above + below, is_even & (dated >= _FEWEST_POSTS) & (last - first >= _STEADY_HOURS)
