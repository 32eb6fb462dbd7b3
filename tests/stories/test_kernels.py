"""The kernels, against slow and obvious versions."""

import numpy as np
import pyarrow as pa
import pytest
from scipy.sparse import block_diag, csr_array

from mtm.kernels.sparse import Sparse, offsets_of
from mtm.lexicon.meanings import Meanings
from mtm.stories.communities import nearest_posts, potts_communities
from mtm.stories.joining import join_candidates
from mtm.stories.leads import NEAR_HOURS, Concepts
from mtm.stories.matching import Leads, ProfileIndex, Profiles


def test_the_nearest_profile_is_that_of_a_dense_search():
    random = np.random.default_rng(0)
    profiles, posts = (random.random((rows, 60)) * (random.random((rows, 60)) < 0.1) for rows in (40, 500))
    spoken, language = random.integers(2, size=40), random.integers(2, size=500)
    index = ProfileIndex.of(Profiles(Sparse.of_matrix(csr_array(profiles)), spoken), 60)
    nearest, cosine = index.nearest(Sparse.of_matrix(csr_array(posts)), language, np.full(500, 30), 0.5, 0.4)

    products = posts @ profiles.T * np.where(language[:, None] == spoken, 1, 0.4)
    products *= (np.sign(posts) @ np.sign(profiles).T >= 2) & (products > 0.5) & (np.arange(40) < 30)
    assert 100 < np.count_nonzero(nearest >= 0) < 400
    assert nearest.tolist() == np.where(products.any(axis=1), products.argmax(axis=1), -1).tolist()
    np.testing.assert_allclose(cosine, products.max(axis=1), rtol=1e-5)


def test_communities_of_very_different_sizes_are_kept_apart_despite_stray_pairs():
    random, sizes = np.random.default_rng(0), [400, 30, 12]
    pairs = block_diag([random.random((size, size)) < 8 / size for size in sizes]).toarray() * 0.5
    pairs[0, 400] = pairs[401, 430] = 0.5
    np.fill_diagonal(pairs, 0)
    found = potts_communities(csr_array(np.maximum(pairs, pairs.T)))
    assert len(set(found)) == len(set(zip(found, np.repeat(range(3), sizes), strict=True))) == 3


def test_the_pairs_are_those_of_a_dense_search():
    """Each post has four concepts, which are all its anchors, and no pair of them is in a window's worth of posts."""
    random, concepts = np.random.default_rng(0), 30
    own = np.array([random.choice(concepts, 4, replace=False) for _ in range(600)], np.int32)
    vectors = Leads(offsets_of(np.full(len(own), 4)), own.ravel(), np.zeros(len(own), np.int32)).vectors(
        random.uniform(1, 9, concepts)
    )
    order, hours = np.argsort(own.ravel(), kind="stable"), np.arange(len(own)) // 3
    post = order // 4
    others, cosines = nearest_posts(vectors.take(post), hours[post], post, own.ravel()[order], len(own), 0.35)

    dense = vectors.matrix(concepts).toarray()
    may_pair = (
        (np.sign(dense) @ np.sign(dense).T > 1)
        & (abs(hours - hours[:, None]) <= NEAR_HOURS)
        & ~np.eye(len(own), dtype=bool)
    )
    expected = dense @ dense.T * may_pair * (dense @ dense.T > 0.35)
    assert {0, 1} == set((cosines[:, -1] > 0).tolist())
    assert cosines == pytest.approx(-np.sort(-expected)[:, :20], abs=1e-5)
    assert np.take_along_axis(expected, others, 1) * (others >= 0) == pytest.approx(cosines, abs=1e-5)


@pytest.mark.parametrize("is_large, expected", [(False, [0, 0, 0, 0]), (True, [0, 0, 1, 0])])
def test_among_very_many_posts_a_shallow_profile_joins_only_other_languages(is_large, expected):
    columns = {"evidence": [90.0, 60, 10, 10], "wordings": [20.0] * 4, "language": [0, 0, 0, 1], "hours": [[5]] * 4}
    profiles = {"concepts": [[0, 1, 2, 3]] * 4, "weights": [[0.5] * 4] * 4}
    words, ones = np.arange(4), np.ones(4)
    meanings = Meanings.of(words, np.eye(4, dtype=np.int8), ones, ones)
    found = join_candidates(pa.table(columns | profiles), Concepts(words, *[ones] * 4), meanings, ones, is_large)
    assert found.tolist() == expected
