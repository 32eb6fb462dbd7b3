"""Reading on an engine: the splits are shared out among its tasks, and each task is sent only its own."""

import heapq
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, groupby, pairwise
from typing import Any

import numpy as np
from pyarrow import fs
from xxhash import xxh64_hexdigest

from mtm.config.input import InputSettings
from mtm.engine import scratch
from mtm.engine.base import Batches, Engine, Rows
from mtm.read import planning
from mtm.read.files.input_file import InputFile
from mtm.read.files.splits import LineCount, LineRange, Split, count_lines, line_ranges
from mtm.read.reader import read_batches
from mtm.read.records.posts import RECORD_SCHEMA
from mtm.storage import Location

_BYTES_PER_TASK = 16 * 2**20
_BYTES_FOR_ALL_CORES = 2**16
_COUNTING_TASKS_PER_CORE = 4
_MOST_PIECES_PER_TASK = 64  # a cluster may gain cores after they were counted


@dataclass(frozen=True)
class TaskSplits:
    """Each task's splits, in one file of which it reads its own part. File systems may hold secrets, and stay out."""

    file: Location
    offsets: list[int]
    filesystems: list[fs.FileSystem]

    @classmethod
    def write(cls, file: Location, by_task: list[list[Split]]) -> "TaskSplits":
        filesystems: list[fs.FileSystem] = []

        def fields(split: Split) -> list[Any]:
            source, groups, filesystem = split.source, split.row_groups, split.source.location.filesystem
            if filesystem not in filesystems:
                filesystems.append(filesystem)
            place = vars(source) | {"location": [filesystems.index(filesystem), source.location.path]}
            return [place, split.size, groups and [groups.start, groups.stop], split.lines]

        lists = [json.dumps(list(map(fields, splits))).encode() for splits in by_task]
        file.write_bytes(b"".join(lists))
        return cls(file, [0, *accumulate(map(len, lists))], filesystems)

    def read(self, task: int) -> list[Split]:
        with self.file.open() as file:
            listed = json.loads(file.read_at(self.offsets[task + 1] - self.offsets[task], self.offsets[task]))
        splits = []
        for place, size, groups, lines in listed:
            number, path = place["location"]
            source = InputFile(**place | {"location": Location(self.filesystems[number], path)})
            splits.append(Split(source, size, groups and range(*groups), lines and LineRange(*lines)))
        return splits


def count_partitions(engine: Engine, splits: Sequence[Split]) -> int:
    """Enough to use every core, however few the files. No result depends on it."""
    size = sum(split.size for split in splits)
    cores = min(engine.cores, size // _BYTES_FOR_ALL_CORES + 1)
    return cores * max(-(-(size // _BYTES_PER_TASK) // cores), 1)


def read_records(engine: Engine, splits: Sequence[Split], settings: InputSettings, work: Location) -> Rows:
    splits = _divided_at_lines(engine, splits, work)
    tasks = min(len(splits), count_partitions(engine, splits))
    by_task: list[list[Split]] = [[] for _ in range(tasks)]
    loads = [(0, task) for task in range(tasks)]
    for split in sorted(splits, key=lambda split: -split.size):
        load, task = loads[0]
        by_task[task].append(split)
        heapq.heapreplace(loads, (load + split.size + 1, task))
    return engine.rows(partial(_read, TaskSplits.write(work / "splits", by_task), settings), tasks, RECORD_SCHEMA)


def _read(assigned: TaskSplits, settings: InputSettings, task: int) -> Batches:
    for split in assigned.read(task):
        yield from read_batches(split, settings)


def _divided_at_lines(engine: Engine, splits: Sequence[Split], work: Location) -> list[Split]:
    """A first pass counts the lines, since a reject names its own. A resumed job has the counts already."""
    step = planning.SPLIT_BYTES
    pieces = [
        replace(split, lines=LineRange(start, start + step, 0))
        for split in splits
        if split.has_plain_lines
        for start in range(0, split.size, step)
    ]
    if not pieces:
        return list(splits)
    # The files that border a window may have grown since then.
    counts_file = (
        work / f"line_counts-{xxh64_hexdigest(ascii([(piece.file, piece.size) for piece in pieces]).encode())}"
    )
    if not counts_file.exists():
        tasks = min(len(pieces), max(engine.cores * _COUNTING_TASKS_PER_CORE, len(pieces) // _MOST_PIECES_PER_TASK))
        bounds = np.linspace(0, len(pieces), tasks + 1, dtype=int)
        assigned = TaskSplits.write(work / "splits", [pieces[start:end] for start, end in pairwise(bounds)])
        scratch.save(counts_file, np.concatenate(engine.map(partial(_count_lines, assigned), tasks)))
    counted = zip(pieces, scratch.load(counts_file, np.ndarray).tolist(), strict=True)
    divided = [split for split in splits if not split.has_plain_lines]
    for _, own in groupby(counted, lambda pair: pair[0].file):
        (first, *_), counts = zip(*own, strict=True)
        ranges = line_ranges([LineCount(*count) for count in counts], first.size)
        divided += [Split(first.source, lines.end - lines.start, lines=lines) for lines in ranges]
    return divided


def _count_lines(assigned: TaskSplits, task: int) -> np.ndarray:
    ranges = ((piece.source.location, piece.lines) for piece in assigned.read(task))
    return np.array([count_lines(file, lines.start, lines.end - lines.start) for file, lines in ranges if lines])
