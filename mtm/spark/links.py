"""Finding soft links between shards' documents, and carrying topic counts along them.

Candidate pairs never leave the kernel. A task holds its own shard and the index of one other at a time.
"""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import SparkSession

from mtm.kernels.counts import count_by_document
from mtm.kernels.links import Best, WordSets, distinct_words, search
from mtm.kernels.state import Sparse, offsets_of
from mtm.models.focusing import above_threshold, transfer_weights
from mtm.models.link_settings import LinkSettings
from mtm.models.sampler import Neighbours
from mtm.models.shard import Shard
from mtm.models.vocabulary import Vocabulary
from mtm.runs.folder import write_part
from mtm.runs.schemas import LINKS
from mtm.spark import scratch
from mtm.spark.shards import Shards
from mtm.spark.tasks import run_tasks
from mtm.storage import Location

_IDF_STEPS = 64  # weights are integers


class _Bridge(NamedTuple):
    translations: Sparse
    weights: np.ndarray


class _Ids(NamedTuple):
    """Arrow strings, as arrays."""

    offsets: np.ndarray
    characters: np.ndarray


@dataclass(frozen=True)
class Links:
    shards: Shards
    settings: LinkSettings
    greatest: np.ndarray | None = None  # each language's greatest similarity; None with no soft links
    search: dict[str, Any] = field(default_factory=dict)  # what run.json says of how they were found

    def neighbours(self, shard: Shard, number: int, mail: Location, annealed: int) -> Neighbours:
        """The shard's weighted links, with the counts that other shards sent to `mail`."""
        if self.greatest is None:
            return Neighbours.none()
        links = self._similarities(number)
        weights = self._weights(links, shard, annealed) * np.float32(self.settings.weight)
        letters = (scratch.receive(mail / str(sender), number, Sparse) for sender in self._others(number))
        return Neighbours(links._replace(values=weights), Sparse.stack([Sparse.empty(), *filter(None, letters)]))

    def send_counts(self, shard: Shard, number: int, topics: np.ndarray, columns: int, mail: Location) -> None:
        """Send each other shard the topic counts of the documents that it links to."""
        if self.greatest is not None and self.shards.count > 1:
            counts = count_by_document(shard.offsets, topics, columns)
            scratch.send(mail / str(number), {to: counts.take(rows) for to, rows in self._wanted(number).items()})

    def write_table(self, shard: Shard, number: int, annealed: int, staged: Location) -> np.ndarray:
        """Write the shard's part of `links/`. Returns its links, and its documents that have none."""
        ids = self.shards.identities(number)["document_id"].combine_chunks()
        sources, targets = shard.hard_links()
        ones = np.ones(len(sources), np.float32)
        kinds = [[ids.take(sources), ids.take(targets), ones, pa.nulls(len(ones), pa.float32()), "hard"]]
        if self.greatest is not None:
            links = self._similarities(number)
            letters = (scratch.receive(self.shards.file("ids", other), number, _Ids) for other in self._others(number))
            remote = [
                pa.StringArray.from_buffers(len(o) - 1, *map(pa.py_buffer, (o, c))) for o, c in filter(None, letters)
            ]
            weights = self._weights(links, shard, annealed)
            kept = weights > 0
            soft_sources, soft_targets = links.row_of_cells()[kept], links.columns[kept]
            target_ids = pa.concat_arrays([ids, *remote]).take(soft_targets)
            kinds.append([ids.take(soft_sources), target_ids, weights[kept], links.values[kept], "soft"])
            sources = np.r_[sources, soft_sources]
        tables = [pa.table([*columns, pa.repeat(kind, len(columns[0]))], schema=LINKS) for *columns, kind in kinds]
        write_part(staged, "links", number, pa.concat_tables(tables))
        return np.array([len(sources), shard.documents - len(np.unique(sources))])

    def _similarities(self, number: int) -> Sparse:
        return scratch.load(self.shards.file("links", number), Sparse)

    def _weights(self, links: Sparse, shard: Shard, annealed: int) -> np.ndarray:
        assert self.greatest is not None
        return transfer_weights(links, self.greatest[shard.language], self.settings, annealed)

    def _others(self, number: int) -> list[int]:
        return [other for other in range(self.shards.count) if other != number]

    def _wanted(self, number: int) -> dict[int, np.ndarray]:
        """For each other shard, the documents of this one that it links to."""
        wanted = scratch.load(self.shards.file("wanted", number), Sparse)
        return {to: rows for to, rows in enumerate(np.split(wanted.columns, wanted.offsets[1:-1])) if len(rows)}


def find_links(
    spark: SparkSession, shards: Shards, vocabulary: Vocabulary, translations: Sparse, settings: LinkSettings
) -> Links:
    links = Links(shards, settings)
    if not settings.soft or not len(translations.columns):
        return links
    weights = np.ones(len(vocabulary), np.int32)
    if settings.overlap == "idf":
        weights = np.rint(vocabulary.idf(np.array(shards.documents)) * _IDF_STEPS).clip(1).astype(np.int32)
    scratch.save(shards.work / "bridge", _Bridge(translations, weights))
    greatest = np.max(run_tasks(spark, partial(_search, links), shards.count), axis=0)
    if shards.count > 1:
        run_tasks(spark, partial(_answer, links), shards.count)
    return replace(links, greatest=greatest, search={"method": "exact"})


def _word_sets(shards: Shards, number: int, weights: np.ndarray) -> WordSets:
    shard, keys = shards.load(number), shards.identities(number)["key"].to_numpy().copy()
    return WordSets(*distinct_words(shard.offsets, shard.words, weights), shard.language, keys)


def _search(links: Links, number: int) -> np.ndarray:
    """Store the shard's links, and ask other shards for their targets. Returns each language's greatest similarity."""
    shards, settings = links.shards, links.settings
    translations, weights = scratch.load(shards.work / "bridge", _Bridge)
    sources = _word_sets(shards, number, weights)
    best = Best.none(len(sources.sizes), min(settings.max_per_document, sum(shards.documents)))
    for other in range(shards.count):
        targets = sources if other == number else _word_sets(shards, other, weights)
        for language in np.unique(targets.language).tolist():
            search(sources, targets, language, other << 32, translations, weights, settings.overlap == "pairs", best)

    firsts, ends = shards.load(number).tuple_bounds()
    # A document with a hard link takes no soft ones.
    kept = above_threshold(best.similarity, best.similarity[:, :1], settings) & (ends - firsts == 1)[:, None]
    found = best.targets[kept]
    is_own = found >> 32 == number
    remote = np.unique(found[~is_own])
    columns = np.where(is_own, found & 0xFFFFFFFF, len(sources.sizes) + np.searchsorted(remote, found))
    similarities = Sparse(offsets_of(kept.sum(axis=1)), columns.astype(np.int32), best.similarity[kept])
    scratch.save(shards.file("links", number), similarities)
    requests = {to: remote[remote >> 32 == to].astype(np.int32) for to in np.unique(remote >> 32).tolist()}
    scratch.send(shards.file("requests", number), requests)

    greatest = np.zeros(len(shards.documents), np.float32)
    np.maximum.at(greatest, sources.language, best.similarity[:, 0])
    return greatest


def _answer(links: Links, number: int) -> None:
    """Note which of this shard's documents the others link to, and tell them their ids."""
    shards = links.shards
    letters = (scratch.receive(shards.file("requests", other), number, np.ndarray) for other in range(shards.count))
    wanted = [np.zeros(0, np.int32) if rows is None else rows for rows in letters]
    offsets = offsets_of(np.array([len(rows) for rows in wanted]))
    scratch.save(
        shards.file("wanted", number), Sparse.empty()._replace(offsets=offsets, columns=np.concatenate(wanted))
    )
    ids = shards.identities(number)["document_id"].combine_chunks()
    answers = {}
    for to, rows in enumerate(wanted):
        if len(rows):
            _, ends, characters = ids.take(rows).buffers()
            answers[to] = _Ids(np.frombuffer(ends, np.int32, len(rows) + 1), np.frombuffer(characters, np.uint8))
    scratch.send(shards.file("ids", number), answers)
