"""Extracts facts for `pack:bears`. What they mean is for the pack to say."""

import os
from collections import defaultdict
from typing import Any

from ...model.errors import EvaluationError, InputMissing
from ...project.files import Project
from ...project.paths import normalise
from ...project.registry import Registry
from .database import DATABASE_TYPE, read_database

REGISTRY = Registry()


@REGISTRY.reader(f"bears_database(path: str) -> {DATABASE_TYPE}")
def bears_database(project: Project, path: str) -> dict[str, Any]:
    """Read a Bears workflow database. If that cannot be done, `state` and `cause` say why and the tables are empty."""
    path = normalise(path)
    database = read_database(project, path)
    project.place(database, path)
    return database


@REGISTRY.function("bears_real_path(path: str) -> str?", project=True)
def bears_real_path(project: Project, path: str) -> str | None:
    """Where a path leads, symlinks followed, relative to the root. Null if it leaves the root or cannot be a name."""
    try:
        project.kind(path)
        return os.path.relpath(project.resolve(path), project.root).replace(os.sep, "/")
    except InputMissing:
        # A test's files have no root, and no symlinks.
        return normalise(path)
    except (EvaluationError, ValueError):
        return None


@REGISTRY.function(
    "bears_walk(edges: list[{id: str, start: str, end: str}], start: str, depth: int)"
    " -> list[{nodes: list[str], edges: list[str]}]"
)
def bears_walk(edges: list[dict[str, str]], start: str, depth: int) -> list[dict[str, list[str]]]:
    """Search breadth-first, and give the path to each edge met. Each node is left once, by its edges in list order."""
    leaving = defaultdict(list)
    for edge in edges:
        leaving[edge["start"]].append(edge)
    paths = []
    seen = {start}
    queue = [{"nodes": [start], "edges": []}]
    for path in queue:
        if len(path["edges"]) >= depth:
            break
        for edge in leaving[path["nodes"][-1]]:
            paths.append({"nodes": [*path["nodes"], edge["end"]], "edges": [*path["edges"], edge["id"]]})
            if edge["end"] not in seen:
                seen.add(edge["end"])
                queue.append(paths[-1])
    return paths


@REGISTRY.function("bears_layers(nodes: list[{id: str, parents: list[str]}]) -> list[list[str]]")
def bears_layers(nodes: list[dict[str, Any]]) -> list[list[str]]:
    """Ids in layers, parents first and ties in list order. One that waits on a cycle or an absent id is left out."""
    waiting = [set(node["parents"]) for node in nodes]
    children = defaultdict(list)
    for number, parents in enumerate(waiting):
        for parent in parents:
            children[parent].append(number)
    layers = []
    ready = [number for number, parents in enumerate(waiting) if not parents]
    while ready:
        layers.append([nodes[number]["id"] for number in sorted(ready)])
        ready = []
        for parent in layers[-1]:
            for child in children.pop(parent, ()):
                waiting[child].remove(parent)
                if not waiting[child]:
                    ready.append(child)
    return layers
