"""`mtm infer`."""

from mtm.commands.job import Job
from mtm.config import Config
from mtm.errors import UserError
from mtm.runs.folder import MODEL, read_manifest
from mtm.runs.run import Run
from mtm.spark.corpus import read_posts
from mtm.spark.scoring import score_posts
from mtm.storage import Location

# Everything else was fixed by training.
_OWN_KEYS = ("inputs", "output", "input", "tables", "documents")


def infer(run: Run, asked: Config, overwrite: bool = False, master: str | None = None) -> dict[str, int]:
    """Score posts with a run's model. Returns the posts of each status."""
    trained = {key: value for key, value in run.manifest["config"].items() if key not in _OWN_KEYS}
    trained["links"] = trained["links"] | {"hard": False}
    if asked.output and read_manifest(Location.of(asked.output)) == run.manifest:  # under whatever name
        raise UserError("--output is the run itself, whose model would be lost: choose another folder")
    job = Job.plan("infer", Config(**trained, **{key: getattr(asked, key) for key in _OWN_KEYS}), overwrite)
    with job.running(master) as (records, parts):
        posts = read_posts(records, run.model.first_analyzer, job.config, job.output, parts, job.progress)
        if posts.counts["rejected"] and not posts.counts["posts"]:
            raise UserError(f"no record could be read, such as {posts.example_reject}")
        with job.progress.stage("score"):
            model = run.folder / MODEL
            tally = score_posts(records.sparkSession, posts, model, job.config, job.output.staged, analysed=False)
        job.note_posts(posts)
        job.note_scores(tally)
        job.manifest["run"] = {"path": str(run.folder), "model_checksums": run.manifest["model_checksums"]}
    return tally["status"]


def check_settable(keys: list[str]) -> None:
    for key in keys:
        if key.partition(".")[0] in Config.model_fields.keys() - _OWN_KEYS:
            raise UserError(f"{key} was fixed when the run was trained: drop it, or train again")
