"""The lines that findings point at, as they were when they were judged, less any secret."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping

from ...model.masking import MASK
from ...model.wording import shorten
from ..secrecy.settings import masked_settings
from .secrets import Secrets

# A value may start well above the line that is shown, so a file is masked in pieces that overlap.
_PIECE, _OVERLAP = 500, 300
# A minified file is one line. More is masked than is given, so that no secret is cut before it is known.
_LONGEST_GIVEN, _LONGEST_MASKED = 1000, 20_000


class Excerpts:
    def __init__(self, contents: Mapping[str, bytes], secrets: Secrets, hunted: Iterable[tuple[str, int]]) -> None:
        """`hunted` are the lines on which a rule says that it has found a secret."""
        self._contents = contents
        self._rows: dict[str, list[bytes]] = {}
        self._shown: dict[tuple[str, int], str] = {}
        self._pieces: dict[tuple[str, int], list[str]] = {}
        self._secrets = secrets.with_those_in(
            self._text(file, line - 1, line) for file, line in hunted if file in contents
        )

    def line(self, file: str, number: int) -> str | None:
        if file not in self._contents or not 0 < number <= len(self._rows_of(file)):
            return None
        start = (number - 1) // _PIECE * _PIECE
        first = max(start - _OVERLAP, 0)
        if (file, start) not in self._pieces:
            self._pieces[file, start] = masked_settings(self._text(file, first, start + _PIECE + _OVERLAP)).split("\n")
        if (file, number) not in self._shown:
            line = self._secrets.hide(self._pieces[file, start][number - 1 - first])
            if file.lower().endswith((".csv", ".tsv")) and line.strip() and MASK not in line:
                from ..secrecy.layouts import is_ragged_with_secrets

                line = MASK if is_ragged_with_secrets(self._text(file, 0, 1), line) else line
            self._shown[file, number] = shorten(line.rstrip(), _LONGEST_GIVEN)
        return self._shown[file, number]

    def _text(self, file: str, start: int, stop: int) -> str:
        rows = [row[:_LONGEST_MASKED].removeprefix(BOM_UTF8) for row in self._rows_of(file)[start:stop]]
        return b"\n".join(rows).decode(errors="replace")

    def _rows_of(self, file: str) -> list[bytes]:
        if file not in self._rows:
            self._rows[file] = self._contents[file].removesuffix(b"\n").split(b"\n")
        return self._rows[file]
