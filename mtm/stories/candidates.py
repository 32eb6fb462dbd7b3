"""A group of posts as a candidate for a story: its profile, and the evidence that it is one.

The evidence is the words that the posts share beyond the two that hold each in the group. A word counts only as often
as it has new neighbours on both sides, so a copy, a template or the rest of a name adds nothing.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.corpus.vocabulary import list_offsets
from mtm.engine.partitions import run_ranks
from mtm.kernels.sparse import Sparse, greatest_in_rows, offsets_of, owners
from mtm.kernels.sparse_counts import SparseCounts
from mtm.stories.leads import Concepts, leads_of
from mtm.stories.matching import Leads

CANDIDATES = pa.schema(
    [
        ("group", pa.int64()),
        ("concepts", pa.list_(pa.int32())),
        ("weights", pa.list_(pa.float32())),
        ("posts", pa.int64()),  # in the sample, as all that follows is
        ("wordings", pa.float64()),  # the posts, each counted by the share of it that no other has
        ("evidence", pa.float64()),  # in nats
        ("closeness", pa.float64()),  # the root of the mean cosine of two of the posts
        ("language", pa.int32()),  # the commonest
        ("hours", pa.list_(pa.int64())),  # ascending
        ("one_author", pa.float64()),  # the share of the posts that the busiest author wrote
    ]
)
PROFILE_CONCEPTS = 24
HOLDING_WORDS = 2
_NAME_DISCOUNT = 0.75  # a story says something of its names. Check-ins and rows of hashtags only list them
_FEWEST_WORDINGS = 0.5  # with a concept, which is taken from its weight
_COST_OF_A_WORD = 4.0  # nats: among thousands of words, some are frequent in any group by chance


class Cells(NamedTuple):
    """The distinct pairs of a group and a concept, in that order."""

    group: np.ndarray
    concept: np.ndarray
    of_token: np.ndarray

    @classmethod
    def of(cls, group: np.ndarray, concept: np.ndarray) -> "Cells":
        pairs, of_token = np.unique(group.astype(np.int64) << 32 | concept, return_inverse=True)
        return cls(pairs >> 32, pairs & 0xFFFFFFFF, of_token)

    def sum(self, values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(self.of_token, values, len(self.group))


def surprise(seen: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The log likelihood ratio of a Poisson count that is above its mean, and 0 for any other."""
    seen = np.maximum(seen, expected)
    return seen * np.log(seen / expected) - seen + expected


def describe_groups(rows: pa.Table, concepts: Concepts, use_power: float) -> pa.Table:
    """CANDIDATES from GROUPED_LEADS, which are sorted by group. A profile has this power of each concept's uses."""
    names, group = np.unique(rows["group"].to_numpy(), return_inverse=True)
    leads = leads_of(rows)
    post = owners(leads.offsets)
    cells = Cells.of(group[post], leads.concepts)
    before, after = _contexts(leads, cells)
    _, context, uses = np.unique(before, return_inverse=True, return_counts=True)
    novelty = np.bincount(post, 1 / uses[context]) / np.diff(leads.offsets)
    wordings = np.bincount(group, novelty)
    weights = (cells.sum(novelty[post]) - _FEWEST_WORDINGS).clip(0) * concepts.weights[cells.concept]
    heaviest = pruned(cells.group, cells.concept, weights, len(names))
    evened = heaviest.values**use_power * concepts.weights[heaviest.columns] ** (1 - use_power)
    profiles = pruned(heaviest.row_of_cells(), heaviest.columns, evened, len(names))

    beyond = np.ones(len(post), bool)
    beyond[greatest_in_rows(leads.offsets, weights[cells.of_token], HOLDING_WORDS)] = False
    seen = np.minimum(
        *(
            np.bincount(SparseCounts.tally(side[beyond]).places >> 32, minlength=len(weights))
            for side in (before, after)
        )
    )
    nats = surprise(seen, wordings[cells.group] * concepts.chance[cells.concept]) - _COST_OF_A_WORD
    nats *= 1 - _NAME_DISCOUNT * concepts.names[cells.concept]
    posts, values = np.bincount(group), leads.vectors(concepts.weights).values.astype(np.float64)
    cosines = np.bincount(cells.group, cells.sum(values) ** 2 - cells.sum(values**2))
    dated = rows.select(["group", "hour"]).append_column("place", pa.array(group)).drop_null()
    dated = dated.sort_by([("group", "ascending"), ("hour", "ascending")])
    hours = offsets_of(np.bincount(dated["place"].to_numpy(), minlength=len(names))), dated["hour"].to_numpy()
    columns = [
        names,
        *profile_columns(profiles),
        posts,
        wordings,
        np.bincount(cells.group, nats.clip(0) * (seen > 1)),
        np.sqrt(cosines.clip(0) / (posts * (posts - 1)).clip(1)),
        _commonest(group, rows["language"])[0],
        pa.ListArray.from_arrays(*hours),
        _commonest(group, rows["author"])[1] / posts,
    ]
    return pa.table(columns, schema=CANDIDATES)


def _contexts(leads: Leads, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    """Each token's cell in the high half, with the concept before it in the low half; and with the one after it."""
    before, after = np.roll(leads.concepts, 1) + 1, np.roll(leads.concepts, -1) + 1
    before[leads.offsets[:-1]] = after[leads.offsets[1:] - 1] = 0
    return cells.of_token << 32 | before, cells.of_token << 32 | after


def pruned(row: np.ndarray, column: np.ndarray, weights: np.ndarray, height: int) -> Sparse:
    """Rows of length 1 with the heaviest of these cells, the heaviest first. The cells are in order of row."""
    order = np.flatnonzero(weights > 0)
    kept = order[greatest_in_rows(offsets_of(np.bincount(row[order])), weights[order], PROFILE_CONCEPTS, column[order])]
    row, weights = row[kept], weights[kept].astype(np.float64)
    return Sparse.of(row, column[kept], weights / np.sqrt(np.bincount(row, weights**2))[row], height)


def profile_columns(profiles: Sparse) -> list[pa.Array]:
    return [pa.ListArray.from_arrays(profiles.offsets, values) for values in profiles[1:]]


def profiles_of(candidates: pa.Table) -> Sparse:
    offsets = list_offsets(candidates["concepts"])
    return Sparse(offsets, *(pc.list_flatten(candidates[name]).to_numpy().copy() for name in ("concepts", "weights")))


def median_hours(candidates: pa.Table) -> np.ndarray:
    """NaN for a candidate with no times."""
    offsets, hours = list_offsets(candidates["hours"]), pc.list_flatten(candidates["hours"]).to_numpy()
    return np.where(np.diff(offsets), np.append(hours, 0)[(offsets[:-1] + offsets[1:]) // 2], np.nan)


def _commonest(group: np.ndarray, values: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """Each group's commonest value and its count. Nulls count as none."""
    tally = pa.table({"group": group, "value": values}).group_by(["group", "value"], use_threads=False)
    order = [("group", "ascending"), ("value_count", "descending"), ("value", "ascending")]
    counts = tally.aggregate([("value", "count")]).sort_by(order)
    firsts = counts.filter(run_ranks(counts, "group") == 0)
    return firsts["value"].fill_null(0).to_numpy(), firsts["value_count"].to_numpy()
