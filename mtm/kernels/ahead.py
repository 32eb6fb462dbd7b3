"""Compiling kernels into the cache before they are called, in processes of their own.

It only saves time: a kernel that is not ready when it is called is compiled then, or waited for.
"""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import loky
from numba.core.errors import NumbaError

from mtm.kernels.cache import claim, is_wanted
from mtm.kernels.signatures import Signature
from mtm.start_up import loading_libraries

_MOST_COMPILERS = 3  # more would end no sooner than the largest kernel


@contextmanager
def compiling_ahead(signatures: Sequence[Signature]) -> Iterator[None]:
    """On the cores beside this process's own."""
    compilers = start_compilers(signatures, min(loky.cpu_count() - 1, _MOST_COMPILERS))
    try:
        yield
    finally:
        for compiler in compilers:
            compiler.kill()
            compiler.wait()


def start_compilers(signatures: Sequence[Signature], most: int) -> list[subprocess.Popen[bytes]]:
    """`most` counts those that the machine has already. They end when they have been through the list."""
    lines = [own.line() for own in signatures if most > 0 and _is_wanted(own)]
    variables = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        "OPENBLAS_NUM_THREADS": "1",
    }
    command, quiet, compilers = [sys.executable, "-P", "-m", __name__, *lines], subprocess.DEVNULL, []
    for number in range(min(most, len(lines))):
        with suppress(OSError), claim(f"compiler-{number}") as lock:  # the compiler inherits the lock
            compilers.append(
                subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, env=variables, pass_fds=[lock])
            )
    return compilers


def _is_wanted(signature: Signature) -> bool:
    return signature.exists() and is_wanted(signature.kernel(), signature.numba_types())


def _compile(signatures: Sequence[Signature]) -> None:
    for signature in signatures:
        with loading_libraries(), suppress(NumbaError):  # a line that is out of date must not hold up the rest
            if _is_wanted(signature):
                signature.kernel().compile(signature.numba_types())


if __name__ == "__main__":
    _compile(list(map(Signature.read, sys.argv[1:])))
