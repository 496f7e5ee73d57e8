"""The authority: judges the commit at `HEAD` by the base's policy, on evidence that its author did not choose."""

import os
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING

from ..git.command import quoted
from ..git.committed import CommittedProject
from ..git.diff import edits
from ..git.network.remotes import NoCommit, Remote
from ..git.repository import repository_of
from ..git.snapshot import snapshot_of
from ..hosts.evidence import HostEvidence
from ..hosts.jobs import TOKENS
from ..ledger.entries import Entry, decoded, lines_of, verified
from ..ledger.filing import of_tree, tree_key
from ..ledger.reading.opening import attributed
from ..ledger.reading.view import View, show
from ..ledger.records import RECORD_FORMAT
from ..ledger.signing.trust import TRUST, Trust, trust_at
from ..ledger.storage.store import REF
from ..model.diagnostics import Diagnostic, PolicyError, warn, wrong_call
from ..model.errors import EvaluationError, InputInvalid
from ..project.files import Project
from ..project.registry import Registry
from ..reports.records import summary
from ..runners.checkout import Checkout
from ..system import storage
from ..system.background import in_background
from ..system.installation import KEY_VARIABLE, MAIN_POLICIES, PINS
from ..system.processes import held_signals
from ..system.reading import read_regular_file
from ..system.scratch import orderly_end
from ..system.secrets import withheld
from .arguments import Root, base_params, choose_gate
from .discovery import POLICY_SUFFIXES
from .evidence.keys import Key, signing_key
from .evidence.projects import explained
from .evidence.recording import Recorder, command_fields, result_fields, run_on_mix, unstarted
from .evidence.wanted import Progress, wanted_runs
from .hosting import Hosting
from .loading import program_of
from .program import Setting
from .verdict import Verdict, verdict_of

if TYPE_CHECKING:
    from .authoring.comparing import PolicyChange

_NOT_COPIED = ("kind", "time", "author", "previous", "key", *of_tree("")._fields)


def ci(
    root: Root = ".",
    *,
    base: str | None = None,
    gate: str | None = None,
    registry: Registry | None = None,
    progress: Progress = lambda line: None,
) -> Verdict:
    """Make the wanted runs of the commit at `HEAD`, and judge it by its base's policy: `ci_run`, then `ci_judge`."""
    with explained("ci"):
        job = _Job(root, Hosting(root, base), gate, registry, runs=True, judges=True)
        return job.verdict(job.runs(progress))


def ci_run(
    root: Root = ".",
    *,
    out: Root,
    base: str | None = None,
    gate: str | None = None,
    registry: Registry | None = None,
    progress: Progress = lambda line: None,
) -> None:
    """Make the runs that the base's policy wants of the commit at `HEAD`, and write them to `out` as a bundle."""
    file = os.fspath(out)
    with explained("ci"):
        if os.path.lexists(file):
            with suppress(InputInvalid):
                _entries_in(read_regular_file(file, file), file)
                os.unlink(file)
        if os.path.lexists(file):
            raise wrong_call("usage", f"`{file}` exists, and is no bundle", "choose another name")
        runs = _Job(root, Hosting(root, base), gate, registry, runs=True, judges=False).runs(progress)
        with storage.reporting(file):
            os.makedirs(os.path.dirname(file) or ".", exist_ok=True)
            storage.replace(file, b"".join(entry.line + b"\n" for entry in runs))


def ci_judge(
    root: Root = ".",
    *,
    evidence: Root,
    base: str | None = None,
    gate: str | None = None,
    registry: Registry | None = None,
    key: Key | Root | None = None,
    publish: bool = False,
) -> Verdict:
    """Judge the commit at `HEAD` on the runs in `evidence`, and run none of its code.

    With a `key`, those runs are also signed into this clone's ledger. With `publish`, the verdict is shown on the
    pull or merge request.
    """
    with explained("ci"):
        hosting, name = Hosting(root, base), os.fspath(evidence)
        with hosting.publishing(gate) if publish else nullcontext(lambda verdict: None) as announce:
            given = _entries_in(hosting.bundle(name), name)
            job = _Job(root, hosting, gate, registry, runs=False, judges=True)
            runs = [each for each in given if _is_a_run_of(each, job.tree)]
            if len(runs) < len(given):
                warn(f"`{name}` vouches only for runs of this tree, so {len(given) - len(runs)} are left out")
            announce(verdict := job.verdict(runs))
        if signing := signing_key(key, job.project):
            recorder = Recorder(job.project, signing)
            for each in runs:
                fields = {name: value for name, value in each.body.items() if name not in _NOT_COPIED}
                filing = of_tree(each.body["tree"])
                recorder.append(
                    "run", filing._replace(trails=(tree_key(job.tree),) * (filing.tree != job.tree)), fields
                )
        return verdict


class _Job:
    """The commit, the base and the policy are fixed here, before any of the change's code can run."""

    def __init__(
        self, root: Root, hosting: Hosting, gate: str | None, registry: Registry | None, *, runs: bool, judges: bool
    ) -> None:
        head = hosting.head
        base_commit, remote = hosting.fetched_base(must_fetch=judges)
        self._base, self._registry = base_commit, registry
        self._host = hosting.evidence(base_commit, remote)
        self._tips = tuple(_ledger_tips(remote, must_fetch=judges))
        self.project = CommittedProject(root, head, base_commit)
        self.tree = snapshot_of(self.project).tree
        self.project.memory.release()
        # In a large repository, git takes as long to look through the work tree as the policy takes to compile.
        examining = in_background(lambda: Checkout(self.project, self.tree)) if runs else nullcontext()
        with orderly_end(), examining as self._checkout:
            self._program = program_of(None, root, base_commit, registry, cache=False)
        self._gate = choose_gate(self._program.plan, gate)
        bases = base_params(self._program.plan)
        self._setting = Setting(root, dict.fromkeys(bases, base_commit), commit=head)

    def runs(self, progress: Progress) -> list[Entry]:
        """No run in the ledger spares one here: whoever can push could hide the failure that came after it."""
        if os.environ.get(KEY_VARIABLE, "").strip():
            help = "leave it out of this job; `ci judge` may hold a key"
            raise wrong_call("bad-key", f"${KEY_VARIABLE} is set, where the change's code could read it", help)
        assert self._checkout is not None
        checkout, writer = self._checkout(), Recorder(self.project, None).writer
        made: list[Entry] = []
        plan = self._program.plan
        wanted = wanted_runs(plan, lambda: self._judged(View(self._tips, False, "none", tuple(made))), progress)
        for check, job, mix, tree in wanted:
            words, filing = command_fields(checkout.files, check, job), of_tree(self.tree)
            with held_signals() as caught, withheld(TOKENS):
                try:
                    if mix is None:
                        result = checkout.run(job, caught)
                    else:
                        filing, result = run_on_mix(self.project, mix, tree, job, caught)
                except OSError as error:
                    result = unstarted(self.tree, job.argv, error)
            if caught:
                raise KeyboardInterrupt
            # Whatever tree it ran on, a run says which one it was made to judge.
            filing = filing._replace(trails=(*filing.trails, *[tree_key(self.tree)] * (mix is not None)))
            made.append(writer.entry("run", filing, words | result_fields(checkout.files, result), []))
            progress(summary(attributed(made[-1], Trust((), {}))))
        return made

    def verdict(self, runs: list[Entry]) -> Verdict:
        """The host is asked last, since a review may have come while the checks ran."""
        repository, head = repository_of(self.project), self.project.commit
        start = repository.git.text("merge-base", self._base, head, ok=(0, 1))
        paths = [each.path for each in edits(repository.git, start, head)] if start else []
        change = self._policy_change(start, paths)
        verdict = self._judged(View(self._tips, takes_words=False, witnessed=tuple(runs)), self._host)[0]
        verdict.policy_change = change
        if verdict.open and change is not None and change.problem:
            self._require_a_working_policy()
        if verdict.open and repository.prefix + TRUST in paths:
            trust_at(self.project, head)  # A broken one would stop every later change too.
        return verdict

    def _require_a_working_policy(self) -> None:
        """Once a broken policy had landed, no change could pass, not even the one that mends it."""
        root, head = self.project.root, self.project.commit
        if any(self.project.kind(f".policy/{name}") != "missing" for name in MAIN_POLICIES):
            try:
                program_of(None, root, head, self._registry, cache=False)
            except PolicyError as error:
                cause = Diagnostic("usage", "this change breaks the policy, which would stop every later change")
                raise PolicyError([cause, *error.diagnostics]) from None

    def _policy_change(self, start: str, paths: list[str]) -> "PolicyChange | None":
        """Comparing takes seconds, so it is done only for a change that edits what a policy may be made of."""
        repository, head = repository_of(self.project), self.project.commit
        if not any(path.endswith((*POLICY_SUFFIXES, PINS)) or self._is_read(repository.top, path) for path in paths):
            return None
        from .authoring.comparing import policy_change

        return policy_change(self.project.root, start, head, registry=self._registry)

    def _is_read(self, top: str, path: str) -> bool:
        return any(real == os.path.join(top, path) for real, _ in self._program.plan.files.values())

    def _judged(self, view: View, host: HostEvidence | None = None) -> tuple[Verdict, Project]:
        evaluation = self._program.evaluation(self._gate.params, self._setting)
        evaluation.request.takes_words = False
        show(evaluation.project, view)
        evaluation.project.memory.host = host
        return verdict_of(evaluation, self._gate.name), evaluation.project


def _ledger_tips(remote: Remote | None, must_fetch: bool) -> Iterator[str]:
    """A ledger that cannot be fetched may hold a revocation."""
    try:
        if remote is not None and (tip := remote.fetch(REF)):
            yield tip
    except NoCommit as error:
        # Whoever did this could as well have deleted the ref, and it must not stop every change.
        warn(f"{error}, so it holds no record; `policy-engine sync` in a clone that has the records puts them back")
    except EvaluationError as error:
        if must_fetch:
            raise EvaluationError(f"cannot fetch the ledger: {error}") from None


def _entries_in(bundle: bytes, file: str) -> list[Entry]:
    entries = []
    for number, line in lines_of(bundle):
        try:
            entries.append(verified(decoded(line)))
        except InputInvalid as fault:
            raise InputInvalid(f"this line of {quoted(file)} is invalid: {fault}", file, number) from None
    return entries


def _is_a_run_of(entry: Entry, tree: str) -> bool:
    is_run = (entry.format, entry.body["kind"]) == (RECORD_FORMAT, "run") and entry.body["outcome"] != "manual"
    return is_run and tree_key(tree) in entry.keys
