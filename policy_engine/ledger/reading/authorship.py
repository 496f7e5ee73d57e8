"""Tells whether the signer of a record wrote the change. A person may commit under more than one address."""

from collections.abc import Iterable
from contextlib import suppress

from ...git.changes.change import change_of
from ...git.changes.history import Author
from ...git.changes.people import addresses_of, goes_by
from ...git.repository import repository_of, usual_base
from ...model.errors import EvaluationError
from ...project.files import Project
from ..signing.trust import Trust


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
    # Signers who share an address are one person, with a key for each of their machines.
    own = [each for each in trust.signers if signer and (each is signer or set(each.emails) & set(signer.emails))]
    addresses = {email for each in own for email in each.emails}
    names = (*(each.name for each in own), *addresses)
    # Another address of the signer's own organisation is a colleague's, in whose checkout the record was made.
    if git_address and _domain(git_address) not in map(_domain, addresses):
        addresses.add(git_address.lower())
    of_others = {email for other in trust.signers if other not in own for email in other.emails}
    for author in authors:
        used = addresses_of(author)
        if used & addresses or (goes_by(author, *names) and not used & of_others):
            return True
    return not addresses


def _domain(address: str) -> str:
    return address.rpartition("@")[2].lower()
