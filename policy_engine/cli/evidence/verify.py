"""`policy-engine verify`: exit 1 unless the seal holds for the project as it is now."""

import argparse
import os
from collections.abc import Iterator
from typing import Any

from ...api.arguments import choose_gate
from ...api.discovery import load_for
from ...api.policy import Policy
from ...formats.text import decode
from ...ledger.reader import open_ledger
from ...ledger.seals import SEALS, Seal, open_seal
from ...ledger.trust import read_trust
from ...model.errors import EvaluationError
from ...model.values import brief, canonical
from ...model.wording import printable
from ...project.files import Project
from ...readers.git import work_tree_id
from ...system.reading import read_regular_file
from .. import options
from . import signing


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("seal", nargs="?", metavar="SEAL", help=f"default: {SEALS}/GATE.json")
    add("--gate", action="append", default=[], metavar="NAME", help="the gate that the seal must be of")
    signing.add_root_option(parser)
    options.add_policy_options(parser)


def run(arguments: argparse.Namespace) -> int:
    with signing.explained():
        signing.project_at(arguments.root)
    policy = load_for(arguments.root, arguments.policy, arguments.policy_ref)
    project, params = Project(arguments.root, policy._plan.commit), options.params_of(arguments, policy._plan)
    gate, file = options.only(arguments.gate, "--gate"), arguments.seal
    if gate is not None or file is None:
        gate = choose_gate(policy._plan, gate).name
        file = file or os.path.normpath(os.path.join(arguments.root, SEALS, f"{gate}.json"))
    try:
        seal, signer = open_seal(decode(read_regular_file(file, file), file), read_trust(project))
        objections = list(_objections(seal, project, policy, gate, params))
    except EvaluationError as error:
        objections = [str(error)]
    for objection in objections:
        print(printable(f"the seal does not hold: {objection}"))
    if objections:
        return 1
    lines = [f"the seal holds: {seal.gate} was {seal.grade} on the tree {seal.tree[:12]}"]
    lines += [f"  signed by {signer.name} at {seal.time}"]
    lines += [f"  with {name} = {brief(value)}" for name, value in seal.params.items()]
    lines += [f"  vouching for {name}" for name in seal.vouched]
    print("\n".join(map(printable, lines)))
    return 0


def _objections(
    seal: Seal, project: Project, policy: Policy, gate: str | None, params: dict[str, Any]
) -> Iterator[str]:
    if (tree := work_tree_id(project)) != seal.tree:
        yield f"it is about the tree {seal.tree[:12]}, and the tree is now {tree[:12]}"
    if policy.sha256 != seal.policy_sha256:
        yield f"it was made under the policy {seal.policy_sha256[:12]}, and the policy is now {policy.sha256[:12]}"
    if gate not in (None, seal.gate):
        yield f"it is of the gate `{seal.gate}`, not of `{gate}`"
    for name, value in params.items():
        if name not in seal.params or canonical(seal.params[name]) != canonical(value):
            yield f"it was not made with `{name}` = {brief(value)}"
    for id in seal.ledger_heads:
        if id not in open_ledger(project).entries:
            yield f"the ledger has lost the record {id[:12]}, which it held when the seal was made"
