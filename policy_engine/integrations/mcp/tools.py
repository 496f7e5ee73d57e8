"""The tools of the MCP server. Each gives a record; one that failed has `error`, with a stable `code`."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from ...api.arguments import choose_gate, describe_gates
from ...api.discovery import analyse_for, load_for, policy_of
from ...api.machines import StepRefused
from ...api.policy import Policy
from ...api.recorded_runs import AGENT, RecordedRun, Step
from ...authoring.explaining import Explainer
from ...authoring.lint import lint_policy
from ...compiler.pipeline import QUERY
from ...model.diagnostics import PolicyError, suggest, wrong_call
from ...model.errors import EvaluationError
from ...model.grades import RANKS
from ...model.types import ANY, INT, STR, Field, Type, map_of, optional
from ...model.validation import mismatches
from ...model.wording import shorten
from ...runtime.evaluation.state import Evaluation
from ...runtime.grading.summary import answer, evaluate
from ...runtime.plan import Plan
from ...system.deadline import OutOfTime, deadline

MOST_ITEMS, MOST_TEXT, MOST_BYTES, PATIENCE_SECONDS = 200, 2000, 60_000, 60
Record = dict[str, Any]
_PAGE = (Field("offset", INT, "0"), Field("limit", INT, "50"))
_PARAMS = Field("params", map_of(ANY), "{}")
_JUDGED = (Field("gate", optional(STR)), _PARAMS, *_PAGE)
_RUN = (Field("machine", STR), Field("run", optional(STR)))
_STEP = (
    Field("exit", STR),
    Field("payload", map_of(ANY), "{}"),
    Field("expect_revision", optional(INT)),
    Field("request_id", optional(STR)),
)


class Tool(NamedTuple):
    description: str
    arguments: Type
    call: Callable[..., Record]
    paged: str | None = None  # the list in its result that `offset` and `limit` apply to
    writes: bool = False


class Tools:
    """The policy is loaded for each call, so that an edit of it counts at once."""

    def __init__(
        self, root: str, policy: str | None, ref: str | None, params: Callable[[Plan], Record], allow_advance: bool
    ) -> None:
        self._root, self._policy, self._ref, self._fixed_params = root, policy, ref, params
        self.by_name = {
            "list_gates": Tool(
                "List the gates, with what each accepts and its params.", _record(*_PAGE), self._list_gates, "gates"
            ),
            "check": Tool(
                "Judge the project against a gate. Findings come worst first.",
                _record(*_JUDGED),
                self._check,
                "findings",
            ),
            "explain": Tool(
                "Say why a gate has its grade, and what would open it.", _record(*_JUDGED), self._explain, "causes"
            ),
            "query": Tool(
                "Compute an expression over the policy's inputs.",
                _record(Field("expression", STR), _PARAMS, *_PAGE),
                self._query,
                "value",
            ),
            "lint": Tool(
                "List the errors and likely mistakes in the policy.", _record(*_PAGE), self._lint, "diagnostics"
            ),
            "run_state": Tool(
                "Show where a machine's recorded run stands, and its exits.", _record(*_RUN), self._run_state
            ),
        }
        if allow_advance:
            description = "Take an exit as the agent, and record the step. An exit reserved for a person is refused."
            self.by_name["advance"] = Tool(description, _record(*_RUN, *_STEP), self._advance, writes=True)

    def call(self, name: str, arguments: Record) -> Record:
        try:
            with deadline(PATIENCE_SECONDS):
                return self._call(name, arguments)
        except PolicyError as error:
            first = error.diagnostics[0]
            is_the_policys = first.file not in (None, QUERY)
            code = "broken-policy" if is_the_policys else "bad-query" if first.file else first.code
            return _error(code, str(first))
        except StepRefused as refusal:
            return _error(refusal.code, refusal.message)
        except EvaluationError as error:
            return _error("evaluation-error", str(error))
        except OutOfTime as error:
            return _error("timeout", str(error))
        except Exception as error:
            return _error("internal-error", f"{type(error).__name__}: {error}")

    def _call(self, name: str, given: Record) -> Record:
        if (tool := self.by_name.get(name)) is None:
            raise wrong_call("unknown-tool", f"there is no tool `{name}`", suggest(name, self.by_name, "tools"))
        for mismatch in mismatches(tool.arguments, given):
            raise wrong_call("bad-arguments", mismatch.message("arguments"))
        arguments = {
            each.name: given.get(each.name, json.loads(each.default or "null")) for each in tool.arguments.fields
        }
        offset, limit = arguments.pop("offset", 0), arguments.pop("limit", 1)
        if offset < 0 or not 0 < limit <= MOST_ITEMS:
            raise wrong_call("bad-arguments", f"`offset` cannot be negative, and `limit` is 1 to {MOST_ITEMS}")
        return _bounded(tool.call(**arguments), tool.paged, offset, limit)

    def _load(self) -> Policy:
        return load_for(self._root, self._policy, self._ref)

    def _evaluation(self, policy: Policy, member: str, params: Record) -> Evaluation:
        plan, fixed = policy._plan, self._fixed_params(policy._plan)
        for name in sorted(fixed.keys() & params):
            raise wrong_call("bad-param", f"the server's command line fixes the param `{name}`")
        return policy._evaluation(plan.members[member].params, self._root, params | fixed)

    def _list_gates(self) -> Record:
        plan = self._load()._plan
        return {"gates": describe_gates(plan), "machines": list(plan.machines)}

    def _check(self, gate: str | None, params: Record) -> Record:
        policy = self._load()
        gate = choose_gate(policy._plan, gate).name
        whole = evaluate(self._evaluation(policy, gate, params), gate)
        verdict = whole.to_dict()
        findings = [{"rule": rule["name"]} | finding for rule in verdict["rules"] for finding in rule["findings"]]
        findings.sort(key=lambda finding: RANKS[finding["grade"]])
        facts = {
            name: verdict[name] for name in ("gate", "open", "grade", "accepts", "mode", "skipped", "report", "params")
        }
        return facts | {"rules": {rule.name: rule.grade.value for rule in whole.rules}, "findings": findings}

    def _explain(self, gate: str | None, params: Record) -> Record:
        explainer = Explainer(analyse_for(self._root, self._policy, self._ref))
        gate = choose_gate(Policy(explainer.plan)._plan, gate).name
        explanation = explainer.explain(self._evaluation(Policy(explainer.plan), gate, params), gate)
        return explanation | {"to_open": explanation["to_open"][:20]}

    def _query(self, expression: str, params: Record) -> Record:
        policy = Policy(analyse_for(self._root, self._policy, self._ref, query=expression).plan())
        value, findings = answer(self._evaluation(policy, QUERY, params), QUERY)
        return _error(findings[0].code, findings[0].message) if findings else {"value": value}

    def _lint(self) -> Record:
        return {"diagnostics": [each.to_dict() for each in lint_policy(policy_of(self._root, self._policy))]}

    def _recorded(self, machine: str, run: str | None) -> RecordedRun:
        """It takes no params from the agent, who could otherwise choose what an exit's gate asks."""
        policy = self._load()
        return RecordedRun(policy, self._root, machine, run, self._fixed_params(policy._plan))

    def _run_state(self, machine: str, run: str | None) -> Record:
        recorded = self._recorded(machine, run)
        return {"machine": recorded.machine, "run": recorded.id} | recorded.standing().to_dict()

    def _advance(
        self,
        machine: str,
        run: str | None,
        exit: str,
        payload: Record,
        expect_revision: int | None,
        request_id: str | None,
    ) -> Record:
        # As the agent and with no key, the machine itself refuses every exit that is reserved for another role.
        entry = self._recorded(machine, run).advance(Step(exit, payload, AGENT, expect_revision, request_id), None)
        return {"recorded": entry is not None} | self._run_state(machine, run)


def _record(*fields: Field) -> Type:
    return Type("record", fields=fields, closed=True)


def _error(code: str, message: str) -> Record:
    return {"error": {"code": code, "message": shorten(message, MOST_TEXT)}}


def _bounded(result: Record, paged: str | None, offset: int, limit: int) -> Record:
    """A page is made shorter until it fits. A query's value is never cut, since it would look whole."""
    items = result.get(paged or "")
    while True:
        page = result
        if paged is not None and isinstance(items, list):
            following = offset + limit if offset + limit < len(items) else None
            page = result | {paged: items[offset : offset + limit], "total": len(items), "next_offset": following}
        page = page if paged == "value" else _clipped(page)
        if len(json.dumps(page)) <= MOST_BYTES:
            return page
        if limit == 1 or not isinstance(items, list):
            return _error("too-large", f"the result has more than {MOST_BYTES} bytes; ask for a part of it")
        limit //= 2


def _clipped(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _clipped(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_clipped, value))
    return shorten(value, MOST_TEXT) if isinstance(value, str) else value
