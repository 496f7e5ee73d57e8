"""Finds what compiles and is still a mistake. docs/lint.md describes each code, and is what `--explain` prints."""

from collections.abc import Mapping

from ...compiler.pipeline import analyse_file
from ...compiler.sources.files import Sources
from ...model.diagnostics import Diagnostic, PolicyError
from ...project.registry import Registry
from ..entries import entry_of
from ..logic.solving.session import has_solver
from .conditions import PROVEN_CODES, check_conditions
from .evidence import check_evidence
from .messages import check_messages
from .paths import check_paths
from .silencing import unsilenced
from .subject import Subject
from .usage import check_usage

_CHECKS = (check_usage, check_conditions, check_evidence, check_messages, check_paths)


def lint_policy(
    name: str,
    root: str | None = None,
    drafts: Mapping[str, str] | None = None,
    registry: Registry | None = None,
    *,
    proves: bool = False,
) -> list[Diagnostic]:
    """Errors if there are any, and else warnings. Raises PolicyError only if there is no such policy.

    With `proves`, the solver is used if it is installed. That is too slow for an editor.
    """
    name = entry_of(name, drafts)
    try:
        subject = Subject(name, root, Sources(drafts=drafts, root=root or "."), registry)
        if subject.analysis.root.has_test_files:
            # The policy must also compile as `check` loads it, without the names that those files declare.
            analyse_file(name, registry, sources=subject.analysis.sources)
    except PolicyError as error:
        if error.diagnostics[0].file is None:
            raise
        return list(error.diagnostics)
    found = [*subject.analysis.warnings, *(each for check in _CHECKS for each in check(subject))]
    if has_proved := proves and has_solver():
        from .impossible import check_with_solver

        found += check_with_solver(subject, found)
    unchecked = (*(() if has_proved else PROVEN_CODES), *(() if root else ("unmatched-glob",)))
    kept = unsilenced([each for each in dict.fromkeys(found) if each.file in subject.own_files], subject, unchecked)
    return sorted(kept, key=lambda each: (each.file, each.line, each.column, each.code))
