"""Prints what a program may rely on. Run with a release on the path, it writes that release's file."""

import inspect
import json

import mtm
from mtm.cli.main import build_parser
from mtm.config import Config, flatten
from mtm.runs.schemas import TABLES


def interface():
    """Each part as a list of names, so that a later release must have a superset."""
    [commands] = build_parser()._subparsers._group_actions
    found = {f"mtm {name}": sorted(parser._option_string_actions) for name, parser in commands.choices.items()}
    found["settings"] = [key for key, _ in flatten(Config().model_dump())]
    found |= {f"{name}/": [f"{field.name}: {field.type}" for field in schema] for name, schema in TABLES.items()}
    found["mtm"] = list(mtm.__all__)
    for name in ("Run", "TopicEstimator", "TopicModel"):
        kind = getattr(mtm, name)
        own = (vars(base) for base in kind.__mro__ if base.__module__.startswith("mtm."))
        found[name] = sorted({member for members in own for member in members if not member.startswith("_")})
    for function in (mtm.open_run, mtm.Run.score, mtm.Run.search, mtm.Run.table, mtm.TopicModel.fromRun):
        found[f"{function.__qualname__}()"] = _arguments(function)
    return found | {"TopicEstimator()": _arguments(mtm.TopicEstimator)}


def _arguments(function):
    plain = (
        argument.replace(annotation=argument.empty) for argument in inspect.signature(function).parameters.values()
    )
    return [f"{'keyword' if own.kind >= own.KEYWORD_ONLY else place}: {own}" for place, own in enumerate(plain)]


if __name__ == "__main__":
    print("{\n" + ",\n".join(f"{json.dumps(part)}: {json.dumps(names)}" for part, names in interface().items()) + "\n}")
