"""What every engine must do alike: a pool of local processes, classic Spark, and Spark Connect.

Tasks are local functions, which are pickled by value, so the workers need not import the tests.
"""

import os
import sys
from collections import Counter
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from mtm.corpus import sharding as shards
from mtm.engine import local
from mtm.engine.base import BATCH_ROWS
from mtm.engine.spark import blocks
from mtm.engine.spark.engine import SparkEngine
from mtm.errors import UserError, mistake_in
from mtm.models import memory as estimates
from mtm.read import tasks as reading
from mtm.storage import Location
from tests.planted import SUBJECTS, write_dictionary, write_posts
from tests.running import manifest, refusal, results, rows, succeed, theta_bytes, write_jsonl
from tests.untidy import untidy_records

pytestmark = pytest.mark.parametrize("spark", ["local", "classic", "connect"], indirect=True)

NUMBERS = pa.schema([("number", pa.int64()), ("names", pa.list_(pa.string()))])
RECORDS = untidy_records()
MANY_EDITS = {"input.max_rejected_share": 0.3}  # a quarter of them lose to another with their id
TRAINING = {
    "one shard": ["--shards", 1],
    "several shards": ["--shards", 3, "--phrases", "--set", "documents.unit=conversation", "--write-tokens"],
}


@pytest.fixture(scope="module")
def engine(spark, tmp_path_factory):
    if spark:
        yield SparkEngine(spark)
    else:
        with local.local_engine(Location.of(tmp_path_factory.mktemp("work")), 2) as engine:
            yield engine


def numbers(engine, tasks, each):
    def produce(task):
        values = range(task * each, (task + 1) * each)
        yield pa.record_batch([list(values), [[str(value), None] for value in values]], schema=NUMBERS)

    return engine.rows(produce, tasks, NUMBERS)


def test_tasks_run_in_other_processes_and_answer_in_order(engine):
    answers = engine.map(lambda number: (number, os.getpid()), 5)
    assert [number for number, _ in answers] == list(range(5)) and os.getpid() not in dict(answers).values()
    assert engine.cores == 2


def test_a_result_may_be_larger_than_a_message(engine):
    """Connect's are limited to 128 MB."""
    small, large = engine.map(lambda number: np.arange(number * 17 * 2**20 + 1), 2)
    assert small.tolist() == [0] and np.array_equal(large, np.arange(17 * 2**20 + 1))


@pytest.mark.parametrize("count, fan", [(1, 2), (7, 2)])
def test_every_result_is_merged_once(engine, count, fan):
    found = engine.reduce(lambda number: Counter({number: 1, str(number) * 10**5: 1}), count, Counter.__add__, fan)
    assert found == {key: 1 for number in range(count) for key in (number, str(number) * 10**5)}


@pytest.mark.parametrize("most_receivers", [blocks.MOST_RECEIVERS, 2], ids=["directly", "through relays"])
def test_rows_go_to_the_partition_of_their_key_in_bounded_batches(engine, monkeypatch, most_receivers):
    monkeypatch.setattr(blocks, "MOST_RECEIVERS", most_receivers)

    def look(_, batches):
        batches = list(batches)
        assert all(batch.schema == NUMBERS and len(batch) <= BATCH_ROWS for batch in batches)
        return pa.Table.from_batches(batches, NUMBERS).sort_by("number").to_pydict()

    def key(batch):
        return -(batch["number"].to_numpy() % 3)

    found = numbers(engine, 3, 12_000).group(key, 5).map(look)
    for partition, own in enumerate(found):
        assert own["number"] == [number for number in range(36_000) if -(number % 3) % 5 == partition]
        assert own["names"] == [[str(number), None] for number in own["number"]]
    assert [len(own["number"]) for own in found] == [12_000, 0, 0, 12_000, 12_000]


def test_steps_and_shuffles_follow_each_other(engine):
    sums = pa.schema([("part", pa.int64()), ("sum", pa.int64())])

    def add_up(part, batches):
        yield pa.record_batch([[part], [sum(batch["number"].to_numpy().sum() for batch in batches)]], schema=sums)

    def collect(_, batches):
        return {row["part"]: row["sum"] for batch in batches for row in batch.to_pylist()}

    grouped = numbers(engine, 2, 50).group(lambda batch: batch["number"].to_numpy(), 4).apply(add_up, sums)
    found = grouped.group(lambda batch: batch["part"].to_numpy(), 3).reduce(collect, dict.__or__, 2)
    assert found == {part: sum(range(part, 100, 4)) for part in range(4)}


def test_with_no_rows_every_partition_still_has_its_task(engine):
    def nothing():
        return numbers(engine, 2, 0).group(lambda batch: batch["number"].to_numpy(), 3)

    assert nothing().map(lambda part, batches: (part, sum(map(len, batches)))) == [(0, 0), (1, 0), (2, 0)]
    assert nothing().reduce(lambda _, batches: sum(map(len, batches)), int.__add__, 2) == 0


@pytest.mark.parametrize("error, mistake", [(UserError("no such café: fix it"), True), (KeyError("lost"), False)])
def test_a_tasks_mistake_is_told_from_its_fault(engine, error, mistake):
    def fail(number):
        if number:
            raise error

    with pytest.raises(Exception, match=error.args[0]) as caught:
        engine.map(fail, 2)
    assert mistake_in(caught.value) == (str(error) if mistake else None)


def test_it_knows_the_memory_that_its_tasks_share(engine):
    assert engine.capacity()[:2] == (2, local.machine_memory())


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """With the records in one file, and in three in another order. An id keeps to one file, which says whose it is."""
    folder = tmp_path_factory.mktemp("contract")
    write_posts(folder, RECORDS)
    for part in range(3):
        own = [record for n, record in enumerate(RECORDS[::-1]) if sum((record["id"] or str(n)).encode()) % 3 == part]
        write_jsonl(folder / "shuffled" / f"{part}.jsonl", own)
    return folder


@pytest.fixture(scope="session")
def expected(folder):
    """The output of a command in one process and one partition."""

    def output(name, *command):
        if not (folder / name).exists():
            succeed(
                *command,
                "--input",
                folder / "posts.jsonl",
                "--engine",
                "local",
                "--output",
                folder / name,
                settings=MANY_EDITS,
            )
        assert len(list((folder / name / "posts").iterdir())) == 1
        return folder / name

    return output


@pytest.fixture
def on_engine(spark, engine, folder, tmp_path, monkeypatch):
    """The output of a command on this engine, with two cores, three partitions and the input in another order."""

    def output(*command):
        with monkeypatch.context() as patch:
            use_pool(engine, patch)
            patch.setattr(reading, "_BYTES_PER_TASK", (folder / "posts.jsonl").stat().st_size // 3)
            succeed(
                *command,
                "--input",
                folder / "shuffled",
                *choosing(spark),
                "--output",
                tmp_path / command[0],
                settings=MANY_EDITS,
            )
        assert manifest(tmp_path / command[0])["engine"] == ("spark" if spark else "local")
        return tmp_path / command[0]

    return output


def use_pool(engine, patch):
    """However small its input, a local job gets the two workers that are running already."""
    patch.setattr(local, "local_engine", lambda work, _: nullcontext(replace(engine, work=work)))


def choosing(spark):
    """An active remote session is chosen by itself."""
    return ["--engine", "spark"] if spark and "connect" not in type(spark).__module__ else []


def placeless(run):
    """The results, less what names a record's file and line."""
    found = results(run)
    return found | {"posts": len(found["posts"]), "rejected": len(found["rejected"]), "warnings": None}


@pytest.mark.parametrize("name", TRAINING)
def test_train_and_infer_give_the_same_bytes(spark, folder, expected, on_engine, name):
    train = ["train", *write_dictionary(folder), "--topics", SUBJECTS, "--sweeps", 30, "--parent-column", "parent"]
    reference, run = expected(name, *train, *TRAINING[name]), on_engine(*train, *TRAINING[name])
    assert len(list((run / "doc_topics").iterdir())) == 4 and len(set(theta_bytes(run).values())) > 100
    assert theta_bytes(run) == theta_bytes(reference) and placeless(run) == placeless(reference)
    assert theta_bytes(on_engine("infer", "--run", reference, "--parent-column", "parent")) == theta_bytes(reference)
    facts = manifest(run)
    assert facts["versions"]["spark"][0].isdigit() and "spark" in facts["seconds"]
    if spark:
        assert spark.read.parquet(str(run / "doc_topics")).count() == facts["counts"]["posts"]


def test_link_finds_the_same_links(folder, expected, on_engine):
    link = ["link", *write_dictionary(folder), "--model", "softlink", "--shards", 2]
    link += ["--set", "links.search=approximate"]
    found, reference = (sorted(map(str, rows(run, "links"))) for run in (on_engine(*link), expected("link", *link)))
    assert found == reference and len(found) > 100


def test_tune_gives_the_same_measures(folder, expected, on_engine):
    tune = ["tune", *write_dictionary(folder), "--topics", 3, "--sweeps", 10, "--sample", 250]
    assert manifest(on_engine(*tune))["candidates"] == manifest(expected("tune", *tune))["candidates"]


def test_a_mistake_in_a_task_gets_one_line(spark, engine, tmp_path, monkeypatch):
    use_pool(engine, monkeypatch)
    posts = [{"id": n, "lang": "en", "text": f"rain snow {n}", "pair": "none"} for n in range(shards.MAX_TUPLE + 1)]
    flags = [*write_posts(tmp_path, posts), "--model", "hardlink", "--pair-column", "pair", "--shards", 2]
    line = refusal("train", *flags, *choosing(spark), "--output", tmp_path / "run")
    assert line.endswith("leave --pair-column empty for unpaired posts") and not (tmp_path / "run").exists()


def test_tasks_that_cannot_fit_in_memory_are_refused(spark, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(estimates, "_TASK", local.machine_memory())
    flags = ["--input", folder / "posts.jsonl", *choosing(spark), "--output", tmp_path / "run"]
    line = refusal("train", *flags, settings=MANY_EDITS)
    assert ("on an executor" if spark else "on the workers") in line and "use fewer cores" in line


@pytest.mark.skipif(sys.platform != "linux", reason="needs a path that differs from process to process")
def test_an_output_that_executors_do_not_see_is_refused(spark, folder, tmp_path, monkeypatch):
    if not spark:
        pytest.skip("the local engine has no other machine")
    monkeypatch.chdir(tmp_path)
    flags = ["--input", folder / "posts.jsonl", *choosing(spark), "--output", "/proc/self/cwd/run"]
    assert "executors do not see" in refusal("train", *flags) and not (tmp_path / "run").exists()
