"""`policy-engine run`: exits as `check` does."""

import argparse
import time

from ... import Verdict
from .. import options
from .check import show


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_gate_options(parser)
    options.add_key(parser)
    add = parser.add_argument
    add("--format", choices=Verdict.FORMATS, default="text", help="default: text")
    add("--no-cache", action="store_true", help="compile the policy afresh, and keep nothing")
    add("--profile", action="store_true", help="show the time of each step on standard error")


def run(arguments: argparse.Namespace) -> int:
    started = time.perf_counter()

    def progress(line: str) -> None:
        options.say(f"{time.perf_counter() - started:8.2f} s  {line}" if arguments.profile else line)

    policy = options.policy_of(arguments, cache=not arguments.no_cache)
    verdict = policy.run(
        options.gate_of(arguments),
        attested=arguments.attested,
        key=options.key_of(arguments),
        progress=progress,
        **options.setting_of(arguments, policy),
    )
    return show(verdict, arguments.format)
