"""Cross-lingual classification: linear SVMs fitted on one language's topic vectors and tested on another's."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold
from sklearn.svm import LinearSVC

from mtm.analysis.evaluate.sample import Sample
from mtm.model.fitted import Model

TOP_LABELS = 5
FOLDS = 5
COSTS = (0.1, 1.0, 10.0, 100.0)


class Labelled(NamedTuple):
    theta: np.ndarray  # (posts, topics)
    truth: np.ndarray  # bool (posts, labels)

    def take(self, rows: np.ndarray) -> "Labelled":
        return Labelled(self.theta[rows], self.truth[rows])


def commonest_labels(model: Model, sample: Sample, count: int = TOP_LABELS) -> list[str]:
    rows = (row for lang in sample.languages(model) for row in sample.rows(lang))
    posts = Counter(label for row in rows for label in sample.examples[row].labels)
    return sorted(posts, key=lambda label: (-posts[label], label))[:count]


def labelled_by_language(model: Model, sample: Sample, labels: Sequence[str]) -> dict[str, Labelled]:
    """The posts that have one of the labels."""
    truth = np.array([[label in post.labels for label in labels] for post in sample.examples], bool)
    posts = Labelled(sample.theta(model), truth)
    sides = {lang: posts.take(truth.any(axis=1) & (sample.langs == lang)) for lang in sample.languages(model)}
    return {lang: side for lang, side in sides.items() if len(side.theta)}


def transfer_f1(train: Mapping[str, Labelled], test: Mapping[str, Labelled], tune: bool = False) -> dict[str, float]:
    """Micro-F1 for every direction, such as `en>es`. Tuning skips a language with fewer posts than folds."""
    scores = {}
    for source, fitted_on in train.items():
        targets = [lang for lang in test if lang != source]
        if targets and (not tune or len(fitted_on.theta) >= FOLDS):
            classifier = Classifier.fit(fitted_on, tuned_cost(fitted_on) if tune else 1.0)
            for target in targets:
                scores[f"{source}>{target}"] = _micro_f1(test[target].truth, classifier.predict(test[target].theta))
    return scores


def tuned_cost(posts: Labelled) -> float:
    """The SVM's C with the best cross-validated micro-F1; of equals, the least."""
    folds = list(KFold(FOLDS, shuffle=True, random_state=0).split(posts.theta))

    def validated(cost: float) -> float:
        predicted = np.zeros_like(posts.truth)
        for kept, held in folds:
            predicted[held] = Classifier.fit(posts.take(kept), cost).predict(posts.theta[held])
        return _micro_f1(posts.truth, predicted)

    return max(COSTS, key=validated)


class Classifier(NamedTuple):
    """One linear SVM per label, against the rest."""

    weights: np.ndarray  # (labels, topics)
    intercepts: np.ndarray

    @classmethod
    def fit(cls, posts: Labelled, cost: float) -> "Classifier":
        # A label that all the posts have is always predicted, and one that none has, never.
        intercepts = np.where(posts.truth.all(axis=0), np.inf, -np.inf)
        weights = np.zeros((len(intercepts), posts.theta.shape[1]))
        for label, has in enumerate(posts.truth.T):
            if has.any() and not has.all():
                svm = LinearSVC(C=cost, dual=False).fit(posts.theta, has)
                weights[label], intercepts[label] = svm.coef_[0], svm.intercept_[0]
        return cls(weights, intercepts)

    def predict(self, theta: np.ndarray) -> np.ndarray:
        """Every label with a positive margin, and the best one in any case."""
        margins = theta @ self.weights.T + self.intercepts
        return (margins > 0) | (margins == margins.max(axis=1, keepdims=True))


def _micro_f1(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(f1_score(truth.ravel(), predicted.ravel()))
