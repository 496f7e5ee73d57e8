"""Finds and reads the files of a policy, and keeps the bytes of each."""

import hashlib
import os
import posixpath
from collections.abc import Iterator, Mapping
from functools import lru_cache

from ...model.diagnostics import PolicyError, suggest, wrong_call
from ...model.errors import EvaluationError
from ...syntax import prebuilt, tree
from ...syntax.comments import is_yaml
from ...syntax.parser import parse_policy
from ...syntax.source import Source, Span
from ...system.installation import PACK
from ...system.reading import read_regular_file
from .packs import Pack, PackFault, Packs
from .revision import Revision


class Sources:
    """A file is named as the user would name it: by a path from the working directory, or `pack:NAME/FILE`."""

    def __init__(
        self,
        revision: Revision | None = None,
        drafts: Mapping[str, str] | None = None,
        *,
        root: str = ".",
        trying: Mapping[str, Mapping[str, bytes]] | None = None,
    ) -> None:
        """`drafts` gives, by real path, text that stands in for a file, such as an editor's unsaved buffer.

        A policy file has the packs of the project that it lies in, and a pack or a text has those of `root`.
        """
        self.revision = revision
        self.packs = Packs(root, revision, trying)
        self._trying = trying
        self._drafts = drafts or {}
        self.contents: dict[str, bytes] = {}  # by real path, in the order they were first read
        self.files: dict[str, tuple[str | None, str]] = {}
        self.read_files: list[tuple[str, str, bytes]] = []  # where it was sought, its real path, its bytes
        self.of_packs: set[str] = set()  # the real paths of the files that a checkout's line endings do not reach
        self._trees: dict[str, tree.PolicyFile] = {}
        self._cited: dict[tuple[str, str], str] = {}  # the real path of what a file cites by some path
        self._home = "."

    @property
    def plugins(self) -> list[str]:
        """The plugins whose packs were read, each with its version."""
        return sorted({each.plugin for each in self.packs.of_plugins.values()})

    @property
    def sha256(self) -> str:
        """Of the one file's bytes or, if there are several, of their digests a line each, and then the plugins."""
        return combined_sha256([*(hashlib.sha256(each).hexdigest() for each in self.contents.values()), *self.plugins])

    @property
    def trees(self) -> list[tree.PolicyFile]:
        return list(self._trees.values())

    def cited_by(self, real: str) -> Iterator[tuple[str, str]]:
        """Give `import` or `include`, and the real path, for each policy file that a check reads for this one."""
        for each in self._trees[real].declarations if real in self._trees else ():
            if isinstance(each, tree.Import):
                yield "import", self._cited[each.span.source.name, each.path.text]
            elif isinstance(each, tree.Include) and not each.for_tests:
                yield "include", self._cited[each.span.source.name, each.name.text]

    def entry(self, name: str) -> tree.PolicyFile:
        self._home = os.path.dirname(name) or "."
        if not name.startswith(PACK):
            self.packs = Packs(self._home, self.revision, self._trying)
        return self.policy(name, None)

    def text(self, text: str, name: str, as_yaml: bool) -> tree.PolicyFile:
        self.files[name] = (None, name)
        self._trees[name] = parse_source(self._source(name, name, text.encode(errors="surrogatepass")), as_yaml)
        return self._trees[name]

    def policy(self, path: str, cited_at: Span | None) -> tree.PolicyFile:
        """Parse a file that a policy cites, by a path relative to that policy. Each file gives one tree."""
        source = self.read(path, cited_at)
        key = self._locate(source.name)[1]
        if cited_at:
            self._cited[cited_at.source.name, path] = key
        if key not in self._trees:
            is_packs = source.name.startswith(PACK) and not is_yaml(source.name)
            parsed = _pack_tree(source.name, source.text) if is_packs else parse_source(source, is_yaml(source.name))
            self._trees[key] = parsed
        return self._trees[key]

    def read(self, path: str, cited_at: Span | None) -> Source:
        name = location = _name(path, cited_at)
        try:
            name = self._in_full(name)
            location, real = self._locate(name)
            content = self._content(name, real)
        except PackFault as fault:
            raise _error(cited_at, fault.code, str(fault), fault.help) from None
        except (EvaluationError, ValueError) as error:
            folder = os.path.dirname(location) or "."
            nearest = suggest(os.path.basename(name), sorted(os.listdir(folder))) if os.path.isdir(folder) else None
            help = nearest if nearest and nearest.startswith("did you mean") else None
            raise _error(cited_at, "unreadable", str(error), help) from None
        if name.startswith(PACK):
            self.files[name] = (None if self._in_pack(name)[0].copy is None else real, name)
            self.of_packs.add(real)
        else:
            self.files[name] = (real, os.path.relpath(location, self._home).replace(os.sep, "/"))
        self.read_files.append((location, real, content))
        return self._source(name, real, content)

    def pack(self, name: str) -> Pack:
        try:
            return self.packs.find(name)
        except PackFault as fault:
            raise wrong_call(fault.code, str(fault), fault.help) from None

    def _in_full(self, name: str) -> str:
        """Give the one spelling of a pack's file. Any other keeps its name."""
        if not name.startswith(PACK) and not (name := self.packs.name_of(name) or name).startswith(PACK):
            return name
        pack, file = self._in_pack(name)
        if _leaves(file):
            raise PackFault("unreadable", f"`{name}` is not inside the pack", "name another pack as `pack:NAME`")
        return f"{PACK}{pack.name}/{posixpath.normpath(file or pack.main)}"

    def _in_pack(self, name: str) -> tuple[Pack, str]:
        pack, _, file = name.removeprefix(PACK).partition("/")
        return self.packs.find(pack), file

    def _locate(self, name: str) -> tuple[str, str]:
        """Give where a file is sought, and its real path."""
        if not name.startswith(PACK):
            return name, self.revision.locate(name) if self.revision else os.path.realpath(name)
        pack, file = self._in_pack(name)
        location = os.path.join(pack.folder, file)
        return location, location if self.revision and pack.copy is not None else os.path.realpath(location)

    def _content(self, name: str, real: str) -> bytes:
        if real in self._drafts:
            return self._drafts[real].encode(errors="surrogatepass")
        if name.startswith(PACK):
            pack, file = self._in_pack(name)
            return pack.read(file)
        return self.revision.read(name) if self.revision else read_regular_file(name, name)

    def _source(self, name: str, key: str, content: bytes) -> Source:
        self.contents.setdefault(key, content)
        return source_of(name, content)


@lru_cache(maxsize=128)
def _pack_tree(name: str, text: str) -> tree.PolicyFile:
    """Parsing is most of compiling, and a server or a harness compiles the same packs again and again."""
    return prebuilt.read("tree", name, text) or parse_policy(Source(name, text))


def combined_sha256(digests: list[str]) -> str:
    return digests[0] if len(digests) == 1 else hashlib.sha256("\n".join(digests).encode()).hexdigest()


def source_of(name: str, content: bytes) -> Source:
    try:
        # An editor ends a line at a lone CR too, and a comment must not run on over what it shows as code.
        return Source(name, content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n"))
    except UnicodeDecodeError as error:
        before = Source(name, error.object[: error.start].decode())
        span = Span(before, len(before.text), len(before.text))
        raise span.error("unreadable", "this file is not UTF-8 text", "save it as UTF-8") from None


def parse_source(source: Source, as_yaml: bool) -> tree.PolicyFile:
    if not as_yaml:
        return parse_policy(source)
    from ...syntax.yaml_form import parse_yaml_policy

    return parse_yaml_policy(source)


def _name(path: str, cited_at: Span | None) -> str:
    if cited_at is None or path.startswith(PACK):
        return path
    if os.path.isabs(path):
        raise cited_at.error("unreadable", f"`{path}` is absolute", "give a path relative to this file")
    return os.path.join(os.path.dirname(cited_at.source.name), path.removeprefix("./"))


def leaves_its_pack(path: str, cited_at: Span) -> bool:
    """Say whether a relative path in a pack's file leads out of that pack."""
    name = cited_at.source.name
    return name.startswith(PACK) and _leaves(posixpath.join(posixpath.dirname(name.partition("/")[2]), path))


def _leaves(file: str) -> bool:
    return posixpath.normpath(file).partition("/")[0] in ("..", "") or "\\" in file


def _error(span: Span | None, code: str, message: str, help: str | None) -> PolicyError:
    return span.error(code, message, help) if span else wrong_call(code, message, help)
