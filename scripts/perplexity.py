"""One scorer for every modeller: the perplexity of half of each held-out document, given the other half."""

from collections.abc import Sequence

import numpy as np

from mtm.evaluate.switching.completion import Bags, StringModel
from mtm.models.hyperparameters import Hyperparameters
from mtm.models.model import Model
from mtm.models.settings import PriorSettings


def encode(model: Model, texts: Sequence[str], langs: Sequence[str]) -> list[np.ndarray]:
    """The documents as word numbers, without those that have no word."""
    encoded = model.vocabulary.encode(model.analyse(texts, langs)["words"])
    return [words for words in np.split(encoded.words, encoded.offsets[1:-1]) if len(words)]


def perplexity(weights: np.ndarray, documents: Sequence[np.ndarray]) -> float:
    """`weights` has a row for each word and a column for each topic. Alpha is 0.1 for all."""
    phi = (weights / weights.sum(axis=0, dtype=np.float64)).astype(np.float32)
    model = StringModel(phi[None], Hyperparameters.initial(PriorSettings(), phi.shape[1], 1), np.ones(2))
    random = np.random.default_rng(0)
    shuffled = [random.permutation(words) for words in documents if len(words) > 1]
    seen, held_out = (Bags.of([words[half::2] for words in shuffled]) for half in (0, 1))
    return float(np.exp(-model.log_probabilities(seen, held_out).mean()))
