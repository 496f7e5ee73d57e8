"""The `codeowners` reader: who must approve a change to some paths."""

import posixpath
from contextlib import suppress
from typing import Any

from ..model.errors import EvaluationError, InputMissing
from ..model.wording import quoted
from ..project.files import Project
from ..project.registry import Registry

REGISTRY = Registry()

_PLACES = {
    "github": (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"),
    "gitlab": ("CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"),
}
_MOST_BYTES = 3 * 1024 * 1024  # GitHub's own limit


@REGISTRY.reader(
    'codeowners(base: str, paths: list[str], host: "github"|"gitlab") -> {file: str, '
    "entries: list[{line: int, pattern: str, section: str?, owners: list[str], approvals: int, optional: bool, "
    "paths: list[str]}], faults: list[{line: int, reason: str}]}"
)
def read_codeowners(project: Project, base: str, paths: list[str], host: str) -> dict[str, Any]:
    """The lines of the base's CODEOWNERS that give any of these paths an owner, as the host would read them."""
    from ..formats.bounds import marks_in
    from ..formats.codeowners.dialects import Entry, Fault, github_lines, gitlab_lines
    from ..formats.codeowners.ownership import owned_paths
    from ..formats.text import decode
    from ..git.repository import repository_of

    project.resolve(".")  # Under a policy's test there is no project.
    try:
        repository = repository_of(project)
    except InputMissing as error:
        # A `default` must not stand in for a file that could not be looked for.
        raise EvaluationError(str(error)) from None
    place, content = _first_file(Project(repository.top), base, host)
    name = repository.relative(place)
    if len(content) > _MOST_BYTES:
        raise EvaluationError(f"{quoted(name)} is larger than 3 MiB; use fewer and wider patterns", name)
    pay = project.memory.meter.for_file(name, len(content), ordinary=8)
    pay(40 * marks_in(content, b"\n\r"))
    lines = list((github_lines if host == "github" else gitlab_lines)(decode(content, name)))
    given = {posixpath.normpath(repository.prefix + path): path for path in paths}
    entries: list[dict[str, Any]] = [
        {"line": entry.line, "pattern": entry.pattern, "section": entry.section.name, "owners": entry.owners}
        | {"approvals": entry.section.approvals, "optional": entry.section.optional}
        | {"paths": [given[path] for path in owned]}
        for entry, owned in owned_paths([each for each in lines if isinstance(each, Entry)], given, pay)
    ]
    pay(sum(len(entry["owners"]) for entry in entries))
    faults = [each._asdict() for each in lines if isinstance(each, Fault)]
    found: dict[str, Any] = {"file": name, "entries": entries, "faults": faults}
    project.place(
        found,
        name,
        content=content,
        lines=lambda keys: {key: found[str(key[0])][key[1]]["line"] for key in keys if len(key) > 1},
        pointers=False,
    )
    return found


def _first_file(top: Project, base: str, host: str) -> tuple[str, bytes]:
    from ..git.revisions import read_at_revision

    for place in _PLACES[host]:
        with suppress(InputMissing):
            return place, read_at_revision(top, place, base)
    raise InputMissing(f"{quoted(base)} has none of {', '.join(map(quoted, _PLACES[host]))}")
