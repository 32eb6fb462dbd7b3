"""Is what a run says of subjects and languages true? Real runs on labelled corpora, by the shared tools/truth.py.

python scripts/benchmarks/bench_truth.py [MODEL...] [--corpora NAME...] [--python PYTHON_WITH_BERTOPIC]

Runs get no times, since a disaster's dates would give it away. `unseen` is the share of a corpus's labelled test tweets
that get a topic, and `chatter` the share of semeval_emoji's that get none. `disasters` is crisislex_t6's labelled
tweets alone; its other half is chatter, whose subjects get topics too. In the table by tenths of `confidence`, a post
is right if it has its topic's commonest label, and an unlabelled one is wrong.
"""

import argparse
import runpy
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import pyarrow.parquet as pq
from harness import DATA, SHARED, Results, muse, trained
from tabulate import tabulate

from mtm.config import Config
from mtm.runs.run import Run
from mtm.summarise.doc_topics import score_texts

SEEDS = (1, 2, 3)
MEASURES = ("nmi", "precision", "f1", "told", "claims", "purity", "coverage", "no_topic", "unseen", "chatter")
CORPORA = {  # each one's file, topics and MUSE dictionaries
    "crisislex_t26": (DATA / "social" / "crisislex_t26" / "train.parquet", 30, ("es", "fr")),
    "massive": (DATA / "uneven" / "massive.parquet", 15, ("es", "zh")),
    "wikinews": (DATA / "uneven" / "wikinews.parquet", 10, ("es",)),
}
ACROSS = {"xstance": (DATA / "subjects" / "xstance.parquet", 106, ()), **CORPORA}
IN_ONE = {
    name: (DATA / "subjects" / f"{name}.parquet", topics, ())
    for name, topics in {"tweet89": 89, "googlenews_t": 152, "stackoverflow": 20, "clinc150": 150}.items()
}
AMONG_CHATTER = dict.fromkeys(
    ("crisislex_t6", "disasters"), (DATA / "social" / "crisislex_t6" / "train.parquet", 25, ())
)
EVERY = ACROSS | IN_ONE | AMONG_CHATTER
MODELS = {  # each one's settings and corpora
    "auto": ({"dictionaries": ["auto"]}, EVERY),
    "auto, 16 shards": ({"dictionaries": ["auto"], "shards": 16}, ACROSS),
    "MUSE": ({}, CORPORA),
    "no dictionary": ({"dictionaries": []}, CORPORA | IN_ONE),
    "joint": ({"model": "joint"}, CORPORA),
    "pooled lda": ({"model": "lda", "vocabulary.pool_languages": True, "dictionaries": []}, ACROSS | IN_ONE),
    "BERTopic": ({}, ACROSS | IN_ONE),
}
TRUTH = runpy.run_path(str(SHARED / "tools" / "truth.py"))


def labelled(file: Path) -> Any:
    return pq.read_table(file, filters=pc.list_value_length(pc.field("labels")) > 0)


def placed_share(run: Run, posts: Any) -> float:
    scores = score_texts(run.model, posts["text"].to_pylist(), posts["lang"].to_pylist(), clean_text=True)
    return 1 - scores["top_topic"].null_count / len(scores)


def accuracy_by_confidence(run: Run, file: Path) -> list[float]:
    posts = run.table("doc_topics", ["id", "top_topic", "confidence"]).drop_null().to_pandas().set_index("id")
    posts["label"] = pd.read_parquet(file).set_index("id")["labels"].map(lambda own: next(iter(own), ""))
    commonest = posts.groupby("top_topic")["label"].transform(lambda own: own.mode().iloc[0])
    is_right = (posts["label"] == commonest) & (commonest != "")
    return is_right.groupby(pd.qcut(posts["confidence"].rank(method="first"), 10), observed=True).mean().tolist()


def measure(model: str, corpus: str, seed: int, folder: Path) -> dict[str, Any]:
    source, topics, langs = EVERY[corpus]
    if (file := folder / "posts.parquet" if corpus == "disasters" else source) != source:
        pq.write_table(labelled(source), file)
    settings = {"inputs": [str(file)], "topics": topics, "dictionaries": [*map(muse, langs)], "seed": seed}
    with trained(settings | {"input.created_at_column": ""} | MODELS[model][0]) as run:
        statuses = run.manifest["posts_by_status"]
        found = TRUTH["judge_run"](file, run.folder) | {
            "no_topic": statuses.get("no_topic", 0) / sum(statuses.values())
        }
        if model == "auto" and source.name == "train.parquet":
            found["unseen"] = placed_share(run, labelled(source.with_name("test.parquet")))
            found["chatter"] = 1 - placed_share(run, pq.read_table(DATA / "social" / "semeval_emoji" / "test.parquet"))
        return found | {"tenths": accuracy_by_confidence(run, file)}


def bertopic(python: str, corpus: str, seed: int, folder: Path, *vectors: Path) -> dict[str, Any]:
    """It finds no languages, so its posts are judged by those that mtm gives them."""
    file, topics, _ = EVERY[corpus]
    peer = Path(__file__).with_name("bertopic_peer.py"), Config().translations.encoder, file, topics, seed
    subprocess.run([python, *map(str, (*peer, folder / "top.npy", *vectors))], check=True)
    return judge_peer(file, np.load(folder / "top.npy"))


def judge_peer(file: Path, topics: np.ndarray) -> dict[str, Any]:
    with trained({"inputs": [str(file)], "topics": 2}) as run:
        langs = dict(zip(*run.table("doc_topics", ["id", "lang"]).to_pydict().values(), strict=True))
    posts = zip(topics, pq.read_table(file).to_pylist(), strict=True)
    judged = [(top, langs[post["id"]] or "", post["labels"][0]) for top, post in posts if post["labels"]]
    return TRUTH["judge"](*zip(*judged, strict=True))


def show(results: Results) -> None:
    table, tenths = [], []
    groups = {name: [name] for name in EVERY} | {"mean across languages": [*ACROSS], "mean in one language": [*IN_ONE]}
    for model in MODELS:
        for title, corpora in groups.items():
            if all(found := [results.find(model=model, corpus=corpus) for corpus in corpora]):
                rows = [row for own in found for row in own]
                means = (
                    mean(own) if (own := [row[name] for row in rows if name in row]) else None for name in MEASURES
                )
                table.append([model, title, len(rows), *means])
                tenths += [[title, *np.mean([row["tenths"] for row in rows], axis=0)]] if model == "auto" else []
    print(tabulate(table, ["model", "corpus", "runs", *MEASURES], "github", floatfmt=".3f"), end="\n\n")
    print(tabulate(tenths, ["accuracy by tenths of confidence", *range(1, 11)], "github", floatfmt=".2f"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", help=f"default: all of {list(MODELS)}")
    parser.add_argument("--corpora", nargs="+", choices=EVERY, default=list(EVERY))
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS)
    parser.add_argument("--python", default=sys.executable, help="one that has bertopic")
    parser.add_argument("--results", type=Path, default=Path("out/truth.jsonl"), help="figures found here are kept")
    args = parser.parse_args()
    results = Results(args.results)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for model in args.models or MODELS:
            for corpus, seed in product((own for own in args.corpora if own in MODELS[model][1]), args.seeds):
                if results.find(model=model, corpus=corpus, seed=seed):
                    continue
                if model == "BERTopic":
                    found = bertopic(args.python, corpus, seed, folder, folder / f"{corpus}.npy")
                else:
                    found = measure(model, corpus, seed, folder)
                results.add(model=model, corpus=corpus, seed=seed, **found)
    show(results)


if __name__ == "__main__":
    main()
