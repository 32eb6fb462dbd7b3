"""First assignments. From a random start, shards settle on different topics, so one task finds them first."""

import numpy as np

from mtm.config import Config
from mtm.corpus.shard import Shard
from mtm.corpus.sparse_counts import SparseCounts
from mtm.kernels.infer import Frozen, infer_sampled
from mtm.kernels.random import derive_seed
from mtm.kernels.state import Tree
from mtm.sampler.hyperparameters import Hyperparameters
from mtm.sampler.inheritance import NEW, Heritage, as_tokens, newcomers, seat
from mtm.sampler.shard_sampler import Assignments, Neighbours, ShardSampler, count_assignments
from mtm.sampler.steering import Anchors, in_topics
from mtm.sampler.word_prior import WordPrior

_FOLD_IN_SWEEPS = 5


def warm_prior(language: np.ndarray, merged: np.ndarray) -> WordPrior:
    """Words that are merged across languages need the languages to share one distribution per topic."""
    return WordPrior.flat(language, pooled=bool((merged != np.arange(len(merged))).any()))


def warm_start(
    sample: Shard,
    merged: np.ndarray,
    prior: WordPrior,
    hyper: Hyperparameters,
    sweeps: int,
    seed: int,
    anchors: Anchors | None = None,
) -> np.ndarray:
    """The counts after plain LDA on a sample in which each word is replaced by `merged[word]`.

    Seeded topics come first.
    """
    sample = sample._replace(words=merged[sample.words])
    assignments = random_start(sample, prior.tree, hyper, derive_seed(seed, "warm"))
    held = SparseCounts.none()
    if anchors:
        seeded = np.arange(anchors.counts.shape[1])
        assignments.topics[anchors.starts >= 0] = anchors.starts[anchors.starts >= 0]
        hyper, held = (
            hyper.favouring(seeded),
            as_tokens(in_topics(anchors.warm_counts, seeded, hyper.columns), prior.tree, seed),
        )
    counts = prior.count_tokens(assignments.tokens(sample), hyper.columns).plus(held)
    sampler = ShardSampler(sample, assignments, counts, prior, hyper, Neighbours.none())
    for number in range(sweeps):
        sampler.sweep(derive_seed(seed, "warm", number))
    return count_assignments(sampler.tokens, prior, hyper.columns)


def inherited_start(
    sample: Shard, merged: np.ndarray, prior: WordPrior, fresh: np.ndarray, heritage: Heritage, config: Config
) -> tuple[np.ndarray, np.ndarray]:
    """Let the earlier topics and the new subjects among the `fresh` ones share the sample, and keep the best.

    Returns the counts to start from, and the earlier topic that each one goes on from.
    """
    heritage, earlier, background = heritage.merged(merged), heritage.counts.shape[1], fresh[:, config.topics :]
    arrivals = fresh[:, newcomers(fresh[:, : config.topics], heritage, config.continuity)]
    rivals = np.concatenate([heritage.counts, arrivals, background], axis=1, dtype=np.float32)
    hyper = Hyperparameters.initial(config.priors, earlier + arrivals.shape[1], int(prior.language.max()) + 1)
    phi, seed = prior.distributions(rivals, hyper.beta), derive_seed(config.seed, "rivals")
    tokens = folded_start(sample, merged, phi, prior.tree, hyper, seed).tokens(sample)
    counts = count_assignments(tokens._replace(words=merged[tokens.words]), prior, hyper.columns)
    seats = seat(counts[:, : hyper.topics], earlier, config.topics)
    return counts[:, np.r_[seats, hyper.topics : hyper.columns]], np.where(seats < earlier, seats, NEW)


def random_start(shard: Shard, tree: Tree, hyper: Hyperparameters, seed: np.uint64) -> Assignments:
    random = np.random.default_rng(seed)
    return _with_topics(shard, random.integers(hyper.columns, size=len(shard.words), dtype=np.uint16), tree, random)


def folded_start(
    shard: Shard, merged: np.ndarray, phi: np.ndarray, tree: Tree, hyper: Hyperparameters, seed: np.uint64
) -> Assignments:
    """Topics drawn from the warm start's distributions."""
    random, unused = np.random.default_rng(seed), np.zeros(0, np.uint8)
    model = Frozen(hyper.topics, phi, unused, hyper.padded_alpha(), hyper.gamma, hyper.delta)
    seeds = random.integers(2**64, size=shard.documents, dtype=np.uint64)
    topics = infer_sampled(shard.offsets, merged[shard.words], model, _FOLD_IN_SWEEPS, seeds).topics
    return _with_topics(shard, topics, tree, random)


def _with_topics(shard: Shard, topics: np.ndarray, tree: Tree, random: np.random.Generator) -> Assignments:
    paths = np.zeros(0, np.int32)
    if len(tree.word):
        choices = np.diff(tree.offsets)[shard.words]
        paths = np.where(choices > 0, tree.offsets[shard.words] + random.integers(choices.clip(1)), -1).astype(np.int32)
    return Assignments(topics, shard.words[shard.uncertain], paths)
