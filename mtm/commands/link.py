"""`mtm link`."""

from functools import partial

import numpy as np

from mtm.commands.job import Job
from mtm.config import Config
from mtm.errors import UserError
from mtm.spark.corpus import prepare_corpus
from mtm.spark.links import Links
from mtm.spark.tasks import run_tasks
from mtm.storage import Location


def link(config: Config, overwrite: bool = False, master: str | None = None) -> dict[str, int]:
    """Returns the counts of `run.json`."""
    if not (config.links.soft or config.links.hard):
        raise UserError(f"{config.model} has no links: choose --model joint, softlink or hardlink")
    job = Job.plan("link", config, overwrite)
    dictionaries = job.read_dictionaries()
    with job.running(master) as (records, parts):
        corpus = prepare_corpus(records, parts, dictionaries, job.config, job.output, job.progress)
        with job.progress.stage("write"):
            task = partial(_write, corpus.links, job.output.staged)
            totals = run_tasks(records.sparkSession, task, corpus.links.shards.count)
        job.note_corpus(corpus, *np.sum(totals, axis=0).tolist())
    return job.manifest["counts"]


def _write(links: Links, staged: Location, number: int) -> np.ndarray:
    return links.write_table(links.shards.load(number), number, 0, staged)
