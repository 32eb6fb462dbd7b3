"""`topics/`, and what it says of each topic's languages."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from mtm.analysis.alignment import Alignment, translated_words
from mtm.analysis.summary.relevance import automatic_labels
from mtm.analysis.summary.topic_languages import judge_languages
from mtm.config import Config
from mtm.corpus.sparse_counts import Sums
from mtm.corpus.vocabulary import POOLED
from mtm.model.fitted import Model
from mtm.runs.schemas import TOPICS

_LARGE_PART = 0.25  # of a topic's tokens


def topic_rows(
    model: Model,
    own_counts: np.ndarray,
    merged: np.ndarray,
    names: pa.Table,
    topic_words: pa.Table,
    evidence: Sums,
    config: Config,
) -> pa.Table:
    """`own_counts` are the model's without those that it inherited, and `names` the topics' rows of `lineage/`."""
    languages, counts = model.vocabulary.languages, own_counts[:, : model.topics]
    tokens = model.vocabulary.sum_by_language(counts)
    translated = translated_words(counts, model.vocabulary.language[: len(counts)], model.translations)
    alignment = Alignment.judge(evidence, tokens, translated, config.alignment)
    verdict = judge_languages(evidence, tokens, model, merged)
    discussed = alignment.with_bridged(verdict.discussed, tokens)
    if config.alignment.rule != "paper":
        # Loanwords agree with the documents that they are in, whatever the documents of their own language say.
        discussed &= ~verdict.refuted
    sizes = tokens.sum(axis=0)
    columns = {
        "topic": np.arange(model.topics),
        "topic_key": names["topic_key"],
        "label": names["label"],
        "share": sizes / max(sizes.sum(), 1e-30),
        "aligned": discussed.sum(axis=0) > 1,
        "language_shares": [
            [{"lang": lang, "share": share} for lang, share in zip(languages, shares, strict=True)]
            for shares in (tokens / np.maximum(sizes, 1e-30)).T
        ],
        "balance": alignment.balance,
        "bridges": alignment.bridges,
        "agreeing_bridges": alignment.agreeing,
        "agreement": alignment.agreement,
        "translated_words": translated,
        "auto_label": automatic_labels(model, topic_words, tokens * discussed, config),
        "languages": [np.compress(own, languages).tolist() for own in discussed.T],
    }
    return pa.table(columns, TOPICS)


def unconfirmed_languages(topic: Mapping[str, Any]) -> list[str]:
    """Of a row of `topics/`: those with too large a part in it to hide, though perhaps on another subject."""
    large = (part["lang"] for part in topic["language_shares"] if part["share"] >= _LARGE_PART)
    return [lang for lang in large if lang not in topic["languages"]] if "languages" in topic else []


def is_shown(topic: Mapping[str, Any], lang: str) -> bool:
    """Whether people are shown its words and posts in the language. mtm 0.2 recorded no `languages`."""
    return "languages" not in topic or bool({lang, POOLED} & {*topic["languages"], *unconfirmed_languages(topic)})
