"""The sample of the records on which `mtm tune` compares numbers of topics."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.engine import scratch
from mtm.engine.base import BATCH_ROWS, Batches, Engine, Rows
from mtm.engine.partitions import ascending, hash_rows, run_ranks, with_columns
from mtm.read.records.posts import RECORD_SCHEMA, with_content_hashes
from mtm.read.records.tallies import KINDS
from mtm.storage import Location

_HELD_OUT_ONE_IN = 10
_MOST_SAMPLES_AT_ONCE = 4
_KEYED = RECORD_SCHEMA.append(pa.field("key", pa.int64()))


def sample_records(records: Rows, count: int) -> pa.Table:
    """The distinct records with the least hashes, so that pairs, conversations and replies to one post stay together.

    The column `held_out` marks the posts that are not to be fitted. Rejects are sampled too, to check their share.
    """
    sample = records.reduce(partial(_sample_part, count), partial(_merge, count), _MOST_SAMPLES_AT_ONCE)
    held_out = np.asarray(sample["reason"].is_null()) & (sample["key"].to_numpy() % _HELD_OUT_ONE_IN == 0)
    return sample.drop_columns("key").append_column("held_out", pa.array(held_out))


def fitted_records(engine: Engine, sample: pa.Table, work: Location) -> Rows:
    fitted = sample.filter(~pc.field("held_out")).drop_columns("held_out")
    scratch.write_batches(work / "sample", RECORD_SCHEMA, fitted.to_batches(BATCH_ROWS))
    return engine.rows(partial(_load, work / "sample"), 1, RECORD_SCHEMA)


def _load(file: Location, _: int) -> Batches:
    return scratch.read_batches(file)


def _sample_part(count: int, _: int, batches: Batches) -> pa.Table:
    sample, pending = _KEYED.empty_table(), []
    for records in batches:
        records = with_content_hashes(records.filter(pc.invert(pc.is_in(records["reason"], pa.array(KINDS)))))
        place = pc.binary_join_element_wise(records["source_file"], records["position"].cast(pa.string()), ":")
        key = pc.coalesce(*(records[name] for name in ("pair_id", "conversation_id", "parent_id", "text")), place)
        pending.append(with_columns(records, _KEYED, key=hash_rows(key)))
        if sum(map(len, pending)) >= count:
            sample, pending = _merge(count, sample, pa.Table.from_batches(pending)), []
    return _merge(count, sample, pa.Table.from_batches(pending, _KEYED))


def _merge(count: int, first: pa.Table, second: pa.Table) -> pa.Table:
    both = pa.concat_tables([first, second])
    nulls_first = {name: both[name].fill_null("") for name in ("text", "lang", "id", "content_hash", "source_file")}
    order = pa.table({"key": both["key"], **nulls_first, "position": both["position"]})
    both = both.take(pc.sort_indices(order, ascending(*order.column_names)))
    both = both.filter(run_ranks(both, "key", "text", "lang") == 0)
    # A record with no text is keyed by its place in a file, so it must not decide which posts are taken.
    has_text = np.asarray(both["text"].is_valid())
    is_in_range = np.cumsum(has_text) - has_text < count
    return both.filter(is_in_range & (has_text | (np.cumsum(~has_text) <= count)))
