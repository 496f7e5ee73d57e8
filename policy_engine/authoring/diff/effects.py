"""Decides what a change does to a gate or a machine: by a proof, or by an example that the engine bears out."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ...compiler.checking.names import Entity
from ...compiler.pipeline import Analysis
from ...model.grades import PROVISIONAL, VERIFIED
from ..logic.examples.calls import spelt
from ..logic.formulas import NULL, Allowance, Node, TooLarge, any_of, choice, constant, parts_of
from ..logic.meaning.gates import Gates
from ..logic.meaning.results import Unmodelled
from ..logic.meaning.statements import WAIVED, Fault
from ..logic.meaning.values import has, member
from ..logic.meaning.worlds import Reading
from ..logic.questions import Questions
from ..logic.solving.patterns import test_of
from ..substance import own_gates, substantial_reach
from .sides import Sides
from .witnesses import Example, Witnesses

# Harmless first. `stricter` is a proof: the new gate is open only where the old one was.
UNCHANGED, STRICTER, REVIEW, WEAKER = EFFECTS = ("unchanged", "stricter", "needs review", "weaker")
NO_LOOKS, FIRST_LOOKS, LATER_LOOKS = slice(0), slice(1), slice(1, None)
UNITS, _WORK = 20_000_000, 8_000_000
_MANY_DECLARATIONS = 40
_WITH_THE_EXTRA = "the `prove` extra would look for a proof, or for an example that now gets through"


class Effect(NamedTuple):
    name: str
    reason: str | None = None
    example: Example | None = None


class Comparison:
    """All the gates share one budget, so that the time is bounded however many there are."""

    def __init__(self, old: Analysis, new: Analysis) -> None:
        self._sides, self.questions, self._allowance = Sides(old, new), Questions(UNITS), Allowance(_WORK)
        self.witnesses = Witnesses(self._sides, self.questions)
        self._effects: dict[str, Effect] = {}
        self._steps: dict[str, Effect] = {}

    def effect_on(self, top: Entity) -> Effect:
        """`top` is the new policy's, and the old one has its like."""
        try:
            with self._allowance:
                if top.kind == "machine":
                    return self._on_machine(top)
                return _worst([self._on_gate(top.name), *self._on_hooks(top.name)])
        except Unmodelled as error:
            return Effect(REVIEW, f"nothing can be proven of {error}")
        except (TooLarge, RecursionError):
            return Effect(REVIEW, "it is too large for a proof")

    def _on_hooks(self, gate: str) -> Iterator[Effect]:
        before, after = (_when_asked(each, gate) for each in self._sides.readings())
        if before != after:
            yield Effect(REVIEW, f"a hook asked it {before}, and now asks it {after}")

    def _on_machine(self, machine: Entity) -> Effect:
        sides, effects = self._sides, [self._on_steps(machine)]
        if any(each.root.follow or each.root.spaces["machine"] for each in (sides.old, sides.new)):
            was_followed, is_followed = (each.plan.followed == machine.name for each in sides.engines)
            effects += [Effect(REVIEW, "work in the project goes by another machine")] * (was_followed != is_followed)
        before, after = (_gates_of(each, machine.name) for each in sides.readings())
        is_replayed = any(machine in sides.new.graph.reach(each) for each in own_gates(sides.new))
        for gate in sorted(before & after, key=lambda each: (each not in self._effects, each)):
            if gate not in self._effects and _worst(effects).name in (REVIEW, WEAKER):
                break  # A person must look anyway.
            effects.append(
                self._on_gate(gate)._replace(reason=f"that is the effect on the gate `{gate}`, which it needs")
            )
            if is_replayed and effects[-1].name in (UNCHANGED, STRICTER) and not self._keeps_doubts(gate):
                effects.append(Effect(REVIEW, f"a step may now record `{gate}` as verified where it was provisional"))
        return Effect(UNCHANGED) if (worst := _worst(effects)).name == UNCHANGED else worst

    def _keeps_doubts(self, gate: str) -> bool:
        """Whether it is verified only where it was. A replay gives a run the grades that its steps recorded."""
        return self._sides.is_untouched(self._sides.readings()[1].members[gate]) or any(
            self.questions.implies(new.is_open(gate, VERIFIED), old.is_open(gate, VERIFIED))
            for old, new in (self._sides.outlines, self._sides.gates())
        )

    def _on_steps(self, machine: Entity) -> Effect:
        """On which steps a machine takes, whatever its gates say."""
        if machine.name not in self._steps:
            self._steps[machine.name] = self._decided_steps(machine)
        return self._steps[machine.name]

    def _decided_steps(self, machine: Entity) -> Effect:
        (old, new), name = self._sides.readings(), machine.name
        worlds = (old.first, old.second) if new.evidence(machine) else (old.first,)
        if self._sides.is_untouched(machine) or all(
            each.machines(name).whole(name) is each.twin_in(new).machines(name).whole(name) for each in worlds
        ):
            return Effect(UNCHANGED)
        before, after = (each.first.machines(name) for each in (old, new))
        claims = after.narrowings(name, before)
        is_on_evidence = new.evidence(machine) or old.evidence(old.machines[name])
        if claims is not None and not is_on_evidence and all(self.questions.implies(*each) for each in claims):
            new.narrowed[name] = old
            return Effect(STRICTER)
        if before.replayed(name) is after.replayed(name):
            return Effect(REVIEW, "a fact, or the gate that a state `allows`, is changed")
        runs = self.witnesses.runs(machine)
        if steps := runs.newly_successful or runs.refused:
            said = (
                f"`{each['exit']}{spelt(each['payload']) if 'payload' in each else ''}` by {each['actor']}"
                for each in steps
            )
            return Effect(
                WEAKER, f"this run now {'succeeds' if runs.newly_successful else 'is allowed'}: {', '.join(said)}"
            )
        return Effect(REVIEW, "it may take or refuse other steps")

    def _on_gate(self, name: str) -> Effect:
        if name not in self._effects:
            self._effects[name] = self._decided(name)
        return self._effects[name]

    def _decided(self, name: str) -> Effect:
        """The steps go from the cheapest to the dearest. A large gate is spared those that could only refine it."""
        sides, (old, new) = self._sides, self._sides.readings()
        if sides.is_untouched(gate := new.members[name]):
            return Effect(UNCHANGED)
        reached = sides.new.graph.reach(gate)
        for machine in (each for each in new.machines.values() if each in reached and each.name in old.machines):
            self._on_steps(machine)  # What is proven of a machine is then known of its replays.
        if example := self.witnesses.example(name, NO_LOOKS):
            return Effect(WEAKER, example=example)
        doubts, is_large = list(self._doubts(name)), len(reached) > _MANY_DECLARATIONS
        if doubts and is_large:
            example = self.witnesses.example(name, FIRST_LOOKS)
            return Effect(WEAKER, example=example) if example else _worst(doubts)
        closer = sides.outlines if is_large else sides.gates()
        for gates, looks in ((sides.outlines, FIRST_LOOKS), (closer, LATER_LOOKS)):
            if self._is_no_weaker(name, *gates, is_brief=looks == FIRST_LOOKS):
                return _worst(doubts) if doubts else self._harmless(name, (gates, closer), is_large)
            if example := self.witnesses.example(name, looks):
                return Effect(WEAKER, example=example)
        return _worst([*doubts, self._unproven(name, *closer, is_large)])

    def _is_no_weaker(self, name: str, old: Gates, new: Gates, *, is_brief: bool) -> bool:
        before, after = (each.reading.members[name].plan for each in (old, new))
        # To accept less is stricter, and the rest is easier to prove of a gate that accepts the same.
        relaxed = Gates(new.reading, {name: after._replace(accepts=before.accepts)}, new.opaque)
        return any(
            self.questions.implies(each.is_open(name), old.is_open(name), is_brief=is_brief)
            for each in ((relaxed, new) if after.accepts > before.accepts else (new,))
        )

    def _harmless(self, name: str, views: Iterable[tuple[Gates, Gates]], is_large: bool) -> Effect:
        with suppress(Unmodelled, TooLarge):
            for old, new in views:
                if self.questions.implies(old.is_open(name), new.is_open(name), is_brief=is_large):
                    return Effect(UNCHANGED)
        return Effect(STRICTER)

    def _unproven(self, name: str, old: Gates, new: Gates, is_large: bool) -> Effect:
        questions, was_open, is_open = self.questions, old.is_open(name), new.is_open(name)
        if not questions.has_solver:
            # A new pattern or count may well say what the old form did, and only the solver could tell.
            added = set(parts_of(is_open)).difference(parts_of(was_open))
            is_plain = not any(test_of(each) or each.op in ("first", "last", "sum") for each in added)
            return Effect(WEAKER if is_plain and questions.implies(was_open, is_open) else REVIEW, _WITH_THE_EXTRA)
        if not _waivers_in(is_open) <= _waivers_in(was_open) and self.witnesses.opens_by_waiver(name):
            return Effect(WEAKER, "a waiver now opens it, where none did")
        if questions.implies(new.holds_at_first(name), old.holds_at_first(name), is_brief=is_large):
            return Effect(REVIEW, "it could open where only some records are signed, by passing over a signed failure")
        if questions.implies(was_open, is_open, is_brief=is_large):
            return Effect(REVIEW, "it still opens wherever it did, and may open elsewhere, but no example was found")
        return Effect(REVIEW, "neither a proof nor an example was found")

    def _doubts(self, name: str) -> Iterator[Effect]:
        """What is never harmless, even if the gate opens no more often."""
        old, new = self._sides.readings()
        before, after = (
            {each.name: each for each in substantial_reach([side.members[name]]) if each.kind == "input"}
            for side in (old, new)
        )
        new_facts = {
            new.source(each)[0] for each in after.values() if not (new.evidence(each) or new.counterpart(each))
        }
        for input, entity in sorted(before.items()):
            if input in after and self._sides.is_untouched(after[input]) and not new_facts:
                continue
            # It may have been renamed too, so it is also known by what it reads.
            is_a_fact = old.source(entity)[0] in new_facts or (input in after and not new.evidence(after[input]))
            if old.evidence(entity) and is_a_fact:
                yield Effect(WEAKER, f"`{input}` is no longer evidence, so somebody's word now counts as verified")
            elif input in after and old.source(entity)[0] != new.source(after[input])[0]:
                yield Effect(REVIEW, f"what `{input}` reads is changed")
        if not self._keeps_wants(name):
            yield Effect(REVIEW, "a want is changed, which decides what `run` and `ci` execute")

    def _keeps_wants(self, name: str) -> bool:
        old, new = self._sides.outlines
        before, after = old.wanting(name), new.wanting(name)
        alike = [use for use in before if use.name in old.opaque and before[use] is after.get(use)]
        wanted, wants = (
            side.wants({use: is_run for use, is_run in own.items() if use not in alike})
            for side, own in ((old, before), (new, after))
        )
        differing = {each.want for each in wanted} ^ {each.want for each in wants}
        if differing and differing - {each.want for each in old.wants({use: before[use] for use in alike})}:
            return False

        def when(side: dict[Fault, Node], counts: Callable[[Fault], bool]) -> Node:
            return any_of(side[each] for each in side if counts(each))

        # A command that comes from an input may be safe to run only under the conditions before it.
        if not self.questions.implies(when(wants, _rests_on_input), when(wanted, _rests_on_input)):
            return False
        # A gate that is open while it wants a run may be closed by that run, so it must not stop asking.
        was_asked = when(wanted, lambda each: each.grade >= PROVISIONAL)
        return self.questions.implies(was_asked & new.is_open(name), any_of(wants.values()))


def _worst(effects: Iterable[Effect]) -> Effect:
    return max(effects, key=lambda each: EFFECTS.index(each.name))


def _when_asked(reading: Reading, gate: str) -> str:
    if not any(call.traits.is_tool_call for call in reading.analysis.graph.readers[reading.members[gate]]):
        return "only at a stop, if at all"
    states = (state for each in reading.machines.values() for state in each.plan.states.values())
    return "only in a state that `allows` it" if any(each.allows == gate for each in states) else "at each tool call"


def _gates_of(reading: Reading, machine: str) -> set[str]:
    machines = (each for each in reading.analysis.graph.reach(reading.machines[machine]) if each.kind == "machine")
    return {used.name for each in machines if each.aside for used in each.aside.uses if used.kind == "gate"}


def _waivers_in(formula: Node) -> set[Node]:
    return {each for each in parts_of(formula) if each.op == "call" and each.detail.name == WAIVED}


def _rests_on_input(fault: Fault) -> bool:
    """Whether the command that it wants does. An approval has none."""
    want = fault.want or NULL
    unknowns = parts_of(choice(has(want, command := constant("command")), member(want, command), NULL))
    return any(
        (each.op == "root" and each.detail[0][0] not in ("param", "given"))
        or (each.op == "call" and not each.detail.run)
        for each in unknowns
    )
