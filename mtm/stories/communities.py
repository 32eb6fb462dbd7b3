"""Sparse pairing of posts, and the communities of the pairs.

Posts meet at their rarest concepts, their anchors. An anchor belongs to one group, so the posts of a story meet
wherever they were stored, and each post is compared with a bounded number of others.
"""

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from mtm.kernels.compile import inline, tight_kernel
from mtm.kernels.sparse import Sparse, greatest_in_rows, offsets_of, owners
from mtm.kernels.sparse_counts import SparseCounts
from mtm.stories.leads import NEAR_HOURS, Concepts, in_groups, leads_of
from mtm.stories.matching import Leads

ANCHORS = 4
_FEWEST_ANCHORED = 8  # posts with the concept
_WINDOW = 50  # at an anchor, a post meets this many earlier ones with each of its other concepts
_NEIGHBOURS = 20
_RESOLUTION = 0.005  # of the constant Potts model: the mean weight of a pair that holds a community together
_LEVELS, _MOST_SWEEPS = 4, 8
_UNDATED = np.iinfo(np.int32).min


def to_groups(rows: pa.RecordBatch, concepts: Concepts, groups: int) -> pa.RecordBatch:
    """Each post once for each group that has an anchor of it."""
    post, anchor = _anchors(leads_of(rows), concepts)
    distinct = SparseCounts.tally(post.astype(np.int64) * groups + anchor % groups).places
    return in_groups(rows, *np.divmod(distinct, groups))


def find_communities(rows: pa.Table, concepts: Concepts, group: int, groups: int, least_cosine: float) -> np.ndarray:
    """A number for each of a group's posts, which are in order of time."""
    leads = leads_of(rows)
    post, anchor = _anchors(leads, concepts)
    post, anchor = post[anchor % groups == group], anchor[anchor % groups == group]
    anchor, post = (own.astype(np.int32) for own in np.divmod(np.sort(anchor.astype(np.int64) << 32 | post), 2**32))
    # A post's vector is copied to each of its anchors, so that those that meet lie side by side in memory.
    vectors, hours = leads.vectors(concepts.weights).take(post), rows["hour"].fill_null(_UNDATED).to_numpy()[post]
    others, cosines = nearest_posts(vectors, hours, post, anchor, len(rows), least_cosine)
    found = cosines > 0
    pairs = csr_array((cosines[found], others[found], offsets_of(found.sum(axis=1))), (len(rows), len(rows)))
    return potts_communities(pairs.maximum(pairs.T))


def nearest_posts(
    vectors: Sparse, hours: np.ndarray, post: np.ndarray, anchor: np.ndarray, posts: int, least_cosine: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each post's nearest others, and their cosines. A row of the arguments is a post at one of its anchors."""
    others, cosines = np.full((posts, _NEIGHBOURS), -1, np.int32), np.zeros((posts, _NEIGHBOURS), np.float32)
    last = np.full(vectors.columns.max(initial=0) + 1, -1, np.int32)
    by_cell = np.empty(len(vectors.columns), np.int32), vectors.row_of_cells()
    by_row = np.empty(len(post), np.int32), *np.zeros((2, len(post)), np.float32)
    least = np.full(posts, least_cosine, np.float32)
    _pair(*vectors, hours, post, anchor, least_cosine, last, *by_cell, *by_row, least, others, cosines)
    return others, cosines


def potts_communities(pairs: csr_array) -> np.ndarray:
    """Louvain's method, with the constant Potts model of Traag et al. (2011), which finds small communities too."""
    community, sizes = np.arange(pairs.shape[0]), np.ones(pairs.shape[0])
    for _ in range(_LEVELS):
        own, labels = np.arange(len(sizes)), np.arange(len(sizes))
        edges = pairs.indptr.astype(np.int64), pairs.indices.astype(np.int32), pairs.data.astype(np.float32)
        _move(*edges, sizes, labels, sizes.copy(), np.zeros(len(sizes)))
        labels = np.unique(labels, return_inverse=True)[1]
        members = csr_array((np.ones(len(own), np.float32), (labels, own)))
        community, sizes, pairs = labels[community], np.bincount(labels, sizes), members @ pairs @ members.T
    return community


def _anchors(leads: Leads, concepts: Concepts) -> tuple[np.ndarray, np.ndarray]:
    rarity = np.where(concepts.posts >= _FEWEST_ANCHORED, -concepts.rank, -np.inf)[leads.concepts]
    chosen = greatest_in_rows(leads.offsets, rarity, ANCHORS)
    chosen = chosen[rarity[chosen] > -np.inf]
    return owners(leads.offsets)[chosen], leads.concepts[chosen]


@tight_kernel
def _pair(
    offsets: np.ndarray,
    concepts: np.ndarray,
    values: np.ndarray,
    hours: np.ndarray,
    posts: np.ndarray,
    anchors: np.ndarray,
    least_cosine: float,
    last: np.ndarray,
    previous: np.ndarray,
    row_of: np.ndarray,
    met: np.ndarray,
    sums: np.ndarray,
    at_anchor: np.ndarray,
    least: np.ndarray,
    others: np.ndarray,
    cosines: np.ndarray,
) -> None:
    """The cells of a concept form a chain, so a row visits only the latest rows that share a second concept with it."""
    first_cell = 0
    for row in range(len(posts)):
        if anchors[row] != anchors[row - 1]:
            first_cell = offsets[row]
        count = 0
        for cell in range(offsets[row], offsets[row + 1]):
            if concepts[cell] == anchors[row]:
                at_anchor[row] = values[cell]
                continue
            earlier = previous[cell] = last[concepts[cell]]
            last[concepts[cell]] = cell
            for _ in range(_WINDOW):
                if earlier < first_cell:
                    break
                other = np.uint32(row_of[np.uint32(earlier)])
                met[np.uint32(count)] = other
                count += sums[other] == 0
                sums[other] += values[cell] * values[np.uint32(earlier)]
                earlier = previous[np.uint32(earlier)]
        for other in met[:count]:
            cosine, sums[other] = sums[other] + at_anchor[row] * at_anchor[other], 0
            if cosine <= least_cosine:
                continue
            if abs(hours[other] - hours[row]) <= NEAR_HOURS or min(hours[other], hours[row]) == _UNDATED:
                for post, neighbour in ((posts[row], posts[other]), (posts[other], posts[row])):
                    if cosine > least[post]:
                        least[post] = max(_keep(others[post], cosines[post], neighbour, cosine), least_cosine)


@inline
def _keep(others: np.ndarray, cosines: np.ndarray, neighbour: int, cosine: float) -> float:
    """Put it among the nearest, which are in order. Returns the cosine that a further one must exceed."""
    place = _NEIGHBOURS - 1
    for known in range(_NEIGHBOURS):
        if others[known] == neighbour or others[known] < 0:  # they may have met at another anchor
            place = known
            break
    if cosine > cosines[place]:
        while place and cosines[place - 1] < cosine:
            others[place], cosines[place] = others[place - 1], cosines[place - 1]
            place -= 1
        others[place], cosines[place] = neighbour, cosine
    return cosines[_NEIGHBOURS - 1]


@tight_kernel
def _move(
    offsets: np.ndarray,
    others: np.ndarray,
    weights: np.ndarray,
    sizes: np.ndarray,
    labels: np.ndarray,
    totals: np.ndarray,
    ties: np.ndarray,
) -> None:
    """Move each node to the neighbouring community that gains most, until none moves."""
    for _ in range(_MOST_SWEEPS):
        moved = 0
        for node in range(len(sizes)):
            best, cost = labels[node], _RESOLUTION * sizes[node]
            totals[best] -= sizes[node]
            for edge in range(offsets[node], offsets[node + 1]):
                ties[labels[others[edge]]] += weights[edge] * (others[edge] != node)
            best_gain, ties[best] = ties[best] - cost * totals[best], 0
            for edge in range(offsets[node], offsets[node + 1]):
                label = labels[others[edge]]
                if ties[label] > 0 and ties[label] - cost * totals[label] > best_gain:
                    best, best_gain = label, ties[label] - cost * totals[label]
                ties[label] = 0
            moved += best != labels[node]
            labels[node] = best
            totals[best] += sizes[node]
        if not moved:
            break
