"""Writing to a project's ledger, listing it, and sharing it."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

from ..git.changes.change import change_of
from ..git.changes.history import committers_of
from ..git.network.remotes import Remote, usual_remote
from ..git.repository import repository_of
from ..git.snapshot import snapshot_of
from ..ledger.entries import Entry, decoded, is_torn, lines_of, verified
from ..ledger.filing import Filing, of_change, of_tree
from ..ledger.reading.authorship import authors_of, may_be_author
from ..ledger.reading.gathering import all_claims
from ..ledger.reading.opening import may_revoke
from ..ledger.reading.sifting import Sieve
from ..ledger.records import KINDS, REVOCATION
from ..ledger.signing.keys import SigningKey
from ..ledger.signing.trust import SIGNABLE, TRUST, Trust, trust_with_base
from ..ledger.storage.store import Store
from ..ledger.storage.syncing import sync
from ..ledger.writer import configured_email
from ..model.commands import argv_sha256
from ..model.diagnostics import PolicyError, warn, wrong_call
from ..model.errors import EvaluationError, InputInvalid
from ..model.times import time_text, to_duration, to_time
from ..project.files import Project
from ..runners.running import Job
from ..system.reading import read_regular_file
from .arguments import Root, names_in
from .discovery import has_policy
from .evidence.keys import Key, signing_key
from .evidence.listing import Log, log_of
from .evidence.projects import explained, path_in, project_at, some_text
from .evidence.recording import Recorder, cannot_run
from .evidence.records import Record
from .evidence.secrets import shareable
from .loading import load
from .policy import Policy

if TYPE_CHECKING:
    from .evidence.timeline import Shown

_STANDARD_OUTPUT = 1
_SHORTEST_ID = 6


class Ledger:
    """Reads and writes the evidence about the project at `root`. With a `key`, what is written is signed.

    An approval or a waiver is bound to the change against the `base` of `policy`, by default the project's own.
    Faults raise PolicyError.
    """

    KINDS = (*KINDS, REVOCATION)
    SIGNABLE = SIGNABLE

    def __init__(
        self,
        root: Root = ".",
        *,
        key: Key | Root | None = None,
        policy: Policy | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> None:
        self._root = root
        self._key = key
        self._given_policy = policy
        self._params = params

    def record(
        self,
        check: str,
        command: Sequence[str] = (),
        *,
        timeout: float | timedelta | str | None = None,
        manual: str | None = None,
    ) -> Record:
        """Run a command, with no shell, and record its result; or record what was seen by hand.

        Raises OSError, with nothing recorded, if the command cannot be started.
        """
        command = names_in(command, "command")
        if bool(command) == (manual is not None):
            help = "write `record NAME -- COMMAND...`, or `record NAME --manual TEXT`"
            raise wrong_call("usage", "give either the words of a command or `--manual`", help)
        if manual is not None and timeout is not None:
            raise wrong_call("usage", "`--timeout` needs a command")
        name, seconds = some_text(check, "a check's name"), None if timeout is None else _seconds(timeout)
        with explained():
            project = project_at(self._root)
            if manual is not None:
                fields = {
                    "check": name,
                    "argv": [],
                    "argv_sha256": argv_sha256([]),
                    "outcome": "manual",
                    "exit_code": 0,
                }
                note = shareable(project, some_text(manual, "a note"))
                filing = of_tree(snapshot_of(project).tree)
                return Recorder(project, self._signing_key(project)).append("run", filing, fields | {"note": note})
            try:
                return Recorder(project, signing_key(self._key, project)).run(
                    name, Job(command, _STANDARD_OUTPUT, seconds)
                )
            except OSError as error:
                raise OSError(error.errno, cannot_run(command, error)) from None

    def approve(self, *, file: Root | None = None, note: str | None = None) -> Record:
        """Record an approval of the change, or of one file's part of it."""
        with explained():
            project = project_at(self._root)
            path = None if file is None else path_in(project, some_text(file, "a path"))
            remark = None if note is None else shareable(project, some_text(note, "a note"))
            fields = {"file": path, "sha256": path and project.sha256(path), "note": remark}
            return self._append_to_change(project, "approval", self._policy(), fields)

    def waive(self, code: str, *, reason: str, expires: datetime | timedelta | str, file: Root | None = None) -> Record:
        """Record a waiver, for this change, of the findings that have a code, or of those that point at a file."""
        with explained():
            project, policy = project_at(self._root), self._policy()
            path = None if file is None else path_in(project, some_text(file, "a path"))
            terms = {"reason": shareable(project, some_text(reason, "a reason")), "expires": _expiry(expires)}
            if policy is not None and not policy.is_waivable(code):
                raise wrong_call("usage", f"no `waivable` check of the policy has the code `{code}`")
            fields = {"code": some_text(code, "a code"), "file": path} | terms
            record = self._append_to_change(project, "waiver", policy, fields)
        if record["signer"] is None:
            warn("this waiver lifts nothing: only one that a trusted key signed counts")
        return record

    def revoke(self, id: str) -> Record:
        """Withdraw an approval, a waiver or a run. `id` is the record's, or its start as `log` shows it."""
        with explained():
            project = project_at(self._root)
            target, key = _found(project, some_text(id, "an id").strip().lower()), signing_key(self._key, project)
            if (kind := target.body["kind"]) in ("step", REVOCATION):
                raise wrong_call("usage", f"a {kind} cannot be revoked", "start another run, or make the record again")
            base = self._base_if_known()
            if not may_revoke(trust_with_base(project, base), key.public if key else None, target):
                help = f"give `--key` with a key that {TRUST} trusts with that"
                raise wrong_call("bad-key", f"only someone who may sign `{kind}` can revoke this record", help)
            filing = Filing(target.body["tree"], target.subject, tuple(target.keys[1:]))
            return Recorder(project, key, base).append(REVOCATION, filing, {"revokes": target.id})

    def log(
        self, kinds: Collection[str] = (), *, current: bool = False, machine: str | None = None, run: str | None = None
    ) -> Log:
        """List the records of these kinds, or of all. With `current`, only those that count for the work in hand.

        As `html` it shows the run that `Policy.status` gives for `machine` and `run`.
        """
        for kind in (kind for kind in names_in(kinds, "kinds") if kind not in self.KINDS):
            raise PolicyError.unknown("kind", kind, self.KINDS, "usage")
        with explained():
            shown = partial(self._shown, machine, run)
            return log_of(project_at(self._root), self._base_if_known(), kinds or self.KINDS, current, shown)

    def sync(self, remote: str | None = None, *, bundle: Root | None = None) -> str | None:
        """Unite this clone's ledger with a remote's, so that both hold every record, and give the remote's name.

        The default is `origin`, or the only remote. A `bundle`'s records are added first, even if there is no remote.
        """
        with explained():
            repository = repository_of(project_at(self._root))
            store = Store(repository)
            other = usual_remote(repository.git) if remote is None else Remote(repository.git, remote)
            if bundle is not None:
                store.add((entry.line, entry.keys) for entry in _sound_entries(os.fspath(bundle)))
            elif other is None:
                raise wrong_call("usage", "this repository has no remote", "add one with `git remote add`")
            if other is not None:
                sync(store, other)
        return other.name if other else None

    def _shown(self, machine: str | None, run: str | None) -> "Shown | None":
        from .evidence.timeline import Shown

        is_named = machine is not None or run is not None
        try:
            policy = self._policy() or (load(root=self._root) if is_named else None)
            if policy is None or not (policy.machines or is_named):
                return None
            status = policy.status(self._root, self._params, machine=machine, run=run)
        except PolicyError as error:
            if is_named:
                raise
            warn(f"no machine is shown: {error.diagnostics[0].message}")
            return None
        return Shown(status, policy.graph(machine=status["machine"])) if status["machine"] else None

    def _policy(self) -> Policy | None:
        return self._given_policy or (load(root=self._root) if has_policy(os.fspath(self._root)) else None)

    def _base(self, policy: Policy | None) -> str | None:
        return policy.base(self._root, self._params) if policy else None

    def _base_if_known(self) -> str | None:
        """A broken policy, or a base that is not there, must not keep anyone from listing or revoking."""
        with suppress(PolicyError, EvaluationError):
            base = self._base(self._policy())
            return base if base and repository_of(project_at(self._root)).git.commit_id(base) else None
        return None

    def _append_to_change(self, project: Project, kind: str, policy: Policy | None, fields: dict[str, Any]) -> Record:
        base = self._base(policy)
        filing = self._filing(project, base, fields["file"])
        authors = authors_of(project, base)
        if base is not None:
            # An amendment keeps the author's name. A later rebase by the reviewer changes nothing that they approved.
            authors = [*authors, *committers_of(repository_of(project).git, change_of(project, base).history)]
        fields["authors"] = [each._asdict() for each in dict.fromkeys(authors)]
        key = self._signing_key(project)
        # With no key to go by, a variable must not turn an author into somebody else.
        if key is None and (own := configured_email(project)) and may_be_author(Trust((), {}), None, own, authors):
            fields["author"] = own
        return Recorder(project, key, base).append(kind, filing, fields)

    def _filing(self, project: Project, base: str | None, file: str | None) -> Filing:
        if base is None:
            return of_tree(snapshot_of(project).tree)
        change = change_of(project, base)
        if not change.edits:
            warn(f"nothing here differs from {base}; check out the change's branch first")
        elif file is None and (loose := change_of(project, "HEAD").edits):
            warn(f"this covers uncommitted work too, such as {change.repository.relative(min(loose))}")
        return of_change(change, file)

    def _signing_key(self, project: Project) -> SigningKey | None:
        """What is signed has been fixed by now, since typing a passphrase leaves time for an edit."""
        project.memory.release()
        return signing_key(self._key, project)


def _found(project: Project, id: str) -> Entry:
    if len(id) < _SHORTEST_ID:
        raise wrong_call("usage", f"give at least {_SHORTEST_ID} characters of the record's id")
    claims = (each.line for each in all_claims(project) if each.id.startswith(id) and each.is_understood)
    found = list({each.id: each for each in Sieve(project).believed(claims)}.values())
    if len(found) != 1:
        help = "give more of the id" if found else "`policy-engine sync` fetches records, and `log` lists them"
        raise wrong_call("usage", f"{'several records have' if found else 'no record has'} the id `{id}`", help)
    return found[0]


def _sound_entries(file: str) -> list[Entry]:
    entries, faults = [], []
    for number, line in lines_of(read_regular_file(file, file)):
        try:
            entries.append(verified(decoded(line)))
        except InputInvalid as fault:
            faults += [] if is_torn(line) else [f"{file}:{number} is left out: {fault}"]
    if faults and not entries:
        raise wrong_call("usage", f"`{file}` is no bundle", "a bundle has one envelope on each line, as UTF-8")
    for message in faults:
        warn(message)
    return entries


def _seconds(given: float | timedelta | str) -> float:
    given = given.total_seconds() if isinstance(given, timedelta) else given
    with suppress(ValueError, EvaluationError):
        has_unit = isinstance(given, str) and given[-1:].isalpha()
        if (seconds := to_duration(given).total_seconds() if has_unit else float(given)) > 0:
            return seconds
    raise wrong_call("usage", f"`{given}` is no time limit", "give a time above zero, such as `90` or `10m`")


def _expiry(given: datetime | timedelta | str) -> str:
    now = datetime.now(UTC)
    for read in (to_time, lambda text: now.replace(microsecond=0) + to_duration(text)):
        with suppress(EvaluationError, OverflowError):
            if (expiry := read(given)) <= now:
                raise wrong_call("usage", f"{time_text(expiry)} is in the past")
            return time_text(expiry)
    help = "give a duration, a date or a time: `7d`, `2031-01-31` or `2031-01-31T09:30:00Z`"
    raise wrong_call("usage", f"`{given}` is no expiry", help)
