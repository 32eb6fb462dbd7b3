"""What a process remembers of earlier batches changes no result."""

import pickle
import random

import pyarrow as pa
import pytest

from mtm.config.text import TextSettings
from mtm.text.rules import CURRENT_RULES
from mtm.text.words import chunks
from mtm.text.words.scanner import Scanner
from mtm.text.words.string_table import StringTable
from tests.text.samples import SAMPLES


def test_a_string_table_numbers_as_a_dict_does_while_it_grows():
    draw, table, numbers = random.Random(0), StringTable(), {}
    for _ in range(6):
        # Long strings that differ in one place, and short ones that differ only in their NULs.
        some = [
            "x" * draw.choice([0, 6, 15, 900]) + "".join(draw.choices("ab\0é", k=draw.randrange(7))) for _ in range(999)
        ]
        assert table.find(pa.array(some)).tolist() == [numbers.get(own, -1) for own in some]
        assert table.add(pa.array(some)).tolist() == [numbers.setdefault(own, len(numbers)) for own in some]
        table = pickle.loads(pickle.dumps(table))
    assert table.strings().to_pylist() == list(numbers) and len(numbers) > 2000


@pytest.mark.parametrize("most_chunks", [20, 10**6])
def test_scanners_that_share_their_chunks_each_cut_them_in_their_own_way(monkeypatch, most_chunks):
    monkeypatch.setattr(chunks, "_MOST_CHUNKS", most_chunks)
    texts = [sample[0] for sample in SAMPLES.values()] + [
        "東京都庁 東京都庁前駅",
        "&#26481;&#20140;&#37117;&#24193;",
        "",
        "\n",
    ]
    for segmented, lang in [(False, None), (True, "zh"), (True, "ja"), (False, None), (True, "ca"), (True, "id")]:
        scanner = Scanner(TextSettings(), CURRENT_RULES, segmented)
        scans = scanner.scan_many(texts, lang)
        columns = scans.starts.tolist(), scans.ends.tolist(), scans.forms.take(scans.form_ids).to_pylist()
        for text, start, end in zip(texts, scans.offsets, scans.offsets[1:], strict=False):
            assert tuple(column[start:end] for column in columns) == scanner.scan(text, lang)
