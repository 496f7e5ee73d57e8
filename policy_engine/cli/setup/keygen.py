"""`policy-engine keygen`."""

import argparse
import os

from ...ledger.enrolling import enrolling
from ...ledger.keys import fingerprint, generate_key, public_key_in
from ...ledger.trust import SIGNABLE, TRUST, Signer
from ...ledger.writer import git_email
from ...model.diagnostics import wrong_call
from ...project.files import Project
from ...system import storage
from ..evidence import signing


def configure(parser: argparse.ArgumentParser) -> None:
    add, text = parser.add_argument, signing.some_text
    add("name", type=text, metavar="NAME", help="the signer's name, which records will show")
    add("--role", type=text, action="append", required=True, help="`ci` signs runs, and `human` everything")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--out", metavar="FILE", help="write a new private key here, outside the project")
    source.add_argument("--public-key", metavar="FILE", help="trust an existing OpenSSH Ed25519 key: its `.pub` file")
    add("--email", type=text, action="append", default=[], help="an address that the signer commits under")
    add("--may-sign", choices=SIGNABLE, action="append", default=[], help="what a new role may sign")
    signing.add_root_option(parser)


def run(arguments: argparse.Namespace) -> int:
    with signing.explained():
        project = signing.project_at(arguments.root)
        signer = _make_key(project, arguments) if arguments.out is not None else _adopt_key(project, arguments)
    about = ", ".join((*signer.roles, *signer.emails, fingerprint(signer.key)))
    signing.say(f"added {signer.name} to {TRUST} ({about})")
    if arguments.out is not None:
        signing.say(f"wrote the private key to {arguments.out}; keep it where no agent can read it")
    return 0


def _make_key(project: Project, arguments: argparse.Namespace) -> Signer:
    location = os.path.abspath(arguments.out)
    if signing.is_in_work_tree(project, location):
        help = "a key that an agent can read attests nothing: choose a place outside it"
        raise wrong_call("usage", f"`{arguments.out}` is inside the project", help)
    if os.path.lexists(location):
        raise wrong_call("usage", f"`{arguments.out}` exists already", "choose another name; nothing is overwritten")
    key = generate_key()
    own_email = None if arguments.email or set(arguments.role) == {"ci"} else git_email(project)
    signer = _signer(arguments, key.public, [own_email] if own_email else arguments.email)
    with enrolling(project, signer, arguments.may_sign), storage.reporting(arguments.out):
        os.makedirs(os.path.dirname(location), mode=0o700, exist_ok=True)
        storage.create(location, key.private_text(), 0o600)
    return signer


def _adopt_key(project: Project, arguments: argparse.Namespace) -> Signer:
    key = public_key_in(signing.read_key_file(arguments.public_key).decode("utf-8-sig", "replace").strip())
    if key is None:
        help = "give a `.pub` file of one line that starts with `ssh-ed25519`"
        raise wrong_call("bad-key", f"`{arguments.public_key}` is not an OpenSSH Ed25519 public key", help)
    signer = _signer(arguments, key, arguments.email)
    with enrolling(project, signer, arguments.may_sign):
        return signer


def _signer(arguments: argparse.Namespace, key: str, emails: list[str]) -> Signer:
    return Signer(arguments.name, key, tuple(arguments.role), tuple(emails))
