"""What the calls that write evidence share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ...git.repository import find_repository
from ...ledger.storage.folder import FOLDER
from ...ledger.waivers import base_of
from ...model.diagnostics import Diagnostic, PolicyError, wrong_call
from ...model.errors import EvaluationError, InputInvalid, InputMissing
from ...project.files import Project
from ...project.paths import normalise
from ...runtime.evaluation.notes import Blocked
from ..arguments import Root
from ..discovery import require_directory
from ..program import Program, Setting


@contextmanager
def explained(code: str = "ledger") -> Iterator[None]:
    """What a check would report as a finding stops a call that writes."""
    try:
        yield
    except EvaluationError as error:
        place = (error.file, error.line) if error.line or isinstance(error, InputInvalid) else (None, None)
        raise PolicyError([Diagnostic(code, str(error), None, *place)]) from None


def project_at(given: Root, policy_commit: str | None = None) -> Project:
    """Give the project at a root. A call from a subfolder must not start a second ledger there."""
    root = os.fspath(given)
    require_directory(root)
    project = Project(root, policy_commit)
    if not os.path.isdir(os.path.join(root, FOLDER)) and (repository := find_repository(project.root)).prefix:
        help = f"run this in the project root, or give `--root {os.path.relpath(repository.top)}`"
        raise wrong_call("usage", f"`{root}` has no `{FOLDER}` folder, and is not the top of the repository", help)
    return project


def base_in(program: Program, setting: Setting) -> str | None:
    try:
        with explained():
            return base_of(program.evaluation((), setting))
    except Blocked as error:
        raise wrong_call(
            "missing-param", f"the policy's base is not known: {error}", "give `--param base=BRANCH`"
        ) from None


def path_in(project: Project, path: str) -> str:
    """Give a path as findings and `file_sha256` spell it. A relative one is taken from the root."""
    if os.path.isabs(path):
        folder, name = os.path.split(path)
        path = os.path.relpath(os.path.join(os.path.realpath(folder), name), project.root)
    return normalise(path)


def is_in_work_tree(project: Project, path: str) -> bool:
    try:
        top = find_repository(project.root).top
    except InputMissing:
        top = project.root
    return os.path.commonpath([top, os.path.realpath(path)]) == top


def some_text(text: Root, noun: str) -> str:
    """Refuse a blank text, and spell out the bytes of one that is not UTF-8, which JSON cannot hold."""
    if not isinstance(text, str | os.PathLike):
        raise wrong_call("usage", f"{noun} must be text, not a `{type(text).__name__}`")
    if not os.fspath(text).strip():
        raise wrong_call("usage", f"{noun} cannot be blank")
    return os.fsencode(text).decode(errors="backslashreplace")
