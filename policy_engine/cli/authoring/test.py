"""`policy-engine test`: exit 1 if a test fails, if a policy has none, or if a score is under `--fail-under`."""

import argparse
import math
import sys
from collections.abc import Iterator

from ...authoring.entries import entry_of
from ...authoring.testing.coverage import Score, coverage_of
from ...authoring.testing.expectations import TestResult, run_tests
from ...authoring.testing.mutation import mutation_score
from ...authoring.testing.probing import Probes
from ...compiler.pipeline import analyse_file
from ...model.diagnostics import wrong_call
from ...reports.text import MOST_FINDINGS_SHOWN, Painter
from .. import options
from ..watching import progress_bar


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_policy_paths(parser)
    add = parser.add_argument
    add("--coverage", action="store_true", help="list the conditions that were not seen both true and false")
    add("--mutate", action="store_true", help="weaken the policy step by step, and list what no test catches")
    add("--fail-under", type=float, metavar="PERCENT", help="exit 1 if either score is lower")


def run(arguments: argparse.Namespace) -> int:
    least = arguments.fail_under
    if least is not None and not ((arguments.coverage or arguments.mutate) and 0 <= least <= 100):
        raise wrong_call("usage", "`--fail-under` takes 0 to 100, and needs `--coverage` or `--mutate`")
    paint, results, has_failed = Painter(options.wants_colour()), [], False
    for policy in dict.fromkeys(map(entry_of, options.policies_in(arguments.paths))):
        analysis = analyse_file(policy, with_tests=True)
        probes = Probes(analysis) if arguments.coverage or arguments.mutate else None
        own = probes.results if probes else run_tests(analysis.plan())
        results += own
        failures = [result for result in own if result.misses]
        for failure in failures:
            print(*_lines(failure, paint), sep="\n", end="\n\n")
        if not own:
            print(paint(f"{policy} has no tests", "failed"))
        has_failed |= bool(failures) or not own
        if probes and own and arguments.coverage:
            has_failed |= _show(coverage_of(probes), policy, "conditions seen both true and false", least, paint)
        if probes and own and arguments.mutate and not failures:
            with progress_bar("mutants", options.is_terminal(sys.stderr)) as advance:
                score = mutation_score(probes, advance)
            has_failed |= _show(score, policy, "mutants caught", least, paint)
    failed = sum(bool(result.misses) for result in results)
    print(f"{len(results) - failed} passed, {failed} failed")
    return int(has_failed)


def _show(score: Score, policy: str, what: str, least: float | None, paint: Painter) -> bool:
    for gap in sorted(score.gaps, key=lambda each: (each.file, each.line, each.column)):
        print(gap, end="\n\n")
    is_under = least is not None and score.percent < least
    # Rounded down, so that a score under the bar never shows as meeting it.
    figures = f"{score.total - len(score.gaps)} of {score.total} {what} ({math.floor(score.percent * 10) / 10:g}%)"
    print(paint(f"{policy}: {figures}" + (f", under {least:g}%" if is_under else ""), "failed" if is_under else None))
    return is_under


def _lines(failure: TestResult, paint: Painter) -> Iterator[str]:
    yield f"{paint('failed', 'failed')}  {paint(failure.title, 'strong')}"
    for miss in failure.misses:
        yield paint(f"  {failure.file}:{miss.line}: {miss.message}")
        for finding in list(dict.fromkeys(miss.findings))[:MOST_FINDINGS_SHOWN]:
            place = f"{finding.policy_file}:{finding.policy_line}"
            yield paint(f"    {finding.grade} [{finding.code}] {finding.message} ({place})", "faint")
