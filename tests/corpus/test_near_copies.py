"""Floods against a slow, obvious reference."""

import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from mtm.corpus.near_copies import Shingles


def shingles_of(posts):
    kind = pa.list_(pa.struct([("stem", pa.dictionary(pa.int32(), pa.string())), ("modelled", pa.bool_())]))
    words = pa.array([[{"stem": word, "modelled": word != "the"} for word in post] for post in posts], kind)
    texts = pa.array([f"{number} {' '.join(post)}" for number, post in enumerate(posts)], pa.string())
    return Shingles.of(words, texts, np.ones(len(posts), bool))


def flooding(shingles, limit):
    found = shingles.document_frequency()
    return found._make(column[found.counts > limit] for column in found)


def flood_sizes(posts):
    posts = [[word for word in post if word != "the"] for post in posts]
    spans = [[range(at, min(at + 3, len(post))) for at in range(max(len(post) - 2, 1))] for post in posts]
    named = [{span: tuple(post[at] for at in span) for span in own} for post, own in zip(posts, spans, strict=True)]
    frequency = Counter(shingle for own in named for shingle in set(own.values()))
    for post, own in zip(posts, named, strict=True):
        covers = [max(frequency[shingle] for span, shingle in own.items() if at in span) for at in range(len(post))]
        yield max((size for size in covers if 2 * sum(cover >= size for cover in covers) > len(post)), default=0)


@pytest.mark.parametrize("seed", range(10))
def test_a_post_is_kept_with_the_limit_over_its_floods_size(seed):
    draw, limit = random.Random(seed), 4
    posts = [draw.choices(["the", "a", "b", "c", "d"], [2, 6, 3, 1, 1], k=draw.randrange(9)) for _ in range(150)]
    shingles = Shingles.join([shingles_of(posts[:70]), shingles_of([]), shingles_of(posts[70:])])
    sampled_out = shingles.sampled_out(flooding(shingles, limit), limit)
    assert sampled_out.tolist() == (shingles.sample_keys * np.array([*flood_sizes(posts)]) > limit).tolist()
    assert 0 < sampled_out.sum() < len(posts)


def test_posts_that_only_quote_a_flood_are_kept():
    spam = ["win", "free", "phone", "click", "link", "today"]
    flood = [[*spam[:2], f"w{n}", *spam[2:]] if n % 2 else [*spam, f"w{n}"] for n in range(2000)]
    quoting = [[*spam[:3], *(f"{letter}{n}" for letter in "abcd")] for n in range(100)]
    shingles = shingles_of(flood + quoting)
    sampled_out = shingles.sampled_out(flooding(shingles, 50), 50)
    assert 30 < (~sampled_out[:2000]).sum() < 120 and not sampled_out[2000:].any()
