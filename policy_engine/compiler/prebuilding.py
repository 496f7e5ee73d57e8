"""Makes the files that `syntax/prebuilt.py` reads. The build of a wheel calls it."""

import posixpath
from collections.abc import Iterator
from pathlib import Path

import lark

from ..syntax import prebuilt, tree
from ..syntax.parser import parse_policy, parser_tables
from ..system.installation import PACK, PACKS, PREBUILT, TEMPLATES, pack_names
from .checking.library import built_ins
from .checking.packs import extensions_of
from .checking.signatures import parse_signature
from .sources.files import source_of


def prebuild(folder: str = PREBUILT) -> None:
    """Bring a folder up to date: add the files that it lacks, and delete those that are stale."""
    home, wanted = Path(folder), set()
    home.mkdir(exist_ok=True)
    for inputs, made in _everything():
        wanted.add(file := home / prebuilt.file_name(*inputs))
        if not file.exists() or prebuilt.read(*inputs) is None:
            file.write_bytes(prebuilt.stored(made))
    for stale in set(home.iterdir()) - wanted:
        stale.unlink()


def _everything() -> Iterator[tuple[tuple[str, ...], object]]:
    yield ("tables", lark.__version__), prebuilt.read("tables", lark.__version__) or parser_tables()
    for extensions in (built_ins(), *map(extensions_of, pack_names())):
        yield from ((("signature", each.signature), parse_signature(each.signature)) for each in extensions.values())
    mains = (each.relative_to(PACKS) for each in Path(PACKS).glob("**/main.policy"))
    files = [each.as_posix() for each in mains if TEMPLATES not in each.parts]
    for file in files:
        source = source_of(PACK + file, Path(PACKS, file).read_bytes())
        inputs = ("tree", source.name, source.text)
        yield inputs, (parsed := prebuilt.read(*inputs) or parse_policy(source))
        files += sorted(_cited(parsed, file).difference(files))


def _cited(policy: tree.PolicyFile, file: str) -> set[str]:
    """Files of tests are left out. They are most of a pack's text, and no check reads them."""
    imported = [each.path.text for each in policy.declarations if isinstance(each, tree.Import)]
    included = [each.name.text for each in policy.declarations if isinstance(each, tree.Include) and not each.for_tests]
    paths = (path for path in imported + included if path.endswith(".policy"))
    return {
        path.removeprefix(PACK) if path.startswith(PACK) else posixpath.normpath(posixpath.join(file, "..", path))
        for path in paths
    }
