"""Extracts facts for `pack:aharness`. What they mean is for the pack to say."""

import re
from collections.abc import Callable, Collection
from io import BytesIO
from typing import Any

from ...formats.json import LARGE_BYTES
from ...model.errors import EvaluationError, InputMissing
from ...model.sites import KeyPath
from ...model.wording import quoted
from ...project.files import Project
from ...project.paths import normalise
from ...project.registry import Registry

REGISTRY = Registry()
Parsed = tuple[Any, str | None]  # a line's value, or its fault

_LINE_TYPE = "{number: int, terminated: bool, value: any, fault: str?}"
# What JavaScript's `trim` removes, which is not what Python's `strip` does.
_SPACE = "\t\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))
_HALF_PAIR = r"(?i)(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\(?-i:u)d[89a-f][0-9a-f]{2}"


@REGISTRY.reader(f"aharness_log(folder: str, run: str? = null) -> {{run: str, lines: list[{_LINE_TYPE}]}}")
def aharness_log(project: Project, folder: str, run: str | None = None) -> dict[str, Any]:
    """Read the event log of the named run in a folder of aharness runs, or of its only run.
    Each line that is not blank has its JSON `value`, or a `fault` that says why it has none.
    """
    run = _run_name(project, normalise(folder), run)
    path = normalise(f"{folder}/{run}/events.jsonl")
    content = project.read(path)
    lines = _many_lines(content) if len(content) > LARGE_BYTES else _lines(content, _parsed)

    def find_lines(paths: Collection[KeyPath]) -> dict[KeyPath, int]:
        return {path: lines[int(path[1])]["number"] for path in paths if len(path) > 1}

    log = {"run": run, "lines": lines}
    project.place(log, path, content=content, lines=find_lines, pointers=False)
    project.memory.plain.add(id(log))
    return log


@REGISTRY.reader("aharness_stepped(machine: str, base: str? = null) -> bool")
def aharness_stepped(project: Project, machine: str, base: str | None = None) -> bool:
    """Say whether a machine has a run in hand on the ledger. That chooses the evidence to judge, and is none itself."""
    from ...ledger.reading.runs import run_in_hand

    project.resolve(".")  # Under a policy's test there is no project, and so no run.
    return run_in_hand(project, machine, base) is not None


def _run_name(project: Project, folder: str, wanted: str | None) -> str:
    names = [name for name in project.names(folder) if wanted in (None, name)]
    runs = [name for name in names if project.kind(f"{folder}/{name}", follow=True) == "directory"]
    if not runs:
        raise InputMissing(f"`{folder}` holds no run" + ("" if wanted is None else f" {quoted(wanted)}"), folder)
    if len(runs) > 1:
        raise InputMissing(f"`{folder}` holds {len(runs)} runs; name one, such as `run={runs[0]}`", folder)
    return runs[0]


def _lines(content: bytes, parse: Callable[[bytes], Parsed]) -> list[dict[str, Any]]:
    lines = []
    for number, line in enumerate(BytesIO(content), 1):
        row = line.removesuffix(b"\n")
        if row[:1] == b"{" or row.decode(errors="replace").strip(_SPACE):
            value, fault = parse(row)
            lines.append({"number": number, "terminated": row != line, "value": value, "fault": fault})
    return lines


def _many_lines(content: bytes) -> list[dict[str, Any]]:
    from ...formats.json.large import is_ordinary, value_of, vetting

    def quickly(row: bytes) -> Parsed:
        try:
            return value_of(row), None
        except ValueError:
            return _parsed(row)

    with vetting(content) as was_ordinary:
        lines = _lines(content, quickly)
    return lines if was_ordinary() else _lines(content, lambda row: quickly(row) if is_ordinary(row) else _parsed(row))


def _parsed(row: bytes) -> Parsed:
    from ...formats.json.parsing import parse_json

    try:
        return parse_json(_without_half_pairs(row.decode()))[0], None
    except UnicodeDecodeError as error:
        return None, f"the byte `0x{row[error.start]:02x}` is not UTF-8"
    except EvaluationError as error:
        # What follows the semicolon is advice on editing, and a log is not for editing.
        cause = str(error).removeprefix("invalid JSON: ")
        return None, cause.rpartition("; ")[0] or cause


def _without_half_pairs(text: str) -> str:
    """JavaScript writes half a surrogate pair wherever it has cut text short, so a sound log can hold one."""
    return re.sub(_HALF_PAIR, lambda found: found[1] or r"\ufffd", text) if "\\u" in text else text
