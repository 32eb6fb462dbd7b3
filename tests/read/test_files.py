import pickle
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mtm.config.input import InputSettings
from mtm.errors import UserError
from mtm.read import posts
from mtm.read.posts import plan_splits, read_split

SETTINGS = InputSettings()
DATA = ["_handle.jsonl", "a.jsonl", "b[1].jsonl", "deep/er/c.txt"]
NOT_DATA = ["_SUCCESS", ".a.jsonl.crc", "a.jsonl.md5", "SHA256SUMS", "README.md", "_temporary/d", ".git/config"]


@pytest.fixture
def planned(write, tmp_path, monkeypatch):
    for name in DATA:
        write([{"text": "rain"}], name)
    for name in NOT_DATA:
        write("no posts here", name)
    monkeypatch.chdir(tmp_path)
    return lambda *inputs: [str(Path(split.file).relative_to(tmp_path)) for split in plan_splits(inputs, SETTINGS)]


def test_folders_globs_and_uris(planned, tmp_path):
    assert planned(".") == planned("*") == planned("**") == planned(tmp_path.as_uri()) == DATA
    assert planned("deep/", "?.jsonl", "./a.jsonl") == ["a.jsonl", "deep/er/c.txt"]
    assert planned("**/*.txt") == planned(f"{tmp_path.as_uri()}/*/er/[bc].txt") == ["deep/er/c.txt"]
    assert planned("b[1].jsonl") == ["b[1].jsonl"]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("nowhere", "does not exist"), ("*.csv", "no data files match"), ("empty", "no data files in"), ("", "is empty")],
)
def test_nothing_to_read(planned, write, pattern, message):
    write("", "empty/_SUCCESS")
    with pytest.raises(UserError, match=message):
        planned("a.jsonl", pattern)


def test_partition_folders_are_columns(write, read_path, tmp_path):
    write([{"text": "lluvia"}], "lang=es/day=2024%2F01/part-0")
    [post], _ = read_path(tmp_path, keep_columns=("day",))
    assert (post.lang, post.kept) == ("es", ["2024/01"])


def test_a_wrong_file_that_planning_did_not_open_is_rejected(write, read_path, tmp_path, monkeypatch):
    monkeypatch.setattr(posts, "MAX_CHECKED_FILES", 1)
    for name, column in zip("abc", ["text", "body", "text"], strict=True):
        write([{column: "rain"}], name)
    found, [reject] = read_path(tmp_path)
    assert len(found) == 2
    assert "whole file" in reject.reason and "no column 'text'" in reject.reason


def test_big_parquet_files_split_by_row_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(posts, "SPLIT_BYTES", 1000)
    pq.write_table(pa.table({"text": [f"post {n}" for n in range(1000)]}), tmp_path / "t", row_group_size=70)
    splits = pickle.loads(pickle.dumps(plan_splits([str(tmp_path)], SETTINGS)))
    found = [(post.position, post.text) for split in splits for post in read_split(split, SETTINGS)]
    assert 2 < len(splits) < 15
    assert 0 < sum(split.size for split in splits) < (tmp_path / "t").stat().st_size
    assert found == [(n + 1, f"post {n}") for n in range(1000)]
