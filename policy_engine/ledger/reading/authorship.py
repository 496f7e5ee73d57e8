"""Tells whether the signer of a record wrote the change. A person may commit under more than one address."""

import re
from collections.abc import Iterable
from contextlib import suppress

from ...git.change import change_of
from ...git.history import Author
from ...git.repository import repository_of, usual_base
from ...model.errors import EvaluationError
from ...project.files import Project
from ..signing.trust import Trust

# The part before the `@` that many people have.
_IMPERSONAL = {"admin", "code", "contact", "dev", "git", "github", "hello", "hi", "info", "mail", "me", "noreply"}


def authors_of(project: Project, base: str | None) -> list[Author]:
    """Who wrote the commits of the change to `base` or, with none, to the main branch."""
    if base is not None:
        return change_of(project, base).history.authors
    with suppress(EvaluationError):
        if usual := usual_base(repository_of(project).git):
            return change_of(project, usual).history.authors
    return []


def may_be_author(trust: Trust, key: str | None, git_address: str | None, authors: Iterable[Author]) -> bool:
    """`git_address` is the one that git was set up with where the record was made. With no address at all, say yes."""
    signer = trust.signer_of(key)
    addresses = set(signer.emails if signer else ())
    # Another address of the signer's own organisation is a colleague's, in whose checkout the record was made.
    if git_address and _domain(git_address) not in map(_domain, addresses):
        addresses.add(git_address.lower())
    names = ({_plain(signer.name), *map(_handle, signer.emails)} if signer else set()) - _IMPERSONAL - {""}
    of_others = {email for other in trust.signers if other is not signer for email in other.emails}
    for author in authors:
        used = {author.email.lower(), author.mapped_email.lower()}
        goes_by = {_plain(author.name), *map(_handle, used)}
        if used & addresses or (names & goes_by and not used & of_others):
            return True
    return not addresses


def _domain(address: str) -> str:
    return address.rpartition("@")[2].lower()


def _handle(address: str) -> str:
    """Give `ann` for `Ann+work@example.com`, and for a code host's `12+ann@users.noreply...` or `12-ann@...`."""
    local = address.rpartition("@")[0]
    return _plain(re.sub(r"^\d+[+-]", "", local).partition("+")[0])


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
