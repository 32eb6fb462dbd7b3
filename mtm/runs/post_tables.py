"""The tables that have a row for each post or each word."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.config import Config
from mtm.errors import UserError
from mtm.kernels.state import offsets_of, owners
from mtm.models.model import Model, Scores
from mtm.models.vocabulary import list_offsets
from mtm.runs.schemas import DOC_TOPICS, POSTS, TOKENS


def posts_schema(config: Config) -> pa.Schema:
    names = [*POSTS.names, *config.input.keep_columns]
    folded = [name.casefold() for name in names]  # Spark and DuckDB ignore case
    for name in config.input.keep_columns:
        if folded.count(name.casefold()) > 1:
            raise UserError(f"posts/ would have two columns named {name}: take it out of --keep-columns")
    return pa.schema([*POSTS, *(pa.field(name, pa.string()) for name in config.input.keep_columns)])


def post_rows(posts: pa.RecordBatch, config: Config) -> pa.Table:
    columns = {name: posts[name] for name in POSTS.names}
    if not config.tables.text:
        columns["text"] = pa.nulls(len(posts), pa.string())
    kept = {name: pc.list_element(posts["kept"], place) for place, name in enumerate(config.input.keep_columns)}
    return pa.table(columns | kept, posts_schema(config))


def theta_columns(theta: np.ndarray, scored: np.ndarray) -> dict[str, pa.Array]:
    offsets = offsets_of(scored * theta.shape[1])
    return {
        "theta": pa.ListArray.from_arrays(offsets, theta[scored].ravel(), mask=pa.array(~scored)),
        "top_topic": pa.array(theta.argmax(axis=1), pa.int32(), mask=~scored),
    }


def doc_topic_rows(posts: pa.RecordBatch, analysis: pa.RecordBatch, scores: Scores, model: Model) -> pa.Table:
    lang, scored = analysis["lang"], scores.tokens > 0
    reasons = {
        "ok": scored,
        "empty": pc.equal(pc.utf8_trim_whitespace(posts["text"]), ""),
        "other_language": pc.and_(
            lang.is_valid(), pc.invert(pc.is_in(lang, pa.array(model.analyzer.profile.languages)))
        ),
    }
    status = np.select([np.asarray(applies) for applies in reasons.values()], list(reasons), "no_words")
    columns = {"id": posts["id"], "lang": lang, "created_at": posts["created_at"], "mixed": analysis["mixed"]}
    return pa.table(columns | {"status": status.tolist()} | theta_columns(scores.theta, scored), DOC_TOPICS)


def token_rows(posts: pa.RecordBatch, analysis: pa.RecordBatch, scores: Scores, model: Model) -> pa.Table:
    """A modelled word has the language that inference found likeliest; a background word has no topic."""
    words, positions = analysis["words"].flatten(), scores.encoded.positions
    topic = np.full(len(words), model.topics, np.int32)
    topic[positions] = scores.inferred.topics
    lang = words.field("lang")
    if not model.vocabulary.pooled:
        modelled = np.zeros(len(words), bool)
        modelled[positions] = True
        inferred = model.vocabulary.table["lang"].take(scores.inferred.words).combine_chunks()
        lang = pc.replace_with_mask(lang, modelled, inferred)
    columns = {
        "id": posts["id"].take(owners(list_offsets(analysis["words"]))),
        "start": words.field("start"),
        "end": words.field("end"),
        "lang": lang,
        "topic": pa.array(topic, mask=topic >= model.topics),
    }
    return pa.table(columns, TOKENS)
