"""The files that hold settings: `--config`, and `text.stop_words_file`."""

import tomllib
from pathlib import Path
from typing import Any

from mtm.config.text import TextSettings
from mtm.errors import UserError, reading
from mtm.storage import Location


def read_toml(location: str | Path) -> dict[str, Any]:
    try:
        with reading(f"the configuration {location}", "check the path"):
            return tomllib.loads(Location.of(location).read_bytes().decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise UserError(f"{location} is not UTF-8: save it as UTF-8 text") from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{location} is not valid TOML: {error}") from None


def inline_stop_words(text: TextSettings) -> TextSettings:
    """The same settings with the file's words inlined, so that executors and `infer` need no file."""
    if text.stop_words_file is None:
        return text
    try:
        with reading(text.stop_words_file, "check the path in text.stop_words_file"):
            lines = Location.of(text.stop_words_file).read_bytes().decode("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise UserError(f"{text.stop_words_file} is not UTF-8; save the stop words as UTF-8 text") from error
    words = tuple(line.strip() for line in lines if line.strip() and not line.startswith("# "))
    return text.model_copy(update={"extra_stop_words": text.extra_stop_words + words, "stop_words_file": None})
