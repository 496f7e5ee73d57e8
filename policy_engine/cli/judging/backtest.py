"""`policy-engine backtest`: exit 0, whatever would have closed."""

import argparse
import sys

from .. import options
from ..watching import Stopwatch, clear_line, progress_bar


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_gate_options(parser)
    add = parser.add_argument
    add("--last", type=int, default=50, metavar="N", help="how many commits to judge (default: 50)")
    add("--commit", metavar="REV", help="the newest commit to judge (default: HEAD)")
    add("--run", action="store_true", help="run the old commits' code for the wanted checks, in a temporary clone")
    add("--format", choices=("text", "json"), default="text", help="default: text")
    add("--no-cache", action="store_true", help="compile the policy afresh, and keep nothing")
    add("--profile", action="store_true", help="show the time of each input and rule on standard error")


def run(arguments: argparse.Namespace) -> int:
    policy = options.policy_of(arguments, cache=not arguments.no_cache)
    stopwatch = Stopwatch() if arguments.profile else None
    shows_bar = options.is_terminal(sys.stderr)

    def progress(line: str) -> None:
        if shows_bar:
            clear_line()
        options.say(line)

    with progress_bar("commits", shows_bar) as advance:
        results = policy.backtest(
            options.gate_of(arguments),
            attested=arguments.attested,
            last=arguments.last,
            commit=arguments.commit,
            run=arguments.run,
            on_commit=advance,
            progress=progress,
            watcher=stopwatch,
            **options.setting_of(arguments, policy),
        )
    if stopwatch is not None:
        print(stopwatch.table(), file=sys.stderr)
    print(results.render(arguments.format, colour=options.wants_colour()))
    return 0
