"""Judges past commits by today's policy, each as a change against its first parent."""

import os
import time
from collections.abc import Callable
from copy import copy
from typing import NamedTuple

from ..git.past import Commit, first_parents, has_root_folder, is_root_commit, temporary_clone
from ..git.repository import Repository, find_repository
from ..ledger.storage.folder import FOLDER
from ..model.diagnostics import PolicyError, warn, wrong_call
from ..model.errors import EvaluationError
from ..reports.backtest import Backtest, Outcome, PastCommit
from ..runners.copies import Copy
from ..runtime.evaluation.state import Watcher
from ..runtime.grading.verdict import Finding
from ..runtime.plan import MemberPlan
from .arguments import base_params, choose_gate
from .discovery import require_directory
from .evidence.projects import explained
from .evidence.wanted import Progress, run_wanted
from .program import Program, Setting
from .verdict import Verdict, verdict_of


def backtest(
    program: Program,
    gate: str | None,
    setting: Setting,
    last: int,
    runs: Progress | None,
    on_commit: Callable[[int, int], None],
    watcher: Watcher | None,
) -> Backtest:
    """With `runs`, the wanted runs are made, and it is told of each."""
    member = choose_gate(program.plan, gate)
    if last < 1:
        raise wrong_call("usage", "`--last` must be at least 1")
    bases = _bases(program, setting)
    require_directory(os.fspath(setting.root))
    with explained("usage"):
        repository = find_repository(os.path.realpath(setting.root))
        revision = "HEAD" if setting.commit is None else setting.commit
        if (tip := repository.git.commit_id(revision)) is None:
            raise wrong_call("usage", f"the revision `{revision}` does not name a commit")
        commits = first_parents(repository.git, tip, last)
        judge = _Judge(program, member, setting, repository, bases, runs, watcher)
        results: list[PastCommit] = []
        for commit in commits:
            on_commit(len(results), len(commits))
            results.append(judge.result(commit))
    on_commit(len(results), len(commits))
    return Backtest(member.name, tuple(results))


def _bases(program: Program, setting: Setting) -> list[str]:
    bases = base_params(program.plan)
    for name in (name for name in bases if name in (setting.params or {})):
        raise wrong_call("usage", f"a backtest sets the param `{name}` to each commit's parent", "leave it out")
    if not bases:
        warn("the policy has no param `base`, so each commit's files are judged, and not what it changed")
    return bases


class _Judge(NamedTuple):
    program: Program
    gate: MemberPlan
    setting: Setting
    repository: Repository
    bases: list[str]
    runs: Progress | None
    watcher: Watcher | None

    def result(self, commit: Commit) -> PastCommit:
        if obstacle := self._obstacle(commit):
            return PastCommit(commit.id, commit.subject, "skipped", reason=obstacle)
        started = time.perf_counter()
        params = {**(self.setting.params or {}), **dict.fromkeys(self.bases, commit.parent)}
        setting = self.setting._replace(params=params, commit=commit.id)
        evaluation = self.program.evaluation(self.gate.params, setting)
        evaluation.request.watcher = self.watcher
        verdict = verdict_of(evaluation, self.gate.name)
        if self.runs is None or not any(map(_wants_a_run, verdict.findings)):
            return self._kept(commit, verdict, started)
        try:
            with temporary_clone(self.repository, commit.id) as root:
                # Without this folder, a root below the repository's top is taken for a slip.
                os.makedirs(os.path.join(root, FOLDER), exist_ok=True)
                in_clone = setting._replace(root=root, commit=None)
                environment = Copy(self.repository, find_repository(root).top).environment({})
                verdict = run_wanted(self.program, self.gate.name, in_clone, None, self.runs, environment)
                return self._kept(commit, verdict, started)
        except (EvaluationError, OSError, PolicyError) as error:
            cause = error.diagnostics[0].message if isinstance(error, PolicyError) else error
            return PastCommit(commit.id, commit.subject, "skipped", reason=f"its runs cannot be made: {cause}")

    def _obstacle(self, commit: Commit) -> str | None:
        if not has_root_folder(self.repository, commit.id):
            return "the project root did not exist"
        if commit.parent is not None or not self.bases:
            return None
        if is_root_commit(self.repository.git, commit.id):
            return "the first commit has no parent"
        return "this shallow clone lacks the parent; run `git fetch --unshallow`"

    def _kept(self, commit: Commit, verdict: Verdict, started: float) -> PastCommit:
        """A copy of a finding has its place worked out, and holds on to none of the commit's files."""
        # A run that failed is wanted again, but it is not lacking.
        lacking = {id(each) for each in verdict.closing if _wants_a_run(each) and each.grade == "unavailable"}
        closing = set(map(id, verdict.closing)) - (lacking if self.runs is None else set())
        outcome: Outcome = "open" if verdict.open else "not run" if lacking and not closing else "closed"
        copies = {id(each): copy(each) for each in verdict.findings}
        causes = tuple(each for key, each in copies.items() if key in closing)
        seconds = time.perf_counter() - started
        return PastCommit(commit.id, commit.subject, outcome, verdict.grade, tuple(copies.values()), causes, seconds)


def _wants_a_run(finding: Finding) -> bool:
    return finding.want is not None and finding.want.kind == "run"
