"""Fitting posts that have one topic each. Longer documents among them mix the same topics."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from mtm.corpus.shard import Shard
from mtm.corpus.sharding import Shards
from mtm.engine import scratch
from mtm.kernels.random import derive_seed
from mtm.kernels.sparse_counts import SparseCounts, Sums, add_sums
from mtm.lexicon.encoder.exact import NORM
from mtm.lexicon.meanings import FEATURES, directions_of
from mtm.lexicon.translations import row_mover
from mtm.models.bridges import bridge_evidence
from mtm.models.dmm.estimate import find_diffuse_words, translated_phi, usual_unknown
from mtm.models.dmm.priors import MOST_POST_TOKENS, PostPriors, SeededEdge
from mtm.models.dmm.score import PostScorer
from mtm.models.dmm.seeding import with_seeded_posts
from mtm.models.dmm.start import WARM_SWEEPS, FirstTopics, find_first_topics, starting_topics
from mtm.models.dmm.sweep import (
    PostAssignments,
    PostModel,
    PostSampler,
)
from mtm.models.lda.model import Lda
from mtm.models.priors.pseudo_counts import Anchors, Guidance, WarmUp
from mtm.models.protocol import Counts, Estimate, Fit
from mtm.models.rounds import State, run_sweeps
from mtm.models.schedule import FitSettings, Pace
from mtm.pairing.links import Neighbours
from mtm.storage.location import Location

# The warm start does most of the work, and posts settle soon after it.
POST_PACE = Pace(
    sweeps=60,
    warm_share=1 / 2,
    fewest_after_warm=9,
    settling_sweeps=10,
    most_warm_sweeps=WARM_SWEEPS,
    sample_per_topic=5000,
    enough_draws=72_000_000,
)
_WARM_CELL = 16  # bytes for each word, and topic that the warm start begins with
_NO_POSTS = 1e-300  # a size whose logarithm no words outweigh
_USUAL_TIGHTNESS = 0.4  # for topics that start at random


@dataclass(frozen=True)
class Dmm:
    shards: Shards
    traits = PostScorer.traits

    @property
    def posts(self) -> Shards:
        return self.shards.up_to(MOST_POST_TOKENS)

    @property
    def mixtures(self) -> Shards:
        return self.shards.longer_than(MOST_POST_TOKENS)

    @property
    def pace(self) -> Pace:
        """That of the documents that hold most of the tokens."""
        tokens = sum(length * count for length, count in enumerate(self.shards.lengths[: MOST_POST_TOKENS + 1]))
        return POST_PACE if 2 * tokens > self.shards.tokens else Lda.pace

    def warm_start_bytes(self, words: int, settings: FitSettings) -> int:
        return _WARM_CELL * words * starting_topics(settings.topics, self.shards.size)

    def warm_start(self, warm: WarmUp, anchors: Anchors) -> tuple[np.ndarray, Guidance]:
        warm, anchors = with_seeded_posts(warm, anchors, self.shards)
        first, guidance = find_first_topics(warm._replace(sweeps=min(warm.sweeps, WARM_SWEEPS)), anchors)
        scratch.save(self.shards.work / "first_topics", first)
        return _by_merged_word(first, warm), guidance

    def explore(self, warm: WarmUp) -> np.ndarray:
        return _by_merged_word(find_first_topics(warm._replace(sweeps=WARM_SWEEPS), Anchors.none(warm))[0], warm)

    def start(self, state: State, number: int, warm_counts: SparseCounts) -> Counts:
        shard, seed = self.posts.load(number), derive_seed(state.schedule.settings.seed, "posts", number)
        first, model = _first_topics(state), _model(state)
        assignments, counts = PostAssignments.drawn(shard, first.counts, model._replace(closed=_absent(state)), seed)
        scratch.save(_file(state.folder, number), assignments)
        if number == 0:
            counts = counts.plus(_pseudo_meanings(state, model, assignments, shard))
        return counts.plus(Lda(self.mixtures).start(state, number, warm_counts)) if self.mixtures.size else counts

    def sweep(self, state: State, number: int, counts: Counts, sweeps: range) -> Sums:
        """The mixtures have their sweeps first, and the posts see their changes."""
        sums = Lda(self.mixtures).sweep(state, number, counts, sweeps) if self.mixtures.size else {}
        counts = counts.plus(Counts.of(sums)) if sums else counts
        sampler = PostSampler(*self._load(state, number), counts, _model(state))
        sums = add_sums(sums, run_sweeps(sampler, state, sweeps, number))
        scratch.save(_file(state.folder_after(sweeps[-1]), number), sampler.assignments())
        return sums

    def bridges(self, state: State, number: int, counts: np.ndarray) -> Sums:
        (shard, assignments), hyper = self._load(state, number), state.hyper
        tokens, presence = assignments.tokens(shard, hyper.topics), state.schedule.settings.alignment.presence
        # The background's tokens are in no count, so they have a column of their own that no word votes for.
        language, padded = state.words().language, np.pad(counts, ((0, 0), (0, 1)))
        sums = bridge_evidence(shard, tokens, Neighbours.none(), language, padded, hyper, presence)
        return add_sums(sums, Lda(self.mixtures).bridges(state, number, counts)) if self.mixtures.size else sums

    def estimate(self, state: State, fit: Fit) -> Estimate:
        priors, topics = PostPriors(), fit.hyper.topics
        sizes = priors.sizes(fit.last.posts.dense((len(fit.hyper.gamma), topics + 1), np.float64))
        sizes[:, [topic for topic in _absent(state) if not fit.counts[:, topic].any()]] = _NO_POSTS
        directions = directions_of(fit.last.meanings.dense((topics, FEATURES), np.int64))
        found = sizes[:, :-1], sizes[:, -1], directions, _first_topics(state).tightness
        scorer = PostScorer(MOST_POST_TOKENS, priors.background, *found, priors, usual_unknown(fit.vocabulary))
        scorer = replace(scorer, edges=_model(state).edges)
        if len(scorer.edges) == topics:  # then the posts with no topic are on other subjects, and no chatter
            scorer = replace(scorer, chatter_bits=0)
        phi = translated_phi(fit.counts, fit.vocabulary, fit.translations)
        return Estimate(phi, scorer, find_diffuse_words(fit.counts, fit.vocabulary))

    def facts(self, state: State) -> dict[str, Any]:
        kinds = {"one_topic": self.posts.size, "mixtures": self.mixtures.size}
        return {"document_model": {"kind": "both" if self.mixtures.size else "one_topic"} | kinds}

    def _load(self, state: State, number: int) -> tuple[Shard, PostAssignments]:
        return self.posts.load(number), scratch.load(_file(state.folder, number), PostAssignments)


def _file(folder: Location, number: int) -> Location:
    return folder / "post_assignments" / str(number)


def _first_topics(state: State) -> FirstTopics:
    if not state.is_warm:
        return FirstTopics(Counts(SparseCounts.none()), np.full(len(state.hyper.gamma), _USUAL_TIGHTNESS))
    return scratch.load(state.work / "first_topics", FirstTopics)


def _model(state: State) -> PostModel:
    first = _first_topics(state)
    model = PostModel(state.words(), state.meanings(), state.hyper, first.tightness)
    seeded = tuple(first.seeded.tolist())
    forms = (np.flatnonzero(own).tolist() for own in first.is_name.T)
    return model._replace(closed=seeded, edges=tuple(map(SeededEdge, seeded, first.least_cosines.tolist(), forms)))


def _absent(state: State) -> tuple[int, ...]:
    """The seeded topics whose subjects no post has."""
    first = _first_topics(state)
    return tuple(np.setdiff1d(first.seeded, first.counts.posts.places % (state.hyper.topics + 1)).tolist())


def _by_merged_word(first: FirstTopics, warm: WarmUp) -> np.ndarray:
    by_word = first.counts.words.dense((len(warm.merged), warm.hyper.topics))
    return (row_mover(warm.merged, len(by_word)) @ by_word).astype(np.int32)


def _pseudo_meanings(state: State, model: PostModel, assignments: PostAssignments, shard: Shard) -> Counts:
    """Seed words and inherited tokens hold a topic's direction as they would in posts."""
    cells, topics = scratch.load(state.work / "pseudo_counts", SparseCounts), model.hyper.topics
    word, topic = np.divmod(cells.places, topics)
    tokens = csr_array((cells.counts, (topic, model.meanings.rows[word])), (topics, len(model.meanings.vectors)))
    length = np.median(assignments.lengths) if shard.documents else np.inf
    sums = np.rint(tokens @ model.meanings.vectors.astype(np.int64) * (NORM / length)).astype(np.int64)
    return Counts(SparseCounts.none(), meanings=SparseCounts.of(sums))
