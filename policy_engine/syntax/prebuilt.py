"""What was worked out when the engine was built: the parser's tables, and the trees of its signatures and packs.

They are the engine's own files, like its bytecode, and no command writes them. Each is named by a digest of all that
went into it, so a stale one is never found, and whoever finds none does the work again.
"""

import hashlib
import os
import pickle
import zlib
from contextlib import suppress
from functools import cache
from typing import Any

from ..system.installation import GRAMMAR, PREBUILT


def read(*inputs: str) -> Any:
    """Give what the front end made of these inputs, or None if that is absent or damaged."""
    with suppress(Exception), open(os.path.join(PREBUILT, file_name(*inputs)), "rb") as stream:
        return pickle.loads(zlib.decompress(stream.read()))
    return None


def stored(made: object) -> bytes:
    """Give the bytes that `read` takes. Compression brings a checksum."""
    return zlib.compress(pickle.dumps(made, protocol=5))


def file_name(*inputs: str) -> str:
    return hashlib.sha256(_front_end() + ascii(inputs).encode()).hexdigest()[:32]


@cache
def _front_end() -> bytes:
    """The digest of the grammar and of the code in this folder."""
    folder, digest = os.path.dirname(__file__), hashlib.sha256()
    for file in (GRAMMAR, *sorted(os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(".py"))):
        with open(file, "rb") as stream:
            digest.update(stream.read())
    return digest.digest()
