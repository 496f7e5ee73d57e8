"""`policy-engine explain`: exits as `check` does."""

import argparse

from .. import options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_gate_options(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(arguments: argparse.Namespace) -> int:
    policy = options.policy_of(arguments)
    setting = options.setting_of(arguments, policy)
    explanation = policy.explain(options.gate_of(arguments), attested=arguments.attested, **setting)
    print(explanation.render(arguments.format, colour=options.wants_colour()))
    return 0 if explanation else 1
