"""Where findings point: in the project, and in the policy. Worked out for all of them at once, when first asked."""

import os
from collections.abc import Iterator

from ...project.documents import Place, find_places
from ..evaluation.notes import Note, attempt
from ..evaluation.state import Evaluation


class Locator:
    __slots__ = ("_evaluation", "_notes", "_places", "_policy_files")

    def __init__(self, evaluation: Evaluation, notes: list[Note]) -> None:
        self._evaluation = evaluation
        self._notes = notes
        self._places: list[Place] | None = None
        self._policy_files: dict[str, str] | None = None

    def place(self, number: int) -> Place:
        if self._places is None:
            self._places = list(self._find())
        return self._places[number]

    def policy_file(self, number: int) -> str:
        if self._policy_files is None:
            root = attempt(lambda: os.path.join(self._evaluation.project.root, ""))
            self._policy_files = {
                file: real.removeprefix(root).replace(os.sep, "/") if root and real and real.startswith(root) else short
                for file, (real, short) in self._evaluation.plan.files.items()
            }
        return self._policy_files[self._notes[number].origin.file]

    def _find(self) -> Iterator[Place]:
        sites = [note.site for note in self._notes if note.site is not None and note.file is None]
        found = iter(find_places(sites, self._evaluation.project.memory.documents))
        for note in self._notes:
            if note.file is not None:
                yield Place(note.file, note.line)
            elif note.site is not None and isinstance(note.site.container, Place):
                next(found)
                yield note.site.container
            else:
                yield (next(found) if note.site is not None else None) or Place(self._file_of(note.origin.inputs))

    def _file_of(self, inputs: tuple[str, ...]) -> str | None:
        for reading in filter(None, map(self._evaluation.readings.get, inputs)):
            if reading.documents:
                files = {document.file if document.has_pointers else None for document in reading.documents}
                return files.pop() if len(files) == 1 else None
        return None
