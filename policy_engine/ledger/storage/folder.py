"""The folder `.policy`, as those who write in it see it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ...project.files import Project
from ...system.storage import create, locked, replace, reporting, sync_folder

FOLDER = ".policy"


@contextmanager
def locked_folder(project: Project) -> Iterator[str]:
    """Hold the lock on `.policy`. It is on the folder, since git and editors replace a file with a new one."""
    folder = project.resolve(FOLDER)
    with reporting(FOLDER):
        if not os.path.isdir(folder):
            os.makedirs(folder, exist_ok=True)
            sync_folder(project.root)
    with locked(folder, FOLDER):
        yield folder


def keep_ignored(project: Project, folder: str, name: str, content: bytes, mode: int) -> None:
    """Write a file in a folder that has git ignore all it holds, so that the tree stays as it is."""
    location = project.resolve(folder)
    ignore_file = os.path.join(location, ".gitignore")
    with locked_folder(project), reporting(folder):
        os.makedirs(location, exist_ok=True)
        if not os.path.lexists(ignore_file):
            create(ignore_file, b"*\n", 0o666)
        replace(os.path.join(location, name), content, mode)
