"""How time, memory and disk grow with the posts and the sweeps. Run it on an idle machine with two cores or more.

python scripts/benchmarks/bench_scale.py links   mtm link on 200,000 and 1.6 million generated posts
python scripts/benchmarks/bench_scale.py train   the default model on 3 and 30 million, or on --posts N...
python scripts/benchmarks/bench_scale.py rare    NMI of the uneven corpora's posts among a million others
python scripts/benchmarks/bench_scale.py long    5,000 sweeps; and a run that is killed at 70% and resumed

With --released CHECKOUT, `train` (on the first size) and `rare` run that release too.

`train` and `rare` fit 100 topics to the posts of large_corpus.py, which have eight tokens on average. Memory is each
process's high-water mark, as Linux records it. The times of `links` leave out the start of Spark and the dictionary.
"""

import argparse
import runpy
import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from bench_truth import CORPORA
from harness import SHARED, muse
from large_corpus import write_corpus
from tabulate import tabulate
from watched import Watched, watch

START_UP = ("spark", "dictionaries")


def job(command: str, folder: Path, posts: int, cores: int = 2) -> list[Any]:
    corpus = folder / "corpora" / f"posts-{posts}"
    if not corpus.exists():
        write_corpus(corpus, posts)
    return [command, "--input", corpus, "--dictionary", muse("es"), "--master", f"local[{cores}]"]


def show(rows: list[dict[str, Any]]) -> None:
    """A column for each row."""
    table = [[name, *(row.get(name) for row in rows)] for name in rows[-1]]
    print(tabulate(table, tablefmt="github", disable_numparse=True), end="\n\n", flush=True)


def figures(run: Watched) -> dict[str, Any]:
    facts = run.manifest
    seconds = {stage: time for stage, time in facts["seconds"].items() if stage not in START_UP}
    return {
        **{name: f"{facts['counts'][name]:,}" for name in ("posts", "tokens", "words", "links")},
        "shards": facts["config"]["shards"],
        **{f"link search: {name}": value for name, value in facts["link_search"].items()},
        **{f"{stage}, s": round(time, 1) for stage, time in seconds.items()},
        "sweeps": facts["config"]["sweeps"],
        "the whole command, s": round(run.seconds),
        "all but start-up, s": round(sum(seconds.values()), 1),
        **{f"peak {name}, MB": run.peak(name) for name in ("driver", "jvm", "worker", "disk", "global counts")},
        **{f"estimated {name}, MB": size for name, size in facts.get("estimated_megabytes", {}).items()},
    }


def sweeps_a_second(sweeps: list[tuple[int, float]]) -> float:
    return (sweeps[-1][0] - sweeps[0][0]) / (sweeps[-1][1] - sweeps[0][1])


def links(folder: Path) -> None:
    show([figures(watch(job("link", folder, posts), folder / f"links-{posts}")) for posts in (200_000, 1_600_000)])


def train(folder: Path, sizes: list[int], released: Path | None) -> None:
    rows = []
    for posts, checkout in [(sizes[0], released)] * bool(released) + [(posts, None) for posts in sizes]:
        run = watch([*job("train", folder, posts), "--topics", 100], folder / "run", checkout=checkout)
        rows.append({"release": checkout.name if checkout else "this"} | figures(run))
        show(rows)
        shutil.rmtree(run.output)


def rare(folder: Path, released: Path | None) -> None:
    judge = runpy.run_path(str(SHARED / "tools" / "truth.py"))["judge_run"]
    flags = [*job("train", folder, 1_000_000), "--topics", 100, "--languages", "en,es,fr,it,zh"]
    flags += ["--dictionary", muse("fr"), "--dictionary", muse("zh")]
    for name, (file, *_) in CORPORA.items():
        posts = pq.read_table(file, columns=["id", "lang", "text", "labels"])
        ids = pc.binary_join_element_wise(name, posts["id"].cast(pa.string()), ":")
        pq.write_table(posts.set_column(0, "id", ids), folder / f"{name}.parquet")
        flags += ["--input", folder / f"{name}.parquet"]
    rows = []
    for checkout in [released] * bool(released) + [None]:
        run = watch([*flags, "--overwrite"], folder / "run", checkout=checkout)
        scores = {name: judge(folder / f"{name}.parquet", run.output)["nmi"] for name in CORPORA}
        rows.append({"release": checkout.name if checkout else "this"} | scores)
    show(rows)


def long(folder: Path, sweeps: int) -> None:
    flags = [*job("train", folder, 50_000), "--model", "joint", "--shards", 2, "--sweeps", sweeps, "--resume"]
    whole, rows = watch(flags, folder / "whole"), []
    for first in range(0, sweeps, sweeps // 5):
        within = range(first + 1, first + sweeps // 5)
        samples = [sample for sample in whole.samples if sample["sweep"] in within]
        sizes = {name: np.median([sample[name] for sample in samples]) for name in ("driver", "jvm", "worker", "disk")}
        pace = sweeps_a_second([logged for logged in whole.sweeps if logged[0] in within])
        rows.append({"from sweep": first, "ms a sweep": f"{1000 / pace:.1f}"})
        rows[-1] |= {f"{name}, MB": round(size) for name, size in sizes.items()}
    show(rows)
    seconds = whole.manifest["seconds"]
    print(f"{whole.seconds:.0f} s in all, of which checkpoints are {seconds['checkpoints'] / whole.seconds:.1%}")
    killed = watch(flags, folder / "killed", lambda run: run.lines[-1].get("sweep", 0) >= 0.7 * sweeps)
    resumed = watch(flags, folder / "killed")
    same = resumed.manifest["model_checksums"] == whole.manifest["model_checksums"]
    print(f"killed at sweep {killed.sweeps[-1][0]}, resuming took {resumed.seconds / whole.seconds:.0%}; same: {same}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("experiment", choices=("links", "train", "rare", "long"))
    parser.add_argument("--posts", type=int, nargs="+", default=[3_000_000, 30_000_000])
    parser.add_argument("--released", type=Path, help="a checkout of another release")
    parser.add_argument("--corpora", type=Path, help="a folder in which generated posts are kept for the next time")
    parser.add_argument("--sweeps", type=int, default=5000, help="of the long run")
    args = parser.parse_args()
    experiments = {
        "links": links,
        "train": partial(train, sizes=args.posts, released=args.released),
        "rare": partial(rare, released=args.released),
        "long": partial(long, sweeps=args.sweeps),
    }
    with tempfile.TemporaryDirectory() as folder:
        if args.corpora:
            args.corpora.mkdir(parents=True, exist_ok=True)
            Path(folder, "corpora").symlink_to(args.corpora.resolve())
        experiments[args.experiment](Path(folder))


if __name__ == "__main__":
    main()
