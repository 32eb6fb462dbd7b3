"""mtm with a JVM of its own. The name sorts first, so these run before the shared session starts."""

import os
import subprocess
import sys
from pathlib import Path

from tests.commands import theta_bytes
from tests.planted import SUBJECTS, planted_posts, write_dictionary, write_posts

PROGRAMS = Path(sys.executable).parent
TRAIN_JOB = Path(__file__).parents[2] / "jobs" / "train.py"
ON_LOOPBACK = {"SPARK_LOCAL_IP": "127.0.0.1"}


def run(folder, *command):
    return subprocess.run(
        list(map(str, command)), cwd=folder, env=os.environ | ON_LOOPBACK, capture_output=True, encoding="utf-8"
    )


def test_mtm_on_one_core_equals_spark_submit_on_two(tmp_path):
    flags = [*write_posts(tmp_path, planted_posts(each=400, mixed=30)), *write_dictionary(tmp_path)]
    flags += ["--topics", SUBJECTS, "--sweeps", 25, "--shards", 2]
    alone = run(tmp_path, PROGRAMS / "mtm", "train", *flags, "--master", "local[1]", "--output", "one")
    assert alone.returncode == 0, alone.stderr
    spark_flags = ["--master", "local[2]", "--conf", "spark.ui.enabled=false"]
    submitted = run(tmp_path, PROGRAMS / "spark-submit", *spark_flags, TRAIN_JOB, *flags, "--output", "two")
    assert submitted.returncode == 0, submitted.stderr

    assert [len(list((tmp_path / name / "doc_topics").iterdir())) for name in ("one", "two")] == [1, 2]
    assert theta_bytes(tmp_path / "one") == theta_bytes(tmp_path / "two")
    assert submitted.stdout.endswith(alone.stdout) and alone.stdout.startswith("topic")
    assert "sweep 25/25" in alone.stderr and "WARN " not in alone.stderr and "INFO " not in alone.stderr
    assert {child.name for child in tmp_path.iterdir()} == {"posts.jsonl", "en-es.tsv", "one", "two"}


def test_a_mistake_found_in_a_task_shows_no_traceback(tmp_path):
    posts = [{"text": "rain and snow", "lang": "en", "tags": ["en"]}]
    flags = [*write_posts(tmp_path, posts), "--token-tags-column", "tags", "--master", "local[1]", "--output", "run"]
    failed = run(tmp_path, PROGRAMS / "mtm", "train", *flags, "--set", "input.max_rejected_share=0")
    assert failed.returncode == 2 and not failed.stdout and not (tmp_path / "run").exists()
    assert failed.stderr.splitlines()[-1].startswith("mtm: error: ") and "tag" in failed.stderr.splitlines()[-1]
    assert "Traceback" not in failed.stderr and "Exception" not in failed.stderr
