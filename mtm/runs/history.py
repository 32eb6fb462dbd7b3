"""Adding a run's night to its register, and writing `register/`, `history/` and `changes/`."""

import hashlib
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from mtm.corpus.vocabulary import Vocabulary
from mtm.engine.base import Engine
from mtm.history.changes import Shown, find_changes
from mtm.history.profiles import NightWords
from mtm.history.register import STORY, TOPIC, Register, dropped_profiles, shown_keys
from mtm.history.volume import Counted, Volume
from mtm.history.word_rates import Yardstick
from mtm.read.user_tables.edits import Edits, split_keys
from mtm.runs.folder import REGISTER
from mtm.runs.scored_posts import part_names, read_part
from mtm.storage import Location
from mtm.storage.tables import write_part
from mtm.summarise.doc_topics import DROPPED_TOPIC

_MOST_AT_ONCE = 16


def write_history(
    engine: Engine,
    folder: Location,
    night: int,
    register: Register,
    history: pa.Table,
    edits: Edits,
    vocabulary: Vocabulary,
    tables: Callable[[str], pa.Table],
) -> None:
    """It counts the `doc_topics/` of the folder, and `tables` gives its small ones.

    The `history` may have this night already, as it was before some edits.
    """
    topics = {row["topic_key"]: row for row in tables("topics").to_pylist()}
    subjects = [own.as_shown(topics[own.key]) if own.key in topics else own for own in register.subjects]
    stories = tables("stories")
    shown, parts = shown_keys(subjects, edits), part_names(folder)
    # The one that a topic merged into has taken its labels.
    subjects = [own._replace(labels=()) if shown.get(own.key) not in (own.key, None) else own for own in subjects]
    counted = engine.reduce(
        partial(_count, folder, parts, night, stories["story_key"].to_pylist()), len(parts), Counted.plus, _MOST_AT_ONCE
    )
    volume = Volume(history, register.hours, register.nights).rekeyed(shown)
    volume = volume.with_night(counted, night, _digest(vocabulary))
    register._replace(subjects=subjects, hours=volume.hours, nights=volume.nights).write(folder / REGISTER)
    write_part(folder, "history", 0, volume.history)

    members = defaultdict(list)
    for own in subjects:
        members[shown.get(own.key)].append(own)
    lineage = {row["topic_key"]: row for row in tables("lineage").to_pylist()}
    split = split_keys(edits)
    known = [
        Shown(own, lineage[own.key]["status"], lineage[own.key]["topic"], members[own.key])
        for own in subjects
        if own.kind == TOPIC and shown[own.key] == own.key and own.key in lineage and own.key not in split
    ]
    is_habit = stories["warning"].is_valid().to_pylist()
    for own in (own for own in subjects if own.kind == STORY):
        if own.numbers and not is_habit[own.numbers[0]]:
            known.append(Shown(own, own.status, own.numbers[0], [own]))
    # A topic that took an older one in is no news.
    known = [
        own._replace(status="continued")
        if own.status == "new" and min(p.first_night for p in own.parts) < night
        else own
        for own in known
    ]
    # A story that ends is no news. Of the topics that are away, only one that went tonight has changed.
    watched = [own for own in known if max(part.last_night for part in own.parts) >= night - 1]
    yardstick = Yardstick(register.words, NightWords(vocabulary), dropped_profiles(subjects, edits))
    write_part(folder, "changes", 0, find_changes(watched, volume.nights, night, yardstick))


def _count(folder: Location, parts: list[str], night: int, story_keys: list[str], number: int) -> Counted:
    """A dropped post counts towards no story."""
    counted, keys = Counted(), pa.array(story_keys, pa.string())
    for rows in read_part(
        folder / "doc_topics" / parts[number], ["lang", "created_at", "status", "topic_key", "story"]
    ):
        stories = pc.if_else(pc.equal(rows["status"], DROPPED_TOPIC), None, keys.take(rows["story"]))
        counted = counted.plus(Counted.of(rows, {TOPIC: rows["topic_key"], STORY: stories}, night))
    return counted


def _digest(vocabulary: Vocabulary) -> str:
    """The same for the same posts."""
    words = vocabulary.table.filter(pc.field("count") > 0).select(["stem", "count"])
    return hashlib.blake2b(repr(words.to_pydict()).encode(), digest_size=8).hexdigest()
