import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array

from mtm.lexicon.encoder.pairing import TEMPERATURE, UNPAIRED_SIMILARITY, Side, pair_words, transport_shares

WORDS, FEATURES = 400, 384


def side(vectors, counts=None, posts=()):
    cells = [(post, word) for post, words in enumerate(posts) for word in words]
    places = np.array(cells, np.int64).reshape(-1, 2).T
    occurrences = csr_array((np.ones(len(cells), np.int32), tuple(places)), (len(posts), len(vectors)))
    return Side(vectors, np.full(len(vectors), 10) if counts is None else counts, occurrences)


def meanings(seed):
    return np.random.default_rng(seed).normal(size=(WORDS, FEATURES))


def test_the_shares_are_those_of_the_least_free_energy():
    rows, columns = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])
    similarities, counts = np.array([0.42, 0.36, 0.38, 0.3]), (np.array([3, 1]), np.array([2, 2]))
    row_masses, column_masses = (own / own.mean() for own in counts)

    def free_energy(flows):
        left = np.r_[row_masses - np.bincount(rows, flows), column_masses - np.bincount(columns, flows)]
        if ((every := np.r_[flows, left]) <= 0).any():
            return np.inf
        return (every * (np.log(every) - 1)).sum() - flows @ (similarities - UNPAIRED_SIMILARITY) / TEMPERATURE

    flows = minimize(free_energy, np.full(4, 0.1), method="Nelder-Mead", options={"xatol": 1e-7, "fatol": 1e-12}).x
    expected = [flows / row_masses[rows], flows / column_masses[columns]]
    np.testing.assert_allclose(transport_shares(rows, columns, similarities, *counts), expected, atol=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_translations_are_paired_and_unrelated_words_are_not(seed):
    first, second = meanings(seed), meanings(seed + 10)
    second[:200] = first[:200] + 0.5 * second[:200]
    language = np.random.default_rng(seed).normal(size=FEATURES)
    assert pair_words(side(first), side(second + language)).tolist() == [[word, word] for word in range(200)]


@pytest.mark.parametrize("seed", range(3))
def test_far_fewer_words_than_features_are_paired_too(seed):
    first, second = meanings(seed)[:30], meanings(seed + 10)[:30]
    second[:20] = first[:20] + 0.5 * second[:20]
    assert pair_words(side(first), side(second)).tolist() == [[word, word] for word in range(20)]


def test_a_common_word_gets_its_common_translation_though_misspellings_are_nearer():
    first, noise = meanings(0), meanings(1)
    second, counts = first + 0.8 * noise, np.r_[1000, np.ones(WORDS - 1, int)]
    second[1:6] = first[0] + 0.3 * noise[1:6]
    assert [0, 0] in pair_words(side(first, counts), side(second, counts)).tolist()


@pytest.mark.parametrize("right, wrong", [(0, 1), (1, 0)])
def test_the_words_around_it_choose_between_two_senses(right, wrong):
    first, noise = meanings(0), meanings(1)
    second = first + 0.3 * noise
    second[:2] = first[0] + noise[:2]
    others = [range(start, start + 4) for start in range(30, WORDS - 4, 4)]
    posts = [[0, 10, 11, 12], *others], [[right, 10, 11, 12], [wrong, 20, 21, 22], *others]
    pairs = pair_words(side(first, posts=posts[0]), side(second, posts=posts[1])).tolist()
    assert [0, right] in pairs and [0, wrong] not in pairs


def test_one_word_or_words_that_are_all_alike_give_no_pairs():
    assert not len(pair_words(side(meanings(0)[:1]), side(meanings(1))))
    assert not len(pair_words(side(np.ones((5, FEATURES))), side(np.ones((5, FEATURES)))))


def test_a_name_is_paired_only_with_a_word_that_is_much_like_it():
    first, second = meanings(0), meanings(10)
    second = first + np.repeat([0.3, 1.6], WORDS // 2)[:, None] * second
    names = np.arange(0, WORDS, 10)
    plain, named = (set(pair_words(side(first)._replace(names=own), side(second))[:, 0]) for own in ([], names))
    assert plain - named == plain & set(names[names >= WORDS // 2]) != set()
