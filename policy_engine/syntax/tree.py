"""The syntax tree. Nodes compare by content and not by position, so both forms of a policy give equal trees."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Literal, dataclass_transform

from .source import Span

Connective = Literal["and", "or"]
OrderOperator = Literal["<", "<=", ">", ">="]
Comparator = Literal["==", "!=", "in", "not in", OrderOperator]
ArithmeticOperator = Literal["+", "-", "*", "/", "//", "%"]


@dataclass_transform(eq_default=False)
class _Fields:
    """Takes its fields as a dataclass does. Real dataclasses are slow to make, and every compile would wait."""

    _defaults: ClassVar[dict[str, object]] = {}  # of every field, in their order

    def __init_subclass__(cls) -> None:
        cls._defaults = cls._defaults | {name: vars(cls).get(name) for name in cls.__annotations__}

    def __init__(self, *values: object, **named: object) -> None:
        self.__dict__ = own = self._defaults.copy()
        own.update(zip(self._defaults, values, strict=False), **named)


class Node(_Fields):
    span: Span

    def content(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "span"}

    def children(self) -> list[Node]:
        children = []
        for value in vars(self).values():
            if isinstance(value, Node):
                children.append(value)
            elif type(value) is tuple:
                children += [each for each in value if isinstance(each, Node)]
        return children

    def walk(self) -> Iterator[Node]:
        pending = [self]
        while pending:
            yield (current := pending.pop())
            pending += reversed(current.children())

    if TYPE_CHECKING:

        def __bool__(self) -> Literal[True]: ...

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and type(self) is type(other) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.content().values()))})"


class Name(Node):
    """A name, possibly dotted, or a quoted label."""

    text: str


# Types


class TypeNode(Node):
    pass


class NamedType(TypeNode):
    name: str
    argument: TypeNode | None = None


class OptionalType(TypeNode):
    inner: TypeNode


class ChoiceType(TypeNode):
    choices: tuple[str, ...]


class UnionType(TypeNode):
    variants: tuple[TypeNode, ...]


class Field(Node):
    """A record's field, a function's parameter, a payload's field or a machine's datum."""

    name: Name
    type: TypeNode
    default: Expression | None


class RecordType(TypeNode):
    fields: tuple[Field, ...]
    closed: bool = False


# Expressions


class Expression(Node):
    pass


class Constant(Expression):
    value: str | int | float | bool | None


class Template(Expression):
    parts: tuple[str | Expression, ...]


class Variable(Expression):
    name: str


class Binding(Node):
    name: Name
    value: Expression


class ListLiteral(Expression):
    items: tuple[Expression, ...]


class RecordLiteral(Expression):
    base: Expression | None
    entries: tuple[Binding, ...]


class Access(Expression):
    target: Expression
    name: Name
    safe: bool


class Index(Expression):
    target: Expression
    key: Expression


class OptionalPath(Expression):
    """`a.b[c]?`, which is null if any key on the way is absent."""

    path: Expression


class Slice(Expression):
    target: Expression
    start: Expression | None
    stop: Expression | None


class Call(Expression):
    callee: Expression
    arguments: tuple[Expression, ...]
    keywords: tuple[Binding, ...]


class Not(Expression):
    operand: Expression


class Negative(Expression):
    operand: Expression


class Logic(Expression):
    operator: Connective
    operands: tuple[Expression, ...]


class Comparison(Expression):
    operands: tuple[Expression, ...]
    operators: tuple[Comparator, ...]


class Is(Expression):
    operand: Expression
    type: TypeNode
    negated: bool


class Arithmetic(Expression):
    left: Expression
    operator: ArithmeticOperator
    right: Expression


class Coalesce(Expression):
    value: Expression
    fallback: Expression


class Conditional(Expression):
    then: Expression
    condition: Expression
    otherwise: Expression


class Loop(Node):
    variable: Name
    source: Expression
    filter: Expression | None
    key: Name | None = None  # in `for key, variable in`

    @property
    def names(self) -> tuple[Name, ...]:
        return (self.key, self.variable) if self.key else (self.variable,)


class Comprehension(Expression):
    element: Expression
    loops: tuple[Loop, ...]


# Statements


class Statement(Node):
    pass


Block = tuple[Statement, ...]


class Let(Statement):
    name: Name
    type: TypeNode | None
    value: Expression


class For(Statement):
    loop: Loop
    body: Block


class If(Statement):
    condition: Expression
    then: Block
    otherwise: Block


class Fix(Statement):
    text: Expression


class Want(Expression):
    """What follows `wants`, and can stand nowhere else. It is written like a call, but its kind names no function."""

    kind: Name
    arguments: tuple[Expression, ...]
    keywords: tuple[Binding, ...]

    def as_call(self) -> Call:
        return Call(self.span, Variable(self.kind.span, self.kind.text), self.arguments, self.keywords)


class Assertion(Statement):
    """A `require`, a `check` or a lineage's `pin`."""

    keyword: str
    condition: Expression
    grade: Name | None
    message: Expression | None
    code: Expression | None
    at: Expression | None
    waivable: bool
    want: Want | None


class Replay(Statement):
    machine: Name
    steps: Expression
    result: Name | None
    so_far: bool  # the run need not have ended


# Declarations


class Declaration(Node):
    name: Name


class Include(Declaration):
    """Its name is the path."""

    for_tests: bool


class Import(Declaration):
    path: Name
    bindings: tuple[Binding, ...]


class Param(Declaration):
    type: TypeNode
    default: Expression | None


class TypeDefinition(Declaration):
    type: TypeNode


class Input(Declaration):
    kind: str
    type: TypeNode | None
    source: Expression
    default: Expression | None


class Definition(Declaration):
    """A value or, with parameters, a function."""

    parameters: tuple[Field, ...] | None
    type: TypeNode | None
    value: Expression


class Signature(Node):
    name: Name
    parameters: tuple[Field, ...]
    result: TypeNode


class Mode(Node):
    name: Name
    fits: Expression | None


class Modes(Declaration):
    declared: Expression | None
    modes: tuple[Mode, ...]


class Rule(Declaration):
    title: str | None
    needs: tuple[Name, ...]
    body: Block
    description: Constant | None
    link: Constant | None


class Lineage(Declaration):
    title: str | None
    needs: tuple[Name, ...]
    loop: Loop
    id: Expression
    parents: Expression
    per: Expression | None
    shape: Name | None
    pins: tuple[Assertion, ...]
    codes: tuple[Binding, ...]
    fix: Expression | None
    description: Constant | None
    link: Constant | None


class Member(Node):
    name: Name
    without: tuple[Name, ...]
    grade: Name | None
    code: str | None
    when: Expression | None


class Gate(Declaration):
    title: str | None
    accepts: Name | None
    members: tuple[Member, ...]
    reports: tuple[Binding, ...]


class Route(Node):
    target: Name
    guard: Expression | None
    updates: tuple[Binding, ...]


class Exit(Node):
    name: Name
    payload: tuple[Field, ...]
    role: Name | None
    gate: Name | None
    requires: tuple[Assertion, ...]
    routes: tuple[Route, ...]
    facts: tuple[Field, ...]  # fields of the payload that the engine fills in, each from its `default`


class Embed(Node):
    machine: Name
    bindings: tuple[Binding, ...]


class State(Node):
    name: Name
    prompt: Expression | None
    embed: Embed | None
    meta: tuple[Binding, ...]
    exits: tuple[Exit, ...]
    allows: Name | None  # the gate that each tool call must pass while a run is here


class Final(Node):
    name: Name
    outcome: Name


class Machine(Declaration):
    data: tuple[Field, ...]
    initial: Name
    states: tuple[State, ...]
    finals: tuple[Final, ...]


class Follow(Declaration):
    """Its name is that of the machine by which work in the project goes."""


class Fixture(Expression):
    """What follows `from` in a test: a file beside the policy."""

    path: str


class Given(Node):
    name: Name
    value: Expression
    attested: bool


class Expectation(Node):
    name: Name
    grade: Name
    code: str | None
    message: str | None
    place: str | None
    count: int | None
    want: Want | None


class ReportExpectation(Node):
    name: Name
    report: Binding


class ValueExpectation(Node):
    condition: Expression


class Test(Declaration):
    """Its name is the title."""

    givens: tuple[Given, ...]
    files: tuple[Binding, ...]
    expectations: tuple[Expectation | ReportExpectation | ValueExpectation, ...]


class Query(Declaration):
    """An expression from the command line, compiled with the policy that it asks about."""

    value: Expression


class PolicyFile(Node):
    declarations: tuple[Declaration, ...]
