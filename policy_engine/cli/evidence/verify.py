"""`policy-engine verify`: exit 1 unless the seal holds for the project as it is now."""

import argparse
import os

from .. import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("seal", nargs="?", metavar="SEAL|DIR", help="default: .policy/seals/GATE.json")
    options.add_gate(parser, "the gate that the seal must be of")
    options.add_root(parser, positional=False)
    options.add_policy_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.seal is not None and os.path.isdir(arguments.seal):
        arguments.dir, arguments.seal = arguments.seal, None
    policy = options.policy_of(arguments)
    params = options.params_of(arguments, policy)
    verification = policy.verify(options.gate_of(arguments), params=params, seal=arguments.seal)
    print(verification)
    return 0 if verification else 1
