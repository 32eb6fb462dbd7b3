"""Runs with enough topics for the sparse sampler, on shards of even size."""

import numpy as np
import pytest

from mtm.sampler.shard_sampler import SPARSE_FROM_TOPICS
from mtm.stages.sampling import Chain
from tests.commands import manifest, rows, succeed
from tests.planted import planted_posts, subjects_of_topics, write_dictionary, write_posts
from tests.stages.recount import recount, shard_tokens


@pytest.mark.parametrize("model", ["adaptive", "joint", "softlink+voclink", "cslda"])
def test_counts_hold_and_topics_keep_to_one_subject(model, tmp_path, monkeypatch):
    run, sizes = Chain.run, []

    def watched(chain):
        for step in run(chain):
            words, posts, _ = recount(chain)
            np.testing.assert_array_equal(chain.counts.words.dense(words.shape), words)
            np.testing.assert_array_equal(chain.counts.posts.dense(posts.shape), posts)
            sizes[:] = shard_tokens(chain)
            yield step

    monkeypatch.setattr(Chain, "run", watched)
    flags = [*write_posts(tmp_path, planted_posts(each=150, mixed=30)), *write_dictionary(tmp_path), "--shards", 3]
    flags += ["--model", model, "--topics", SPARSE_FROM_TOPICS, "--sweeps", 150, "--output", tmp_path / "run"]
    succeed("train", *flags, settings={"sampler.exchange_every": 60, "priors.alpha": 0.002})
    assert sum(sizes) == manifest(tmp_path / "run")["counts"]["tokens"] and max(sizes) < 1.02 * np.mean(sizes)
    if model != "cslda":  # whose topics may live in one language
        large = {topic["topic"] for topic in rows(tmp_path / "run", "topics") if topic["share"] > 0.04}
        found = subjects_of_topics(
            [word for word in rows(tmp_path / "run", "topic_words") if word["topic"] in large], 1
        )
        assert found and all(len(subjects) == 1 for subjects in found)
