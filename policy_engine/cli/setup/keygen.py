"""`policy-engine keygen`."""

import argparse

from ... import Ledger, add_signer
from .. import options


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME", help="the signer's name, which records will show")
    add("--role", action="append", required=True, help="`ci` signs runs, and `human` everything")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--out", metavar="FILE", help="write a new private key here, outside the project")
    source.add_argument("--public-key", metavar="FILE", help="trust an existing OpenSSH Ed25519 key: its `.pub` file")
    add("--email", action="append", default=[], help="an address that the signer commits under")
    add("--may-sign", choices=Ledger.SIGNABLE, action="append", default=[], help="what a new role may sign")
    options.add_root(parser, positional=False)


def run(arguments: argparse.Namespace) -> int:
    signer = add_signer(
        arguments.name,
        arguments.role,
        options.root_of(arguments),
        out=arguments.out,
        public_key=arguments.public_key,
        emails=arguments.email,
        may_sign=arguments.may_sign,
    )
    options.say(f"added {signer} to .policy/trust.yaml")
    if arguments.out is not None:
        options.say(f"wrote the private key to {arguments.out}; keep it where no agent can read it")
    return 0
