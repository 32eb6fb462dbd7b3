"""The tasks of sampling. Each reads one round's files and writes the next's, so any can be retried anywhere."""

from dataclasses import dataclass

import numpy as np

from mtm.analysis.alignment import bridge_evidence
from mtm.corpus.shard import Shard
from mtm.corpus.sparse_counts import SparseCounts, Sums
from mtm.kernels.random import derive_seed
from mtm.sampler.hyperparameters import Hyperparameters
from mtm.sampler.schedule import Schedule
from mtm.sampler.shard_sampler import Assignments, ShardSampler
from mtm.sampler.word_prior import WordPrior
from mtm.stages import scratch
from mtm.stages.links import Links
from mtm.storage import Location

LIKELIHOOD_UNITS = 1000  # summed as integers


@dataclass(frozen=True)
class State:
    """The sampler after `sweep` sweeps. What is large is in files."""

    links: Links
    schedule: Schedule
    hyper: Hyperparameters
    sweep: int
    annealed: int = 0

    @property
    def work(self) -> Location:
        return self.links.shards.work

    @property
    def folder(self) -> Location:
        return self.folder_after(self.sweep)

    def folder_after(self, sweep: int) -> Location:
        return self.work / "rounds" / str(sweep)

    def word_prior(self) -> WordPrior:
        return scratch.load(self.work / "word_prior", WordPrior)

    def assignments(self, number: int) -> Assignments:
        return scratch.load(self.folder / "assignments" / str(number), Assignments)

    def keep(self, shard: Shard, number: int, assignments: Assignments, sweep: int) -> None:
        folder = self.folder_after(sweep)
        scratch.save(folder / "assignments" / str(number), assignments)
        self.links.send_counts(shard, number, assignments.topics, self.hyper.topics, folder / "mail")


def sample_shard(state: State, sweeps: range, number: int) -> Sums:
    schedule, config, last = state.schedule, state.schedule.config, sweeps[-1]
    shard, prior = state.links.shards.load(number), state.word_prior()
    before = scratch.load(state.folder / "counts", SparseCounts)
    neighbours = state.links.neighbours(shard, number, state.folder / "mail", state.annealed)
    sampler = ShardSampler(shard, state.assignments(number), before, prior, state.hyper, neighbours)
    refresh_every = config.sampler.refresh_every or sampler.refresh_interval
    for sweep in sweeps:
        sampler.sweep(derive_seed(config.seed, number, sweep))
        if schedule.is_averaged(sweep):
            sampler.words.take_sample()
        if sweep < last and (sweep - state.sweep) % refresh_every == 0:
            sampler.refresh()
    state.keep(shard, number, sampler.assignments(), last)

    likelihood = round(sampler.log_likelihood() * LIKELIHOOD_UNITS)
    sums = {"changes": sampler.words.changes(), "likelihood": SparseCounts.of(np.array([likelihood]))}
    if any(map(schedule.is_averaged, sweeps)):
        sums["samples"] = sampler.words.samples()
    return sums | sampler.histograms() if schedule.learns_after(last) else sums


def finish_shard(state: State, staged: Location, number: int) -> Sums:
    """Write the shard's links with their final weights, and gather its evidence of aligned topics."""
    shard = state.links.shards.load(number)
    totals = state.links.write_table(shard, number, state.annealed, staged)
    neighbours = state.links.neighbours(shard, number, state.folder / "mail", state.annealed)
    tokens, presence = state.assignments(number).tokens(shard), state.schedule.config.alignment.presence
    prior = state.word_prior()
    counts = prior.by_word(scratch.load(state.folder / "counts", SparseCounts).dense((prior.rows, state.hyper.columns)))
    evidence = bridge_evidence(shard, tokens, neighbours, prior.language, counts, state.hyper, presence)
    return evidence | {"links": SparseCounts.of(totals)}
