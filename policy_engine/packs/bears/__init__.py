"""Extracts facts for `pack:bears`. What they mean is for the pack to say."""

import os
from typing import Any

from ...model.errors import EvaluationError, InputMissing
from ...project.files import Project
from ...project.paths import normalise
from ...project.registry import Registry
from .database import DATABASE_TYPE, read_database

REGISTRY = Registry()
_ROOT_IN_A_TEST = "/project"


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
    project.memory.meter.for_path(path)
    try:
        project.kind(path)
        return os.path.relpath(project.resolve(path), project.root).replace(os.sep, "/")
    except InputMissing:
        # A test's files have no root, and no symlinks.
        return normalise(path)
    except (EvaluationError, ValueError):
        return None


@REGISTRY.function("bears_root() -> str", project=True)
def bears_root(project: Project) -> str:
    """The project's absolute path. It is no input, so that a verdict does not depend on where the project lies."""
    try:
        return project.root
    except InputMissing:
        return _ROOT_IN_A_TEST
