"""The joint distribution of posts that have one topic or none, written slowly, and tiny corpora to try it on."""

import math
from typing import NamedTuple

import numpy as np

from mtm.config.model import PriorSettings
from mtm.corpus.shard import Shard
from mtm.kernels.sparse import Sparse, offsets_of
from mtm.kernels.sparse_counts import SparseCounts
from mtm.lexicon.meanings import Meanings
from mtm.models.dmm.priors import PostPriors
from mtm.models.dmm.sweep import PostModel
from mtm.models.priors.hyperparameters import Hyperparameters
from mtm.models.priors.pseudo_counts import Words

PRIORS = PostPriors()
# Words 0 to 2 are English and 3 and 4 Spanish. Words 5 and 6 stand for all the rest of the two languages.
LANGUAGE = np.uint8([0, 0, 0, 1, 1, 0, 1])
TINY, LARGE = np.array([6, 3, 1, 2, 4, 1, 1]), np.array([6, 3, 1, 2, 4, 900, 300])
EVERYDAY = np.float32([0.8, -1.2, 0.3, -0.6, 1.1, 0, 0])
# All lie near one axis, so that cosines differ little and no topic is ruled out. Word 2 has no vector.
VECTORS = np.int8([[100, 30, 0], [90, -20, 25], [0, 0, 0], [120, 10, -35], [80, -30, -10], [60, 0, 9], [70, 9, 0]])


class Corpus(NamedTuple):
    """What a shard is sampled against."""

    counts: np.ndarray  # of each word
    beta: float
    words: np.ndarray  # other shards' tokens, by word and topic
    posts: np.ndarray  # other shards' posts, by language and topic, and then those with none
    directions: np.ndarray  # by topic, of any length
    tightness: np.ndarray = np.array([1.17, 1.15])  # no real cosine is so high, but the vectors here are so alike
    vectors: np.ndarray = VECTORS
    everyday: np.ndarray = EVERYDAY

    @classmethod
    def alone(cls, topics, beta, counts=TINY):
        """With no other shard."""
        directions = np.random.default_rng(topics).integers(-2000, 2000, (topics, 3)) + np.array([10_000, 0, 0])
        return cls(counts, beta, np.zeros((len(LANGUAGE), topics), int), np.zeros((2, topics + 1), int), directions)

    @property
    def topics(self):
        return len(self.directions)

    @property
    def frequencies(self):
        return np.array(
            [own / self.counts[lang == LANGUAGE].sum() for own, lang in zip(self.counts, LANGUAGE, strict=True)]
        )

    @property
    def word_priors(self):
        by_count, by_share = PRIORS.count_beta * self.counts / self.topics, PRIORS.share_beta * self.frequencies
        return self.beta * (PRIORS.flat_beta + by_count + by_share)

    def model(self):
        """As the sampler takes it."""
        known = np.flatnonzero(self.vectors.any(axis=1))
        meanings = Meanings.of(known, self.vectors[known], np.zeros(len(LANGUAGE), np.float32), self.everyday)
        hyper = Hyperparameters.initial(PriorSettings(beta=self.beta), self.topics, 2)
        return PostModel(Words(np.arange(len(LANGUAGE)), self.counts, LANGUAGE), meanings, hyper, self.tightness)

    def sparse(self):
        return map(SparseCounts.of, (self.words, self.posts, self.directions))


def shard_of(posts):
    """A token is a word, or its readings as a mapping from words to priors."""
    tokens = [token if isinstance(token, dict) else {token: 1.0} for post in posts for token in post]
    rows = np.repeat(np.arange(len(tokens)), [len(token) for token in tokens])
    cells = (np.array([value for token in tokens for value in side(token)]) for side in (dict.keys, dict.values))
    readings, offsets = Sparse.of(rows, *cells, len(tokens)), offsets_of(np.array([len(post) for post in posts]))
    words, uncertain = readings.columns[readings.offsets[:-1]], np.flatnonzero(np.diff(readings.offsets) > 1)
    no = np.zeros(len(posts), bool)
    return Shard(offsets, words, LANGUAGE[words[offsets[:-1]]], no, no, np.int32(uncertain), readings.take(uncertain))


def topical_share(tokens):
    return (1 - PRIORS.background) * min(PRIORS.usual_tokens / tokens, 1) ** PRIORS.topical_power


def sharpness(tokens):
    """In nats."""
    return PRIORS.sharpness * (tokens / PRIORS.usual_tokens) ** PRIORS.sharpness_power


def cosine(first, second):
    lengths = np.linalg.norm(first) * np.linalg.norm(second)
    return first @ second / lengths if lengths else 0


def meaning_nats(corpus, words, topic):
    """Having no topic is the one after the last. A post has the language of its first word."""
    if topic == corpus.topics:
        return sharpness(len(words)) * PRIORS.none_share * corpus.tightness[LANGUAGE[words[0]]]
    return sharpness(len(words)) * cosine(corpus.vectors[words].sum(axis=0, dtype=float), corpus.directions[topic])


def everyday_nats(corpus, words, likeliest=None):
    bar = meaning_nats(corpus, words if likeliest is None else likeliest, corpus.topics)
    return max(np.log(2) * corpus.everyday[words].sum(), -PRIORS.most_discount * bar)


def sizes_of(corpus, shard):
    """Before any of the shard's posts has a topic."""
    sizes = corpus.posts + float(PRIORS.size)
    sizes[:, -1] += (corpus.posts.sum(axis=1) + np.bincount(shard.language, minlength=2)) / (corpus.topics + 1)
    return sizes


def joint(corpus, shard, post_topics, topical, chosen, counts_tokens=True):
    """Up to a constant: post by post and token by token, with every Dirichlet integrated out.

    Without `counts_tokens` it is wrong: a post's tokens then count only for later posts.
    """
    words, priors = shard.words.copy(), np.ones(len(shard.words))
    for number, (token, word) in enumerate(zip(shard.uncertain, chosen, strict=True)):
        own = shard.readings.take(np.array([number]))
        words[token], priors[token] = word, own.values[own.columns == word][0]
    counts, sizes, frequencies = corpus.words + corpus.word_priors[:, None], sizes_of(corpus, shard), corpus.frequencies
    probability = 1.0
    for post, topic in enumerate(post_topics):
        start, end = shard.offsets[post : post + 2]
        own_sizes, spoken, share = sizes[shard.language[post]], np.ones(2), topical_share(end - start)
        probability *= (
            own_sizes[topic] / own_sizes.sum() * math.exp(meaning_nats(corpus, shard.words[start:end], topic))
        )
        if topic == corpus.topics:
            probability *= math.exp(everyday_nats(corpus, words[start:end], shard.words[start:end]))
        own_sizes[topic] += 1
        seen = counts if counts_tokens else counts.copy()
        for token in range(start, end):
            word, lang = words[token], LANGUAGE[words[token]]
            probability *= priors[token] * spoken[lang] / spoken.sum()
            spoken[lang] += 1
            if topic == corpus.topics:
                probability *= 0 if topical[token] else frequencies[word]
            elif topical[token]:
                probability *= share * seen[word, topic] / seen[lang == LANGUAGE, topic].sum()
                counts[word, topic] += 1
            else:
                probability *= (1 - share) * frequencies[word]
    return probability


def word_nats(corpus, counts, words, topic):
    """Of a post's words in a topic whose `counts` stand still, with their sources summed out."""
    weights, share = counts[:, topic] + corpus.word_priors, topical_share(len(words))
    phi = weights / np.bincount(LANGUAGE, weights)[LANGUAGE]
    return np.log(share * phi[words] + (1 - share) * corpus.frequencies[words]).sum()
