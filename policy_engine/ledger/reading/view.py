"""Which of the ledger's records one check is shown."""

from typing import Literal, NamedTuple

from ...project.files import Project
from ..entries import Entry


class View(NamedTuple):
    other_tips: tuple[str, ...] = ()  # commits of a remote's ledger, read beside this clone's
    takes_words: bool = True  # if false, a record that no trusted key signed is left out
    runs: Literal["all", "signed", "none"] = "all"  # the ledger's runs that spare a command from being run again
    witnessed: tuple[Entry, ...] = ()  # runs that the judge made itself. They are attested, and have the last word


def view_of(project: Project) -> View:
    return project.memory.once(View, View)


def show(project: Project, view: View) -> None:
    """Set the view of a check that has not yet read the ledger."""
    project.memory.once(View, lambda: view)
