"""A run's topics, side by side per language."""

import shutil
import sys
from collections import defaultdict

from tabulate import tabulate

from mtm.runs.run import Run

_WORDS = 8
_MOST_SIDE_BY_SIDE = 3
_NARROWEST_LIST, _OTHER_COLUMNS = 24, 26


def format_topics(run: Run) -> str:
    words: dict[tuple[int, str], list[str]] = defaultdict(list)
    for row in run.table("topic_words").to_pylist():
        if row["rank"] <= _WORDS:
            words[row["topic"], row["lang"]].append(row["word"])
    topics = sorted(run.table("topics").to_pylist(), key=lambda topic: -topic["share"])
    languages = [entry["lang"] for entry in topics[0]["language_shares"]]
    stacked = len(languages) > _MOST_SIDE_BY_SIDE
    rows = []
    for topic in topics:
        lists = [" ".join(words[topic["topic"], lang]) or "-" for lang in languages]
        if not topic["aligned"] and len(languages) > 1:
            # Its lists need not be about one subject, so say how much of it each is.
            lists = [
                f"({part['share']:.0%}) {text}" for part, text in zip(topic["language_shares"], lists, strict=True)
            ]
        name = " ".join([str(topic["topic"]), *(topic["label"] or "").split()])
        head = [name, f"{topic['share']:.1%}", "yes" if topic["aligned"] else "no"]
        if stacked:
            rows += [[*(head if n == 0 else [""] * 3), languages[n], text] for n, text in enumerate(lists)]
        else:
            rows.append(head + lists)
    headers = ["topic", "share", "shared", *(["lang", "words"] if stacked else languages)]
    width = None
    if sys.stdout.isatty() and not stacked:
        width = max((shutil.get_terminal_size().columns - _OTHER_COLUMNS) // len(languages) - 2, _NARROWEST_LIST)
    return tabulate(rows, headers, disable_numparse=True, maxcolwidths=[None] * 3 + [width] * (len(headers) - 3))
