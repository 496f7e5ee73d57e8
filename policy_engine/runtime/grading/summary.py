"""Turns a graded gate into a verdict. Lines and digests wait until someone asks for them."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import count, islice, repeat
from typing import TYPE_CHECKING, Any

from ...model.digests import sha256_of
from ...model.grades import GRADES, PROVISIONAL, UNAVAILABLE, WARN
from ...model.limits import STEPS, step_budget
from ...model.times import time_text
from ...model.values import canonical, plain
from ..evaluation.metering import TEXT_COPIED, TEXT_WRITTEN, weighed
from ..evaluation.notes import Note, attempt, notes_of
from ..evaluation.state import Evaluation, Reading
from ..plan import InputPlan, MemberPlan, ModesPlan
from .judging import Outcome, judge
from .locator import Locator
from .verdict import Finding, Judgement, RuleResult, Summary

if TYPE_CHECKING:
    from .excerpts import Excerpts
    from .secrets import Secrets

_MOST_WARNINGS = 20


def evaluate(evaluation: Evaluation, name: str) -> Judgement:
    return Judgement(summarise(evaluation, name))


def summarise(evaluation: Evaluation, name: str) -> Summary:
    outcome = _with_warnings(evaluation, judge(evaluation, name))
    plan, request = outcome.plan, evaluation.request
    details = _Details(evaluation, outcome)
    if plan.reports:
        evaluation.grades = details.grades()
        details.reported = {key: _computed(evaluation, code) for key, code in plan.reports}
    params = details.given = {param: _value(evaluation, param) for param in plan.params} if plan.params else {}
    now = time_text(request.now) if request.now and request.now_was_read else None
    grade, accepts = GRADES[outcome.grade], GRADES[plan.accepts or PROVISIONAL]
    return Summary(name, grade, accepts, _mode(evaluation), params, now, evaluation.plan.sha256, details)


def answer(evaluation: Evaluation, name: str) -> tuple[Any, tuple[Finding, ...]]:
    """Give a query's value with its secrets masked, or the findings that stand in its way."""
    plan = evaluation.plan.members[name]
    try:
        value = _written(evaluation, evaluation.code[plan.body or ""](evaluation))
        return _Tree(evaluation, Outcome(plan, [], [])).hidden_in(value), ()
    except Exception as error:
        return None, _Details(evaluation, Outcome(plan, list(notes_of(error, plan.origin)), [])).findings()


def _with_warnings(evaluation: Evaluation, outcome: Outcome) -> Outcome:
    """What the readers passed over belongs to no rule, so the gate tells of it."""
    plan, warnings = outcome.plan, evaluation.project.memory.warnings
    if plan.has_waivable and evaluation.plan.warn_of_waivers is not None:
        evaluation.plan.warn_of_waivers(evaluation)
    if not warnings:
        return outcome
    notes = [Note(plan.origin, warnings[message], WARN, message) for message in sorted(warnings)[:_MOST_WARNINGS]]
    return outcome.replacing(outcome.notes + notes, outcome.parts)


def _computed(evaluation: Evaluation, code: str) -> Any:
    return attempt(lambda: _written(evaluation, evaluation.code[code](evaluation)))


def _value(evaluation: Evaluation, name: str) -> Any:
    return attempt(lambda: _written(evaluation, evaluation[name]))


def _written(evaluation: Evaluation, value: Any) -> Any:
    return plain(weighed(evaluation.steps, value, 10, TEXT_WRITTEN) if isinstance(value, str | list | dict) else value)


def _mode(evaluation: Evaluation) -> str | None:
    """The policy's own mode if it was read, or else that of an import."""
    chosen = None
    for name in evaluation:
        is_mode = type(evaluation.plan.values.get(name)) is ModesPlan
        if is_mode and (chosen is None or (name.count("."), name) < (chosen.count("."), chosen)):
            chosen = name
    return chosen and str(evaluation[chosen])


class _Details:
    """Works out each part of a verdict when it is first asked for."""

    reported: dict[str, Any] = {}  # noqa: RUF012
    given: dict[str, Any] = {}  # noqa: RUF012
    _tree: "_Tree | None" = None
    _findings: tuple[Finding, ...] | None = None
    _rules: tuple[RuleResult, ...] | None = None
    _excerpts: "Excerpts | None" = None
    _report: dict[str, Any] | None = None

    def __init__(self, evaluation: Evaluation, top: Outcome) -> None:
        self._evaluation = evaluation
        self._top = top

    def grades(self) -> dict[str, str]:
        outcomes = self._walked().outcomes
        return {name: GRADES[min(each.grade for each in outcomes[name])].value for name in outcomes}

    def findings(self) -> tuple[Finding, ...]:
        if self._findings is None:
            tree = self._walked()
            locator = Locator(self._evaluation, tree.notes, tree.hide)
            self._findings = tuple(map(Finding, tree.notes, repeat(locator), count()))
        return self._findings

    def rules(self) -> tuple[RuleResult, ...]:
        if self._rules is None:
            tree, findings, top = self._walked(), iter(self.findings()), self._top.plan
            counts = Counter(plan.name for plan in tree.owners)
            self._rules = tuple(
                _result(outcomes, tuple(islice(findings, counts[name])))
                for name, outcomes in tree.outcomes.items()
                if counts[name] or name != top.name or top.kind != "gate"
            )
        return self._rules

    def skipped(self) -> tuple[str, ...]:
        by_name = self._walked().outcomes
        linked = (
            link.name for outcomes in by_name.values() for each in outcomes if each.parts for link in each.plan.links
        )
        return tuple(dict.fromkeys(name for name in linked if name not in by_name))

    def applied(self) -> dict[str, set[str]]:
        return {
            name: {part.plan.name for each in outcomes for part in filter(None, each.parts)}
            for name, outcomes in self._walked().outcomes.items()
        }

    def inputs(self) -> list[dict[str, Any]]:
        evaluation, project = self._evaluation, self._evaluation.project
        entries, digests = [], dict[object, str | None]()
        for name, reading in sorted(evaluation.readings.items()):
            plan = evaluation.plan.values[name]
            kind = "evidence" if isinstance(plan, InputPlan) and plan.is_evidence else "artifact"
            # A pack and the packs that it imports often read the very same records.
            is_listed = isinstance(reading.value, list) and reading.present and not reading.documents
            if (same := tuple(map(id, reading.value)) if is_listed else name) not in digests:
                digests[same] = _digest(reading)
            entries.append({"name": name, "kind": kind, "sha256": digests[same], "attested": reading.attested})
        of_inputs = {document.file for document in project.memory.documents}
        for path in sorted(project.memory.consulted | (project.memory.contents.keys() - of_inputs)):
            digest = project.sha256(path) if path in project.memory.contents else None
            entries.append({"name": path, "kind": "file", "sha256": digest, "attested": False})
        return entries

    def excerpts(self) -> "Excerpts":
        if self._excerpts is None:
            from .excerpts import Excerpts
            from .secrets import hunts_secrets

            memory = self._evaluation.project.memory
            contents = memory.contents | {
                each.file: each.content for each in memory.documents if each.file and each.content
            }
            tree = self._walked()
            found = zip(map(hunts_secrets, tree.owners, tree.notes), self.findings(), strict=True)
            hunted = {(each.file, each.line) for is_hunted, each in found if is_hunted and each.file and each.line}
            self._excerpts = Excerpts(contents, tree.secrets(), hunted)
        return self._excerpts

    def report(self) -> dict[str, Any]:
        if self._report is None:
            self._report = {name: self._walked().hidden_in(value) for name, value in self.reported.items()}
        return self._report

    def params(self) -> dict[str, Any]:
        from ...model.masking import masked_value

        return {name: masked_value(value, name) for name, value in self.given.items()}

    def hide(self) -> Callable[[str], str]:
        return self._walked().hide

    def _walked(self) -> "_Tree":
        if self._tree is None:
            self._tree = _Tree(self._evaluation, self._top)
        return self._tree


class _Tree:
    """A gate's outcomes and notes in order, and the secrets to hide in them.

    Findings hold this, and it holds none, so they make no cycle.
    """

    __slots__ = ("_evaluation", "_hidden", "_known", "notes", "outcomes", "owners")

    def __init__(self, evaluation: Evaluation, top: Outcome) -> None:
        self._evaluation = evaluation
        self._known: Secrets | None = None
        self._hidden: dict[str, str] = {}
        # Every outcome comes after those it rests on. One name has several if gates reach it in different ways.
        self.outcomes: dict[str, list[Outcome]] = {}
        self._gather(top)
        self.notes: list[Note] = []
        self.owners: list[MemberPlan] = []  # the rule or gate of each note
        for outcomes in self.outcomes.values():
            first = outcomes[0]
            if notes := _notes(outcomes) if first.parts or len(outcomes) > 1 else first.notes:
                self.notes += notes
                self.owners += [first.plan] * len(notes)

    def _gather(self, outcome: Outcome) -> None:
        name, known = outcome.plan.name, self.outcomes
        if name not in known or outcome not in known[name]:
            for part in outcome.parts:
                if part is not None:
                    self._gather(part)
            known.setdefault(name, []).append(outcome)

    def hide(self, text: str) -> str:
        if text not in self._hidden:
            self._hidden[text] = self.secrets().hide(text)
        return self._hidden[text]

    def hidden_in(self, value: Any) -> Any:
        if isinstance(value, dict):
            members: dict[str, Any] = {}
            for number, (key, each) in enumerate(value.items(), 1):
                # Keys that are masked alike must stay apart.
                name = self.hide(key)
                while name != key and (name in members or name in value):
                    name += f" {number}"
                members[name] = self.hidden_in(each)
            return members
        if isinstance(value, list):
            return list(map(self.hidden_in, value))
        if isinstance(value, str):
            from ..secrecy.settings import masked_settings

            return masked_settings(self.hide(value))
        # A PIN or a password may be all digits.
        return value if type(value) is not int or (shown := self.hide(str(value))) == str(value) else shown

    def secrets(self) -> "Secrets":
        if self._known is None:
            self._known = _secrets_class().of(self._evaluation, self.owners, self.notes)
        return self._known


@cache
def _secrets_class() -> "type[Secrets]":
    """An open gate has no words to mask, and need not import it."""
    from .secrets import Secrets

    return Secrets


def _notes(outcomes: list[Outcome]) -> list[Note]:
    notes = list(outcomes[0].notes)
    for outcome in outcomes[1:]:
        known = {note[:4] for note in notes}
        notes += [note for note in outcome.notes if note[:4] not in known]
    closed = {
        part.plan.name: outcome.plan.origin
        for outcome in outcomes
        for part in outcome.parts
        if part is not None and part.standing < part.grade
    }
    if not closed:
        return notes
    message = "the gate `{}` is closed: it is provisional, and accepts only verified"
    return notes + [Note(at, "gate-closed", UNAVAILABLE, message.format(name)) for name, at in closed.items()]


def _result(outcomes: list[Outcome], findings: tuple[Finding, ...]) -> RuleResult:
    plan = outcomes[0].plan
    blockers = (
        part for each in outcomes if plan.kind == "gate" or not each.evaluated for part in filter(None, each.parts)
    )
    blocked_by = tuple(dict.fromkeys(part.plan.name for part in blockers if part.standing < PROVISIONAL))
    grade = GRADES[min(each.grade for each in outcomes)]
    examined = max(each.examined for each in outcomes)
    return RuleResult(
        plan.name, plan.kind, plan.title, grade, examined, findings, blocked_by, plan.description, plan.link
    )


def _digest(reading: Reading) -> str | None:
    """Of the file's bytes if the input is one file, and else of the value's canonical JSON."""
    if not reading.present:
        return None
    content = next((each.content for each in reading.documents if each.value is reading.value), None)
    if content is None:
        # The check's own steps may all be spent, and the digest must not depend on that.
        steps = step_budget(STEPS.default, {})
        content = attempt(lambda: canonical(weighed(steps, reading.value, 1, TEXT_COPIED), ascii=True).encode())
    return None if content is None else sha256_of(content)
