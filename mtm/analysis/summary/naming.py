"""What a topic is called where people read of it."""

from collections.abc import Mapping

from mtm.analysis.summary.relevance import automatic_labels
from mtm.runs.run import Run


def topic_names(run: Run, labels: Mapping[str, str | None]) -> list[str]:
    """Each topic's label, or else its automatic one. `labels` rename topics by their keys."""
    topics = run.topics()
    if "auto_label" in topics[0]:
        automatic = [topic["auto_label"] for topic in topics]
    else:  # a run of mtm 0.1
        model, config = run.model, run.config
        automatic = automatic_labels(model, run.table("topic_words"), model.tokens_by_language(), config)
    return [
        labels.get(topic["topic_key"], topic["label"]) or name for topic, name in zip(topics, automatic, strict=True)
    ]
