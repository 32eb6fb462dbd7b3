"""`history/` counts no post twice, and has gaps where no run counted."""

from collections import Counter
from datetime import timedelta

import pyarrow as pa
import pytest

import mtm
from mtm.errors import UserError
from mtm.history.volume import Counted, Volume
from mtm.storage.tables import TIME
from tests.nights import FIRST_DAY, Nights, keys_of, usual_posts
from tests.running import rows

DAY = 24 * 60


def history_after(*nights, langs=()):
    """Each night is its posts' minutes since the first day, or None. Returns the posts of each day."""
    volume = Volume.none()
    for night, minutes in enumerate(map(list, nights)):
        times = pa.array([None if own is None else FIRST_DAY + timedelta(minutes=own) for own in minutes], TIME)
        lang = langs[night] if langs else "en"
        posts = pa.table({"created_at": times, "lang": [lang] * len(times), "status": ["ok"] * len(times)})
        keys = {"topic": pa.chunked_array([["t1"] * len(times)])}
        volume = volume.with_night(Counted.of(posts, keys, night), night, str(minutes))
    assert volume.history["posts"].equals(volume.history["all_posts"])
    found = Counter()
    for row in volume.history.to_pylist():
        found[row["period"] and (row["period"] - FIRST_DAY).days] += row["posts"]
    return found


def every(start, end):
    """Ten minutes, between two days."""
    return range(round(start * DAY), round(end * DAY), 10)


@pytest.mark.parametrize(
    "windows, days",
    [
        ([(0, 1), (1, 2)], {0: 144, 1: 144}),
        ([(0, 1), (0, 1)], {0: 144}),
        ([(0, 1), (2, 3)], {0: 144, 2: 144}),
        ([(0, 1), (2, 3), (1, 2)], {0: 144, 1: 144, 2: 144}),
        ([(0, 1), (0.5, 1.5), (1, 2)], {0: 144, 1: 144}),
        ([(0, 3), (1, 4), (2, 5)], dict.fromkeys(range(5), 144)),
        ([(0, 0.5625), (0.5625, 1)], {0: 144}),  # they meet at half past one
        ([(0, 1), (0.5625, 2)], {0: 144, 1: 144}),
        ([(0, 0.25), (1, 2), (2, 3), (3, 4), (4, 5), (0, 1)], dict.fromkeys(range(5), 144)),
        ([(day + 0.25, day + 1.25) for day in (0, 2, 3, 4, 5, 1)], dict.fromkeys(range(6), 144) | {0: 108, 6: 36}),
        ([(0, 70), (69, 71)], dict.fromkeys(range(71), 144)),
        ([(69, 71), (0, 70)], dict.fromkeys(range(71), 144)),
    ],
)
def test_each_post_counts_once(windows, days):
    assert history_after(*(every(*window) for window in windows)) == days


def test_a_few_late_posts_do_not_replace_a_day():
    assert history_after(every(0, 1), [615, *every(1, 2)]) == {0: 144, 1: 144}


def test_a_late_language_is_added_but_the_same_posts_in_another_language_are_not():
    assert history_after(every(0, 1), range(3, DAY, 10), langs=("en", "es")) == {0: 288}
    assert history_after(every(0, 1), every(0, 1), langs=("es", "pt")) == {0: 144}


def test_a_stray_post_does_not_turn_a_skipped_day_into_zeros(tmp_path):
    nights = Nights(tmp_path)
    key = keys_of(nights.train(usual_posts(0), 4))["b"]
    run = nights.train(usual_posts(2) + usual_posts(1, "a", 1), 4)
    assert [period.day for period in mtm.open_run(run).history(key)["period"].to_pylist()] == [1, 3]


def test_posts_with_no_time_add_up_unless_the_night_is_the_same():
    assert history_after([None] * 3, [None] * 4, [None] * 3) == {None: 7}


def test_a_runs_history_is_that_of_its_nights_with_zeros_and_gaps(tmp_path):
    nights = Nights(tmp_path)
    runs = [nights.train(usual_posts(day, names), len(names)) for day, names in ((0, "abc"), (1, "ab"), (3, "abc"))]
    runs[-1] = nights.train(usual_posts(3, "abc"), 3)
    scored = [row for run in runs for row in rows(run, "doc_topics") if row["topic_key"]]
    last = mtm.open_run(runs[-1])
    history = (row for row in last.history().to_pylist() if row["kind"] == "topic")
    assert {(row["key"], row["period"].day): row["posts"] for row in history} == Counter(
        (row["topic_key"], row["created_at"].day) for row in scored
    )
    own = last.history(keys_of(runs[0])["c"]).to_pydict()
    assert [period.day for period in own["period"]] == [1, 2, 4]
    assert own["share"] == pytest.approx([1 / 3, 0, 1 / 3], abs=0.02)
    assert last.history(0).equals(last.history(rows(runs[-1], "topics")[0]["topic_key"]))
    with pytest.raises(UserError, match="has no key tgone"):
        last.history("tgone")
