"""Scoring posts that have one topic or none, against a slow, obvious formula."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from mtm.corpus.phrases import WordPairs
from mtm.corpus.vocabulary import Encoded
from mtm.kernels.sparse import Sparse, offsets_of
from mtm.lexicon.meanings import directions_of
from mtm.models.dmm.priors import MOST_POST_TOKENS
from mtm.models.dmm.score import PostScorer
from tests.made_up import made_up_model
from tests.models.dmm.reference import PRIORS, sharpness, topical_share

WORDS, FEATURES = 200, 12
TIGHTNESS = np.array([0.6, 0.5])
ROUNDING = 0.02  # nats, from the rounded directions
LENGTHS = [1, 2, 3, 4, 5, 6, 7, 12, 33, MOST_POST_TOKENS] * 12


def model_of(topics):
    """The last word is one that only a dictionary knows."""
    random = np.random.default_rng(topics)
    counts = np.round(random.dirichlet([0.1] * topics, WORDS) * random.integers(5, 400, (WORDS, 1)))
    counts[-1] = 0
    directions = directions_of(random.normal(size=(topics, FEATURES)))
    sizes = random.uniform(8, 200, (2, topics))
    sizes = sizes, sizes.mean(axis=1) + 0.04 * sizes.sum(axis=1)
    return replace(
        made_up_model(counts, ("en", "es")),
        scorer=PostScorer(MOST_POST_TOKENS, PRIORS.background, *sizes, directions, TIGHTNESS, PRIORS, [0.0, 0.7]),
        meanings=random.integers(-127, 128, (WORDS, FEATURES), np.int8),
        everyday=random.normal(-0.3, 1, WORDS).astype(np.float32) - 0.5,
    )


def scores_of(model, posts, unknown):
    words, tokens = np.concatenate(posts).astype(np.int32), np.arange(sum(map(len, posts)))
    readings, offsets = (
        Sparse.of(tokens, words, np.ones(len(words)), len(words)),
        offsets_of(np.array([*map(len, posts)])),
    )
    return model.scorer.score(model, Encoded(offsets, readings, tokens, WordPairs.none(), np.int32(unknown)), ())


def slow_scores(model, words, unknown):
    """Theta, the tokens' topics, the confidence, and whether the post has no topic; or None for a tie."""
    scorer, vocabulary, topics, tokens = model.scorer, model.vocabulary, model.topics, len(words)
    seen, frequencies, share = vocabulary.counts > 0, vocabulary.frequencies, topical_share(tokens)
    beta = PRIORS.flat_beta + PRIORS.count_beta * vocabulary.counts / topics + PRIORS.share_beta * frequencies
    weights = model.counts + (model.hyper.beta[0] * beta * seen)[:, None]
    lifts = np.ones((tokens, topics))
    for token, word in enumerate(words):
        if seen[word]:
            phi = weights[word] / weights[vocabulary.language == vocabulary.language[word]].sum(axis=0)
            lifts[token] = phi / frequencies[word]

    usual = [scorer.usual_unknown[own] for own in vocabulary.language[words]]
    unknown = max(unknown - sum(usual), 0) / max(2 * np.mean(usual), 1)
    vectors, lang = model.meanings.astype(float), np.bincount(vocabulary.language[words]).argmax()
    meaning, usual_square = vectors[words].sum(axis=0), np.median((vectors[seen] ** 2).sum(axis=1))
    directions = scorer.directions / np.linalg.norm(scorer.directions, axis=1, keepdims=True)
    cosines = directions @ meaning / np.sqrt(meaning @ meaning + unknown * usual_square)
    nats = np.log(scorer.sizes[lang]) + sharpness(tokens) * cosines + np.log(1 - share + share * lifts).sum(axis=0)
    chatter = max(scorer.none_sizes.sum() - scorer.sizes.sum() / topics, 0)
    chatter = max(chatter / (chatter + scorer.sizes.sum()) - scorer.usual_chatter, 0)
    bits = (scorer.everyday_weight * model.everyday[words] + scorer.token_bits + scorer.chatter_bits * chatter).sum()
    bar, against = (
        sharpness(tokens) * PRIORS.none_share * scorer.tightness[lang],
        (bits + unknown * scorer.unknown_bits) * np.log(2),
    )
    none = np.log(scorer.none_sizes[lang]) + bar + max(against, -PRIORS.most_discount * bar)

    top, no_topic = nats.argmax(), none > nats.max()
    if np.diff(np.sort(np.r_[nats, none])[-3:]).min() < ROUNDING:
        return None
    confidence = softmax(np.r_[nats, none] / scorer.temperature)[top]
    leanings = model.phi[words, :topics] / model.phi[words].sum(axis=1, keepdims=True)
    trust = scorer.posterior_share * confidence
    theta = trust * softmax(nats / scorer.temperature) + (1 - trust) * leanings.mean(axis=0)
    if theta.argmax() != top:
        theta[top] = 1.01 * theta.max()
    is_topical = (1 - PRIORS.background) * lifts[:, top] > PRIORS.background  # whatever the post's length
    assigned = np.where(is_topical & ~no_topic, top, topics)
    return theta / theta.sum(), assigned, confidence, no_topic


@pytest.mark.parametrize("topics", [1, 3, 16, 19])
def test_scores_match_the_formula(topics):
    model, random = model_of(topics), np.random.default_rng(0)
    posts = [*(random.integers(WORDS, size=length) for length in LENGTHS), np.array([WORDS - 1])]
    scores = scores_of(model, posts, unknown := random.poisson(0.5, len(posts)))
    assert min(scores.no_topic.sum(), scores.placed.sum()) >= 5
    expected = {post: own for post, words in enumerate(posts) if (own := slow_scores(model, words, unknown[post]))}
    assert len(expected) > 0.9 * len(posts)
    for post, (theta, assigned, confidence, no_topic) in expected.items():
        found = scores.theta[post]
        is_small = found < 0.00496  # 0.005, rounded down to 8 bits
        is_middling = ~is_small & (found < found.max())
        assert found[is_middling] == pytest.approx(theta[is_middling] * (1 - 2**-8), rel=0.014)  # directions are too
        assert 0.99 * theta.max() <= found.max() <= 1.01 * theta.max() + 2**-7 * (1 - theta.max())
        assert len(set(found[is_small])) <= 1 and (theta[is_small] < 0.0051).all()
        assert (found.sum(), found.argmax()) == (pytest.approx(1), theta.argmax())
        assert scores.confidence[post] == pytest.approx(confidence, rel=0.01, abs=1e-20)
        assert scores.no_topic[post] == no_topic
        assert scores.topics[slice(*scores.encoded.offsets[post : post + 2])].tolist() == assigned.tolist()


def test_words_that_the_run_never_saw_lower_the_confidence_until_the_post_has_no_topic():
    model = model_of(3)
    words = np.argsort(model.meanings @ model.scorer.directions[0])[-6:]
    scores = scores_of(model, [words] * 40, range(5, 45))  # fewer are usual
    assert (np.diff(scores.confidence) < 0).all()
    assert scores.no_topic.tolist() == sorted(scores.no_topic) and set(scores.no_topic) == {False, True}
    assert scores.theta.sum(axis=1) == pytest.approx(1) and scores.scored.all()


def test_an_empty_post_is_not_scored_and_a_long_document_mixes_topics():
    model, words = model_of(3), np.arange(MOST_POST_TOKENS + 1)
    scores = scores_of(model, [words[:0], words, words[:5]], [3, 50, 0])
    assert scores.scored.tolist() == [False, True, True] and not scores.no_topic[0]
    assert scores.theta[1].sum() == pytest.approx(1) and set(scores.topics[: len(words)]) == {0, 1, 2}
    assert scores.theta[2].tobytes() == scores_of(model, [words[:5]], [0]).theta.tobytes()


def test_a_written_scorer_gives_the_same_bytes():
    model, posts = model_of(19), np.random.default_rng(0).integers(WORDS, size=(30, 7))
    read = replace(model, scorer=PostScorer.from_json(json.loads(json.dumps(model.scorer.to_json()))))
    first, second = (scores_of(own, posts, [1] * len(posts)) for own in (model, read))
    assert (first.theta.tobytes(), first.confidence.tobytes()) == (second.theta.tobytes(), second.confidence.tobytes())
