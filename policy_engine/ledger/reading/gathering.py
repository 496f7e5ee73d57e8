"""Collects the records that a check asks for, from the ref and from the project's file.

A gap or a forgery is an error where it is about the work in hand. Elsewhere its records are passed over.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

from ...git.changes.change import change_of
from ...git.command import NoGit
from ...git.committed import commit_named
from ...git.repository import Repository, repository_of
from ...git.snapshot import snapshot_of
from ...model.errors import InputInvalid, InputMissing
from ...project.files import Project
from ..chain import starts_of
from ..entries import Entry, decoded
from ..filing import subjects_sought, trails_sought, tree_key
from ..storage.store import Store, folder_of
from .project_file import ProjectFile
from .sifting import Sieve, pass_over
from .view import view_of


class Gathered(NamedTuple):
    entries: dict[str, Entry]
    numbers: dict[bytes, int]  # of the lines that the project's file has


def of_change(project: Project, base: str) -> Gathered:
    """The records about the change to `base`, and those that its trails lead to."""
    change = change_of(project, base)
    history, repository, subjects = change.history, change.repository, subjects_sought(change)
    file = ProjectFile(project, repository, {history.base, history.merge_base}, history.ledger_blobs)
    store, sieve = Store(repository, view_of(project).other_tips), Sieve(project, base)
    sought = {*subjects, *trails_sought(change)}

    def is_sought(entry: Entry) -> bool:
        # A record of format 1 has no trails. It is of this change if this change brings it.
        return not sought.isdisjoint(entry.keys) or (entry.format == 1 and entry.line in file.own_lines)

    lines, claims = store.read(sought), list(filter(is_sought, file.claims))
    met = [*(line for folder in lines.values() for line in folder), *(each.line for each in claims)]
    leads = list(filter(is_sought, sieve.believed(met)))
    # A record is judged with all the others of its subject: one of them may revoke it.
    reached = {each.subject for each in leads}
    lines |= store.read(reached - sought)
    steps = [each for each in leads if each.is_step]
    runs = {each.subject for each in steps}
    entries = sieve.chains(lines, set(map(folder_of, [*subjects, *runs])).__contains__)
    if file.own_lines or claims or any(each.subject in reached for each in file.claims):
        # A tree is a subject that many changes pass through, so reaching one record of it does not bring in the rest.
        entries |= {id: each for id, each in file.sound().items() if is_sought(each) or each.subject in runs}
    # Of the runs that took one name, this change has the one that it has most in common with.
    starts = starts_of(entries)
    steps.sort(key=lambda each: (len(sought.intersection(each.keys)), each.body["time"]))
    own = {each.subject: starts.get(each.id) for each in steps}
    kept = {id: each for id, each in entries.items() if not each.is_step or starts.get(id) == own.get(each.subject)}
    return Gathered(kept, file.numbers)


def of_subjects(project: Project, subjects: Collection[str], base: str | None = None) -> Gathered:
    repository = repository_of(project)
    file = _file_at_head(project, repository)
    entries = Sieve(project, base).chains(Store(repository, view_of(project).other_tips).read(subjects), lambda _: True)
    if any(key in subjects for each in file.claims for key in each.keys):
        entries |= {id: each for id, each in file.sound().items() if each.subject in subjects}
    return Gathered(entries, file.numbers)


def everything(project: Project) -> Gathered:
    """All records. This costs what the project's history costs."""
    repository = _repository(project)
    file = _file_at_head(project, repository)
    lines = Store(repository, view_of(project).other_tips).read_all() if repository else {}

    def is_in_hand(keys: Iterable[str]) -> bool:
        return repository is None or tree_key(snapshot_of(project).tree) in keys

    stored = Sieve(project).chains(lines, lambda folder: folder == folder_of(tree_key(snapshot_of(project).tree)))
    committed, fault = file.checked()
    if fault is not None:
        if file.own_lines or is_in_hand(key for each in file.claims for key in each.keys):
            raise fault
        pass_over(project, f"{fault.file}:{fault.line}: {fault}")
    return Gathered(stored if fault else stored | committed, file.numbers)


def all_claims(project: Project) -> list[Entry]:
    """What every line says, unchecked, to look a record up by its id. A forgery may have the id of a sound one."""
    repository, claims = repository_of(project), []
    for line in {line for folder in Store(repository).read_all().values() for line in folder}:
        with suppress(InputInvalid):
            claims.append(decoded(line))
    return claims + _file_at_head(project, repository).claims


def _repository(project: Project) -> Repository | None:
    try:
        return repository_of(project)
    except NoGit:
        raise
    except InputMissing:
        return None


def _file_at_head(project: Project, repository: Repository | None) -> ProjectFile:
    commits = (repository and commit_named(project, repository.git, "HEAD"), project.memory.policy_commit)
    return ProjectFile(project, repository, {commit for commit in commits if commit})
