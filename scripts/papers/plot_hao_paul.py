"""The plots and the table of the Hao & Paul rerun."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from harness import Results
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rerun_hao_paul import (
    CORPORA,
    MODELS,
    SCHEDULES,
    SCOPES,
    SHARES,
    SPLITS,
    THRESHOLDS,
    Scale,
    Trial,
    focusing_bases,
    schedule,
)
from tabulate import tabulate

MEASURES = {"cnpmi": "CNPMI", "f1": "F1", "f1_tuned": "F1, tuned"}
SPLIT_NAMES = {"inco": "incomparable", "paco": "partly comparable"}
COLOURS = dict(zip(MODELS, ("#999999", "#e69f00", "#0072b2", "#009e73"), strict=True))
SCOPE_STYLES = {"document": "-o", "corpus": "--s"}
SCHEDULE_STYLES = {"fixed": ("#d55e00", ":"), "adaptive": ("#cc79a7", "-.")}


class Scores:
    """A setting's results over the seeds asked for. Any that are missing make it NaN, which is not drawn."""

    def __init__(self, results: Results, scale: Scale) -> None:
        self.results, self.scale = results, scale

    def of_seed(self, trial: Trial, measure: str, seed: int) -> list[float]:
        found = (self.results.find(**trial._asdict(), **self.scale.key, lang=lang, seed=seed) for lang in CORPORA)
        return [rows[0][measure] if rows else np.nan for rows in found]

    def by_language(self, trial: Trial, measure: str) -> np.ndarray:
        return np.mean([self.of_seed(trial, measure, seed) for seed in range(self.scale.seeds)], axis=0)

    def mean(self, trial: Trial, measure: str) -> float:
        return float(self.by_language(trial, measure).mean())


def draw_all(results: Results, folder: Path, scale: Scale) -> None:
    scores = Scores(results, scale)
    folder.mkdir(parents=True, exist_ok=True)
    _save(folder / "hao-paul-models.png", lambda axes, measure: _models(axes, measure, scores))
    _save(folder / "hao-paul-dictionary.png", lambda axes, measure: _dictionary(axes, measure, scores))
    for base in focusing_bases(scale):
        name = "hao-paul-focusing" + ("" if base == Trial() else f"-{base.model}-{base.split}")
        _save(folder / f"{name}.png", lambda axes, measure, base=base: _focusing(axes, measure, scores, base))
    print(_table(scores), _noise(scores), sep="\n\n")


def _save(file: Path, draw: Callable[[Axes, str], None]) -> None:
    figure = Figure(figsize=(9, 3), layout="constrained")
    for axes, (measure, title) in zip(figure.subplots(1, len(MEASURES)), MEASURES.items(), strict=True):
        draw(axes, measure)
        axes.set_title(title)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(file, dpi=90)


def _models(axes: Axes, measure: str, scores: Scores) -> None:
    for place, model in enumerate(MODELS):
        heights = [scores.mean(Trial(model, split), measure) for split in SPLITS]
        axes.bar(np.arange(len(SPLITS)) + (place - 1.5) * 0.2, heights, 0.18, label=model, color=COLOURS[model])
    axes.set_xticks(range(len(SPLITS)), [SPLIT_NAMES[split] for split in SPLITS])


def _dictionary(axes: Axes, measure: str, scores: Scores) -> None:
    percents = [round(100 * share) for share in SHARES]
    for model in ("voclink", "softlink"):
        values = [scores.mean(Trial(model, share=share), measure) for share in SHARES]
        axes.plot(percents, values, "-o", label=model, color=COLOURS[model])
    axes.axhline(scores.mean(Trial("hardlink"), measure), label="no bridge", color=COLOURS["hardlink"], linestyle=":")
    axes.set(xticks=percents, xlabel="share of the dictionary, %")


def _focusing(axes: Axes, measure: str, scores: Scores, base: Trial) -> None:
    for scope, colour in zip(SCOPES, (COLOURS[base.model], "#56b4e9"), strict=True):
        values = [scores.mean(base.focused(threshold, scope), measure) for threshold in THRESHOLDS]
        axes.plot(THRESHOLDS, values, SCOPE_STYLES[scope], label=f"{scope}-wise threshold", color=colour)
    for anneal in SCHEDULES:
        colour, style = SCHEDULE_STYLES[anneal]
        value = scores.mean(base._replace(anneal=anneal), measure)
        axes.axhline(value, label=f"{anneal} schedule", color=colour, linestyle=style)
    axes.set(xticks=THRESHOLDS, xlabel="focal threshold")


def _table(scores: Scores) -> str:
    rows = [
        [*trial, *(_spelled(scores.by_language(trial, measure)) for measure in MEASURES)]
        for trial in dict.fromkeys(trial for trial, _, _ in schedule(scores.scale))
    ]
    return tabulate(rows, [*Trial._fields, *(f"{title} ({' '.join(CORPORA)})" for title in MEASURES.values())])


def _noise(scores: Scores) -> str:
    seeds = sorted({seed for trial, _, seed in schedule(scores.scale) if trial == Trial()})
    runs: Mapping[str, np.ndarray] = {
        title: np.array([scores.of_seed(Trial(), measure, seed) for seed in seeds])
        for measure, title in MEASURES.items()
    }
    rows = [
        [title, np.sqrt(values.var(axis=0, ddof=1).mean()), " ".join(f"{mean:.3f}" for mean in values.mean(axis=1))]
        for title, values in runs.items()
    ]
    return tabulate(rows, ["softlink", "deviation between seeds, in one language", "mean by seed"], floatfmt=".3f")


def _spelled(values: Sequence[float] | np.ndarray) -> str:
    return f"{np.mean(values):.3f} ({' '.join(f'{value:.3f}' for value in values)})"
