"""What `train`, `link` and `infer` share: checks before Spark starts, and `run.json`."""

import platform
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from pyspark.sql import DataFrame

from mtm.config import Config
from mtm.errors import UserError
from mtm.models.coverage import Dictionary
from mtm.progress import Progress, log
from mtm.read.dictionaries import read_dictionary
from mtm.read.posts import Split, plan_splits
from mtm.read.records import Reject, to_batches
from mtm.runs.folder import Output, part_writer
from mtm.runs.post_tables import posts_schema
from mtm.runs.schemas import FORMAT_VERSION
from mtm.spark.corpus import Corpus
from mtm.spark.posts import StoredPosts, reject_rows
from mtm.spark.reading import count_partitions, read_records
from mtm.spark.session import spark_session
from mtm.text.analyzer import Analyzer
from mtm.text.profile import LanguageProfile

_LIBRARIES = ("mtm", "numba", "numpy", "pyarrow", "scipy", "PyStemmer", "icu4py", "rjieba", "wordfreq", "py3langid")


@dataclass
class Job:
    command: str
    config: Config
    output: Output
    splits: list[Split]
    progress: Progress = field(default_factory=Progress)
    manifest: dict[str, Any] = field(default_factory=dict)
    _dictionary_rejects: list[Reject] = field(default_factory=list)

    @classmethod
    def plan(cls, command: str, config: Config, overwrite: bool) -> "Job":
        if not config.inputs or not config.output:
            raise UserError(f"mtm {command} needs --{'output' if config.inputs else 'input'}")
        posts_schema(config)
        config = config.model_copy(update={"text": config.text.resolved()})
        assert config.output
        splits = plan_splits(config.inputs, config.input)
        return cls(command, config, Output.check(config.output, overwrite), splits)

    def read_dictionaries(self) -> list[Dictionary]:
        config, dictionaries = self.config, []
        analyzer = Analyzer(config.text, config.language, LanguageProfile())
        with self.progress.stage("dictionaries"):
            for source in config.dictionary_sources:
                file = read_dictionary(source.location, source.source, source.target, config.input.dictionary_encoding)
                if not config.uses_translations:
                    self.progress.warn(f"{config.model} uses no dictionary, so {source.location} is ignored")
                elif config.languages and not {source.source, source.target} <= set(config.languages):
                    self.progress.warn(f"the dictionary {source} is ignored: --languages lacks one of its languages")
                else:
                    dictionaries.append(Dictionary.of(source, file.pairs, analyzer))
                    self._dictionary_rejects += file.rejects
        if rejects := self._dictionary_rejects:
            self.progress.warn(f"{len(rejects):,} dictionary lines are in rejected/, such as {rejects[0]}")
        return dictionaries

    @contextmanager
    def running(self, master: str | None) -> Iterator[tuple[DataFrame, int]]:
        """Yields the input's records and a number of partitions for them. Publishes the output at the end."""
        started = datetime.now(UTC)
        with self.output.building(), ExitStack() as stack:
            with self.progress.stage("spark"):
                size = sum(split.size for split in self.splits)
                spark = stack.enter_context(spark_session(f"mtm {self.command}", master, size))
            yield read_records(spark, self.splits, self.config.input), count_partitions(spark, self.splits)
            if self._dictionary_rejects:
                with part_writer(self.output.staged, "rejected", "dictionaries") as writer:
                    for batch in to_batches(self._dictionary_rejects):
                        writer.write_table(reject_rows(batch, self.config))
            heading = {
                "format_version": FORMAT_VERSION,
                "command": self.command,
                "started_at": started.isoformat(timespec="seconds"),
                "config": self.config.model_dump(mode="json"),
                "versions": {"python": platform.python_version(), "spark": spark.version} | _library_versions(),
                "seconds": self.progress.seconds,
                "warnings": self.progress.warnings,
            }
            self.output.write_manifest(heading | self.manifest)

    def note_posts(self, posts: StoredPosts) -> None:
        counts = {name: posts.counts[name] for name in ("posts", "rejected", "duplicates", "copies")}
        self.manifest["counts"] = counts | {"tokens": 0}

    def note_scores(self, tally: dict[str, dict[str, int]]) -> None:
        self.manifest |= {"posts_by_status": tally["status"], "posts_by_language": tally["lang"]}
        log.info("posts by status: %s", ", ".join(f"{name} {count:,}" for name, count in tally["status"].items()))

    def note_corpus(self, corpus: Corpus, links: int, unlinked: int) -> None:
        self.note_posts(corpus.posts)
        shards = corpus.links.shards
        self.config = self.config.model_copy(update={"shards": shards.count})
        self.manifest |= {"languages": corpus.languages, "link_search": corpus.links.search}
        self.manifest["counts"] |= {
            "tokens": shards.tokens,
            "documents": sum(shards.documents),
            "words": len(corpus.vocabulary),
            "links": links,
            "unlinked_documents": unlinked,
            "rejected_dictionary_lines": len(self._dictionary_rejects),
        }


def _library_versions() -> dict[str, str]:
    versions = {}
    for name in _LIBRARIES:
        try:
            versions[name] = version(name)
        except PackageNotFoundError:  # shipped with --py-files, say
            versions[name] = "unknown"
    return versions
