"""Signing keys, and adding their holders to the trust file."""

import os
from collections.abc import Callable, Sequence

from ...ledger.signing.enrolling import enrolling
from ...ledger.signing.keys import SigningKey, generate_key, parse_private_key, public_key_in
from ...ledger.signing.trust import SIGNABLE, TRUST, Signer, read_trust
from ...model.diagnostics import PolicyError, warn, wrong_call
from ...model.errors import InputInvalid
from ...project.files import Project
from ...system import storage
from ...system.installation import KEY_VARIABLE
from ..arguments import Root
from .projects import explained, is_in_work_tree, project_at, some_text

_MAX_KEY_BYTES = 64 * 1024


class Key:
    """An OpenSSH Ed25519 private key, in a file or else as text in $POLICY_ENGINE_KEY. It is read when it is needed.

    `passphrase` is called, with the key's name, if the key has one. Wherever a Key is taken, a path will do too.
    """

    def __init__(self, file: Root | None = None, *, passphrase: Callable[[str], str | None] = lambda _: None) -> None:
        self.file = None if file is None else os.fspath(file)
        self.passphrase = passphrase


def signing_key(key: Key | Root | None, project: Project) -> SigningKey | None:
    if key is None:
        return None
    key = key if isinstance(key, Key) else Key(key)
    if key.file is not None:
        source, text = f"`{key.file}`", _read_key_file(key.file)
        if is_in_work_tree(project, key.file):
            warn(f"{source} is inside the project, and a key that an agent can read attests nothing")
    else:
        source, text = f"${KEY_VARIABLE}", os.fsencode(os.environ.get(KEY_VARIABLE, ""))
        if not text.strip():
            if KEY_VARIABLE in os.environ:
                warn(f"{source} is empty, so nothing is signed")
            return None
    try:
        return parse_private_key(text, lambda: _passphrase(key, source))
    except InputInvalid as fault:
        is_path = key.file is None and os.path.isfile(text)
        help = "the variable holds a key's text; name a file with `--key`" if is_path else None
        raise wrong_call("bad-key", f"cannot sign with {source}: {fault}", help) from None


def put_out_of_reach(*, is_signing: bool) -> None:
    """Keep any key from the commands that are about to be started, or refuse to start them."""
    from ...system import secrets

    if secret := os.environ.get(KEY_VARIABLE, "").strip():
        secrets.blank_variables(secret)
        if secrets.is_held_above(secret):
            message = (
                f"the shell or job that started this holds ${KEY_VARIABLE}, where the project's code could read it"
            )
            help = "run the checks in a job with no key (`ci run`), and sign them in another (`ci judge`)"
            raise wrong_call("bad-key", message, help)
    if secret or is_signing:
        secrets.hide_memory()


def add_signer(
    name: str,
    roles: Sequence[str],
    root: Root = ".",
    *,
    out: Root | None = None,
    public_key: Root | None = None,
    emails: Sequence[str] = (),
    may_sign: Sequence[str] = (),
) -> Signer:
    """Add a signer to the trust file, with a new key that is written to `out`, or with the `.pub` file `public_key`.

    `emails` are the addresses that they commit under, and `may_sign` is the kinds of record that a new role may sign.
    """
    if isinstance(roles, str) or isinstance(emails, str) or (out is None) == (public_key is None):
        raise wrong_call("usage", "give lists of `roles` and `emails`, and either `out` or `public_key`")
    for kind in (kind for kind in may_sign if kind not in SIGNABLE):
        raise PolicyError.unknown("kind", kind, SIGNABLE, "usage")
    own_roles = tuple(some_text(role, "a role") for role in roles)
    signer = Signer(some_text(name, "a name"), "", own_roles, tuple(some_text(each, "an address") for each in emails))
    with explained():
        project = project_at(root)
        if out is not None:
            signer = _with_new_key(project, signer, os.fspath(out), may_sign)
        else:
            with enrolling(project, signer := signer._replace(key=_public_key(os.fspath(public_key or ""))), may_sign):
                pass
        trust = read_trust(project)
        approvers = [each for each in trust.signers if trust.roles_for(each.key, "approval")]
        if (
            len(approvers) == 2
            and approvers[1].key == signer.key
            and set(approvers[0].emails) & set(approvers[1].emails)
        ):
            warn(f"two keys count as two people, and neither may approve their own change; alone, keep one in {TRUST}")
        if not signer.emails and trust.roles_for(signer.key, "approval"):
            warn(
                f"add the addresses that {signer.name} commits under to {TRUST}, to tell their own changes from others'"
            )
    return signer


def _with_new_key(project: Project, signer: Signer, out: str, may_sign: Sequence[str]) -> Signer:
    location = os.path.abspath(out)
    if is_in_work_tree(project, location):
        help = "a key that an agent can read attests nothing: choose a place outside it"
        raise wrong_call("usage", f"`{out}` is inside the project", help)
    if os.path.lexists(location):
        raise wrong_call("usage", f"`{out}` exists already", "choose another name; nothing is overwritten")
    key = generate_key()
    signer = signer._replace(key=key.public)
    with enrolling(project, signer, may_sign), storage.reporting(out):
        os.makedirs(os.path.dirname(location), mode=0o700, exist_ok=True)
        storage.create(location, key.private_text(), 0o600)
    return signer


def _public_key(file: str) -> str:
    key = public_key_in(_read_key_file(file).decode("utf-8-sig", "replace").strip())
    if key is None:
        help = "give a `.pub` file of one line that starts with `ssh-ed25519`"
        raise wrong_call("bad-key", f"`{file}` is not an OpenSSH Ed25519 public key", help)
    return key


def _passphrase(key: Key, source: str) -> bytes:
    if (phrase := key.passphrase(source)) is None:
        raise InputInvalid("it has a passphrase, and there is no terminal to ask for it")
    return phrase.encode()


def _read_key_file(path: str) -> bytes:
    """It may be a pipe, as from a password manager."""
    try:
        with open(path, "rb") as stream:
            return stream.read(_MAX_KEY_BYTES)
    except OSError as error:
        # The argument may be the key itself, given by mistake.
        name = "the file that `--key` names" if "PRIVATE KEY" in path else f"`{path}`"
        raise wrong_call("bad-key", f"cannot read {name}: {error.strerror}") from None
