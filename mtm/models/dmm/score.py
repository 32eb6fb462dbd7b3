"""Scoring posts that have one topic each, or none."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from mtm.corpus.vocabulary import Encoded
from mtm.kernels.sparse import offsets_of, owners
from mtm.kernels.vector import aligned_zeros
from mtm.lexicon.encoder.exact import NORM
from mtm.models.curated import add_columns
from mtm.models.dmm.infer import FittedPosts, infer_topics
from mtm.models.dmm.kernels import GREATEST_ODDS
from mtm.models.dmm.priors import PostPriors, SeededEdge, frequencies
from mtm.models.dmm.start import WARM_SWEEPS, find_first_topics
from mtm.models.fitted import Model
from mtm.models.lda.score import MixtureScorer
from mtm.models.priors.pseudo_counts import Anchors, WarmUp, Words
from mtm.models.protocol import OneTopic, Scores, Traits

PostScores = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # theta, tokens' topics, confidence and no_topic
_NEVER, _FAR = -1e4, -10  # bits, and a cosine that no words make up for
_UNKNOWN_SPREAD = 2
_PASSAGE_TOKENS, _LEAST_PLACED = 20, 0.2  # a long document has no topic unless this share of its passages have one


@dataclass(frozen=True)
class OneTopicScorer(ABC):
    most_tokens: int  # a longer document mixes topics
    background: float  # the probability that a token of a short post is the background's
    sizes: np.ndarray  # float64 (L, K): posts, plus their prior

    traits: ClassVar[Traits] = Traits(
        # A seeded topic is held by its own posts, which `seeding.py` finds.
        feedback_rounds=0,
        feedback_weight=0,
        joins_seeds=True,
        places_anchors=True,
        # The sampler also spreads posts over topics that are no post's likeliest.
        is_counted_as_scored=True,
    )

    @property
    def one_topic(self) -> OneTopic:
        return OneTopic(self.most_tokens, self.background, self.sizes)

    @abstractmethod
    def score_posts(self, model: Model, encoded: Encoded, words: np.ndarray, directions: np.ndarray) -> PostScores:
        """`words` are the tokens' likeliest readings. What it gives for longer documents is not used."""

    def with_odd_words(self, model: Model, encoded: Encoded) -> Encoded:
        """With the `unknown` words that count against a post's topics."""
        return encoded

    def score(self, model: Model, encoded: Encoded, texts: Sequence[str]) -> Scores:
        # The languages of a mixed post's words are inferred as in a mixture.
        lengths, choices = np.diff(encoded.offsets), np.diff(encoded.readings.offsets[encoded.offsets])
        is_long = lengths > self.most_tokens
        given, encoded = encoded, self.with_odd_words(model, encoded)
        iterated, chosen, directions = is_long | (choices > lengths), encoded.words, model.directions(encoded)
        if iterated.any():
            mixtures, in_iterated = (
                MixtureScorer().score(model, encoded.where(iterated), ()),
                np.repeat(iterated, lengths),
            )
            chosen[in_iterated] = mixtures.words
        theta, topics, confidence, no_topic = self.score_posts(model, encoded, chosen, directions)
        if is_long.any():
            theta[is_long], confidence[is_long] = (
                own[is_long[iterated]] for own in (mixtures.theta, mixtures.confidence)
            )
            topics[np.repeat(is_long, lengths)] = mixtures.topics[np.repeat(is_long, lengths)[in_iterated]]
            no_topic[is_long] = self._placed_shares(model, encoded.where(is_long)) < _LEAST_PLACED
        counts = theta * lengths[:, None].astype(np.float32)
        return Scores(theta, counts, given, chosen, topics, confidence, no_topic, directions)

    def _placed_shares(self, model: Model, documents: Encoded) -> np.ndarray:
        """Of each one's passages, which are scored as posts."""
        lengths = np.diff(documents.offsets)
        passages = -(-lengths // _PASSAGE_TOKENS)
        document = owners(firsts := offsets_of(passages))
        starts = (np.arange(len(document)) - firsts[document]) * lengths[document] // passages[document]
        offsets = np.r_[documents.offsets[document] + starts, documents.offsets[-1]].astype(documents.offsets.dtype)
        unknown = (documents.unknown / passages)[document].astype(documents.unknown.dtype)
        cut = documents._replace(offsets=offsets, unknown=unknown)
        *_, no_topic = self.score_posts(model, cut, cut.words, model.directions(cut))
        return np.bincount(document, ~no_topic) / passages

    def word_weights(self, model: Model, words: np.ndarray) -> np.ndarray:
        """Phi is nearly the same for a word and its translations, so it is no measure of use."""
        return model.counts[words] + model.hyper.beta[0]

    def merging_weights(self, tokens: np.ndarray) -> np.ndarray:
        """Phi is a lift over all languages."""
        return np.broadcast_to(tokens.sum(axis=0), tokens.shape)

    def curated(self, target: np.ndarray) -> Self:
        """It then only describes the topics: a curated model scores by those that were fitted."""
        return replace(self, sizes=add_columns(self.sizes, target))

    def fit_in_memory(self, warm: WarmUp) -> np.ndarray:
        first, _ = find_first_topics(warm._replace(sweeps=WARM_SWEEPS), Anchors.none(warm))
        return first.counts.words.dense((len(warm.merged), warm.hyper.topics), np.float32)


@dataclass(frozen=True)
class PostScorer(OneTopicScorer):
    none_sizes: np.ndarray  # float64 (L): the posts that have no topic, plus their prior
    directions: np.ndarray  # float32 (K, features), as `directions_of` gives them
    tightness: np.ndarray  # float64 (L)
    priors: PostPriors
    usual_unknown: list[float]  # by language: the unknown words that a post may have for each known one
    # A new post may be on anything, so its words' bits for having no topic count more than they did in the sampler.
    everyday_weight: float = 2.4
    token_bits: float = 0.8
    chatter_bits: float = 10  # a token, times the share of the fitted posts that had no topic, beyond `usual_chatter`
    usual_chatter: float = 0.03
    unknown_bits: float = 4.2
    temperature: float = 5
    posterior_share: float = 0.8
    edges: Sequence[SeededEdge] = ()

    kind: ClassVar[str] = "dmm"

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        parsed: dict[str, Any] = {name: np.array(fields[name]) for name in ("sizes", "none_sizes", "tightness")}
        parsed |= {"directions": np.array(fields["directions"], np.float32), "priors": PostPriors(**fields["priors"])}
        parsed["edges"] = [SeededEdge(*edge) for edge in fields["edges"]]
        return cls(**fields | parsed)

    def to_json(self) -> dict[str, Any]:
        arrays = {"sizes": self.sizes, "none_sizes": self.none_sizes, "tightness": self.tightness}
        arrays["directions"] = self.directions.astype(int)
        return vars(self) | {name: own.tolist() for name, own in arrays.items()} | {"priors": self.priors._asdict()}

    def with_odd_words(self, model: Model, encoded: Encoded) -> Encoded:
        """In a small or inflected language most posts have words that the run never saw, and a few more say little."""
        usual = np.array(self.usual_unknown)[model.vocabulary.language[encoded.words]]
        expected = np.bincount(owners(encoded.offsets), usual, len(encoded.unknown))
        spread = (_UNKNOWN_SPREAD * expected / np.diff(encoded.offsets).clip(1)).clip(1)
        return encoded._replace(unknown=((encoded.unknown - expected).clip(0) / spread).astype(np.float32))

    def score_posts(self, model: Model, encoded: Encoded, words: np.ndarray, directions: np.ndarray) -> PostScores:
        if "fitted" not in model.derived:
            model.derived["fitted"] = self._fitted(model)
        cosines = directions @ np.pad(self.directions, ((0, model.phi.shape[1] - model.topics), (0, 0))).T
        cosines /= np.float32(NORM**2)
        for edge in self.edges:
            cosines[edge.excludes(cosines[:, edge.topic], encoded.offsets, words), edge.topic] = _FAR
        return infer_topics(encoded.offsets, words, encoded.unknown, cosines, model.derived["fitted"], model.topics)

    def _fitted(self, model: Model) -> FittedPosts:
        vocabulary, topics = model.vocabulary, model.topics
        words, seen = Words(vocabulary.counts, vocabulary.counts, vocabulary.language), vocabulary.counts > 0
        beta = self.priors.beta(words, float(model.hyper.beta[0]), topics) * seen
        totals = model.tokens_by_language() + np.bincount(words.language, beta, len(self.sizes)).clip(1e-9)[:, None]
        lifts = aligned_zeros(*model.phi.shape)
        lifts[:, :topics] = model.counts + beta[:, None].astype(np.float32)
        lifts[:, :topics] /= totals.astype(np.float32)[words.language]
        lifts /= frequencies(words).clip(1 / GREATEST_ODDS).astype(np.float32)[:, None]
        lifts[~seen, :topics] = 1  # only a dictionary knows the word, and it counts by its meaning
        leanings = model.phi / model.phi.sum(axis=1, keepdims=True, dtype=np.float64).astype(np.float32)
        sizes = np.full((len(self.sizes), lifts.shape[1]), _NEVER, np.float32)
        sizes[:, :topics] = np.log2(self.sizes)
        everyday = model.everyday * np.float32(self.everyday_weight) + np.float32(self._bits_per_token())
        by_size, by_length = (sizes, np.log2(self.none_sizes).astype(np.float32)), self.priors.by_length(self.tightness)
        scalars = map(np.float32, (self.unknown_bits, self.temperature, self.posterior_share))
        return FittedPosts(lifts, leanings, words.language, everyday, *by_size, *by_length, *scalars)

    def _bits_per_token(self) -> float:
        """The more of a corpus is chatter, the likelier a doubtful post is."""
        chatter = max(self.none_sizes.sum() - self.sizes.mean(axis=1).sum(), 0)  # less what `PostPriors.sizes` adds
        return self.token_bits + self.chatter_bits * max(chatter / (chatter + self.sizes.sum()) - self.usual_chatter, 0)

    def describe(self, manifest: dict[str, Any], is_multilingual: bool) -> list[str]:
        posts = manifest["document_model"]["one_topic"]
        return [
            f"Each of {posts:,} document{'s' * (posts != 1)} has one topic or none, as in a Dirichlet multinomial "
            "mixture (Yin and Wang 2014) with a background of the corpus's word frequencies. A topic also has a "
            "direction among word vectors, which were learned from the posts, and near which its posts' vectors lie.",
            *["A topic has a size and a distribution over words in each language, and one direction for all of them."]
            * is_multilingual,
        ]
