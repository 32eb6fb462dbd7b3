"""`mtm.fit`: topics from posts that are in memory, on this machine and with no JVM."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from mtm.api.run import Run, open_run
from mtm.api.tables import posts_table
from mtm.api.temporary import temporary_folder
from mtm.commands.train import train
from mtm.config import flatten, resolve_config
from mtm.errors import UserError
from mtm.progress import job_bar


def fit(
    posts: Any,
    topics: int | Literal["auto"] | None = None,
    dictionaries: str | Sequence[str] | None = None,
    output: str | os.PathLike[str] | None = None,
    *,
    sweeps: int | None = None,
    seed: int | None = None,
    model: str | None = None,
    languages: str | Sequence[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    text_column: str | None = None,
    lang_column: str | None = None,
) -> Run:
    """Do what `mtm train` does, on a list of strings or a pandas, Polars or Arrow table.

    Each of `dictionaries` is `auto` or `en-es=PATH`. `settings` takes any other key of the configuration.
    With no `output`, the run folder is a temporary one that lasts as long as the process.
    """
    if isinstance(dictionaries, Mapping):
        raise UserError('give the dictionaries as a list, as in ["en-es=words.tsv"]')
    given = {"topics": topics, "dictionaries": dictionaries, "output": output, "sweeps": sweeps, "seed": seed}
    given |= {"model": model, "languages": languages}
    given |= {"input.text_column": text_column, "input.lang_column": lang_column}
    layers = settings or {}, {key: value for key, value in given.items() if value is not None}
    config = resolve_config(*({key: _without_paths(value) for key, value in flatten(layer)} for layer in layers))
    table = posts_table(posts, config.input)
    folder = config.output or temporary_folder()
    with job_bar():
        train(config.model_copy(update={"output": folder}), overwrite, frame=table, engine="local")
    return open_run(folder)


def _without_paths(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_without_paths, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value
