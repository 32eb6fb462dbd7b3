"""How kernels are compiled: lazily, without fastmath, and cached on disk where that is possible."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    try:
        return njit(cache=True, error_model="numpy", **options)(function)
    except RuntimeError:  # numba found nowhere to cache, as on a read-only install
        return njit(error_model="numpy", **options)(function)


def tight_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that allocates nothing, and so need not count references to arrays for each token."""
    return kernel(function, _nrt=False)


def inline(function: Callable[..., Any]) -> Any:
    """A step of a kernel's inner loop."""
    return njit(error_model="numpy", forceinline=True, _nrt=False)(function)
