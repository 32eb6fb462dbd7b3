import random

import numpy as np
import pyarrow as pa
from xxhash import xxh64_intdigest

from mtm.engine.partitions import hash_rows
from mtm.engine.strings import distinct_rows, have_bytes, replaced


def strings_of_every_length():
    draw = random.Random(0)
    return ["".join(draw.choices("ab\0é雨", k=length)) for length in range(100)]


def test_hashes_are_the_librarys_at_every_length_and_skip_nulls():
    first, second = strings_of_every_length(), [None, "x"] * 50
    expected = [xxh64_intdigest(own.encode(), 42) for own in first]
    expected = [xxh64_intdigest(b"x", seed) if more else seed for seed, more in zip(expected, second, strict=True)]
    assert hash_rows(pa.array(first), pa.array(second)).view(np.uint64).tolist() == expected
    assert hash_rows(pa.array(first)[7:], pa.array(second)[7:]).view(np.uint64).tolist() == expected[7:]


def test_bytes_are_found_in_the_right_strings_of_a_slice():
    strings = pa.array(["<", "", "a<", "b", "雨", "<"])[1:5]
    assert have_bytes(strings, [ord("<"), range(0xE3, 0xEA)]).tolist() == [False, True, False, True]


def test_distinct_rows_give_back_every_row():
    langs, stems = pa.array(["en", "es", "en", "en"]), pa.array(["pan", "pan", "sol", "pan"]).dictionary_encode()
    rows, distinct = distinct_rows(langs, replaced(stems, np.array([2]), ["sun"]))
    assert rows.tolist() == [0, 1, 2, 0]
    assert [column.to_pylist() for column in distinct] == [["en", "es", "en"], ["pan", "pan", "sun"]]
