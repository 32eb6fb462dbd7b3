"""How a file holds its posts."""

from dataclasses import dataclass

from mtm.read.csv_files import Header
from mtm.read.platforms.base import Platform


@dataclass(frozen=True)
class Layout:
    kind: str
    """`parquet`, `csv`, `jsonl` or `json`."""
    header: Header | None = None
    """Of a `csv` file."""
    envelopes: frozenset[str] = frozenset()
    """The keys under which a `json` file has its lists of records."""
    platform: Platform | None = None
    """None for a plain table."""
    date_order: str = "auto"
