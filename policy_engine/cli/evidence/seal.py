"""`policy-engine seal`: exit 1, with nothing signed, if the gate is closed."""

import argparse

from .. import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="FILE", help="default: .policy/seals/GATE.json, which git ignores")
    options.add_key(parser)
    options.add_root(parser)
    options.add_policy_options(parser)
    options.add_gate(parser)
    options.add_attested(parser)


def run(arguments: argparse.Namespace) -> int:
    policy = options.policy_of(arguments, cache=False)
    sealing = policy.seal(
        options.gate_of(arguments),
        params=options.params_of(arguments, policy),
        key=options.key_of(arguments),
        attested=arguments.attested,
        out=arguments.out,
    )
    print(sealing.verdict.render(colour=options.wants_colour()), flush=True)
    options.say(str(sealing))
    return 0 if sealing else 1
