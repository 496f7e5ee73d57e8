"""Verifying a seal. Each way in which it could pass for more than it says is an objection."""

import os
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ...formats.text import decode
from ...git.repository import repository_of, usual_base
from ...git.snapshot import tree_now
from ...ledger.chain import followed_by
from ...ledger.filing import tree_key
from ...ledger.reading.gathering import all_claims
from ...ledger.reading.opening import ledger_of_subjects
from ...ledger.records import Record
from ...ledger.signing.seals import SEALS, Seal, open_seal
from ...ledger.signing.trust import TRUST, Signer, read_trust, trust_at
from ...model.errors import EvaluationError
from ...model.times import to_time
from ...model.values import brief, canonical, plain
from ...model.wording import printable
from ...project.files import Project
from ...runtime.evaluation.notes import attempt
from ...runtime.plan import ParamPlan, Plan
from ...system.reading import read_regular_file
from ..arguments import Root, choose_gate
from ..program import Program, Setting
from .projects import explained, project_at
from .sealing import is_part_of_tree, usual_file


class Verification(NamedTuple):
    """It is true if the seal holds. `seal` has its fields, if a trusted signature on it could be verified."""

    objections: list[str]
    seal: Seal | None = None
    signer: str | None = None
    given_params: tuple[str, ...] = ()  # the others are the policy's own

    def __bool__(self) -> bool:
        return not self.objections

    def __str__(self) -> str:
        lines = [f"the seal does not hold: {objection}" for objection in self.objections]
        if not lines and (seal := self.seal) is not None:
            lines = [f"the seal holds: {seal.gate} was {seal.grade} on the tree {seal.tree[:12]}"]
            lines += [f"  signed by {self.signer} at {seal.time}"]
            lines += [f"  with {name} = {brief(seal.params[name])}" for name in self.given_params]
            lines += [f"  vouching for {name}" for name in seal.vouched]
        return "\n".join(map(printable, lines))


def verify(program: Program, gate: str | None, setting: Setting, given: Root | None) -> Verification:
    plan = program.plan
    with explained():
        project = project_at(setting.root, plan.commit)
    named = os.path.basename(given or "").removesuffix(".json")
    if gate is not None or given is None or named in plan.gates:
        gate = choose_gate(plan, gate or named or None).name
    file = usual_file(setting.root, gate or "") if given is None else os.fspath(given)
    try:
        seal, signer = open_seal(decode(read_regular_file(file, file), file), read_trust(project))
        objections = [
            *_to_its_signer(signer, project),
            *_to_its_tree(seal, project, file),
            *_to_its_policy(seal, program),
            *_to_its_gate(seal, plan, gate),
            *_to_its_params(seal, program, setting),
            *_to_its_records(seal, project),
        ]
    except EvaluationError as error:
        return Verification([str(error)])
    return Verification(objections, seal, signer.name, tuple(setting.params or ()))


def _to_its_signer(signer: Signer, project: Project) -> Iterator[str]:
    """The tree that is sealed holds a trust file, which its author may have written."""
    main = None if project.memory.policy_commit else usual_base(repository_of(project).git)
    if main is not None and trust_at(project, main).objection(signer.key, "seal"):
        yield f"{signer.name} signed it, whom {TRUST} on {main} does not trust with seals"


def _to_its_tree(seal: Seal, project: Project, file: str) -> Iterator[str]:
    if (tree := tree_now(project.root)) != seal.tree:
        cure = f"; `{file}` itself changes the tree, so keep it outside the repository or in {SEALS}/"
        objection = f"it is about the tree {seal.tree[:12]}, and the tree is now {tree[:12]}"
        yield objection + cure if is_part_of_tree(project, file) else objection


def _to_its_policy(seal: Seal, program: Program) -> Iterator[str]:
    if seal.policy_sha256 == (now := program.plan.sha256):
        return
    from ...compiler.sources.released import other_sha256s

    if seal.policy_sha256 not in other_sha256s(sources := program.analysis().sources):
        plugins = f", with {' and '.join(sources.plugins)}" if sources.plugins else ""
        yield f"it was made under the policy {seal.policy_sha256[:12]}, and the policy is now {now[:12]}{plugins}"


def _to_its_gate(seal: Seal, plan: Plan, gate: str | None) -> Iterator[str]:
    if gate not in (None, seal.gate):
        yield f"it is of the gate `{seal.gate}`, not of `{gate}`"
    elif gate is None and seal.grade != "verified" and plan.gates != (seal.gate,):
        yield f"`{seal.gate}` was only {seal.grade}; give `--gate {seal.gate}` if that is enough"


def _to_its_params(seal: Seal, program: Program, setting: Setting) -> Iterator[str]:
    values = program.evaluation((), setting)
    for name in dict.fromkeys([*(setting.params or ()), *seal.params]):
        expected = plain(attempt(partial(values.__getitem__, name)))
        if name not in seal.params:
            yield f"it was not made with `{name}` = {brief(expected)}"
        elif isinstance(program.plan.values.get(name), ParamPlan) and canonical(seal.params[name]) != canonical(
            expected
        ):
            made = f"it was made with `{name}` = {brief(seal.params[name])}, not {brief(expected)}"
            yield f"{made}; give that with `--param` if it is right"


def _to_its_records(seal: Seal, project: Project) -> Iterator[str]:
    heads = set(seal.ledger_heads)
    subjects = {tree_key(seal.tree), *(each.subject for each in all_claims(project) if each.id in heads)}
    ledger = ledger_of_subjects(project, subjects)
    for id in sorted(heads - ledger.entries.keys()):
        lack = f"this clone has not fetched or has lost the record {id[:12]}"
        yield f"{lack}, on which the seal rests; run `policy-engine sync`"
    seen = followed_by(ledger.entries, seal.ledger_heads)
    read = {ledger.entries[id].subject for id in seen}

    def is_news(record: Record) -> bool:
        """A record that is older than the seal may have reached the sealer's clone only afterwards."""
        was_missed = record["id"] not in seen and ledger.entries[record["id"]].subject in read
        return was_missed or to_time(record["time"]) > to_time(seal.time)

    later = [each for each in ledger.records if each["signer"] and is_news(each)]
    runs = (each for each in later if each["kind"] == "run" and each["tree"] == seal.tree)
    for run in {
        (each["check"], each["argv_sha256"]): each for each in runs if each["id"] not in ledger.revokers
    }.values():
        if run["exit_code"]:
            yield f"{run['signer']} has since signed a failure of {run['check']} on this tree"
    for id in (
        each["revokes"] for each in later if each["kind"] == "revocation" and each["revokes"] in ledger.revokers
    ):
        if to_time(ledger.entries[id].body["time"]) <= to_time(seal.time):
            yield f"{ledger.revokers[id]} has since revoked the record {id[:12]}"
