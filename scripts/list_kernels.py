"""Brings mtm/commands/usual_kernels.jsonl up to date, after a kernel is added or its arguments change.

python scripts/list_kernels.py [FLAGS OF mtm demo]

It trains on the demo's posts with --dictionary auto, and lists each kernel that is called. For a kernel that these
posts do not reach, give an --input that does. Its line then stays as long as the kernel exists.
"""

import os
import sys
import tempfile
from pathlib import Path

from numba.core import event

from mtm.cli.main import main as mtm
from mtm.commands.usual_kernels import LIST, listed_kernels
from mtm.kernels.signatures import Signature


def called_kernels(flags: list[str]) -> list[Signature]:
    """In order. With an empty cache each one is compiled, and with one core this process does it."""
    with tempfile.TemporaryDirectory() as folder, event.install_recorder("numba:compile") as recorder:
        os.environ.update(NUMBA_CACHE_DIR=folder, LOKY_MAX_CPU_COUNT="1")
        if code := mtm(["demo", "--dictionary", "auto", "--output", f"{folder}/run", *flags]):
            sys.exit(code)
    kernels, depth = [], 0
    for _, step in recorder.buffer:
        if step.is_start and not depth:  # the others are part of it
            kernels.append(step.data["dispatcher"])
        depth += 1 if step.is_start else -1
    return [signature for kernel in dict.fromkeys(kernels) for signature in Signature.all_of(kernel)]


def main() -> None:
    signatures = called_kernels(sys.argv[1:])
    called = {signature.name for signature in signatures}
    for place, earlier in enumerate(listed_kernels()):
        if earlier.name not in called and earlier.exists():
            signatures.insert(place, earlier)
    Path(str(LIST)).write_text("".join(f"{signature.line()}\n" for signature in signatures))


if __name__ == "__main__":
    main()
