"""Reading many rows at once gives just what reading them one by one does."""

import csv
import gzip
import io
import json
import random
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mtm.config.input import InputSettings
from mtm.read.formats import blocks
from mtm.read.planning import plan_splits
from mtm.read.reader import read_batches, read_split
from mtm.read.records.builder import PostBuilder
from mtm.read.records.posts import RECORD_SCHEMA, to_batches, with_content_hashes

ROWS, START = 3000, datetime(2024, 3, 1, tzinfo=UTC)
ODD_VALUES = {
    "id": ["", " 7 ", "1.23457E+17", "NA", "\ufeff9", "a,b", None],
    "text": [
        *["", " ", "[deleted]", "#NAME?", "b'caf\\xc3\\xa9'", "so :smile: nice", "<Media omitted>", "\\u00e9t\\u00e9"],
        *[
            'she said "no", twice',
            "two\nlines",
            "three\r\nmore\rlines",
            "Ã©tÃ© chaud",
            "雨 🌧",
            "nul\0here",
            "text",
            None,
        ],
    ],
    "lang": ["EN", "en-GB", "Spanish", "und", "", "NA", "12", None],
    "created_at": [
        *["2024-02-30T10:00:00Z", "2024-03-02 10:00:00", "2024-03-02T10:00:00.5+05:30", "1709300000", "yesterday"],
        *["2024-03-02", "Fri Mar 01 10:00:00 +0000 2024", "9999-01-01T00:00:00Z", "", "NaT", None],
    ],
    "parent_id": ["NULL", " 3", "4", "1E+18", None],
    "author": ["[deleted]", " ana ", "N/A", None],
    "country": ["", "NA", " x ", None],
}
ODD_LINES = ["", "  ", "\ufeff", 'x,"open', "too,few", '{"text": 5}', '{"text": "cut', '{"text": "\\ud83d"}', "\udcff"]
SETTINGS = [
    {},
    {"keep_columns": ["country"], "timezone": "Europe/Madrid", "clean_text": False},
    {"since": "2024-03-01T12:00:00", "until": "2024-03-02T12:00:00", "prefix_ids": True},
]


def posts(draw):
    for number in range(ROWS):
        time = f"{START + timedelta(minutes=number):%Y-%m-%dT%H:%M:%SZ}"
        usual = str(number), f"rain over town {number % 700}", "en", time, "", f"user{number % 9}", "ES"
        yield {
            name: draw.choice(odd) if number > 60 and draw.random() < 0.02 else value
            for (name, odd), value in zip(ODD_VALUES.items(), usual, strict=True)
        }


def csv_line(values, **dialect):
    csv.writer(line := io.StringIO(), **dialect).writerow(values)
    return line.getvalue()


def with_odd_lines(lines, draw):
    for odd in draw.sample([*ODD_LINES, lines[0].rstrip()], 3):
        lines.insert(draw.randrange(100, len(lines)), odd + "\n")
    return "".join(lines).encode(errors="surrogateescape")


def content_of(kind, draw):
    rows = list(posts(draw))
    if kind == "parquet":
        times = [START + timedelta(minutes=number) if draw.random() < 0.98 else None for number in range(ROWS)]
        table = pa.Table.from_pylist(rows)
        if draw.random() < 0.5:
            table = table.set_column(3, "created_at", pa.array(times)).set_column(0, "id", pa.array(range(ROWS)))
        pq.write_table(table.set_column(2, "lang", table["lang"].dictionary_encode()), file := io.BytesIO())
        return file.getvalue()
    if kind == "jsonl":
        rows = [{name: value for name, value in row.items() if value or draw.random() < 0.9} for row in rows]
        return with_odd_lines([json.dumps(row, ensure_ascii=False) + "\n" for row in rows], draw)
    dialect = {"delimiter": draw.choice(",;\t"), "quoting": draw.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])}
    content = with_odd_lines([csv_line(row, **dialect) for row in (ODD_VALUES, *map(dict.values, rows))], draw)
    return content if kind == "csv" else gzip.compress(content)[:-200]


def rows_of(batches):
    return pa.Table.from_batches(map(with_content_hashes, batches), RECORD_SCHEMA).to_pylist()


@pytest.mark.parametrize("options", SETTINGS)
@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet", "cut archive"])
def test_blocks_equal_rows(write, monkeypatch, kind, options):
    monkeypatch.setattr(blocks, "_BLOCK_CHARS", 2**15 * (1 + (kind == "jsonl")))
    settings, in_bulk, block = InputSettings(**options), [], PostBuilder.block

    def counted(*arguments):
        in_bulk.append(batch := block(*arguments))
        return batch

    monkeypatch.setattr(PostBuilder, "block", counted)
    for seed in range(5):
        [split] = plan_splits([str(write(content_of(kind, random.Random(seed))))], settings, print)
        assert rows_of(read_batches(split, settings)) == rows_of(to_batches(read_split(split, settings)))
    # With a window, a block that has a post with no time is read one by one.
    assert "since" in options or sum(map(len, filter(None, in_bulk))) > ROWS


@pytest.mark.parametrize("extra", ["", "2024-13-01"])
def test_a_window_counts_the_posts_of_a_block_that_it_leaves_out(write, extra):
    times = [f"{START + timedelta(minutes=number):%Y-%m-%d %H:%M:%S}" for number in range(ROWS)] + [extra] * bool(extra)
    settings = InputSettings(**SETTINGS[2])
    content = "text,created_at\n" + "".join(f"rain,{time}\n" for time in times)
    [split] = plan_splits([str(write(content.encode()))], settings, print)
    rows = rows_of(read_batches(split, settings))
    assert sum(row["text"] is not None for row in rows) == 24 * 60
    assert rows == rows_of(to_batches(read_split(split, settings)))


@pytest.mark.parametrize("rows", [3, 300])
@pytest.mark.parametrize("name", [b"", b"a\xf1o"])
def test_a_column_with_no_name_or_an_unreadable_one_is_no_field(write, name, rows):
    """pandas saves its index so."""
    content = name + b",id,text\n" + "".join(f"{row},{row + 1},rain {row}\n" for row in range(rows)).encode()
    [split] = plan_splits([write(content)], settings := InputSettings(), print)
    posts = [row for row in rows_of(read_batches(split, settings)) if row["text"]]
    found = [(row["id"], row["parent_id"], row["pair_id"]) for row in posts]
    assert found == [(str(row + 1), None, None) for row in range(rows)]
