"""Tonight's changes as people read of them, and the history of every key with its zeros."""

from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.config.language_tags import language_name
from mtm.errors import UserError
from mtm.history.changes import CHANGES
from mtm.history.register import STORY, TOPIC
from mtm.runs.run import Run

_EXAMPLES = 3
_LEAST_DAY = 0.05  # of the median day's posts
_EXAMPLE = pa.struct([(name, pa.string()) for name in ("id", "lang", "text")])
DESCRIBED = pa.schema([*CHANGES, ("summary", pa.string()), ("examples", pa.list_(_EXAMPLE))])


def describe_changes(run: Run) -> list[dict[str, Any]]:
    """The rows of `changes/`, each with a sentence and some typical posts."""
    rows, typical = run.table("changes").to_pylist(), defaultdict(list)
    for kind, table in ((TOPIC, "typical_posts"), (STORY, "story_posts")):
        for post in run.table(table).sort_by("rank").to_pylist() if rows and run.has_table(table) else ():
            typical[kind, post[kind]].append({"id": post["id"], "lang": post["lang"], "text": post["excerpt"]})
    for row in rows:
        own = [post for post in typical[row["kind"], row["number"]] if row["lang"] in (None, post["lang"])]
        row |= {"summary": f"{row['name']}: {what_happened(row)}", "examples": own[:_EXAMPLES]}
    return rows


def what_happened(row: dict[str, Any]) -> str:
    posts, kind = f"{row['posts']:,} post{'s' * (row['posts'] != 1)}", row["kind"]
    if row["change"] == "new":
        return f"the {kind} is new, with {posts}"
    if row["change"] == "returned":
        return f"the {kind} is back, with {posts}"
    if row["change"] == "new_language":
        return f"the {kind} is newly taken up in {language_name(row['lang'])}, with {posts}"
    return f"the {kind} is {row['change']}, with {posts} where {row['expected']:,.0f} were expected"


def why_none(run: Run) -> str:
    if not len(run.register.words):
        return "This run has no earlier night to compare with."
    return "A quiet night: nothing is new, back, rising or falling."


def history_of(run: Run, key: str | None = None) -> pa.Table:
    """`history/` with names and shares. For one `key`, it has zeros on the days that were counted since its first."""
    rows = run.table("history")
    if key is not None:
        own = rows.filter(pc.field("key") == key)
        if not len(own) and key not in {subject.key for subject in run.register.subjects}:
            raise UserError(f"the run's history has no key {key}: give a topic's number, a topic_key or a story_key")
        rows = _with_zeros(own, well_counted(rows))
    subjects = run.register.subjects
    place = pc.index_in(rows["key"], pa.array([own.key for own in subjects], pa.string()))
    names = pa.array([own.name for own in subjects], pa.string()).take(place)
    share = pc.divide(rows["posts"].cast(pa.float64()), rows["all_posts"])
    return rows.add_column(2, "name", names).append_column("share", share)


def well_counted(history: pa.Table) -> pa.Table:
    """Without the days of which a run saw only a few stray posts. They are gaps, and no zeros."""
    days = history.group_by(["period", "lang", "all_posts"]).aggregate([]).drop_null()
    days = days.group_by("period").aggregate([("all_posts", "sum")])
    least = _LEAST_DAY * np.median(days["all_posts_sum"]) if len(days) else 0
    thin = days.filter(pc.field("all_posts_sum") < least)["period"].combine_chunks()
    return history.filter(~pc.field("period").isin(thin))


def _with_zeros(own: pa.Table, history: pa.Table) -> pa.Table:
    def place(row: dict[str, Any]) -> tuple[bool, Any, str]:
        """Posts with no time come last, night by night."""
        return row["period"] is None, row["period"] or row["night"], row["lang"]

    if not (found := {place(row): row for row in own.to_pylist()}):
        return own
    blank, firsts = next(iter(found.values())) | {"posts": 0}, {slot[0]: slot[1] for slot in sorted(found)[::-1]}
    for row in history.group_by(["lang", "period", "all_posts", "night"]).aggregate([]).to_pylist():
        if (slot := place(row))[0] in firsts and slot[1] >= firsts[slot[0]]:
            found.setdefault(slot, blank | row)
    return pa.Table.from_pylist([found[slot] for slot in sorted(found)], own.schema)
