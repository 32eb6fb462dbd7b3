"""What is done in pieces or by a short cut, to save memory or time, gives what the plain way does."""

from dataclasses import replace

import numpy as np
import pytest

from mtm.lexicon.meanings import directions_of
from mtm.models import files
from mtm.models.top_words import top_word_weights
from mtm.storage import Location
from mtm.summarise.languages import evidence
from tests.evaluate.small_model import model_of


def random_model(words=50, topics=3):
    random = np.random.default_rng(0)
    counts = {"en": {f"word{number}": (random.random(topics) * 4).tolist() for number in range(words)}}
    return replace(model_of(counts), meanings=random.integers(-127, 128, (words, 8), np.int8))


@pytest.mark.parametrize("cells", [1, 22, 150, 1000])
def test_a_model_is_read_as_it_was_written(tmp_path, monkeypatch, cells):
    monkeypatch.setattr(files, "_CELLS_AT_ONCE", cells)
    files.write_model(model := random_model(), folder := Location.of(str(tmp_path)))
    found = files.read_model(folder)
    assert found.vocabulary.table == model.vocabulary.table
    assert np.array_equal(found.counts, model.counts) and np.array_equal(found.phi, model.phi)


@pytest.mark.parametrize("words", [1, 7, 1000])
def test_a_topics_subject_is_the_direction_of_its_tokens(monkeypatch, words):
    monkeypatch.setattr(evidence, "_WORDS_AT_ONCE", words)
    subjects, affinities = evidence._subjects(model := random_model())
    assert np.array_equal(subjects, directions_of(np.rint(model.counts).astype(np.int64).T @ model.meanings))
    assert np.array_equal(affinities, model.meanings @ subjects.astype(np.int64).T)


@pytest.mark.parametrize("words, mean", [(5, 1), (200, 0), (200, 0.05), (200, 2)])
def test_top_words_are_those_of_a_full_sort(words, mean):
    counts = np.random.default_rng(0).poisson(mean, (words, 6)).astype(np.float32)
    expected = np.zeros(counts.shape)
    top = np.argsort(-counts, axis=0, kind="stable")[:30]
    np.put_along_axis(expected, top, np.take_along_axis(counts, top, axis=0), axis=0)
    assert np.allclose(top_word_weights(counts).toarray(), expected / expected.sum(axis=0).clip(1))
