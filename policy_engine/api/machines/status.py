"""`status`: where the work stands, what each way on still lacks, and the one thing to do next."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from ...git.snapshot import tree_now
from ...ledger.reading.runs import hold
from ...ledger.signing.trust import Trust, trust_with_base
from ...ledger.writer import git_email
from ...model.diagnostics import PolicyError, wrong_call
from ...model.errors import EvaluationError
from ...model.grades import RANKS
from ...model.wording import printable_json
from ...project.files import Project
from ...reports import status as report
from ...reports.text import Painter, remedy
from ...runtime.grading.verdict import Finding
from ...runtime.machines.stepping import Position
from ...runtime.plan import ExitPlan
from ..arguments import USUAL_GATE, machine_named, require_format
from ..evidence.projects import base_in, explained, some_text
from ..program import Program, Setting
from ..verdict import Verdict, verdict_of
from .commands import Commands, option, sample_of
from .following import HUMAN, Course, Following
from .stepper import AGENT, StepRefused, Taker, given_type
from .stepping import Exit

STATUS_FORMAT = 1
_MOST_LACKS = 10
_NO_RUN = dict.fromkeys(("machine", "run", "state", "outcome", "revision", "prompt", "meta", "data"))


class Status(dict[str, Any]):
    """The JSON of `status`. `str` gives its text."""

    def render(self, format: str = "text", *, colour: bool = False) -> str:
        require_format(format, ("text", "json"))
        return printable_json(self) if format == "json" else report.render(self, Painter(colour))

    def __str__(self) -> str:
        return self.render()


class Next(NamedTuple):
    next: str | None  # the command
    next_by: str | None
    advice: str | None


class Way(NamedTuple):
    """An exit as it can be taken now."""

    told: dict[str, Any]
    next: Next
    stays: bool  # it leads back to the same state
    gives_up: bool


def status_of(program: Program, setting: Setting, machine: str | None, id: str | None) -> Status:
    program.evaluation((), setting)
    try:
        with explained():
            course = _course(program, setting, machine, id)
        return _Adviser(program, setting).status(course)
    except StepRefused as refusal:
        raise wrong_call(refusal.code, refusal.message) from None


def _course(program: Program, setting: Setting, machine: str | None, id: str | None) -> Course | None:
    id = None if id is None else some_text(id, "a run's id")
    if machine is not None:
        return Following(program, setting).course(machine_named(program.plan, machine), id)
    if not program.plan.machines and id is None:
        return None
    try:
        following = Following(program, setting)
    except (PolicyError, EvaluationError):
        # A gate can be judged in any folder, but steps are kept only for a repository's project.
        if program.plan.followed is None and id is None:
            return None
        raise
    followed = next(iter(following.followed()), None)
    if id is not None and followed is None:
        raise wrong_call("usage", "no machine is followed here", "say whose run it is with `--machine NAME`")
    return following.course(followed.found.machine, id) if followed and id else followed


class _Adviser:
    def __init__(self, program: Program, setting: Setting) -> None:
        self._program, self._setting = program, setting
        trust = Trust((), {})
        with suppress(EvaluationError, PolicyError):  # The gates report it.
            trust = trust_with_base(Project(setting.root, program.plan.commit), base_in(program, setting))
        self._commands = Commands(program, setting, trust)

    def status(self, course: Course | None) -> Status:
        ways = self._ways(course) if course and course.fault is None else []
        is_resting = bool(ways) and ways[0].stays and ways[0].told["gate"] is not None
        last = self._last_gate(course, must_replay=is_resting) if is_resting or not ways else None
        run = {
            "allows": course.allowed if course else [],
            "broken": course.fault._asdict() if course and course.fault else None,
            "exits": [each.told for each in ways],
            "gate": None if last is None else _told(last),
        }
        where = course.facts() if course else _NO_RUN
        return Status({"format": STATUS_FORMAT} | where | run | self._next(course, ways, last)._asdict())

    def _next(self, course: Course | None, ways: list[Way], last: Verdict | None) -> Next:
        if course and (course.fault or course.run.outcome == "failure"):
            return self._start_again(course)
        if last is not None and last.open:
            return Next(None, None, "Nothing is left to do.")
        if course and ways and (last is None or not self._has_just_stepped(course)):
            onward = (each for each in ways if not each.gives_up and (each.told["gate"] or not each.stays))
            return next(onward, ways[0]).next
        if last is None:
            return Next(None, None, "The run has ended." if course else "There is no machine or gate to go by.")
        return self._to_open(last)

    def _has_just_stepped(self, course: Course) -> bool:
        """If so, going round a resting state's loop again would change nothing."""
        with explained():
            return any(step["tree"] == tree_now(os.fspath(self._setting.root)) for step in course.found.steps[-1:])

    def _last_gate(self, course: Course | None, *, must_replay: bool) -> Verdict | None:
        """Judge the policy's first gate that replays the run and is no exit's. Failing that, judge the usual one."""
        plan = self._program.plan
        own = [name for name in plan.gates if not plan.members[name].sees_tool_call]
        states = (state for machine in plan.machines.values() for state in machine.states.values())
        of_exits = {exit.gate[1] for state in states for exit in state.exits.values() if exit.gate}
        names = [each for each in own if course and course.found.machine in plan.members[each].replays]
        names = [each for each in names if each not in of_exits]
        if not must_replay:
            names += [USUAL_GATE] if USUAL_GATE in own else own if course is None or len(own) == 1 else []
        if not names:
            return None
        try:
            evaluation = self._program.evaluation(plan.members[names[0]].params, self._setting)
        except PolicyError:
            if course is None:
                raise
            return None
        if course is not None:
            hold(evaluation.project, course.found)
        return verdict_of(evaluation, names[0])

    def _ways(self, course: Course) -> list[Way]:
        state, verdicts = course.position.plan, {}
        plans = list(state.exits.values()) if state else []
        for gate in dict.fromkeys(plan.gate[1] for plan in plans if plan.gate):
            verdicts[gate] = verdict_of(course.stepper.evaluation(), gate)
        return [self._way(course, *pair, verdicts) for pair in zip(course.run.exits, plans, strict=True)]

    def _way(self, course: Course, exit: Exit, plan: ExitPlan, verdicts: Mapping[str, Verdict]) -> Way:
        payload, role = sample_of(given_type(plan)), None if exit.role == AGENT else exit.role
        after, refusal = self._tried(course, plan, payload)
        words = ["advance", course.found.machine, exit.name]
        words += option("--payload", json.dumps(payload) if payload else None)
        words += option("--run", None if course.is_in_hand else course.found.id)
        words += self._commands.as_role(role, must_sign=refusal is not None and refusal.code == "wrong-actor")
        command, advice = self._commands.spelt(*words), "Fill in the payload." if payload else None
        verdict = verdicts[plan.gate[1]] if plan.gate else None
        lacks = _told(verdict)["lacks"] if verdict is not None else []
        # It may be only the sample that is refused, or only the taker whom a fact sees.
        if refusal is not None and not lacks and not (plan.facts and role):
            advice = f"{advice or 'Put this right first.'} As it stands the step would be refused: {refusal}."
            lacks = [] if payload else [_lack(refusal)]
        step = Next(command, role or AGENT, advice) if verdict is None or verdict.open else self._to_open(verdict)
        told = {"payload": payload, "open": not lacks, "lacks": lacks, "command": command}
        state, outcome = (after.state, after.outcome) if after else (None, None)
        return Way(exit._asdict() | told, step, state == course.position.state, outcome == "failure")

    def _tried(self, course: Course, plan: ExitPlan, payload: Any) -> tuple[Position | None, StepRefused | None]:
        """Give where the step would lead with its gate open, and why it would be refused even so."""
        taker = Taker(plan.role or AGENT, author=git_email(Project(self._setting.root)) if plan.facts else None)
        try:
            return course.stepper.foreseen(course.position, plan, payload, taker), None
        except StepRefused as refusal:
            return course.stepper.destination(course.position, plan, sample_of(plan.payload)), refusal

    def _to_open(self, verdict: Verdict) -> Next:
        """What the agent can mend comes first, since any edit would make a run or an approval stale."""
        for_people = set(map(id, verdict.for_people))
        closing = set(map(id, _causes(verdict)))
        found = [(rule, each) for rule in verdict.rules for each in rule.findings if id(each) in closing]
        found.sort(key=lambda pair: (id(pair[1]) in for_people, pair[1].want is not None, RANKS[pair[1].grade]))
        again = self._commands.spelt("run", "--gate", verdict.gate)
        if not found:
            return Next(again, AGENT, None)
        rule, finding = found[0]
        if finding.want and finding.want.kind == "approval":
            return Next(self._commands.approval(finding.want.file), HUMAN, finding.fix)
        if finding.want and finding.grade != "failed":
            return Next(again, AGENT, None)
        return Next(again, HUMAN if id(finding) in for_people else AGENT, remedy(rule, finding))

    def _start_again(self, course: Course) -> Next:
        if not course.is_in_hand:
            return Next(None, None, "Start another run, with `--run ID`.")
        words = ["advance", course.found.machine, "--restart", *self._commands.as_role(HUMAN)]
        return Next(self._commands.spelt(*words), HUMAN, "This run cannot go on. Stop, and tell the user why.")


def _causes(verdict: Verdict) -> list[Finding]:
    """That an inner gate is closed, being only provisional, tells less than the findings that made it so."""
    direct = [each for each in verdict.closing if each.code != "gate-closed"]
    doubts = [each for each in verdict.findings if each.grade == "provisional" and each.code != "unattested"]
    return direct or (doubts if verdict.closing else []) or list(verdict.closing)


def _told(verdict: Verdict) -> dict[str, Any]:
    worst_first = sorted(_causes(verdict), key=lambda finding: RANKS[finding.grade])
    lacks = {(each.message, each.file, each.line): each.to_dict() for each in worst_first[: _MOST_LACKS * 10]}
    facts = {"name": verdict.gate, "open": verdict.open, "grade": verdict.grade.value}
    return facts | {"lacks": list(lacks.values())[:_MOST_LACKS]}


def _lack(refusal: StepRefused) -> dict[str, Any]:
    unknown = dict.fromkeys(("fix", "file", "line", "pointer", "policy_file", "policy_line", "want"))
    return {"code": refusal.code, "grade": "failed", "message": refusal.message} | unknown
