"""`policy-engine revoke`."""

import argparse

from ... import Ledger
from .. import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="the record's id, or its start as `log` shows it")
    options.add_key(parser)
    options.add_root(parser, positional=False)


def run(arguments: argparse.Namespace) -> int:
    record = Ledger(options.root_of(arguments), key=options.key_of(arguments)).revoke(arguments.id)
    options.say(f"recorded {record}; `policy-engine sync` shares it")
    return 0
