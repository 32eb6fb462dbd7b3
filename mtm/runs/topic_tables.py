"""`topics/` and `topic_words/`, from a fitted model."""

import hashlib

import numpy as np
import pyarrow as pa

from mtm.config import Config
from mtm.models.alignment import COMPARED_WORDS, Alignment, translated_words
from mtm.models.cells import Sums
from mtm.models.model import Model
from mtm.runs.schemas import TOPIC_WORDS, TOPICS

_Ranked = dict[str, list[tuple[np.ndarray, np.ndarray]]]


def topic_tables(model: Model, evidence: Sums, config: Config) -> dict[str, pa.Table]:
    count = max(config.tables.top_words, COMPARED_WORDS)
    ranked = {lang: model.top_words(lang, count) for lang in model.vocabulary.languages}
    return {
        "topics": _topics(model, ranked, evidence, config),
        "topic_words": _topic_words(model, ranked, config.tables.top_words),
    }


def _topic_words(model: Model, ranked: _Ranked, count: int) -> pa.Table:
    lists = [(topic, *ranked[lang][topic]) for topic in range(model.topics) for lang in ranked]
    lengths = [min(len(words), count) for _, words, _ in lists]
    words = model.vocabulary.table.take(np.concatenate([words[:count] for _, words, _ in lists]))
    columns = {
        "topic": np.repeat([topic for topic, _, _ in lists], lengths),
        "rank": np.concatenate([np.arange(1, length + 1) for length in lengths]),
        "probability": np.concatenate([probabilities[:count] for _, _, probabilities in lists]),
    }
    return pa.table(columns | {name: words[name] for name in ("lang", "word", "stem")}, TOPIC_WORDS)


def _topics(model: Model, ranked: _Ranked, evidence: Sums, config: Config) -> pa.Table:
    languages, counts = model.vocabulary.languages, model.counts[:, : model.topics]
    tokens = np.stack([counts[model.vocabulary.language == n].sum(0, np.float64) for n in range(len(languages))])
    top_words = [[ranked[lang][topic][0][:COMPARED_WORDS] for lang in languages] for topic in range(model.topics)]
    translated = translated_words(counts, model.vocabulary.language, model.translations)
    alignment = Alignment.judge(evidence, tokens, translated, config.alignment)
    sizes = tokens.sum(axis=0)
    columns = {
        "topic": np.arange(model.topics),
        "topic_key": [_key(model, topic, words) for topic, words in enumerate(top_words)],
        "label": pa.nulls(model.topics, pa.string()),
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
    }
    return pa.table(columns, TOPICS)


def _key(model: Model, topic: int, words: list[np.ndarray]) -> str:
    stems = model.vocabulary.table["stem"].take(np.concatenate(words)).to_pylist()
    return hashlib.blake2b("\0".join([str(topic), *stems]).encode(), digest_size=8).hexdigest()
