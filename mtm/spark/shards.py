"""Dealing the documents into shards, by hashes of their content."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import SparkSession

from mtm.config import Config
from mtm.errors import UserError
from mtm.kernels.random import derive_seed
from mtm.models.shard import ENCODED_POSTS, Shard, default_shards, encoded_columns
from mtm.models.vocabulary import Vocabulary
from mtm.spark import scratch
from mtm.spark.posts import StoredPosts
from mtm.spark.tasks import Batches, consume_partitions, rows_from_tasks
from mtm.spark.words import analysed_batches
from mtm.storage import Location

MAX_TUPLE = 1000


@dataclass(frozen=True)
class Shards:
    work: Location
    count: int
    tokens: int = 0
    documents: tuple[int, ...] = ()  # per language
    paired: int = 0  # documents with a hard link

    def load(self, number: int) -> Shard:
        return scratch.load(self.file("shards", number), Shard)

    def identities(self, number: int) -> pa.Table:
        """The documents' `document_id` and `key`."""
        return scratch.read_table(self.file("identities", number))

    def file(self, kind: str, number: int) -> Location:
        return self.work / kind / str(number)


def build_shards(spark: SparkSession, posts: StoredPosts, vocabulary: Vocabulary, config: Config) -> Shards:
    shards = Shards(posts.work, config.shards or default_shards(int(vocabulary.counts.sum())))
    words = posts.work / "vocabulary"
    scratch.write_table(words, vocabulary.table)
    encode = partial(_encode, posts, words, vocabulary.languages, config)
    rows = rows_from_tasks(spark, encode, posts.parts, ENCODED_POSTS).repartition(shards.count, "bundle")
    pack = partial(_pack, shards, vocabulary.language, len(vocabulary.languages))
    tokens, paired, *documents = np.sum(consume_partitions(rows, pack, ENCODED_POSTS, shards.count), axis=0).tolist()
    return Shards(posts.work, shards.count, tokens, tuple(documents), paired)


def _hashes(identities: Iterable[tuple[object, ...]]) -> np.ndarray:
    return np.array([derive_seed(*identity) for identity in identities], np.uint64).view(np.int64)


def _encode(posts: StoredPosts, words: Location, languages: tuple[str, ...], config: Config, part: int) -> Batches:
    vocabulary = Vocabulary(languages, scratch.read_table(words))
    for batch, analysis in analysed_batches(posts, part):
        encoded = vocabulary.encode(analysis["words"], config.sampler.sample_languages)
        usable = pc.and_(batch["fitted"], pa.array(np.diff(encoded.offsets) > 0))
        rows = batch.filter(usable)
        ids, texts, langs, threads, pairs = (
            rows[name].to_pylist() for name in ("id", "text", "lang", "thread", "pair_id")
        )
        copy_ids = ids if config.documents.copies == "keep" else [None] * len(ids)
        order = _hashes(zip(texts, langs, pairs, copy_ids, strict=True))
        key, bundle = order.copy(), order.copy()
        if any(threads):
            threaded = np.asarray(rows["thread"].is_valid())
            key[threaded] = bundle[threaded] = _hashes(("thread", thread) for thread in threads if thread is not None)
        bundle[np.asarray(rows["pair_id"].is_valid())] = _hashes(("pair", pair) for pair in pairs if pair is not None)
        columns = [column.filter(usable) for column in encoded_columns(encoded)]
        yield pa.record_batch([bundle, key, order, rows["document_id"], *columns], schema=ENCODED_POSTS)


def _pack(shards: Shards, word_language: np.ndarray, languages: int, number: int, batches: Batches) -> list[int]:
    shard, identities = Shard.pack(pa.Table.from_batches(batches, ENCODED_POSTS), word_language)
    firsts, ends = shard.tuple_bounds()
    if (ends - firsts).max(initial=0) > MAX_TUPLE:
        post = identities["document_id"][int((ends - firsts).argmax())]
        raise UserError(
            f"over {MAX_TUPLE:,} posts share the pair id of post {post}: leave --pair-column empty for unpaired posts"
        )
    scratch.save(shards.file("shards", number), shard)
    scratch.write_table(shards.file("identities", number), identities)
    return [len(shard.words), int((ends - firsts > 1).sum()), *np.bincount(shard.language, minlength=languages)]
