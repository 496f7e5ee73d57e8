"""Writes the table of docs/functions.md from the registry: `python tests/function_reference.py`."""

import inspect
import re
from pathlib import Path

from policy_engine.compiler.checking.library import built_ins

PAGE = Path(__file__).parent.parent / "docs/functions.md"


def page():
    rows = ["| function | gives |", "|---|---|"]
    for extension in built_ins().values():
        if not extension.is_reader:
            cells = (f"`{extension.signature}`", " ".join(inspect.getdoc(extension.target).split()))
            rows.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return re.sub(r"(?m)^\| function .*\n(\|.*\n)*", lambda _: "\n".join(rows) + "\n", PAGE.read_text(), count=1)


if __name__ == "__main__":
    PAGE.write_text(page())
