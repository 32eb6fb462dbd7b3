"""The kernels of a run of the default model, which a machine compiles while it reads the posts.

`usual_kernels.jsonl` lists them in the order in which they are needed. `scripts/list_kernels.py` writes it.
"""

from functools import partial
from importlib.resources import files
from threading import Thread

from mtm.config import Config
from mtm.engine.base import Engine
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


def compile_on_executors(engine: Engine, config: Config) -> None:
    """Each machine that the job has by now starts to compile, and goes on while it reads."""
    if signatures := usual_kernels(config, on_driver=False):
        engine.map(partial(_start_compiler, signatures), engine.cores)


def _start_compiler(signatures: list[Signature], _: int) -> None:
    for compiler in start_compilers(signatures, 1):
        Thread(target=compiler.wait, daemon=True).start()
