"""Reads a configuration file as a flat list of settings, whatever its format."""

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from .....formats.code import language_of, line_of, parse
from .....model.errors import EvaluationError
from .....model.limits import NESTING
from ..code.source import parts_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

    from .....formats.xml import Element

Place = tuple[str | int, ...]

_JSON_EXTRAS = r'(?s)("(?:[^"\\]|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)|,(?=\s*[\]}])'
_SHELL_COMMENT = r"""("[^"]*"|'[^']*')|(?:^|\s)#.*"""
_GRADLE_COMMENT = r"""(?s)("[^"\n]*"|'[^'\n]*')|//[^\n]*|/\*.*?(?:\*/|\Z)"""
_LABELS = ("artifactId", "counter")


class Entry(NamedTuple):
    """One value, one item of a list or one line of a script. Without a `line`, it is looked for in the text."""

    place: Place
    value: str
    line: int | None = None

    @property
    def key(self) -> str:
        return ".".join(step for step in self.place if isinstance(step, str))


def entries_in(path: str, text: str | None) -> list[Entry] | None:
    """Give None for a file that is malformed."""
    try:
        return list(_read(path, text)) if text and text.strip() else []
    except (EvaluationError, ValueError, RecursionError):
        return None


def _read(path: str, text: str) -> Iterator[Entry]:
    name = posixpath.basename(path).lower()
    if name.endswith((".json", ".jsonc")) or (name.endswith("rc") and text.lstrip().startswith("{")):
        import json

        return _flattened(json.loads(re.sub(_JSON_EXTRAS, lambda found: found[1] or "", text)), ())
    if name.endswith((".yml", ".yaml")):
        return _yaml(text)
    if name.endswith(".toml"):
        import tomllib

        return _flattened(tomllib.loads(text), ())
    if name.endswith(".xml"):
        from .....formats.xml import parse_xml

        return _xml(parse_xml(text, path), ())
    if name.endswith((".gradle", ".gradle.kts")):
        return _gradle(text)
    if language_of(name) in ("javascript", "typescript"):
        return _objects(parse(text, path), ())
    if name.endswith((".ini", ".cfg", ".properties", "rc", ".flake8")):
        return _ini(text)
    if name == "jenkinsfile":
        text = re.sub(r"""(?m)^[ \t]*(?:sh|bat)[ (]+["']+(.*?)["']*\)?$""", r"\1", text)
    return _script(text, has_targets=re.search(r"makefile|justfile|\.mk$", name) is not None)


def _flattened(value: Any, place: Place) -> Iterator[Entry]:
    if isinstance(value, dict | list):
        for step, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(member, (*place, step))
    else:
        text = str(value).lower() if isinstance(value, bool) else str(value)
        yield from (Entry(place, each) for _, each in _commands(text))


def _commands(text: str) -> Iterator[tuple[int, str]]:
    """Give a script's lines, counted from 0, without comments and with continued ones joined."""
    start, held = 0, ""
    for at, line in enumerate([*text.split("\n"), ""]):
        start = start if held else at
        held += " " + re.sub(_SHELL_COMMENT, lambda found: found[1] or "", line).strip()
        if held.endswith("\\"):
            held = held[:-1]
            continue
        if held.strip():
            yield start, " ".join(held.split())
        held = ""


def _yaml(text: str) -> Iterator[Entry]:
    """Read events, not values: CI files have tags and keys that a strict reader refuses, and aliases can be huge."""
    import yaml

    place: list[str | int | None] = []  # None where a mapping awaits its next key
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if len(place) > NESTING.value:
                raise ValueError
            if isinstance(event, yaml.CollectionStartEvent):
                place.append(None if isinstance(event, yaml.MappingStartEvent) else 0)
                continue
            if isinstance(event, yaml.CollectionEndEvent):
                place.pop()
            elif isinstance(event, yaml.ScalarEvent):
                if place and place[-1] is None:
                    place[-1] = event.value
                    continue
                first = (event.start_mark.line if event.start_mark else 0) + 1 + (event.style in ("|", ">"))
                steps = tuple(step for step in place if step is not None)
                yield from (Entry(steps, each, first + at) for at, each in list(_commands(event.value)) or [(0, "")])
            if place:
                place[-1] = place[-1] + 1 if isinstance(place[-1], int) else None
    except yaml.YAMLError as error:
        raise ValueError from error


def _xml(element: "Element", place: Place) -> Iterator[Entry]:
    place = (*place, element.tag, *(child.text for child in element.children if child.tag in _LABELS))
    if element.text:
        yield Entry(place, " ".join(element.text.split()), element.line)
    for name, value in element.attributes.items():
        yield Entry((*place, name), value, element.line)
    for at, child in enumerate(element.children):
        yield from _xml(child, (*place, at))


def _ini(text: str) -> Iterator[Entry]:
    section: Place = ()
    place = section
    lines = text.split("\n")
    for at, line in _commands(text):
        if line.startswith(";"):
            continue
        if heading := re.fullmatch(r"\[(.*)\]", line):
            section = place = (heading[1],)
            continue
        is_continued = lines[at][:1].isspace() and place != section
        if not is_continued and (setting := re.match(r"([\w.-]+) ?[=:] ?(.*)", line)):
            place, line = (*section, setting[1]), setting[2]
        if line:
            yield Entry(place, line, at + 1)


def _script(text: str, *, has_targets: bool) -> Iterator[Entry]:
    place: Place = ("run",)
    lines = text.split("\n")
    for at, line in _commands(text):
        if has_targets and not lines[at][:1].isspace():
            if not (head := re.match(r"(?:export )?([^:=?+]+?) ?([:?+]*=|:+) ?(.*)", line)):
                continue
            place = (head[1], "run")
            yield Entry((head[1], "run" if "=" in head[2] else "needs"), head[3], at + 1)
        else:
            yield Entry(place, line, at + 1)


def _gradle(text: str) -> Iterator[Entry]:
    bare = re.sub(_GRADLE_COMMENT, lambda found: found[1] or "\n" * found[0].count("\n"), text)
    place: list[str] = []
    for at, line in enumerate(bare.split("\n"), 1):
        for statement, end in re.findall(r"""((?:"[^"]*"|'[^']*'|[^{};])*)([{};]|$)""", " ".join(line.split())):
            if end == "{":
                place.append(".".join(re.findall(r"\w+", statement)))
                continue
            if setting := re.match(r"\s*([\w.]+?)(?:\.set)?(?![\w.])[\s=(]*(.*)", statement.rstrip(" )")):
                values = re.findall(r"""["']([^"']*)["']""", setting[2]) or [setting[2] or setting[1]]
                yield from (Entry((*place, setting[1]), value, at) for value in values)
            if end == "}":
                del place[-1:]


def _objects(node: "SgNode", place: Place) -> Iterator[Entry]:
    """Read the object literals of a configuration that is a program."""
    parts = parts_of(node)
    if node.kind() == "pair":
        yield from _objects(parts[-1], (*place, parts[0].text().strip("\"'")))
    elif node.kind() == "assignment_expression" and (name := re.search(r"exports\.(\w+)$", parts[0].text())):
        yield from _objects(parts[-1], (*place, name[1]))
    elif place and node.kind() not in ("object", "array") and not node.find(kind="object"):
        yield Entry(place, node.text().strip("\"'`").replace("\\\\", "\\"), line_of(node))
    else:
        for at, part in enumerate(parts):
            yield from _objects(part, (*place, at) if place and node.kind() == "array" else place)
