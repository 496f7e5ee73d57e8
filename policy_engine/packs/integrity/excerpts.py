"""Lines as a finding shows them."""

from typing import Any

Record = dict[str, Any]
_WIDEST = 160


def shortened(line: str) -> str:
    line = line.strip()
    return line if len(line) <= _WIDEST else line[: _WIDEST - 3] + "..."
