"""A run's topics, side by side per language."""

import re
import shutil
import sys

from tabulate import tabulate

from mtm.analysis.topic_list import describe_topics
from mtm.runs.run import Run

_MOST_SIDE_BY_SIDE = 3
_NARROWEST_LIST, _OTHER_COLUMNS = 24, 26


def one_line(text: str | None) -> str:
    """With no character that a terminal would obey."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+", " ", text or "").strip()


def format_topics(run: Run, count: int = 8) -> str:
    topics = describe_topics(run, count)
    languages = list(topics[0]["words"])
    stacked = len(languages) > _MOST_SIDE_BY_SIDE
    has_phrases = any(" " in word for topic in topics for words in topic["words"].values() for word in words)
    rows = []
    for topic in topics:
        lists = [(", " if has_phrases else " ").join(words) or "-" for words in topic["words"].values()]
        if not topic["aligned"] and len(languages) > 1:
            # Its lists need not be about one subject, so say how much of it each is.
            lists = [
                f"({part['share']:.0%}) {text}" for part, text in zip(topic["language_shares"], lists, strict=True)
            ]
        name = f"{topic['topic']} {one_line(topic['label'])}".strip()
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
