"""`policy-engine check`: exit 0 if the gate is open, 1 if it is closed."""

import argparse
import io
import sys
from contextlib import nullcontext
from importlib import import_module

from ...api.discovery import load_for
from ...runtime.evaluation.state import Evaluation, Watcher
from ...runtime.grading.summary import evaluate
from ...runtime.grading.verdict import Verdict
from .. import options

FORMATS = ("text", "json", "sarif", "junit", "github", "markdown", "html")


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_gate_options(parser)
    add = parser.add_argument
    add("--format", choices=FORMATS, default="text", help="default: text")
    add("--no-cache", action="store_true", help="compile the policy afresh, and keep nothing")
    add("--profile", action="store_true", help="show the time of each input and rule on standard error")


def run(arguments: argparse.Namespace) -> int:
    shows_progress = options.is_terminal(sys.stderr)
    if arguments.profile or shows_progress:
        from ..watching import Progress, Stopwatch

        stopwatch = Stopwatch()
        with Progress(stopwatch) if shows_progress else nullcontext():
            verdict, evaluation = _judge(arguments, stopwatch)
            stopwatch.begin("engine", "locating findings and writing the verdict")
            output = _render(verdict, evaluation, arguments.format)
        if arguments.profile:
            print(stopwatch.table(), file=sys.stderr)
    else:
        verdict, evaluation = _judge(arguments, None)
        output = _render(verdict, evaluation, arguments.format)
    if arguments.format != "text" and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    print(output)
    return 0 if verdict.open else 1


def _judge(arguments: argparse.Namespace, watcher: Watcher | None) -> tuple[Verdict, Evaluation]:
    if watcher is not None:
        watcher.begin("engine", "loading the policy")
    policy = load_for(arguments.root, arguments.policy, arguments.policy_ref, cache=not arguments.no_cache)
    if watcher is not None:
        watcher.end()
    evaluation, gate = options.evaluation_of(arguments, policy)
    evaluation.request.watcher = watcher
    return evaluate(evaluation, gate), evaluation


def _render(verdict: Verdict, evaluation: Evaluation, format: str) -> str:
    if format == "text":
        from ...reports import text as text_report

        return text_report.render(verdict, colour=options.wants_colour())
    if format == "json":
        from ...reports import json as json_report

        return json_report.render(verdict)
    from ...reports.report import Report

    output: str = import_module("...reports." + format.replace("html", "html.page"), __package__).render(
        Report(verdict, evaluation)
    )
    return output
