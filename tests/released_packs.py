"""Adds this version's packs to rules/released.json. Run it last before a release: `python tests/released_packs.py`."""

import json
from pathlib import Path

from policy_engine.compiler.checking.names import gather
from policy_engine.compiler.sources.files import Sources
from policy_engine.compiler.sources.released import described
from policy_engine.model.version import VERSION
from policy_engine.system.installation import PACK, PACKS, RELEASED_PACKS, TEMPLATES


def shipped_files():
    """Describe every file of a pack that a check can read."""
    sources = Sources()
    for file in Path(PACKS).glob("*/**/*.policy"):
        path = file.relative_to(PACKS).as_posix()
        if TEMPLATES not in path and "tests" not in path:
            gather(sources.entry(PACK + path), sources, [], with_tests=False)
    return dict(sorted(described(sources, sources.contents).items()))


def text_of(releases):
    """A line for each file."""
    blocks = (
        f'  "{version}": {{\n' + ",\n".join(f'    "{name}": {json.dumps(files[name])}' for name in files) + "\n  }"
        for version, files in releases.items()
    )
    return "{\n" + ",\n".join(blocks) + "\n}\n"


if __name__ == "__main__":
    record = Path(RELEASED_PACKS)
    record.write_text(text_of(json.loads(record.read_text()) | {VERSION: shipped_files()}))
