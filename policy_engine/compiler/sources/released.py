"""The digests that a policy had under the packs of earlier releases, by which their seals still verify."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TypedDict

from ...system.installation import PACKS, RELEASED_PACKS
from .files import Sources, combined_sha256


class File(TypedDict):
    sha256: str
    cites: list[str]  # each is `import FILE` or `include FILE`


def other_sha256s(sources: Sources) -> Iterator[str]:
    """Give the digests that a policy has in a checkout with other line endings, or in an earlier release."""
    with open(RELEASED_PACKS, encoding="utf-8") as stream:
        releases: list[dict[str, File]] = list(json.load(stream).values())
    first = _name(next(iter(sources.contents)))
    shipped = {_name(real) for real in sources.contents} - sources.contents.keys()
    unix = {real: content.replace(b"\r\n", b"\n") for real, content in sources.contents.items()}
    windows = {real: text if real in sources.of_packs else text.replace(b"\n", b"\r\n") for real, text in unix.items()}
    for contents in (sources.contents, unix, windows):
        files = described(sources, contents)
        own = {name: file for name, file in files.items() if name not in shipped}
        for known in (files, *(own | release for release in releases)):
            with suppress(KeyError):  # The policy cites a file that the release lacked.
                names = dict.fromkeys([*_in_order(first, known), *own])  # Schemas come last.
                yield combined_sha256([*(known[name]["sha256"] for name in names), *sources.plugins])


def described(sources: Sources, contents: Mapping[str, bytes]) -> dict[str, File]:
    """Give each file's digest and what it cites."""
    return {
        _name(real): File(
            sha256=hashlib.sha256(content).hexdigest(),
            cites=[f"{how} {_name(cited)}" for how, cited in sources.cited_by(real)],
        )
        for real, content in contents.items()
    }


def _name(real: str) -> str:
    """Give a shipped file's path among the packs, and any other's real path."""
    return real.removeprefix(os.path.join(os.path.realpath(PACKS), ""))


def _in_order(first: str, files: Mapping[str, File]) -> Iterator[str]:
    """Give the files in the order that those releases read them: an import whole, and an include's own cites later."""
    yield first
    module = [first]
    for name in module:
        for how, cited in (each.split(" ", 1) for each in files[name]["cites"]):
            if how == "import":
                yield from _in_order(cited, files)
            elif cited not in module:
                module.append(cited)
                yield cited
