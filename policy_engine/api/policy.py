"""Loading a policy, and checking a project against it."""

import os
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

from ..compiler.cache import CacheEntry
from ..model.diagnostics import wrong_call
from ..project.registry import Registry
from ..runtime.evaluation.lazy import LazyEvaluation
from ..runtime.evaluation.state import Evaluation
from ..runtime.grading.summary import evaluate
from ..runtime.grading.verdict import Verdict
from ..runtime.plan import Plan
from .arguments import choose_gate, make_request, require_machine

if TYPE_CHECKING:
    from .machines import Machine


class Policy:
    """A compiled policy: immutable, thread-safe and picklable. `load` and `loads` make one."""

    __slots__ = ("_code", "_plan")

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._code = plan.link()

    @property
    def gates(self) -> tuple[str, ...]:
        """The names of the policy's own gates."""
        return self._plan.gates

    @property
    def sha256(self) -> str:
        return self._plan.sha256

    def check(
        self,
        gate: str | None = None,
        root: str | os.PathLike[str] = ".",
        params: Mapping[str, Any] | None = None,
        inputs: Mapping[str, Any] | None = None,
        attested: Collection[str] = (),
        now: datetime | str | None = None,
    ) -> Verdict:
        """Judge the project at `root`. A wrong call raises PolicyError; a bad artifact is a finding.

        `inputs` replaces readers with values, or with files where the value is a `pathlib.Path`.
        `attested` names the evidence that the caller vouches for.
        """
        member = choose_gate(self._plan, gate)
        return evaluate(self._evaluation(member.params, root, params, inputs, attested, now), member.name)

    def machine(
        self,
        name: str,
        root: str | os.PathLike[str] = ".",
        params: Mapping[str, Any] | None = None,
        inputs: Mapping[str, Any] | None = None,
        attested: Collection[str] = (),
        now: datetime | str | None = None,
    ) -> "Machine":
        """Give a machine to start or restore runs of. The other arguments are those of `check`, for its gates."""
        from .machines import Machine, Setting

        require_machine(self._plan, name)
        return Machine(self, name, Setting(root, dict(params or {}), dict(inputs or {}), attested, now))

    def _evaluation(
        self,
        needed_params: Collection[str],
        root: str | os.PathLike[str],
        params: Mapping[str, Any] | None = None,
        inputs: Mapping[str, Any] | None = None,
        attested: Collection[str] = (),
        now: datetime | str | None = None,
    ) -> Evaluation:
        request = make_request(self._plan, needed_params, root, params or {}, inputs or {}, attested, now)
        return LazyEvaluation(self._plan, self._code, request)

    def __reduce__(self) -> tuple[Any, ...]:
        return Policy, (self._plan,)

    def __repr__(self) -> str:
        return f"<Policy with gates {', '.join(self.gates) or 'none'}>"


def load(source: str | os.PathLike[str], *, registry: Registry | None = None, cache: bool = True) -> Policy:
    """Compile a policy file, or a pack named `pack:NAME`. Raises PolicyError.

    The compiled plan is kept in the user's cache folder, unless `cache` is false or there is a `registry`.
    """
    name = os.fspath(source)
    entry = CacheEntry(name) if cache and registry is None else None
    if entry is not None and (plan := entry.read()) is not None:
        return Policy(plan)
    from ..compiler.pipeline import analyse_file

    analysis = analyse_file(name, registry)
    plan = analysis.plan()
    if entry is not None:
        entry.write(plan, analysis.sources.read_files, analysis.plugins)
    return Policy(plan)


def loads(text: str, *, format: Literal["policy", "yaml"] = "policy", registry: Registry | None = None) -> Policy:
    """Compile a policy's text. Its imports are relative to the working directory. Raises PolicyError."""
    from ..compiler.pipeline import analyse_text

    if format not in ("policy", "yaml"):
        raise wrong_call("usage", f"unknown format `{format}`", "the formats are `policy` and `yaml`")
    return Policy(analyse_text(text, format == "yaml", registry).plan())
