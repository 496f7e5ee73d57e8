"""Families of small policies that differ in a choice or two, and what `diff` says of each pair of them.

A policy is written from named choices, so a relative is the same policy with a few of them made again. The engine
judges each on the same calls, makes the runs that it wants and steps its machine, and so finds weakenings without the
prover's help.
"""

from itertools import permutations
from pathlib import Path
from random import Random
from unittest import mock

from generated import analysed
from reference.inputs import REGISTRY, signed

import policy_engine
from policy_engine.authoring.diff import effects
from policy_engine.authoring.logic.meaning import worlds
from policy_engine.authoring.substance import substantial_reach
from policy_engine.compiler import assembly
from policy_engine.model.grades import PROVISIONAL, RANKS
from policy_engine.runtime.evaluation.notes import ENGINE_CODES

ROOT = Path(__file__).parent
FORMS = (None, "waivers", "wants", "lineage", "machine", "replay")
PATHS = ["src/a.py", "src/x/b.py", "src/a.md", "docs/a.md", "a.py", "./src/a.py", "src"]
GLOBS = ["'src/'", "'src/*.py'", "'**/*.py'", "'**.py'", "'**'", "['src/', 'docs/']", "['src/x/', 'docs/*.md']", "owns"]
ITEM = 'id: str, n: int, ok: bool, kind: "a" | "b" | "c", owner: str?, path: str, deps: list[str] = []'


class Writer:
    def __init__(self, seed, remade=()):
        self.seed, self.remade, self.made = seed, dict(remade), {}
        self.form = FORMS[seed % len(FORMS)]
        self.is_small = seed % 5 != 0  # One rule is far quicker, and most of the logic is in rules.

    def pick(self, key, *options):
        self.made[key] = None
        chosen = Random(f"{self.seed} {key} {self.remade.get(key)}").choice(options)
        return chosen() if callable(chosen) else chosen

    def number(self, key):
        return self.pick(f"{key} number", "0", "1", "1", "2", "2", "3", "most", "bound")

    def compared(self, key, value):
        return f"{value} {self.pick(f'{key} op', '<', '<=', '<=', '>=', '>', '==', '!=')} {self.number(key)}"

    def of_item(self, key, item, depth=1):
        def pair(word):
            parts = [self.of_item(f"{key} {side}", item, depth - 1) for side in "lr"]
            return "(" + f" {word} ".join(parts[:: self.pick(f"{key} order", 1, -1)]) + ")"

        other = f"{item}o"
        plain = (
            f"{item}.ok",
            lambda: self.compared(key, f"{item}.n"),
            lambda: self.compared(key, f"({item}.n - 2) {self.pick(f'{key} sum', '+', '*', '%', '//')} plan.size"),
            lambda: self.compared(key, f"sizes[{item}.id]"),
            lambda: self.compared(key, f"len({item}.deps)"),
            lambda: f"{item}.kind " + self.pick(f"{key} set", "!= 'c'", "in ['a', 'b']", "== 'a'", "not in ['b']"),
            lambda: self.pick(
                f"{key} null", f"{item}.owner != null", f"({item}.owner ?? 'a') == 'a'", f"{item}.owner != 'b'"
            ),
            lambda: f"glob({item}.path, {self.pick(f'{key} glob', *GLOBS)})",
            lambda: self.pick(
                f"{key} text",
                *(f"starts_with({item}.path, '{each}')" for each in ("src", "src/", "src/x")),
                f"'.py' in {item}.path",
                f"ends_with({item}.path, '.py')",
            ),
            lambda: (
                f"{self.pick(f'{key} how', 'any', 'all')}({other}.id == {item}.id for {other} in {self.source(key)})"
            ),
            f"is_fine({item})",
        )
        mixed = (lambda: pair(self.pick(f"{key} word", "and", "or")),) * 5 if depth else ()
        return self.pick(f"{key} not", "", "", "", "not ") + "(" + self.pick(key, *plain, *mixed) + ")"

    def source(self, key):
        choices = self.pick(
            "sources",
            ["tasks"],
            ["tasks", "some"],
            ["runs"],
            ["runs"],
            ["runs", "votes"],
            ["runs", "votes", "notes"],
            ["tasks", "runs", "notes"],
            ["runs", "passed"],
        )
        return self.pick(f"{key} source", *choices)

    def loop(self, key, item):
        head = f"for {item} in {self.source(key)}"
        return head + self.pick(f"{key} filter", "", "", lambda: f" if {self.of_item(f'{key} if', item, 0)}")

    def condition(self, key, depth=1, reads_mode=True):
        def quantified():
            test, loop = self.of_item(f"{key} test", "x"), self.loop(key, "x")
            forms = (
                f"all({test} {loop})",
                f"not any(not {test} {loop})",
                f"count(not {test} {loop}) == 0",
                f"any({test} {loop})",
                f"len([x {loop}]) > 0",
            )
            return self.pick(f"{key} form", *forms)

        def pair():
            parts = [self.condition(f"{key} {side}", depth - 1, reads_mode) for side in "lr"]
            return (
                "(" + self.pick(f"{key} word", " and ", " or ").join(parts[:: self.pick(f"{key} order", 1, -1)]) + ")"
            )

        def at_an_end():
            end = self.pick(f"{key} end", "first", "last")
            return f"{end}(x {self.loop(key, 'x')})?.ok {self.pick(f'{key} is', '== true', '!= false', '!= null')}"

        return self.pick(
            key,
            quantified,
            quantified,
            at_an_end,
            lambda: self.compared(key, f"len({self.source(key)})"),
            lambda: self.compared(key, f"count({self.of_item(f'{key} test', 'x', 0)} {self.loop(key, 'x')})"),
            lambda: self.compared(key, f"sum(x.n {self.loop(key, 'x')})"),
            lambda: self.compared(key, self.pick(f"{key} of", "plan.size", "plan.size", "data.n", "plan.share")),
            lambda: f"{self.source(key)}[{self.pick(f'{key} at', 0, -1, 1)}].ok",
            *[lambda: f"mode {self.pick(f'{key} mode', '==', '!=')} 'tiny'"] * reads_mode,
            *[pair] * 2 * depth,
        )

    def assertion(self, key, condition):
        start = self.pick(f"{key} keyword", "require", "check")
        grades = ("", "", " else unavailable", *((" else provisional", " else warn") if start == "check" else ()))
        grade = self.pick(f"{key} grade", *grades)
        return (
            f"{start} {condition}{grade}"
            + (self.pick(f"{key} says", "", "", "", ' "said {tasks[0].id}"') if grade else "")
            + (self.pick(f"{key} code", "", "", ' code "a"', ' code "b"') if self.form == "waivers" else "")
            + " at most"
            + (self.pick(f"{key} waivable", "", " waivable") if (self.form, start) == ("waivers", "check") else "")
        )

    def asking(self):
        """Rules that want runs, and one that judges whichever there are."""

        def asks(key):
            name = self.pick(f"{key} name", "'a'", "'b'", "plan.mode")
            lacks = self.pick(f"{key} spared", "", "", " or plan.size > 1", " or plan.size > 2", " or len(runs) > 0")
            grade = self.pick(f"{key} grade", "unavailable", "provisional", "warn")
            command = self.pick(f"{key} command", "'true'", "'false'", "'false'", "plan.mode")
            return f"check any(r.id == {name} for r in runs){lacks} else {grade} wants run({name}, {command})"

        needs = self.pick("asks needs", "", "", " needs r0")
        passes = self.pick("passes form", "all(r.ok for r in runs)", "last(runs)?.ok != false")
        return [f"rule asks{needs} {{", asks("asks 0"), asks("asks 1"), "}", f"rule passes {{ check {passes} }}"]

    def lineage(self):
        pin = self.pick("history pin", "y.n >= parent.n", "y.n > parent.n", "parent.ok", "y.ok or parent.ok", "true")
        tips = self.pick("ends part", "history.tips", "history.roots", "history.order", "ancestors(history, 'b')")
        return [
            f"lineage history{self.pick('history needs', '', '', ' needs r0')} over {self.loop('history', 'y')[4:]} {{",
            "id y.id",
            f"parents y.{self.pick('history parents', 'owner', 'owner', 'deps')}",
            self.pick("history per", "", "", "per y.kind"),
            f"shape {self.pick('history shape', 'dag', 'tree', 'chain')}",
            f"pin {pin}{self.pick('history grade', '', '', ' else unavailable')}",
            "}",
            f"rule ends {{ check {self.pick('ends how', 'all', 'any')}(x.ok for x in {tips}) }}",
        ]

    def exit(self, key, name, target):
        pick = self.pick
        fact = pick(f"{key} fact", "taker.actor", "taker.actor", "plan.mode", "label", "'human'")
        guard = pick(f"{key} guard", "n > 1", "n > 0", "tries < most", "tries < bound", "who != last")
        update = pick(f"{key} set", "", " set tries = tries + 1", " set last = who", " set tries = n")
        return [
            f"on {name}(n: int){pick(f'{key} by', '', '', ' by human')}{pick(f'{key} needs', '', ' needs ready')} {{",
            f"fact who: str = {fact}",
            pick(f"{key} require", "", "", "require n < 3", "require n < 2 else unavailable", "require who != last"),
            pick(f"{key} route", "", "", f"-> work if not ({guard}){update}", "-> lost if tries > 1"),
            f"-> {target}{update}",
            "}",
        ]

    def machine(self):
        pick = self.pick

        def allows(state):
            return pick(f"flow {state} allows", "", "allows quiet", "allows calm")

        replay = f"replay flow over steps{pick('followed so far', '', ' so far', ' so far')}"
        return [
            "artifact call from tool_call()",
            f"evidence steps: list[any] from signed(step_records){pick('steps default', '', ' default []')}",
            f"let label = {pick('label', 'plan.mode', repr('agent'), repr('human'))}",
            f"rule few {{ check {self.compared('few', 'len(call.paths)')} }}",
            "rule none { check len(call.paths) == 0 }\ngate quiet { none }\ngate calm { few }",
            f"rule sized {{\n{self.assertion('sized', self.compared('sized', 'plan.size'))}\n}}",
            f"gate ready{pick('ready accepts', '', *[' accepts provisional'] * 3)} {{ sized }}",
            "machine other { initial idle\nstate idle { on go -> over }\nfinal over success }",
            "machine part { data tries: int\ndata last: str = ''\ninitial work",
            f"state work {{ {allows('part')}", *self.exit("part go", "go", "over"), "on drop -> lost }",
            "final over success\nfinal lost failure }",
            f"machine flow {{ data tries: int = {pick('flow tries', 0, 0, 1)}\ndata last: str = ''\ninitial work",
            f"state work {{ {allows('work')}", *self.exit("flow go", "go", "inside"), "on drop -> lost }",
            f"state inside embeds part with tries = {pick('flow with', 'tries', '0')} {{",
            "on over -> done\non lost -> lost }",
            "final done success\nfinal lost failure }",
            pick("flow follow", "follow flow", "follow flow", "follow other", ""),
            "rule followed {",
            pick("followed form", replay, f"{replay} as run\ncheck {self.compared('followed', 'run.data.tries')}"),
            "}",
        ]  # fmt: skip

    def statement(self, key):
        def looped():
            body = [
                self.assertion(f"{key} {at}", self.of_item(f"{key} {at} test", "y"))
                for at in range(self.pick(f"{key} size", 1, 1, 2))
            ]
            return "\n".join([f"{self.loop(key, 'y')} {{", *body, "}"])

        def plain():
            return self.assertion(key, self.condition(f"{key} holds"))

        return self.pick(key, plain, plain, looped, lambda: f"if {self.condition(f'{key} if', 0)} {{\n{plain()}\n}}")

    def rule(self, name, earlier):
        body = [self.statement(f"{name} {at}") for at in range(self.pick(f"{name} size", 1, 1, 2))]
        needs = self.pick(f"{name} needs", "", "", "", *(f" needs {each}" for each in earlier))
        return "\n".join([f"rule {name}{needs} {{", *body[:: self.pick(f"{name} order", 1, -1)], "}"])

    def gate(self, name, members):
        lines = []
        for member in members:
            key = f"{name} {member}"
            line = member + (self.pick(f"{key} without", "", "", " without r0") if member == "inner" else "")
            line += self.pick(f"{key} warns", *[""] * 6, " as warn")
            line += self.pick(f"{key} when", "", "", "", lambda key=key: f" when {self.condition(f'{key} applies', 0)}")
            lines += [line] * (member == members[0] or self.pick(f"{key} is in", True, False))
        return "\n".join(
            [f"gate {name}{self.pick(f'{name} accepts', '', *[' accepts provisional'] * 2)} {{", *lines, "}"]
        )

    def policy(self):
        def default(name):
            return self.pick(f"{name} default", " default []", " default []", "")

        size = self.pick("size type", "size: int", "size: int", "size: int = 1")
        lines = [
            "language 1",
            f"type Item {{ {ITEM} }}",
            "param run_records: list[any]? = null",
            "param vote_records: list[any]? = null",
            "param step_records: list[any]? = null",
            "param waived: list[str] = []",
            f"param most: int = {self.pick('most', 1, 2, 3)}",
            f"let bound = {self.pick('bound', 1, 2, 3)}",
            f'artifact plan: {{{size}, share: float, mode: str}} from file("plan.json")',
            'artifact owns: list[str] from file("owns.json")',
            'artifact sizes: map[int] from file("sizes.json")',
            'artifact data from file("data.json")',
            f'artifact tasks: list[Item] from file("tasks.json"){default("tasks")}',
            f"evidence runs: list[Item] from signed(run_records){default('runs')}",
            f"evidence votes: list[Item] from signed(vote_records){default('votes')}",
            f'evidence notes: list[Item] from file("notes.json"){default("notes")}',
            "artifact passed: list[Item] from [r for r in runs if r.ok]",
            "let is_fine(item: Item) = "
            + self.pick("fine", "item.ok", "item.n < 3", "item.ok and item.n < 3", "item.ok or item.n < 2"),
            "let some = [t for t in tasks if " + self.pick("some", "t.ok", "t.n > 1", "t.ok or t.n > 1", "true") + "]",
            "modes" + self.pick("declared", "", "", " by plan.mode") + " {",
            f"tiny fits {self.condition('fits', 0, False)}, wide }}",
            self.rule("r0", []),
        ]
        if self.form in ("wants", "lineage", "machine", "replay"):
            write, *members = {
                "wants": (self.asking, "passes", "asks"),
                "lineage": (self.lineage, "history", "ends"),
            }.get(self.form, (self.machine, "followed"))
            return "\n".join([*lines, *write(), self.gate("g", members + ["r0"] * (not self.is_small)), ""])
        if self.is_small:
            return "\n".join([*lines, self.gate("g", ["r0"]), ""])
        lines += [self.rule("r1", ["r0"]), self.gate("inner", ["r0", "r1"]), self.rule("r2", ["r0", "inner"])]
        first, others = (
            self.pick("first member", "r0", "r1", "r2", "inner"),
            self.pick("others", [], ["r1"], ["r2", "r0"]),
        )
        return "\n".join([*lines, self.gate("g", [first, *others]), ""])


def a_call(random, form):
    pick = random.choice
    is_wild, kind = random.random() < 0.2, pick([0.5, 0.9])

    def odd(usual, *others):
        return pick(others) if is_wild and random.random() < 0.15 else usual

    def items():
        def item():
            own = {
                "id": pick("ab"),
                "n": odd(pick([0, 1, 1, 2, 3]), -1, "1"),
                "ok": random.random() < kind,
                "kind": pick("aabc"),
            }
            rarer = {"owner": pick(["a", "b", None]), "deps": ["a"] * pick([0, 1, 2])}
            return (
                own
                | {"path": odd(pick(PATHS), "/x")}
                | {key: each for key, each in rarer.items() if random.random() < 0.7}
            )

        made = [item() for _ in range(pick([0, 1, 1, 2, 2, 3, 4]))]
        if form == "lineage" and random.random() < 0.8:
            for at, each in enumerate(made):
                earlier = list("abcd"[:at])
                each |= {"id": "abcd"[at], "owner": pick([None, *earlier * 2]), "deps": earlier[-pick([1, 1, 2]) :]}
        return made

    def step():
        payload = {"n": pick([0, 1, 2, 2, 3]), "who": pick(["agent", "human"])}
        gates = pick([{}, {"ready": "provisional"}, *[{"ready": "verified"}] * 4])
        own = {"exit": "go", "payload": payload, "gates": gates} if random.random() < 0.9 else {"exit": "drop"}
        return own | {"actor": pick(["agent", "human", "human"]), "signed": random.random() < kind}

    def records():
        share = pick([0, 0.5, 0.5, 1])
        return odd([each | {"signed": random.random() < share} for each in items()], None)

    plan = {"share": pick([0.5, 1, 1.5, 2.0]), "mode": odd(pick(["tiny", "wide", "wide"]), "huge")}
    inputs = {
        "plan": plan | odd({"size": pick([0, 1, 2, 3, -2])}, {}),
        "owns": odd(pick([[], ["src/"], ["**"]]), ["../x"]),
        "sizes": odd({"a": pick([0, 1, 2]), "b": pick([1, 3])}, {"a": 1}),
        "data": odd({"n": pick([0, 1, 2, 2.5])}, {"n": "1"}, {}),
        "tasks": items(),
        "notes": items(),
    }
    params = {"run_records": records(), "vote_records": records()} | pick([{}, {}, {"most": pick([0, 4])}])
    params["waived"] = [code for code in ("a", "b", "r0", "r1") if random.random() < 0.5]
    params["step_records"] = [step() for _ in range(pick([0, 1, 2, 2, 2, 3, 4]))]
    return {
        "inputs": {name: each for name, each in inputs.items() if odd(True, False)},
        "params": params,
        "attested": [name for name in ("runs", "votes", "notes") if random.random() < 0.25],
    }


def _waive(evaluation, notes):
    """Stands in for the ledger's waivers, with the codes in the param `waived`."""
    lifts = set(evaluation["waived"]) - ENGINE_CODES
    return [
        note._replace(grade=max(note.grade, PROVISIONAL)) if note.origin.waivable and note.code in lifts else note
        for note in notes
    ]


def family(seed, size):
    """Each with its text, its analysis and its policy. The choices that are made again all bear on what is compared."""
    random, first = Random(seed), Writer(seed)
    members = {first.policy(): None}
    if (analysis := analysed(next(iter(members)))) is None:
        return []
    reached = {each.name for each in substantial_reach([_top(analysis, first.form)])}
    keys = [key for key in first.made if key.split()[0] in reached or (key.startswith("fits") and "mode" in reached)]
    for attempt in range(size * 4):
        if len(members) < size:
            remade = dict.fromkeys(random.choices(keys, k=random.choice([1, 1, 2])), attempt)
            members[Writer(seed, remade).policy()] = None
    with mock.patch.multiple(assembly, waive=_waive, warn_of_unused=None):
        return [
            (text, found, policy_engine.loads(text, registry=REGISTRY)) for text in members if (found := analysed(text))
        ]


def _top(analysis, form):
    return analysis.root.find("machine", "flow") if form == "machine" else analysis.root.find("member", "g")


def gets_through(policy, call):
    """Whether the gate is open: at once, and after the runs that it wants have been made, as by `ci`."""
    found, made = set(), []
    while True:
        records = (call["params"]["run_records"] or []) + made if made else call["params"]["run_records"]
        verdict = policy.check("g", ROOT, **call | {"params": call["params"] | {"run_records": records}})
        found |= {"open"} if verdict.open and not made else set()
        wants = [each.want for each in verdict.findings if each.want]
        item = {"n": 0, "kind": "a", "path": "a", "signed": True}
        runs = [item | {"id": each.check, "ok": each.command != "false"} for each in wants]
        if not (runs := [each for each in runs if each not in made]):
            return found | ({"open in the end"} if verdict.open else set())
        made += runs


def is_let_through(policy, analysis, call):
    """All that a run is let do: its steps with their facts, the grades that they record, and its tool calls."""
    found, plans = set(), {name: each.plan for name, each in analysis.root.spaces["machine"].items()}
    run = policy.machine("flow", ROOT, **call).start()
    for number, step in enumerate(call["params"]["step_records"]):
        machine, state = ("part", "work") if "." in run.state else ("flow", run.state)
        gate = getattr(plans[machine].states.get(state), "allows", None)
        for size in range(3):
            inputs = call["inputs"] | {"call": {"tool": "Edit", "paths": ["a"] * size}}
            if gate is None or policy.check(gate, ROOT, **call | {"inputs": inputs}).open:
                found.add(("tool call", number, size))
        try:
            run = run.step(step["exit"], {"n": step["payload"]["n"]} if "payload" in step else {}, step["actor"])
        except policy_engine.StepRefused:
            break
        taken = run.steps[-1]
        found.add(("step", number, run.state, repr(run.data), repr(taken.get("payload"))))
        if all(RANKS[each] > PROVISIONAL for each in (taken.get("gates") or {}).values()):
            found.add(("verified", number))
    return found


class _Unproven(Exception):
    pass


def _no_example(gate, looks):
    if looks == effects.LATER_LOOKS:
        raise _Unproven


def proven(old, new, form):
    """Only a proof can call a change harmless, so this looks for no example. It also says whether the solver ran."""
    comparison = effects.Comparison(old, new)
    comparison.witnesses.example = _no_example
    try:
        effect = comparison.effect_on(_top(new, form)).name
    except _Unproven:
        effect = effects.REVIEW
    return effect, comparison.questions.budget.left < effects.UNITS


def unsound(seeds, size, calls, seen):
    """The pairs that are called harmless though the gate opens up, or unchanged though it differs."""
    for seed in seeds:
        random, members, form = Random(seed), family(seed, size), Writer(seed).form
        given = [a_call(random, form) for _ in range(calls)]
        passed = {
            text: {
                (number, each)
                for number, call in enumerate(given)
                for each in (
                    is_let_through(policy, analysis, call) if form == "machine" else gets_through(policy, call)
                )
            }
            for text, analysis, policy in members
        }
        for (old, before, _), (new, after, _) in permutations(members, 2):
            gained, lost = passed[new] - passed[old], passed[old] - passed[new]
            if not gained and not lost:
                continue  # Nothing that `diff` could say of this pair would be seen to be wrong.
            # Most families take `signed` for the ledger, whose cuts are modelled exactly.
            with mock.patch.object(worlds, "read_ledger", signed if seed % 7 > 1 else worlds.read_ledger):
                effect, used_solver = proven(before, after, form)
            is_harmless = effect in (effects.UNCHANGED, effects.STRICTER)
            facts = {"pairs": True, "weakenings": gained, "harmless": is_harmless, "solver": used_solver}
            facts |= {"harmless_by_solver": is_harmless and used_solver, f"harmless with {form}": is_harmless}
            seen.update(name for name, holds in (facts | {f"with {form}": True}).items() if holds)
            # An unchanged gate may come to doubt more, or to want a run more often.
            is_closed = any(each != "open in the end" and each[0] != "verified" for _, each in lost)
            if (is_harmless and gained) or (effect == effects.UNCHANGED and is_closed):
                yield seed, old, new
