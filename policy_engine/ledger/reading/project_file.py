"""The bundle `.policy/ledger.jsonl`, which a project may have committed. It is read whole, and never written."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property

from ...git.objects import read_objects
from ...git.repository import Repository
from ...model.errors import EvaluationError, InputInvalid, InputMissing
from ...model.wording import quoted
from ...project.files import Project
from ...system.installation import LEDGER
from ..entries import Entry, decoded, is_torn, lines_of, verified

_CURE = "restore the file from git, or move it into the ledger as `policy-engine doctor` says"


class ProjectFile:
    """The file as it stands, with the lines that earlier versions of it held, so that deleting one hides nothing.

    `settled` are the commits whose lines are of earlier changes, and `blobs` are further versions.
    """

    def __init__(
        self, project: Project, repository: Repository | None, settled: Collection[str], blobs: Sequence[str] = ()
    ) -> None:
        self.numbers = {line: number for number, line in reversed(list(lines_of(_content(project))))}
        versions: list[set[bytes]] = []
        if repository is not None and "\n" not in repository.prefix:
            names = [f"{commit}:{repository.prefix}{LEDGER}" for commit in settled]
            found = read_objects(repository.git, [*names, *blobs])
            versions = [{line for _, line in lines_of(each.content if each else b"")} for each in found]
        self._lines = sorted(set(self.numbers).union(*versions))
        self.own_lines = set(self._lines).difference(*versions[: len(settled)])

    @cached_property
    def claims(self) -> list[Entry]:
        """What the lines say, unchecked."""
        entries = []
        for line in self._lines:
            with suppress(InputInvalid):
                entries.append(decoded(line))
        return entries

    def sound(self) -> dict[str, Entry]:
        """Give the records, or raise the first fault of the file as it stands."""
        entries, fault = self.checked()
        if fault is not None:
            raise fault
        return entries

    def checked(self) -> tuple[dict[str, Entry], InputInvalid | None]:
        """Give the sound records, and the first fault of the file as it stands.

        Records of format 1 follow one another whatever they are about, so a fault could be about any of them.
        """
        entries: dict[bytes, Entry] = {}
        for claim in self.claims:
            with suppress(InputInvalid):
                entries[claim.line] = verified(claim)
        present = {entries[line].id for line in self.numbers if line in entries}
        faults = (
            self._fault(line, entries.get(line), present) for line in sorted(self.numbers, key=self.numbers.__getitem__)
        )
        return {entry.id: entry for entry in entries.values()}, next(filter(None, faults), None)

    def _fault(self, line: bytes, entry: Entry | None, present: set[str]) -> InputInvalid | None:
        cause = None
        if entry is not None and entry.is_understood:
            if gone := [id for id in entry.body["previous"] if id not in present]:
                cause = f"the record before this one, {quoted(gone[0][:12])}, is gone or was changed"
        elif entry is None and not is_torn(line):
            try:
                verified(decoded(line))
            except InputInvalid as fault:
                cause = "the file holds a NUL byte" if b"\0" in line else f"this line of the ledger is invalid: {fault}"
        return None if cause is None else InputInvalid(f"{cause}; {_CURE}", LEDGER, self.numbers[line])


def _content(project: Project) -> bytes:
    try:
        return project.read(LEDGER)
    except InputMissing:
        if project.kind(LEDGER) == "symlink":
            raise EvaluationError(f"`{LEDGER}` is a symlink that leads nowhere; mend or remove it", LEDGER) from None
        return b""
