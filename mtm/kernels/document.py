"""The document's side of a token's conditional."""

import numpy as np

from mtm.kernels.compile import inline
from mtm.kernels.draw import add_at, at
from mtm.kernels.state import Priors, Scratch, Tables, Tokens
from mtm.kernels.vector import WIDTH, load, store

ONE = np.float32(1)


@inline
def open_document(tokens: Tokens, priors: Priors, document: int, counts: np.ndarray) -> None:
    """Fill `counts` with alpha, the transferred counts and the document's own. No table of these is kept."""
    for block in range(0, len(counts), WIDTH):
        store(counts, block, load(priors.alpha, block))
    linked = priors.linked
    if len(linked.columns):
        for cell in range(linked.offsets[document], linked.offsets[document + 1]):
            add_at(counts, 0, np.int64(at(linked.columns, cell)), at(linked.values, cell))
    for token in range(priors.tuple_starts[document], priors.tuple_ends[document]):
        add_at(counts, 0, np.int64(at(tokens.topics, token)), ONE)


@inline
def divide_by_totals(tables: Tables, group: int, scratch: Scratch) -> None:
    width = len(scratch.factor)
    for block in range(0, width, WIDTH):
        store(scratch.factor, block, load(scratch.document, block) / load(tables.totals, group * width + block))


@inline
def topic_prior_mass(priors: Priors, document: int) -> np.float32:
    """The sum of a document's prior over topics."""
    mass = np.float32(0)
    for topic in range(priors.topics):
        mass += priors.alpha[topic]
    if len(priors.linked.columns):
        for cell in range(priors.linked.offsets[document], priors.linked.offsets[document + 1]):
            mass += priors.linked.values[cell]
    return mass


@inline
def background_weight(delta: np.ndarray, background: float, topical: float, prior_mass: float) -> np.float32:
    """The background's weight on the scale on which a topic weighs its count plus its prior.

    A token is background with odds (background + delta[0]) : (topical + delta[1]), and the topics' weights sum to
    topical + prior_mass.
    """
    return np.float32((background + delta[0]) / (topical + delta[1]) * (topical + prior_mass))
