"""`policy-engine query`: exit 1 if the expression cannot be computed."""

import argparse
import sys

from ...api.arguments import make_request
from ...api.discovery import analyse_for
from ...compiler.pipeline import QUERY
from ...model.wording import printable
from ...reports.json import inert_json
from ...runtime.evaluation.lazy import LazyEvaluation
from ...runtime.grading.summary import answer
from .. import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("expression", metavar="EXPR", help="may use the policy's inputs, values and functions")
    options.add_project_options(parser)


def run(arguments: argparse.Namespace) -> int:
    plan = analyse_for(arguments.root, arguments.policy, arguments.policy_ref, query=arguments.expression).plan()
    params, inputs = options.params_of(arguments, plan), options.inputs_of(arguments)
    request = make_request(plan, plan.members[QUERY].params, arguments.root, params, inputs, (), arguments.now)
    value, findings = answer(LazyEvaluation(plan, plan.link(), request), QUERY)
    for finding in findings:
        place = "".join(f"{part}:" for part in (finding.file, finding.line) if part is not None)
        print(printable(f"{place} {finding.grade}[{finding.code}]: {finding.message}".lstrip()), file=sys.stderr)
    if not findings:
        print(inert_json(value))
    return 1 if findings else 0
