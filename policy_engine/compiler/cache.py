"""Compiled plans, kept in the user's cache folder so that a warm check imports no parser and no graph library.

An entry is used only if every file of the policy still has the same bytes. Whatever else is wrong with the cache, the
policy is compiled again. An entry holds its key and those bytes in full, since loading `hashlib` would take 3 ms.
"""

import io
import os
import sys
import zlib
from _pickle import Pickler, dumps, loads  # `pickle` adds a copy in Python, which takes 1 ms to import
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from types import FunctionType
from typing import TYPE_CHECKING, Any

from ..project.registry import Registry
from ..runtime.plan import Plan
from ..system.installation import GRAMMAR, PACK, PINS, SCHEMAS, project_above
from ..system.reading import read_regular_file
from ..system.user import cache_folder, others_can_write

if TYPE_CHECKING:
    from .sources.files import Sources

MOST_ENTRIES = 200
_CHECKSUM_BYTES = 8
_DEFERRED = tuple(f"policy_engine.{name}." for name in ("readers", "ledger", "packs", "runtime.machines"))


class _Deferred:
    """A function whose module is imported at its first call. One gate needs few of all that a policy calls."""

    def __init__(self, module: str, name: str) -> None:
        self.__module__, self._name = module, name  # a reader's steps go by its module
        self._target: Any = None

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if self._target is None:
            self._target = getattr(import_module(self.__module__), self._name)
        return self._target(*arguments, **keywords)


class _Pickler(Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, FunctionType) and value.__module__.startswith(_DEFERRED):
            module, name = value.__module__, value.__name__
            if getattr(sys.modules[module], name, None) is value:
                return _Deferred, (module, name)
        return NotImplemented


def _pickled(plan: Plan) -> bytes:
    _Pickler(content := io.BytesIO()).dump(plan)
    return content.getvalue()


def is_cache_inside(root: str) -> bool:
    """A project's files are the agent's to write, and a check leaves them as they are."""
    return os.path.join(os.path.realpath(cache_folder()), "").startswith(os.path.join(os.path.realpath(root), ""))


class CacheEntry:
    """The place of one policy, as this engine compiles it for this Python."""

    def __init__(self, name: str, root: str) -> None:
        self._name = name
        self._home = root if name.startswith(PACK) else os.path.dirname(name)
        self._folder = cache_folder()

    def read(self) -> Plan | None:
        with suppress(Exception):
            key = self._key()
            content = read_regular_file(self._file(key), "the cache")
            checksum, body = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
            if checksum != _checksum(body):
                return None
            own_key, engine, files, packs, plugins, stamp, pickled_plan = loads(body)
            if own_key != key or engine != _stamps(engine):
                return None
            is_same = all(_is_unchanged(*file) for file in files) and _are_unchanged(*packs)
            if is_same and stamp == _plugin_stamp(plugins):
                plan: Plan = loads(pickled_plan)
                return plan
        return None

    def write(self, plan: Plan, sources: "Sources", plugins: list[tuple[str, Registry]]) -> None:
        import tempfile

        with suppress(Exception):
            names = [name for name, _ in plugins]
            key = self._key()
            copies, offered = sources.packs.copies_read, sources.packs.of_plugins
            in_copies = tuple(os.path.join(folder, "") for folder in copies)
            files = [each for each in sources.read_files if not each[0].startswith(in_copies)] + sources.packs.pins_read
            rested_on = (list(dict.fromkeys(files)), (copies, offered), names, _plugin_stamp(names))
            body = dumps((key, _stamps(_engine_files()), *rested_on, _pickled(plan)))
            _make_folder()
            target = self._file(key)
            with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as draft:
                draft.write(_checksum(body) + body)
            os.replace(draft.name, target)
            for oldest in sorted(os.scandir(self._folder), key=lambda each: -each.stat().st_mtime)[MOST_ENTRIES:]:
                os.unlink(oldest)

    def _key(self) -> bytes:
        place = "" if self._name.startswith(PACK) else os.path.abspath(self._name)
        project = project_above(self._home)
        pinning = project if project and os.path.lexists(os.path.join(project, PINS)) else None
        return ascii((self._name, place, pinning, sys.version, __file__)).encode()

    def _file(self, key: bytes) -> str:
        return _private_file(_checksum(key).hex() + ".plan")


def parser_table_file() -> str | None:
    """Where Lark may keep its tables, which take a third of a second to build."""
    with suppress(OSError):
        _make_folder()
        return _private_file("parser.tables")
    return None


def _make_folder() -> None:
    if os.path.isabs(cache_folder()):
        os.makedirs(cache_folder(), mode=0o700, exist_ok=True)


def _private_file(name: str) -> str:
    """An entry is code, so a folder that others can write to is not used."""
    folder = cache_folder()
    if others_can_write(folder) or not os.path.isabs(folder):
        raise PermissionError(folder)
    return os.path.join(folder, name)


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4) + zlib.adler32(content).to_bytes(4)


def _engine_files() -> list[str]:
    """All of the engine that can have had a part in a plan just made. A checkout changes under one version."""
    modules = [each for name, each in list(sys.modules.items()) if name.startswith("policy_engine.")]
    schemas = (os.path.join(SCHEMAS, name) for name in os.listdir(SCHEMAS))
    return [GRAMMAR, *schemas, *(each.__file__ for each in modules if each.__file__)]


def _stamps(files: Iterable[str]) -> dict[str, tuple[int, int, int]]:
    """An installer may give every file one time of modification, but it cannot set the time of change."""
    return {file: ((status := os.stat(file)).st_mtime_ns, status.st_ctime_ns, status.st_size) for file in files}


def _is_unchanged(location: str, real: str, content: bytes) -> bool:
    return os.path.realpath(location) == real and read_regular_file(real, real) == content


def _are_unchanged(copies: dict[str, Any], offered: dict[str, Any]) -> bool:
    """Of the added packs and those of plugins. Any file of a copy counts, since the pin covers all."""
    if not (copies or offered):
        return True
    from .sources.folders import files_on_disk
    from .sources.plugins import plugin_pack

    return all(files_on_disk(each) == copies[each] for each in copies) and all(
        plugin_pack(name) == offered[name] for name in offered
    )


def _plugin_stamp(plugins: list[str]) -> Any:
    """What the plugins register, and which packages are installed. A policy that needs no plugin depends on neither."""
    if not plugins:
        return None
    from pkgutil import resolve_name

    registered = [
        (
            each.signature,
            each.is_reader,
            each.takes_project,
            each.traits,
            each.target.__module__,
            each.target.__qualname__,
        )
        for name in plugins
        for each in resolve_name(name)
    ]
    folders = (folder for folder in sys.path if os.path.isdir(folder))
    installed = (entry for folder in folders for entry in os.scandir(folder) if entry.name.endswith("-info"))
    return registered, sorted((entry.name, entry.stat().st_mtime_ns) for entry in installed)
