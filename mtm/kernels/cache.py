"""Where compiled kernels are kept, so that a machine compiles each of them once.

numba's own cache goes by the path of the source, and Spark unpacks an archive to a new path for every executor. This
one goes by the content of a kernel's file and of all that it imports, so it notices an edit to an inlined function.
"""

import fcntl
import hashlib
import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numba
from numba.core import config, serialize
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from mtm.cache_folder import cache_folder, module_digest, read_checked, write_checked


def keep_on_disk(dispatcher: Any) -> None:
    """With nowhere to write, each process compiles for itself."""
    if _folder(dispatcher.py_func.__module__) is None:
        return
    usual = config.CACHE_LOCATOR_CLASSES
    config.CACHE_LOCATOR_CLASSES = f"{__name__}.Locator"
    try:
        dispatcher.enable_caching()
    finally:
        config.CACHE_LOCATOR_CLASSES = usual
    cache = dispatcher._cache
    cache._cache_file = CheckedFiles(Path(cache.cache_path), cache._impl.filename_base)
    cache.load_overload = partial(_load, cache)
    dispatcher.compile = _one_at_a_time(_lock_name(dispatcher))(dispatcher.compile)


def _load(cache: Any, arguments: Any, context: Any) -> Any:
    """numba would first import all that it needs to compile, which takes longer than loading every kernel."""
    rtsys.initialize(context)
    return cache._load_overload(arguments, context)


def is_wanted(dispatcher: Any, arguments: tuple[Any, ...]) -> bool:
    """Whether the cache could hold the kernel and does not, and no other process is compiling it."""
    cache = dispatcher._cache
    if _folder(dispatcher.py_func.__module__) is None:
        return False
    if cache._cache_file.file(cache._index_key(arguments, dispatcher.targetctx.codegen())).exists():
        return False
    with suppress(OSError), claim(_lock_name(dispatcher)):
        return True
    return False


class CheckedFiles:
    """A file for each of a kernel's signatures. numba's own files have no checksum, so it would run damaged code."""

    def __init__(self, folder: Path, kernel: str) -> None:
        self._folder, self._kernel = folder, kernel

    def load(self, key: Any) -> Any:
        if (content := read_checked(self.file(key))) is None:
            return None
        saved_key, compiled = pickle.loads(content)
        return compiled if saved_key == key else None  # two types may be written alike

    def save(self, key: Any, compiled: Any) -> None:
        write_checked(self.file(key), serialize.dumps((key, compiled)))

    def file(self, key: Any) -> Path:
        return self._folder / f"{self._kernel}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc"


class Locator:
    """What numba asks of a cache locator."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self._py_file = function.__code__.co_filename  # numba names it in warnings

    @classmethod
    def from_function(cls, function: Callable[..., Any], _file: str) -> "Locator":
        return cls(function)

    def get_cache_path(self) -> str:
        return str(_folder(self.function.__module__))

    def ensure_cache_path(self) -> None:
        with suppress(OSError):  # a full disk
            os.makedirs(self.get_cache_path(), exist_ok=True)

    def get_source_stamp(self) -> bytes:
        return hashlib.sha256(Path(self._py_file).read_bytes()).digest()

    def get_disambiguator(self) -> str:
        return str(self.function.__code__.co_firstlineno)


@contextmanager
def _one_at_a_time(name: str) -> Iterator[None]:
    """One process compiles a kernel while the others wait to load it."""
    with global_compiler_lock, ExitStack() as stack:
        with suppress(OSError):  # some network file systems have no locks
            stack.enter_context(claim(name, wait=True))
        yield


@contextmanager
def claim(name: str, wait: bool = False) -> Iterator[int]:
    """The descriptor of a lock among the processes that share the cache. Raises OSError if it cannot be had."""
    file = Path(str(cache_folder()), "kernels", f"{name}.lock")
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield lock.fileno()


def _lock_name(dispatcher: Any) -> str:
    return f"{Path(dispatcher._cache.cache_path).name}/{dispatcher.py_func.__name__}"


def _folder(module: str) -> Path | None:
    folder, sources = cache_folder(), module_digest(module)
    return folder / "kernels" / f"{module}-{numba.__version__}-{sources[:16]}" if folder and sources else None
