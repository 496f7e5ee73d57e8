"""Making a seal."""

import os
from datetime import UTC, datetime
from typing import NamedTuple

from ...git.command import Git
from ...git.snapshot import snapshot_of, tree_now
from ...ledger.chain import heads_of
from ...ledger.reading.opening import entries_opened
from ...ledger.signing.seals import SEALS, Seal, is_seal, sign_seal
from ...ledger.signing.trust import read_trust
from ...ledger.storage.folder import keep_ignored
from ...model.diagnostics import wrong_call
from ...model.times import time_text
from ...model.version import VERSION
from ...model.wording import printable
from ...project.files import Project
from ...system import storage
from ...system.installation import KEY_VARIABLE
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
        _require_harmless(project, out)
        tree = snapshot_of(project).tree
        verdict = verdict_of(evaluation, member.name)
        if not verdict.open or tree_now(project.root) != tree:
            return Sealing(verdict, tree, None)
        time, vouched, heads = time_text(datetime.now(UTC)), sorted(setting.attested), heads_of(entries_opened(project))
        sealed = Seal(tree, plan.sha256, time, member.name, verdict.grade.value, verdict.params, vouched, heads)
        content = sign_seal(sealed, key, VERSION).encode() + b"\n"
        if out is None:
            keep_ignored(project, SEALS, f"{member.name}.json", content, 0o666)
        else:
            with storage.reporting(out):
                storage.replace(out, content)
    return Sealing(verdict, tree, out or usual_file(setting.root, member.name))


def usual_file(root: Root, gate: str) -> str:
    return os.path.normpath(os.path.join(root, SEALS, f"{gate}.json"))


def is_part_of_tree(project: Project, file: str) -> bool:
    real = os.path.realpath(file)
    return is_in_work_tree(project, real) and not Git(project.root).text("check-ignore", "--", real, ok=(0, 1))


def _require_harmless(project: Project, out: str | None) -> None:
    if out is None:
        return
    if os.path.lexists(out) and not (os.path.isfile(out) and is_seal(read_regular_file(out, out))):
        raise wrong_call("usage", f"`{out}` exists, and is no seal", "choose another name; only a seal is overwritten")
    if is_part_of_tree(project, out):
        message = f"writing `{out}` would change the tree that the seal is about"
        raise wrong_call("usage", message, "choose a place that git ignores, or one outside the project")
