"""A kernel with the types of its arguments, as a line of JSON from which another process can compile it."""

import json
from pkgutil import resolve_name
from typing import Any, NamedTuple

from numba import types
from numba.extending import is_jitted


class Signature(NamedTuple):
    name: str  # module:function
    arguments: list[Any]  # such as "int32[,]" for a matrix, and {"module:class": [fields]} for a named tuple

    @classmethod
    def all_of(cls, kernel: Any) -> list["Signature"]:
        """Those with which this process has called it."""
        return [cls(_name(kernel.py_func), list(map(_described, own))) for own in kernel.signatures]

    @classmethod
    def read(cls, line: str) -> "Signature":
        return cls(*json.loads(line))

    def line(self) -> str:
        return json.dumps(self)

    def exists(self) -> bool:
        """Not so if the kernel, or a class of its arguments, has been renamed since the line was written."""
        try:
            self.numba_types()
            return bool(is_jitted(self.kernel()))
        except (ImportError, AttributeError):
            return False

    def kernel(self) -> Any:
        return resolve_name(self.name)

    def numba_types(self) -> tuple[Any, ...]:
        return tuple(map(_parsed, self.arguments))


def _name(definition: Any) -> str:
    return f"{definition.__module__}:{definition.__qualname__}"


def _described(kind: Any) -> Any:
    if isinstance(kind, types.BaseNamedTuple):
        return {_name(kind.instance_class): list(map(_described, kind))}
    if isinstance(kind, types.Array):
        return f"{'readonly ' * (not kind.mutable)}{kind.dtype}[{',' * (kind.ndim - 1)}]{kind.layout.strip('C')}"
    if isinstance(kind, types.Number | types.Boolean):
        return str(kind)
    raise TypeError(f"a kernel is given {kind}: give it numbers, arrays or named tuples of those")


def _parsed(described: Any) -> Any:
    if isinstance(described, dict):
        [(name, fields)] = described.items()
        return types.BaseTuple.from_types(list(map(_parsed, fields)), resolve_name(name))
    name, is_array, axes = described.removeprefix("readonly ").partition("[")
    number = types.boolean if name == "bool" else getattr(types, name)
    commas, _, layout = axes.partition("]")
    return (
        types.Array(number, len(commas) + 1, layout or "C", described.startswith("readonly ")) if is_array else number
    )
