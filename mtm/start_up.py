"""Python's garbage collector, kept from walking the libraries' objects again and again in a process of mtm's own."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading_libraries() -> Iterator[None]:
    """Imports make many objects that never die. Collections, and the last at exit, took a second on them."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        atexit.register(gc.freeze)
