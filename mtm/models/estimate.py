"""From the sampler's counts to the model that scores posts."""

import numpy as np
import pyarrow as pa

from mtm.config import Config
from mtm.models.hyperparameters import Hyperparameters
from mtm.models.model import Model
from mtm.models.translations import Translations
from mtm.models.vocabulary import Vocabulary
from mtm.models.word_prior import WordPrior
from mtm.text.analyzer import Analyzer


def estimate_model(
    counts: np.ndarray,
    prior: WordPrior,
    hyper: Hyperparameters,
    vocabulary: Vocabulary,
    translations: Translations,
    entries: pa.Table,
    analyzer: Analyzer,
    config: Config,
) -> Model:
    return Model(
        analyzer=analyzer,
        vocabulary=vocabulary,
        counts=prior.by_word(counts),
        phi=prior.distributions(counts, hyper.beta),
        emphasis=np.ones(len(vocabulary), np.float32),
        hyper=hyper,
        translations=translations.pairs(),
        inference=config.inference,
        sample_languages=config.sampler.sample_languages,
        seed=config.seed,
    )
