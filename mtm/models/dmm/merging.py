"""Merging the warm start's many small topics into the few that are wanted, the cheapest pair first."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import entr

from mtm.lexicon.encoder.exact import NORM
from mtm.lexicon.meanings import directions_of

# The weights of a pair's cost. Words tell like events apart, and meanings join what is said in other words.
_WORDS, _MEANINGS, _WORDS_FLOOR, _MEANINGS_FLOOR = 0.75, 0.25, 0.04, 0.04
_SIZE = 0.28  # with more, a large subject stays in pieces; with less, large subjects merge and stray clusters stay
_SAME_LANGUAGE = 0.4  # one subject looks less alike across languages than within one
# A word that the other language lacks is little sign of another subject. At 0.5 it would be none, and a small language,
# which has the words of just one subject, would look like everything.
_COMPARED_POWER, _LEAST_COMPARED = 0.25, 0.1
_RIVALS = 2  # for two topics that continue different earlier ones, or one that does and one on a new subject
_BOTH_NEW = 0.6  # of that. With less, new subjects share a topic; with more, they push out earlier ones
_FEWEST_POSTS = 3  # a smaller topic merges before any other
_FEWEST_TOKENS, _HALF_WEIGHT_TOKENS = 4, 12  # where a rare concept lies is mostly chance
_COUNT_POWER, _SPREAD_POWER, _NAME_WEIGHT = 0.55, 1.4, 1.2
_UNLIKE, _MOST_DISSOLVED = 0.15, 0.3  # the sum of the two cosines; of a mean topic
_MOST_CONCEPTS = 12_000
FREE, NOVEL = -1, -2  # in place of an earlier topic


class Clusters(NamedTuple):
    concepts: csr_array  # by concept: their tokens
    names: np.ndarray  # for each concept, how surely it is a name
    is_used: np.ndarray  # concepts by languages: the language has a word for it
    meanings: np.ndarray  # the sums of their posts' directions
    posts: np.ndarray  # by language
    earlier: np.ndarray  # the topic that each continues, FREE or NOVEL


def merge_clusters(clusters: Clusters, wanted: int, fixed: int) -> np.ndarray:
    """Each cluster's new number. The first `fixed` keep theirs, and merge with no other.

    A small cluster that is like no other joins none, and gets the number `wanted`. Its posts then have no topic.
    """
    if wanted == fixed:
        return np.arange(len(clusters.posts)).clip(max=wanted)
    counts, weights, is_used = _weighed_concepts(clusters)
    sums, posts, earlier = clusters.meanings.copy(), clusters.posts.astype(np.float64), clusters.earlier.copy()
    words, meanings = directions_of(counts**_COUNT_POWER * weights), directions_of(sums)
    translated = words.astype(np.float64) ** 2 @ is_used / NORM**2  # by language: the part of its words that that has

    def costs(rows: slice) -> np.ndarray:
        sizes = posts.sum(axis=1) + 0.01
        spoken = directions_of(np.sqrt(posts))
        by_words, by_meanings, overlap = (
            (own[rows] @ own.T).astype(np.float64) / NORM**2 for own in (words, meanings, spoken)
        )
        shares = posts / sizes[:, None]
        compared = np.einsum("al,bl->ab", translated[rows], shares) * np.einsum("al,bl->ab", shares[rows], translated)
        by_words /= compared.clip(_LEAST_COMPARED) ** _COMPARED_POWER
        cost = -_WORDS * np.log(by_words + _WORDS_FLOOR) - _MEANINGS * np.log(by_meanings.clip(0) + _MEANINGS_FLOOR)
        cost += _SAME_LANGUAGE * overlap + _SIZE * np.log(sizes[rows, None] * sizes / (sizes[rows, None] + sizes))
        are_told = (earlier[rows, None] != FREE) & (earlier != FREE)
        cost += _RIVALS * are_told * np.where(earlier[rows, None] == earlier, np.where(earlier >= 0, -1, _BOTH_NEW), 1)
        return cost - 100 * (np.minimum(sizes[rows, None], sizes) < _FEWEST_POSTS)

    cost, target = costs(slice(None)), np.arange(len(sums))
    cost[np.diag_indices_from(cost)] = cost[:fixed] = cost[:, :fixed] = np.inf
    for _ in range(len(sums) - wanted):
        kept, gone = sorted(map(int, np.unravel_index(cost.argmin(), cost.shape)))
        smaller = min(gone, kept, key=lambda own: posts[own].sum())
        is_unlike = words[kept] @ words[gone] + meanings[kept] @ meanings[gone] < _UNLIKE * NORM**2
        if is_unlike and posts[smaller].sum() * wanted < _MOST_DISSOLVED * clusters.posts.sum():
            cost[smaller] = cost[:, smaller] = np.inf
            target[target == smaller] = len(target)
            continue
        if earlier[kept] == FREE or (earlier[gone] != FREE and posts[gone].sum() > posts[kept].sum()):
            earlier[kept] = earlier[gone]
        for values in (counts, sums, posts):
            values[kept] += values[gone]
        own = slice(kept, kept + 1)
        words[own], meanings[own] = directions_of(counts[own] ** _COUNT_POWER * weights), directions_of(sums[own])
        translated[own] = words[own].astype(np.float64) ** 2 @ is_used / NORM**2
        cost[gone] = cost[:, gone] = np.inf
        cost[kept] = cost[:, kept] = np.where(np.isinf(cost[kept]), np.inf, costs(own)[0])
        target[target == gone] = kept
    return np.unique(target, return_inverse=True)[1]


def _weighed_concepts(clusters: Clusters) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A concept weighs more the commoner it is, the fewer clusters it is spread over, and if it is a name."""
    cells, tokens = clusters.concepts.tocoo(), clusters.concepts.sum(axis=0, dtype=np.float64)
    entropy = np.bincount(cells.col, entr(cells.data / tokens[cells.col]), len(tokens))
    # A word of a small language is in few clusters whatever it means, which would make them all look alike.
    packed = np.packbits(clusters.is_used, axis=1)
    _, firsts, kind = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True)
    of_languages = _entropy(clusters.is_used[firsts] @ clusters.posts.T.astype(np.float64))[kind]
    entropy += _entropy(clusters.posts.sum(axis=1)) - of_languages
    weights = (np.log(cells.shape[0]) - entropy).clip(0) ** _SPREAD_POWER * (1 + _NAME_WEIGHT * clusters.names)
    weights *= tokens / (tokens + _HALF_WEIGHT_TOKENS)
    kept = np.argsort(-tokens, kind="stable")[: min(np.count_nonzero(tokens >= _FEWEST_TOKENS), _MOST_CONCEPTS)]
    return (
        clusters.concepts[:, kept].toarray().astype(np.float64),
        weights[kept],
        clusters.is_used[kept].astype(np.float64),
    )


def _entropy(counts: np.ndarray) -> np.ndarray:
    return entr(counts / counts.sum(axis=-1, keepdims=True).clip(1)).sum(axis=-1)
