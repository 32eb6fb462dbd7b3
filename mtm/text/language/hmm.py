"""The tagger's hidden Markov model, whose states are the words' languages.

The arrays are those of `Scans`, and language 0 is the posts' own.
"""

import math

import numpy as np

from mtm.kernels.compile import inline, tight_kernel

NAME_WEIGHT = 0.6
LONG_NAME_WEIGHT = 0.3  # of each word in a run of capitalised words
SWITCH = 0.25  # the chance that the next word of a mixed post is in another language
SWITCH_AT_BREAK = 0.4  # and after punctuation, a link or an emoji


@tight_kernel
def weigh_words(
    offsets: np.ndarray, after_break: np.ndarray, capital: np.ndarray, short: np.ndarray, weights: np.ndarray
) -> None:
    """Fills in how far each word shows a change of language. A name does so less than other words."""
    for post in range(len(offsets) - 1):
        first, last = offsets[post], offsets[post + 1] - 1
        for word in range(first, last + 1):
            follows_capital = word > first and capital[word - 1]
            precedes_capital = word < last and capital[word + 1]
            opens_sentence = word == first or after_break[word]
            if not capital[word]:
                inside_name = short[word] and follows_capital and precedes_capital  # Rio de Janeiro
                weights[word] = 0.0 if inside_name else 1.0
            elif precedes_capital or (follows_capital and not opens_sentence):
                weights[word] = LONG_NAME_WEIGHT
            else:
                weights[word] = 1.0 if opens_sentence else NAME_WEIGHT


@tight_kernel
def best_spans(
    offsets: np.ndarray,
    form_ids: np.ndarray,
    weights: np.ndarray,
    gains: np.ndarray,
    last_post: np.ndarray,
    best: np.ndarray,
) -> None:
    """Raises `best`, for each post, to the greatest weighted sum of adjacent gains. A form counts once in a post."""
    for post in range(len(offsets) - 1):
        running = 0.0
        for word in range(offsets[post], offsets[post + 1]):
            form = form_ids[word]
            if last_post[form] != post:
                last_post[form] = post
                running = max(0.0, running + gains[form] * weights[word])
                best[post] = max(best[post], running)


@tight_kernel
def to_likelihoods(scores: np.ndarray, weighed: bool) -> None:
    """Turns rows of log-probabilities into likelihoods of at most 1. Unless `weighed`, all but 0 become 1."""
    for word in range(len(scores)):
        best = -math.inf
        for lang in range(scores.shape[1]):
            best = max(best, scores[word, lang])
        for lang in range(scores.shape[1]):
            if scores[word, lang] == -math.inf:
                scores[word, lang] = 1.0 if best == -math.inf and lang == 0 else 0.0
            else:
                scores[word, lang] = math.exp(scores[word, lang] - best) if weighed else 1.0


@tight_kernel
def forward_backward(
    offsets: np.ndarray,
    counts: np.ndarray,
    after_break: np.ndarray,
    likelihoods: np.ndarray,
    forward: np.ndarray,
    backward: np.ndarray,
) -> None:
    """Fills in the distribution of each word's language given the words before it, and given those after it.

    A post's chain moves among `counts[post]` languages, and its likelihoods are 0 in the others.
    """
    for post in range(len(offsets) - 1):
        first, last, count = offsets[post], offsets[post + 1] - 1, counts[post]
        for lang in range(likelihoods.shape[1]):
            forward[first, lang] = backward[last, lang] = 1.0 / count
        for word in range(first, last):
            _step(forward, likelihoods, word, word + 1, after_break[word + 1], count)
        for word in range(last, first, -1):
            _step(backward, likelihoods, word, word - 1, after_break[word], count)


@inline
def _step(messages: np.ndarray, likelihoods: np.ndarray, word: int, to: int, at_break: bool, count: int) -> None:
    total = 0.0
    for lang in range(messages.shape[1]):
        total += messages[word, lang] * likelihoods[word, lang]
    switch = SWITCH_AT_BREAK if at_break else SWITCH
    arrive = switch / (count - 1)
    stay = (1 - switch - arrive) / total
    for lang in range(messages.shape[1]):
        messages[to, lang] = arrive + stay * (messages[word, lang] * likelihoods[word, lang])
