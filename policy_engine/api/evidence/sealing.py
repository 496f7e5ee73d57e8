"""Making a seal, and verifying one."""

import os
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from ...formats.text import decode
from ...git.command import Git
from ...git.snapshot import tree_now
from ...ledger.folder import keep_ignored
from ...ledger.keys import KEY_VARIABLE
from ...ledger.reader import open_ledger
from ...ledger.seals import SEALS, Seal, open_seal, sign_seal
from ...ledger.trust import read_trust
from ...model.diagnostics import wrong_call
from ...model.errors import EvaluationError
from ...model.times import time_text
from ...model.values import brief, canonical
from ...model.version import VERSION
from ...model.wording import printable
from ...project.files import Project
from ...runtime.plan import Plan
from ...system import storage
from ...system.reading import read_regular_file
from ..arguments import Root, choose_gate
from ..program import Program, Setting
from ..verdict import Verdict, verdict_of
from .keys import Key, signing_key
from .projects import explained, is_in_work_tree, project_at


class Sealing(NamedTuple):
    """It is true if a seal was written, to `file`."""

    verdict: Verdict
    tree: str
    file: str | None

    def __bool__(self) -> bool:
        return self.file is not None

    def __str__(self) -> str:
        cause = "the tree changed meanwhile" if self.verdict else "the gate is closed"
        return printable(f"sealed the tree {self.tree[:12]} in {self.file}" if self else f"nothing was sealed: {cause}")


class Verification(NamedTuple):
    """It is true if the seal holds. `seal` has its fields, if a trusted signature on it could be verified."""

    objections: list[str]
    seal: Seal | None = None
    signer: str | None = None

    def __bool__(self) -> bool:
        return not self.objections

    def __str__(self) -> str:
        lines = [f"the seal does not hold: {objection}" for objection in self.objections]
        if not lines and (seal := self.seal) is not None:
            lines = [f"the seal holds: {seal.gate} was {seal.grade} on the tree {seal.tree[:12]}"]
            lines += [f"  signed by {self.signer} at {seal.time}"]
            lines += [f"  with {name} = {brief(value)}" for name, value in seal.params.items()]
            lines += [f"  vouching for {name}" for name in seal.vouched]
        return "\n".join(map(printable, lines))


def seal(
    program: Program, gate: str | None, setting: Setting, given_key: Key | Root, given_out: Root | None
) -> Sealing:
    plan, out = program.plan, None if given_out is None else os.fspath(given_out)
    member = choose_gate(plan, gate)
    with explained():
        key = signing_key(given_key, project_at(setting.root))
        if key is None:
            raise wrong_call("usage", "a seal needs a key", f"give `--key FILE`, or set ${KEY_VARIABLE}")
        evaluation = program.evaluation(member.params, setting)
        project = evaluation.project
        if objection := read_trust(project).objection(key.public, "seal"):
            raise wrong_call("bad-key", f"a seal by this key would not verify: {objection}")
        _require_outside_tree(project, out)
        tree = tree_now(project.root)
        verdict = verdict_of(evaluation, member.name)
        if not verdict.open or tree_now(project.root) != tree:
            return Sealing(verdict, tree, None)
        time, vouched, heads = time_text(datetime.now(UTC)), sorted(setting.attested), open_ledger(project).heads
        sealed = Seal(tree, plan.sha256, time, member.name, verdict.grade.value, verdict.params, vouched, heads)
        content = sign_seal(sealed, key, VERSION).encode() + b"\n"
        if out is None:
            keep_ignored(project, SEALS, f"{member.name}.json", content, 0o666)
        else:
            with storage.reporting(out):
                storage.replace(out, content)
    return Sealing(verdict, tree, out or _usual_file(setting.root, member.name))


def verify(program: Program, gate: str | None, setting: Setting, given: Root | None) -> Verification:
    plan = program.plan
    with explained():
        project = project_at(setting.root, plan.commit)
    if gate is not None or given is None:
        gate = choose_gate(plan, gate).name
    file = _usual_file(setting.root, gate or "") if given is None else os.fspath(given)
    try:
        sealed, signer = open_seal(decode(read_regular_file(file, file), file), read_trust(project))
        return Verification(list(_objections(sealed, project, plan, gate, setting.params or {})), sealed, signer.name)
    except EvaluationError as error:
        return Verification([str(error)])


def _usual_file(root: Root, gate: str) -> str:
    return os.path.normpath(os.path.join(root, SEALS, f"{gate}.json"))


def _objections(seal: Seal, project: Project, plan: Plan, gate: str | None, params: Mapping[str, Any]) -> Iterator[str]:
    if (tree := tree_now(project.root)) != seal.tree:
        yield f"it is about the tree {seal.tree[:12]}, and the tree is now {tree[:12]}"
    if plan.sha256 != seal.policy_sha256:
        yield f"it was made under the policy {seal.policy_sha256[:12]}, and the policy is now {plan.sha256[:12]}"
    if gate not in (None, seal.gate):
        yield f"it is of the gate `{seal.gate}`, not of `{gate}`"
    for name, value in params.items():
        if name not in seal.params or canonical(seal.params[name]) != canonical(value):
            yield f"it was not made with `{name}` = {brief(value)}"
    for id in seal.ledger_heads:
        if id not in open_ledger(project).entries:
            yield f"the ledger has lost the record {id[:12]}, which it held when the seal was made"


def _require_outside_tree(project: Project, out: str | None) -> None:
    if out is not None and os.path.lexists(out) and not os.path.isfile(out):
        raise wrong_call("usage", f"`{out}` is not a regular file")
    if out is None or not is_in_work_tree(project, out):
        return
    if not Git(project.root).text("check-ignore", "--", os.path.realpath(out), ok=(0, 1)):
        message = f"writing `{out}` would change the tree that the seal is about"
        raise wrong_call("usage", message, "choose a place that git ignores, or one outside the project")
