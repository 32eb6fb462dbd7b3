"""Multilingual topic models for social media. These names are the whole Python API: see docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mtm.errors import UserError

if TYPE_CHECKING:
    from mtm.api.fit import fit
    from mtm.api.ml import TopicEstimator, TopicModel
    from mtm.api.run import Run, open_run

__all__ = ["Run", "TopicEstimator", "TopicModel", "UserError", "fit", "open_run"]

# Imported on first use, so that a command starts at once and scoring needs no PySpark.
_MODULES = {"fit": "fit", "Run": "run", "open_run": "run", "TopicEstimator": "ml", "TopicModel": "ml"}

if not TYPE_CHECKING:  # or a type checker would take any name

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'mtm' has no attribute {name!r}")
        return getattr(import_module(f"mtm.api.{_MODULES[name]}"), name)
