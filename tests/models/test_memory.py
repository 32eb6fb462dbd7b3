"""What each engine says of its memory."""

import tracemalloc

import numpy as np
import pytest

from mtm.commands import fitting
from mtm.engine.spark.capacity import python_allowance
from mtm.lexicon.meanings import EncodedWords, word_vectors
from mtm.lexicon.translations import Translations
from mtm.models import memory
from tests.planted import planted_posts, write_dictionary, write_posts
from tests.running import refusal


@pytest.mark.parametrize(
    "master, settings, megabytes",
    [
        ("yarn", {}, 384),
        ("yarn", {"spark.executor.memory": "10g"}, 1024),
        ("k8s://https://host", {"spark.executor.memory": "10g"}, 4096),
        ("yarn", {"spark.executor.memoryOverhead": "3000"}, 3000),
        ("yarn", {"spark.executor.memoryOverhead": "1g", "spark.executor.pyspark.memory": "2g"}, 2048),
        ("yarn", {"spark.yarn.executor.memoryOverhead": "3g"}, 3072),
        ("yarn", {"spark.executor.minMemoryOverhead": "4g"}, 4096),
        ("yarn", {"spark.executor.minMemoryOverhead": "512", "spark.executor.memory": "10g"}, 1024),
        ("yarn", {"spark.executor.minMemoryOverhead": "4g", "spark.executor.memoryOverhead": "1g"}, 1024),
        ("k8s://https://host", {"spark.kubernetes.memoryOverheadFactor": "2"}, 2048),
        ("spark://host", {"spark.executor.pyspark.memory": "2g"}, 2048),
        ("spark://host", {"spark.executor.memoryOverhead": "2g"}, None),
    ],
)
def test_python_gets_what_the_cluster_manager_leaves_it(master, settings, megabytes):
    allowance = python_allowance(master, settings.get, (4, 0))
    assert (allowance and allowance[0] >> 20) == megabytes


def test_spark_3_has_no_setting_for_the_least_overhead():
    assert python_allowance("yarn", {"spark.executor.minMemoryOverhead": "4g"}.get, (3, 5))[0] == 384 * 2**20


def test_a_job_that_cannot_fit_is_refused_before_the_link_search(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_DRIVER", 2**50)
    monkeypatch.setattr(fitting, "find_links", lambda *_: pytest.fail("the links were searched"))
    flags = [*write_posts(tmp_path, planted_posts()), *write_dictionary(tmp_path), "--model", "joint"]
    assert "Python would need" in refusal("train", *flags, "--output", tmp_path / "run")


@pytest.mark.parametrize("words, tokens, measured", [(178_000, 24_200_000, 1344), (221_000, 242_100_000, 1888)])
def test_the_drivers_estimate_is_a_little_over_the_peaks_of_the_scale_benchmark(words, tokens, measured):
    needed = memory.Memory.needed(words, 100, 0, 0, has_posts=True).with_counts(words * 100, tokens)
    assert measured < needed.driver / 2**20 < 1.15 * measured


def test_the_drivers_estimate_stops_growing_with_the_posts():
    few, many, more = (memory.Memory.needed(0, 1, 0, 0).with_counts(10**7, 10**power).driver for power in (7, 9, 11))
    assert few < many == more


def test_the_estimate_for_learning_meanings_is_near_what_it_takes():
    words, posts, random = 12_000, 4000, np.random.default_rng(0)
    sample = np.arange(posts + 1) * 6, random.integers(words, size=6 * posts), np.zeros(words, np.uint8)
    encoded = EncodedWords(np.arange(words), random.integers(-99, 99, (words, 384), np.int8), np.ones(1, bool))
    tracemalloc.start()
    word_vectors(*sample, Translations.none(words), encoded, encoded.is_known)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    least = memory.Memory.needed(0, 1, 0, 0)
    assert least.with_meanings(words, posts).driver - least.driver == pytest.approx(peak, rel=0.2)
