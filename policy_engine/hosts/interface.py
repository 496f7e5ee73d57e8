"""What the engine asks of a code host, in one shape for all of them."""

from datetime import datetime
from typing import Literal, NamedTuple, Protocol

APPROVED, CHANGES_REQUESTED = "approved", "changes_requested"
CheckState = Literal["success", "pending", "failure"]


class Person(NamedTuple):
    id: int
    login: str
    name: str = ""
    is_bot: bool = False


class Request(NamedTuple):
    """A pull or merge request. Its author is None if the account is gone."""

    number: int
    url: str
    title: str
    body: str
    author: Person | None
    draft: bool
    labels: list[str]
    base_branch: str
    head: str


class Review(NamedTuple):
    """A person's standing review. `commit` is the one that they saw, or else `doubt` says why that is not known."""

    id: str
    reviewer: Person | None
    state: str
    url: str
    time: datetime | None = None
    commit: str | None = None
    merge_base: str | None = None  # what the commit was compared with, if the host keeps that
    doubt: str | None = None
    set_aside: datetime | None = None  # when the request's author or a bot dismissed this request for changes


def may_dismiss(person: Person | None, reviewer: Person | None, author: Person | None) -> bool:
    """Whether this person's dismissal ends a request for changes. An agent must not be able to end one by itself."""
    return person is not None and (person == reviewer or not (person.is_bot or person == author))


class Accounts(NamedTuple):
    """What the host knows of who wrote the request's commits. Logins and addresses are in lower case."""

    authors: set[str]
    by_email: dict[str, str | None]
    is_whole: bool = True


class Check(NamedTuple):
    """`definition` is the repository's file that says what it does."""

    name: str
    state: CheckState
    source: str
    url: str
    objection: str | None = None
    definition: str | None = None
    is_defined_by_head: bool = False  # and not by a merge with the base


class Host(Protocol):
    """One request on one host. Any call may raise EvaluationError."""

    name: str
    # Finds the other files of the repository that a check's definition relies on.
    reference: str

    def request(self) -> Request:
        """Ask afresh."""

    def reviews(self) -> list[Review]: ...

    def base_at(self, time: datetime) -> str | None:
        """The base's commit at that time, if the host tells. A commit's own date is its writer's word."""

    def may_write(self, person: Person) -> bool: ...

    def accounts(self) -> Accounts: ...

    def is_by_author_alone(self) -> bool:
        """Whether the host vouches that nobody but the request's author put commits in it."""

    def checks(self) -> list[Check]: ...

    def is_member(self, owner: str, login: str) -> bool: ...

    def comment(self, marker: str, text: str) -> None:
        """Rewrite our own comment that starts with the marker, or else write one."""
