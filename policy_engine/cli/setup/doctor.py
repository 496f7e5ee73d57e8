"""`policy-engine doctor`: exit 1 if something is broken or unsafe."""

import argparse

from ... import doctor
from .. import options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_root(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(arguments: argparse.Namespace) -> int:
    checkup = doctor(options.root_of(arguments))
    print(checkup.render(arguments.format, colour=options.wants_colour()))
    return int(any(advice.severity == "error" for advice in checkup))
