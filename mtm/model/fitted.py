"""A fitted model, and the one path by which posts are scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mtm.config.model import InferenceSettings
from mtm.corpus.vocabulary import Encoded, Vocabulary
from mtm.kernels.infer import Frozen, Inferred, infer_expected, infer_sampled
from mtm.kernels.random import derive_seed
from mtm.sampler.hyperparameters import Hyperparameters
from mtm.text.analyzer import Analyzer
from mtm.text.profile import LanguageProfile


class Scores(NamedTuple):
    theta: np.ndarray  # float32 (posts, K); meaningless for a post with no token
    encoded: Encoded
    inferred: Inferred

    @property
    def tokens(self) -> np.ndarray:
        return np.diff(self.encoded.offsets)


@dataclass(frozen=True)
class Model:
    analyzer: Analyzer
    vocabulary: Vocabulary  # the fitted words, then any that are scored by their translations, whose count is 0
    counts: np.ndarray  # float32 (V, columns): tokens of each word in each topic, and in the background
    phi: np.ndarray  # float32 (V, padded)
    hyper: Hyperparameters
    translations: np.ndarray  # int32 (pairs, 2)
    inference: InferenceSettings
    sample_languages: bool
    seed: int

    @property
    def topics(self) -> int:
        return self.hyper.topics

    @cached_property
    def frozen(self) -> Frozen:
        hyper, language = self.hyper, self.vocabulary.language
        if self.inference.alpha is not None:
            hyper = hyper._replace(alpha=np.full_like(hyper.alpha, self.inference.alpha))
        return Frozen(hyper.topics, self.phi, language, hyper.padded_alpha(), hyper.gamma, hyper.delta)

    @cached_property
    def first_analyzer(self) -> Analyzer:
        """The analyzer as it was when training first identified posts, before it had chosen the languages."""
        profile = self.analyzer.profile
        before = LanguageProfile(profile.languages if profile.restricted else (), profile.restricted)
        return Analyzer(self.analyzer.text, self.analyzer.language, before)

    def analyse(self, texts: Sequence[str], langs: Sequence[str | None]) -> pa.RecordBatch:
        settled = self.analyzer.settle(texts, langs, self.first_analyzer.identify(texts, langs))
        return self.analyzer.analyse_batch(texts, settled)

    def score(self, words: pa.ListArray, texts: Sequence[str]) -> Scores:
        """Each post's topics from its analysed words. Its text seeds sampled inference."""
        encoded = self.vocabulary.encode(words, self.sample_languages)
        if self.inference.method == "sampled":
            seeds = np.array([derive_seed(self.seed, text) for text in texts], np.uint64)
            inferred = infer_sampled(encoded.offsets, encoded.words, self.frozen, self.inference.steps, seeds)
        else:
            inferred = infer_expected(encoded.offsets, encoded.readings, self.frozen, self.inference.steps)
        smoothing = self.inference.smoothing or self.frozen.alpha[: self.topics]
        weights = inferred.counts[:, : self.topics].astype(np.float64) + smoothing
        # A running sum has one order on every processor.
        return Scores((weights / weights.cumsum(axis=1)[:, -1:]).astype(np.float32), encoded, inferred)

    def tokens_by_language(self) -> np.ndarray:
        """(languages, topics)."""
        return self.vocabulary.sum_by_language(self.counts[:, : self.topics])

    def top_words(self, lang: str, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each topic, the likeliest of the language's words that it has tokens of, and their probabilities."""
        words = np.flatnonzero(
            (self.vocabulary.language == self.vocabulary.languages.index(lang)) & (self.vocabulary.counts > 0)
        )
        phi, used = self.phi[words].T.copy(), (self.counts[words] > 0).T.copy()
        ranked = []
        for topic in range(self.topics):
            # A topic with no token in the language still has a list: the words that its prior favours.
            candidates = np.flatnonzero(used[topic]) if used[topic].any() else np.arange(len(words))
            best = candidates[np.argsort(-phi[topic, candidates], kind="stable")[:count]]
            ranked.append((words[best], phi[topic, best] / phi[topic].sum(dtype=np.float64)))
        return ranked
