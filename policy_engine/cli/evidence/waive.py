"""`policy-engine waive`."""

import argparse

from .. import options


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("code", metavar="CODE", help="the code of a finding from a `waivable` check")
    add("--reason", required=True, metavar="TEXT")
    add("--expires", required=True, metavar="WHEN", help="a duration such as `7d`, a date or a time")
    add("--file", metavar="PATH", help="waive the finding only where it points at this file")
    options.add_key(parser)
    options.add_policy_options(parser)
    options.add_root(parser, positional=False)


def run(arguments: argparse.Namespace) -> int:
    ledger = options.ledger_of(arguments)
    record = ledger.waive(arguments.code, reason=arguments.reason, expires=arguments.expires, file=arguments.file)
    options.say(f"recorded {record}")
    return 0
