"""Brings mtm/commands/usual_kernels.jsonl up to date, after a kernel is added or its arguments change.

python scripts/list_kernels.py

It trains on the demo's posts with --dictionary auto, and lists each kernel that is called.
"""

import os
import sys
import tempfile
from pathlib import Path


def main(folder: str) -> None:
    """With an empty cache each kernel is compiled, and with one core this process does it."""
    os.environ.update(NUMBA_CACHE_DIR=folder, LOKY_MAX_CPU_COUNT="1")  # these are read on import
    from numba.core import event

    from mtm.cli.main import main as mtm
    from mtm.commands.usual_kernels import LIST
    from mtm.kernels.signatures import Signature

    with event.install_recorder("numba:compile") as recorder:
        if code := mtm(["demo", "--dictionary", "auto", "--output", f"{folder}/run"]):
            sys.exit(code)
    kernels, depth = [], 0
    for _, step in recorder.buffer:
        if step.is_start and not depth:  # the others are part of it
            kernels.append(step.data["dispatcher"])
        depth += 1 if step.is_start else -1
    lines = (signature.line() for kernel in dict.fromkeys(kernels) for signature in Signature.all_of(kernel))
    Path(str(LIST)).write_text("".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(temporary)
