"""The warm start of posts: many small topics by their meanings, merged down with sweeps between.

A post moves with all its words, so it seldom leaves a poor topic. This start therefore decides most of the result.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from mtm.corpus.shard import Shard
from mtm.kernels.random import derive_seed
from mtm.kernels.sparse_counts import SparseCounts
from mtm.lexicon.encoder.exact import NORM
from mtm.lexicon.meanings import FEATURES, directions_of, sum_by
from mtm.lexicon.translations import row_mover
from mtm.models.dmm.kernels import sweep_posts
from mtm.models.dmm.merging import FREE, NOVEL, Clusters, merge_clusters
from mtm.models.dmm.priors import MOST_POST_TOKENS, PostPriors
from mtm.models.dmm.sweep import PostAssignments, PostModel
from mtm.models.priors.pseudo_counts import NEW, Anchors, Guidance, WarmUp
from mtm.models.protocol import Counts

WARM_SWEEPS = 20
_STARTS_PER_TOPIC, _FEWEST_PER_TOPIC, _MOST_EXTRA, _POSTS_PER_START = 8, 2, 400, 10
_K_MEANS_STEPS, _MERGING_STEPS = 5, 4
_POSTS_IN_CACHE = 500
_LAST_SHARE = 0.3  # of the sweeps, for after the last merge
_NONE_SHARE = 0.35  # lower than in the model, so that no subject is lost before it has a topic
_POOLED_POSTS = 30  # of all languages, that are added to each one's to measure its tightness
_EDGE, _MOST_EDGE = 0.75, 0.4  # of a seeded topic: a share of its median cosine, and a cosine
_LEAST_LIKENESS, _MOST_NOVELTY = 0.3, 0.5  # for a cluster to continue an earlier topic


class FirstTopics(NamedTuple):
    counts: Counts  # of the sample
    tightness: np.ndarray  # as in `PostModel`
    seeded: np.ndarray = np.arange(0)
    least_cosines: np.ndarray = np.zeros(0)  # of a post with each of those, to be in it
    is_name: np.ndarray = np.zeros((0, 0), bool)  # words by those topics: a name or hashtag made of a seed word


def starting_topics(wanted: int, posts: int) -> int:
    most = min(_STARTS_PER_TOPIC * wanted, wanted + _MOST_EXTRA, posts // _POSTS_PER_START)
    return max(most, min(_FEWEST_PER_TOPIC * wanted, wanted + _MOST_EXTRA))


def find_first_topics(warm: WarmUp, anchors: Anchors) -> tuple[FirstTopics, Guidance]:
    """Posts about seed words are held in their topics, and clusters like one earlier topic merge with each other."""
    is_post = np.diff(warm.sample.offsets) <= MOST_POST_TOKENS
    start, wanted = (
        _Start(warm, warm.sample.where(is_post), anchors, anchors.starts[warm.sample.offsets[:-1]][is_post]),
        warm.hyper.topics,
    )
    numbers = (
        np.geomspace(starting_topics(wanted, start.posts.documents), wanted, _MERGING_STEPS + 1).round().astype(int)
    )
    last = round(warm.sweeps * _LAST_SHARE)
    has_free_topics = wanted > len(anchors.topics)
    start.cluster(int(numbers[0])) if has_free_topics else start.hold_seeded()
    for step, topics in enumerate(numbers[1:].tolist() * has_free_topics):
        start.sweep((warm.sweeps - last) // _MERGING_STEPS, may_have_none=step > 0)
        start.renumber(merge_clusters(start.clusters(), topics, len(anchors.topics)), topics)
    start.sweep(last, may_have_none=True)
    origin, least_cosines = start.origins(), start.least_cosines()
    start.renumber(numbers := _keeping_numbers(origin), wanted)
    guidance = Guidance.none(wanted)._replace(origin=origin[np.argsort(numbers)], seeded=numbers[anchors.topics])
    # Seeded topics are tighter than free ones, and alone they would make having no topic too likely.
    tightness = start.tightness if has_free_topics else start.tightness.clip(max=_MOST_EDGE)
    is_name = (anchors.terms >= 0) & (warm.meanings.names[: len(anchors.terms), None] > 0.5)
    return FirstTopics(start.counts(), tightness, guidance.seeded, least_cosines, is_name), guidance


def _keeping_numbers(origin: np.ndarray) -> np.ndarray:
    """Each topic's number: that of the earlier one that it continues where it can be, and otherwise a free one."""
    numbers = np.where(origin < len(origin), origin, NEW)
    numbers[numbers == NEW] = np.setdiff1d(np.arange(len(origin)), numbers)
    return numbers


class _Start:
    def __init__(self, warm: WarmUp, posts: Shard, anchors: Anchors, seeded: np.ndarray) -> None:
        """`seeded` has the topic in which each post is held, or -1."""
        self.posts, self._warm, self._anchors, self._seeded = posts, warm, anchors, seeded
        self.tightness = np.zeros(len(warm.hyper.gamma))
        self._model = PostModel(
            warm.words, warm.meanings, warm.hyper, self.tightness, PostPriors(none_share=_NONE_SHARE)
        )
        self._model = self._model._replace(closed=tuple(anchors.topics.tolist()))
        self._directions, lengths = self._model.directions(posts)
        blank = np.zeros(posts.documents, np.uint16), np.ones(len(posts.words), bool), posts.words[:0]
        self._assignments, self._topics, self._sweeps = PostAssignments(*blank, lengths), 0, 0

    def cluster(self, topics: int) -> None:
        """Spherical k-means, from the earlier topics and from posts drawn at random."""
        random = np.random.default_rng(derive_seed(self._warm.settings.seed, "centres"))
        held, centres = (
            len(self._anchors.topics),
            random.choice(self.posts.documents, topics, self.posts.documents < topics),
        )
        self._topics, centres = topics, self._directions[centres]
        earlier = self._earlier_directions()
        earlier = earlier[earlier.any(axis=1)][: (topics - held) // 2]
        centres[held : held + len(earlier)] = earlier
        for _ in range(_K_MEANS_STEPS):
            pieces = np.array_split(self._directions, 1 + self.posts.documents // (4 * _POSTS_IN_CACHE))
            nearest = [(some @ centres[held:].T).argmax(axis=1) for some in pieces]
            self._assignments.topics[:] = np.where(self._seeded < 0, held + np.concatenate(nearest), self._seeded)
            centres = directions_of(self._sums())

    def hold_seeded(self) -> None:
        """When every topic is seeded, the other posts have none."""
        self._topics = len(self._anchors.topics)
        self._assignments.topics[:] = np.where(self._seeded < 0, self._topics, self._seeded)
        self._assignments.topical[:] = np.repeat(self._seeded >= 0, np.diff(self.posts.offsets))

    def sweep(self, times: int, may_have_none: bool) -> None:
        for _ in range(times):
            counts, self._sweeps = self.counts(), self._sweeps + 1
            pull, self.tightness = self._own_pulls(counts.meanings.dense((self._topics, FEATURES), np.int64))
            hyper = self._warm.hyper.with_topics(self._topics)
            model = self._model._replace(hyper=hyper, tightness=self.tightness - 10 * (not may_have_none))
            posts = self._assignments.posts(self.posts, model)._replace(own_pull=pull)
            sweep_posts(posts, model.tables(counts), derive_seed(self._warm.settings.seed, "warm", self._sweeps))

    def least_cosines(self) -> np.ndarray:
        """For each seeded topic."""
        directions, least = directions_of(self._sums()), np.zeros(len(self._anchors.topics))
        for topic in np.intersect1d(self._anchors.topics, self._seeded):
            cosines, is_in = self._directions @ directions[topic] / NORM**2, self._seeded == topic
            # Where no other topic's post comes near, the edge can lie further out. One with no topic may be on this.
            others = cosines[~is_in & (self._assignments.topics < self._topics)].max(initial=0)
            between = max(others, (others + cosines[is_in].min()) / 2)
            least[topic] = min(_EDGE * np.median(cosines[is_in]), _MOST_EDGE, between)
        return least

    def _own_pulls(self, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What each post adds to its cosine with its topic, and the mean of the rest. It would stay in a small one.

        A language with poor vectors has a lower mean of its own, or nearly all its posts would have no topic.
        """
        placed = np.flatnonzero(self._assignments.topics < self._topics)
        topic, pulls = self._assignments.topics[placed], np.zeros(self.posts.documents, np.float32)
        centres, pieces = directions_of(sums), np.array_split(placed, 1 + len(placed) // _POSTS_IN_CACHE)
        products = [np.vecdot(self._directions[some], centres[self._assignments.topics[some]]) for some in pieces]
        cosines = np.concatenate(products).astype(np.float64) / NORM**2
        lengths = np.sqrt((sums.astype(np.float64) ** 2).sum(axis=1))[topic] / NORM
        without = (cosines * lengths - 1) / np.sqrt((lengths**2 - 2 * cosines * lengths + 1).clip(0.01))
        pulls[placed] = cosines - (without := without.clip(-1, 1))
        pooled, language = without.sum() / max(len(placed), 1), self.posts.language[placed]
        total, posts = (np.bincount(language, own, len(self.tightness)) for own in (without, None))
        return pulls, ((total + _POOLED_POSTS * pooled) / (posts + _POOLED_POSTS)).clip(0, max(pooled, 0))

    def _sums(self) -> np.ndarray:
        return sum_by(self._assignments.topics, self._topics, self._directions)

    def counts(self) -> Counts:
        return self._assignments.counts(self.posts, self._topics)._replace(meanings=SparseCounts.of(self._sums()))

    def renumber(self, target: np.ndarray, topics: int) -> None:
        self._topics, assignments = topics, self._assignments
        assignments.topics[:] = np.append(target, topics)[assignments.topics]
        assignments.topical[np.repeat(assignments.topics == topics, np.diff(self.posts.offsets))] = False

    def _tokens(self) -> csr_array:
        """Clusters by words, the background's tokens included."""
        topics = np.repeat(self._assignments.topics, np.diff(self.posts.offsets))
        cells = np.ones(len(topics), np.float32), (topics, self.posts.words)
        return csr_array(cells, (self._topics + 1, len(self._warm.merged)))[:-1]

    def clusters(self) -> Clusters:
        tokens, words, languages = self._tokens(), self._warm.words, len(self._warm.hyper.gamma)
        mover = row_mover(words.merged, len(words.merged))
        names = mover @ (self._warm.meanings.names * words.counts) / (mover @ words.counts).clip(1)
        posts = self._assignments.counts(self.posts, self._topics).posts.dense((languages, self._topics + 1))[:, :-1].T
        likeness, novelty = self._beside_earlier(tokens)
        earlier = np.full(self._topics, FREE)
        if likeness.shape[1]:
            earlier = np.where(likeness.max(axis=1) >= _LEAST_LIKENESS, likeness.argmax(axis=1), FREE)
            earlier[novelty >= _MOST_NOVELTY] = NOVEL
        is_used = mover @ np.eye(languages)[words.language] > 0
        return Clusters(tokens @ mover.T, names, is_used, self._sums(), posts, earlier)

    def _earlier_directions(self) -> np.ndarray:
        if not self._anchors.earlier.shape[1]:
            return np.zeros((0, self._directions.shape[1]), np.float32)
        return directions_of(csr_array(self._anchors.earlier.T.astype(np.float64)) @ self._warm.meanings.dense())

    def _beside_earlier(self, tokens: csr_array) -> tuple[np.ndarray, np.ndarray]:
        """Each cluster's cosine with each earlier topic, and the share of its common words that are new."""
        earlier, common = self._earlier_directions(), tokens.multiply(tokens)
        novelty = common @ self._anchors.is_new.astype(np.float64) / common.sum(axis=1, dtype=np.float64).clip(1)
        return directions_of(self._sums()) @ earlier.T / NORM**2, novelty

    def origins(self) -> np.ndarray:
        """The earlier topic that each one continues, or NEW."""
        origin, anchors = np.full(self._topics, NEW), self._anchors
        if anchors.earlier.shape[1]:
            from scipy.optimize import linear_sum_assignment  # slow to import, and a first night does not need it

            likeness = self._beside_earlier(self._tokens())[0]
            likeness[likeness < _LEAST_LIKENESS] = 0
            likeness[anchors.topics[anchors.predecessors >= 0], anchors.predecessors[anchors.predecessors >= 0]] = 2
            topics, earlier = linear_sum_assignment(likeness, maximize=True)
            origin[topics] = np.where(likeness[topics, earlier] > 0, earlier, NEW)
        return origin
