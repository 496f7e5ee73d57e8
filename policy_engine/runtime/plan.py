"""A compiled policy: generated code, and plain tables that say what each function of it is for."""

import marshal
from collections.abc import Callable
from typing import Any

from ..model.tuples import LightTuple
from ..model.types import Type

# The name of a generated function.
Code = str


class Origin(LightTuple):
    """The place in a policy that findings come from, and what it says of them."""

    file: str
    line: int
    code: str = ""
    grade: int = 0
    inputs: tuple[str, ...] = ()  # whose files to point at when a value has no place of its own
    binding: bool = False  # a `require` or `check`: if it fails on attested evidence, it stays failed
    waivable: bool = False


class ValuePlan(LightTuple):
    compute: Code


class ParamPlan(LightTuple):
    type: Type
    default: Code | None
    origin: Origin


class InputPlan(LightTuple):
    type: Type
    accepts: Code
    read: Code
    default: Code | None
    is_evidence: bool
    sources: tuple[str, ...]  # the evidence that it is computed from
    is_claim: bool  # it adds a claim of its own, and is not just as good as its sources
    typed_by_reader: bool
    has_times: bool
    origin: Origin


class ModesPlan(LightTuple):
    declared: Code | None
    declared_site: Code | None
    modes: tuple[tuple[str, Code | None], ...]
    origin: Origin


class LineagePlan(LightTuple):
    """`describe` gives (record, id, parents, group) for each record; `pin` judges one link."""

    describe: Code
    pin: Code | None
    fix: Code | None
    shape: str
    codes: dict[str, str]
    origin: Origin


class Link(LightTuple):
    """A member of a gate, or what a rule needs."""

    name: str
    origin: Origin
    without: frozenset[str] = frozenset()
    when: Code | None = None
    warns: bool = False
    code: str | None = None


class MemberPlan(LightTuple):
    """A rule, a lineage or a gate."""

    name: str
    kind: str
    title: str | None
    links: tuple[Link, ...]
    evidence: tuple[str, ...]
    origin: Origin
    body: Code | None = None
    accepts: int = 0
    reports: tuple[tuple[str, Code], ...] = ()
    params: tuple[str, ...] = ()
    reported_modes: tuple[str, ...] = ()  # declared modes that its reports read
    sees_tool_call: bool = False
    awaits_people: bool = False  # it reads claims, and only of kinds that people sign
    has_waivable: bool = False  # it reaches a waivable check
    replays: tuple[str, ...] = ()  # the machines that a gate reaches
    description: str | None = None
    link: str | None = None


class ExitPlan(LightTuple):
    name: str
    payload: Type
    accepts: Code
    role: str | None
    gate: tuple[str, str] | None  # its name as written, under which a step records it, and its full name
    requires: Code | None
    route: Code
    origin: Origin
    facts: tuple[tuple[str, Code], ...] = ()  # the payload's last fields; each is computed from (data, payload, taker)


class StatePlan(LightTuple):
    prompt: Code | None
    meta: Code
    embeds: tuple[str, Code] | None  # the machine, and the data it is given
    exits: dict[str, ExitPlan]
    origin: Origin
    allows: str | None = None  # the full name of the gate that each tool call must pass while a run is here


class MachinePlan(LightTuple):
    name: str
    data: Type
    start: tuple[tuple[str, Code | None], ...]
    initial: str
    states: dict[str, StatePlan]
    finals: dict[str, str]
    origin: Origin
    params: tuple[str, ...] = ()


class GivenPlan(LightTuple):
    name: str
    value: Code
    attested: bool = False
    is_fixture: bool = False  # the value is the path of a file to load, from the folder of the test's own file


class ExpectationPlan(LightTuple):
    name: str
    origin: Origin
    grade: str | None = None
    code: str | None = None
    gates: tuple[str, ...] = ()  # the gates that have it as a member, at any depth
    report: GivenPlan | None = None
    miss: Code | None = None  # for `expect that`: gives null, or why the condition is false
    want: Code | None = None  # gives the fields of a Want that some finding must have
    message: str | None = None
    place: str | None = None
    matches: int | None = None  # how many findings must fit, if not just some


class TestPlan(LightTuple):
    title: str
    origin: Origin
    files: tuple[GivenPlan, ...]
    givens: tuple[GivenPlan, ...]
    expectations: tuple[ExpectationPlan, ...]


class Plan(LightTuple):
    bytecode: bytes
    constants: dict[str, Any]
    values: dict[str, ValuePlan | ParamPlan | InputPlan | ModesPlan | LineagePlan]
    members: dict[str, MemberPlan]
    machines: dict[str, MachinePlan]
    gates: tuple[str, ...]  # those of the policy itself, not of its imports
    on_evidence: frozenset[str]  # the values that rest on evidence
    tests: tuple[TestPlan, ...]
    files: dict[str, tuple[str | None, str]]  # an Origin's file: its real path, and its name outside any project
    sha256: str
    commit: str | None  # under `--policy-ref`, where the policy came from, and so where the trust file comes from
    waive: Callable[..., Any] | None  # applies the ledger's waivers to a rule's notes, if any check is waivable
    warn_of_waivers: Callable[..., Any] | None  # once a gate is judged, notes those that lifted nothing
    waivable_codes: frozenset[str] | None  # None if some waivable check computes its code
    followed: str | None = None  # the machine by which work in the project goes

    def link(self) -> dict[Code, Callable[..., Any]]:
        """Give the generated functions by name."""
        functions = {"__builtins__": {}, **self.constants}
        exec(marshal.loads(self.bytecode), functions)
        return functions
