"""What the tests of a change check, before it and after it."""

from typing import Any

from ....project.files import Project
from ....project.registry import Registry
from ..globs import among

REGISTRY = Registry()

_FATES = (
    '"test gone"|"case gone"|"gone"|"skipped"|"unfocused"|"hidden"|"conditional"|"caught"|"unawaited"|"mocked"'
    '|"weaker"|"expected"|"computed"|"input"'
)
_LINES = "path: str, line: int?, before: str?, after: str?"
_TEST = "path: str, test: str, name: str"


@REGISTRY.reader(
    "integrity_suites(base: str, test_paths: list[str]) -> {"
    f"losses: list[{{test: str, fate: {_FATES}, {_LINES}}}], "
    f"tests: list[{{{_TEST}, fates: list[str], heirs: list[{{{_TEST}}}]}}], "
    "added: list[{path: str, test: str}], "
    'unreadable: list[{path: str, line: int?, fault: "syntax"|"new"|"disguised"|"binary"|"too large"|"still"|"long"}]}'
)
def integrity_suites(project: Project, base: str, test_paths: list[str]) -> dict[str, Any]:
    """Compare the tests before a change with those after it.

    `losses` says what became of the assertions that no longer stand as they did, and `tests` lists the old tests
    that changed, each with the tests that now hold its assertions.
    """
    from ....formats.code import language_of
    from ....git.changes.contents import contents_of

    contents = contents_of(project, base)
    files = [file for file in contents.files if language_of(file.path) or language_of(file.old_path or "")]
    if not files:
        return {"losses": [], "tests": [], "added": [], "unreadable": []}
    from .survey import Survey

    return Survey(contents, files, among(test_paths)).facts()


@REGISTRY.reader(f"integrity_data(base: str, paths: list[str]) -> list[{{{_LINES}, status: str, only_adds: bool}}]")
def integrity_data(project: Project, base: str, paths: list[str]) -> list[dict[str, Any]]:
    """The first edit to each file among `paths` that is not code, and that was there before the change."""
    from ....formats.code import language_of
    from ....git.changes.contents import contents_of
    from .data import data_edit

    files = [file for file in contents_of(project, base).files if not language_of(file.path)]
    is_wanted = among(paths)
    return [edit for file in files if is_wanted(file.old_path or file.path) and (edit := data_edit(file))]
