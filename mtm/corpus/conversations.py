"""Conversations: found from ids and reply chains, cut into documents, and summed into a table."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.corpus.identity import IDENTIFIED, hash_or_spread, is_post
from mtm.engine import scratch
from mtm.engine.base import Batches, Engine, Rows
from mtm.engine.partitions import add_columns, ascending, hash_columns, run_ranks, run_starts, with_columns
from mtm.storage import Location

# A row for each record, by its `part` and its `row` there. `least` is the least id on the way to its ancestor.
_ANCESTORS = pa.schema(
    [("part", pa.int64()), ("row", pa.int64()), ("id", pa.string())]
    + [("ancestor", pa.string()), ("is_root", pa.bool_()), ("least", pa.string())]
)
_ROOTED = IDENTIFIED.append(pa.field("root", pa.string()))
_NO_STRING = pa.scalar(None, pa.string())


def assign_threads(engine: Engine, records: Rows, max_posts: int, work: Location, parts: int) -> Rows:
    """Fill `conversation_id` from reply chains, and `thread`: the id of the first post of each document.

    `records` are as `resolve_ids` leaves them, so a post is looked up in the partition of its id's hash.
    """
    stored = work / "identified"
    climbing = sum(records.map(partial(_store_records, stored, work / "ancestors-1")))
    roots = _find_roots(engine, climbing, work, parts)
    rooted = engine.rows(partial(_with_roots, stored, roots), parts, _ROOTED)
    return rooted.group(_by_root, parts).apply(partial(_cut_into_threads, max_posts), IDENTIFIED)


def _store_records(stored: Location, ancestors: Location, part: int, batches: Batches) -> int:
    """Returns the posts that have yet to find their root."""
    climbing = rows = 0
    with (
        scratch.batch_writer(stored / str(part), IDENTIFIED) as records_file,
        scratch.batch_writer(ancestors / str(part), _ANCESTORS) as ancestors_file,
    ):
        for records in batches:
            ids, named, posts = records["id"], records["conversation_id"], is_post(records)
            replies = pc.and_(pc.not_equal(records["parent_id"], ids).fill_null(False), named.is_null())
            columns = {
                "part": np.full(len(ids), part),
                "row": rows + np.arange(len(ids)),
                "id": pc.if_else(pc.and_(posts, records["has_own_id"]), ids, _NO_STRING),  # what a reply can name
                "ancestor": pc.if_else(posts, pc.coalesce(named, records["parent_id"], ids), _NO_STRING),
                "is_root": pc.invert(pc.and_(posts, replies)),
                "least": ids,
            }
            records_file.write_batch(records)
            ancestors_file.write_batch(pa.record_batch(columns, schema=_ANCESTORS))
            climbing, rows = climbing + columns["is_root"].false_count, rows + len(ids)
    return climbing


def _find_roots(engine: Engine, climbing: int, work: Location, parts: int) -> Location:
    """Pointer jumping: each pass doubles how far a post sees up its chain. Returns the folder of the last pass.

    An absent parent is a root too, and so is the least id of a cycle of replies.
    """
    reach, climbed = 1, 0
    while climbing:
        known, following = work / f"ancestors-{reach}", work / f"ancestors-{2 * reach}"
        only_cycles = climbing == climbed and reach >= climbing  # and every post has seen round its own
        asking = engine.rows(partial(_climbing, known), parts, _ANCESTORS)
        asking = asking.group(partial(hash_columns, ["ancestor"]), parts)
        answered = asking.apply(partial(_jump, known, only_cycles), _ANCESTORS).group(_by_part, parts)
        reach, climbed, climbing = 2 * reach, climbing, sum(answered.map(partial(_store_pass, known, following)))
    return work / f"ancestors-{reach}"


def _climbing(known: Location, part: int) -> Batches:
    return (batch.filter(pc.invert(batch["is_root"])) for batch in scratch.read_batches(known / str(part)))


def _jump(known: Location, only_cycles: bool, part: int, batches: Batches) -> Batches:
    asking, posts = pa.Table.from_batches(batches, _ANCESTORS), scratch.read_table(known / str(part))
    above = posts.take(pc.index_in(asking["ancestor"], posts["id"].combine_chunks()))
    columns = {
        "ancestor": above["least"] if only_cycles else pc.coalesce(above["ancestor"], asking["ancestor"]),
        "is_root": pc.or_(above["is_root"].fill_null(True), only_cycles),
        "least": pc.min_element_wise(asking["least"], above["least"]),
    }
    own = {name: asking[name] for name in ("part", "row", "id")}
    return iter(pa.table(own | columns, _ANCESTORS).to_batches())


def _by_part(ancestors: pa.RecordBatch) -> np.ndarray:
    return ancestors["part"].to_numpy()


def _store_pass(known: Location, following: Location, part: int, batches: Batches) -> int:
    settled = scratch.read_table(known / str(part)).filter(pc.field("is_root"))
    moved = pa.Table.from_batches(batches, _ANCESTORS)
    scratch.write_table(following / str(part), pa.concat_tables([settled, moved]).sort_by("row"))
    return len(moved.filter(~pc.field("is_root")))


def _with_roots(stored: Location, roots: Location, part: int) -> Batches:
    ancestors, start = scratch.read_table(roots / str(part))["ancestor"], 0
    for records in scratch.read_batches(stored / str(part)):
        yield with_columns(records, _ROOTED, root=ancestors.slice(start, len(records)).combine_chunks())
        start += len(records)


def _by_root(records: pa.RecordBatch) -> np.ndarray:
    return hash_or_spread(records["root"], records)


def _cut_into_threads(max_posts: int, _: int, batches: Batches) -> Batches:
    for records, found in add_columns(batches, _by_root, _time_keys, partial(_first_of_threads, max_posts)):
        named = pc.coalesce(found["thread"], records["conversation_id"], records["parent_id"]).is_valid()
        conversation = pc.if_else(named, records["root"], _NO_STRING)
        yield with_columns(records, IDENTIFIED, thread=found["thread"], conversation_id=conversation)


def _time_keys(records: pa.RecordBatch) -> pa.RecordBatch:
    return records.select(["root", "created_at", "id"])


def _first_of_threads(max_posts: int, keys: pa.Table) -> pa.Table:
    keys = keys.sort_by(ascending("root", "created_at", "id"))
    starts = run_starts(keys, "root")
    alone = (np.bincount(starts)[starts] == 1) | np.asarray(keys["root"].is_null())
    firsts = np.arange(len(keys)) - run_ranks(keys, "root") % max_posts
    return pa.table({"row": keys["row"], "thread": keys["id"].take(pa.array(firsts, mask=alone))})
