"""`policy-engine log`."""

import argparse

from ... import Ledger
from .. import options


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--kind", choices=Ledger.KINDS, action="append", default=[], help="show only these")
    add("--current", action="store_true", help="leave out what is stale, expired or revoked")
    add("--format", choices=("text", "json", "bundle"), default="text")
    options.add_root(parser)
    options.add_policy_options(parser)


def run(arguments: argparse.Namespace) -> int:
    log = options.ledger_of(arguments).log(arguments.kind, current=arguments.current)
    print(log.render(arguments.format, colour=options.wants_colour()))
    return 0
