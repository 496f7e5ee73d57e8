"""Grades rules and gates: once on everything, and again on attested evidence alone."""

from functools import partial

from ...model.errors import Breakdown
from ...model.grades import FAILED, PROVISIONAL, UNAVAILABLE, VERIFIED, WARN
from ..evaluation.lazy import LazyEvaluation
from ..evaluation.notes import ENGINE_CODES, Note, Notebook, notes_of
from ..evaluation.state import Evaluation
from ..plan import Code, Link, MemberPlan

NOTHING: frozenset[str] = frozenset()


class Outcome:
    """A graded rule, lineage or gate. `parts` follows the plan's links, with None for one that was skipped."""

    __slots__ = ("decided", "evaluated", "examined", "grade", "notes", "parts", "plan", "standing")

    def __init__(
        self,
        plan: MemberPlan,
        notes: list[Note],
        parts: "list[Outcome | None]",
        examined: int = 0,
        evaluated: bool = True,
        decided: bool = True,
    ) -> None:
        self.plan = plan
        self.notes = notes
        self.parts = parts
        self.examined = examined
        self.evaluated = evaluated  # false if what it needs kept it from running
        self.decided = decided  # false if its `when` could not be computed
        grade = VERIFIED
        for note in notes:
            if note.grade < grade:
                grade = note.grade
        for part in parts:
            if part is not None and part.standing < grade:
                grade = part.standing
        self.grade: int = grade
        # The grade it counts as inside something else: a closed gate is `unavailable` at best.
        self.standing: int = grade if grade >= plan.accepts else min(grade, UNAVAILABLE)

    def replacing(self, notes: list[Note], parts: "list[Outcome | None]") -> "Outcome":
        return Outcome(self.plan, notes, parts, self.examined, self.evaluated, self.decided)


def judge(evaluation: Evaluation, name: str) -> Outcome:
    first = _Round(evaluation)
    outcome = first.outcome(name, NOTHING)
    if not evaluation.plan.members[name].evidence or not evaluation.unattested():
        return outcome
    comparison = _Comparison(first, second := _SecondRound(first))
    return comparison.outcome(outcome, second.outcome(name, NOTHING))


class _Round:
    """Grades on one evaluation's values."""

    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation = evaluation
        self.held_back: set[str] = set()  # the rules whose needs kept them from running
        self._room = evaluation.request.most_findings
        self._members = evaluation.plan.members
        self._outcomes: dict[str | tuple[str, frozenset[str]], Outcome] = {}

    def outcome(self, name: str, without: frozenset[str]) -> Outcome:
        plan = self._members[name]
        is_gate = plan.kind == "gate"
        key = (name, without) if is_gate else name
        if (outcome := self._outcomes.get(key)) is None:
            outcome = self._outcomes[key] = self._gate(plan, without) if is_gate else self._rule(plan)
        return outcome

    def _gate(self, plan: MemberPlan, without: frozenset[str]) -> Outcome:
        parts: list[Outcome | None] = []
        has_applied = False
        for link in plan.links:
            if link.name in without:
                part = None
            else:
                part = self._applied(link, without) if link.when is None else self._member(link, link.when, without)
            parts.append(part)
            has_applied |= part is not None and not link.warns
        notes = []
        if not has_applied:
            notes.append(Note(plan.origin, "nothing-applied", UNAVAILABLE, f"no rule of `{plan.name}` applied"))
        for mode in plan.reported_modes:
            try:
                self.evaluation[mode]
            except Exception as error:
                notes += [note for note in notes_of(error, plan.origin) if note.code == "wrong-mode"]
        return Outcome(plan, notes, parts)

    def _member(self, link: Link, when: Code, without: frozenset[str]) -> Outcome | None:
        try:
            if not self.evaluation.code[when](self.evaluation):
                return None
        except Exception as error:
            return self._undecided(link, without, list(notes_of(error, link.origin)))
        return self._applied(link, without)

    def _undecided(self, link: Link, without: frozenset[str], notes: list[Note]) -> Outcome:
        return Outcome(self._members[link.name], notes, [], decided=False)

    def _applied(self, link: Link, without: frozenset[str]) -> Outcome:
        outcome = self.outcome(link.name, without | link.without if link.without else without)
        return _restated(outcome, link, {}) if link.warns or link.code is not None else outcome

    def _rule(self, plan: MemberPlan) -> Outcome:
        needs: list[Outcome | None] = [self.outcome(link.name, NOTHING) for link in plan.links] if plan.links else []
        for need in needs:
            if need is not None and need.standing < PROVISIONAL and self._holds_back(need, plan):
                self.held_back.add(plan.name)
                return Outcome(plan, [], needs, evaluated=False)
        notes, examined = self.findings(plan)
        return Outcome(plan, notes, needs, examined)

    def _holds_back(self, unmet: Outcome, plan: MemberPlan) -> bool:
        return True

    def findings(self, plan: MemberPlan) -> tuple[list[Note], int]:
        """Run a rule's or a lineage's own body. Give its notes, and how many items it examined."""
        evaluation, notebook, examined = self.evaluation, Notebook(self._room, self.evaluation.steps), 0
        if (watcher := evaluation.request.watcher) is not None:
            watcher.begin("rule", plan.name)
        try:
            examined = evaluation.code[plan.body](evaluation, notebook) if plan.body else self._lineage(plan, notebook)
        except Exception as error:
            notebook.notes[self._room :] = notes_of(error, plan.origin)
        if notes := notebook.notes:
            self._room = max(self._room - len(notes), 0)
            notes = notes if evaluation.plan.waive is None else evaluation.plan.waive(evaluation, notes)
        if watcher is not None:
            watcher.end()
        return notes, examined + notebook.examined

    def _lineage(self, plan: MemberPlan, notebook: Notebook) -> int:
        evaluation, code = self.evaluation, self.evaluation.code
        lineage = evaluation[plan.name]
        pin = lineage.plan.pin and partial(code[lineage.plan.pin], evaluation, notebook)
        examined: int = lineage.judge(notebook, pin, lineage.plan.fix and partial(code[lineage.plan.fix], evaluation))
        notebook.require_room(0)
        return examined


class _SecondRound(_Round):
    """Grades on attested evidence. Where there is too little to say whether a rule applies, it runs the rule."""

    def __init__(self, first: _Round) -> None:
        from .hiding import Search

        everything = first.evaluation
        super().__init__(LazyEvaluation(everything.plan, everything.code, everything.request, everything))
        self._first = first
        self._search = Search(everything, self.evaluation, lambda trial, rule: _Round(trial).findings(rule)[0])

    def outcome(self, name: str, without: frozenset[str]) -> Outcome:
        return super().outcome(name, without) if self._members[name].evidence else self._first.outcome(name, without)

    def findings(self, plan: MemberPlan) -> tuple[list[Note], int]:
        notes, examined = super().findings(plan)
        try:
            return _joined(notes, self._search.failures(plan)) if plan.body else notes, examined
        except Breakdown as error:
            return _joined(notes, list(notes_of(error, plan.origin))), examined

    def _undecided(self, link: Link, without: frozenset[str], notes: list[Note]) -> Outcome:
        if link.when is None or not self._search.may_apply(link.when, link.origin.inputs):
            return super()._undecided(link, without, notes)
        outcome = self._applied(link, without)
        return Outcome(outcome.plan, notes + outcome.notes, outcome.parts, outcome.examined, outcome.evaluated, False)

    def _holds_back(self, unmet: Outcome, plan: MemberPlan) -> bool:
        return not unmet.plan.evidence or plan.name in self._first.held_back


class _Comparison:
    """Lowers what the first round found to what the second one bears out. It never raises a grade."""

    def __init__(self, first: _Round, second: _Round) -> None:
        self._first = first
        self._second = second
        self._doubted = set(first.evaluation.unattested())
        self._compared: dict[tuple[Outcome, Outcome], Outcome] = {}

    def outcome(self, first: Outcome, second: Outcome, way: tuple[Link, ...] = ()) -> Outcome:
        """`way` is the links that lead here from the gate being checked."""
        plan = first.plan
        if not plan.evidence:
            return first
        if (first, second) not in self._compared:
            links = zip(plan.links, first.parts, second.parts, strict=True)
            parts = [self._part(plan, one, other, (*way, link)) for link, one, other in links]
            outcome = first.replacing(_joined(first.notes, self._failures(second)), parts)
            # A gate whose members already say what is unattested does not say it again.
            unexplained = VERIFIED if plan.kind == "gate" else PROVISIONAL
            is_lower = outcome.grade >= unexplained and second.grade < first.grade
            self._compared[first, second] = self._lowered(outcome, plan) if is_lower else outcome
        return self._compared[first, second]

    def _part(
        self, owner: MemberPlan, first: Outcome | None, second: Outcome | None, way: tuple[Link, ...]
    ) -> Outcome | None:
        if first is None or not first.decided:
            failures = second and self._only_failures(second, {})
            if failures is None or first is None:
                return failures or first
            # Its `when` failed, so it examined nothing, whether or not the second round has more to say.
            notes = _joined(first.notes, failures.notes)
            return Outcome(failures.plan, notes, failures.parts, 0, failures.evaluated, failures.decided)
        if owner.kind != "gate":
            way = tuple(link._replace(without=NOTHING) for link in way)
        if second is not None and second.decided:
            return self.outcome(first, second, way)
        # It applies only on somebody's word. That word must not also hide what attested evidence says of it.
        second = self._second.outcome(first.plan.name, NOTHING.union(*(link.without for link in way)))
        for link in reversed(way):
            second = _restated(second, link, {})
        outcome = self.outcome(first, second, way)
        return outcome if outcome.grade < VERIFIED else self._lowered(outcome, owner)

    def _lowered(self, outcome: Outcome, reader: MemberPlan) -> Outcome:
        """Add the finding that names the unattested evidence which `reader` reaches."""
        evaluation, second = self._first.evaluation, self._second.evaluation
        read = self._doubted | second.keys() | second.errors.keys()
        unattested = read.intersection(evaluation.unattested())
        notes = []
        for name in [name for name in reader.evidence if name in unattested] or reader.evidence:
            reading = evaluation.readings.get(name)
            is_absent = reading is not None and not reading.present
            basis = f"the absence of `{name}`" if is_absent else f"`{name}`"
            origin = outcome.plan.origin._replace(inputs=(name,))
            fix = f"Have `{name}` signed by a trusted key, or vouch for it with `--attested {name}`."
            message = f"this rests on {basis}, which is not attested"
            notes.append(Note(origin, "unattested", PROVISIONAL, message, None if is_absent else fix))
        return outcome.replacing(outcome.notes + notes, outcome.parts)

    def _failures(self, outcome: Outcome) -> list[Note]:
        """What stands of the second round's notes. A cut can break a lineage or a replay, so there must be none."""
        notes = [note for note in outcome.notes if note.is_breakdown or note.grade == FAILED]
        if notes and any(name in outcome.plan.evidence for name in self._first.evaluation.unattested()):
            return [note for note in notes if note.is_breakdown or note.origin.binding]
        return notes

    def _only_failures(self, outcome: Outcome, known: dict[int, Outcome | None]) -> Outcome | None:
        """Cut what applied only in the second round down to its failures."""
        if id(outcome) not in known:
            notes = self._failures(outcome)
            parts = [part and self._only_failures(part, known) for part in outcome.parts]
            known[id(outcome)] = outcome.replacing(notes, parts) if notes or any(parts) else None
        return known[id(outcome)]


def _restated(outcome: Outcome, link: Link, known: dict[int, Outcome]) -> Outcome:
    """Apply a member's `as warn` and `code` to what its statements found. What the engine found stays as it is."""
    if not link.warns and link.code is None:
        return outcome
    if id(outcome) not in known:
        notes = [
            note
            if note.code in ENGINE_CODES
            else note._replace(code=link.code or note.code, grade=WARN if link.warns else note.grade)
            for note in outcome.notes
        ]
        known[id(outcome)] = outcome.replacing(notes, [part and _restated(part, link, known) for part in outcome.parts])
    return known[id(outcome)]


def _joined(notes: list[Note], more: list[Note]) -> list[Note]:
    known = {(note.origin, note.message) for note in notes} if more else ()
    return notes + [note for note in more if (note.origin, note.message) not in known]
