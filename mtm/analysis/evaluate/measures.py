"""All the measures that a run and the given data allow, as plain values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mtm.analysis.evaluate.classification import FOLDS, commonest_labels, labelled_by_language, transfer_f1
from mtm.analysis.evaluate.coherence import cnpmi_by_topic, diversity, npmi_by_topic
from mtm.analysis.evaluate.concepts import dictionary_concepts, language_scores
from mtm.analysis.evaluate.own_posts import own_posts
from mtm.analysis.evaluate.retrieval import retrieval_mrr
from mtm.analysis.evaluate.sample import Sample, read_sample
from mtm.config import Config
from mtm.errors import UserError
from mtm.progress import log
from mtm.runs.run import Run


@dataclass
class Evaluation:
    """Each `add_` method puts measures in `measures`, or in `skipped` with the reason."""

    run: Run
    config: Config
    measures: dict[str, dict[str, Any]] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    posts: dict[str, dict[str, int]] = field(default_factory=dict)

    def add_coherence(self, reference_paths: Sequence[str]) -> None:
        model = self.run.model
        reference = self._read("reference", reference_paths) if reference_paths else own_posts(self.run)
        if reference_paths and reference and self.config.input.pair_column:
            self._add_parallel(reference)
        else:
            self.skipped |= dict.fromkeys(("cnpmi", "mrr"), "needs --reference and --pair-column")
        if reference is None:
            self.skipped["npmi"] = "the run kept no text, so it needs --reference"
        else:
            corpus = "reference" if reference_paths else "run"
            self._add_by_topic("npmi", npmi_by_topic(model, reference), "no topic has two words", corpus=corpus)
        self._add("diversity", diversity(model), "the run has no words")

    def add_language_score(self) -> None:
        model, sources = self.run.model, self.config.dictionary_sources
        if len(model.vocabulary.languages) < 2:
            self.skipped["language_identification"] = "needs a run with vocabularies in two languages"
            return
        encoding = self.config.input.dictionary_encoding
        concepts = dictionary_concepts(model, sources, encoding) if sources else model.translations
        why = "the dictionary has too few of the run's words" if sources else "needs --dictionary"
        self._add("language_identification", language_scores(model, concepts), why, concepts=len(concepts))

    def add_classification(self, train_paths: Sequence[str], test_paths: Sequence[str], column: str | None) -> None:
        if not train_paths:
            self.skipped["f1"] = "needs --train, --test and --label-column"
        if not test_paths:
            self.skipped["f1_tuned"] = "needs --test and --label-column"
            return
        model, test = self.run.model, self._read("test", test_paths, column)
        if len(labels := commonest_labels(model, test)) < 2:
            raise UserError(f"the column {column!r} of --test has fewer than two labels: check --label-column")
        tested = labelled_by_language(model, test, labels)
        self.posts["test"]["labelled"] = sum(len(side.theta) for side in tested.values())
        if train_paths:
            fitted = labelled_by_language(model, self._read("train", train_paths, column), labels)
            self.posts["train"]["labelled"] = sum(len(side.theta) for side in fitted.values())
            if not (scores := transfer_f1(fitted, tested)):
                raise UserError(
                    f"posts labelled {', '.join(labels)} are in {', '.join(fitted) or 'no language'} in --train and "
                    f"{', '.join(tested)} in --test: give the same labels in two different languages"
                )
            self._add("f1", scores, labels=labels)
        why = f"needs labelled posts of --test in two languages, and {FOLDS} in one of them"
        self._add("f1_tuned", transfer_f1(tested, tested, tune=True), why, labels=labels)

    def _add_parallel(self, reference: Sample) -> None:
        model = self.run.model
        if not (scores := cnpmi_by_topic(model, reference)):
            raise UserError(
                f"no value of {self.config.input.pair_column!r} in --reference is shared by posts in two of the run's "
                f"languages ({', '.join(model.analyzer.profile.languages)}): check --pair-column, or leave it out"
            )
        pairs = {both: len(reference.translations(*both.split("-"))) for both in scores}
        self._add_by_topic("cnpmi", scores, pairs=pairs)
        self._add("mrr", retrieval_mrr(model, reference))

    def _read(self, name: str, paths: Sequence[str], label_column: str | None = None) -> Sample:
        settings = self.config.input.model_copy(update={"token_tags_column": None})
        if label_column:  # labelled files need no pairs
            settings = settings.model_copy(update={"pair_column": None})
        sample = read_sample(self.run.model, paths, settings, label_column)
        outside = int(np.isin(sample.langs, sample.languages(self.run.model), invert=True).sum())
        if outside:
            log.warning(f"{outside:,} posts of --{name} are in none of the run's languages, and are left out")
        self.posts[name] = {"read": len(sample.examples), "rejected": sample.rejected, "other_language": outside}
        return sample

    def _add(self, name: str, scores: Mapping[str, float], why_none: str = "", **details: Any) -> None:
        if scores:
            by_language = {key: float(score) for key, score in sorted(scores.items())}
            self.measures[name] = {"mean": float(np.mean(list(scores.values()))), "by_language": by_language} | details
        else:
            self.skipped[name] = why_none

    def _add_by_topic(self, name: str, scores: Mapping[str, np.ndarray], why_none: str = "", **details: Any) -> None:
        by_topic = {key: topics.tolist() for key, topics in scores.items()}
        self._add(name, {key: topics.mean() for key, topics in scores.items()}, why_none, by_topic=by_topic, **details)
