"""The register: every topic and story that has had a key, and as much of the past nights as the next one needs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from mtm.history.profiles import PROFILE, Profile
from mtm.history.volume import CELLS, NIGHTS
from mtm.history.word_rates import WORD_RATES
from mtm.read.user_tables.edits import Edit, Edits, named_keys, root_of, split_keys
from mtm.read.user_tables.labels import Labels, relabelled
from mtm.storage import Location
from mtm.storage.tables import file_writer

TOPIC, STORY = "topic", "story"
REMEMBERED_NIGHTS, _MOST_DORMANT = 45, 3000  # of the subjects of one kind that nobody has named or edited
_REMEMBERED_HOURS = 183 * 24  # for runs that are weeks apart: next year's flood in the same city is another one


class Subject(NamedTuple):
    key: str
    kind: str
    anchor: Profile  # what it was about when it was last named or edited, or else first seen
    last: Profile  # and when it was last seen
    first_night: int  # a night's number is its run's generation
    last_night: int
    numbers: list[int]  # its fitted topics, or its story, in this run
    status: str = "new"  # or `continued`, `returned` or `dormant`
    similarity: float | None = None
    is_absent: bool = False  # its words are missing from this night, and not merely in another subject's topic
    was_absent: bool = False  # from the night before
    label: str | None = None
    labels: tuple[tuple[str, str], ...] = ()  # by language
    auto_label: str | None = None
    last_hour: int | None = None  # the median time of its last night's posts, in hours since 1970

    @property
    def name(self) -> str:
        return self.label or self.auto_label or ""

    def named(self, label: str | None, labels: Mapping[str, str]) -> "Subject":
        """A new name is for what the subject was about when it was last seen."""
        own = tuple(sorted(labels.items()))
        is_new = (label and label != self.label) or set(own) - set(self.labels)
        return self._replace(label=label, labels=own, anchor=self.last if is_new else self.anchor)

    def as_shown(self, topic: Mapping[str, Any]) -> "Subject":
        """With the names of its row of `topics/`."""
        labels = {own["lang"]: own["label"] for own in topic["labels"]}
        return self.named(topic["label"], labels)._replace(auto_label=topic["auto_label"])


_TYPES = {
    "anchor": PROFILE,
    "last": PROFILE,
    "first_night": pa.int32(),
    "last_night": pa.int32(),
    "last_hour": pa.int64(),
    "numbers": pa.list_(pa.int32()),
    "similarity": pa.float64(),
    "is_absent": pa.bool_(),
    "was_absent": pa.bool_(),
    "labels": pa.map_(pa.string(), pa.string()),
}
_SUBJECTS = pa.schema((name, _TYPES.get(name, pa.string())) for name in Subject._fields)


class Register(NamedTuple):
    subjects: list[Subject]
    words: pa.Table = WORD_RATES.empty_table()  # how common each was before this run's night
    nights: pa.Table = NIGHTS.empty_table()
    hours: pa.Table = CELLS.empty_table()  # of the last few days, to tell where windows overlap

    @classmethod
    def parse(cls, content_of: Callable[[str], bytes]) -> "Register":
        subjects, *others = (
            pq.read_table(pa.BufferReader(content_of(f"{name}.parquet")), page_checksum_verification=True)
            for name in cls._fields
        )
        return cls(list(map(_subject, subjects.to_pylist())), *others)

    def write(self, folder: Location) -> None:
        rows = [own._asdict() | {"anchor": own.anchor._asdict(), "last": own.last._asdict()} for own in self.subjects]
        for name, table in zip(self._fields, (pa.Table.from_pylist(rows, _SUBJECTS), *self[1:]), strict=True):
            with file_writer(folder / f"{name}.parquet", table.schema) as writer:
                writer.write_table(table)

    def of_kind(self, kind: str) -> list[Subject]:
        return [subject for subject in self.subjects if subject.kind == kind]


def _subject(row: dict[str, Any]) -> Subject:
    parsed: dict[str, Any] = {name: Profile(**row[name]) for name in ("anchor", "last")}
    parsed["labels"] = tuple(row["labels"])
    return Subject(**row | parsed)


def with_labels(subjects: list[Subject], labels: Labels) -> list[Subject]:
    earlier = {own.key: [{"lang": lang, "label": label} for lang, label in own.labels] for own in subjects}
    by_language = relabelled(list(earlier), earlier, labels)
    return [
        own.named(labels.get(own.key, own.label), more) if own.kind == TOPIC else own
        for own, more in zip(subjects, by_language, strict=True)
    ]


def with_edits(subjects: list[Subject], edits: Edits, earlier: Edits) -> list[Subject]:
    """The `edits` include the `earlier` ones. A subject that is newly edited is anchored to how it was last seen."""
    changed = {key: edit for key, edit in edits.items() if edit != earlier.get(key)}
    labels: Labels = {
        key: edit.label or None
        for key, edit in changed.items()
        if edit.label not in (None, earlier.get(key, Edit()).label)
    }
    anchored = named_keys(changed)
    return with_labels([own._replace(anchor=own.last) if own.key in anchored else own for own in subjects], labels)


def shown_keys(subjects: Iterable[Subject], edits: Edits) -> dict[str, str | None]:
    """The key under which each topic among these subjects is shown, or None if it is dropped.

    Those that merge into a key that the register does not know are shown under the first of their own.
    """
    roots = {own.key: root_of(own.key, edits) for own in subjects if own.kind == TOPIC}
    firsts, shown = {root: key for key, root in reversed(roots.items())}, dict[str, str | None]()
    for key, root in roots.items():
        shown[key] = None if edits.get(root, Edit()).drop else root if root in roots else firsts[root]
    return shown


def dropped_profiles(subjects: Sequence[Subject], edits: Edits) -> list[Profile]:
    shown = shown_keys(subjects, edits)
    return [own.anchor for own in subjects if shown.get(own.key, own.key) is None]


def ended_keys(edits: Edits) -> set[str]:
    """Those that were split, or merged into one that was."""
    split = split_keys(edits)
    return {key for key in edits if root_of(key, edits) in split} | split


def outdated(subjects: list[Subject], hour: int | None, edited: set[str]) -> set[str]:
    """The keys that have been dormant too long to return on a night at this hour."""
    return {
        own.key
        for own in _forgettable(subjects, edited)
        if hour is not None and own.last_hour is not None and hour - own.last_hour > _REMEMBERED_HOURS
    }


def forgotten(subjects: list[Subject], night: int, edited: set[str]) -> set[str]:
    """The keys to retire, of subjects of one kind."""
    plain = _forgettable(subjects, edited)
    plain.sort(key=lambda own: (-own.last_night, own.first_night, -sum(own.last.own_tokens), own.key))
    return {
        own.key
        for place, own in enumerate(plain)
        if place >= _MOST_DORMANT or night - own.last_night > REMEMBERED_NIGHTS
    }


def _forgettable(subjects: list[Subject], edited: set[str]) -> list[Subject]:
    return [own for own in subjects if not (own.numbers or own.label or own.labels or own.key in edited)]
