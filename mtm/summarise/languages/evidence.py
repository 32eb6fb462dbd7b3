"""What the scored posts show of each topic's languages. A *cell* is one language's posts in one topic."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from mtm.kernels.sparse import first_uses, gather, offsets_of, owners
from mtm.kernels.sparse_counts import SparseCounts, Sums
from mtm.lexicon.encoder.exact import NORM
from mtm.lexicon.meanings import directions_of, post_vectors, sum_by
from mtm.models.fitted import Model
from mtm.models.protocol import Scores

_NEAR = 0.25  # the cosine from which a post may be on a topic's subject; chance gives about 0.07
_WORDS_AT_ONCE = 2048


class Cells(NamedTuple):
    """The first two axes are languages and topics."""

    posts: np.ndarray
    directions: np.ndarray  # the sums of the posts' directions
    rests: np.ndarray  # the same, of each post without the word that most draws it to its topic
    near: np.ndarray  # the language's posts and their copies, in any topic or none, that lie near this one
    words: csr_array  # a row for each cell: the posts that have each word

    @classmethod
    def of(cls, sums: Sums, model: Model) -> "Cells":
        shape = len(model.vocabulary.languages), model.topics
        posts, near = (
            sums.get(name, SparseCounts.none()).dense(shape, np.float64) for name in ("cell_posts", "near_posts")
        )
        directions, rests = (
            sums.get(name, SparseCounts.none()).dense((*shape, model.meanings.shape[1]), np.float64) / NORM
            for name in ("cell_directions", "cell_rests")
        )
        words, size = sums.get("cell_words", SparseCounts.none()), len(model.vocabulary)
        return cls(
            posts, directions, rests, near, csr_array((words.counts, np.divmod(words.places, size)), (posts.size, size))
        )


def count_cells(scores: Scores, language: np.ndarray, fitted: np.ndarray, model: Model, presence: float) -> Sums:
    """What `Cells.of` reads. A mixture is in the cell of every topic that has more than `presence` of it."""
    (subjects, affinities), topics, encoded = _subjects(model), model.topics, scores.encoded
    top, cells = scores.theta.argmax(axis=1), len(model.vocabulary.languages) * topics
    post = np.flatnonzero(fitted & scores.placed)
    topic = top[post]
    if model.scorer.one_topic is None:
        place, topic = ((scores.theta[post] > presence) | (np.arange(topics) == topic[:, None])).nonzero()
        post = post[place]
    cell, owner = language[post].astype(np.int64) * topics + topic, owners(encoded.offsets)

    pulls, starts = affinities[scores.words, top[owner]], encoded.offsets[:-1][scores.tokens > 0]
    strongest = np.flatnonzero(pulls == np.maximum.reduceat(pulls, starts).repeat(scores.tokens[scores.tokens > 0]))
    others = np.delete(scores.words, strongest[np.diff(owner[strongest], prepend=-1) > 0])
    rests = post_vectors(offsets_of((scores.tokens - 1).clip(0)), others, model.meanings, np.zeros(len(top)))[0]

    offsets, tokens = gather(encoded.offsets, post)
    pair, words = owners(offsets), scores.words.take(tokens)
    near, nearby = np.divmod(np.flatnonzero(scores.directions @ subjects.T >= _NEAR * NORM**2), topics)
    return {
        "cell_posts": SparseCounts.tally(cell),
        "cell_directions": SparseCounts.of(sum_by(cell, cells, scores.directions[post])),
        "cell_rests": SparseCounts.of(sum_by(cell, cells, rests[post])),
        "cell_words": SparseCounts.tally((cell[pair] * len(model.vocabulary) + words)[first_uses(pair, words)]),
        "near_posts": SparseCounts.tally(language[near].astype(np.int64) * topics + nearby),
    }


def _subjects(model: Model) -> tuple[np.ndarray, np.ndarray]:
    """Each topic's direction, and each word's product with it. Whole numbers keep both the same on any machine."""
    if "subjects" not in model.derived:
        pieces = [slice(first, first + _WORDS_AT_ONCE) for first in range(0, len(model.counts), _WORDS_AT_ONCE)]
        counts, affinities = model.counts[:, : model.topics], np.empty((len(model.counts), model.topics), np.float32)
        sums = sum(np.rint(counts[some], dtype=np.float64).T @ model.meanings[some] for some in pieces)
        subjects = directions_of(np.asarray(sums))
        for some in pieces:
            affinities[some] = model.meanings[some] @ subjects.T
        model.derived["subjects"] = subjects, affinities
    return model.derived["subjects"]
