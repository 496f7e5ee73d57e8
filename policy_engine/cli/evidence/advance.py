"""`policy-engine advance`: exit 1 if the step is refused."""

import argparse
from typing import Any

from ...api.discovery import load_for
from ...api.machines import StepRefused
from ...api.recorded_runs import RecordedRun, Standing, Step
from ...model.diagnostics import wrong_call
from ...model.errors import EvaluationError
from ...model.wording import printable
from ...project.files import Project
from ...reports import text as text_report
from ...reports.json import inert_json
from ...runtime.functions import NotGiven, parse_json
from .. import options
from . import signing


def configure(parser: argparse.ArgumentParser) -> None:
    add, text = parser.add_argument, signing.some_text
    add("machine", metavar="MACHINE")
    add("exit", nargs="?", metavar="EXIT", help="without one, show where the run stands")
    add("--payload", default="{}", metavar="JSON")
    add("--run", type=text, metavar="ID", help="default: the branch's name")
    add("--expect-revision", type=int, metavar="N", help="refuse unless the run has taken this many steps")
    add("--request-id", type=text, metavar="ID", help="makes the command safe to repeat")
    add("--actor", type=text, metavar="ROLE", help="default: the key's role, or `agent`")
    add("--format", choices=("text", "json"), default="text")
    signing.add_key_option(parser)
    signing.add_root_option(parser)
    options.add_policy_options(parser)


def run(arguments: argparse.Namespace) -> int:
    with signing.explained():
        project = signing.project_at(arguments.root)
        policy = load_for(arguments.root, arguments.policy, arguments.policy_ref)
        params = options.params_of(arguments, policy._plan)
        recorded = RecordedRun(policy, arguments.root, arguments.machine, arguments.run, params)
        try:
            if arguments.exit is not None:
                _advance(recorded, project, arguments)
            standing = recorded.standing()
            facts = {"machine": recorded.machine, "run": recorded.id} | standing.to_dict()
        except StepRefused as refusal:
            _show_refusal(refusal, arguments.format)
            return 1
    print(inert_json(facts) if arguments.format == "json" else "\n".join(map(printable, _lines(recorded, standing))))
    return 0


def _advance(recorded: RecordedRun, project: Project, arguments: argparse.Namespace) -> None:
    payload, key = _payload(arguments.payload), signing.key_of(arguments, project)
    step = Step(arguments.exit, payload, arguments.actor, arguments.expect_revision, arguments.request_id)
    if (entry := recorded.advance(step, key)) is None:
        signing.say(f"the request `{step.request_id}` is recorded already; nothing was added")
    else:
        what = f"{step.exit}, from {entry.body['from']} to {entry.body['to']}"
        signing.acknowledge(what, entry, signing.trust_for(project, key))


def _payload(text: str) -> Any:
    try:
        return parse_json(text, NotGiven)
    except EvaluationError as error:
        raise wrong_call("usage", f"`--payload`: {error}", """write an object: `'{"note": "..."}'`""") from None


def _show_refusal(refusal: StepRefused, format: str) -> None:
    verdict = refusal.verdict
    if format == "json":
        told = {"code": refusal.code, "message": refusal.message}
        print(inert_json({"refused": told | {"verdict": None if verdict is None else verdict.to_dict()}}))
    elif verdict is not None:
        print(text_report.render(verdict, colour=options.wants_colour()))
    signing.say(f"refused[{refusal.code}]: {refusal.message}")


def _lines(recorded: RecordedRun, standing: Standing) -> list[str]:
    run = standing.run
    where = f"ended in {run.state}, a {run.outcome}" if run.outcome else f"stands in {run.state}"
    lines = [f"{recorded.machine}, run {recorded.id}, {where} (revision {len(standing.steps)})"]
    lines += [f"  {line}" for line in (run.prompt or "").splitlines()]
    for exit in run.exits:
        fields = ", ".join(exit.schema.get("properties", ()))
        terms = (fields and f"({fields})", exit.role and f" by {exit.role}", exit.gate and f" needs {exit.gate}")
        lines.append(f"  exit {exit.name}{''.join(filter(None, terms))}")
    return lines
