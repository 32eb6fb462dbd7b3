"""The `model/` folder: Parquet and JSON, with no pickle."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mtm.config.model import InferenceSettings
from mtm.config.text import LanguageSettings, TextSettings
from mtm.corpus.vocabulary import WORD_COUNTS, Vocabulary
from mtm.kernels.vector import aligned_zeros, padded
from mtm.models.choice import SCORERS
from mtm.models.curated import Step, Steps, with_steps
from mtm.models.dmm.score import PostScorer
from mtm.models.drop_guards import DropGuard
from mtm.models.fitted import Model
from mtm.models.priors.hyperparameters import Hyperparameters
from mtm.models.split import Split, with_splits
from mtm.storage import Location
from mtm.stories.files import parse_stories, story_files
from mtm.stories.matching import Stories
from mtm.text.analyzer import Analyzer
from mtm.text.profile import LanguageProfile

_CELLS_AT_ONCE = 2**17


def write_model(model: Model, folder: Location) -> dict[str, str]:
    """Returns each file's SHA-256."""
    words = model.vocabulary.table
    for name, matrix in (("topic_counts", model.counts), ("phi", model.phi[:, : model.hyper.columns])):
        words = words.append_column(name, pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1]))
    settings = {
        "languages": model.vocabulary.languages,
        "priors": {name: values.tolist() for name, values in model.hyper._asdict().items()},
        "text": model.analyzer.text.model_dump(),
        "language": model.analyzer.language.model_dump(),
        "inference": model.inference.model_dump(),
        "sample_languages": model.sample_languages,
        "seed": model.seed,
        "scorer": {"kind": model.scorer.kind} | model.scorer.to_json(),
        "diffuse_words": model.diffuse_words.tolist(),
        "curation": [],
        "keys": model.keys,
        "guards": [guard._asdict() for guard in model.guards],
    }
    files = {
        "words.parquet": parquet_bytes(words),
        "meanings.parquet": parquet_bytes(meanings_table(model.meanings, model.names, model.everyday)),
        "translations.parquet": parquet_bytes(pa.table(list(model.translations.T), ["word", "translation"])),
        "settings.json": json.dumps(settings, indent=2).encode(),
        "languages.json": model.analyzer.profile.to_json().encode(),
    }
    return _write(files | story_bytes(model.stories), folder)


def story_bytes(stories: Stories) -> dict[str, bytes]:
    return {name: parquet_bytes(table) for name, table in story_files(stories).items()}


def meanings_table(meanings: np.ndarray, names: np.ndarray, everyday: np.ndarray) -> pa.Table:
    """A row for each word. A vector is a signed byte for each feature."""
    ends = np.arange(len(meanings) + 1) * meanings.shape[1]
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(np.ascontiguousarray(meanings))]
    vectors = pa.Array.from_buffers(pa.large_binary(), len(meanings), buffers)
    return pa.table({"vector": vectors, "name": names, "everyday": everyday})


def copy_model(
    files: dict[str, bytes], folder: Location, steps: Steps = (), keys: Sequence[str] = ()
) -> dict[str, str]:
    """Write a model's files. If there are `keys`, they and the `steps` take the place of its own."""
    if keys:
        curation = [step._replace(target=step.target.tolist())._asdict() for step in steps]
        settings = json.loads(files["settings.json"]) | {"curation": curation, "keys": list(keys)}
        files = files | {"settings.json": json.dumps(settings, indent=2).encode()}
    return _write(files, folder)


def with_split_files(files: dict[str, bytes], splits: Sequence[Split]) -> dict[str, bytes]:
    """A model's files, with these splits after any that it has."""
    settings, files = json.loads(files["settings.json"]), dict(files)
    for split in splits:
        columns = [pa.FixedSizeListArray.from_arrays(own.ravel(), split.parts) for own in (split.counts, split.phi)]
        name = f"parts-{len(settings.setdefault('splits', []))}.parquet"
        files[name] = parquet_bytes(pa.table(columns, ["topic_counts", "phi"]))
        settings["splits"].append({"topic": split.topic, "file": name, "scorer": split.scorer.to_json()})
    return files | {"settings.json": json.dumps(settings, indent=2).encode()}


def _split(settings: dict[str, Any], content_of: Callable[[str], bytes]) -> Split:
    table = _table(content_of(settings["file"]))
    counts, phi = (own.combine_chunks().flatten().to_numpy().reshape(len(table), -1) for own in table.columns)
    return Split(settings["topic"], counts, phi, PostScorer.from_json(settings["scorer"]))


def read_curation(folder: Location) -> tuple[int, Steps]:
    """The number of topics that were fitted, and what became of them. It reads none of the large files."""
    settings = json.loads((folder / "settings.json").read_bytes())
    return len(settings["priors"]["alpha"]), _steps(settings)


def _steps(settings: dict[str, Any]) -> Steps:
    return tuple(Step(np.array(step["target"]), step["least_kept"]) for step in settings["curation"])


def _write(files: dict[str, bytes], folder: Location) -> dict[str, str]:
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


def model_identity(checksums: dict[str, str]) -> str:
    return hashlib.sha256(json.dumps(checksums).encode()).hexdigest()[:32]


def read_model(folder: Location) -> Model:
    return parse_model(lambda name: (folder / name).read_bytes())


def parse_model(content_of: Callable[[str], bytes]) -> Model:
    settings = json.loads(content_of("settings.json"))
    pairs = _table(content_of("translations.parquet"))
    hyper = Hyperparameters(**{name: np.array(values, np.float32) for name, values in settings["priors"].items()})
    words, counts, phi = _words(content_of("words.parquet"), hyper.columns)
    profile = LanguageProfile.from_json(content_of("languages.json").decode())
    meanings = _table(content_of("meanings.parquet"))
    vectors = np.frombuffer(meanings["vector"].combine_chunks().buffers()[2], np.int8)
    fitted = Model(
        analyzer=Analyzer(TextSettings(**settings["text"]), LanguageSettings(**settings["language"]), profile),
        vocabulary=Vocabulary(tuple(settings["languages"]), words),
        counts=counts,
        phi=phi,
        hyper=hyper,
        translations=np.stack([column.to_numpy() for column in pairs.columns], axis=1),
        inference=InferenceSettings(**settings["inference"]),
        sample_languages=settings["sample_languages"],
        seed=settings["seed"],
        scorer=SCORERS[settings["scorer"].pop("kind")].from_json(settings["scorer"]),
        meanings=vectors.reshape(len(words), len(vectors) // len(words)).copy(),
        names=meanings["name"].to_numpy(),
        everyday=meanings["everyday"].to_numpy(),
        diffuse_words=np.array(settings["diffuse_words"], np.int64),
        guards=tuple(DropGuard(**guard) for guard in settings["guards"]),
        stories=parse_stories(lambda name: _table(content_of(name))),
    )
    fitted = with_splits(fitted, [_split(split, content_of) for split in settings.get("splits", ())])
    return replace(with_steps(fitted, _steps(settings)), keys=tuple(settings["keys"]))


def _words(content: bytes, columns: int) -> tuple[pa.Table, np.ndarray, np.ndarray]:
    """WORD_COUNTS, the counts and phi. Unpacked all at once, the last two would be copied several times."""
    file, first = pq.ParquetFile(pa.BufferReader(content)), 0
    words = file.read(WORD_COUNTS.names, use_threads=False)
    matrices = {"topic_counts": np.empty((len(words), columns), np.float32)}
    matrices["phi"] = aligned_zeros(len(words), padded(columns))
    for rows in file.iter_batches(max(_CELLS_AT_ONCE // columns, 1), columns=list(matrices), use_threads=False):
        for name, matrix in matrices.items():
            matrix[first : first + len(rows), :columns] = rows[name].flatten().to_numpy().reshape(len(rows), columns)
        first += len(rows)
    return words, matrices["topic_counts"], matrices["phi"]


def parquet_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", use_dictionary=False)
    return sink.getvalue().to_pybytes()


def _table(content: bytes) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
