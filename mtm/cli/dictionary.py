"""`mtm dictionary`: its flags and what it prints."""

import argparse
import json

from mtm.cli import flags
from mtm.errors import UserError
from mtm.start_up import loading_libraries


def add_flags(parser: flags.Parser) -> None:
    flags.add_input_flags(parser)
    flags.add_languages_flag(parser, "two or more; the first is paired with each of the others")
    flags.add_dictionary_flag(parser, "write only the pairs that add to this one; may be repeated")
    flags.add_phrases_flag(parser)
    flags.add_folder_flags(parser, "the file to write", "FILE.tsv")


def dictionary(args: argparse.Namespace) -> None:
    config = flags.config_from(args)
    if len(config.languages) < 2:
        raise UserError("mtm dictionary needs two languages or more, as in --languages en,zh")
    with loading_libraries():
        from mtm.commands.dictionary import write_dictionaries

    # A configuration file's output is the nightly run's.
    config = config.model_copy(update={"output": flags.given_settings(args).get("output")})
    for row in write_dictionaries(config, flags.languages_in_order(args)[0], args.overwrite, args.master, args.engine):
        print(json.dumps(row))
