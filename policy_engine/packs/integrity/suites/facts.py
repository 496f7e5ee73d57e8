"""What is known of a test: how it is declared, and what it checks when it is followed."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from .terms import TRUE, Place, Term, names_in

_MOST_BASES = 64


def words_in(text: str) -> set[str]:
    return set(re.findall(r"[A-Za-z_$][\w$]*", text))


@dataclass
class Function:
    """Its parameters and body are read when first needed, which for most functions of a file is never."""

    name: str
    text: str
    place: Place
    read: Callable[[], tuple[list[Term], Term]]
    decorators: list[Term] = field(default_factory=list)
    is_async: bool = False

    @cached_property
    def code(self) -> tuple[list[Term], Term]:
        return self.read()

    @cached_property
    def words(self) -> set[str]:
        return words_in(self.text)


class Scope:
    """Names and their values. `bases` are the scopes of the classes that a class inherits from."""

    def __init__(self, outer: "Scope | None" = None, beyond: Callable[[str], Term | None] | None = None) -> None:
        self.names: dict[str, Term] = {}
        self.outer, self._beyond = outer, beyond
        self.bases: list[Scope] = []

    def inherit(self, *parents: "Scope") -> None:
        """Keep all ancestors in one list, the nearest first, so that no search meets one twice."""
        found = dict.fromkeys([*self.bases, *(each for parent in parents for each in (parent, *parent.bases))])
        self.bases = list(found)[:_MOST_BASES]

    def members(self) -> dict[str, Term]:
        return {key: value for base in reversed(self.bases) for key, value in base.names.items()} | self.names

    def owner(self, name: str) -> "Scope | None":
        """Find a member, of this scope or of one that it inherits from."""
        return self if name in self.names else next((base for base in self.bases if name in base.names), None)

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer

    def find(self, name: str) -> Term | None:
        if owner := self.owner(name):
            value = owner.names[name]
            return value.ref() if value.op == "deferred" else value
        if self.outer:
            return self.outer.find(name)
        return self._beyond(name) if self._beyond else None


class Closure(NamedTuple):
    function: Function
    scope: Scope
    decorators: tuple[Term, ...] = ()
    receiver: Term | None = None


class Class(NamedTuple):
    scope: Scope
    decorators: tuple[Term, ...]


class Hindrance(NamedTuple):
    """Something that may keep an assertion from failing its test, when `condition` holds."""

    kind: Literal["skipped", "unfocused", "hidden", "conditional", "caught", "unawaited"]
    place: Place | None
    condition: Term = TRUE


class Claim(NamedTuple):
    """`margin` is how far a number may be from the expected one."""

    subject: Term
    relation: str
    expected: Term = TRUE
    margin: Term | None = None


@dataclass(eq=False)
class Check:
    """An assertion as it is reached once. `trail` is its line, and then those of the calls that led to it."""

    claim: Claim
    trail: tuple[Place, ...]
    hindrances: tuple[Hindrance, ...]
    steps: frozenset[Term]
    implicit: bool = False  # such as `unwrap`: it can do the work of an assertion, but is not written as one
    matcher: str = ""

    @cached_property
    def words(self) -> set[str]:
        return names_in(self.claim.subject)


class Stub(NamedTuple):
    """A function that a test replaces. `owners` are names, in lower case, for what it is a member of."""

    word: str
    owners: frozenset[str] = frozenset()

    @classmethod
    def of(cls, word: str, owner: Term) -> "Stub":
        names = {each.text.lower() for each in owner.walk() if each.op in ("name", "attr", "module")}
        return cls(word, frozenset(names - {"mock", "spy", "prototype"}))


@dataclass
class Trace:
    """`own` are the functions of the tests' code that it calls."""

    checks: list[Check] = field(default_factory=list)
    calls: list[Term] = field(default_factory=list)
    stubs: dict[Stub, Place] = field(default_factory=dict)
    own: dict[str, Place] = field(default_factory=dict)
    skips: list[Hindrance] = field(default_factory=list)
    complete: bool = True
    steps: int = 0


@dataclass(eq=False)
class Test:
    """`inputs` are what it depends on besides its own text: rows, fixtures, and the code that runs around it."""

    group: tuple[str, ...]
    name: str
    closure: Closure
    marks: list[Hindrance]
    inputs: list[Term]
    follow: Callable[[], Trace]

    @property
    def place(self) -> Place:
        return self.closure.function.place

    @property
    def title(self) -> str:
        return " > ".join((*self.group, self.name))

    @cached_property
    def trace(self) -> Trace:
        return self.follow()

    @cached_property
    def claims(self) -> set[Claim]:
        return {check.claim for check in self.trace.checks}
