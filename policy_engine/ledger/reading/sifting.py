"""Tells the sound records in the ledger's ref from junk, and from damage.

Whoever can push can file anything under any key, and `sync` never drops it. So junk is passed over. Damage is a sign
that a record has been lost or altered, and under `ci` only a trusted signature can give such a sign.
"""

from collections.abc import Callable, Iterable
from functools import cached_property

from ...model.errors import InputInvalid
from ...model.wording import quoted
from ...project.files import Project
from ..entries import Entry, decoded, verified
from ..signing.trust import Trust, trust_with_base
from ..storage.store import REF, Lines, folder_of
from .view import view_of


class Sieve:
    """Each line is checked once, however many keys it is filed under."""

    def __init__(self, project: Project, base: str | None = None) -> None:
        self._project = project
        self._base = base
        self._takes_words = view_of(project).takes_words
        self._sound: dict[bytes, Entry] = {}
        self._faults: dict[bytes, tuple[Entry | None, InputInvalid]] = {}

    def believed(self, lines: Iterable[bytes]) -> list[Entry]:
        """Give the records that may lead a check to further ones."""
        return list(filter(self._is_believed, self._records(lines)))

    def chains(self, lines: Lines, is_in_hand: Callable[[str], bool]) -> dict[str, Entry]:
        """Give the records that lie in their own subjects' folders. A damaged folder is an error, or is left out."""
        entries: dict[str, Entry] = {}
        for folder, found in lines.items():
            chain = {each.id: each for each in self._records(found) if folder_of(each.subject) == folder}
            if not (damage := self._forgery(folder, found, chain) or self._gap(chain)):
                entries |= chain
            elif is_in_hand(folder):
                cure = "run `policy-engine sync`; if that does not mend it, any edit starts a sound chain"
                raise InputInvalid(f"in `{REF}`, {damage}; {cure}")
            else:
                pass_over(self._project, f"in `{REF}`, {damage}")
        return entries

    def _records(self, lines: Iterable[bytes]) -> Iterable[Entry]:
        for line in lines:
            if line not in self._sound and line not in self._faults:
                claim = None
                try:
                    self._sound[line] = verified(claim := decoded(line))
                except InputInvalid as fault:
                    self._faults[line] = claim, fault
            if line in self._sound:
                yield self._sound[line]

    def _forgery(self, folder: str, lines: list[bytes], chain: dict[str, Entry]) -> str | None:
        for claim, fault in (self._faults[line] for line in lines if line in self._faults):
            if claim and folder_of(claim.subject) == folder and self._stands_for_a_record(claim, chain):
                return f"a record is invalid: {fault}"
            self._project.memory.warnings[f"a line in `{REF}` is left out: {fault}"] = "record-ignored"
        return None

    def _stands_for_a_record(self, claim: Entry, chain: dict[str, Entry]) -> bool:
        """An altered copy hides nothing once the record itself is back."""
        signer, signatures = self._trust.signer_of(claim.body.get("key")), set(claim.envelope.signatures)
        if signer is None or claim.envelope.is_signed_by(signer.key):
            return signer is not None
        is_back = claim.id in chain or any(signatures.intersection(each.envelope.signatures) for each in chain.values())
        return self._takes_words and not is_back

    def _gap(self, chain: dict[str, Entry]) -> str | None:
        # What a record of format 1 follows may be about anything, so only the file that held them all shows a gap.
        for entry in (each for each in chain.values() if each.format > 1 and each.is_understood):
            for id in entry.body["previous"]:
                if id not in chain and self._is_believed(entry):
                    return f"the record {quoted(id[:12])} is gone, though a later one follows it"
        return None

    def _is_believed(self, entry: Entry) -> bool:
        return self._takes_words or self._trust.signer_of(entry.body.get("key")) is not None

    @cached_property
    def _trust(self) -> Trust:
        return trust_with_base(self._project, self._base)


def pass_over(project: Project, cause: str) -> None:
    project.memory.warnings[f"records of other work are left out: {cause}"] = "record-ignored"
