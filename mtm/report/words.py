"""The words that the relevance slider can bring up, and which of them translate each other."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from mtm.models.model import Model
from mtm.summary.relevance import topic_words

_SLIDER = np.linspace(0, 1, 11)
_SHOWN, _SHOWN_OF_MANY, _MANY_LISTS = 15, 10, 1000


def word_data(model: Model) -> dict[str, Any]:
    """Probabilities are given as hundredths of their negative logarithm, which takes three or four digits."""
    languages, size = model.vocabulary.languages, len(model.vocabulary)
    shown = _SHOWN if model.topics * len(languages) <= _MANY_LISTS else _SHOWN_OF_MANY
    lists: list[list[tuple[np.ndarray, np.ndarray]]] = [[] for _ in range(model.topics)]
    overall = np.ones(size)
    for lang in languages:
        for topic, own in zip(lists, topic_words(model, lang), strict=True):
            ever = np.unique(np.concatenate([own.best(weight, shown) for weight in _SLIDER]))
            ever = ever[np.argsort(-own.probability[ever], kind="stable")]
            topic.append((own.words[ever], own.probability[ever]))
            overall[own.words[ever]] = own.overall[ever]
    by_topic = [np.concatenate([words for words, _ in topic]) for topic in lists]
    used = np.unique(np.concatenate(by_topic))
    return {
        "languages": languages,
        "shown": shown,
        "spellings": model.vocabulary.table["word"].take(used).to_pylist(),
        "overall": _surprise(overall[used]),
        "lists": [[[np.searchsorted(used, words).tolist(), _surprise(p)] for words, p in topic] for topic in lists],
        "translations": np.searchsorted(used, _pairs_within(by_topic, model.translations, size)).ravel().tolist(),
    }


def _pairs_within(by_topic: list[np.ndarray], pairs: np.ndarray, words: int) -> np.ndarray:
    """The pairs whose words some topic lists both of."""
    topics = np.repeat(np.arange(len(by_topic)), list(map(len, by_topic)))
    listed = csr_array((np.ones(len(topics)), (np.concatenate(by_topic), topics)), (words, len(by_topic)))
    return pairs[listed[pairs[:, 0]].multiply(listed[pairs[:, 1]]).sum(axis=1) > 0]


def _surprise(probabilities: np.ndarray) -> list[int]:
    return np.rint(-100 * np.log(probabilities)).astype(int).tolist()
