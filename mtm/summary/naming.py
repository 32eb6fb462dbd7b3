"""What a topic is called where people read of it."""

from collections.abc import Mapping

from mtm.runs.run import Run
from mtm.summary.relevance import automatic_labels


def topic_names(run: Run, labels: Mapping[str, str | None]) -> list[str]:
    """Each topic's label, or else its automatic one. `labels` rename topics by their keys."""
    topics = run.topics()
    automatic = [topic["auto_label"] for topic in topics] if "auto_label" in topics[0] else automatic_labels(run.model)
    return [
        labels.get(topic["topic_key"], topic["label"]) or name for topic, name in zip(topics, automatic, strict=True)
    ]
