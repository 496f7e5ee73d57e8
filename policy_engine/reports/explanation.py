"""An explanation, for people."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from ..model.wording import counted, shorten
from .text import Painter


def render(explanation: dict[str, Any], paint: Painter) -> str:
    state = "open" if explanation["open"] else "closed"
    grade, mode = explanation["grade"], explanation["mode"]
    terms = f"accepts {explanation['accepts']}" + (f", mode {mode}" if mode else "")
    blocks = [f"{paint(explanation['gate'], 'strong')} is {state}: {paint(grade, grade)} ({paint(terms)})."]
    for path, causes in groupby(explanation["causes"], key=lambda cause: cause["path"]):
        blocks.append("\n".join([paint(" > ".join(path), "strong"), *_causes(list(causes), paint)]))
    for heading, lines in (
        ("To open it:", _to_open(explanation)),
        ("To make it verified, attest:", _to_attest(explanation)),
    ):
        blocks += ["\n".join([heading, *map(paint, lines)])] if lines else []
    return "\n\n".join(blocks)


def _causes(causes: list[dict[str, Any]], paint: Painter) -> Iterator[str]:
    for cause in causes:
        finding = cause["finding"]
        yield f"  {paint(finding['grade'], finding['grade'])}: {paint(shorten(finding['message'], 1000))}"
        place = "".join(f"{part}:" for part in (finding["file"], finding["line"]) if part is not None)
        at = f"at {place[:-1]}, " if place else ""
        yield paint(f"    {at}by {finding['policy_file']}:{finding['policy_line']}", "faint")
        yield from (paint(f"    where {value}") for value in cause["values"])
    reads = {each["input"]: each for cause in causes for each in cause["read"]}.values()
    for read in reads:
        way = " > ".join([*(each["name"] for each in read["through"]), read["input"]])
        yield paint(f"  read {way} ({', '.join([read['kind'], read['standing'], *read['files'][:3]])})")
    values = {each["name"]: each["value"] for read in reads for each in read["through"] if each["value"]}
    yield from (paint(f"    {name} is {value}") for name, value in values.items())


def _to_open(explanation: dict[str, Any]) -> list[str]:
    lines = [
        f"  {number}. {step['do']} ({counted(step['findings'], 'finding')} of {shorten(', '.join(step['rules']))})"
        for number, step in enumerate(explanation["to_open"], 1)
    ]
    waiting = ", ".join(explanation["not_evaluated"])
    return [*lines, f"  Then these are evaluated, and may find more: {waiting}"] if waiting else lines


def _to_attest(explanation: dict[str, Any]) -> list[str]:
    return [
        f"  {each['input']}{'' if each['present'] else ', which is absent'} (for {shorten(', '.join(each['rules']))})"
        for each in explanation["to_attest"]
    ]
