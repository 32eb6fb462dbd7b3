"""With the real default encoder."""

import re
from pathlib import Path

import numpy as np
import pytest

from mtm import open_run
from mtm.config import Config
from mtm.lexicon.encoder.encoder import Encoder
from mtm.lexicon.encoder.model_files import ModelFiles
from tests.planted import planted_posts, write_posts
from tests.running import manifest, rows, succeed

pytestmark = pytest.mark.model

DEMO = Path(__file__).parents[3] / "mtm/demo"


def test_its_vectors_are_those_of_sentence_transformers():
    expected = {  # the first features, from sentence-transformers 6.3
        "rain": [0.260, 0.172, 0.200],
        "雨": [0.328, 0.235, 0.228],
        "бомба": [-0.325, 0.719, -0.104],
        "anticonstitucionalmente": [-0.053, 0.286, -0.323],
        "new york": [0.416, -0.365, 0.045],
    }
    vectors = Encoder(ModelFiles.find(Config().translations.encoder)).encode(list(expected))
    np.testing.assert_allclose(vectors[:, :3], list(expected.values()), atol=0.01)


def test_a_corpus_of_fifty_words_is_joined_and_searched_in_both_languages(tmp_path):
    run = tmp_path / "run"
    succeed("train", *write_posts(tmp_path, planted_posts()), "--dictionary", "auto", "--topics", 3, "--output", run)
    assert all(topic["aligned"] for topic in rows(run, "topics"))
    found = open_run(run).search_all("lluvias")["id"].to_pylist()
    assert set(found) == {f"{lang}{number}" for lang in ("en", "es") for number in range(0, 60, 3)}


def test_it_shares_the_demos_topics_and_its_file_gives_the_same_pairs(tmp_path):
    def train(name, *flags):
        succeed("train", "--input", DEMO / "posts.csv", "--topics", 6, *flags, "--output", tmp_path / name)
        return tmp_path / name

    run = train("auto", "--dictionary", "auto")
    assert re.fullmatch("[0-9a-f]{40}", manifest(run)["word_pairs"]["revision"])
    assert all(topic["aligned"] for topic in rows(run, "topics"))
    [file] = run.glob("word_pairs/*.tsv")
    again = train("again", "--dictionary", f"{file.stem}={file}")
    assert rows(again, "model/translations.parquet") == rows(run, "model/translations.parquet")
    assert all(topic["aligned"] for topic in rows(again, "topics"))
