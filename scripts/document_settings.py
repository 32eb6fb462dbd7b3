"""Rewrite the tables of docs/configuration.md from the settings' own types and docstrings."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from mtm.config import Config, flatten, resolve_config
from mtm.config.section import Section

PAGE = Path(__file__).parents[1] / "docs" / "configuration.md"
MARK = "<!-- scripts/document_settings.py writes the rest of this page. -->"


def _shown(value: Any) -> str:
    return "unset" if value is None else f"`{json.dumps(value)}`"


def _choices(annotation: Any) -> Iterator[str]:
    for part in get_args(annotation):
        yield from [f"`{part}`"] if get_origin(annotation) is Literal else _choices(part)


def _table(section: type[Section], prefix: str) -> Iterator[str]:
    default_model = dict(flatten(resolve_config().model_dump()))
    yield from (f"\n## {prefix.rstrip('.') or 'Keys'}\n", f"{section.__doc__}\n")
    yield from ("| key | default | meaning |", "| --- | --- | --- |")
    for name, field in section.model_fields.items():
        if not isinstance(field.default, Section):
            default, used = _shown(field.default), default_model[prefix + name]
            default += f" (`{Config().model}`: {_shown(used)})" if used != field.default else ""
            choices = ", ".join(_choices(field.annotation))
            meaning = " ".join(str(field.description).split()) + (
                f" Values: {choices}." if choices and name != "topics" else ""
            )
            yield f"| `{prefix}{name}` | {default} | {meaning} |"


def page() -> str:
    lines = [PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK, *_table(Config, "")]
    for name, field in Config.model_fields.items():
        if isinstance(field.default, Section):
            lines += _table(type(field.default), f"{name}.")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
