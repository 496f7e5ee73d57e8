"""`policy-engine check`: exit 0 if the gate is open, 1 if it is closed."""

import argparse
import io
import sys
from contextlib import nullcontext

from ... import Verdict, Watcher
from .. import options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_gate_options(parser)
    add = parser.add_argument
    add("--format", choices=Verdict.FORMATS, default="text", help="default: text")
    add("--commit", metavar="REV", help="judge this commit, by its own policy, and not the work tree")
    add("--no-cache", action="store_true", help="compile the policy afresh, and keep nothing")
    add("--profile", action="store_true", help="show the time of each input and rule on standard error")


def run(arguments: argparse.Namespace) -> int:
    shows_progress = options.is_terminal(sys.stderr)
    if not (arguments.profile or shows_progress):
        return show(_judge(arguments, None), arguments.format)
    from ..watching import Progress, Stopwatch

    stopwatch = Stopwatch()
    with Progress(stopwatch) if shows_progress else nullcontext():
        verdict = _judge(arguments, stopwatch)
        stopwatch.begin("engine", "locating findings and writing the verdict")
        output = verdict.render(arguments.format, colour=options.wants_colour())
    if arguments.profile:
        print(stopwatch.table(), file=sys.stderr)
    return show(verdict, arguments.format, output)


def show(verdict: Verdict, format: str, rendered: str | None = None) -> int:
    """Print a verdict, and give its exit code."""
    if format != "text" and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    print(rendered or verdict.render(format, colour=options.wants_colour()))
    return 0 if verdict.open else 1


def _judge(arguments: argparse.Namespace, watcher: Watcher | None) -> Verdict:
    if watcher is not None:
        watcher.begin("engine", "loading the policy")
    if arguments.policy_ref is None:
        arguments.policy_ref = arguments.commit
    policy = options.policy_of(arguments, cache=not arguments.no_cache)
    if watcher is not None:
        watcher.end()
    setting = options.setting_of(arguments, policy)
    gate = options.gate_of(arguments)
    verdict = policy.check(gate, attested=arguments.attested, commit=arguments.commit, watcher=watcher, **setting)
    arguments.verdict = verdict  # so that it lasts until the process ends: freeing a large input is slow
    return verdict
