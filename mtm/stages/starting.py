"""The tasks that give every token its first topic."""

import numpy as np

from mtm.corpus.shard import Shard
from mtm.corpus.sparse_counts import SparseCounts, Sums
from mtm.kernels.random import derive_seed
from mtm.sampler.inheritance import NEW, Heritage
from mtm.sampler.start import folded_start, inherited_start, random_start, warm_prior, warm_start
from mtm.sampler.steering import Steering
from mtm.stages import scratch
from mtm.stages.rounds import State


def warm_up(state: State, _: int) -> tuple[np.ndarray, np.ndarray]:
    """Find the topics on the head of the corpus.

    Returns the previous run's topic that each goes on from, and the topic of each list of seed words.
    """
    shards, config = state.links.shards, state.schedule.config
    heads, wanted = [], config.sampler.warm_tokens
    for number in range(shards.count):
        if wanted > 0:
            heads.append(shards.load(number).head(wanted))
            wanted -= len(heads[-1].words)
    merged = scratch.load(state.work / "merged", np.ndarray)
    prior = warm_prior(state.word_prior().language, merged)
    sample, origin = Shard.join(heads), np.full(config.topics, NEW)
    steering, anchors, seeded = None, None, np.arange(len(config.seed_words))
    if config.seed_words:
        steering = scratch.load(state.work / "steering", Steering)
        anchors = steering.anchor(sample, merged, config.priors.seed_weight)
        scratch.save(state.work / "anchors", anchors.counts)
    counts = warm_start(sample, merged, prior, state.hyper, state.sweep, config.seed, anchors)
    if config.previous:
        heritage = scratch.load(state.work / "heritage", Heritage)
        counts, origin = inherited_start(sample, merged, prior, counts, heritage, config)
        seeded = steering.choose_topics(counts, merged, origin) if steering else seeded
    scratch.save(state.work / "warm_counts", SparseCounts.of(counts))
    return origin, seeded


def start_shard(state: State, number: int) -> Sums:
    shard, prior, hyper = state.links.shards.load(number), state.word_prior(), state.hyper
    seed = derive_seed(state.schedule.config.seed, "start", number)
    if state.schedule.warms_up:
        merged = scratch.load(state.work / "merged", np.ndarray)
        counts = scratch.load(state.work / "warm_counts", SparseCounts).dense((len(merged), hyper.columns))
        phi = warm_prior(prior.language, merged).distributions(counts, hyper.beta)
        assignments = folded_start(shard, merged, phi, prior.tree, hyper, seed)
    else:
        assignments = random_start(shard, prior.tree, hyper, seed)
    state.keep(shard, number, assignments, state.sweep)
    return {"changes": prior.count_tokens(assignments.tokens(shard), hyper.columns)}
