"""Can a run tell findings from noise? Real runs on real and shuffled corpora, and under other seeds.

python scripts/benchmarks/bench_trust.py [chance] [events] [seeds]

To shuffle a corpus, what lies between spaces is shuffled among each language's posts. The warnings' rules were chosen
on these corpora, so the tests also check them on made-up ones of other sizes and lengths.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from harness import DATA, corpus_file, muse, trained
from scipy.optimize import linear_sum_assignment
from tabulate import tabulate

from mtm.commands.stability import measure_stability
from mtm.runs.run import Run

SEEDS, REPEATS = (0, 1, 2, 3, 4), 4
LARGE_EVENT = 500  # labelled tweets
CORPORA = {  # each one's file, topics and dictionaries
    "xtopic": (DATA / "social" / "xtopic" / "train.parquet", 25, ("es",)),
    "spanish_news": (DATA / "social" / "spanish_news" / "train.parquet", 25, ()),
    "crisislex_t26": (DATA / "social" / "crisislex_t26" / "train.parquet", 30, ("es", "fr")),
    "wikinews": (DATA / "uneven" / "wikinews.parquet", 10, ("es",)),
    "ted": (corpus_file("ted", "zh", "train_inco"), 25, ()),
}


def settings_of(corpus: str) -> dict[str, Any]:
    file, topics, langs = CORPORA[corpus]
    settings = {"inputs": [str(file)], "topics": topics, "dictionaries": [*map(muse, langs)]}
    return settings | ({"languages": ["en"]} if corpus == "ted" else {})


def posts_of(run: Run) -> pd.DataFrame:
    scores = run.table("doc_topics", ["id", "lang", "top_topic"]).to_pandas()
    return scores.merge(run.table("posts", ["id", "text"]).to_pandas()).set_index("id").sort_index()


def shuffled(posts: pd.DataFrame) -> pd.DataFrame:
    """What lies between spaces is dealt out again within each language, so Japanese keeps its phrases."""
    random, parts = np.random.default_rng(0), []
    for lang, own in posts.groupby("lang"):
        words = own["text"].str.split()
        dealt = np.split(random.permutation(words.explode().dropna().to_numpy()), words.str.len().cumsum().iloc[:-1])
        parts.append(pd.DataFrame({"lang": lang, "text": list(map(" ".join, dealt))}))
    return pd.concat(parts, ignore_index=True)


def verdict(run: Run) -> dict[str, Any]:
    warnings = Counter(topic["warning"] for topic in run.topics())
    listed = ", ".join(f"{name} {count}" for name, count in warnings.most_common() if name)
    return {
        "topics with a warning": f"{warnings.total() - warnings[None]} of {warnings.total()}",
        "which": listed,
        "run warned": any("no better than chance" in warning for warning in run.manifest["warnings"]),
    }


def chance() -> Iterator[dict[str, Any]]:
    for corpus in CORPORA:
        with trained(settings_of(corpus)) as run, tempfile.TemporaryDirectory() as folder:
            yield {"corpus": corpus, "words": "real"} | verdict(run)
            shuffled(posts_of(run)).to_parquet(file := Path(folder, "shuffled.parquet"))
            with trained(settings_of(corpus) | {"inputs": [str(file)]}) as null:
                yield {"corpus": corpus, "words": "shuffled"} | verdict(null)


def events() -> Iterator[dict[str, Any]]:
    labels = pq.read_table(CORPORA["crisislex_t26"][0]).to_pandas().set_index("id")["labels"].explode().dropna()
    large = labels[labels.map(labels.value_counts()) >= LARGE_EVENT]
    for seed in SEEDS:
        with trained(settings_of("crisislex_t26") | {"seed": seed}) as run:
            top, topics = posts_of(run)["top_topic"], run.topics()
            main = top[large.index].groupby(large).agg(lambda own: own.mode().iloc[0])
            warned = {event: warning for event, topic in main.items() if (warning := topics[int(topic)]["warning"])}
            yield {"seed": seed, "large events": len(main), "whose main topic has a warning": warned or "none"}


def seeds() -> Iterator[dict[str, Any]]:
    """Whole runs with `auto` under each seed. What `--stability` says of the first must agree with them."""
    tops, recurrence = {}, []
    for seed in SEEDS:
        with trained(settings_of("spanish_news") | {"seed": seed, "dictionaries": ["auto"]}) as run:
            tops[seed], found = posts_of(run)["top_topic"], measure_stability(run, REPEATS)
            for topic, row in zip(run.topics(), found["topics"], strict=True):
                recurrence.append(row | {"seed": seed, "warned": bool(topic["warning"])})
            yield {"figure": f"seed {seed}: posts kept, by --stability {REPEATS}", "value": found["kept"]}
    kept = {}
    for one, other in combinations(SEEDS, 2):
        crossed = pd.crosstab(tops[one], tops[other]).to_numpy()
        kept[one, other] = crossed[linear_sum_assignment(crossed, maximize=True)].sum() / crossed.sum()
        yield {"figure": f"posts kept between runs with seeds {one} and {other}", "value": kept[one, other]}
    yield {"figure": "their mean", "value": mean(kept.values())}
    for (seed, warned), own in pd.DataFrame(recurrence).groupby(["seed", "warned"]):
        which = f"seed {seed}: {len(own)} topics {'with' if warned else 'without'} a warning"
        yield {"figure": f"{which} recur", "value": own["recurs"].mean(), "posts that stay": own["kept"].mean()}


def main() -> None:
    parts = {part.__name__: part for part in (chance, events, seeds)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"default: all of {list(parts)}")
    for name in parser.parse_args().parts or parts:
        print(tabulate(list(parts[name]()), "keys", "github", floatfmt=".3f"), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
