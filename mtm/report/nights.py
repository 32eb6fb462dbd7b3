"""The report's data on tonight's changes, and on subjects over all their nights."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.corpus.periods import hours_of, numbers_of, starts_of
from mtm.history.register import TOPIC
from mtm.query.changes import well_counted, what_happened, why_none
from mtm.read.user_tables.labels import Labels
from mtm.runs.run import Run

_MOST_CHANGES, _MOST_OTHERS, _LONGEST_GAP = 200, 200, 14
_MOST_POINTS = 50_000  # of all subjects together; with more, the periods are longer


def night_data(run: Run, labels: Labels) -> dict[str, Any] | None:
    """`subjects` are the run's topics, those that changed, and the largest of the others."""
    if not run.manifest["previous"]:
        return None
    changes, history, lineage = run.table("changes"), run.table("history"), run.table("lineage").to_pylist()
    unlisted, changes = max(len(changes) - _MOST_CHANGES, 0), changes[:_MOST_CHANGES].to_pylist()
    known = {own.key: own for own in run.register.subjects}
    statuses = {key: own.status for key, own in known.items() if own.kind != TOPIC}
    statuses |= {row["topic_key"]: row["status"] for row in lineage if row["topic_key"] in known}
    sizes = (
        history.group_by("key")
        .aggregate([("posts", "sum")])
        .sort_by([("posts_sum", "descending"), ("key", "ascending")])
    )
    keys = dict.fromkeys([*(row["topic_key"] for row in run.topics()), *(row["key"] for row in changes)])
    keys |= dict.fromkeys(
        [key for key in sizes["key"].to_pylist() if key in statuses and key not in keys][:_MOST_OTHERS]
    )
    periods, series = _series(well_counted(history), list(keys))
    subjects = [
        {"key": key, "kind": known[key].kind, "status": statuses[key], "posts": posts}
        | {"name": labels.get(key, known[key].label) or known[key].auto_label or key}
        for key, posts in zip(keys, series, strict=True)
    ]
    return periods | {
        "changes": [{"key": row["key"], "change": row["change"], "text": what_happened(row)} for row in changes],
        "unlisted": unlisted,
        "why_none": why_none(run),
        "subjects": subjects,
        "dormant": run.manifest["topics_by_status"].get("dormant", 0),
    }


def _series(history: pa.Table, keys: list[str]) -> tuple[dict[str, Any], list[list[int]]]:
    """Each key's posts in the periods that were counted. `columns` has their places, and None for a gap."""
    dated, undated = (history.filter(pc.field("period").is_valid() == is_dated) for is_dated in (True, False))
    if dated["posts"].to_numpy().sum() >= undated["posts"].to_numpy().sum():
        rows, hours = dated, hours_of(dated["period"])
        sizes = {unit: len(np.unique(numbers_of(hours, unit))) * len(keys) for unit in ("day", "week", "month")}
        numbers = numbers_of(hours, unit := next((own for own, size in sizes.items() if size <= _MOST_POINTS), "year"))
    else:
        rows = undated.filter(pc.field("night") > pc.max(undated["night"]).as_py() - _MOST_POINTS // len(keys))
        numbers, unit = rows["night"].to_numpy(), "run"
    counted, place = np.unique(numbers, return_inverse=True)
    posts, owner = np.zeros((len(keys) + 1, len(counted)), int), pc.index_in(rows["key"], pa.array(keys)).fill_null(-1)
    np.add.at(posts, (owner.to_numpy(), place), rows["posts"].to_numpy())
    columns: list[int | None] = []
    for column, gap in enumerate(np.diff(counted, prepend=counted[:1] - 1).tolist()):
        columns += [*[None] * min(gap - 1, _LONGEST_GAP), column]
    starts = counted + 1 if unit == "run" else starts_of(counted, unit).astype("datetime64[ms]").astype(np.int64)
    return {"unit": unit, "starts": starts.tolist(), "columns": columns}, posts[:-1].tolist()
