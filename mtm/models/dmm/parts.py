"""Fitting the parts of one topic, as the warm start fits the topics of a corpus."""

from dataclasses import replace

import numpy as np

from mtm.corpus.shard import Shard
from mtm.kernels.sparse import Sparse, owners
from mtm.lexicon.meanings import FEATURES, Meanings, directions_of
from mtm.lexicon.translations import Translations
from mtm.models.dmm.estimate import translated_phi
from mtm.models.dmm.score import PostScorer
from mtm.models.dmm.start import WARM_SWEEPS, find_first_topics
from mtm.models.fitted import Model
from mtm.models.priors.pseudo_counts import Anchors, WarmUp, Words
from mtm.models.priors.tree import Tree
from mtm.models.schedule import FitSettings
from mtm.models.split import Split

_NEVER = 1e-300  # the size of having no part: that a post has the topic is decided before


def fit_parts(model: Model, topic: int, offsets: np.ndarray, tokens: np.ndarray, settings: FitSettings) -> Split:
    """`offsets` and `tokens` are posts of the topic, with fitted words alone. The largest part comes first."""
    vocabulary, meanings, parts = model.vocabulary, model.fitted_meanings(), settings.topics
    assert isinstance(model.scorer, PostScorer) and isinstance(meanings, Meanings)
    translations, fitted = Translations.of_pairs(vocabulary, model.translations), len(meanings.rows)
    words = Words(translations.merged[:fitted], vocabulary.counts[:fitted], vocabulary.language[:fitted])
    spoken = np.zeros((len(offsets) - 1, len(vocabulary.languages)), np.int32)
    np.add.at(spoken, (owners(offsets), vocabulary.language[tokens]), 1)
    no = np.zeros(len(spoken), bool)
    sample = Shard(offsets, tokens, spoken.argmax(axis=1).astype(np.uint8), no, no, tokens[:0], Sparse.empty())
    how = model.hyper.with_topics(parts), WARM_SWEEPS, settings, model.scorer.traits, len(tokens), Tree.none()
    first, _ = find_first_topics(warm := WarmUp(sample, words, meanings, *how), Anchors.none(warm))

    posts = first.counts.posts.dense((spoken.shape[1], parts + 1), np.float64)[:, :parts]
    order = np.argsort(-posts.sum(axis=0), kind="stable")
    counts = np.ascontiguousarray(first.counts.words.dense((len(vocabulary), parts), np.float32)[:, order])
    scorer = replace(
        model.scorer,
        sizes=posts[:, order] + model.scorer.priors.size,
        edges=(),
        none_sizes=np.full(len(posts), _NEVER),
        directions=directions_of(first.counts.meanings.dense((parts, FEATURES), np.int64))[order],
    )
    phi = translated_phi(counts, vocabulary, translations)[:, :parts]
    # A word that only a dictionary knows has no frequency, and counts by its meaning.
    return Split(topic, counts, np.where(vocabulary.counts[:, None] > 0, phi, np.float32(1e-9)), scorer)
