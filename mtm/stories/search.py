"""The two passes over the posts: one finds candidates, and one measures them. The driver gets a bounded number."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from mtm.engine import scratch
from mtm.engine.base import Batches, Engine
from mtm.engine.partitions import ascending
from mtm.stories.candidates import CANDIDATES, describe_groups, median_hours, profiles_of, pruned
from mtm.stories.communities import ANCHORS, find_communities, to_groups
from mtm.stories.leads import (
    GROUPED_LEADS,
    NEAR_HOURS,
    LeadFiles,
    by_group,
    in_groups,
    leads_of,
    sample_groups,
    whole_groups,
)
from mtm.stories.matching import ProfileIndex, Profiles

_GROUP_POSTS = 500_000  # the most that a task pairs, on average
_SAMPLED_POSTS = 200  # of a candidate
_MOST_COMMUNITIES, _MOST_CANDIDATES = 100_000, 30_000
_FEWEST_IN_COMMUNITY, _FEWEST_IN_LANGUAGE = 10, 4
_PAIR_COSINE, _USE_POWER = 0.35, 0.85
# In a corpus of several groups, all the posts with one rare word would form a community, and that word its profile.
_GROUPED_PAIR_COSINE, _GROUPED_USE_POWER = 0.5, 0.5
_SAME_COSINE, _CHAIN_COSINE, _MERGING_ROUNDS = 0.5, 0.45, 3
_MEMBER_COSINE = 0.3  # of the posts on which a candidate is measured
_MOST_AT_ONCE = 4


def find_candidates(engine: Engine, files: LeadFiles, languages: tuple[str, ...], concepts: int) -> pa.Table:
    """CANDIDATES, the strongest first. Each has one language, and the posts that a community's profile takes."""
    parts, groups = files.posts.parts, count_groups(files)
    met = engine.rows(partial(_to_groups, files, languages, groups), parts, GROUPED_LEADS).group(by_group, groups)
    found = met.reduce(partial(_communities, files, groups), partial(_strongest, _MOST_COMMUNITIES), _MOST_AT_ONCE)
    if not len(found):
        return found
    profiles = _merged(found, concepts)
    scratch.save(files.file("profiles"), profiles)
    members = engine.rows(partial(_members, files), parts, GROUPED_LEADS).group(by_group, parts)
    return members.reduce(partial(_measured, files), partial(_strongest, _MOST_CANDIDATES), _MOST_AT_ONCE)


def count_groups(files: LeadFiles) -> int:
    posts = files.posts.counts["fitted"]
    return 1 if posts <= _GROUP_POSTS else -(-posts * ANCHORS // _GROUP_POSTS)


def _to_groups(files: LeadFiles, languages: tuple[str, ...], groups: int, part: int) -> Batches:
    concepts = files.concepts()
    return (to_groups(rows, concepts, groups) for rows in files.store(languages, part))


def _communities(files: LeadFiles, groups: int, group: int, batches: Batches) -> pa.Table:
    rows = sample_groups(pa.Table.from_batches(batches, GROUPED_LEADS), np.inf).sort_by(ascending("hour", "key"))
    if not len(rows):
        return CANDIDATES.empty_table()
    least_cosine = _PAIR_COSINE if groups == 1 else _GROUPED_PAIR_COSINE
    community = find_communities(rows, files.concepts(), group, groups, least_cosine)
    names = group << 40 | community << 8 | rows["language"].to_numpy()
    _, place, sizes = np.unique(names, return_inverse=True, return_counts=True)
    is_kept = (np.bincount(community)[community] >= _FEWEST_IN_COMMUNITY) & (sizes[place] >= _FEWEST_IN_LANGUAGE)
    return _described(files, rows.drop_columns("group").append_column("group", pa.array(names)).filter(is_kept))


def _merged(candidates: pa.Table, concepts: int) -> Profiles:
    """Several groups find the same story. So a candidate joins the nearest stronger one that is much like it."""
    rows, sizes = profiles_of(candidates), candidates["wordings"].to_numpy()
    language, hours = candidates["language"].to_numpy(), median_hours(candidates)
    for _ in range(_MERGING_ROUNDS):
        own, index = np.arange(len(sizes)), ProfileIndex.of(Profiles(rows, language), concepts)
        nearest = index.nearest(rows, language, own, _SAME_COSINE, 0)[0]
        target = np.where((nearest < 0) | (abs(hours[nearest] - hours) > NEAR_HOURS), own, nearest)
        while (target[target] != target).any():
            target = target[target]
        matrix = rows.matrix(concepts).astype(np.float64)
        is_alike = (matrix * matrix[target]).sum(axis=1) >= _CHAIN_COSINE
        _, firsts, target = np.unique(np.where(is_alike, target, own), return_index=True, return_inverse=True)
        sums = (csr_array((sizes, (target, own))) @ matrix).tocoo()
        rows, sizes = pruned(sums.row, sums.col, sums.data, len(firsts)), np.bincount(target, sizes)
        language, hours = language[firsts], hours[firsts]
    return Profiles(rows, language)


def _members(files: LeadFiles, part: int) -> Batches:
    weights, profiles = files.concepts().weights, scratch.load(files.file("profiles"), Profiles)
    index, members = ProfileIndex.of(profiles, len(weights)), []
    for rows in files.batches(part):
        language = rows["language"].to_numpy()
        profile, cosine = index.of_posts(leads_of(rows).vectors(weights), language)
        places = np.flatnonzero((cosine > _MEMBER_COSINE) & (profiles.language[profile] == language))
        members.append(in_groups(rows, places, profile[places]))
    yield from sample_groups(pa.Table.from_batches(members, GROUPED_LEADS), _SAMPLED_POSTS).to_batches()


def _measured(files: LeadFiles, _: int, batches: Batches) -> pa.Table:
    return _described(files, pa.Table.from_batches(batches, GROUPED_LEADS))


def _described(files: LeadFiles, rows: pa.Table) -> pa.Table:
    concepts, use_power = files.concepts(), _USE_POWER if count_groups(files) == 1 else _GROUPED_USE_POWER
    described = (
        describe_groups(some, concepts, use_power) for some in whole_groups(sample_groups(rows, _SAMPLED_POSTS))
    )
    found = pa.concat_tables([CANDIDATES.empty_table(), *described])
    return _strongest(_MOST_COMMUNITIES, found.filter(pc.field("posts") >= _FEWEST_IN_LANGUAGE))


def _strongest(most: int, *candidates: pa.Table) -> pa.Table:
    order = [("evidence", "descending"), ("posts", "descending"), ("group", "ascending")]
    return pa.concat_tables(candidates).sort_by(order)[:most]
