"""Reads many of a repository's objects with one git."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .command import Git


class GitObject(NamedTuple):
    id: str
    kind: str
    content: bytes

    def entries(self) -> Iterator[tuple[bytes, str]]:
        """Give the mode and the id of each entry of a tree."""
        offset, width = 0, len(self.id) // 2
        while offset < len(self.content):
            end = self.content.index(b"\0", offset) + 1
            yield self.content[offset:end].partition(b" ")[0], self.content[end : end + width].hex()
            offset = end + width


def read_objects(git: Git, names: Sequence[str]) -> list[GitObject | None]:
    """Give what each name stands for, or None. A name must not hold a line break."""
    output = git.run("cat-file", "--batch", "--buffer", stdin=_lines(names)).stdout if names else b""
    objects: list[GitObject | None] = []
    offset = 0
    for _ in names:
        start = output.index(b"\n", offset) + 1
        *head, size = output[offset:start].split()
        offset = start + int(size) + 1 if size.isdigit() else start
        objects.append(
            GitObject(head[0].decode(), head[1].decode(), output[start : offset - 1]) if size.isdigit() else None
        )
    return objects


def object_sizes(git: Git, ids: Sequence[str]) -> list[int | None]:
    output = git.run("cat-file", "--batch-check=%(objectsize)", "--buffer", stdin=_lines(ids)).stdout if ids else b""
    return [int(line) if line.isdigit() else None for line in output.splitlines()]


def _lines(names: Sequence[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode(errors="surrogateescape")
