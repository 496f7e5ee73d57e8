"""One small tree for the code of every language, and for the values that it computes."""

from collections.abc import Iterator
from typing import Any, NamedTuple

Literal = str | int | float | bool | None


class Place(NamedTuple):
    path: str
    line: int


class Term:
    """Equal by a hash of its shape, since values share parts and a full comparison could take exponential time.

    `ref` holds a literal's value, or what lies behind a function, a class or an object.
    """

    __slots__ = ("constant", "key", "op", "parts", "place", "ref", "text")

    def __init__(self, op: str, text: str = "", *parts: "Term", ref: Any = None, place: Place | None = None) -> None:
        self.op, self.text, self.parts, self.ref, self.place = op, text, parts, ref, place
        self.key: int = hash((op, text, *[part.key for part in parts]))
        self.constant: bool = op == "lit" or (op in ("list", "map", "pair") and all(part.constant for part in parts))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.key == other.key

    def __hash__(self) -> int:
        return self.key

    def __getitem__(self, index: int) -> "Term":
        return self.parts[index]

    def walk(self) -> Iterator["Term"]:
        """Give each distinct term in this one, outermost first."""
        seen, pending = set(), [self]
        while pending:
            if (term := pending.pop()).key not in seen:
                seen.add(term.key)
                yield term
                pending.extend(reversed(term.parts))

    def holds(self, other: "Term") -> bool:
        return any(term.key == other.key for term in self.walk())

    def unsure(self) -> "Term":
        """Give the same value, as one that code out of sight may have changed."""
        copy = Term(self.op, self.text, *self.parts, ref=self.ref, place=self.place)
        copy.constant = False
        return copy


def lit(value: Literal, place: Place | None = None) -> Term:
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    if isinstance(whole, int) and whole.bit_length() > 1000:  # past what a float holds, and soon what Python prints
        whole = hex(whole)
    return Term("lit", ascii(whole), ref=whole, place=place)


TRUE, FALSE, NULL, NOTHING = lit(True), lit(False), lit(None), Term("block")


def name(text: str) -> Term:
    return Term("name", text)


def call(callee: Term | str, *arguments: Term) -> Term:
    return Term("call", "", name(callee) if isinstance(callee, str) else callee, *arguments)


def listed(*items: Term) -> Term:
    return Term("list", "", *items)


def block(*statements: Term) -> Term:
    return Term("block", "", *statements)


def is_number(term: Term) -> bool:
    return term.op == "lit" and type(term.ref) in (int, float)


def is_text(term: Term) -> bool:
    return term.op == "lit" and isinstance(term.ref, str)


def last_name(term: Term) -> str:
    """Give `c` for `a.b.c` and for `a.b.c(x)`."""
    while term.op == "call":
        term = term[0]
    return term.text if term.op in ("name", "attr", "module", "class") else ""


def chain_of(term: Term) -> list[str]:
    """Give the names along `a.b(x).c`, from the left."""
    names = []
    while term.op in ("attr", "call"):
        names += [term.text] if term.op == "attr" else []
        term = term[0]
    return [term.text if term.op in ("name", "module") else "", *reversed(names)]


def arguments_of(term: Term) -> list[Term]:
    return [part for part in term.parts[1:] if part.op != "keyword"] if term.op == "call" else []


def keyword_of(term: Term, *names: str) -> Term | None:
    return next((part[0] for part in term.parts if part.op == "keyword" and part.text in names), None)


def literals_in(term: Term) -> set[str]:
    return {each.text for each in term.walk() if each.op == "lit"}


def names_in(term: Term) -> set[str]:
    return {each.text for each in term.walk() if each.op in ("name", "attr")}
