"""A place in the plane for each topic, such that topics with like words are near each other."""

import numpy as np
from scipy.sparse import csr_array

from mtm.model.fitted import Model
from mtm.sampler.inheritance import similarities

_FEWEST_TO_EMBED, _MOST_NEIGHBOURS, _MOST_FOR_EXACT = 5, 30, 200


def topic_map(model: Model) -> list[list[float]]:
    """t-SNE on Hellinger distances. Most topics are about equally far apart, so a linear map would heap them up."""
    if model.topics < _FEWEST_TO_EMBED:
        angles = 2 * np.pi * np.arange(model.topics) / model.topics
        places = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    else:
        from sklearn.manifold import TSNE  # slow to import

        counts = model.counts[:, : model.topics]
        shares = csr_array(counts).multiply(1 / np.maximum(counts.sum(axis=0), 1e-30)).tocsr()
        distances = np.sqrt((1 - similarities(shares, shares)).clip(0))
        np.fill_diagonal(distances, 0)
        options = {"metric": "precomputed", "init": "random", "random_state": 0, "max_iter": 500}
        method = "exact" if model.topics <= _MOST_FOR_EXACT else "barnes_hut"
        neighbours = min((model.topics - 1) / 3, _MOST_NEIGHBOURS)
        places = TSNE(perplexity=neighbours, method=method, **options).fit_transform(distances).astype(np.float64)
    return ((places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-9)).round(3).tolist()
