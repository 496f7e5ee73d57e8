"""Runs a check's command, and records how it ended."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ...git.changes.change import change_of
from ...git.changes.mixing import Mix
from ...git.command import Git
from ...git.snapshot import tree_now
from ...ledger.filing import Filing, of_mix, of_tree, tree_key
from ...ledger.reading.opening import attributed
from ...ledger.records import marks_of
from ...ledger.signing.keys import SigningKey
from ...ledger.signing.trust import Trust, trust_with_base
from ...ledger.storage.logs import keep_log
from ...ledger.writer import Writer, as_text
from ...model.commands import argv_sha256
from ...model.diagnostics import warn
from ...model.errors import EvaluationError
from ...model.masking import masked, shown_argv
from ...project.files import Project
from ...runners.copies import run_apart, run_in_copy
from ...runners.results.coverage import Coverage
from ...runners.results.outcomes import Test
from ...runners.running import Job, Result, run_in_work_tree
from ...runtime.plan import Plan
from ...system.processes import Ending, held_signals
from ...system.reading import read_regular_file
from .keys import put_out_of_reach
from .records import Record

_POLICY_FILES = r"(?:^|/)\.policy/.*\.ya?ml$|\.policy(?:\.ya?ml)?$"
_MOST_MESSAGES = 100
_CANNOT_RUN, _NOT_FOUND = 126, 127


class Recorder:
    """Writes to one project's ledger, with one key or none."""

    def __init__(self, project: Project, key: SigningKey | None, base: str | None = None) -> None:
        self.project = project
        self.writer = Writer(project, key)
        self.was_interrupted = False
        self._is_signing = key is not None
        # An unsigned record does not depend on the trust file.
        self._trust = trust_with_base(project, base) if key else Trust((), {})

    def append(self, kind: str, filing: Filing, fields: dict[str, Any]) -> Record:
        entry = self.writer.append(kind, filing, fields)
        return Record(attributed(entry, self._trust), entry, self._trust)

    def run(self, check: str, job: Job) -> Record:
        """Raises OSError if the command cannot be started. No signal ends this between the run and its record."""
        put_out_of_reach(is_signing=self._is_signing)
        words = command_fields(self.project, check, job)
        with held_signals() as caught:
            result = run_apart(self.project.root, job, caught) or run_in_work_tree(
                self.project.root, job, caught, watches_all=self._is_signing
            )
            # A check of the tree that the run left behind can then say why that has no pass.
            trails = (tree_key(result.tree_after),) if result.tree_after and result.tree_after != result.tree else ()
            filing = of_tree(result.tree)._replace(trails=trails)
            record = self.append("run", filing, words | result_fields(self.project, result))
        self.was_interrupted = bool(caught)
        return record

    def run_on(self, mix: Mix, tree: str, check: str, job: Job) -> Record:
        """The same for another tree than the work tree's. A command that cannot start has failed."""
        put_out_of_reach(is_signing=self._is_signing)
        words = command_fields(self.project, check, job)
        with held_signals() as caught:
            filing, result = run_on_mix(Project(self.project.root), mix, tree, job, caught)
        if caught:
            # Kept, it would pass for the base's tests failing.
            raise KeyboardInterrupt
        return self.append("run", filing, words | result_fields(self.project, result))

    def record_unstarted(self, check: str, job: Job, error: OSError) -> Record:
        result = unstarted(tree_now(self.project.root), job.argv, error)
        fields = command_fields(self.project, check, job) | result_fields(self.project, result)
        return self.append("run", of_tree(result.tree), fields)


def command_fields(project: Project, check: str, job: Job) -> dict[str, Any]:
    words, public = list(map(as_text, job.argv)), f"{job.public}\n{_policy_text(project)}"
    return {"check": check, "argv": shown_argv(words, public), "argv_sha256": argv_sha256(words)}


def result_fields(project: Project, result: Result) -> dict[str, Any]:
    outcome, exit_code, seconds, output = result.ending
    fields: dict[str, Any] = {"outcome": outcome, "exit_code": exit_code, "seconds": seconds}
    try:
        fields["log_sha256"] = keep_log(project, output)
    except (EvaluationError, OSError) as error:
        warn(str(error))
    if result.results.runner is not None:
        fields |= {"runner": result.results.runner, "tests": _test_fields(result.results.tests)}
    if result.coverage is not None:
        fields["coverage"] = _coverage_fields(result.coverage)
    return fields | {"tree_after": result.tree_after, "touched": result.touched and as_text(result.touched)}


def _coverage_fields(coverage: Coverage) -> dict[str, Any]:
    files = [{"path": as_text(path), "lines": marks_of(ran)} for path, ran in sorted(coverage.files.items())]
    return {"glob": as_text(coverage.glob), "fault": coverage.fault and masked(as_text(coverage.fault)), "files": files}


def _test_fields(tests: Sequence[Test]) -> list[dict[str, Any]]:
    """The log has every failure's message, so a record keeps only the first few."""
    told = set([test.id for test in tests if test.message][:_MOST_MESSAGES])
    return [
        {"id": masked(id), "name": masked(name), "outcome": outcome}
        | ({"message": masked(message or "")} if id in told else {})
        for id, name, outcome, message in tests
    ]


def run_on_mix(project: Project, wanted: Mix, tree: str, job: Job, caught: list[int]) -> tuple[Filing, Result]:
    change = change_of(project, wanted.base)
    is_the_base = all(change.repository.relative(path) in wanted.without for path in change.edits)
    filing = of_mix(tree, change, is_the_base=is_the_base)
    try:
        return filing, run_in_copy(project, wanted, tree, job, caught)
    except OSError as error:
        return filing, unstarted(tree, job.argv, error)


def unstarted(tree: str, argv: Sequence[str], error: OSError) -> Result:
    """A wanted command that cannot start has failed, as it would in a shell. Else an earlier pass would stand."""
    warn(message := cannot_run(argv, error))
    exit_code = _NOT_FOUND if isinstance(error, FileNotFoundError) else _CANNOT_RUN
    return Result(Ending("exited", exit_code, 0, message.encode(errors="replace")), tree, tree, None)


def cannot_run(argv: Sequence[str], error: OSError) -> str:
    hint = "; no shell is used, so give each word as its own argument" if " " in argv[0] else ""
    return f"cannot run `{masked(argv[0])}`: {error.strerror}{hint}"


def public_text(project: Project, plan: Plan) -> str:
    """The text of a policy with its packs, and of the files that a check has read, less those that git ignores."""
    ignored = Git(project.root).run(
        "check-ignore", "-z", "--stdin", stdin=b"\0".join(map(os.fsencode, project.memory.contents)), ok=(0, 1, 128)
    )
    hidden = set(os.fsdecode(ignored.stdout).split("\0"))
    texts = [text for path, text in project.memory.contents.items() if ignored.status != 128 and path not in hidden]
    for real, _ in plan.files.values():
        with suppress(EvaluationError):
            texts += [read_regular_file(real, real)] if real else []
    return b"\n".join(texts).decode(errors="replace")


def _policy_text(project: Project) -> str:
    """The text of the policy's files and of the plans, which whoever can read the ledger can read as well."""
    git, texts = Git(project.root), []
    listed = git.text("ls-files", "-z") + git.text("ls-files", "-z", "--others", "--exclude-standard", "--", ".policy")
    for path in (each for each in listed.split("\0") if ".policy" in each and re.search(_POLICY_FILES, each)):
        with suppress(EvaluationError):
            texts.append(project.read(path).decode(errors="replace"))
    return "\n".join(texts)
