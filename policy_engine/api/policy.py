"""A compiled policy, and all that can be asked of it. Whatever a check does not need is imported on first use."""

from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

from ..runtime.evaluation.state import Watcher
from ..runtime.plan import InputPlan, ParamPlan
from .arguments import Root, choose_gate, describe_gates, parsed_param, require_machine
from .program import Program, Setting
from .verdict import Verdict, verdict_of

if TYPE_CHECKING:
    from ..reports.backtest import Backtest
    from ..reports.drawing import Drawing
    from .evidence.keys import Key
    from .evidence.sealing import Sealing
    from .evidence.verifying import Verification
    from .inspection import Explanation
    from .machines.limits import Limit
    from .machines.recorded import RecordedRun
    from .machines.status import Status
    from .machines.stepping import Machine

Values = Mapping[str, Any] | None
Time = datetime | str | None


class Policy:
    """A compiled policy: immutable, thread-safe and picklable. `load` and `loads` make one.

    Where a method takes a `root`, it defaults to the one that `load` was given, and else to the working directory.
    """

    __slots__ = ("_program",)

    def __init__(self, program: Program) -> None:
        self._program = program

    @property
    def gates(self) -> tuple[str, ...]:
        """The names of the policy's own gates."""
        return self._program.plan.gates

    @property
    def tool_gates(self) -> tuple[str, ...]:
        """The names of the gates that read `tool_call()`, those of imports included."""
        members = self._program.plan.members.values()
        return tuple(each.name for each in members if each.kind == "gate" and each.sees_tool_call)

    @property
    def state_gates(self) -> tuple[str, ...]:
        """The names of the gates that some state `allows`. They hold only while `limits` gives them."""
        states = (state for machine in self._program.plan.machines.values() for state in machine.states.values())
        return tuple(dict.fromkeys(state.allows for state in states if state.allows))

    @property
    def rules(self) -> tuple[str, ...]:
        """The names of the rules and lineages, those of imports included."""
        return tuple(name for name, each in self._program.plan.members.items() if each.kind != "gate")

    @property
    def params(self) -> tuple[str, ...]:
        """The names of the params that a caller can set."""
        return tuple(name for name, each in self._program.plan.values.items() if isinstance(each, ParamPlan))

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of the artifacts and the evidence."""
        return tuple(name for name, each in self._program.plan.values.items() if isinstance(each, InputPlan))

    @property
    def machines(self) -> tuple[str, ...]:
        """The names of the machines."""
        return tuple(self._program.plan.machines)

    @property
    def sha256(self) -> str:
        """The digest of the policy with all that it imports and includes, as in a verdict's `policy_sha256`."""
        return self._program.plan.sha256

    def gate(self, name: str | None = None) -> str:
        """Give the name of the gate that `check` would judge. Raises PolicyError if there is no such gate."""
        return choose_gate(self._program.plan, name).name

    def describe_gates(self) -> list[dict[str, Any]]:
        """Give each of the policy's own gates with its title, what it accepts, and the params that it reaches."""
        return describe_gates(self._program.plan)

    def parse_params(self, texts: Mapping[str, str]) -> dict[str, Any]:
        """Read params as `--param` does: text, a time or a duration as it is typed, and anything else as JSON."""
        return {name: parsed_param(self._program.plan, name, text) for name, text in texts.items()}

    def check(
        self,
        gate: str | None = None,
        root: Root | None = None,
        params: Values = None,
        inputs: Values = None,
        attested: Collection[str] = (),
        now: Time = None,
        *,
        commit: str | None = None,
        tool_call: dict[str, Any] | None = None,
        watcher: Watcher | None = None,
    ) -> Verdict:
        """Judge the project at `root`. A wrong call raises PolicyError; a bad artifact is a finding.

        `inputs` replaces readers with values, or with files where the value is a `pathlib.Path`. `attested` names
        the evidence that the caller vouches for. With `commit`, that commit's files are judged and not the work
        tree's. `tool_call` is what the reader of that name gives.
        """
        member = choose_gate(self._program.plan, gate)
        setting = Setting(self._root(root), params, inputs, attested, now, commit)
        evaluation = self._program.evaluation(member.params, setting)
        evaluation.request.watcher, evaluation.project.memory.tool_call = watcher, tool_call
        return verdict_of(evaluation, member.name)

    def run(
        self,
        gate: str | None = None,
        root: Root | None = None,
        params: Values = None,
        inputs: Values = None,
        attested: Collection[str] = (),
        now: Time = None,
        *,
        key: "Key | Root | None" = None,
        progress: Callable[[str], None] = lambda line: None,
    ) -> Verdict:
        """Check, make and record the runs that the gate wants, and check again, until nothing more can be made.

        The commands' output goes to standard error. `progress` is told of each run as it starts and ends.
        """
        from .evidence.wanted import run_wanted

        return run_wanted(self._program, gate, Setting(self._root(root), params, inputs, attested, now), key, progress)

    def backtest(
        self,
        gate: str | None = None,
        root: Root | None = None,
        params: Values = None,
        inputs: Values = None,
        attested: Collection[str] = (),
        now: Time = None,
        *,
        last: int = 50,
        commit: str | None = None,
        run: bool = False,
        on_commit: Callable[[int, int], None] = lambda done, total: None,
        progress: Callable[[str], None] = lambda line: None,
        watcher: Watcher | None = None,
    ) -> "Backtest":
        """Judge the `last` first-parent commits up to `commit` or `HEAD`, each with its first parent as `base`.

        With `run`, the wanted runs are made in a temporary clone, and `progress` is told of each. `on_commit` is told
        how many commits are done, and how many there are.
        """
        from .backtesting import backtest

        setting = Setting(self._root(root), params, inputs, attested, now, commit)
        return backtest(self._program, gate, setting, last, progress if run else None, on_commit, watcher)

    def base(self, root: Root | None = None, params: Values = None) -> str | None:
        """Give the policy's `base`, against which approvals and waivers are bound to a change, if it has one."""
        from .evidence.projects import base_in

        return base_in(self._program, Setting(self._root(root), params))

    def is_waivable(self, code: str) -> bool:
        """Say whether a `waivable` check can give a finding with this code."""
        codes = self._program.plan.waivable_codes
        return codes is None or code in codes

    def explain(
        self,
        gate: str | None = None,
        root: Root | None = None,
        params: Values = None,
        inputs: Values = None,
        attested: Collection[str] = (),
        now: Time = None,
    ) -> "Explanation":
        """Say why a gate has its grade, and what would open it."""
        from .inspection import explain

        return explain(self._program, gate, Setting(self._root(root), params, inputs, attested, now))

    def query(
        self, expression: str, root: Root | None = None, params: Values = None, inputs: Values = None, now: Time = None
    ) -> Any:
        """Give the value of an expression over the policy's inputs, values and functions. Raises QueryFailed.

        Secrets in it are masked, as in a verdict.
        """
        from .inspection import query

        return query(self._program, expression, Setting(self._root(root), params, inputs, (), now))

    def graph(
        self,
        gate: str | None = None,
        root: Root | None = None,
        params: Values = None,
        inputs: Values = None,
        attested: Collection[str] = (),
        now: Time = None,
        *,
        machine: str | None = None,
        lineage: str | None = None,
    ) -> "Drawing":
        """Draw the dependency graph, a machine or a lineage. With a `root`, the project's grades colour it."""
        from .inspection import draw_lineage, draw_policy

        setting = Setting(self._root(root), params, inputs, attested, now)
        if lineage is not None:
            return draw_lineage(self._program, lineage, setting)
        return draw_policy(self._program, gate, machine, None if root is None else setting)

    def machine(
        self,
        name: str,
        root: Root | None = None,
        params: Values = None,
        inputs: Values = None,
        attested: Collection[str] = (),
        now: Time = None,
    ) -> "Machine":
        """Give a machine to start or restore runs of. The other arguments are those of `check`, for its gates."""
        from .machines.stepper import Stepper
        from .machines.stepping import Machine

        require_machine(self._program.plan, name)
        setting = Setting(self._root(root), dict(params or {}), dict(inputs or {}), attested, now)
        return Machine(Stepper(self._program, name, setting))

    def recorded_run(
        self, machine: str, root: Root | None = None, params: Values = None, *, run: str | None = None
    ) -> "RecordedRun":
        """Give a run of a machine whose steps are kept in the ledger. It is the one in hand, or that named `run`."""
        from .machines.recorded import RecordedRun

        return RecordedRun(self._program, machine, Setting(self._root(root), params), run)

    def status(
        self, root: Root | None = None, params: Values = None, *, machine: str | None = None, run: str | None = None
    ) -> "Status":
        """Say where the work stands in the machine that the project follows, or in `machine`, and what to do next."""
        from .machines.status import status_of

        return status_of(self._program, Setting(self._root(root), params), machine, run)

    def limits(self, root: Root | None = None, params: Values = None) -> "tuple[Limit, ...]":
        """Give the gates that the present state `allows`, which every tool call must pass. It is quick to ask."""
        if not self.state_gates:
            return ()
        from .machines.limits import limits_of

        return limits_of(self._program, Setting(self._root(root), params))

    def seal(
        self,
        gate: str | None = None,
        root: Root | None = None,
        params: Values = None,
        *,
        key: "Key | Root",
        attested: Collection[str] = (),
        out: Root | None = None,
    ) -> "Sealing":
        """Check a gate and, if it is open, sign that as a statement about the tree and the policy."""
        from .evidence.sealing import seal

        return seal(self._program, gate, Setting(self._root(root), params, None, attested), key, out)

    def verify(
        self, gate: str | None = None, root: Root | None = None, params: Values = None, *, seal: Root | None = None
    ) -> "Verification":
        """Say whether a seal holds for the project as it is now."""
        from .evidence.verifying import verify

        return verify(self._program, gate, Setting(self._root(root), params), seal)

    def _root(self, given: Root | None) -> Root:
        return self._program.recipe.root if given is None else given

    def __reduce__(self) -> tuple[Any, ...]:
        return Policy, (self._program,)

    def __repr__(self) -> str:
        return f"<Policy with gates {', '.join(self.gates) or 'none'}>"
