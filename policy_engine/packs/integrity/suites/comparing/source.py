"""What the code under test says about a change to the tests."""

import builtins
import re
from collections.abc import Sequence
from functools import cached_property

from .....git.changes.contents import ChangedFile, Contents
from ..facts import words_in

_JAVA_PARENTS = {
    "NumberFormatException": "IllegalArgumentException",
    "ArrayIndexOutOfBoundsException": "IndexOutOfBoundsException",
    "StringIndexOutOfBoundsException": "IndexOutOfBoundsException",
    **dict.fromkeys(("FileNotFoundException", "NoSuchFileException", "EOFException"), "IOException"),
}


class Source:
    def __init__(self, contents: Contents, files: Sequence[ChangedFile]) -> None:
        self._contents, self._files = contents, files

    @cached_property
    def gone(self) -> set[str]:
        """The words that a changed file no longer holds: what was renamed, moved or removed."""
        return {word for file in self._files for word in _words(file.before) - _words(file.after)}

    def is_subclass(self, child: str, parent: str) -> bool:
        one, other = getattr(builtins, child, None), getattr(builtins, parent, None)
        if isinstance(one, type) and isinstance(other, type):
            return issubclass(one, other)
        if _JAVA_PARENTS.get(child) == parent:
            return True
        lines = self._contents.lines_with(self._contents.new_tree, child) if child.isidentifier() else []
        return any(re.search(rf"class {child}(\(| extends ).*{re.escape(parent)}", line) for _, line in lines)


def _words(text: str | None) -> set[str]:
    """Rust's inline tests are no part of the source."""
    return words_in(re.split(r"#\[cfg\(test\)\]\s*mod \w+ \{", text or "", maxsplit=1)[0])
