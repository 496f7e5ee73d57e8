"""A record as it is stored: a line that holds one envelope."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from ..model.digests import sha256_of
from ..model.errors import InputInvalid
from ..model.types import STR, Type
from ..model.validation import is_valid, mismatches
from .filing import steps_key, tree_key
from .records import BODY_TYPES, RECORD_FORMAT, RECORD_PREFIX
from .signing.envelopes import Envelope, tree_subject, unwrap, wrap
from .signing.keys import SigningKey, public_key_in


class Entry(NamedTuple):
    """A record. Once `verified` has passed it, a key that its body names has signed it; it may not be a trusted one."""

    id: str
    format: int
    body: dict[str, Any]
    line: bytes
    envelope: Envelope
    stated_subject: Any

    @property
    def is_understood(self) -> bool:
        """False for a kind or a format of a later release."""
        return (self.format, self.body["kind"]) in BODY_TYPES

    @property
    def is_step(self) -> bool:
        return self.body["kind"] == "step" and self.is_understood

    @property
    def subject(self) -> str:
        body = self.body
        if self.format > 1:
            return str(body.get("subject"))
        is_step = body["kind"] == "step"
        return steps_key(str(body.get("machine")), str(body.get("run"))) if is_step else tree_key(str(body.get("tree")))

    @property
    def keys(self) -> list[str]:
        """All that it is filed under."""
        trails = self.body.get("trails") if self.format > 1 else [tree_key(str(self.body.get("tree")))]
        return list(dict.fromkeys([self.subject, *map(str, trails if isinstance(trails, list) else ())]))


def signed_entry(body: dict[str, Any], key: SigningKey | None) -> Entry:
    """The body names its key, so that taking the signature away cannot pass for never having signed."""
    body = body | {"key": key.public if key else None}
    return verified(decoded(wrap(_stated_subject(body), f"{RECORD_PREFIX}{RECORD_FORMAT}", body, key).encode()))


def lines_of(bundle: bytes) -> Iterator[tuple[int, bytes]]:
    """Give the lines of a file of envelopes that are not blank, with their numbers."""
    lines = (line.strip() for line in bundle.removeprefix(b"\xef\xbb\xbf").split(b"\n"))
    return ((number, line) for number, line in enumerate(lines, 1) if line)


def decoded(line: bytes) -> Entry:
    """Read a line without checking it, to learn what it claims to be about. Raises InputInvalid."""
    if line.startswith((b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||")):
        raise InputInvalid("it is a conflict marker")
    envelope = unwrap(line.decode(errors="replace"))
    statement = envelope.statement()
    format, body = str(statement.get("predicateType")).removeprefix(RECORD_PREFIX), statement.get("predicate")
    is_format = format.isascii() and format.isdigit() and len(format) < 6 and format != statement.get("predicateType")
    if not is_format or not isinstance(body, dict) or not isinstance(body.get("kind"), str):
        raise InputInvalid("it is not a record")
    return Entry(sha256_of(envelope.body), int(format), body, line, envelope, statement.get("subject"))


def verified(entry: Entry) -> Entry:
    """Check a record's signature and its form. Raises InputInvalid."""
    _require_signature(entry.envelope, entry.body.get("key"))
    if not entry.is_understood:
        return entry
    try:
        type = BODY_TYPES[entry.format, entry.body["kind"]]
        for mismatch in () if _fits(type, entry.body) else mismatches(type, entry.body):
            raise InputInvalid(mismatch.message(entry.body["kind"]))
    except RecursionError:
        raise InputInvalid("it is nested too deeply") from None
    if entry.stated_subject != [_stated_subject(entry.body)]:
        raise InputInvalid("its subject is not what the record is about")
    return entry


def is_torn(line: bytes) -> bool:
    """Say whether this is what an interrupted write leaves: an object that stops short, or a file system's zeros.

    Such a line was never acknowledged. Cutting a line short on purpose gains no more than removing it.
    """
    start = line.rstrip(b"\0").decode(errors="replace")
    try:
        json.loads(start)
    except json.JSONDecodeError as error:
        return start[:1] in ("", "{") and (error.pos == len(start) or error.msg.startswith("Unterminated"))
    except (ValueError, RecursionError):
        pass
    return False


def _fits(type: Type, value: Any) -> bool:
    """As `is_valid`, but quick for what a record is mostly made of. A run may list many thousands of tests."""
    match type.kind:
        case "str":
            return isinstance(value, str)
        case "optional":
            return value is None or _fits(type.item, value)
        case "list":
            return isinstance(value, list) and all(map(partial(_fits, type.item), value))
        case "record" if isinstance(value, dict) and not type.closed:
            for field in type.fields:
                item = value.get(field.name)
                if not ((field.type is STR and isinstance(item, str)) or _fits(field.type, item)):
                    return False
            return True
        case "int":
            return isinstance(value, int) and not isinstance(value, bool)
    return is_valid(value, type)


def _require_signature(envelope: Envelope, key: Any) -> None:
    if key is None and not envelope.signatures:
        return
    if not envelope.signatures:
        raise InputInvalid("its signature was taken away")
    if not isinstance(key, str) or public_key_in(key) != key or not envelope.is_signed_by(key):
        raise InputInvalid("it was changed after signing")


def _stated_subject(body: dict[str, Any]) -> dict[str, Any]:
    if body["kind"] == "approval" and body.get("file") is not None:
        return {"name": body["file"], "digest": {"sha256": body.get("sha256")}}
    return tree_subject(body["tree"])
