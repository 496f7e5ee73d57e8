"""`policy-engine fmt`: with `--check`, exit 1 if a file would change. Exit 2 if one cannot be read."""

import argparse
import sys

from ... import format_files
from .. import options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_policy_paths(parser)
    parser.add_argument("--check", action="store_true", help="change nothing, and list the files that would change")


def run(arguments: argparse.Namespace) -> int:
    formatting = format_files(arguments.paths, check=arguments.check, cache=True)
    for error in formatting.errors.values():
        print(error, file=sys.stderr)
    print(formatting)
    return 2 if formatting.errors else int(bool(formatting.changed) and arguments.check)
