"""What the commands that write or read the ledger share."""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ...api.discovery import require_directory
from ...git.repository import find_repository
from ...ledger.entries import Entry
from ...ledger.folder import FOLDER
from ...ledger.keys import KEY_VARIABLE, SigningKey, parse_private_key
from ...ledger.records import SIGNALLED
from ...ledger.trust import Trust, read_trust
from ...ledger.writer import as_text
from ...model.diagnostics import Diagnostic, PolicyError, wrong_call
from ...model.errors import EvaluationError, InputInvalid, InputMissing
from ...model.wording import printable
from ...project.files import Project
from ...project.paths import normalise

_MAX_KEY_BYTES = 64 * 1024


def add_root_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--root", default=".", metavar="DIR", help="the project root (default: .)")


def add_key_option(parser: argparse.ArgumentParser) -> None:
    help = f"sign with this OpenSSH Ed25519 key (default: the key's text in ${KEY_VARIABLE}, if any)"
    parser.add_argument("--key", metavar="FILE", help=help)


def some_text(word: str) -> str:
    """An argparse type."""
    if not word.strip():
        raise argparse.ArgumentTypeError("it cannot be blank")
    return as_text(word)


@contextmanager
def explained(code: str = "ledger") -> Iterator[None]:
    """What a check would report as a finding stops a command that writes."""
    try:
        yield
    except EvaluationError as error:
        place = (error.file, error.line) if error.line or isinstance(error, InputInvalid) else (None, None)
        raise PolicyError([Diagnostic(code, str(error), None, *place)]) from None


def project_at(root: str) -> Project:
    """A call from a subfolder must not start a second ledger there."""
    require_directory(root)
    project = Project(root)
    if not os.path.isdir(os.path.join(root, FOLDER)) and (repository := find_repository(project.root)).prefix:
        help = f"run this in the project root, or give `--root {os.path.relpath(repository.top)}`"
        raise wrong_call("usage", f"`{root}` has no `{FOLDER}` folder, and is not the top of the repository", help)
    return project


def path_in(project: Project, path: str) -> str:
    """Give a path as findings and `file_sha256` spell it. A relative one is taken from the root."""
    if os.path.isabs(path):
        folder, name = os.path.split(path)
        path = os.path.relpath(os.path.join(os.path.realpath(folder), name), project.root)
    return normalise(path)


def is_in_work_tree(project: Project, path: str) -> bool:
    try:
        top = find_repository(project.root).top
    except InputMissing:
        top = project.root
    return os.path.commonpath([top, os.path.realpath(path)]) == top


def key_of(arguments: argparse.Namespace, project: Project) -> SigningKey | None:
    if arguments.key is not None:
        source, text = f"`{arguments.key}`", read_key_file(arguments.key)
        if is_in_work_tree(project, arguments.key):
            warn(f"{source} is inside the project, and a key that an agent can read attests nothing")
    else:
        source, text = f"${KEY_VARIABLE}", os.fsencode(os.environ.get(KEY_VARIABLE, ""))
        if not text.strip():
            if KEY_VARIABLE in os.environ:
                warn(f"{source} is empty, so nothing is signed")
            return None
    try:
        return parse_private_key(text, lambda: _ask_passphrase(source))
    except InputInvalid as fault:
        is_path = arguments.key is None and os.path.isfile(text)
        help = "the variable holds a key's text; name a file with `--key`" if is_path else None
        raise wrong_call("bad-key", f"cannot sign with {source}: {fault}", help) from None


def read_key_file(path: str) -> bytes:
    """It may be a pipe, as from a password manager."""
    try:
        with open(path, "rb") as stream:
            return stream.read(_MAX_KEY_BYTES)
    except OSError as error:
        # The argument may be the key itself, given by mistake.
        name = "the file that `--key` names" if "PRIVATE KEY" in path else f"`{path}`"
        raise wrong_call("bad-key", f"cannot read {name}: {error.strerror}") from None


def trust_for(project: Project, key: SigningKey | None) -> Trust:
    """An unsigned record does not depend on the trust file."""
    return read_trust(project) if key else Trust((), {})


def acknowledge(what: str, entry: Entry, trust: Trust) -> None:
    say(f"recorded {entry.id[:12]}: {what} ({standing(entry, trust)})")


def standing(entry: Entry, trust: Trust) -> str:
    key = entry.body.get("key")
    if key is None:
        return "unsigned"
    signer, objection = trust.signer_of(key), trust.objection(key, entry.body["kind"])
    return f"signed by {signer.name}" if signer and not objection else f"signed, but unattested: {objection}"


def ending(outcome: str, exit_code: int) -> str:
    return {
        "exited": f"failed with exit code {exit_code}" if exit_code else "passed",
        "timeout": "timed out",
        "signal": f"was ended by signal {exit_code - SIGNALLED}",
        "tree-changed": "is no pass, since the tree changed while it ran",
        "manual": "was checked by hand",
    }[outcome]


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def warn(text: str) -> None:
    say(f"warning: {text}")


def _ask_passphrase(source: str) -> bytes:
    from getpass import getpass

    if not os.isatty(0):
        raise InputInvalid("it has a passphrase, and there is no terminal to ask for it")
    try:
        return getpass(printable(f"Passphrase for {source}: ")).encode()
    except EOFError:
        return b""
