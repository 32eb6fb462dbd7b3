"""`topics/` and `topic_words/`, from a fitted model."""

import numpy as np
import pyarrow as pa

from mtm.analysis.alignment import Alignment, translated_words
from mtm.analysis.summary.relevance import automatic_labels
from mtm.config import Config
from mtm.corpus.sparse_counts import Sums
from mtm.model.fitted import Model
from mtm.runs.schemas import TOPIC_WORDS, TOPICS

_Ranked = dict[str, list[tuple[np.ndarray, np.ndarray]]]


def topic_tables(
    model: Model, own_counts: np.ndarray, lineage: pa.Table, evidence: Sums, config: Config
) -> dict[str, pa.Table]:
    """`own_counts` are the model's counts without those that it inherited."""
    ranked = {lang: model.top_words(lang, config.tables.top_words) for lang in model.vocabulary.languages}
    return {
        "topics": _topics(model, own_counts, lineage[: model.topics], evidence, config),
        "lineage": lineage,
        "topic_words": _topic_words(model, ranked),
    }


def _topic_words(model: Model, ranked: _Ranked) -> pa.Table:
    lists = [(topic, *ranked[lang][topic]) for topic in range(model.topics) for lang in ranked]
    lengths = [len(words) for _, words, _ in lists]
    words = model.vocabulary.table.take(np.concatenate([words for _, words, _ in lists]))
    columns = {
        "topic": np.repeat([topic for topic, _, _ in lists], lengths),
        "rank": np.concatenate([np.arange(1, length + 1) for length in lengths]),
        "probability": np.concatenate([probabilities for _, _, probabilities in lists]),
    }
    return pa.table(columns | {name: words[name] for name in ("lang", "word", "stem")}, TOPIC_WORDS)


def _topics(model: Model, own_counts: np.ndarray, names: pa.Table, evidence: Sums, config: Config) -> pa.Table:
    languages, counts = model.vocabulary.languages, own_counts[:, : model.topics]
    tokens = model.vocabulary.sum_by_language(counts)
    translated = translated_words(counts, model.vocabulary.language[: len(counts)], model.translations)
    alignment = Alignment.judge(evidence, tokens, translated, config.alignment)
    sizes = tokens.sum(axis=0)
    columns = {
        "topic": np.arange(model.topics),
        "topic_key": names["topic_key"],
        "label": names["label"],
        "share": sizes / max(sizes.sum(), 1e-30),
        "aligned": alignment.aligned,
        "language_shares": [
            [{"lang": lang, "share": share} for lang, share in zip(languages, shares, strict=True)]
            for shares in (tokens / np.maximum(sizes, 1e-30)).T
        ],
        "balance": alignment.balance,
        "bridges": alignment.bridges,
        "agreeing_bridges": alignment.agreeing,
        "agreement": alignment.agreement,
        "translated_words": translated,
        "auto_label": automatic_labels(model, config),
    }
    return pa.table(columns, TOPICS)
