"""The words that the relevance slider can bring up, and which of them translate each other."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from mtm.analysis.summary.relevance import TopicWords, topic_words
from mtm.model.fitted import Model

_SLIDER = np.linspace(0, 1, 11)
_SHOWN, _SHOWN_OF_MANY, _MANY_LISTS = 15, 10, 1000


def word_data(model: Model) -> dict[str, Any]:
    """Probabilities are given as hundredths of their negative logarithm, which takes three or four digits."""
    vocabulary, languages = model.vocabulary, model.vocabulary.languages
    shown = _SHOWN if model.topics * len(languages) <= _MANY_LISTS else _SHOWN_OF_MANY
    lists = list(
        zip(*([_ever_shown(own, shown) for own in topic_words(model, lang)] for lang in languages), strict=True)
    )
    by_topic = [np.concatenate([own.words for own in topic]) for topic in lists]
    used = np.unique(np.concatenate(by_topic))
    return {
        "languages": languages,
        "shown": shown,
        "spellings": vocabulary.table["word"].take(used).to_pylist(),
        "overall": _surprise(vocabulary.frequencies[used]),
        "lists": [
            [
                [np.searchsorted(used, own.words).tolist(), _surprise(own.probability), _surprise(own.loyalty)]
                for own in topic
            ]
            for topic in lists
        ],
        "translations": np.searchsorted(used, _pairs_within(by_topic, model.translations, len(vocabulary)))
        .ravel()
        .tolist(),
    }


def _ever_shown(own: TopicWords, shown: int) -> TopicWords:
    ever = np.unique(np.concatenate([own.best(weight, shown) for weight in _SLIDER]))
    ever = ever[np.argsort(-own.probability[ever], kind="stable")]
    return TopicWords(*(column[ever] for column in own))


def _pairs_within(by_topic: list[np.ndarray], pairs: np.ndarray, words: int) -> np.ndarray:
    """The pairs whose words some topic lists both of."""
    topics = np.repeat(np.arange(len(by_topic)), list(map(len, by_topic)))
    listed = csr_array((np.ones(len(topics)), (np.concatenate(by_topic), topics)), (words, len(by_topic)))
    return pairs[listed[pairs[:, 0]].multiply(listed[pairs[:, 1]]).sum(axis=1) > 0]


def _surprise(probabilities: np.ndarray) -> list[int]:
    return np.rint(-100 * np.log(probabilities)).astype(int).tolist()
