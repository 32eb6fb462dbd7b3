"""The constants of the joint distribution. They were chosen on the corpora that `docs/benchmarks.md` names."""

from typing import NamedTuple

import numpy as np

from mtm.kernels.sparse import owners
from mtm.models.priors.pseudo_counts import Words

MOST_POST_TOKENS = 80  # a longer document mixes topics
_LEAST_WITH_NAME = 0.2


class PostPriors(NamedTuple):
    size: float = 8  # posts, for each language and topic: with far fewer, a small language cannot join a large topic
    background: float = 0.35  # of the tokens of a post of up to `usual_tokens`
    usual_tokens: float = 6
    # A post's words are far from independent. So in a longer one, fewer are the topic's, and its meaning gains less.
    topical_power: float = 0.7
    sharpness: float = 26  # nats for each unit of cosine, at `usual_tokens`
    sharpness_power: float = 0.5
    none_share: float = 0.8  # of the mean cosine of posts with their topics: where having none is as likely
    most_discount: float = 0.5  # of that, for words that are rare at large: a small subject may still have no topic
    # A word's prior in a topic is priors.beta times the sum of these:
    flat_beta: float = 4
    count_beta: float = 10  # times its tokens in a mean topic
    share_beta: float = 25_000  # times its share of its language

    def sizes(self, posts: np.ndarray) -> np.ndarray:
        """With their prior, from the posts by language and topic. Having none is never rarer than a mean topic."""
        sizes = posts + self.size
        sizes[:, -1] += posts.mean(axis=1)
        return sizes

    def beta(self, words: Words, beta: float, topics: int) -> np.ndarray:
        return beta * (self.flat_beta + self.count_beta * words.counts / topics + self.share_beta * frequencies(words))

    def by_length(self, tightness: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The last four fields of `TopicTables`. `tightness` is as in `PostModel`."""
        tokens = np.arange(MOST_POST_TOKENS + 1).clip(1)
        topical = (1 - self.background) * np.minimum(self.usual_tokens / tokens, 1) ** self.topical_power
        sharpness = self.sharpness * (tokens / self.usual_tokens) ** self.sharpness_power / np.log(2)
        bar = sharpness * self.none_share * tightness[:, None]
        odds, none_bits = (
            (topical / (1 - topical)).astype(np.float32),
            (bar - tokens * np.log2(1 - topical)).astype(np.float32),
        )
        return odds, sharpness.astype(np.float32), none_bits, (-self.most_discount * bar).astype(np.float32)


class SeededEdge(NamedTuple):
    """How near a post must be to have a seeded topic. A small one would otherwise take all that suit none well."""

    topic: int
    least_cosine: float
    names: list[int]  # those made of its seed words, hashtags too. Unlike a plain word, one has no other senses

    def excludes(self, cosines: np.ndarray, offsets: np.ndarray, words: np.ndarray) -> np.ndarray:
        has_name = np.bincount(owners(offsets), np.isin(words, self.names), len(cosines)) > 0
        return cosines < np.where(has_name, min(self.least_cosine, _LEAST_WITH_NAME), self.least_cosine)


def frequencies(words: Words) -> np.ndarray:
    """Each word's share of its language's tokens, which is its probability under the background."""
    return words.counts / np.bincount(words.language, words.counts).clip(1)[words.language]
