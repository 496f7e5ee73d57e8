"""`policy-engine query`: exit 1 if the expression cannot be computed."""

import argparse

from ... import QueryFailed, printable_json
from .. import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("expression", metavar="EXPR", help="may use the policy's inputs, values and functions")
    options.add_project_options(parser)


def run(arguments: argparse.Namespace) -> int:
    policy = options.policy_of(arguments)
    try:
        print(printable_json(policy.query(arguments.expression, **options.setting_of(arguments, policy))))
    except QueryFailed as failure:
        for finding in failure.findings:
            place = "".join(f"{part}:" for part in (finding.file, finding.line) if part is not None)
            options.say(f"{place} {finding.grade}[{finding.code}]: {finding.message}".lstrip())
        return 1
    return 0
