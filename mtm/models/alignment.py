"""Which topics are really shared between languages (Peng et al. 2014, section 3.2, and a rule that scales).

A bridge is a mixed document, whose sides are its main language's tokens and the rest, or a linked document, whose
other side is the mean of those it links to.
"""

from typing import NamedTuple

import numpy as np

from mtm.kernels.counts import count_by_document, transfer_counts
from mtm.kernels.state import Sparse, Tokens, owners
from mtm.models.cells import Cells, Sums
from mtm.models.hyperparameters import Hyperparameters
from mtm.models.sampler import Neighbours
from mtm.models.settings import AlignmentSettings
from mtm.models.shard import Shard

MIN_BALANCE = 0.1
MIN_AGREEING = 3
MIN_AGREEING_SHARE = 0.002  # of the documents in which the topic is present
MIN_LIFT = 2.0
MIN_TRANSLATED_WORDS = 3
COMPARED_WORDS = 20


def bridge_evidence(
    shard: Shard, tokens: Tokens, neighbours: Neighbours, language: np.ndarray, hyper: Hyperparameters, presence: float
) -> Sums:
    """A shard's counts of documents for each topic, and of its bridges."""
    topics = hyper.topics
    whole = count_by_document(tokens.offsets, tokens.topics, topics)
    foreign = language[tokens.words] != shard.language[owners(tokens.offsets)]
    near, far = (
        count_by_document(tokens.offsets, np.where(side, tokens.topics, topics).astype(np.uint16), topics)
        for side in (~foreign, foreign)
    )
    sources, targets = shard.hard_links()
    paired = transfer_counts(Sparse.of(sources, targets, np.ones(len(sources)), shard.documents), whole, topics)
    far_sides = [far, paired, neighbours.transfer(tokens, topics)]
    bridging = np.any([np.diff(side.offsets) > 0 for side in far_sides], axis=0)
    on_far = np.unique(np.concatenate([_present(side, np.zeros(topics), presence) for side in far_sides]))
    on_near = _present(near, np.zeros(topics), presence)
    present = _present(whole, hyper.alpha, presence)
    cells = {
        "documents": present,
        "bridges": present[bridging[present // topics]],
        "near": on_near[bridging[on_near // topics]],
        "far": on_far,
        "agreeing": np.intersect1d(on_near, on_far, assume_unique=True),
    }
    by_topic = {name: Cells.tally(places % topics) for name, places in cells.items()}
    return by_topic | {"all_bridges": Cells.of(np.array([bridging.sum()]))}


def _present(counts: Sparse, alpha: np.ndarray, presence: float) -> np.ndarray:
    """document * K + topic, wherever theta is above `presence`."""
    document = counts.row_of_cells().astype(np.int64)
    theta = (counts.values + alpha[counts.columns]) / (np.bincount(document, counts.values)[document] + alpha.sum())
    return (document * len(alpha) + counts.columns)[theta > presence]


class Alignment(NamedTuple):
    """A value for each topic."""

    aligned: np.ndarray
    balance: np.ndarray  # its share of the language in which it is second largest, over that in which it is largest
    bridges: np.ndarray
    agreeing: np.ndarray
    lift: np.ndarray  # agreeing bridges over what chance would give

    @classmethod
    def judge(
        cls, evidence: Sums, tokens: np.ndarray, translated: np.ndarray | None, settings: AlignmentSettings
    ) -> "Alignment":
        """`tokens` is languages by topics. `translated` counts top words, for a model that ties words together."""
        topics = tokens.shape[1]
        documents, bridges, near, far, agreeing = (
            evidence[name].dense((topics,), np.int64) for name in ("documents", "bridges", "near", "far", "agreeing")
        )
        lift = agreeing * float(evidence["all_bridges"].counts.sum()) / np.maximum(near * far.astype(float), 1)
        shares = np.sort(tokens / np.maximum(tokens.sum(axis=1, keepdims=True), 1), axis=0)
        balance = shares[-2] / np.maximum(shares[-1], 1e-30) if len(shares) > 1 else np.zeros(topics)
        if settings.rule == "paper":
            supported = bridges > 0
        else:
            # A topic that is on over half of the far sides cannot reach the full lift; ask for half of what it can.
            ceiling = evidence["all_bridges"].counts.sum() / np.maximum(np.maximum(near, far), 1)
            enough = agreeing >= np.maximum(MIN_AGREEING, MIN_AGREEING_SHARE * documents)
            supported = enough & (lift >= np.minimum(MIN_LIFT, (1 + ceiling) / 2))
        if translated is not None:
            supported |= translated >= MIN_TRANSLATED_WORDS
        aligned = supported if settings.rule == "paper" else supported & (balance >= MIN_BALANCE)
        return cls(aligned, balance, bridges, agreeing, lift)


def translated_words(top_words: list[np.ndarray], pairs: np.ndarray) -> int:
    """How many of a topic's top words, over all languages, have a later translation among them."""
    words = np.concatenate([ranked[:COMPARED_WORDS] for ranked in top_words])
    near = pairs[np.isin(pairs[:, 0], words)]
    both = near[np.isin(near[:, 1], words)]
    return min(len(np.unique(both[:, 0])), len(np.unique(both[:, 1])))
