"""A run's topics with their top words, as `mtm topics` prints them and a notebook shows them."""

from collections import defaultdict
from typing import Any

from mtm.analysis.summary.naming import topic_names
from mtm.runs.run import Run


def describe_topics(run: Run, count: int) -> list[dict[str, Any]]:
    """The rows of `topics/`, the largest first, each with its `name` and with `count` `words` in each language."""
    words: dict[tuple[int, str], list[str]] = defaultdict(list)
    for row in run.table("topic_words").to_pylist():
        if row["rank"] <= count:
            words[row["topic"], row["lang"]].append(row["word"])
    topics = run.topics()
    for topic, name in zip(topics, topic_names(run, {}), strict=True):
        lists = {part["lang"]: words[topic["topic"], part["lang"]] for part in topic["language_shares"]}
        topic |= {"name": name, "words": lists}
    return sorted(topics, key=lambda topic: -topic["share"])
