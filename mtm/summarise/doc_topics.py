"""The tables that have a row for each post or each word."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.corpus.vocabulary import list_offsets
from mtm.engine.base import BATCH_ROWS
from mtm.errors import UserError
from mtm.kernels.sparse import offsets_of, owners
from mtm.models.fitted import Model
from mtm.models.protocol import Scores
from mtm.read.records.builder import post_language
from mtm.read.records.markup import own_words
from mtm.read.rows import valid_unicode
from mtm.storage.tables import TIME
from mtm.stories.matching import NO_STORY

THETA = pa.list_(pa.float32())
DOC_TOPICS = pa.schema(
    [
        ("id", pa.string()),
        ("lang", pa.string()),
        ("created_at", TIME),
        ("status", pa.string()),
        ("theta", THETA),
        ("top_topic", pa.int32()),
        ("mixed", pa.bool_()),
        ("confidence", pa.float32()),
        ("story", pa.int32()),
        ("topic_key", pa.string()),
    ]
)
TOKENS = pa.schema(
    [("id", pa.string()), ("start", pa.int32()), ("end", pa.int32()), ("lang", pa.string()), ("topic", pa.int32())]
)
DROPPED_TOPIC, NO_TOPIC = "dropped_topic", "no_topic"  # statuses
TEXT_SCORES = pa.schema(field for field in DOC_TOPICS if field.name not in ("id", "created_at"))


def theta_columns(theta: np.ndarray, scored: np.ndarray, placed: np.ndarray | None = None) -> dict[str, pa.Array]:
    offsets = offsets_of(scored * theta.shape[1])
    return {
        "theta": pa.ListArray.from_arrays(offsets, theta[scored].ravel(), mask=pa.array(~scored)),
        "top_topic": pa.array(theta.argmax(axis=1), pa.int32(), mask=~(scored if placed is None else placed)),
    }


def topic_keys(top_topic: pa.Array | pa.ChunkedArray, keys: Sequence[str]) -> pa.Array:
    """Null throughout, if the topics have no keys."""
    return pa.array(keys, pa.string()).take(top_topic) if keys else pa.nulls(len(top_topic), pa.string())


def top_shares(rows: pa.Table) -> pa.Array:
    """Each post's share of its top topic."""
    theta = rows["theta"].combine_chunks()
    return theta.values.take(pc.add(theta.offsets[:-1], rows["top_topic"]))


def doc_topic_rows(posts: pa.RecordBatch, analysis: pa.RecordBatch, scores: Scores, model: Model) -> pa.Table:
    columns = {"id": posts["id"], "created_at": posts["created_at"]}
    return pa.table(columns | score_columns(posts["text"], analysis, scores, model), DOC_TOPICS)


def score_columns(texts: pa.Array, analysis: pa.RecordBatch, scores: Scores, model: Model) -> dict[str, pa.Array]:
    """The columns of `doc_topics/` that follow from a post's text and language."""
    lang, scored = analysis["lang"], scores.scored
    reasons = {
        "ok": scores.placed,
        NO_TOPIC: scored,
        DROPPED_TOPIC: scores.tokens > 0,
        "empty": pc.equal(pc.utf8_trim_whitespace(texts), ""),
        "other_language": pc.and_(
            lang.is_valid(), pc.invert(pc.is_in(lang, pa.array(model.analyzer.profile.languages)))
        ),
    }
    status = np.select([np.asarray(applies) for applies in reasons.values()], range(len(reasons)), len(reasons))
    columns = {"lang": lang, "mixed": analysis["mixed"], "status": pa.array([*reasons, "no_words"]).take(status)}
    columns["confidence"] = pa.array(scores.confidence, pa.float32(), mask=~scores.placed)
    story = model.stories.assign(scores.encoded, model.vocabulary, lang)[0]
    columns["story"] = pa.array(story, mask=story == NO_STORY)
    columns |= theta_columns(scores.theta, scored, scores.placed)
    return columns | {"topic_key": topic_keys(columns["top_topic"], model.keys)}


def score_texts(model: Model, texts: Sequence[Any], langs: Sequence[Any], clean_text: bool) -> pa.Table:
    """TEXT_SCORES for values as a user's table has them. They are read as a file's would be."""
    tables = [TEXT_SCORES.empty_table()]
    for start in range(0, len(texts), BATCH_ROWS):
        batch = slice(start, start + BATCH_ROWS)
        some = [valid_unicode(text) if isinstance(text, str) else _as_text(text) for text in texts[batch]]
        some = list(map(own_words, some)) if clean_text else some
        analysis = model.analyse(some, list(map(post_language, langs[batch])))
        columns = score_columns(pa.array(some, pa.string()), analysis, model.score(analysis["words"], some), model)
        tables.append(pa.table(columns, TEXT_SCORES))
    return pa.concat_tables(tables)


def _as_text(value: Any) -> str:
    if not pa.array([value], from_pandas=True).null_count:
        raise UserError(f"a text to score is of type {type(value).__name__}: give strings")
    return ""


def word_languages(analysis: pa.RecordBatch, scores: Scores, model: Model) -> pa.Array:
    """Of all the posts' words. A modelled word has the one that inference found likeliest."""
    langs = analysis["words"].flatten().field("lang")
    if model.vocabulary.pooled:
        return langs
    numbers = langs.indices.to_numpy().copy()
    numbers[scores.encoded.positions] = model.vocabulary.language[scores.words].astype(np.int32) + len(langs.dictionary)
    return pa.DictionaryArray.from_arrays(numbers, [*langs.dictionary.to_pylist(), *model.vocabulary.languages])


def token_rows(posts: pa.RecordBatch, analysis: pa.RecordBatch, scores: Scores, model: Model) -> pa.Table:
    """A background word has no topic, and both words of a phrase have the same."""
    words, phrases = analysis["words"].flatten(), scores.encoded.phrases
    topic = np.full(len(words), model.topics, np.int32)
    topic[scores.encoded.positions] = scores.topics
    topic[phrases.seconds] = topic[phrases.firsts]
    columns = {
        "id": posts["id"].take(owners(list_offsets(analysis["words"]))),
        "start": words.field("start"),
        "end": words.field("end"),
        "lang": word_languages(analysis, scores, model),
        "topic": pa.array(topic, mask=topic >= model.topics),
    }
    return pa.table(columns, TOKENS)
