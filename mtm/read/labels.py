"""The file in which users name topics: a table with the columns `topic_key` and `label`."""

from mtm.errors import UserError
from mtm.read.files import InputFile, find_files
from mtm.read.keyed_rows import keyed_rows

Labels = dict[str, str | None]


def read_label_files(location: str | None) -> Labels:
    return {
        key: label for file in (find_files([location]) if location else []) for key, label in read_labels(file).items()
    }


def read_labels(file: InputFile) -> Labels:
    """Each key's label. An empty cell takes a topic's label away."""
    labels: Labels = {}
    for place, key, [label] in keyed_rows(file, "labels", ["label"]):
        if labels.setdefault(key, label or None) != (label or None):
            raise UserError(f"{place}: the topic {key} has two labels; keep one")
    return labels
