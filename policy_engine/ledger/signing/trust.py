"""The trust file: who the signers are, and what each role may sign."""

import os
import re
from contextlib import suppress
from typing import Any, NamedTuple

from ...model.errors import EvaluationError, InputInvalid, InputMissing
from ...model.sites import KeyPath
from ...project.documents import LineFinder
from ...project.files import Project
from ...system.installation import SCHEMAS
from ..records import KINDS, REVOCATION
from .keys import fingerprint, public_key_in

TRUST = ".policy/trust.yaml"
TRUST_FORMAT = 1
SIGNABLE = (*KINDS, "seal")


class Signer(NamedTuple):
    name: str
    key: str
    roles: tuple[str, ...]
    emails: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.name} ({', '.join((*self.roles, *self.emails, fingerprint(self.key)))})"


class Trust(NamedTuple):
    signers: tuple[Signer, ...]
    roles: dict[str, list[str]]  # the kinds that each may sign

    def signer_of(self, key: str | None) -> Signer | None:
        return next((signer for signer in self.signers if signer.key == key), None)

    def roles_for(self, key: str | None, kind: str) -> list[str]:
        """The roles in which a key signs a kind. With none, its signature attests nothing."""
        signer = self.signer_of(key)
        return [role for role in signer.roles if kind in (*self.roles[role], REVOCATION)] if signer else []

    def has_signer(self, role: str) -> bool:
        return any(role in signer.roles for signer in self.signers)

    def objection(self, key: str, kind: str) -> str | None:
        """Say why a key's signature on a kind does not count."""
        signer = self.signer_of(key)
        if signer is None:
            return f"the key is not in {TRUST}"
        return None if self.roles_for(key, kind) else f"no role of `{signer.name}` lists `{kind}` in {TRUST}"


def read_trust(project: Project) -> Trust:
    """Under `--policy-ref` the work tree's copy is not looked at. With no trust file, nobody is trusted."""
    return project.memory.once(read_trust, lambda: trust_at(project, project.memory.policy_commit))


def trust_with_base(project: Project, base: str | None) -> Trust:
    """A branch may be older than a signer. `ci` would go by the base's file, so a local check knows its signers too."""
    own = read_trust(project)
    if base is None or project.memory.policy_commit is not None:
        return own
    theirs = project.memory.once((trust_at, base), lambda: _trust_if_fetched(project, base))
    later = (each for each in theirs.signers if own.signer_of(each.key) is None)
    return Trust((*own.signers, *later), theirs.roles | own.roles)


def _trust_if_fetched(project: Project, base: str) -> Trust:
    """A step needs no base, so one that is not there trusts nobody. Whatever does need it says so."""
    from ...git.repository import repository_of

    try:
        return trust_at(project, base)
    except EvaluationError:
        if repository_of(project).git.commit_id(base):
            raise
        return Trust((), {})


def earlier_trusts(project: Project, base: str | None) -> list[Trust]:
    """The versions of the trust file that the base has had, newest first. One that is broken trusted nobody."""
    from ...git.repository import repository_of

    repository, trusts = repository_of(project), []
    if tip := repository.git.commit_id(project.memory.policy_commit or base or "HEAD"):
        for commit in repository.git.text("rev-list", "--first-parent", tip, "--", repository.prefix + TRUST).split():
            with suppress(EvaluationError):
                trusts.append(trust_at(project, commit))
    return trusts


def trust_at(project: Project, commit: str | None) -> Trust:
    try:
        if commit is None:
            content = project.read(TRUST)
        else:
            from ...git.revisions import read_at_revision

            content = read_at_revision(project, TRUST, commit)
    except InputMissing:
        if commit is None and project.kind(TRUST) == "symlink":
            raise EvaluationError(f"`{TRUST}` is a symlink that leads nowhere; mend or remove it", TRUST) from None
        return Trust((), {})
    return parse_trust(content)


def parse_trust(content: bytes) -> Trust:
    from ...formats.text import decode
    from ...formats.yaml import parse_yaml

    value, lines = parse_yaml(decode(content, TRUST), TRUST)
    if isinstance(value, dict) and type(format := value.get("format")) is int and format > TRUST_FORMAT:
        raise EvaluationError(f"this release cannot read a trust file of format {format}; upgrade", TRUST)
    if not plainly_fits(value):
        for path, message in schema_faults(value):
            raise _fault(message, lines, path)
    signers: list[Signer] = []
    for index, each in enumerate(value["signers"]):
        emails = tuple(email.lower() for email in each.get("emails", ()))
        signer = Signer(each["name"], " ".join(each["key"].split()[:2]), tuple(dict.fromkeys(each["roles"])), emails)
        for other in signers:
            if signer.name == other.name or signer.key == other.key:
                shared = "name" if signer.name == other.name else "key"
                raise _fault(f"the signer `{other.name}` has this {shared} already", lines, ("signers", index, shared))
        for role in signer.roles:
            if role not in value["roles"]:
                raise _fault(f"the role `{role}` is not under `roles`", lines, ("signers", index, "roles"))
        signers.append(signer)
    return Trust(tuple(signers), value["roles"])


def schema_faults(value: Any) -> list[tuple[KeyPath, str]]:
    from ...formats.yaml import parse_yaml
    from ...runtime.conformance import schema_mismatches

    with open(os.path.join(SCHEMAS, "trust.yaml"), encoding="utf-8") as stream:
        schema, _ = parse_yaml(stream.read())
    return [(each.path, each.message("trust")) for each in schema_mismatches(value, schema)]


def plainly_fits(value: Any) -> bool:
    """Accept only what the schema accepts, without the cost of importing Cerberus. It alone can refuse a file."""
    match value:
        case {"format": int(format), "roles": dict(roles), "signers": list(signers), **rest} if not rest:
            return (
                format == TRUST_FORMAT
                and not isinstance(format, bool)
                and _are_names(list(roles))
                and all(_are_names(kinds) and set(kinds) <= set(SIGNABLE) for kinds in roles.values())
                and all(map(_is_plain_signer, signers))
            )
    return False


def _is_plain_signer(signer: Any) -> bool:
    match signer:
        case {"name": name, "key": str(key), "roles": [_, *_] as roles, **rest} if rest.keys() <= {"emails"}:
            return _are_names([name, *roles]) and _are_names(rest.get("emails", [])) and bool(public_key_in(key))
    return False


def _are_names(items: Any) -> bool:
    return isinstance(items, list) and all(
        isinstance(each, str) and re.fullmatch(r"\S+( \S+)*", each) for each in items
    )


def _fault(message: str, lines: LineFinder, path: KeyPath) -> InputInvalid:
    """A key that is missing has no line, so the mapping that lacks it stands in."""
    return InputInvalid(message, TRUST, lines([path]).get(path) or lines([path[:-1]]).get(path[:-1]))
