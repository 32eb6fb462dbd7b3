"""From the posts that name a subject, its anchors, to all that are on it.

The posts around the anchors are put in small groups. Those that share the anchors' names, meaning and query words
start the subject. It then competes for each post with broad groups of all the others, and so ends where they begin.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import entr, expit

from mtm.lexicon.encoder.exact import NORM
from mtm.lexicon.meanings import directions_of, sum_by, unit_rows
from mtm.lexicon.translations import row_mover
from mtm.models.subjects.concepts import Sample
from mtm.models.subjects.groups import FEWEST_POSTS, Groups, cluster

_RIVALS, _POSTS_PER_RIVAL = 40, 20
_WIDENINGS, _GROUPINGS, _CONTESTS = 2, 4, 2
_AROUND, _FEWEST_AROUND, _MOST_AROUND = 100, 1000, 25_000  # posts, for each that the subject has so far
_BY_TERMS_IN_LANGUAGE, _BY_BEST_TERM, _USUAL_USE = 0.8, 1.5, 0.4
_MOST_OF_RIVAL, _LEAST_USE = 0.4, 0.3
_MOST_GROWTH = 1.4  # in the contests
_MOST_GROUPS, _SMALLEST_GROUP = 200, 12
# A group's log odds of being on the subject.
_BY_TERMS, _BY_NAMES, _BY_MEANING, _BY_LANGUAGE, _ODDS = 0.5, 1.4, 3.0, -1.0, 3.0


class Subject(NamedTuple):
    groups: Groups  # it is the last

    def margins(self, posts: Sample) -> np.ndarray:
        """The log odds of the subject against the best of its rivals."""
        weights = self.groups.weigh(posts)
        return weights[:, -1] - weights[:, :-1].max(axis=1)

    def telling(self, concepts: int) -> np.ndarray:
        """How much each concept speaks for it."""
        return np.bincount(self.groups.concepts, self.groups.lifts[:, -1], concepts)


@dataclass(frozen=True)
class Finder:
    posts: Sample
    names: np.ndarray  # how surely each concept is one
    languages: int

    @cached_property
    def _rivals(self) -> np.ndarray:
        count = min(_RIVALS, len(self.posts.language) // _POSTS_PER_RIVAL + 1)
        return cluster(self.posts, count, self.names, 0)

    def find(self, anchors: np.ndarray, holds: np.ndarray, asked: np.ndarray) -> Subject | None:
        """`holds` is posts by the query's terms, whose concepts are `asked`. None if there is too little to go on."""
        if min(anchors.sum(), (~anchors).sum()) < FEWEST_POSTS:
            return None
        members, own = anchors, int(self._rivals.max()) + 1
        for widening in range(_WIDENINGS):
            members = anchors | self._widened(members, anchors, holds, asked, widening)
            members = self._with_remainders(members)
            group = np.where(members, own, self._rivals)
            for _ in range(_CONTESTS):
                groups = Groups.of(self.posts, group, own + 1, self.names, self.languages)
                weights = groups.weigh(self.posts)
                # Broad rivals explain little, so a small subject would go on growing at their cost.
                margins, most = weights[:, own] - weights[:, :own].max(axis=1), int(_MOST_GROWTH * members.sum())
                excess = max(np.sort(margins)[-most - 1], 0) if most < len(margins) else 0
                groups.sizes[:, own] -= excess
                group = np.where(anchors | (margins > excess), own, weights[:, :own].argmax(axis=1))
            members = group == own
        return Subject(groups)

    def _with_remainders(self, members: np.ndarray) -> np.ndarray:
        """A rival that is mostly the subject in some language would keep the rest of it, such as people's reactions."""
        cell = self._rivals * self.languages + self.posts.language
        is_taken = np.bincount(cell, members) > _MOST_OF_RIVAL * (np.bincount(cell) + _POSTS_PER_RIVAL)
        # In the largest language, one rival holds several like subjects.
        return members | (is_taken[cell] & (self.posts.language != np.bincount(self.posts.language).argmax()))

    def _widened(
        self, members: np.ndarray, anchors: np.ndarray, holds: np.ndarray, asked: np.ndarray, seed: int
    ) -> np.ndarray:
        """The smaller the subject, the fewer posts are around it, and the smaller are their groups."""
        direction = directions_of(sum_by(members - 1, 1, self.posts.directions))[0]
        nearest = np.argsort(-(self.posts.directions @ direction / NORM**2 + members), kind="stable")
        around = np.sort(nearest[: np.clip(_AROUND * members.sum(), _FEWEST_AROUND, _MOST_AROUND)])
        posts, count = self.posts.take(around), min(len(around) // _SMALLEST_GROUP + 1, _MOST_GROUPS)
        weights, chances = self.names + np.float32(0.1), np.zeros(len(members))
        weights[asked] = 0  # all the anchors have these, so they would make all else look unlike them
        for number in range(_GROUPINGS):
            group = cluster(posts, count, self.names, 1 + seed * _GROUPINGS + number)
            meaning = directions_of(sum_by(group, count, posts.directions)) @ direction / NORM**2
            spoken = row_mover(group, count) @ np.eye(self.languages)[posts.language]
            language = _cosines(spoken**0.5, np.bincount(self.posts.language[anchors], minlength=self.languages) ** 0.5)
            names = _shared_names(posts, group, count, members[around], weights)
            uses = _use_of_terms(group, count, anchors[around], holds[around])
            chances[around] += _chances(uses, names, meaning, language)[group] / _GROUPINGS
        return chances > 0.5


def _chances(uses: np.ndarray, names: np.ndarray, meaning: np.ndarray, language: np.ndarray) -> np.ndarray:
    """Of each group's being on the subject.

    Posts on an event may never say its place, but a group that seldom has any term is on a wider subject. One in
    another `language` than the anchors' looks less like them, and has other words for the terms.
    """
    by_terms = (_BY_TERMS + _BY_TERMS_IN_LANGUAGE * language) * np.log(uses).mean(axis=1)
    by_terms += _BY_BEST_TERM * np.log(uses.max(axis=1) / _USUAL_USE).clip(max=0)
    return expit(_ODDS + by_terms + _BY_NAMES * names + _BY_MEANING * meaning + _BY_LANGUAGE * language)


def _use_of_terms(group: np.ndarray, count: int, anchors: np.ndarray, holds: np.ndarray) -> np.ndarray:
    """Groups by terms: how often it has the term, against the anchors' own groups."""
    rates = row_mover(group, count) @ holds.astype(np.float64) / (np.bincount(group, minlength=count)[:, None] + 10)
    return rates / rates[group[anchors]].mean(axis=0).clip(_LEAST_USE) + 0.01


def _shared_names(posts: Sample, group: np.ndarray, count: int, members: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The logarithm of each group's cosine with the members. A concept weighs more the fewer groups it is in."""
    totals = posts.concepts.sum(axis=0)
    has = posts.concepts[:, common := np.flatnonzero(totals >= FEWEST_POSTS)]
    counts, totals = (row_mover(group, count) @ has).toarray(), totals[common]
    weights = weights[common] * (np.log(count) - entr(counts / totals).sum(axis=0)).clip(0) ** 1.4
    weights *= totals / (totals + 12)
    return np.log(_cosines(counts**0.55 * weights, (members.astype(np.float32) @ has) ** 0.55 * weights) + 0.02)


def _cosines(rows: np.ndarray, row: np.ndarray) -> np.ndarray:
    return (unit_rows(rows) * unit_rows(row[None])).sum(axis=1)
