"""Ranking a topic's words between the commonest and the most distinctive (Sievert & Shirley 2014)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mtm.config import Config
from mtm.model.fitted import Model

_DOUBT = 5  # tokens: without it, the most distinctive words would be those that were seen twice
_LABEL_WORDS, _LABEL_WEIGHT, _LABEL_LANGUAGE_SHARE = 3, 0.6, 0.5


class TopicWords(NamedTuple):
    """The words that one topic has in one language."""

    words: np.ndarray
    tokens: np.ndarray
    probability: np.ndarray  # which also counts what a word borrows from its translations
    loyalty: np.ndarray  # the share of its tokens that are in this topic: its lift, but for a constant

    def best(self, weight: float, count: int) -> np.ndarray:
        """Places of the most relevant. `weight` 1 ranks by probability, and 0 by lift."""
        relevance = weight * np.log(self.probability) + (1 - weight) * np.log(self.loyalty)
        return np.argsort(-relevance, kind="stable")[:count]


def topic_words(model: Model, lang: str) -> Iterator[TopicWords]:
    """For each topic in turn."""
    vocabulary = model.vocabulary
    words = np.flatnonzero((vocabulary.language == vocabulary.languages.index(lang)) & (vocabulary.counts > 0))
    counts, phi = model.counts[words], model.phi[words]
    everywhere, totals = counts.sum(1, np.float64) + _DOUBT, phi.sum(0, np.float64)
    for topic, own in enumerate(counts[:, : model.topics].T.copy()):
        used = np.flatnonzero(own)
        yield TopicWords(words[used], own[used], phi[used, topic] / totals[topic], own[used] / everywhere[used])


def automatic_labels(model: Model, config: Config) -> list[str]:
    """A few distinctive words of each topic, in a language that has a real part in it.

    That is the one which the first dictionary starts from, since it is likely the user's, or else the run's largest.
    """
    tokens, spellings = model.tokens_by_language(), model.vocabulary.table["word"]
    takes_part = tokens >= _LABEL_LANGUAGE_SHARE * tokens.max(axis=0)
    is_first = np.isin(model.vocabulary.languages, [source.source for source in config.dictionary_sources[:1]])
    chosen = (takes_part * (tokens.sum(axis=1) + is_first * tokens.sum())[:, None]).argmax(axis=0)
    labels = [""] * model.topics
    for language in np.unique(chosen):
        for topic, own in enumerate(topic_words(model, model.vocabulary.languages[language])):
            if chosen[topic] == language:
                said = own._replace(probability=own.tokens).best(_LABEL_WEIGHT, _LABEL_WORDS)
                labels[topic] = ", ".join(spellings.take(own.words[said]).to_pylist()) or "(empty)"
    return labels
