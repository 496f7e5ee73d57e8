"""Extracts facts for `pack:workflow6`. What cannot be parsed is data, since the pack chooses each finding's code."""

import os
from collections.abc import Collection
from typing import Any

from ...formats.text import decode
from ...model.errors import EvaluationError, InputInvalid
from ...model.sites import KeyPath
from ...project.files import Project
from ...project.paths import normalise
from ...project.registry import Registry
from ...readers.files import parse

REGISTRY = Registry()


@REGISTRY.reader("workflow6_artifact(path: str) -> any")
def artifact(project: Project, path: str) -> dict[str, Any]:
    """Read a Workflow 6 Root, Evidence or Review as its fields, sections and tables.
    If it cannot be parsed, `fault` says why.
    """
    from .body import read_body
    from .container import Container, open_container

    path = normalise(path)
    content = project.read(path)
    project.memory.meter.for_file(path, len(content))(4 * len(content))
    fault = None
    try:
        container = open_container(decode(content, path), path, has_mark=content.startswith(b"\xef\xbb\xbf"))
    except EvaluationError as error:
        container, fault = Container({}, line=error.line or 1), str(error)
    body = read_body(container.body, container.body_line, container.fields.get("artifact"))
    document = {
        "path": path,
        "sha256": project.sha256(path),
        "fault": fault,
        "fields": container.fields,
        "editor": container.editor,
        "sections": body.sections,
        "tables": body.tables,
    }

    def find_lines(paths: Collection[KeyPath]) -> dict[KeyPath, int]:
        return {each: _nearest_line(document, each, body.lines, container.line) for each in paths}

    project.place(container.fields, path, content=content, lines=container.find_lines)
    project.place(document, path, content=content, lines=find_lines, pointers=False)
    return document


def _nearest_line(value: Any, path: KeyPath, lines: dict[int, int], line: int) -> int:
    for key in path:
        value = value[key]
        line = lines.get(id(value), line)
    return line


@REGISTRY.reader("workflow6_json(path: str) -> {path: str, value: any, fault: str?}")
def json_file(project: Project, path: str) -> dict[str, Any]:
    """Read a JSON file. If it cannot be parsed, `value` is null and `fault` says why."""
    path = normalise(path)
    content = project.read(path)
    try:
        value, fault, line = parse(project, path, content, "json"), None, 1
    except InputInvalid as error:
        value, fault, line = None, str(error), error.line or 1
    record = {"path": path, "value": value, "fault": fault}
    project.place(record, path, content=content, lines=lambda paths: dict.fromkeys(paths, line), pointers=False)
    return record


@REGISTRY.function("workflow6_real_paths(path: str) -> list[str]", project=True)
def real_paths(project: Project, path: str) -> list[str]:
    """The path normalised and, if it goes through a symlink, resolved too. Empty if it is no path in the project."""
    project.memory.meter.for_path(path)
    if "\\" in path or "\0" in path:
        return []
    try:
        normal = normalise(path)
        parts = normal.split("/")
        for length in range(1, len(parts) + 1):
            kind = project.kind("/".join(parts[:length]))
            if kind == "symlink":
                return [normal, os.path.relpath(project.resolve(normal), project.root).replace(os.sep, "/")]
            if kind != "directory":
                break
    except EvaluationError:
        return []
    return [normal]
