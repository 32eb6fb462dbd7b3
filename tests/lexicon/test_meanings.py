"""The vectors of words and posts, on made-up posts whose subjects are known."""

import numpy as np
import pytest

from mtm.kernels.sparse import offsets_of
from mtm.lexicon.encoder.exact import NORM
from mtm.lexicon.meanings import (
    FEATURES,
    EncodedWords,
    Meanings,
    directions_of,
    everyday_bits,
    post_vectors,
    sum_by,
    unit_rows,
    word_vectors,
)
from mtm.lexicon.translations import Translations
from mtm.runs.run import Run
from tests.made_up import vocabulary_of
from tests.running import succeed, write_jsonl

SEEDS, SUBJECTS, OWN, LENGTH = range(3), 6, 30, 6
SIDE = SUBJECTS * OWN  # a language's words. Word n of the second language means what word n of the first does
VOCABULARY = vocabulary_of(("en", "es"), [f"w{number}" for number in range(2 * SIDE)])
NO_ENCODER, NO_DICTIONARY = EncodedWords.none(2), Translations.none(2 * SIDE)


def drawn_posts(seed):
    """Words by language, subject, post and place. A fifth of them are any subject's."""
    random, shape = np.random.default_rng(seed), (2, SUBJECTS, 80, LENGTH)
    own = random.integers(OWN, size=shape) + OWN * np.arange(SUBJECTS)[:, None, None]
    words = np.where(random.random(shape) < 0.2, random.integers(SIDE, size=shape), own)
    return np.int32(words + SIDE * np.arange(2)[:, None, None, None])


def vectors_of(posts, translations=NO_DICTIONARY, encoded=NO_ENCODER, is_bridged=True):
    offsets, zeros = np.arange(0, posts.size + 1, posts.shape[-1]), np.zeros(2 * SIDE, np.float32)
    found = word_vectors(offsets, posts.ravel(), VOCABULARY.language, translations, encoded, np.full(2, is_bridged))
    return Meanings.of(*found, zeros, zeros).dense()


def found_subjects(vectors, posts, lang):
    """The share of a language's posts that lie nearest to the first language's posts on their subject."""
    directions = unit_rows(vectors[posts].sum(axis=-2, dtype=float).reshape(-1, FEATURES)).reshape(*posts.shape[:3], -1)
    nearest = (directions[lang] @ unit_rows(directions[0].sum(axis=1)).T).argmax(axis=-1)
    return (nearest == np.arange(SUBJECTS)[:, None]).mean()


def encoder(seed, words):
    """Half of a vector says which language the word is in."""
    random = np.random.default_rng(seed)
    vectors = random.normal(size=(SIDE, 64))[words % SIDE] + random.normal(size=(2, 64))[words // SIDE]
    return EncodedWords(words, np.int8(15 * vectors), np.ones(2, bool))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "bridge, every, least, most",
    [("dictionary", 1, 0.95, 1), ("dictionary", 3, 0.7, 1), ("encoder", 1, 0.95, 1), (None, 1, 0, 2 / SUBJECTS)],
)
def test_only_a_bridge_joins_the_subjects_of_two_languages(seed, bridge, every, least, most):
    """It knows every word, or every third."""
    posts, listed = drawn_posts(seed), np.arange(0, SIDE, every)
    how = {
        "dictionary": {"translations": Translations.of_pairs(VOCABULARY, np.c_[listed, listed + SIDE])},
        "encoder": {"encoded": encoder(seed, np.r_[listed, listed + SIDE])},
        None: {"is_bridged": False},
    }
    vectors = vectors_of(posts, **how[bridge])
    assert found_subjects(vectors, posts, 0) > 0.9
    assert least <= found_subjects(vectors, posts, 1) <= most


@pytest.mark.parametrize("seed", SEEDS)
def test_translations_stay_alike_among_fewer_words_than_features(seed):
    random, first = np.random.default_rng(seed), np.arange(0, SIDE, 5)
    meant = random.normal(size=(len(first), 384)) + random.normal(size=(SUBJECTS, 384))[first // OWN]
    given = np.int8(15 * (np.r_[meant, meant] + random.normal(size=(2 * len(first), 384)) / 4))
    encoded = EncodedWords(np.r_[first, first + SIDE], given, np.ones(2, bool))
    vectors = unit_rows(vectors_of(drawn_posts(seed) // 5 * 5, encoded=encoded).astype(float))
    cosines, is_pair = vectors[first] @ vectors[first + SIDE].T, np.eye(len(first), dtype=bool)
    assert cosines[is_pair].min() > 0.5 > cosines[~is_pair].max()  # what a search asks of a translation


@pytest.mark.parametrize("seed", SEEDS)
def test_a_word_takes_its_meaning_from_its_posts(seed):
    vectors = unit_rows(vectors_of(drawn_posts(seed))[:SIDE].astype(float))
    nearest = (vectors @ vectors.T - 2 * np.eye(SIDE)).argmax(axis=1)
    assert (nearest // OWN == np.arange(SIDE) // OWN).mean() > 4 / SUBJECTS  # four times chance


def test_languages_with_no_bridge_are_not_gathered_by_what_all_their_posts_share():
    posts = drawn_posts(0)

    def gathering(is_bridged):
        own = vectors_of(posts, is_bridged=is_bridged)[posts[1].reshape(-1, LENGTH)].sum(axis=1, dtype=float)
        return np.linalg.norm(unit_rows(own).mean(axis=0))

    assert gathering(False) < 0.8 * gathering(True)


def test_only_a_word_of_the_sample_or_the_encoder_has_a_vector():
    posts = np.int32([[0, 1, 2], [2, 3, 0]])
    vectors = vectors_of(posts, encoded=encoder(0, np.array([1, 7, 9, SIDE, SIDE + 7])))
    assert np.flatnonzero(vectors.any(axis=1)).tolist() == [0, 1, 2, 3, 7, 9, SIDE, SIDE + 7]
    assert vectors.shape == (2 * SIDE, FEATURES) and np.abs(vectors).max() == 127


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("is_bridged", [False, True])
@pytest.mark.parametrize("posts, words", [((0, 1), 0), ((1, 1), 1), ((50, 2), 1), ((1, 5000), 1)])
def test_a_sample_of_one_word_or_none_divides_nothing_by_zero(posts, words, is_bridged):
    assert vectors_of(np.zeros(posts, np.int32), is_bridged=is_bridged).any(axis=1).sum() == words


@pytest.mark.parametrize("seed", SEEDS)
def test_a_post_has_the_direction_of_the_sum_of_its_words(seed):
    random = np.random.default_rng(seed)
    vectors, lengths = random.integers(-127, 128, (20, FEATURES), np.int8), np.array([3, 0, 1, 80, 2000, 7])
    rows, unknown = random.integers(20, size=lengths.sum()), np.array([0, 0, 0, 0, 0, 5e6])
    sums = np.array([vectors[own].sum(axis=0) for own in np.split(rows, lengths.cumsum()[:-1])])
    directions, found = post_vectors(offsets_of(lengths), rows, vectors, unknown)
    expected = np.sqrt((sums**2).sum(axis=1) + unknown).clip(1)
    assert found == pytest.approx(expected)
    assert (directions == np.rint(directions)).all() and np.abs(
        directions - NORM * sums / expected[:, None]
    ).max() < 0.51
    assert np.abs(directions - directions_of(sums))[unknown == 0].max() <= 1


def test_sums_leave_out_the_posts_of_no_group_and_do_not_overflow():
    groups = np.repeat([0, -1, 2, 3], [600_000, 5, 7, 9])
    sums = sum_by(groups, 3, np.tile(np.float32([NORM, -1]), (len(groups), 1)))
    assert sums.tolist() == [[600_000 * NORM, -600_000], [0, 0], [7 * NORM, -7]]


def test_everyday_words_count_for_having_no_topic_and_a_subjects_words_against():
    words = ["good", "love", "today", "earthquake", "amuay"]
    bits = everyday_bits(vocabulary_of(("en",), words, np.array([1, 1, 1, 1000, 1000])))
    assert (bits[:3] > 0).all() and (bits[3:] < -4).all() and bits[4] < bits[3]


def test_in_a_language_with_no_list_the_commonest_words_count_most_against():
    bits = everyday_bits(vocabulary_of(("yo",), ["a", "b", "c"], np.array([1000, 30, 1])))
    assert bits[0] < 0 < bits[1] < bits[2]


def test_a_capital_makes_no_name_of_a_common_german_noun(tmp_path):
    texts = {
        "de": "heute brennt Schule nahe Unterbächlingen wegen #Hitze {}",
        "en": "today fire closes School near Amuay after great heat {}",
    }
    posts = [
        {"lang": lang, "text": text.format(first + second + "x")}
        for lang, text in texts.items()
        for first in "bdfgk"
        for second in "aeiou"
    ]
    file = write_jsonl(tmp_path / "posts.jsonl", posts)
    settings = {"vocabulary.find_function_words": "false"}  # these few words are in every post
    succeed("train", "--input", file, "--topics", 2, "--output", tmp_path / "run", settings=settings)
    model = Run.open(tmp_path / "run").model
    words = model.vocabulary.table.to_pylist()
    sureness = {(word["lang"], word["word"]): sure for word, sure in zip(words, model.names, strict=True)}
    assert sureness["de", "schule"] == 0
    assert sureness["de", "unterbächlingen"] == sureness["de", "hitze"] == sureness["en", "school"] == 1
