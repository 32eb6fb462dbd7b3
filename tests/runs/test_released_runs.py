"""The runs of every release still open whole, in today's form, and their folders stay as they are."""

import json
import re
import shutil
from datetime import timedelta

import numpy as np
import pyarrow as pa
import pytest

import mtm
from mtm.config import resolve_config
from mtm.errors import UserError
from mtm.models.dmm.lift_scorer import Trust
from mtm.runs import upgrade
from mtm.runs.fingerprint import Fingerprint
from mtm.runs.run import Run
from mtm.runs.schemas import FORMAT_VERSION, TABLES
from tests.planted import planted_posts, write_dictionary, write_posts
from tests.running import FORMAT_1_RUNS, RELEASED, RELEASED_RUNS, by_id, manifest, rows, snapshot, succeed, theta_bytes
from tests.stories.stream import stream_flags


@pytest.fixture(params=RELEASED_RUNS, ids=lambda folder: folder.name)
def folder(request):
    before = snapshot(request.param)
    yield request.param
    assert snapshot(request.param) == before


@pytest.fixture(scope="module")
def flags(tmp_path_factory):
    inputs = tmp_path_factory.mktemp("inputs")
    return [*write_posts(inputs, planted_posts()), *write_dictionary(inputs)]


@pytest.fixture(scope="module")
def todays(flags, tmp_path_factory):
    run = tmp_path_factory.mktemp("todays") / "run"
    succeed("train", *flags, "--topics", 3, "--output", run)
    return run


def test_every_earlier_format_has_a_run():
    assert {manifest(folder)["format_version"] for folder in RELEASED_RUNS} >= set(range(1, FORMAT_VERSION))


def test_it_has_todays_tables_and_keys(folder, todays):
    run = Run.open(str(folder))
    for name in (child.name for child in todays.iterdir() if child.name in TABLES):
        assert run.has_table(name)
        assert [field for field in run.table(name).schema if field.name not in run.kept_columns] == [*TABLES[name]]
    assert manifest(todays).keys() - run.manifest.keys() <= {"post_beta"}
    for stored, now in zip(rows(folder, "topics"), run.topics(), strict=True):
        assert stored == {name: now[name] for name in stored} and now["aligned"] == (len(now["languages"]) > 1)
    months = mtm.open_run(folder).over_time("month")
    assert sum(months["posts"].to_pylist()) == sum(row["posts"] for row in rows(folder, "topic_volume")) > 0


@pytest.mark.parametrize("translated, discussed", [("es", "es"), ("es de", "de es"), ("", "fr")])
def test_an_aligned_topic_is_discussed_where_its_words_are_translated(translated, discussed, tmp_path):
    """French is the second largest language, and has no dictionary."""
    posts = [*planted_posts(("en",), 120), *planted_posts(("fr",), 90), *planted_posts(("es", "de"), 30)]
    flags = [flag for lang in translated.split() for flag in write_dictionary(tmp_path, lang)]
    flags += [*write_posts(tmp_path, posts), "--languages", "en,fr,es,de", "--model", "joint", "--topics", 3]
    succeed("train", *flags, "--output", tmp_path / "run")
    run = Run.open(str(tmp_path / "run"))
    columns = Run.open(str(RELEASED / "0.2.0"))._stored_table("topics").column_names
    topics = pa.Table.from_pylist([row | {"aligned": row["topic"] > 0} for row in run.topics()]).select(columns)

    def read(name):
        return topics if name == "topics" else run.table(name)

    upgraded = upgrade.table(manifest(RELEASED / "0.2.0"), "topics", read, lambda: run.model)
    assert upgraded["languages"].to_pylist() == [["en"], *[sorted(["en", *discussed.split()])] * 2]
    assert upgraded["unconfirmed_languages"][0].as_py() == ["de", "es", "fr"]


def test_it_scores_as_it_did(folder, tmp_path):
    posts, expected = Run.open(str(folder)).table("posts").to_pydict(), by_id(folder, "doc_topics")
    langs = [None if id.startswith("mixed") else id[:2] for id in posts["id"]]
    theta = mtm.open_run(folder).score(posts["text"], langs)["theta"].to_pylist()
    np.testing.assert_allclose(theta, [expected[id]["theta"] for id in posts["id"]], atol=1e-5)
    succeed("infer", "--run", folder, "--input", folder / "posts", "--output", tmp_path / "scored")
    scored = by_id(tmp_path / "scored", "doc_topics")
    assert scored["en0"]["theta"] == pytest.approx(expected["en0"]["theta"], abs=1e-5)
    assert "rain" in succeed("search", "--run", folder, "--scored", tmp_path / "scored", "lluvia").out


def test_reading_a_table_opens_no_file_of_posts(folder, monkeypatch):
    run, opened, count_rows = Run.open(str(folder)), set(), upgrade.count_rows
    monkeypatch.setattr(upgrade, "count_rows", lambda part: opened.add(part.parent.name) or count_rows(part))
    assert len(run.table("lineage")) and opened <= {"lineage"}


def test_it_serves_as_the_previous_run(folder, flags, tmp_path):
    topics = rows(folder, "topics")
    succeed("train", *flags, "--topics", len(topics), "--previous", folder, "--output", tmp_path / "run")
    names = [[(row["topic_key"], row["label"]) for row in own] for own in (topics, rows(tmp_path / "run", "topics"))]
    assert names[0] == names[1]


@pytest.mark.parametrize("night", sorted((RELEASED / "second-night").iterdir()), ids=lambda folder: folder.name)
def test_a_second_night_keeps_its_stories_its_edits_and_its_past(night, tmp_path):
    """Its release wrote it from `stream_posts(1000)`, in two nights, and then split one topic and dropped another."""
    run, expected = mtm.open_run(night), by_id(night, "doc_topics")
    posts = [post | {"lang": expected[post["id"]]["lang"]} for post in rows(night, "posts")]
    scores = run.score(*([post[name] for post in posts] for name in ("text", "lang")))
    for name in ("status", "topic_key", "story"):
        assert scores[name].to_pylist() == [expected[post["id"]][name] for post in posts]
    assert scores["story"].null_count < len(posts) and "dropped_topic" in scores["status"].to_pylist()

    def week_later(post):
        time = expected[post["id"]]["created_at"] + timedelta(days=7)
        return {"id": f"next-{post['id']}", "text": post["text"], "lang": post["lang"], "created_at": time.isoformat()}

    flags = stream_flags(tmp_path, map(week_later, posts))
    succeed("train", *flags, "--previous", night, "--output", tmp_path / "run")
    after = mtm.open_run(tmp_path / "run")
    assert set(run.stories()["story_key"].to_pylist()) <= set(after.table("stories")["story_key"].to_pylist())
    assert after.manifest["posts_by_status"]["dropped_topic"] > 0
    past, kept = rows(night, "history"), rows(tmp_path / "run", "history")
    assert {row["night"] for row in past} == {0, 1} and all(row in kept for row in past)


def test_curating_it_gives_a_run_of_todays_format(folder, tmp_path):
    succeed("curate", "--run", folder, "--name", "1=Second", "--output", tmp_path / "run")
    assert manifest(tmp_path / "run")["format_version"] == FORMAT_VERSION
    assert theta_bytes(tmp_path / "run") == theta_bytes(folder)
    before, now = (mtm.open_run(run) for run in (folder, tmp_path / "run"))
    assert before.score("rain and snow") == now.score("rain and snow")
    assert before.manifest["identity"] == now.manifest["identity"]
    assert re.search("1 Second .* yes", succeed("topics", "--run", tmp_path / "run").out)


@pytest.mark.parametrize("is_released", [True, False])
def test_retuning_the_code_changes_no_score(is_released, todays, monkeypatch):
    run = RELEASED / "0.4.0" if is_released else todays
    before = mtm.open_run(run).score("rain and snow")
    monkeypatch.setattr(Trust.__new__, "__defaults__", (0.1, 5.0, 1.0))
    assert Trust().most == 0.1 and mtm.open_run(run).score("rain and snow") == before


def test_a_finished_job_of_a_release_is_not_done_again():
    run = Run.open(str(RELEASED / "0.4.0"))
    asked = Fingerprint.of("train", resolve_config({"topics": 3, "input.keep_columns": ["pair"]}), {})
    assert not asked.changes_since(Fingerprint(run.manifest["fingerprint"]["settings"], {}))


def test_a_newer_an_unreleased_or_a_damaged_run_is_named(tmp_path):
    run = shutil.copytree(RELEASED / "0.2.0", tmp_path / "run")
    stored = manifest(run)
    with (run / "model/words.parquet").open("ab") as file:
        file.write(b"\0")
    with pytest.raises(UserError, match="words.parquet does not match its checksum"):
        Run.open(str(run))
    (run / "run.json").write_text(json.dumps(stored | {"format_version": FORMAT_VERSION + 1}))
    with pytest.raises(UserError, match="upgrade mtm"):
        Run.open(str(run))
    del stored["period"]
    (run / "run.json").write_text(json.dumps(stored))
    with pytest.raises(UserError, match="before mtm's first release"):
        Run.open(str(run))


@pytest.mark.parametrize("folder", FORMAT_1_RUNS, ids=lambda folder: folder.name)
def test_format_1_keeps_the_markup_that_todays_runs_leave_out(folder, todays, tmp_path):
    posts = write_posts(tmp_path, [{"id": "1", "lang": "en", "text": ":rain: :snow:"}])
    for run, status in ((folder, "ok"), (todays, "empty")):
        succeed("infer", "--run", run, *posts, "--output", tmp_path / status)
        assert by_id(tmp_path / status, "doc_topics")["1"]["status"] == status
        assert mtm.open_run(run).score(":rain: :snow:", "en")["status"].to_pylist() == [status]
