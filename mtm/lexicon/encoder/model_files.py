"""Finding an encoder's files: in a folder, in the model hub's cache on this machine, or on the hub."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import xxhash

from mtm.array_cache import Arrays, CacheEntry
from mtm.config.corpus import TranslationSettings
from mtm.errors import UserError, reading
from mtm.lexicon.encoder import hub
from mtm.lexicon.encoder.damage import Damaged, check_checksum, check_numbers, checksum_in_cache, checksum_of_download
from mtm.storage import Location

WEIGHTS, TOKENIZER, _CONFIG, _MODULES = "model.safetensors", "tokenizer.json", "config.json", "modules.json"
_NEEDED = (WEIGHTS, TOKENIZER, _CONFIG, _MODULES)
_OPTIONAL = ("config_sentence_transformers.json", "sentence_bert_config.json")
_DOWNLOADED = [*_NEEDED, *_OPTIONAL, f"[0-9]_*/{_CONFIG}", f"[0-9]_*/{WEIGHTS}"]
_PACKAGES = ("huggingface_hub", "safetensors", "tokenizers")
_HUB_NAME = re.compile(r"(?P<name>\w[\w.-]*/[\w.-]+)(?:@(?P<revision>[\w.-]+))?")
_OTHER_MODEL = "set translations.encoder to a sentence-transformers model of the BERT or XLM-RoBERTa kind"


class Module(NamedTuple):
    """A step of a sentence-transformers model."""

    kind: str
    folder: Path
    config: dict[str, Any]

    def weights(self) -> Any:
        from safetensors import safe_open

        weights: Any = safe_open(self.folder / WEIGHTS, "numpy")
        if any(weights.get_slice(name).get_dtype() == "BF16" for name in weights.keys()):  # noqa: SIM118
            import_module("ml_dtypes")  # it teaches NumPy that type
        return weights

    def tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer: Any = Tokenizer.from_file(str(self.folder / TOKENIZER))
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # since its release 1.0


class Usage(NamedTuple):
    """What sentence-transformers does to a text before the model, and to its vector after."""

    prompt: str = ""
    lowers_case: bool = False
    features: int | None = None  # only so many are kept

    @classmethod
    def read(cls, folder: Path) -> "Usage":
        model, transformer = (
            _json(folder / file) if (folder / file).exists() else dict[str, Any]() for file in _OPTIONAL
        )
        prompts, chosen = model.get("prompts") or {}, model.get("default_prompt_name")
        if chosen is not None and chosen not in (*prompts, "query", "document"):  # those two are empty by default
            raise ValueError(f"its default_prompt_name {chosen} is none of its prompts")
        return cls(prompts.get(chosen) or "", bool(transformer.get("do_lower_case")), model.get("truncate_dim"))


class ModelFiles(NamedTuple):
    name: str
    revision: str  # the hub's commit, or else the digest
    digest: str  # of all that a vector depends on
    modules: list[Module]  # the transformer, its pooling, and any dense layers
    usage: Usage

    @classmethod
    def find(cls, name: str) -> "ModelFiles":
        """Downloads the model only if this machine does not have it yet, or has a damaged copy."""
        if not all(map(find_spec, _PACKAGES)):
            raise UserError("pairing words needs the extra encoder: in mtm's folder, run pip install '.[encoder]'")
        place = Location.of(name)
        if not place.is_local:
            raise UserError(f"the encoder {name} is on another machine: copy it to a folder on the driver")
        try:
            if not place.exists() and (on_hub := _HUB_NAME.fullmatch(name)):
                return cls._from_hub(name, *on_hub.groups())
            if not place.is_folder():
                raise UserError(f"the encoder {name} is no folder: set translations.encoder to one, or to OWNER/MODEL")
            return cls._read(name, Path(place.path))
        except Damaged as damage:
            unless = f", or delete {place}/.cache if you changed that file yourself" * (place / ".cache").exists()
            raise UserError(f"the encoder {name} is damaged ({damage}): fetch it into a new folder{unless}") from None

    @classmethod
    def on_this_machine(cls, name: str, revision: str | None) -> "ModelFiles | None":
        """It downloads nothing. Only a model of the hub has a `revision`."""
        if not all(map(find_spec, _PACKAGES)):
            return None
        folder = hub.cached_folder(name.partition("@")[0], revision, WEIGHTS) if revision else Path(name)
        try:
            return cls._read(name, folder) if folder and _has_all_files(folder) else None
        except (Damaged, UserError):
            return None

    @classmethod
    def _from_hub(cls, name: str, model: str, revision: str | None) -> "ModelFiles":
        folder = hub.cached_folder(model, revision, WEIGHTS)
        if not (folder and _has_all_files(folder)):
            folder = hub.download(model, revision, _DOWNLOADED)
        if model != TranslationSettings().encoder:  # which is known to have nothing in them
            hub.add_optional_files(model, folder.name, _OPTIONAL)
        try:
            files = cls._read(name, folder)
        except Damaged as damage:
            files = cls._read(name, hub.download(model, folder.name, _DOWNLOADED, str(damage)))
        return files._replace(revision=folder.name)

    @classmethod
    def _read(cls, name: str, folder: Path) -> "ModelFiles":
        if missing := [file for file in _NEEDED if not (folder / file).is_file()]:
            raise UserError(f"the encoder {name} has no {missing[0]}: {_OTHER_MODEL}")
        with reading(f"the encoder {name}"), reading_model(name):
            for file in (*folder.glob("*.json"), *folder.glob(f"*/{_CONFIG}")):
                if file.name in (_CONFIG, _MODULES, *_OPTIONAL) and (checksum := checksum_in_cache(file)):
                    check_checksum(file, checksum)
            modules, usage = _modules(folder), Usage.read(folder)
            _check_kind(modules)
            _check_large_files(folder, modules, digest := _digest(modules, usage))
            modules[0].weights().get_tensor("embeddings.LayerNorm.bias")  # a wrong file shows now, before any work
            return cls(name, digest, digest, modules, usage)


@contextmanager
def reading_model(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, MemoryError, Damaged):
        raise
    except Exception as error:  # tokenizers and safetensors raise no narrower kind
        raise UserError(f"the encoder {name} cannot be used ({error}): fetch it again, or {_OTHER_MODEL}") from None


def _has_all_files(folder: Path) -> bool:
    """A download that was cut off leaves some of them."""
    try:
        return all(map(Path.exists, _large_files(_modules(folder))))
    except OSError:
        return False
    except (ValueError, LookupError, TypeError):  # the checksums will tell which file is damaged
        return True


def _check_large_files(folder: Path, modules: list[Module], digest: str) -> None:
    """That takes seconds, so the machine remembers each digest that has passed."""
    files = _large_files(modules)
    checksums = [checksum_in_cache(file) or checksum_of_download(folder, file) for file in files]

    def check() -> Arrays:
        for file, checksum in zip(files, checksums, strict=True):
            if checksum:
                check_checksum(file, checksum)
            elif file.name == WEIGHTS:
                check_numbers(file, next(module for module in modules if module.folder == file.parent).weights())
        modules[0].tokenizer()
        return {"is_sound": pa.array([True])}

    CacheEntry("encoder", [digest, checksums], ["lexicon/encoder/damage.py"], []).load_or_compute(check)


def _modules(folder: Path) -> list[Module]:
    steps = [(step["type"].rpartition(".")[2], folder / step["path"]) for step in _json(folder / _MODULES)]
    return [Module(kind, own, _json(own / _CONFIG)) for kind, own in steps if kind != "Normalize"]


def _large_files(modules: list[Module]) -> list[Path]:
    return [modules[0].folder / TOKENIZER, *(module.folder / WEIGHTS for module in modules if module.kind != "Pooling")]


def _json(file: Path) -> Any:
    return json.loads(file.read_bytes())


def pooling_of(module: Module) -> str:
    """sentence-transformers has written it as one key, and as a flag for each way."""
    flags = [key.removeprefix("pooling_mode_") for key, is_on in module.config.items() if is_on is True]
    ways = [flag.partition("_token")[0] for flag in flags if flag != "include_prompt"]
    return str(module.config.get("pooling_mode") or " and ".join(ways))


def _check_kind(modules: list[Module]) -> None:
    transformer, pooling, *dense = modules
    facts = [
        (transformer.config.get("model_type"), ("bert", "xlm-roberta")),
        (transformer.config.get("hidden_act"), ("gelu",)),
        (transformer.config.get("position_embedding_type", "absolute"), ("absolute",)),
        (pooling_of(pooling), ("mean", "cls")),
        *((step.config.get("activation_function", step.kind).split(".")[-1], ("Tanh", "Identity")) for step in dense),
        *(("a residual" if step.config.get("use_residual") else "plain layers", ("plain layers",)) for step in dense),
    ]
    for found, known in facts:
        if found not in known:
            raise ValueError(f"it has {found}, and mtm knows {' and '.join(known)}")


def _digest(modules: list[Module], usage: Usage) -> str:
    settings = [module.config for module in modules] + ([usage._asdict()] if any(usage) else [])
    digest = xxhash.xxh3_128(json.dumps(settings).encode())
    for path in _large_files(modules):
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)  # type: ignore[arg-type, return-value]
    return f"xxh3-{digest.hexdigest()}"
