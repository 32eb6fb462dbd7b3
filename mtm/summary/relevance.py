"""Ranking a topic's words between the commonest and the most distinctive (Sievert & Shirley 2014)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mtm.models.model import Model

_FEWEST_TOKENS = 2  # with fewer, a word's lift is luck
_LABEL_WORDS, _LABEL_WEIGHT, _LABEL_LANGUAGE_SHARE = 3, 0.6, 0.15


class TopicWords(NamedTuple):
    """The words that one topic has in one language."""

    words: np.ndarray
    probability: np.ndarray  # in the topic
    overall: np.ndarray  # in the corpus
    solid: np.ndarray  # bool: it has enough tokens in the topic for its lift to mean something

    def best(self, weight: float, count: int) -> np.ndarray:
        """Places of the most relevant. `weight` 1 ranks by probability, and 0 by lift."""
        places = np.flatnonzero(self.solid) if weight < 1 and self.solid.sum() >= count else np.arange(len(self.words))
        relevance = np.log(self.probability[places]) - (1 - weight) * np.log(self.overall[places])
        return places[np.argsort(-relevance, kind="stable")[:count]]


def topic_words(model: Model, lang: str) -> Iterator[TopicWords]:
    """For each topic in turn."""
    vocabulary = model.vocabulary
    words = np.flatnonzero((vocabulary.language == vocabulary.languages.index(lang)) & (vocabulary.counts > 0))
    overall, phi = vocabulary.counts[words] / vocabulary.counts[words].sum(), model.phi[words]
    for topic, (counts, total) in enumerate(zip(model.counts[words].T.copy(), phi.sum(0, np.float64), strict=False)):
        if topic < model.topics:
            used = np.flatnonzero(counts)
            yield TopicWords(words[used], phi[used, topic] / total, overall[used], counts[used] >= _FEWEST_TOKENS)


def automatic_labels(model: Model) -> list[str]:
    """A few distinctive words of each topic, in the run's largest language among those that have a real part in it."""
    tokens, spellings = model.tokens_by_language(), model.vocabulary.table["word"]
    takes_part = (tokens >= _LABEL_LANGUAGE_SHARE * tokens.sum(axis=0)) | (tokens == tokens.max(axis=0))
    chosen = (takes_part * tokens.sum(axis=1, keepdims=True)).argmax(axis=0)
    labels = [""] * model.topics
    for language in np.unique(chosen):
        for topic, own in enumerate(topic_words(model, model.vocabulary.languages[language])):
            if chosen[topic] == language:
                words = spellings.take(own.words[own.best(_LABEL_WEIGHT, _LABEL_WORDS)]).to_pylist()
                labels[topic] = ", ".join(words) or "(empty)"
    return labels
