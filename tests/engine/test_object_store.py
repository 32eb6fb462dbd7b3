"""Inputs, dictionaries and outputs on a mock of S3, on loopback."""

import os
import subprocess
import sys

import pytest
from moto.server import ThreadedMotoServer
from pyarrow import fs

from mtm.read.streams import open_text
from mtm.storage import Location, resolve
from tests.commands import manifest, results, succeed
from tests.planted import SUBJECTS, planted_posts, write_dictionary, write_posts


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield "{}:{}".format(*server.get_host_and_port())
    server.stop()


@pytest.mark.parametrize("engine", ["local", pytest.param("spark", marks=pytest.mark.spark)])
def test_a_run_on_s3_equals_a_local_one(endpoint, tmp_path, engine):
    local = [*write_posts(tmp_path, planted_posts()), *write_dictionary(tmp_path)]
    options = ["--topics", str(SUBJECTS), "--sweeps", "15", "--shards", "2"]
    succeed("train", *local, *options, "--output", tmp_path / "local")

    bucket = f"bucket-{engine}"  # the mock's buckets outlive its server

    def uri(path):
        return f"s3://key:12/hidden+@{bucket}/{path}?region=us-east-1&scheme=http&endpoint_override={endpoint}"

    store, _ = resolve(uri("") + "&allow_bucket_creation=true")
    store.create_dir(bucket)
    for name, path in (("posts.jsonl", "in/posts.jsonl"), ("en-es.tsv", "en-es.tsv")):
        fs.copy_files(str(tmp_path / name), f"{bucket}/{path}", destination_filesystem=store)
    remote = ["--input", uri("in"), "--dictionary", f"en-es={uri('en-es.tsv')}", "--output", uri("run")]
    options += ["--master", "local[1]"] if engine == "spark" else []
    command = [sys.executable, "-m", "mtm", "train", *remote, *options]
    done = subprocess.run(command, env=os.environ | {"SPARK_LOCAL_IP": "127.0.0.1"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    for file in store.get_file_info(fs.FileSelector(f"{bucket}/run", recursive=True)):
        if file.is_file:
            (tmp_path / file.path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file.path).write_bytes(store.open_input_file(file.path).read())
    copy = tmp_path / f"{bucket}/run"
    assert {child.name for child in copy.iterdir()} == {child.name for child in (tmp_path / "local").iterdir()}
    assert results(copy) | {"posts": None} == results(tmp_path / "local") | {"posts": None}  # they name their files
    assert "hidden" not in done.stderr + str(manifest(copy))


def test_text_is_read_in_large_requests(endpoint, caplog):
    options = f"region=us-east-1&scheme=http&endpoint_override={endpoint}&allow_bucket_creation=true"
    file, line = Location.of(f"s3://key:secret@text/posts.txt?{options}"), "rain and wind all day\n"
    file.filesystem.create_dir("text")
    file.write_bytes(line.encode() * 400_000)
    with caplog.at_level("INFO", "werkzeug"), open_text(file, "utf-8") as text:
        assert sum(own == line for _, own in text.lines()) == 400_000
    assert 1 <= sum("GET /text/posts.txt" in record.getMessage() for record in caplog.records) <= 3
