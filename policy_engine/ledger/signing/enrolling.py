"""Adding a signer to the trust file, with its comments and layout kept."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ...formats.text import decode
from ...model.errors import EvaluationError, InputInvalid, InputMissing
from ...project.files import Project
from ...system import storage
from ...system.reading import read_regular_file
from ..storage.folder import locked_folder
from .trust import SIGNABLE, TRUST, TRUST_FORMAT, Signer, parse_trust

_USUAL_ROLES = {"ci": ("run",), "human": SIGNABLE}
_EMPTY = f"""# Who may sign what. Review a change to this file as you would a change to the policy.
format: {TRUST_FORMAT}
roles:
  ci: [run]
  human: [{", ".join(SIGNABLE)}]
signers: []
""".encode()


@contextmanager
def enrolling(project: Project, signer: Signer, kinds: Sequence[str]) -> Iterator[None]:
    """Check that a signer can be added, run the block, then add it. `kinds` is what its new roles may sign."""
    with locked_folder(project):
        location = project.resolve(TRUST)
        try:
            content = read_regular_file(location, TRUST)
        except InputMissing:
            content = _EMPTY
        updated = _with_signer(content, signer, _new_roles(parse_trust(content).roles, signer, kinds))
        try:
            parse_trust(updated)
        except InputInvalid as fault:
            raise EvaluationError(f"cannot add `{signer.name}` to {TRUST}: {fault}") from None
        yield
        with storage.reporting(TRUST):
            storage.replace(location, updated)


def _new_roles(known: dict[str, list[str]], signer: Signer, kinds: Sequence[str]) -> dict[str, Sequence[str]]:
    roles = {role: kinds or _USUAL_ROLES.get(role, ()) for role in signer.roles if role not in known}
    for role in (role for role, signable in roles.items() if not signable):
        raise EvaluationError(f"the role `{role}` is not in {TRUST}; say what it may sign, with `--may-sign KIND`")
    if kinds and not roles and any(set(known[role]) != set(kinds) for role in signer.roles):
        raise EvaluationError(f"`--may-sign` is for a new role; to change what a role may sign, edit {TRUST}")
    return roles


def _with_signer(content: bytes, signer: Signer, roles: dict[str, Sequence[str]]) -> bytes:
    from ruamel.yaml import YAML

    yaml = YAML()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width, yaml.preserve_quotes = 4096, True
    document = yaml.load(decode(content, TRUST).replace("\r\n", "\n"))
    entry: dict[str, Any] = {"name": signer.name, "key": signer.key, "roles": _inline(signer.roles)}
    if signer.emails:
        entry["emails"] = _inline(signer.emails)
    document["roles"].update({role: _inline(kinds) for role, kinds in roles.items()})
    document["signers"].fa.set_block_style()
    document["signers"].append(entry)
    text = io.StringIO(newline="\r\n" if b"\r\n" in content else "\n")
    yaml.dump(document, text)
    return text.getvalue().encode()


def _inline(items: Sequence[str]) -> Any:
    from ruamel.yaml.comments import CommentedSeq

    sequence = CommentedSeq(dict.fromkeys(items))
    sequence.fa.set_flow_style()
    return sequence
