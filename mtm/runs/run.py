"""Opening a finished run."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ValidationError

from mtm.config import Config
from mtm.errors import UserError, is_refusal, may_pass
from mtm.history.register import Register
from mtm.logs import log
from mtm.models.files import parse_model
from mtm.models.fitted import Model
from mtm.read.user_tables.edits import Edit, Edits
from mtm.runs import upgrade
from mtm.runs.contents import FILES, POST_TABLES, find_damage, listed_tables
from mtm.runs.folder import (
    MANIFEST,
    MODEL,
    REGISTER,
    SUCCESS,
    damaged,
    naming_damage,
    read_manifest,
    stored_manifest,
    table_files,
)
from mtm.runs.schemas import FORMAT_VERSION
from mtm.storage import Location

_TIME_TABLES = ("topic_volume", "topic_periods", "bursts")
_TOPIC_TABLES = ("topics", "topic_words", "lineage", "topic_diagnostics", "topic_tree", *_TIME_TABLES)
_MEMORY = ("history", "changes", REGISTER)
_STORY_TABLES = ("stories", "story_words", "story_volume")


@dataclass(frozen=True)
class Run:
    folder: Location
    manifest: dict[str, Any]
    opened: bytes | None = field(default=None, repr=False)  # its `run.json`, if another job may replace the run
    at_hand: Model | None = field(default=None, repr=False, compare=False)  # its model, if the caller has read it
    _held: dict[str, pa.Table] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def open(cls, location: str, flag: str = "--run", for_model: bool = False) -> "Run":
        """If it is opened `for_model`, a damaged table is a warning until that table is read."""
        folder = Location.of(location)
        if not (folder / SUCCESS).exists():
            state = f"has no {SUCCESS}, so it is no finished run" if folder.exists() else "does not exist"
            raise UserError(f"{location} {state}: give {flag} the output of mtm train")
        try:
            stored = json.loads(opened := (folder / MANIFEST).read_bytes())
            manifest = upgrade.manifest(folder, stored)
            if manifest["format_version"] > FORMAT_VERSION:
                raise UserError(
                    f"{location} has format version {manifest['format_version']}, and this release reads up to "
                    f"{FORMAT_VERSION}: upgrade mtm"
                )
            if manifest["command"] != "train":
                raise UserError(f"{location} is the output of mtm {manifest['command']}: give {flag} that of mtm train")
            upgrade.check_released(location, stored)
            Config.model_validate(manifest["config"])
            for name, checksum in manifest["model_checksums"].items():
                if hashlib.sha256((folder / MODEL / name).read_bytes()).hexdigest() != checksum:
                    raise ValueError(f"{MODEL}/{name} does not match its checksum")
            damage = find_damage(folder, manifest, may_lack=POST_TABLES)
        except ValidationError as error:
            key = ".".join(map(str, ("config", *error.errors()[0]["loc"])))
            raise UserError(
                f"the run {location} is damaged or from a later release ({key} in {MANIFEST} is not understood): "
                "upgrade mtm, or train again"
            ) from None
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            if may_pass(error) or is_refusal(error):
                raise
            raise damaged(location, error) from None
        if damage and not for_model:
            raise damaged(folder, damage)
        if damage:
            log.warning(f"the run {location} is damaged ({damage}), though its model is whole")
        return cls(folder, manifest, opened)

    @cached_property
    def _stored(self) -> dict[str, Any]:
        """`run.json` before any upgrade."""
        return json.loads(self.opened) if self.opened else self.manifest

    @cached_property
    def config(self) -> Config:
        return Config.model_validate(self.manifest["config"])

    @property
    def identity(self) -> str:
        """Equal for runs with the same model, wherever they are."""
        return self.manifest["identity"]

    @property
    def generation(self) -> int:
        """How many runs came before it, each the `--previous` of the next."""
        return self.manifest["previous"]["generation"] + 1 if self.manifest["previous"] else 0

    @property
    def seeded_topics(self) -> dict[str, int]:
        """By the names of their seed words."""
        return self.manifest["seeded_topics"]

    @property
    def curation(self) -> dict[str, Any]:
        """Empty unless it is curated."""
        return self.manifest["curation"] or {}

    @property
    def fitted_seeded_topics(self) -> dict[str, int]:
        """The same, as they were numbered before any curation."""
        return self.curation.get("fitted_seeded_topics", self.seeded_topics)

    @property
    def hidden_topics(self) -> int:
        """How many more were fitted than it shows."""
        shown = self.manifest["config"]["topics"]
        return self.curation.get("fitted_topics", shown) - shown

    @property
    def edits(self) -> Edits:
        """All that were made to it, or to the runs that it goes on from."""
        edits = {key: Edit(**edit) for key, edit in self.curation.get("edits", {}).items()}
        return upgrade.edits(self._stored, edits, lambda: self.model)

    @cached_property
    def register(self) -> Register:
        if started := upgrade.register(self._stored, self.table, lambda: self.model, self.edits, self.generation):
            return started
        with self._reading(f"{REGISTER}/"):
            if not table_files(self.folder / REGISTER):
                raise self._damaged(REGISTER)
            return Register.parse(lambda name: (self.folder / REGISTER / name).read_bytes())

    @property
    def kept_columns(self) -> tuple[str, ...]:
        return self.config.input.keep_columns

    @property
    def warnings_without_examples(self) -> list[str]:
        """An example may quote a record."""
        return [warning.partition(", such as")[0] for warning in self.manifest["warnings"]]

    @cached_property
    def model(self) -> Model:
        return self.at_hand or parse_model(self.model_files().__getitem__)

    def model_files(self) -> dict[str, bytes]:
        """As they were when the run was opened."""
        return self.as_todays({name: self._stored_model_file(name) for name in self.manifest["model_checksums"]})

    def as_todays(self, model_files: dict[str, bytes]) -> dict[str, bytes]:
        with self._reading("topics/"):
            return upgrade.model_files(self._stored, model_files, self.folder)

    def _stored_model_file(self, name: str) -> bytes:
        with self._reading(f"{MODEL}/{name}"):
            content = (self.folder / MODEL / name).read_bytes()
            if self.opened and hashlib.sha256(content).hexdigest() != self.manifest["model_checksums"][name]:
                raise damaged(self.folder, f"{MODEL}/{name} does not match its checksum")
        return content

    def hold(self, tables: Iterable[str]) -> None:
        """Read the model and these tables now, for a job that may outlast the run's folder."""
        _ = self.model
        self._held.update({name: self.table(name) for name in tables})

    def topics(self) -> list[dict[str, Any]]:
        """The rows of `topics/`, in order."""
        if len(rows := self.table("topics")) != self.manifest["config"]["topics"]:
            raise self._damaged("topics")
        return rows.sort_by("topic").to_pylist()

    def has_table(self, name: str) -> bool:
        """A table of topics that was written and is gone still counts, so that reading it names the loss."""
        written = [*listed_tables(self.manifest), *upgrade.added_tables(self._stored)] if self.opened else []
        return (name not in POST_TABLES and name in written) or (self.folder / name).exists()

    def table(self, name: str, columns: list[str] | None = None) -> pa.Table:
        if (rows := self._held.get(name)) is None:
            rows = upgrade.table(self._stored, name, self._stored_table, lambda: self.model)
        return rows.select(columns) if columns else rows

    def _stored_table(self, name: str) -> pa.Table:
        with self._reading(f"{name}/"):
            if not (files := table_files(self.folder / name)):
                raise self._damaged(name)
            options = {"partitioning": None, "page_checksum_verification": True}
            return self.folder.retried(partial(pq.read_table, files, filesystem=self.folder.filesystem, **options))

    @contextmanager
    def _reading(self, what: str) -> Iterator[None]:
        """What is read belongs to this run if the folder still holds the run afterwards."""
        try:
            with naming_damage(self.folder, what):
                yield
        finally:
            if self.opened:
                self.check_unchanged()

    def check_unchanged(self) -> None:
        if not self.lies_in(self.folder):
            raise UserError(f"the run {self.folder} was replaced after it was opened: open it again")

    def lies_in(self, folder: Location) -> bool:
        """Under whatever name."""
        return stored_manifest(folder) == self._stored

    def scored_folder(self, location: str) -> Location:
        """An output of `mtm infer` with this run's model."""
        folder = Location.of(location)
        manifest = (folder / SUCCESS).exists() and read_manifest(folder) or {}
        if manifest.get("run", {}).get("identity") != self.identity:
            raise UserError(
                f"{location} was not scored with this run: give a finished output of mtm infer --run with it"
            )
        return folder

    def without_posts(self) -> dict[str, bytes]:
        """The files of a run that has only the model and the tables of topics, by their paths; `_SUCCESS` last."""
        files = {f"{MODEL}/{name}": self._stored_model_file(name) for name in self.manifest["model_checksums"]}
        with self._reading("a table"):
            for path in (
                path for name in (*_TOPIC_TABLES, *_STORY_TABLES, *_MEMORY) for path in table_files(self.folder / name)
            ):
                files[path[len(self.folder.path) + 1 :]] = Location(self.folder.filesystem, path).read_bytes()
        sizes = {path: len(content) for path, content in files.items()}
        manifest = self._stored | {"warnings": self.warnings_without_examples, FILES: sizes}
        return files | {MANIFEST: json.dumps(manifest, indent=2).encode(), SUCCESS: b""}

    def _damaged(self, table: str) -> UserError:
        return damaged(self.folder, f"{table}/ is not whole")
