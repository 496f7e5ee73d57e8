"""`policy-engine graph`: exit 1 if a lineage cannot be read."""

import argparse

from ... import EvaluationError
from .. import options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_gate_options(parser)
    subject = parser.add_mutually_exclusive_group()
    subject.add_argument("--machine", metavar="NAME", help="draw this machine's states and exits")
    subject.add_argument("--lineage", metavar="NAME", help="draw this lineage's records")
    parser.add_argument("--format", choices=("mermaid", "dot", "json"), default="mermaid")


def run(arguments: argparse.Namespace) -> int:
    policy = options.policy_of(arguments)
    try:
        drawing = policy.graph(
            options.gate_of(arguments),
            options.given_root(arguments),
            attested=arguments.attested,
            machine=arguments.machine,
            lineage=arguments.lineage,
            **options.setting_of(arguments, policy),
        )
    except EvaluationError as error:
        options.say(f"cannot draw `{arguments.lineage}`: {error}")
        return 1
    print(drawing.render(arguments.format))
    return 0
