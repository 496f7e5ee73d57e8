"""`policy-engine approve`."""

import argparse

from .. import options


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--file", metavar="PATH", help="approve this file's part of the change alone")
    add("--note", metavar="TEXT", help="a remark to keep with the approval")
    options.add_key(parser)
    options.add_policy_options(parser)
    options.add_root(parser)


def run(arguments: argparse.Namespace) -> int:
    ledger = options.ledger_of(arguments)
    options.say(f"recorded {ledger.approve(file=arguments.file, note=arguments.note)}")
    return 0
