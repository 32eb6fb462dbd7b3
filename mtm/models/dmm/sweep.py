"""Sampling a shard's posts, which have one topic each, or none."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mtm.corpus.shard import Shard
from mtm.kernels.random import derive_seed
from mtm.kernels.sparse import gather
from mtm.kernels.sparse_counts import SparseCounts, Sums
from mtm.kernels.vector import aligned_zeros, padded
from mtm.lexicon.encoder.exact import NORM
from mtm.lexicon.meanings import FEATURES, Meanings, directions_of, post_vectors, sum_by
from mtm.models.dmm.kernels import GREATEST_ODDS, Posts, TopicTables, sweep_posts, sweep_readings
from mtm.models.dmm.priors import PostPriors, SeededEdge, frequencies
from mtm.models.priors.hyperparameters import Hyperparameters
from mtm.models.priors.pseudo_counts import Words
from mtm.models.protocol import Counts
from mtm.models.tokens import Mixing, Tokens, count_cells

_POSTS_AT_ONCE = 50_000  # whose directions are in memory


class PostModel(NamedTuple):
    """All that is the same for every shard."""

    words: Words
    meanings: Meanings
    hyper: Hyperparameters
    tightness: np.ndarray  # float64 (L): the mean cosine of a language's posts with their topics
    priors: PostPriors = PostPriors()
    closed: tuple[int, ...] = ()  # no post joins or leaves these topics. A seeded one would fill up with others
    edges: tuple[SeededEdge, ...] = ()

    def tables(self, counts: Counts) -> TopicTables:
        """Each topic's direction is that of the sum of its posts', which is the likeliest."""
        words, topics, languages = self.words, self.hyper.topics, len(self.hyper.gamma)
        width, (word, topic) = padded(topics + 1), np.divmod(counts.words.places, topics)
        table, sizes = aligned_zeros(len(words.counts), width), aligned_zeros(languages, width)
        table[word, topic] = counts.words.counts
        sizes[:, : topics + 1] = self.priors.sizes(counts.posts.dense((languages, topics + 1), np.float64))
        sizes[:, list(self.closed)] = 0
        beta = self.priors.beta(words, float(self.hyper.beta[0]), topics).astype(np.float32)
        tokens = np.bincount(
            words.language[word].astype(np.int64) * topics + topic, counts.words.counts, languages * topics
        )
        totals = tokens.reshape(languages, topics) + np.bincount(words.language, beta, languages).clip(1e-9)[:, None]
        rarity = np.minimum(1 / frequencies(words), GREATEST_ODDS).astype(np.float32)
        directions = np.zeros((width, self.meanings.vectors.shape[1]), np.float32)
        directions[:topics] = directions_of(counts.meanings.dense((topics, directions.shape[1]), np.int64))
        affinities = np.matmul(
            self.meanings.vectors, directions.T, out=aligned_zeros(len(self.meanings.vectors), width)
        )
        affinities /= np.float32(NORM)
        of_words = beta, rarity, words.language, self.meanings.everyday
        return TopicTables(table, totals, sizes, *of_words, affinities, *self.priors.by_length(self.tightness))

    def directions(self, shard: Shard) -> tuple[np.ndarray, np.ndarray]:
        """As `post_vectors` gives them."""
        rows = self.meanings.rows[shard.words]
        return post_vectors(shard.offsets, rows, self.meanings.vectors, np.zeros(shard.documents))

    def in_pieces(self, shard: Shard, posts: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Some of these posts at a time, with their `directions`."""
        for first in range(0, len(posts), _POSTS_AT_ONCE):
            offsets, tokens = gather(shard.offsets, some := posts[first : first + _POSTS_AT_ONCE])
            rows = self.meanings.rows.take(shard.words.take(tokens))
            directions, lengths = post_vectors(offsets, rows, self.meanings.vectors, np.zeros(len(some)))
            yield some, directions, lengths


class PostAssignments(NamedTuple):
    topics: np.ndarray  # uint16 (D): K for a post with none
    topical: np.ndarray  # bool (N)
    chosen: np.ndarray  # int32 (U): the uncertain tokens' words
    lengths: np.ndarray  # float32 (D): of its meaning. They never change, but are slow to find

    @classmethod
    def drawn(cls, shard: Shard, counts: Counts, model: PostModel, seed: np.uint64) -> tuple["PostAssignments", Counts]:
        """From topics that were found elsewhere. With no counts, they are random. Also returns their own counts."""
        blank = np.zeros(shard.documents, np.uint16), np.zeros(len(shard.words), bool), shard.words[shard.uncertain]
        drawn, every = cls(*blank, np.zeros(shard.documents, np.float32)), np.arange(shard.documents)
        for some, _, lengths in model.in_pieces(shard, every):
            drawn.lengths[some] = lengths
        sweep_posts(drawn.posts(shard, model), model.tables(counts), seed, is_counted=False)
        topics = model.hyper.topics
        for edge in model.edges:
            direction = directions_of(counts.meanings.dense((topics, FEATURES), np.int64))[edge.topic]
            for some, own, _ in model.in_pieces(shard, np.flatnonzero(drawn.topics == edge.topic)):
                offsets, tokens = gather(shard.offsets, some)
                far = some[edge.excludes(own @ direction / NORM**2, offsets, shard.words[tokens])]
                drawn.topics[far], drawn.topical[gather(shard.offsets, far)[1]] = topics, False
        sums = sum(sum_by(drawn.topics[some], topics, own) for some, own, _ in model.in_pieces(shard, every))
        return drawn, drawn.counts(shard, topics)._replace(meanings=SparseCounts.of(np.asarray(sums)))

    def words(self, shard: Shard) -> np.ndarray:
        words = shard.words.copy()
        words[shard.uncertain] = self.chosen
        return words

    def posts(self, shard: Shard, model: PostModel) -> Posts:
        rows, no_pull = model.meanings.rows.take(shard.words), np.zeros(shard.documents, np.float32)
        return Posts(
            shard.offsets, self.words(shard), rows, shard.language, self.lengths, self.topics, self.topical, no_pull
        )

    def tokens(self, shard: Shard, topics: int) -> Tokens:
        """The background is the topic after the last."""
        assigned = np.where(self.topical, np.repeat(self.topics, np.diff(shard.offsets)), np.uint16(topics))
        return Tokens(shard.offsets, self.words(shard), assigned, np.zeros(0, np.int32))

    def counts(self, shard: Shard, topics: int) -> Counts:
        """Of words and posts."""
        topical = np.flatnonzero(self.topical)  # a mask with no pattern is slow
        words, assigned = self.words(shard).take(topical), np.repeat(self.topics, np.diff(shard.offsets)).take(topical)
        rows = int(words.max(initial=0)) + 1
        cells = count_cells(Tokens(shard.offsets, words, assigned, words[:0]), rows, rows, topics)
        posts = np.bincount(shard.language.astype(np.int64) * (topics + 1) + self.topics)
        return Counts(SparseCounts(*cells), SparseCounts.of(posts))


class PostSampler:
    """A `Sampler`. The topics' directions are parameters, which stand still for as long as it lasts."""

    refresh_interval = 1

    def __init__(self, shard: Shard, assignments: PostAssignments, counts: Counts, model: PostModel) -> None:
        """`counts` are the whole corpus's, these assignments included. The assignments are changed in place."""
        self.shard, self._model, self._topics = shard, model, model.hyper.topics
        self.posts, self.tables = assignments.posts(shard, model), model.tables(counts)
        self._mixing = Mixing(shard.mixed, shard.uncertain, shard.readings, model.words.language, model.hyper.gamma)
        self._before, self._first_topics = self.counts(), assignments.topics.copy()
        self._samples, self._log_weight = SparseCounts.none(), 0.0

    def sweep(self, seed: np.uint64) -> None:
        self._log_weight = sweep_posts(self.posts, self.tables, derive_seed(seed, "posts"))
        if len(self.shard.uncertain):
            sweep_readings(self.posts, self.tables, self._mixing, derive_seed(seed, "readings"))

    def refresh(self) -> None:
        pass

    def assignments(self) -> PostAssignments:
        posts = self.posts
        return PostAssignments(posts.topics, posts.topical, posts.words[self.shard.uncertain], posts.lengths)

    def counts(self) -> Counts:
        """Of its own words and posts."""
        return self.assignments().counts(self.shard, self._topics)

    def take_sample(self) -> None:
        self._samples = self._samples.plus(self.counts().words)

    def samples(self) -> SparseCounts:
        return self._samples

    def changes(self) -> Counts:
        now, sums = self.counts(), np.zeros((self._topics, self._model.meanings.vectors.shape[1]), np.int64)
        for some, own, _ in self._model.in_pieces(self.shard, np.flatnonzero(self.posts.topics != self._first_topics)):
            sums += sum_by(self.posts.topics[some], self._topics, own) - sum_by(
                self._first_topics[some], self._topics, own
            )
        return Counts(now.words.minus(self._before.words), now.posts.minus(self._before.posts), SparseCounts.of(sums))

    def log_likelihood(self) -> float:
        """Of each post given all the others, as the last sweep found it. Meanings count against having no topic."""
        tables, tokens = self.tables, np.diff(self.shard.offsets)
        as_background = -np.log(tables.rarity, dtype=np.float64) @ np.bincount(
            self.posts.words, minlength=len(tables.beta)
        )
        none_bits = tables.none_bits[self.shard.language, tokens].sum(dtype=np.float64)
        posts = np.log(tables.sizes.sum(axis=1, dtype=np.float64) - 1) @ np.bincount(
            self.shard.language, minlength=len(tables.sizes)
        )
        return self._log_weight + as_background - none_bits * np.log(2) - posts

    def histograms(self) -> Sums:
        return {}
