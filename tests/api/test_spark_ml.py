"""The Spark ML estimator and model, on classic Spark and through Connect."""

import shutil

import numpy as np
import pytest
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.classification import NaiveBayes
from pyspark.sql import functions as F
from pyspark.sql.utils import is_remote

import mtm
from mtm.api import transform
from tests.planted import SUBJECTS, planted_posts, write_dictionary, write_posts
from tests.running import RELEASED, by_id, manifest, rows, snapshot, succeed, theta_bytes, write_jsonl

pytestmark = pytest.mark.parametrize("spark", ["classic", "connect"], indirect=True)

ODD = [
    ("empty", "en", ""),
    ("null", None, None),
    ("region", "EN-gb", "Rain!"),
    ("french", "fr", "la pluie et la neige"),
]
POSTS = [(post["id"], post["lang"], post["text"]) for post in planted_posts(mixed=20)] + ODD
COLUMNS = "id string, lang string, text string"
# They change theta and leave the sampler alone, so the vectors show whether the estimator passed them on.
SETTINGS = {"inference.alpha": 0.5, "inference.smoothing": 0.02}


def vectors(scored):
    return {row["id"]: row["theta"] and np.array(row["theta"], np.float32).tobytes() for row in scored}


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """With the input as a file, the run of `mtm train` on it, and what `mtm infer` makes of it."""
    folder = tmp_path_factory.mktemp("api")
    inputs = write_posts(folder, [dict(zip(("id", "lang", "text"), post, strict=True)) for post in POSTS])
    flags = [*write_dictionary(folder), "--topics", SUBJECTS, "--output", folder / "run"]
    succeed("train", *inputs, *flags, settings=SETTINGS)
    succeed("infer", *inputs, "--run", folder / "run", "--output", folder / "scored")
    return folder


@pytest.fixture(scope="module")
def frame(spark):
    """Its label would give the subjects away, if other columns were read."""
    posts = spark.createDataFrame(POSTS, COLUMNS).withColumnRenamed("text", "the.body").repartition(3)
    return posts.withColumn("label", F.concat(F.lit("0"), F.regexp_extract("id", r"\d+", 0)).cast("int") % SUBJECTS)


@pytest.fixture(scope="module")
def fitted(frame, folder, tmp_path_factory):
    settings = {"inference": {"alpha": 0.5}, "inference.smoothing": 0.02}  # SETTINGS, nested and dotted
    estimator = mtm.TopicEstimator(
        topics=SUBJECTS, dictionaries=[f"en-es={folder}/en-es.tsv"], settings=settings, textCol="the.body"
    )
    saved = str(tmp_path_factory.mktemp("fitted") / "pipeline")
    Pipeline(stages=[estimator, NaiveBayes(featuresCol="topic_vector")]).save(saved)
    return Pipeline.load(saved).fit(frame)


def test_fit_gives_the_model_of_mtm_train(fitted, folder):
    run = fitted.stages[0].run
    assert run.manifest["model_checksums"] == manifest(folder / "run")["model_checksums"]
    assert vectors(run.table("doc_topics").to_pylist()) == theta_bytes(folder / "run")


def test_the_model_the_scorer_and_infer_give_the_same_vectors(fitted, frame, folder):
    expected, (ids, langs, texts) = by_id(folder / "scored", "doc_topics"), zip(*POSTS, strict=True)
    transformed = fitted.stages[0].transform(frame).collect()
    assert vectors(transformed) == theta_bytes(folder / "scored")
    for row in transformed:
        assert (row.top_topic, row.topic_status) == (expected[row.id]["top_topic"], expected[row.id]["status"])
        assert row.topic_key == expected[row.id]["topic_key"]
        assert row.topic_vector.tolist() == pytest.approx(row.theta or [1 / SUBJECTS] * SUBJECTS)
    for id, scores in zip(ids, mtm.open_run(folder / "run").score(texts, langs).to_pylist(), strict=True):
        assert scores.items() <= expected[id].items()
    assert [expected[id]["status"] for id, *_ in ODD] == ["empty", "empty", "ok", "other_language"]


def test_a_saved_pipeline_needs_no_run_folder(fitted, frame, tmp_path):
    fitted.save(str(tmp_path / "saved"))
    fitted.write().overwrite().save(f"file:{tmp_path}/saved")
    loaded = PipelineModel.load(str(shutil.move(tmp_path / "saved", tmp_path / "moved")))
    predicted = loaded.transform(frame).where(~F.col("id").isin([id for id, *_ in ODD])).collect()
    assert all(row.prediction == row.label for row in predicted) and len(predicted) == len(POSTS) - len(ODD)
    assert loaded.stages[0].uid == fitted.stages[0].uid and len(loaded.stages[0].run.table("topics")) == SUBJECTS
    with pytest.raises(mtm.UserError, match="no table posts"):
        loaded.stages[0].run.table("posts")


@pytest.mark.parametrize("release", ["0.2.0", "0.4.0", "0.5.0"])
def test_a_pipeline_that_a_release_saved_still_scores(spark, release):
    released = RELEASED / f"{release}-pipeline"
    texts = ["rain and snow", "pollo con queso"]
    scored = PipelineModel.load(str(released)).transform(spark.createDataFrame(zip(texts), "text string")).collect()
    expected = mtm.open_run(RELEASED / release).score(texts).to_pydict()
    assert [row.theta for row in scored] == expected["theta"]
    assert [row.subject for row in scored] == expected["top_topic"] and len(set(expected["top_topic"])) == 2


def test_the_estimator_takes_seed_words_and_saves_them(frame, folder, tmp_path):
    seeds = {"U.S. football": ["referee", "es:portero"]}
    estimator = mtm.TopicEstimator(
        topics=SUBJECTS, dictionaries=[f"en-es={folder}/en-es.tsv"], seedWords=seeds, textCol="the.body"
    )
    estimator.save(str(tmp_path / "saved"))
    run = mtm.TopicEstimator.load(str(tmp_path / "saved")).fit(frame).run
    assert run.manifest["seeded_topics"] == {"U.S. football": 0}
    assert run.score("coach and player", "en")["top_topic"].to_pylist() == [0]


def test_a_saved_estimator_holds_no_secret(spark, tmp_path):
    estimator = mtm.TopicEstimator(output="s3://key:hidden@runs/a", settings={"previous": "abfs://runs/b?sig=hidden"})
    Pipeline(stages=[estimator]).save(str(tmp_path / "saved"))
    assert not any(b"hidden" in content for content in snapshot(tmp_path).values())
    assert Pipeline.load(str(tmp_path / "saved")).getStages()[0].getOrDefault("output") == "s3://runs/a"
    assert "hidden" in estimator.getOrDefault("output")


def test_a_model_and_an_estimator_are_saved_alone_and_replaced(fitted, frame, folder, tmp_path):
    for number, stage in enumerate([fitted.stages[0], mtm.TopicEstimator(topics=7)]):
        stage.save(str(tmp_path / f"a name {number}"))
        stage.copy({stage.topicCol: "subject"}).write().overwrite().save(str(tmp_path / f"a name {number}"))
    scored = mtm.TopicModel.load(str(tmp_path / "a name 0")).transform(frame)
    assert "subject" in scored.columns and vectors(scored.collect()) == theta_bytes(folder / "scored")
    estimator = mtm.TopicEstimator.load(str(tmp_path / "a name 1"))
    assert (estimator.getOrDefault("topics"), estimator.getOrDefault("topicCol")) == (7, "subject")


@pytest.mark.parametrize("name", ["model#2", "model?", "model[1]", "model%31"])
def test_a_model_is_saved_where_its_path_says(fitted, tmp_path, name):
    model = fitted.stages[0]
    model.copy({model.topicCol: "another"}).save(str(tmp_path / "model1"))
    shutil.rmtree(tmp_path / "model1/run")
    model.save(f"file:{tmp_path}/{name}")
    assert [folder.parent.name for folder in tmp_path.glob("*/run")] == [name]
    assert mtm.TopicModel.load(str(tmp_path / name)).getOrDefault("topicCol") == "top_topic"


def test_a_stream_is_scored_even_after_the_run_is_gone(spark, folder, tmp_path):
    model = mtm.TopicModel.fromRun(shutil.copytree(folder / "run", tmp_path / "run"), vectorCol="")
    shutil.rmtree(tmp_path / "run")
    posts = [dict(zip(("id", "lang", "text"), post, strict=True)) for post in POSTS]
    for number in range(2):
        write_jsonl(tmp_path / "in" / f"{number}.json", posts[number::2])
    stream = spark.readStream.schema(COLUMNS).option("maxFilesPerTrigger", 1).json(str(tmp_path / "in"))
    writer = model.transform(stream).writeStream.option("checkpointLocation", str(tmp_path / "progress"))
    writer.trigger(availableNow=True).start(str(tmp_path / "out")).awaitTermination()
    assert model.run.score("rain") == mtm.open_run(folder / "run").score("rain")
    assert vectors(rows(tmp_path, "out")) == theta_bytes(folder / "scored")
    with pytest.raises(mtm.UserError, match="cannot be fitted on a stream"):
        mtm.TopicEstimator().fit(stream)


def test_an_item_that_a_list_lacks_is_no_language(spark, folder):
    posts = [(id, [lang] * (number % 2), text) for number, (id, lang, text) in enumerate(POSTS[:8])]
    frame = spark.createDataFrame(posts, "id string, langs array<string>, text string")
    scored = mtm.TopicModel.fromRun(folder / "run", langCol="langs.0").transform(frame).collect()
    assert vectors(scored).items() <= theta_bytes(folder / "scored").items() and len(scored) == 8
    with pytest.raises(mtm.UserError, match="no column langs.first"):
        mtm.TopicModel.fromRun(folder / "run", langCol="langs.first").transform(frame)


def test_only_connect_limits_the_size_of_a_model(frame, folder, monkeypatch):
    monkeypatch.setattr(transform, "_MOST_BYTES_IN_A_PLAN", 1000)
    model = mtm.TopicModel.fromRun(folder / "run", textCol="the.body")
    if is_remote():
        with pytest.raises(mtm.UserError, match="score with mtm infer"):
            model.transform(frame)
    else:
        assert "theta" in model.transform(frame).columns


def test_mistakes_are_named(frame, folder):
    model = mtm.TopicModel.fromRun(folder / "run")
    for mistake, cause in [
        (lambda: mtm.TopicEstimator().fit(frame), "no column text"),
        (lambda: mtm.TopicEstimator(settings={"topcs": 3}).fit(frame), "did you mean topics"),
        (lambda: mtm.TopicEstimator(textCol="id", output=folder / "run").fit(frame), "exists"),
        (lambda: model.transform(frame), "no column text"),
        (lambda: model.transform(frame, {model.textCol: "id", model.topicCol: "Label"}), "set topicCol"),
        (lambda: mtm.open_run(folder / "scored"), "output of mtm infer"),
        (lambda: model.run.score(["a", "b"], ["en"]), "2 texts and 1 languages"),
        (lambda: model.run.score([b"rain"]), "type bytes"),
    ]:
        with pytest.raises(mtm.UserError, match=cause):
            mistake()
