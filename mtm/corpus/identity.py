"""Records to posts with one id each, and posts to documents. Ties go by content, never by the order of the input."""

from functools import partial
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.config.corpus import DocumentSettings
from mtm.corpus.shared_ids import COMPARED_CHARS, Version, first_versions
from mtm.engine.base import Batches, Rows
from mtm.engine.partitions import add_columns, ascending, hash_rows, run_starts, with_columns
from mtm.read.records.posts import RECORD_SCHEMA, with_content_hashes
from mtm.read.rows import EXCERPT_CHARS, FRAME_PART

SUPERSEDED = "a later post has the same id and another text"
# `thread` is the document of a post in a conversation, and null for a lone one.
# A post that `shares_id` came with another post's id, and has a hash added to it.
_FLAGS = [(name, pa.bool_()) for name in ("has_own_id", "shares_id", "duplicate")]
IDENTIFIED = pa.schema([*RECORD_SCHEMA, *_FLAGS, ("thread", pa.string())])
# A `copy` has an earlier post's text, and a post that is `fitted` is trained on.
IN_DOCUMENTS = pa.schema([*IDENTIFIED, ("document_id", pa.string()), ("copy", pa.bool_()), ("fitted", pa.bool_())])

_CONTESTED_AT_ONCE = 50_000
_NO_STRING = pa.scalar(None, pa.string())


def is_post(records: pa.RecordBatch) -> pa.BooleanArray:
    return pc.and_not(records["reason"].is_null(), records["duplicate"])


def hash_or_spread(key: pa.StringArray, records: pa.RecordBatch) -> np.ndarray:
    """The key's hash. Records that have no key belong with no other, and are spread evenly."""
    return np.where(key.is_valid(), hash_rows(key), records["position"].to_numpy())


def resolve_ids(records: Rows, parts: int) -> Rows:
    """Give posts their missing ids, mark repeats of an id as `duplicate`, and reject the versions that lose.

    A post that has its own id ends in the partition of that id's hash.
    """
    return records.group(_by_identity, parts).apply(_resolve, IDENTIFIED)


def assign_documents(posts: Rows, settings: DocumentSettings, paired: bool, parts: int) -> Rows:
    """From IDENTIFIED to IN_DOCUMENTS. Rejects and duplicates pass through."""
    return posts.group(_by_text, parts).apply(partial(_assign, settings.copies == "keep", paired), IN_DOCUMENTS)


def _identity(records: pa.RecordBatch) -> pa.StringArray:
    return pc.coalesce(records["id"], records["content_hash"])


def _by_identity(records: pa.RecordBatch) -> np.ndarray:
    return hash_or_spread(_identity(records), records)


def _resolve(_: int, batches: Batches) -> Batches:
    for records, found in add_columns(batches, _by_identity, _version_keys, _rank_versions):
        has_id, is_other, rank = (
            records["id"].is_valid(),
            found["is_other_post"].fill_null(False),
            found["rank"].fill_null(1),
        )
        repeated = pc.and_not(pc.and_(has_id, pc.greater(rank, 1)), is_other)
        superseded = pc.and_kleene(repeated, found["other_text"])
        excerpt = pc.utf8_slice_codeunits(pc.if_else(superseded, records["text"], _NO_STRING), 0, EXCERPT_CHARS)
        ids = records["id"]
        if is_other.true_count:
            ids = pc.if_else(is_other, pc.binary_join_element_wise(ids, found["content_hash"], "-"), ids)
        if ids.null_count:
            ids = pc.coalesce(ids, pc.binary_join_element_wise(records["content_hash"], rank.cast(pa.string()), "-"))
        yield with_columns(
            records,
            IDENTIFIED,
            id=ids,
            reason=pc.if_else(superseded, SUPERSEDED, records["reason"]),
            excerpt=pc.coalesce(excerpt, records["excerpt"]),
            has_own_id=pc.and_not(has_id, is_other),
            shares_id=is_other,
            duplicate=pc.and_not(repeated, superseded),
            thread=pa.nulls(len(records), pa.string()),
        )


def _version_keys(records: pa.RecordBatch) -> pa.RecordBatch:
    records = with_content_hashes(records)
    others = hash_rows(*(records[name] for name in ("parent_id", "pair_id", "token_tags", "kept")))
    keys = {"id": records["id"], "identity": _identity(records), "text": hash_rows(records["text"]), "others": others}
    ties = {name: records[name] for name in ("created_at", "content_hash", "author", "source_file", "position")}
    texts = pc.if_else(records["id"].is_valid(), records["text"], _NO_STRING)
    if pc.any(pc.greater(pc.binary_length(texts), 4 * COMPARED_CHARS)).as_py():
        texts = pc.utf8_slice_codeunits(texts, 0, COMPARED_CHARS)
    return pa.record_batch(keys | ties | {"start": texts})


def _rank_versions(keys: pa.Table) -> pa.Table:
    """Each record's rank among those with its identity, the latest first, and how it differs from those before it."""
    starts, ties = keys["start"], ascending("text", "content_hash", "others", "author", "source_file", "position")
    order = [*ascending("identity", "id"), ("created_at", "descending"), *ties]
    keys = keys.drop_columns("start").sort_by(order)
    first, text, rows = run_starts(keys, "identity", "id"), keys["text"].to_numpy(), np.arange(len(keys))
    differs = run_starts(keys, "identity", "id", "content_hash") != first
    post = first.copy()
    if differs.any():
        contested = np.flatnonzero(np.isin(first, first[differs]))
        for group in np.array_split(contested, _cuts(first[contested])):
            post[group] = group[_first_versions(keys.take(group), starts)]
    differences = {"other_text": text != text[post], "is_other_post": (post == rows) & (post != first)}
    return pa.table({"row": keys["row"], "rank": rows - first + 1, "content_hash": keys["content_hash"]} | differences)


def _cuts(firsts: np.ndarray) -> np.ndarray:
    """Where to divide records into batches that part no id."""
    return np.unique(np.searchsorted(firsts, firsts[_CONTESTED_AT_ONCE::_CONTESTED_AT_ONCE]))


def _first_versions(keys: pa.Table, starts: pa.ChunkedArray) -> list[int]:
    files = pc.replace_substring_regex(keys["source_file"], rf"^{FRAME_PART} \d+$", "")  # a DataFrame is one source
    texts = pc.utf8_slice_codeunits(starts.take(keys["row"]), 0, COMPARED_CHARS)
    columns = (keys["content_hash"], files, keys["created_at"].cast(pa.int64()), texts)
    versions = map(Version, *(column.to_pylist() for column in columns))
    places: list[int] = []
    for identifier, own in groupby(zip(keys["id"].to_pylist(), versions, strict=True), itemgetter(0)):
        places += [len(places) + place for place in first_versions(identifier, [version for _, version in own])]
    return places


def _has_text(records: pa.RecordBatch) -> pa.BooleanArray:
    return pc.and_(is_post(records), pc.not_equal(records["text"], "").fill_null(False))


def _by_text(records: pa.RecordBatch) -> np.ndarray:
    return np.where(_has_text(records), hash_rows(records["text"]), records["position"].to_numpy())


def _assign(keep_copies: bool, paired: bool, _: int, batches: Batches) -> Batches:
    if not paired:
        batches = (with_columns(batch, IDENTIFIED, pair_id=pa.nulls(len(batch), pa.string())) for batch in batches)
    for records, found in add_columns(batches, _by_text, _copy_keys, _find_first_copies):
        has_text, ids = _has_text(records), records["id"]
        first_copy = ids if keep_copies else pc.if_else(has_text, pc.coalesce(found["in_document"], ids), ids)
        yield with_columns(
            records,
            IN_DOCUMENTS,
            document_id=pc.coalesce(records["thread"], first_copy),
            copy=pc.and_(has_text, found["is_later"].fill_null(False)),
            fitted=pc.and_kleene(has_text, pc.equal(first_copy, ids)),
        )


def _copy_keys(records: pa.RecordBatch) -> pa.RecordBatch:
    """Two hashes stand for the text, since among billions of posts one would have collisions."""
    text = {
        "has_text": _has_text(records),
        "high": hash_rows(records["text"]),
        "low": hash_rows(records["text"], seed=0),
    }
    return pa.record_batch(text | {name: records[name] for name in ("lang", "thread", "pair_id", "id")})


def _find_first_copies(keys: pa.Table) -> pa.Table:
    text = ("high", "low", "has_text")
    keys = keys.sort_by(ascending(*text, "id"))
    keys = keys.append_column("is_later", pa.array(run_starts(keys, *text) < np.arange(len(keys))))
    document = (*text, "lang", "thread", "pair_id")
    keys = keys.sort_by(ascending(*document))  # which is stable, so ids stay in order
    return keys.select(["row", "is_later"]).append_column("in_document", keys["id"].take(run_starts(keys, *document)))
