"""Kernels are compiled beside the job, before it calls them."""

import os
import subprocess
import sys

from mtm.commands.usual_kernels import listed_kernels
from mtm.kernels.signatures import Signature

CALLED = """
import sys
from numba.core.registry import CPUDispatcher
from mtm.cli.main import main
from mtm.kernels.signatures import Signature
assert not main(["demo", "--output", sys.argv[1]])
modules = [module for name, module in sys.modules.items() if name.startswith("mtm.")]
kernels = [own for module in modules for own in vars(module).values()]
print(*{own.line() for one in kernels if isinstance(one, CPUDispatcher) for own in Signature.all_of(one)}, sep="\\n")
"""
AHEAD = """
from mtm.commands.usual_kernels import listed_kernels
from mtm.kernels.ahead import start_compilers
from mtm.kernels.signatures import Signature
from mtm.kernels.sparse_counts import SparseCounts, _add_cells
wanted = [Signature("mtm.kernels.sparse:renamed", []), *(own for own in listed_kernels() if own.kernel() is _add_cells)]
compilers = start_compilers(wanted, 2)
print([own.wait() for own in compilers], start_compilers(wanted, 2))
SparseCounts.none().plus(SparseCounts.none())
print(len(_add_cells.stats.cache_hits), len(_add_cells.stats.cache_misses))
"""


def said(program, *arguments, **variables):
    command = [sys.executable, "-c", program, *arguments]
    return subprocess.run(command, env=os.environ | variables, check=True, capture_output=True, text=True).stdout


def test_the_list_has_the_kernels_that_a_run_calls(tmp_path):
    """If not, run scripts/list_kernels.py."""
    called = {line for line in said(CALLED, tmp_path / "run").splitlines() if line.startswith('["mtm.')}
    assert all(map(Signature.exists, listed_kernels()))
    assert called == {own.line() for own in listed_kernels() if ".encoder." not in own.name}


def test_a_job_loads_what_another_process_compiled_and_starts_none_for_a_filled_cache(tmp_path):
    assert said(AHEAD, NUMBA_CACHE_DIR=str(tmp_path)).splitlines() == ["[0] []", "1 0"]
