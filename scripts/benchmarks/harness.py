"""What the benchmarks and the papers' rerun share: real runs, and the shared corpora."""

import argparse
import json
import runpy
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from tabulate import tabulate

from mtm.cache_folder import cache_folder
from mtm.commands.train import train
from mtm.config import resolve_config
from mtm.runs.run import Run
from mtm.summarise.doc_topics import theta_columns

SHARED = Path(__file__).resolve().parents[3] / "shared"
DATA = SHARED / "data"
# With these settings the fitted tokens follow from the posts alone, so a peer can be given the same.
SAME_TOKENS = {"documents.max_flood_share": 1, "input.clean_text": False}


def corpus_file(corpus: str, lang: str, split: str) -> Path:
    return DATA / "corpora" / corpus / f"en-{lang}_{split}.parquet"


def muse(lang: str) -> str:
    return f"en-{lang}={DATA / 'dictionaries' / f'en-{lang}.tsv'}"


def english_ted() -> pa.Table:
    file = corpus_file("ted", "zh", "train_inco")
    return pq.read_table(file, columns=["lang", "text"], filters=[("lang", "=", "en")])


def tweets() -> pa.Table:
    """The English and Spanish tweets of the sets that have a language column and no code-switching."""
    names = ("crisislex_t6", "mozetic", "semeval_emoji", "spanish_informal", "spanish_news", "umsab", "xtopic")
    files = [DATA / "social" / name / f"{split}.parquet" for name in names for split in ("train", "test")]
    wanted = [("lang", "in", ["en", "es"])]
    return pa.concat_tables(pq.read_table(file, columns=["lang", "text"], filters=wanted) for file in files)


def forget_word_vectors() -> None:
    """So that the next run encodes its words, as a machine's first does."""
    for file in cache_folder().glob("arrays/word-vectors-*"):
        file.unlink()


@contextmanager
def trained(settings: Mapping[str, Any], master: str | None = None) -> Iterator[Run]:
    """A run with these dotted settings, in a folder that is removed afterwards. A `master` means Spark."""
    with tempfile.TemporaryDirectory() as folder:
        train(resolve_config(settings, {"output": folder}), master=master)
        yield Run.open(folder)


@cache
def score_tool() -> dict[str, Any]:
    return runpy.run_path(str(SHARED / "tools" / "score.py"))


def vector_sides(run: Run, file: Path) -> list[Any]:
    """A corpus file's documents and their vectors, as the tool takes them."""
    posts = pq.read_table(file, columns=["id", "lang", "text"]).to_pydict()
    scores = run.model.score(run.model.analyse(posts["text"], posts["lang"])["words"], posts["text"])
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(pa.table({"id": posts["id"]} | theta_columns(scores.theta, scores.tokens > 0)), f"{folder}/t")
        return score_tool()["sides"](str(file), f"{folder}/t")


def transfer_scores(run: Run, files: Mapping[str, Path]) -> dict[str, float]:
    """`f1` and `mrr` by the shared tools/score.py. `files` has `train`, `test` and perhaps `reference`."""
    tool, sides = score_tool(), {name: vector_sides(run, file) for name, file in files.items()}
    result = {"f1": tool["transfer_f1"](sides["train"], sides["test"])}
    return result | {"mrr": tool["retrieval_mrr"](sides["reference"])} if "reference" in sides else result


def run_experiments(about: str | None, *experiments: Callable[[Path], Iterable[dict[str, Any]]]) -> None:
    """Print a table for each one that the command line names. Each is given a folder for its runs."""
    by_name = {experiment.__name__: experiment for experiment in experiments}
    parser = argparse.ArgumentParser(description=about, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("experiments", nargs="+", choices=by_name)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="runs that are found here are not trained again")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := args.keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        for name in args.experiments:
            print(tabulate(by_name[name](folder), "keys", "github", floatfmt=".3f"), end="\n\n", flush=True)


class Results:
    """Figures kept in a JSON Lines file, so that an interrupted script goes on where it stopped."""

    def __init__(self, file: Path) -> None:
        self.file = file
        file.parent.mkdir(parents=True, exist_ok=True)
        self.rows = [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []

    def find(self, **key: Any) -> list[dict[str, Any]]:
        return [row for row in self.rows if all(row.get(name) == value for name, value in key.items())]

    def add(self, **row: Any) -> None:
        self.rows.append(row)
        with self.file.open("a") as file:
            print(json.dumps(row), file=file)
