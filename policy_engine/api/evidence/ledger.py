"""Writing to a project's ledger, and listing it."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from ...git.snapshot import tree_now
from ...ledger.keys import KEY_VARIABLE, SigningKey
from ...ledger.logs import keep_log
from ...ledger.masking import masked, masked_argv
from ...ledger.reader import attributed, open_ledger
from ...ledger.records import KINDS
from ...ledger.trust import SIGNABLE, Trust, read_trust
from ...ledger.writer import Writer, as_text
from ...model.diagnostics import PolicyError, warn, wrong_call
from ...model.errors import EvaluationError
from ...model.times import time_text, to_duration, to_time
from ...project.files import Project
from ...system.processes import run_command
from ..arguments import Root
from .keys import Key, signing_key
from .projects import explained, path_in, project_at, some_text
from .records import Log, Record


class Ledger:
    """The evidence about the project at `root`. With a `key`, what is written is signed. Faults raise PolicyError."""

    KINDS = KINDS
    SIGNABLE = SIGNABLE

    def __init__(self, root: Root = ".", *, key: Key | Root | None = None) -> None:
        self._root = root
        self._key = key

    def record(
        self,
        check: str,
        command: Sequence[str] = (),
        *,
        timeout: float | str | None = None,
        manual: str | None = None,
    ) -> Record:
        """Run a command, with no shell, and record its result; or record what was seen by hand.

        Raises OSError, with nothing recorded, if the command cannot be started.
        """
        if bool(command) == (manual is not None) or isinstance(command, str):
            help = "write `record NAME -- COMMAND...`, or `record NAME --manual TEXT`"
            raise wrong_call("usage", "give either the words of a command or `--manual`", help)
        if manual is not None and timeout is not None:
            raise wrong_call("usage", "`--timeout` needs a command")
        name, seconds = some_text(check, "a check's name"), None if timeout is None else _seconds(timeout)
        with explained():
            project = project_at(self._root)
            key = signing_key(self._key, project)
            trust, writer, tree = _trust(project, key), Writer(project, key), tree_now(project.root)
            if manual is None:
                fields = _run(project, command, seconds)
            else:
                fields = {"argv": [], "outcome": "manual", "exit_code": 0, "note": masked(some_text(manual, "a note"))}
            entry = writer.append("run", tree, {"check": name} | fields)
        return Record(attributed(entry, trust), entry, trust)

    def approve(self, *, file: str | None = None, note: str | None = None) -> Record:
        """Record an approval of the tree, or of one file."""
        with explained():
            project = project_at(self._root)
            path = None if file is None else path_in(project, some_text(file, "a path"))
            remark = None if note is None else masked(some_text(note, "a note"))
            return self._append(
                project, "approval", {"file": path, "sha256": path and project.sha256(path), "note": remark}
            )

    def waive(self, code: str, *, reason: str, expires: datetime | timedelta | str, file: str | None = None) -> Record:
        """Record a waiver of the findings that have a code, or of those of them that point at a file."""
        with explained():
            project = project_at(self._root)
            fields = {
                "code": some_text(code, "a code"),
                "file": None if file is None else path_in(project, some_text(file, "a path")),
                "reason": masked(some_text(reason, "a reason")),
                "expires": _expiry(expires),
            }
            record = self._append(project, "waiver", fields)
        if record["signer"] is None:
            warn("this waiver lifts nothing: only one that a trusted key signed counts")
        return record

    def log(self, kinds: Collection[str] = (), *, current: bool = False) -> Log:
        """List the records of these kinds, or of all. With `current`, leave out what is stale or expired."""
        for kind in (kind for kind in kinds if kind not in KINDS):
            raise PolicyError.unknown("kind", kind, KINDS, "usage")
        with explained():
            project = project_at(self._root)
            ledger, trust, tree = open_ledger(project), read_trust(project), tree_now(project.root)
            latest = {(each["machine"], each["run"]): each["id"] for each in ledger.records if each["kind"] == "step"}
            records = [
                Record(each | {"current": _is_current(each, project, tree, latest)}, ledger.entries[each["id"]], trust)
                for each in ledger.records
                if each["kind"] in (kinds or KINDS)
            ]
        return Log([each for each in records if each["current"] or not current], tree, ledger.heads)

    def _append(self, project: Project, kind: str, fields: dict[str, Any]) -> Record:
        # What is signed is fixed first, since typing a passphrase leaves time for an edit.
        tree = tree_now(project.root)
        key = signing_key(self._key, project)
        trust = _trust(project, key)
        entry = Writer(project, key).append(kind, tree, fields)
        return Record(attributed(entry, trust), entry, trust)


def _trust(project: Project, key: SigningKey | None) -> Trust:
    """An unsigned record does not depend on the trust file."""
    return read_trust(project) if key else Trust((), {})


def _seconds(given: float | str) -> float:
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


def _is_current(record: dict[str, Any], project: Project, tree: str, latest_steps: dict[tuple[str, str], str]) -> bool:
    if record["kind"] == "waiver":
        return to_time(record["expires"]) > datetime.now(UTC)
    if record["kind"] == "step":
        return bool(latest_steps[record["machine"], record["run"]] == record["id"])
    if record["tree"] is not None:
        return bool(record["tree"] == tree)
    return project.kind(record["file"], follow=True) == "file" and project.sha256(record["file"]) == record["sha256"]


def _run(project: Project, command: Sequence[str], timeout: float | None) -> dict[str, Any]:
    # A secret is often mapped from another variable, which holds the same text.
    secret = os.environ.get(KEY_VARIABLE, "").strip()
    environment = {
        name: value for name, value in os.environ.items() if name != KEY_VARIABLE and not (secret and secret in value)
    }
    environment["PWD"] = project.root
    try:
        ending = run_command(command, project.root, environment, timeout)
    except OSError as error:
        hint = "; no shell is used, so give each word as its own argument" if " " in command[0] else ""
        raise OSError(error.errno, f"cannot run `{masked(command[0])}`: {error.strerror}{hint}") from None
    fields: dict[str, Any] = {
        "argv": masked_argv([as_text(word) for word in command]),
        "outcome": ending.outcome,
        "exit_code": ending.exit_code,
        "seconds": ending.seconds,
    }
    # Neither fault may keep a failure out of the ledger. A run with no tree after it is no pass.
    try:
        fields["tree_after"] = tree_now(project.root)
        fields["log_sha256"] = keep_log(project, ending.output)
    except (EvaluationError, OSError) as error:
        warn(str(error))
    return fields
