"""The commands and programs in the manual, run as they are written. They are the interface that must keep working."""

import csv
import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest

from mtm.cli.main import build_parser
from tests.running import manifest, rows, succeed, theta_bytes, write_jsonl

ROOT = Path(__file__).parents[1]
DEMO = ROOT / "mtm/demo"
TWEETS = ROOT.parent / "shared/data/social/crisislex_t26/train.parquet"
# tests/test_documented_additions.py runs the examples of the architecture.
PAGES = ["README.md", *(f"docs/{page.name}" for page in sorted(ROOT.glob("docs/*.md")) if page.stem != "architecture")]
# These install, download or need a cluster. scripts/check_install and tests/cluster run their like.
NOT_RUN = ("python3 -m venv ", "pip install ", "scripts/", "curl ", "spark-submit ")


def blocks(page, kind, section=None):
    text = (ROOT / page).read_text(encoding="utf-8")
    if section:
        text = text.partition(f"\n## {section}\n")[2].partition("\n## ")[0]
    return re.findall(rf"```{kind}\n(.*?)```", text, re.DOTALL)


def commands(page, section=None):
    typed = "".join(block for block in blocks(page, "sh", section) if not block.startswith("#!"))
    return [line for line in typed.replace("\\\n", " ").splitlines() if line and not line.startswith("#")]


def printed_by(command):
    if command.startswith("mtm "):
        return succeed(*shlex.split(command, comments=True)[1:]).out
    return subprocess.check_output(["bash", "-o", "pipefail", "-c", command], encoding="utf-8")


def follow(page, section=None):
    """What each command of the page or section prints. A command runs when its output is asked for."""
    runnable = [command for command in commands(page, section) if not command.startswith(NOT_RUN)]
    assert runnable
    return map(printed_by, runnable)


@pytest.mark.parametrize("page", PAGES)
def test_no_example_is_left_out(page):
    source, text = Path(__file__).read_text(encoding="utf-8"), (ROOT / page).read_text(encoding="utf-8")
    sections = re.findall(rf'follow\("{page}", "(.*?)"\)', source)
    followed = commands(page) if f'follow("{page}")' in source else [c for s in sections for c in commands(page, s)]
    assert [command for command in commands(page) if command not in followed] == []
    assert not blocks(page, "python") or f'blocks("{page}", "python")' in source
    assert set(re.findall(r"```(\w+)", text)) <= {"sh", "python", "sql", "toml", "text"}


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """The current folder, with the demo's files, once the tutorial's first run has been made in it."""
    folder = shutil.copytree(DEMO, tmp_path_factory.mktemp("docs") / "desk")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        yield folder, list(follow("docs/tutorial.md", "A first run"))


def test_the_tutorials_first_run(desk):
    folder, (previewed, trained, topics, found, _) = desk
    assert '"stem": "bail"' in previewed and "lluvia" in topics and "rain" in found and "lluvia" in found
    [shown] = blocks("docs/tutorial.md", "text")
    for line in shown.splitlines():
        assert re.search("^" + " .*".join(map(re.escape, re.split("  +", line))), trained, re.MULTILINE), line
    succeed("demo", "--output", "runs/sample")
    assert theta_bytes(folder / "scored/tuesday") == theta_bytes(folder / "runs/demo")
    assert theta_bytes(folder / "runs/sample") == theta_bytes(folder / "runs/demo")


@pytest.mark.model
@pytest.mark.skipif(not TWEETS.exists(), reason="needs the shared corpora")
def test_the_tutorials_real_example(desk):
    shutil.copy(TWEETS, desk[0] / "tweets.parquet")
    trained, checked, curated, by_language, by_year, *_, methods = follow("docs/tutorial.md", "A real example")
    assert re.search(r"^16 .* small .* redoctober", trained, re.MULTILINE) and trained.count("small") == 1
    assert re.search(r"^18 .* yes +en +refinery venezuela .*\n +es +amuay", trained, re.MULTILINE)
    assert re.search(r"NPMI +0.069 +0.025", checked) and checked.count("3 of 3") == 23
    assert re.search(r"^5 Brazil nightclub fire .* nightclub .*\n +pt +boate", curated, re.MULTILINE)
    assert re.search(r"in Spain +es .* 16.5% \(15.1% to 18.0%\)\n +en .* 2.1% \(1.8% to 2.3%\)", by_language)
    assert re.search(r"\n17 .*amuay.* 2012 .* 14.0% .* 6.7% ", by_year)
    assert "Compostela" in (desk[0] / "train-crash.csv").read_text(encoding="utf-8")
    assert "25,140 records" in methods and "22,287 documents" in methods and "3 other seeds" in methods
    months = (row for row in rows(desk[0] / "runs/disasters", "topic_periods") if row["unit"] == "month")
    colorado = (row for row in months if (row["topic"], row["lang"]) == (12, "en"))
    words = {f"{row['period']:%Y-%m}": str(row["words"]) for row in colorado}
    assert "wildfire" in words["2012-06"] and "floods" in words["2013-09"]


@pytest.mark.model
def test_the_readme(desk):
    [topics] = follow("README.md")
    assert "lluvia" in topics and (desk[0] / "runs/monday/report.html").exists()


def test_previewing_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.makedirs("exports/2026/march")
    pd.read_csv(DEMO / "posts.csv").rename(columns={"text": "message"}).to_csv("exports/2026/march/a.csv", index=False)
    [posts] = follow("docs/input.md")
    assert len(posts.splitlines()) == 510


@pytest.mark.model
def test_pairing_words(desk):
    _, topics = follow("docs/dictionaries.md", "Let mtm pair the words")
    assert "rain\tlluvia\n" in (desk[0] / "pairs.tsv").read_text(encoding="utf-8")
    assert re.search("yes .* rain .* lluvia", topics)


def test_cutting_down_wiktionary(desk):
    pairs = [line.split("\t") for line in (DEMO / "en-es.tsv").read_text(encoding="utf-8").splitlines()]
    entries = [{"word": en, "lang_code": "en", "translations": [{"code": "es", "word": es}]} for en, es in pairs]
    extract = write_jsonl(desk[0] / "extract", [*entries, {"word": "pluie", "lang_code": "fr"}])
    Path("raw-wiktextract-data.jsonl.gz").write_bytes(gzip.compress(extract.read_bytes()))
    _, topics = follow("docs/dictionaries.md", "Use a dictionary file")
    assert len(Path("spanish.jsonl").read_bytes().splitlines()) == len(pairs)
    assert re.search("yes .* rain .* lluvia", topics)


def test_listing_stories(desk):
    [printed] = follow("docs/stories.md")
    leading = [row for row in rows(desk[0] / "runs/demo", "stories") if not row["warning"]]
    assert re.findall(r"^\d+", printed, re.MULTILINE) == [str(row["story"]) for row in leading]


def test_reading_a_run(desk):
    _, found, everything, _, shares, by_language, by_week, _ = follow("docs/report.md")
    about_rain = pd.read_csv(desk[0] / "rain.csv")
    assert set(about_rain["lang"]) == {"en", "es"} and 20 < len(about_rain) < 120
    assert everything.split()[-1] == str(len(about_rain)) and "2025-03-03" in shares
    assert (desk[0] / "for-sharing.html").exists() and "rain" in found and "lluvia" in found
    assert "The groups are the languages" in by_language and '"group": "2025-03-03"' in by_week
    exported = pd.read_csv(desk[0] / "posts-by-topic.csv")
    page = (ROOT / "docs/report.md").read_text(encoding="utf-8")
    assert len(exported) == 510 and "topic_label" in exported
    assert [name for name in [*exported, *json.loads(by_week.splitlines()[0])] if f"`{name}`" not in page] == []


def test_shaping_the_topics(desk):
    chosen, tuned, steered, _, curated, again, _ = follow("docs/steering.md")
    assert len(rows(desk[0] / "runs/split", "topics")) == 7
    assert 5 <= len(chosen.splitlines()) - 2 <= 12
    assert tuned.split()[:4] == ["topics", "coherence", "perplexity", "stability"]
    assert re.search(r"0 Weather .* lluvia", steered) and re.search(r"1 Football .* team", steered)
    assert curated == again and "3 Leisure" in curated and len(rows(desk[0] / "runs/curated", "topics")) == 4


def test_the_file_of_edits(desk):
    [edits] = blocks("docs/steering.md", "text", "Merging, dropping and naming")
    keys = {row["topic"]: row["topic_key"] for row in rows(desk[0] / "runs/demo", "topics")}
    for shown, topic in zip(re.findall(r"^t[0-9a-f]+", edits, re.MULTILINE), (3, 4, 5, 0), strict=True):
        edits = edits.replace(shown, keys[topic])
    Path("edits.txt").write_text(edits, encoding="utf-8")
    succeed("curate", "--run", "runs/demo", "--edits", "edits.txt", "--output", "runs/edited")
    labels = {row["topic_key"]: row["label"] for row in rows(desk[0] / "runs/edited", "topics")}
    assert labels.items() >= {keys[1]: None, keys[2]: None, keys[3]: "Football"}.items()
    assert len(labels) == 3 + 4 and keys[0] not in labels


def test_evaluating_a_run(desk):
    scored = pd.DataFrame(rows(desk[0] / "runs/demo", "doc_topics"))
    posts = pd.read_csv(DEMO / "posts.csv").dropna().merge(scored[["id", "top_topic"]])
    posts["labels"] = posts["top_topic"].astype(str)
    posts["pair_id"] = posts["labels"] + "-" + posts.groupby(["lang", "labels"]).cumcount().astype(str)
    for name, part in {"pairs": posts, "train": posts[::2], "test": posts[1::2]}.items():
        part.to_parquet(f"{name}.parquet")
    printed = follow("docs/evaluation.md")
    assert "3 of 3" in next(printed)
    measures, page = json.loads(next(printed)), (ROOT / "docs/evaluation.md").read_text(encoding="utf-8")
    assert [name for name in measures if f"`{name}`" not in page] == []
    for name in ("npmi", "cnpmi", "f1", "f1_tuned", "mrr", "nmi"):
        assert measures[name]["mean"] > measures[name]["chance"], name

    next(printed)
    with open("tasks/intrusion-key.csv", encoding="utf-8-sig") as file:
        intruders = {row["item"]: row["intruder"] for row in csv.DictReader(file)}
    sheet = pd.read_csv("tasks/word-intrusion.csv")
    for rater in (1, 2):
        sheet.assign(answer=sheet["item"].map(intruders)).to_csv(f"words-{rater}.csv", index=False)
    rated, methods = printed
    assert re.search(r"word.* 1\.000", rated) and "We read 510 records" in methods and "3 other seeds" in methods


def test_the_configuration_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.makedirs("dumps/2026-12-24")
    shutil.copy(DEMO / "posts.csv", "dumps/2026-12-24")
    shutil.copy(DEMO / "en-es.tsv", ".")
    Path("my-stop-words.txt").write_text("# weather\nstorms\n", encoding="utf-8")
    settings, stop_words = (block for page in PAGES for block in blocks(page, "toml"))
    Path("settings.toml").write_text(settings, encoding="utf-8")
    Path("stop-words.toml").write_text(stop_words, encoding="utf-8")
    succeed("train", "--config", "settings.toml", "--output", "configured")
    succeed("demo", "--config", "stop-words.toml", "--output", "stopped")
    assert len(rows(tmp_path / "configured", "topics")) == 50
    assert {"rain", "storm"} & {row["stem"] for row in rows(tmp_path / "stopped", "topic_words")} == {"rain"}


def test_the_nightly_command(eventful, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(eventful, "runs/night=2026-03-01")
    os.mkdir("dumps")
    shutil.copy(eventful.with_name("posts.jsonl"), "dumps")
    shutil.copy(eventful.with_name("en-es.tsv"), ".")
    [labels] = blocks("docs/steering.md", "text", "Labels in each language")
    Path("labels.csv").write_text(labels, encoding="utf-8")
    [_] = follow("docs/nightly.md")
    assert {post["created_at"].day for post in rows(tmp_path / "runs/night=2026-03-02", "doc_topics")} == {2}


@pytest.mark.skipif(sys.platform != "linux", reason="needs GNU date")
def test_the_script_for_cron(tmp_path):
    [script] = (block for block in blocks("docs/nightly.md", "sh") if block.startswith("#!"))
    script = script.replace("/opt/topics/.venv/bin/mtm", f"{shlex.quote(sys.executable)} -m mtm")
    script = re.sub("/(?:opt/topics|data|var/log)/", f"{tmp_path}/", script)
    noon = datetime.now(UTC).replace(hour=12)
    posts = pd.read_csv(DEMO / "posts.csv")
    # Today's posts are yesterday's if midnight passes during the test.
    days = (posts.assign(id=posts["id"] + f"-{ago}", created_at=noon - timedelta(ago)) for ago in (0, 1))
    pd.concat(days).to_csv(tmp_path / "posts.csv", index=False)
    (tmp_path / "mtm.toml").write_text(f"inputs = ['{tmp_path}/posts.csv']\ntopics = 6\n", encoding="utf-8")
    succeed("demo", "--output", tmp_path / "runs/night=2001-01-01")
    assert subprocess.run(["bash", "-c", script]).returncode == 0, (tmp_path / "mtm.log").read_text(encoding="utf-8")
    _, night = map(manifest, sorted((tmp_path / "runs").iterdir()))
    assert night["counts"]["posts"] == night["counts"]["outside_window"] == 510
    assert night["previous"]["path"].endswith("night=2001-01-01")


def test_the_task_for_airflow_compiles():
    [program] = blocks("docs/nightly.md", "python")
    assert "topics" in compile(program, "dag.py", "exec").co_names


def test_joining_a_sites_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPARK_CONF_DIR", str(tmp_path))
    Path("conf").symlink_to(ROOT / "conf")
    Path("spark-defaults.conf").write_text("spark.yarn.queue nightly", encoding="utf-8")  # with no line end
    [_] = follow("docs/cluster.md")
    assert Path("mtm.conf").read_bytes() == b"spark.yarn.queue nightly\n" + Path("conf/standalone.conf").read_bytes()


@pytest.mark.parametrize("page", ["README.md", "docs/cluster.md"])
def test_the_submitted_jobs_take_their_flags(page):
    [(job, flags)] = re.findall(r"^spark-submit .*jobs/(\w+)\.py (.*)", "\n".join(commands(page)), re.MULTILINE)
    assert (ROOT / f"jobs/{job}.py").exists() and build_parser().parse_args([job, *shlex.split(flags)]).command == job


@pytest.mark.spark
def test_the_python_api(desk):
    folder, _ = desk
    spark_flags = "--conf spark.ui.enabled=false --driver-java-options -XX:TieredStopAtLevel=1 pyspark-shell"
    variables = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable, "PYSPARK_SUBMIT_ARGS": spark_flags}
    for other in set(folder.glob("*.csv")) - {folder / "posts.csv"}:  # the stream would read them
        other.unlink()
    program = [sys.executable, "-c", "".join(blocks("docs/python.md", "python"))]
    done = subprocess.run(program, env=os.environ | variables, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    english, spanish = done.stdout.splitlines()[:2]
    assert (english[:2], spanish[:2]) == ("en", "es") and english[2:] == spanish[2:]
    assert len(rows(folder, "scored-stream")) == len(rows(folder / "runs/fitted", "posts")) == 510
