"""Finding each document's soft links. Candidate pairs never leave the kernels.

Exact: a task holds its own shard, and the index of one other at a time.
Approximate: documents are partitioned by word, each part searches its blocks, and shards merge the candidates.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mtm.config.links import LinkSettings
from mtm.engine.base import Engine
from mtm.kernels.link_blocks import Lists
from mtm.kernels.links import Best, WordSets, merge, search
from mtm.kernels.state import Sparse, offsets_of
from mtm.links.focusing import above_threshold
from mtm.links.search_plan import (
    ShuffleBlock,
    TranslationIndex,
    count_parts,
    exact_is_cheap,
    partition,
    place_blocks,
    recall,
    search_part,
)
from mtm.stages import scratch, shuffle_blocks
from mtm.stages.shards import Shards

_SAMPLE = 1000  # documents, however large the corpus, so that measuring recall is linear too


class _Sample(NamedTuple):
    documents: WordSets
    found: np.ndarray  # float32 (D, cap): the similarities of their approximate links


def search_links(
    engine: Engine, shards: Shards, index: TranslationIndex, settings: LinkSettings
) -> tuple[np.ndarray, dict[str, Any]]:
    """Store each shard's `links` and `requests`. Returns each language's greatest similarity, and run.json's facts."""
    scratch.save(shards.work / "translation_index", index)
    job = _Search(shards, settings)
    if settings.search == "exact" or (settings.search == "auto" and exact_is_cheap(index, shards.tokens, shards.count)):
        return np.max(engine.map(job.search_exactly, shards.count), axis=0), {"method": "exact"}

    parts = count_parts(index, sum(shards.documents), shards.count, settings)
    engine.map(partial(job.partition, parts), shards.count)
    scored = sum(engine.map(job.search_part, parts))
    (shards.work / "link_documents").delete()
    greatest, samples = zip(*engine.map(partial(job.merge, parts), shards.count), strict=True)
    (shards.work / "link_candidates").delete()
    facts = {"method": "approximate", "parts": parts, "candidates": scored}
    return np.max(greatest, axis=0), facts | _measure_recall(engine, job, samples)


def _measure_recall(engine: Engine, job: "_Search", samples: tuple[_Sample, ...]) -> dict[str, float]:
    sample = _Sample(WordSets.join([part.documents for part in samples]), np.concatenate([p.found for p in samples]))
    scratch.save(job.shards.work / "link_sample", sample)
    rows, values = map(np.concatenate, zip(*engine.map(job.search_sample, job.shards.count), strict=True))
    order = np.argsort(-values)
    ranked, exact = Sparse.of(rows[order], rows[order], values[order], len(sample.found)), np.zeros_like(sample.found)
    places = np.arange(len(rows)) - ranked.offsets[ranked.columns]
    kept = places < job.cap
    exact[ranked.columns[kept], places[kept]] = ranked.values[kept]
    return {"sampled_documents": len(exact)} | recall(sample.found, exact, job.settings)


@dataclass(frozen=True)
class _Search:
    """The tasks. A document's number has its shard in the high half."""

    shards: Shards
    settings: LinkSettings

    @property
    def cap(self) -> int:
        return min(self.settings.max_per_document, sum(self.shards.documents))

    def search_exactly(self, number: int) -> np.ndarray:
        index = self._index()
        sources = self._word_sets(index, number)
        best = Best.none(len(sources.sizes), self.cap)
        for other in range(self.shards.count):
            self._search_shard(index, sources, other, best)
        return self._store(number, best)

    def partition(self, parts: int, number: int) -> None:
        index = self._index()
        shuffled = partition(
            self._word_sets(index, number), number << 32, index, place_blocks(index, parts), self.settings
        )
        shuffle_blocks.send(
            self.shards.file("link_documents", number), ((*p.documents, p.numbers, *p.block_ids) for p in shuffled)
        )

    def search_part(self, part: int) -> int:
        received = (
            shuffle_blocks.receive(self.shards.file("link_documents", shard), part)
            for shard in range(self.shards.count)
        )
        shuffled = (
            ShuffleBlock(WordSets(*sets), numbers, Lists(ends, block_ids))
            for *sets, numbers, ends, block_ids in received
        )
        sources, best, scored = search_part(shuffled, self._index(), self.settings, self.cap)
        candidates = (
            (sources[rows].astype(np.int32), *(column[rows] for column in best)) for rows in self._cut(sources)
        )
        shuffle_blocks.send(self.shards.file("link_candidates", part), candidates)
        return scored

    def merge(self, parts: int, number: int) -> tuple[np.ndarray, _Sample]:
        documents = self._word_sets(self._index(), number)
        best = Best.none(len(documents.sizes), self.cap)
        for part in range(parts):
            sources, *candidates = shuffle_blocks.receive(self.shards.file("link_candidates", part), number)
            merge(best, sources, Best(*(column.reshape(-1, self.cap) for column in candidates)))
        head = np.flatnonzero(self._takes_soft_links(number))[: -(-_SAMPLE // self.shards.count)]
        return self._store(number, best), _Sample(documents.take(head), best.similarity[head])

    def search_sample(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows and similarities of the sample's exact links into this shard, but for those that cannot be best."""
        sources, found = scratch.load(self.shards.work / "link_sample", _Sample)
        best = Best.none(*found.shape)
        self._search_shard(self._index(), sources, number, best)
        kept = (best.similarity > 0) & (best.similarity >= found[:, -1:])
        return kept.nonzero()[0].astype(np.int32), best.similarity[kept]

    def _index(self) -> TranslationIndex:
        return scratch.load(self.shards.work / "translation_index", TranslationIndex)

    def _word_sets(self, index: TranslationIndex, number: int) -> WordSets:
        shard, keys = self.shards.load(number), self.shards.identities(number)["key"].to_numpy().copy()
        return index.word_sets(shard.offsets, shard.words, shard.language, keys)

    def _search_shard(self, index: TranslationIndex, sources: WordSets, number: int, best: Best) -> None:
        targets, count_pairs = self._word_sets(index, number), self.settings.overlap == "pairs"
        for language in np.unique(targets.language).tolist():
            search(sources, targets, language, number << 32, index.translations, index.weights, count_pairs, best)

    def _cut(self, numbers: np.ndarray) -> list[slice]:
        """Each shard's run of these sorted numbers."""
        ends = np.searchsorted(numbers, np.arange(self.shards.count + 1) << 32)
        return [slice(start, end) for start, end in zip(ends[:-1], ends[1:], strict=True)]

    def _takes_soft_links(self, number: int) -> np.ndarray:
        """A document with a hard link takes none."""
        firsts, ends = self.shards.load(number).tuple_bounds()
        return ends - firsts == 1

    def _store(self, number: int, best: Best) -> np.ndarray:
        """Store the shard's links, and ask other shards for their targets. Returns each language's greatest."""
        kept = above_threshold(best.similarity, best.similarity[:, :1], self.settings)
        kept &= self._takes_soft_links(number)[:, None]
        found = best.targets[kept]
        is_remote, columns = found >> 32 != number, found.astype(np.int32)
        remote, places = np.unique(found[is_remote], return_inverse=True)
        columns[is_remote] = len(kept) + places
        links = Sparse(offsets_of(kept.sum(axis=1)), columns, best.similarity[kept])
        scratch.save(self.shards.file("links", number), links)
        shuffle_blocks.send(
            self.shards.file("requests", number), ([remote[to].astype(np.int32)] for to in self._cut(remote))
        )

        greatest = np.zeros(len(self.shards.documents), np.float32)
        np.maximum.at(greatest, self.shards.load(number).language, best.similarity[:, 0])
        return greatest
