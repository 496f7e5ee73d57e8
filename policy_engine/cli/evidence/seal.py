"""`policy-engine seal`: exit 1, with nothing signed, if the gate is closed."""

import argparse
import os
from datetime import UTC, datetime

from ... import __version__
from ...api.discovery import load_for
from ...git.command import Git
from ...ledger.folder import keep_ignored
from ...ledger.keys import KEY_VARIABLE
from ...ledger.reader import open_ledger
from ...ledger.seals import SEALS, Seal, sign_seal
from ...ledger.trust import read_trust
from ...model.diagnostics import wrong_call
from ...model.times import time_text
from ...project.files import Project
from ...readers.git import work_tree_id
from ...reports import text as text_report
from ...runtime.grading.summary import evaluate
from ...system import storage
from .. import options
from . import signing


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="FILE", help=f"default: {SEALS}/GATE.json, which git ignores")
    signing.add_key_option(parser)
    signing.add_root_option(parser)
    options.add_policy_options(parser)
    options.add_gate_choice(parser)
    # A seal is about the project's own files, at the time of signing.
    parser.set_defaults(input=[], now=None)


def run(arguments: argparse.Namespace) -> int:
    with signing.explained():
        key = signing.key_of(arguments, signing.project_at(arguments.root))
        if key is None:
            raise wrong_call("usage", "a seal needs a key", f"give `--key FILE`, or set ${KEY_VARIABLE}")
        tree = work_tree_id(Project(arguments.root))
        policy = load_for(arguments.root, arguments.policy, arguments.policy_ref, cache=False)
        evaluation, gate = options.evaluation_of(arguments, policy)
        project = evaluation.project
        if objection := read_trust(project).objection(key.public, "seal"):
            raise wrong_call("bad-key", f"a seal by this key would not verify: {objection}")
        _require_outside_tree(project, arguments.out)
        verdict = evaluate(evaluation, gate)
        print(text_report.render(verdict, colour=options.wants_colour()), flush=True)
        if not verdict.open or work_tree_id(project) != tree:
            signing.say(f"nothing was sealed: {'the tree changed meanwhile' if verdict else 'the gate is closed'}")
            return 1
        time, vouched, heads = time_text(datetime.now(UTC)), sorted(arguments.attested), open_ledger(project).heads
        seal = Seal(tree, policy.sha256, time, gate, verdict.grade.value, verdict.params, vouched, heads)
        content = sign_seal(seal, key, __version__).encode() + b"\n"
        if arguments.out is None:
            keep_ignored(project, SEALS, f"{gate}.json", content, 0o666)
        else:
            with storage.reporting(arguments.out):
                storage.replace(arguments.out, content)
    signing.say(f"sealed the tree {tree[:12]} in {arguments.out or f'{SEALS}/{gate}.json'}")
    return 0


def _require_outside_tree(project: Project, out: str | None) -> None:
    if out is not None and os.path.lexists(out) and not os.path.isfile(out):
        raise wrong_call("usage", f"`{out}` is not a regular file")
    if out is None or not signing.is_in_work_tree(project, out):
        return
    if not Git(project.root).text("check-ignore", "--", os.path.realpath(out), ok=(0, 1)):
        message = f"writing `{out}` would change the tree that the seal is about"
        raise wrong_call("usage", message, "choose a place that git ignores, or one outside the project")
