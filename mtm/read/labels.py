"""The file in which users name topics: a table with the columns `topic_key` and `label`."""

from mtm.errors import UserError, reading
from mtm.read.csv_files import DELIMITERS, csv_rows, find_header
from mtm.read.fields import fold_name
from mtm.read.files import InputFile, find_files
from mtm.read.records import BadRecord
from mtm.read.streams import open_text

MAX_LABEL_BYTES = 2**24
_KEY, _LABEL = fold_name("topic_key"), fold_name("label")

Labels = dict[str, str | None]


def read_label_files(location: str | None) -> Labels:
    return {
        key: label for file in (find_files([location]) if location else []) for key, label in read_labels(file).items()
    }


def read_labels(file: InputFile) -> Labels:
    """Each key's label. An empty cell takes a topic's label away."""
    if file.size > MAX_LABEL_BYTES:
        raise UserError(f"the labels {file.name} are over {MAX_LABEL_BYTES // 2**20} MB: check the path")
    try:
        with reading(file.name):
            head = file.location.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"the labels {file.name} are not UTF-8: save them as CSV UTF-8") from None
    header = find_header(head, DELIMITERS, lambda names: {_KEY, _LABEL} <= {*map(fold_name, names)})
    if not header:
        raise UserError(f"the labels {file.name} have no header: start with the line topic_key,label")
    labels: Labels = {}
    with open_text(file.location, "utf-8") as text:
        for line, row in csv_rows(text, header):
            if isinstance(row, BadRecord):
                raise UserError(f"{file.name}:{line}: {row.reason}")
            cells = {fold_name(name): cell.strip() for name, cell in row.items()}
            key, label = cells.get(_KEY, "").lower(), cells.get(_LABEL) or None
            if not key:
                raise UserError(f"{file.name}:{line}: no topic_key; copy it from the run's topics/")
            if labels.setdefault(key, label) != label:
                raise UserError(f"{file.name}:{line}: the topic {key} has two labels; keep one")
    return labels
