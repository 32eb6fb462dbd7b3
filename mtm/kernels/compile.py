"""How kernels are compiled: lazily, without fastmath, and cached on disk where that is possible."""

from collections.abc import Callable
from typing import Any

from numba import njit
from numba.extending import is_jitted, register_jitable

from mtm.kernels.cache import keep_on_disk


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    compiled = njit(error_model="numpy", nogil=True, no_cfunc_wrapper=True, **options)(function)
    if is_jitted(compiled):  # not so under NUMBA_DISABLE_JIT
        keep_on_disk(compiled)
    return compiled


def tight_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that allocates nothing, and so need not count references to arrays for each token."""
    return kernel(function, _nrt=False)


def inline(function: Callable[..., Any]) -> Any:
    """A step of a kernel's inner loop. Python calls the plain function."""
    return register_jitable(error_model="numpy", forceinline=True, _nrt=False)(function)
