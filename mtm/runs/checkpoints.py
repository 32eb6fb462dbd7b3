"""What the driver knew at the end of each stage. All that is large is in the stages' own files."""

import io
import pickle
import posixpath
from collections.abc import Callable
from typing import Any, TypeVar

import pyarrow as pa

from mtm.errors import UserError
from mtm.logs import log
from mtm.progress import Progress
from mtm.storage import Location

Result = TypeVar("Result")

_REBUILDERS = {
    "builtins": {"bytearray", "frozenset", "range", "set"},
    "collections": {"Counter"},
    "mtm": {"shared_analyzer"},
    "numpy": {"_frombuffer", "_reconstruct", "dtype", "ndarray", "scalar"},
    "pyarrow": {
        *("_reconstruct_table", "_restore_array", "chunked_array", "py_buffer"),
        *("field", "list_", "schema", "struct", "type_for_alias"),
    },
}


class Checkpoints:
    def __init__(self, work: Location, check_lock: Callable[[], None]) -> None:
        self._work, self._check_lock = work, check_lock

    def once(self, stage: str, progress: Progress, compute: Callable[[], Result]) -> Result:
        """Run a stage, unless an earlier attempt finished it."""
        if saved := self.load(stage):
            result, progress.seconds[stage] = saved
            log.info("%s was done already", stage, extra={"facts": {"stage": stage, "resumed": True}})
            return result
        with progress.stage(stage):
            result = compute()
        with progress.timed("checkpoints"):
            self.save(stage, (result, progress.seconds[stage]))
        pa.default_memory_pool().release_unused()  # NumPy cannot reuse what Arrow holds on to
        return result

    def save(self, name: str, value: Any) -> None:
        self._check_lock()
        content = io.BytesIO()
        _Writer(content, self._work).dump(value)
        self._file(name).write_bytes(content.getvalue())

    def load(self, name: str) -> Any:
        """None if it was never saved."""
        if not self._file(name).exists():
            return None
        content = io.BytesIO(self._file(name).read_bytes())
        try:
            return _Reader(content, self._work).load()
        except (pickle.UnpicklingError, EOFError, AttributeError, ImportError, TypeError, ValueError) as error:
            raise UserError(
                f"the checkpoint {self._file(name)} is damaged ({error}): start over with --overwrite and no --resume"
            ) from None

    def _file(self, name: str) -> Location:
        return self._work / "checkpoints" / name


class _Writer(pickle.Pickler):
    """Locations are kept relative, so that the folder may move and no file system's credentials are written."""

    def __init__(self, file: io.BytesIO, work: Location) -> None:
        super().__init__(file, protocol=5)
        self._work = work

    def persistent_id(self, value: Any) -> str | None:
        return posixpath.relpath(value.path, self._work.path) if isinstance(value, Location) else None


class _Reader(pickle.Unpickler):
    """Builds only mtm's classes and arrays, since others may be able to write to the output folder."""

    def __init__(self, file: io.BytesIO, work: Location) -> None:
        super().__init__(file)
        self._work = work

    def persistent_load(self, path: str) -> Location:
        return self._work if path == "." else self._work / path

    def find_class(self, module: str, name: str) -> Any:
        package = module.partition(".")[0]
        if name in _REBUILDERS.get(package, ()):
            return super().find_class(module, name)
        if package == "mtm" and "__" not in module and name.isidentifier():
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"it names {module}.{name}")
