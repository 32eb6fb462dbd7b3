"""Running mtm as a user does, but in this process, and reading what it wrote."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.parquet as pq

from mtm.cli.main import INTERRUPTED, main
from mtm.runs.contents import describe_files
from mtm.runs.schemas import TABLES
from mtm.storage.location import Location

# Each run was written by its release, but `0.2.0-curated` by 0.4.0. They are never written again.
RELEASED = Path(__file__).parent / "runs/released"
RELEASED_RUNS = sorted(file.parent for file in RELEASED.glob("*/run.json"))  # all of `planted_posts`
FORMAT_1_RUNS = [run for run in RELEASED_RUNS if run.name.startswith(("0.2.0", "0.4.0"))]


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


def mtm(*args, settings=None):
    assignments = [part for key, value in (settings or {}).items() for part in ("--set", f"{key}={value}")]
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        code = main([*map(str, args), *assignments])
    if code == INTERRUPTED:  # stop the tests too
        raise KeyboardInterrupt
    return Outcome(code, out.buffer.getvalue().decode(), err.getvalue())


def succeed(*args, settings=None):
    outcome = mtm(*args, settings=settings)
    assert outcome.code == 0, outcome.err
    return outcome


def refusal(*args, settings=None):
    """The one line with which a command fails."""
    outcome = mtm(*args, settings=settings)
    *progress, last = outcome.err.splitlines()
    assert outcome.code == 2 and not outcome.out
    assert last.startswith("mtm: error: ")
    assert not any("error" in line or "Traceback" in line for line in progress)
    return last


def write_jsonl(file, records):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), encoding="utf-8")
    return file


def manifest(folder):
    return json.loads((folder / "run.json").read_bytes())


def relist(folder):
    """Make `run.json` agree with the files, once a test has rewritten one."""
    (folder / "run.json").write_text(json.dumps(manifest(folder) | describe_files(Location.of(folder))))


def rows(folder, table):
    return pq.read_table(folder / table).to_pylist()


def by_id(folder, table):
    found = rows(folder, table)
    indexed = {row["id"]: row for row in found}
    assert len(indexed) == len(found)
    return indexed


def theta_bytes(folder):
    return {
        id: row["theta"] and np.array(row["theta"], np.float32).tobytes()
        for id, row in by_id(folder, "doc_topics").items()
    }


def snapshot(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def results(folder):
    """All of a run that does not depend on when it ran, or on how many files its tables have."""
    tables = {name: sorted(map(str, rows(folder, name))) for name in TABLES if (folder / name).exists()}
    facts = manifest(folder)
    same = ("counts", "languages", "likelihood", "annealing_steps", "model_checksums", "warnings", "link_search")
    return tables | {key: facts[key] for key in same}
