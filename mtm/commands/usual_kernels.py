"""The kernels of a run of the default model, which a machine compiles while it reads the posts.

`usual_kernels.jsonl` lists them in the order in which they are needed. `scripts/list_kernels.py` writes it.
"""

from functools import cache, partial
from importlib.resources import files

from mtm.config import Config
from mtm.engine.base import Batches, Rows
from mtm.kernels.ahead import start_compilers
from mtm.kernels.signatures import Signature

LIST = files(__package__) / "usual_kernels.jsonl"
_ENCODER = "mtm.lexicon.encoder."


def listed_kernels() -> list[Signature]:
    return list(map(Signature.read, LIST.read_text().splitlines()))


def usual_kernels(config: Config, on_driver: bool = True) -> list[Signature]:
    if config.model != "adaptive":
        return []
    return [own for own in listed_kernels() if (on_driver and config.pairs_words) or not own.name.startswith(_ENCODER)]


def compiling_on_executors(records: Rows, config: Config) -> Rows:
    """The same rows. A machine that reads some of them starts to compile."""
    return records.apply(
        partial(_start_compiler, tuple(map(Signature.line, usual_kernels(config, False)))), records.schema
    )


def _start_compiler(lines: tuple[str, ...], _: int, batches: Batches) -> Batches:
    _compilers(lines)
    return batches


@cache
def _compilers(lines: tuple[str, ...]) -> object:
    return start_compilers(list(map(Signature.read, lines)), 1)
