import numpy as np
import pytest

from mtm.config import SeedWords, parse_assignment, resolve_config
from mtm.errors import UserError
from mtm.kernels.state import Sparse
from mtm.models.steering import Steering, find_seed_words
from tests.made_up import analyzer_of, vocabulary_of

VOCABULARY = vocabulary_of(
    ["en", "es"], ["rain", "red", "ice cream", "lluvi", "red", "niev"], np.array([5, 1, 5, 5, 9, 5])
)


def find(text):
    warnings = []
    return find_seed_words(
        SeedWords.parse(text), VOCABULARY, analyzer_of(["en", "es"]), warnings.append
    ).tolist(), warnings


@pytest.mark.parametrize(
    "text, words",
    [
        ("a=Raining, Lluvias,", [0, 3]),
        (" a = rain，nieve", [0, 5]),
        ("a=red", [4]),
        ("a=EN:red", [1]),
        ("a=ice cream", [2]),
        ("a=rain red", [0, 1]),
    ],
)
def test_seed_words_are_read_as_posts_are(text, words):
    assert find(text) == (words, [])


def test_seed_words_that_are_not_modelled_are_named():
    words, [warning] = find("weather=rain,the,hail")
    assert words == [0] and warning.endswith("the, hail")
    with pytest.raises(UserError, match="no seed word of weather"):
        find("weather=hail,fr:rain")


@pytest.mark.parametrize(
    "seeds, cause",
    [
        ("rain,snow", "as in weather="),
        ("a=,", "as in weather="),
        (["a=b", "a=c"], "one name"),
        (["a=b", "c=d", "e=f"], "raise --topics"),
    ],
)
def test_mistaken_lists_are_refused(seeds, cause):
    with pytest.raises(UserError, match=cause):
        resolve_config({"seed_words": seeds, "topics": 2})


def test_set_keeps_a_list_whole():
    [seed] = resolve_config(dict([parse_assignment("seed_words=weather=rain,snow")])).seeds
    assert seed == ("weather", ((None, "rain"), (None, "snow")))


def test_a_translation_is_drawn_by_its_share():
    translations = Sparse.of(np.array([0, 0]), np.array([2, 3]), np.array([1, 0.25]), 4)
    steering = Steering.of([np.array([0])], np.array([10, 20, 30, 40]), translations, 2, [-1])
    assert steering.anchors[:, 0].tolist() == [20, 0, 60, 20]


def test_a_seed_keeps_the_topic_of_its_name_or_takes_that_of_its_words():
    anchors, counts = np.array([[9, 0], [0, 9]]), np.array([[1, 0, 8], [0, 7, 2]])
    origin = np.array([5, -1, 2])
    assert Steering(anchors, np.array([-1, -1])).choose_topics(counts, origin).tolist() == [2, 1]
    assert Steering(anchors, np.array([5, -1])).choose_topics(counts, origin).tolist() == [0, 1]
