"""Each topic's key and label, and `lineage/`: what became of the previous run's topics."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from mtm.model.fitted import Model
from mtm.runs.run import Run
from mtm.runs.schemas import LINEAGE
from mtm.sampler.inheritance import NEW, Heritage, heads, similarities

_COMPARED_WORDS = 10

_Words = list[tuple[str, str, str]]  # language, stem and spelling


def trace_lineage(
    model: Model,
    previous: Run | None,
    origin: np.ndarray,
    seeded: Mapping[int, str],
    labels: Mapping[str, str | None],
    min_similarity: float,
) -> pa.Table:
    """A row for each topic in order, and then one for each retired topic.

    A topic that started from an earlier one continues it only if it ended near it. A topic that is newly `seeded`
    takes that name in place of an inherited label, and `labels` replace both.
    """
    words = _top_words(model)
    earlier = previous.topics() if previous else []
    earlier_words = _top_words(previous.model) if previous else []
    similar = _similarities(model, previous.model) if previous else np.zeros((model.topics, 0))
    ancestry = f"{previous.identity} {previous.generation}" if previous else ""
    rows: list[dict[str, Any]] = []
    retired, seeded_before = dict(enumerate(earlier)), previous.seeded_topics if previous else {}
    for topic, source in enumerate(origin.tolist()):
        if source != NEW and similar[topic, source] >= min_similarity:
            row = _row("continued", words[topic], earlier_words[source], similar[topic, source], retired.pop(source))
        else:
            row = _row("new", words[topic], [], similar[topic].max() if previous else None, {})
            row["topic_key"] = _key(ancestry, topic, words[topic])
        if topic in seeded and seeded_before.get(seeded[topic], NEW) != row["previous_topic"]:
            row["label"] = seeded[topic]
        rows.append(row | {"topic": topic})
    rows += [_row("retired", [], earlier_words[n], similar[:, n].max(), was) for n, was in retired.items()]
    return pa.Table.from_pylist([row | {"label": labels.get(row["topic_key"], row["label"])} for row in rows], LINEAGE)


def _row(status: str, now: _Words, before: _Words, similarity: float | None, was: dict[str, Any]) -> dict[str, Any]:
    return {
        "status": status,
        "topic_key": was.get("topic_key"),
        "label": was.get("label"),
        "previous_topic": was.get("topic"),
        "similarity": similarity,
        "words_came": _only_in(now, before),
        "words_went": _only_in(before, now),
    }


def _only_in(words: _Words, others: _Words) -> list[dict[str, str]]:
    stems = {word[:2] for word in others}
    return [{"lang": lang, "word": word} for lang, stem, word in words if (lang, stem) not in stems]


def _top_words(model: Model) -> list[_Words]:
    table = model.vocabulary.table.select(["lang", "stem", "word"])
    ranked = [model.top_words(lang, _COMPARED_WORDS) for lang in model.vocabulary.languages]
    numbers = (np.concatenate([words for words, _ in lists]) for lists in zip(*ranked, strict=True))
    return [[(row["lang"], row["stem"], row["word"]) for row in table.take(words).to_pylist()] for words in numbers]


def _similarities(model: Model, earlier: Model) -> np.ndarray:
    """In the languages that both runs have."""
    heritage = Heritage.of(earlier, model.vocabulary)
    now = heads(model.counts[:, : model.topics] * heritage.spoken[:, None])
    return similarities(now, csr_array(heritage.heads)).clip(0, 1)


def _key(ancestry: str, topic: int, words: _Words) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    content = "\0".join([ancestry, str(topic), *(stem for _, stem, _ in words)])
    return "t" + hashlib.blake2b(content.encode(), digest_size=8).hexdigest()
