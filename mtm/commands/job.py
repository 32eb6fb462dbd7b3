"""What `train`, `link` and `infer` share: checks before the engine starts, and `run.json`."""

import json
import platform
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from itertools import chain
from typing import Any, NamedTuple

from mtm.commands.given_files import PREVIOUS, check_files_outlive, find_side_files, stamp_sources
from mtm.commands.previous_run import check_text_settings, open_previous
from mtm.commands.sources import Frame, Source, source_of
from mtm.commands.usual_kernels import compile_on_executors
from mtm.config import AUTO, Config
from mtm.config.language_tags import language_name
from mtm.corpus.posts import REJECTED, PostTables, posts_schema
from mtm.engine.base import Engine, Rows
from mtm.errors import NoRoom, UserError, mistake_in
from mtm.lexicon.coverage import Dictionary
from mtm.lexicon.dictionary_cache import load_dictionary
from mtm.lexicon.encoder.model_files import ModelFiles
from mtm.lexicon.encoder.word_vectors import WordVectors
from mtm.lexicon.word_pairs import WORD_PAIRS, WORD_VECTORS, WordPairing
from mtm.logs import log
from mtm.models.memory import check_workers_can_start
from mtm.progress import Progress
from mtm.read.config_files import inline_stop_words
from mtm.read.files.changes import check_unchanged
from mtm.read.files.input_file import InputFile
from mtm.read.records.posts import to_batches
from mtm.read.rows import Reject
from mtm.runs.checkpoints import Result
from mtm.runs.fingerprint import Fingerprint
from mtm.runs.folder import MANIFEST
from mtm.runs.output import RESUMABLE, Action, Output
from mtm.runs.run import Run
from mtm.runs.schemas import FORMAT_VERSION
from mtm.storage import Location, without_credentials
from mtm.storage.tables import part_writer

_LIBRARIES = ("mtm", "numba", "numpy", "pyarrow", "scipy", "PyStemmer", "icu4py", "rjieba", "wordfreq", "py3langid")


class Records(NamedTuple):
    rows: Rows
    parts: int  # a number of partitions for them


class Dictionaries(NamedTuple):
    used: list[Dictionary]
    rejects: list[Reject]  # their lines that cannot be read


@dataclass
class Job:
    command: str
    config: Config
    output: Output
    source: Source
    fingerprint: Fingerprint
    action: Action
    previous: Run | None = None
    pairing: WordPairing | None = None
    side_files: dict[str, list[InputFile]] = field(default_factory=dict)
    engine: Engine = field(init=False)  # while it is running
    progress: Progress = field(default_factory=Progress)
    _started: datetime = field(default_factory=lambda: datetime.now(UTC))

    @classmethod
    def plan(
        cls,
        command: str,
        config: Config,
        overwrite: bool,
        resume: bool = False,
        dry_run: bool = False,
        run: Run | None = None,
        frame: Frame | None = None,
        engine: str = "auto",
        master: str | None = None,
    ) -> "Job":
        """`run` is the one that scores the posts. A `frame` of posts stands for the input files."""
        if frame is not None:
            config = config.model_copy(update={"inputs": (), "input": config.input.model_copy(update={"table": None})})
        elif not (config.inputs or config.input.table):
            raise UserError(f"mtm {command} needs --input or --table")
        if not config.output:
            raise UserError(f"mtm {command} needs --output")
        posts_schema(config.input.keep_columns)
        given, config = config, config.model_copy(update={"text": inline_stop_words(config.text)})
        assert config.output
        source = source_of(config, frame, engine, master, f"mtm {command}")
        with ExitStack() as unless_it_runs:
            unless_it_runs.callback(source.close)
            output = Output(config.output, overwrite, resume)
            if command != "infer":  # whose dictionaries and labels are those of a run, and are not read
                check_files_outlive(output, given)
            output.check_outlive("input", (file.location for file in source.files), unless_written=True)
            if not dry_run:
                output.recover()
            job = cls._compared_with(output, command, config, source, run)
            for warning in source.warnings:
                job.progress.warn(warning)
            if job.previous and job.action != "nothing" and (change := check_text_settings(job.previous, config)):
                job.progress.warn(change)
            if job.action == "nothing":
                log.info("%s is finished already, from the same input and settings", config.output)
            elif dry_run:
                output.check_writable()
            else:
                source.check_engine()
                unless_it_runs.pop_all()
        return job

    @classmethod
    def _compared_with(cls, output: Output, command: str, config: Config, source: Source, run: Run | None) -> "Job":
        """The job, with the action that suits what the output holds already."""
        previous = open_previous(config.previous) if config.previous and command == "train" else None
        if command == "train":
            config.check_seeds_fit(previous.hidden_topics if previous else 0)
        side_files = find_side_files(command, config)
        sources, pairing = stamp_sources(command, source, side_files, run or previous), None
        if config.pairs_words and command != "infer":
            pairing = _pairing(config, previous)
            sources["the encoder of --dictionary auto"] = [pairing.vectors.files.revision]
        fingerprint = Fingerprint.of(command, config, sources)
        as_finished = None
        if previous and previous.manifest["previous"] and previous.lies_in(output.folder):
            # The finished job has replaced the run that it started from.
            as_finished = fingerprint._replace(
                sources=fingerprint.sources | {PREVIOUS: previous.manifest["fingerprint"]["sources"].get(PREVIOUS, [])}
            )
        action = output.action_for(fingerprint, as_finished)
        return cls(command, config, output, source, fingerprint, action, previous, pairing, side_files)

    def describe(self) -> dict[str, Any]:
        """What a dry run prints."""
        return {
            "action": self.action,
            "files": len(self.source.files),
            "bytes": self.source.size,
            **({} if self.source.rows is None else {"rows": self.source.rows}),
            "engine": self.source.engine_name,
            "warnings": self.progress.warnings,
            "config": json.loads(without_credentials(self.config.model_dump_json())),
        }

    def published(self, key: str) -> Any:
        """A key of the finished output's `run.json`."""
        return json.loads((self.output.folder / MANIFEST).read_bytes())[key]

    def once(self, stage: str, compute: Callable[[], Result]) -> Result:
        return self.output.checkpoints.once(stage, self.progress, compute)

    @property
    def night(self) -> int:
        """The generation of the run that it writes."""
        return self.previous.generation + 1 if self.previous else 0

    @property
    def post_tables(self) -> PostTables:
        return PostTables(self.output.staged, self.config.input.keep_columns, self.config.tables.text)

    def read_dictionaries(self) -> Dictionaries:
        """Before the engine starts, since they may hold a mistake."""
        config, dictionaries = self.config, Dictionaries([], [])
        if self.action == "nothing":
            return dictionaries
        if self.action == "resume" and (saved := self.output.checkpoints.load("dictionaries")):
            dictionaries, self.progress = saved
            return dictionaries
        with self.progress.stage("dictionaries"):
            for source in config.dictionary_sources:
                dictionary, rejects = load_dictionary(source, config)
                if not config.uses_translations:
                    self.progress.warn(f"{config.model} uses no dictionary, so {source.location} is ignored")
                elif config.languages and not {source.source, source.target} <= set(config.languages):
                    self.progress.warn(f"the dictionary {source} is ignored: --languages lacks one of its languages")
                else:
                    dictionaries.used.append(dictionary)
                    dictionaries.rejects.extend(rejects)
        for file in chain.from_iterable(self.side_files.values()):  # the labels have been read by now too
            check_unchanged(file)
        if AUTO in config.dictionaries and not config.uses_translations:
            self.progress.warn(f"{config.model} uses no dictionary, so --dictionary auto is ignored")
        self.warn_of_missing_bridges(config.languages, dictionaries.used)
        if rejects := dictionaries.rejects:
            self.progress.warn(f"{len(rejects):,} dictionary lines are in rejected/, such as {rejects[0]}")
        return dictionaries

    def warn_of_missing_bridges(self, languages: Sequence[str], dictionaries: Sequence[Dictionary]) -> None:
        if len(languages) < 2 or self.config.pairs_words or not self.config.uses_translations:
            return
        translated = {lang for dictionary in dictionaries if len(dictionary.entries) for lang in dictionary.source[:2]}
        for lang in (lang for lang in languages if lang not in translated):
            self.progress.warn(
                f"{language_name(lang)} has no dictionary: only shared strings and mixed posts tie it to other "
                "languages; add --dictionary auto"
            )

    @contextmanager
    def running(self, dictionaries: Dictionaries | None = None) -> Iterator[Records]:
        """Starts `engine`, and yields the input. Publishes at the end, by when `run.json` must have been written."""
        started, checkpoints = False, self.output.checkpoints
        with self.output.building(self.fingerprint, self.action), ExitStack() as stack:
            try:
                self.progress.seconds.setdefault("spark", 0.0)
                with self.progress.stage("spark") if self.source.engine_name == "spark" else nullcontext():
                    self.engine = stack.enter_context(self.source.start_engine(f"mtm {self.command}", self.output.work))
                if self.engine.name == "spark":
                    if self.config.sampler.check_memory:
                        check_workers_can_start(self.engine)
                    self._check_reach()
                    if self.command == "train":
                        compile_on_executors(self.engine, self.config)
                started = True
                if dictionaries and dictionaries.used and self.action == "start":
                    self._store(dictionaries)
                records, parts = self.source.read(self.engine, self.output.work)
                # With other cores, a resumed job would leave some of the first attempt's files among its own.
                parts = checkpoints.load("parts") or parts
                checkpoints.save("parts", parts)
                yield Records(records, parts)
            except BaseException as error:
                if self.command not in RESUMABLE:
                    self.output.discard()
                # The work would be in the way of the corrected command, unless all that was wrong is the machine.
                if mistake_in(error) and (self.action == "start" or (started and not isinstance(error, NoRoom))):
                    self.output.discard()
                raise

    def _check_reach(self) -> None:
        """Or the tasks would write their files to disks of their own, and the next stage would not find them."""
        if self.engine.map(partial(_exists, self.output.work), 1) != [True]:
            raise UserError(
                f"Spark's executors do not see {self.output.folder}: "
                "write the output to a URI or a path that every machine reaches"
            )

    def _store(self, dictionaries: Dictionaries) -> None:
        if dictionaries.rejects:
            with part_writer(self.output.staged, "rejected", "dictionaries", REJECTED) as writer:
                for batch in to_batches(dictionaries.rejects):
                    writer.write_table(self.post_tables.reject_rows(batch))
        with self.progress.timed("checkpoints"):
            self.output.checkpoints.save("dictionaries", (dictionaries, self.progress))

    def manifest(self, facts: dict[str, Any], **chosen: int) -> dict[str, Any]:
        """`run.json`, with the command's own `facts`. Settings that were left to the job have the `chosen` values."""
        spark = self.engine.spark_version or _version("pyspark")
        heading = {
            "format_version": FORMAT_VERSION,
            "command": self.command,
            "started_at": self._started.isoformat(timespec="seconds"),
            "resumed": self.action == "resume",
            "engine": self.engine.name,
            "config": self.config.model_dump(mode="json") | chosen,
            "versions": {"python": platform.python_version(), "spark": spark}
            | {name: _version(name) for name in _LIBRARIES},
            "seconds": self.progress.seconds,
            "warnings": self.progress.warnings,
        }
        return heading | facts | {"fingerprint": self.fingerprint._asdict()}


def _pairing(config: Config, previous: Run | None) -> WordPairing:
    pivots, earlier = [source.source for source in config.dictionary_sources], None
    if previous and (paired := previous.manifest["word_pairs"]):
        pivots, earlier = [*pivots, paired["pivot"]], previous.folder / WORD_PAIRS / WORD_VECTORS
    return WordPairing(WordVectors(ModelFiles.find(config.translations.encoder), earlier), tuple(pivots))


def _exists(folder: Location, _: int) -> bool:
    return folder.exists()


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:  # shipped with --py-files, say
        return "unknown"
