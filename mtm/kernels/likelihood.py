"""The likelihood of a shard's words under the current assignments."""

import numpy as np

from mtm.kernels.compile import tight_kernel
from mtm.kernels.document import background_weight, divide_by_totals, open_document, topic_prior_mass
from mtm.kernels.draw import total_of, weigh
from mtm.kernels.state import Priors, Scratch, Tables, Tokens


@tight_kernel
def log_likelihood(tokens: Tokens, tables: Tables, priors: Priors, scratch: Scratch) -> float:
    """The sum over tokens of log p(word | document, language), with theta and phi at their posterior means."""
    result = 0.0
    for document in range(len(tokens.offsets) - 1):
        open_document(tokens, priors, document, scratch.document)
        if len(priors.delta):
            background = scratch.document[priors.topics]
            topical = priors.tuple_ends[document] - priors.tuple_starts[document] - background
            prior_mass = topic_prior_mass(priors, document)
            scratch.document[priors.topics] = background_weight(priors.delta, background, topical, prior_mass)
        mass, group = scratch.document.sum(), -1
        for token in range(tokens.offsets[document], tokens.offsets[document + 1]):
            word = tokens.words[token]
            if tables.group[word] != group:
                group = np.int64(tables.group[word])
                divide_by_totals(tables, group, scratch)
            result += np.log(total_of(weigh(tables.weights, word, scratch.factor, scratch.running)) / mass)
    return result
