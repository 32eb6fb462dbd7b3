"""`mtm COMMAND FLAGS`. Heavy libraries are imported by the commands that need them, so mistakes show at once."""

import argparse
import io
import json
import logging
import os
import re
import signal
import sys
import tempfile
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

from mtm.cli import evaluate, flags
from mtm.config import Config, flatten
from mtm.errors import UserError

USER_ERROR, INTERRUPTED = 2, 130
_DEMO = Path(__file__).parents[1] / "demo"


def main(argv: Sequence[str] | None = None) -> int:
    _set_up_streams()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a stopped job cleans up
    try:
        args = build_parser().parse_args(argv)
        args.action(args)
    except KeyboardInterrupt:
        print("mtm: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:  # the reader of standard output, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        # Spark hands back a task's exception as text.
        in_task = re.search(r"^mtm\.errors\.UserError: (.*)", str(error), re.MULTILINE)
        if not (in_task or isinstance(error, UserError)):
            raise
        print("mtm: error:", " ".join(str(in_task[1] if in_task else error).splitlines()), file=sys.stderr)
        return USER_ERROR
    return 0


def build_parser() -> flags.Parser:
    parser = flags.Parser(prog="mtm", description="Find the topics that posts in several languages share.")
    parser.add_argument("--version", action="version", version=f"mtm {version('mtm')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, about: str, action: Callable[..., None], *groups: Callable[..., None]) -> flags.Parser:
        sub = commands.add_parser(name, help=about, description=about)
        sub.set_defaults(action=action)
        for add_flags in groups:
            add_flags(sub)
        return sub

    job = (flags.add_input_flags, flags.add_output_flags)
    fitting = (*job, flags.add_corpus_flags, flags.add_sampling_flags, flags.add_tokens_flag)
    command("train", "find topics, and write a run folder", _train, *fitting)
    infer = command("infer", "score posts with a run's topics", _infer, *job, flags.add_tokens_flag)
    infer.add_argument("--run", required=True, help="the output of mtm train")
    command("link", "link similar documents across languages", _link, *job, flags.add_corpus_flags)
    reading = (flags.add_input_flags, flags.add_languages_flag)
    preview = command("preview", "show how posts are read and split into words, without Spark", _preview, *reading)
    preview.add_argument("--all", action="store_true", help="every post, not only the first few")
    command("evaluate", "measure a run's topics, without Spark", evaluate.evaluate, evaluate.add_flags)
    command("demo", "train on a small model-written sample", _demo, *fitting)
    return parser


def _set_up_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    log, handler = logging.getLogger("mtm"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)


def _train_and_show(config: Config, args: argparse.Namespace) -> None:
    from mtm.cli.topics import format_topics
    from mtm.commands.train import train
    from mtm.runs.run import Run

    train(config, args.overwrite, args.master)
    assert config.output
    logging.getLogger("mtm").info("the run is in %s", config.output)
    print(format_topics(Run.open(config.output)))


def _train(args: argparse.Namespace) -> None:
    _train_and_show(flags.config_from(args), args)


def _demo(args: argparse.Namespace) -> None:
    sample = {"inputs": [str(_DEMO / "posts.csv")], "dictionaries": [f"en-es={_DEMO / 'en-es.tsv'}"], "topics": 6}
    config = flags.config_from(args, sample)
    _train_and_show(config.model_copy(update={"output": config.output or tempfile.mkdtemp(prefix="mtm-demo-")}), args)


def _infer(args: argparse.Namespace) -> None:
    from mtm.commands.infer import check_settable, infer
    from mtm.runs.run import Run

    run = Run.open(args.run)
    # Whether texts are written, and how posts form documents, carry over from the run unless they are set again.
    trained = dict(flatten(run.manifest["config"]))
    inherited = {key: value for key, value in trained.items() if key == "tables.text" or key.startswith("documents.")}
    check_settable(list(flags.given_settings(args)))
    config = flags.config_from(args, inherited)
    print(json.dumps(infer(run, config, args.overwrite, args.master)))


def _link(args: argparse.Namespace) -> None:
    from mtm.commands.link import link

    print(json.dumps(link(flags.config_from(args), args.overwrite, args.master)))


def _preview(args: argparse.Namespace) -> None:
    from mtm.cli.preview import preview
    from mtm.text.analyzer import Analyzer
    from mtm.text.profile import LanguageProfile

    config = flags.config_from(args)
    if not config.inputs:
        raise UserError("mtm preview needs --input")
    profile = LanguageProfile(config.languages, restricted=bool(config.languages))
    preview(config.inputs, config.input, lambda: Analyzer(config.text, config.language, profile), args.all)
