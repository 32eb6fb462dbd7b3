"""The curves and tables of the rerun of Peng et al. Figures are means over seeds."""

from pathlib import Path
from statistics import mean
from typing import Any

from matplotlib.figure import Figure
from tabulate import tabulate

Rows = list[dict[str, Any]]
GROUPS = ("monolingual", "mixed")
STYLES = {
    "LDA": ("#d55e00", "s--"),
    "LDA-bg": ("#d55e00", "s-"),
    "csLDA": ("#0072b2", "o--"),
    "csLDA-bg": ("#0072b2", "o-"),
    "csLDA-bg with LID": ("#009e73", "^-"),
}


def distinct(rows: Rows, name: str) -> list[Any]:
    return list(dict.fromkeys(row[name] for row in rows))


def curve(rows: Rows, corpus: str, variant: str, group: str) -> dict[int, float]:
    """Perplexity by the number of topics."""
    own = [row for row in rows if row["corpus"] == corpus and row["runs"][variant][group] is not None]
    return {
        topics: mean(row["runs"][variant][group] for row in own if row["topics"] == topics)
        for topics in sorted(distinct(own, "topics"))
    }


def draw_curves(rows: Rows, file: Path) -> None:
    corpora = distinct(rows, "corpus")
    figure = Figure(figsize=(3.2 * len(corpora), 5.4), layout="constrained")
    grid = figure.subplots(len(GROUPS), len(corpora), sharex=True, squeeze=False)
    for group, panels in zip(GROUPS, grid, strict=True):
        for corpus, axes in zip(corpora, panels, strict=True):
            for variant, (colour, style) in STYLES.items():
                points = curve(rows, corpus, variant, group)
                axes.plot(list(points), list(points.values()), style, color=colour, label=variant, markersize=4)
            axes.set_title(f"{corpus}, {group}", fontsize=10)
            axes.set_xticks(distinct(rows, "topics"))
            axes.spines[["top", "right"]].set_visible(False)
        panels[0].set_ylabel("perplexity")
    figure.supxlabel("topics (LDA has twice as many)", fontsize=10)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=5, frameon=False)
    file.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(file, dpi=90)


def tables(perplexities: Rows, alignments: Rows) -> str:
    parts = (_perplexity_table(perplexities), _alignment_table(alignments), _language_table(alignments))
    return "\n\n".join(tabulate(part, "keys", "github", floatfmt=".3f") for part in parts if part)


def _perplexity_table(rows: Rows) -> Rows:
    """At the largest number of topics, as in the paper."""
    return [
        {"model": variant}
        | {
            f"{corpus}, {group}": round(points[max(points)])
            for corpus in distinct(rows, "corpus")
            for group in GROUPS
            if (points := curve(rows, corpus, variant, group))
        }
        for variant in (STYLES if rows else ())
    ]


def _alignment_table(rows: Rows) -> Rows:
    """Best matches of aligned topics, summed over seeds."""
    table: dict[str, dict[str, Any]] = {model: {"model": model} for model in distinct(rows, "model")}
    for corpus, model in dict.fromkeys((row["corpus"], row["model"]) for row in rows):
        own = [row for row in rows if (row["corpus"], row["model"]) == (corpus, model)]
        table[model][corpus] = " of ".join(str(sum(row[name] for row in own)) for name in ("best_matches", "aligned"))
    return list(table.values())


def _language_table(rows: Rows) -> Rows:
    default = [row for row in rows if row["model"] == "adaptive"]
    return [
        {"corpus": corpus}
        | {
            f"{name}, {source}": mean(row["word_languages"][source][name] for row in default if row["corpus"] == corpus)
            for name in ("accuracy_in_mixed_posts", "mixed_f1")
            for source in ("tokens", "tagger")
        }
        for corpus in distinct(default, "corpus")
    ]
