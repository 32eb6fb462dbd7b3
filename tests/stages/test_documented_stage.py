"""The stage that docs/architecture.md shows."""

import re
import textwrap
from collections import Counter
from pathlib import Path

from mtm.commands.job import Job
from mtm.config import resolve_config
from mtm.stages import reading
from mtm.stages.corpus import prepare_corpus
from tests.planted import planted_posts, write_posts


def test_it_counts_the_posts_of_each_length(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text(encoding="utf-8")
    section, stage, posts = page.partition("## Adding a stage")[2], {}, planted_posts()
    exec(textwrap.dedent(re.findall(r"```python\n(.*?)```", section, re.DOTALL)[0]), stage)
    monkeypatch.setattr(reading, "_BYTES_PER_TASK", 4000)
    config = resolve_config({"inputs": [str(write_posts(tmp_path, posts)[1])], "output": str(tmp_path / "run")})
    job = Job.plan("train", config, overwrite=False)
    with job.running() as (records, parts):
        corpus = prepare_corpus(job.engine, records, parts, [], job.config, job.output, job.progress)
        job.once("lengths", lambda: stage["count_lengths"](job.engine, corpus.posts))
        saved, _ = job.output.checkpoints.load("lengths")
    assert parts > 1 and dict(zip(*saved, strict=True)) == Counter(len(post["text"]) for post in posts)
