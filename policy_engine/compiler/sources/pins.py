"""`.policy/packs.yaml`: where each added pack came from, and the digest that its copy must have."""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import NamedTuple

from ...git.command import COMMIT_ID
from ...model.errors import InputInvalid
from ...model.wording import quoted

PINS_FORMAT = 1
SUMS = ".sha256sums"
PACK_NAME = re.compile(r"[a-z][a-z0-9_-]{0,63}")
_HEADING = "# The packs that are copied to .policy/packs/. `policy-engine packs add|update|remove` writes this file."


class Pin(NamedTuple):
    source: str
    ref: str | None
    commit: str | None  # a plain folder has none
    digest: str


_SHAPES = {"source": ".+", "ref": ".+", "commit": COMMIT_ID, "digest": "sha256:[0-9a-f]{64}"}
_OPTIONAL = ("ref", "commit")


def with_unix_lines(content: bytes) -> bytes:
    """Git may change the line endings of a text in a checkout. A copy is digested, and read, in this form."""
    return content if b"\0" in content else content.replace(b"\r\n", b"\n")


def digest_of(files: Mapping[str, bytes]) -> str:
    rows = (f"{hashlib.sha256(with_unix_lines(files[path])).hexdigest()} {path}\0" for path in sorted(files))
    return "sha256:" + hashlib.sha256("".join(rows).encode(errors="surrogateescape")).hexdigest()


def sums_of(files: Mapping[str, bytes]) -> bytes:
    """The text of `SUMS`, by which the file that differs from its pin can be named."""
    rows = (f"{hashlib.sha256(with_unix_lines(files[path])).hexdigest()}  {path}\n" for path in sorted(files))
    return "".join(rows).encode(errors="surrogateescape")


def difference_in(copy: Mapping[str, bytes]) -> str:
    """Say how a copy comes to differ from its pin. Its list of sums is only a hint, since it can be edited too."""

    def listed(text: bytes) -> dict[str, str]:
        return {row[66:]: row[:64] for row in with_unix_lines(text).decode(errors="surrogateescape").split("\n") if row}

    pinned, found = listed(copy.get(SUMS, b"")), listed(sums_of({path: copy[path] for path in copy.keys() - {SUMS}}))
    changes = [
        f"{quoted(path)} was {'removed' if path not in found else 'edited' if path in pinned else 'added'}"
        for path in sorted({*pinned, *found} if pinned else ())
        if pinned.get(path) != found.get(path)
    ]
    more = f", and {len(changes) - 3} more" if len(changes) > 3 else ""
    return ", ".join(changes[:3]) + more or "a file was edited, added or removed, or the pin was changed"


def pins_text(pins: Mapping[str, Pin]) -> bytes:
    lines = [_HEADING, f"format: {PINS_FORMAT}", "packs:"]
    for name in sorted(pins):
        lines.append(f"  {json.dumps(name) if name in ('true', 'false', 'null') else name}:")
        fields = pins[name]._asdict().items()
        lines += [f"    {key}: {json.dumps(value, ensure_ascii=False)}" for key, value in fields if value]
    return "".join(f"{line}\n" for line in lines).encode()


def parse_pins(content: bytes, file: str) -> dict[str, Pin]:
    from ...formats.text import decode
    from ...formats.yaml import parse_yaml

    value, lines = parse_yaml(decode(content, file), file)

    def fault(message: str, *path: str) -> InputInvalid:
        return InputInvalid(message, file, lines([path]).get(path, 1))

    if not isinstance(value, dict) or type(value.get("format")) is not int:
        raise InputInvalid(f"it must start with `format: {PINS_FORMAT}`", file, 1)
    if value["format"] != PINS_FORMAT:
        raise fault(f"this release cannot read pins of format {value['format']}; upgrade", "format")
    if value.keys() != {"format", "packs"} or not isinstance(packs := value["packs"] or {}, dict):
        raise fault("it must hold `format` and a mapping `packs`, and nothing else")
    for name, fields in packs.items():
        if not (isinstance(name, str) and PACK_NAME.fullmatch(name)):
            raise fault(f"{quoted(str(name))} cannot be the name of a pack", "packs", name)
        if not isinstance(fields, dict) or not fields.keys() <= _SHAPES.keys():
            raise fault(f"the pin of `{name}` can hold only {', '.join(_SHAPES)}", "packs", name)
        for key, shape in _SHAPES.items():
            if fields.get(key) is None and key not in _OPTIONAL:
                raise fault(f"the pin of `{name}` has no `{key}`", "packs", name)
            if fields.get(key) is not None and not (isinstance(fields[key], str) and re.fullmatch(shape, fields[key])):
                raise fault(f"the `{key}` of `{name}` is not one as `packs add` writes it", "packs", name, key)
    return {name: Pin._make(map(fields.get, Pin._fields)) for name, fields in packs.items()}
