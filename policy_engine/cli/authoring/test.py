"""`policy-engine test`: exit 1 if a test fails, if a policy has none, or if a score is under `--fail-under`."""

import argparse
import sys

from ... import run_tests
from .. import options
from ..watching import progress_bar


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_policy_paths(parser)
    add = parser.add_argument
    add("--coverage", action="store_true", help="list the conditions that were not seen both true and false")
    add("--mutate", action="store_true", help="weaken the policy step by step, and list what no test catches")
    add("--fail-under", type=float, metavar="PERCENT", help="exit 1 if either score is lower")


def run(arguments: argparse.Namespace) -> int:
    with progress_bar("mutants", arguments.mutate and options.is_terminal(sys.stderr)) as advance:
        results = run_tests(
            arguments.paths,
            coverage=arguments.coverage,
            mutate=arguments.mutate,
            fail_under=arguments.fail_under,
            on_mutant=advance,
        )
    print(results.render(colour=options.wants_colour()))
    return 0 if results else 1
