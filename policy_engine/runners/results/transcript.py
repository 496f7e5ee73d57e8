"""Keeps what a command prints, for the runners whose results are read from it."""

import re

_WHOLE_BYTES = 8 << 20
COLOUR = re.compile(r"\x1b(?:\[[0-9;?]*[A-Za-z]|\(B)")


class Transcript:
    """Holds the end of the output whole. Of all before that, it holds the lines in which `telling` is found."""

    def __init__(self, telling: str) -> None:
        self._telling = re.compile(telling)
        self._earlier: list[str] = []
        self._latest = bytearray()

    def hear(self, chunk: bytes) -> None:
        self._latest += chunk
        if len(self._latest) > 2 * _WHOLE_BYTES:
            end = self._latest.rfind(b"\n", 0, _WHOLE_BYTES) + 1 or _WHOLE_BYTES
            self._earlier += filter(self._telling.search, _plain(self._latest[:end]).split("\n"))
            del self._latest[:end]

    def text(self) -> str:
        return "\n".join([*self._earlier, _plain(self._latest)])


def _plain(output: bytearray) -> str:
    return COLOUR.sub("", output.decode(errors="replace")).replace("\r\n", "\n")
