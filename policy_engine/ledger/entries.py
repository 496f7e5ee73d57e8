"""The ledger's lines, to and from verified bodies."""

import hashlib
import json
from contextlib import suppress
from typing import Any, NamedTuple

from ..model.errors import EvaluationError, InputInvalid
from ..model.validation import mismatches
from ..model.wording import quoted
from ..system.installation import LEDGER
from .envelopes import Envelope, tree_subject, unwrap, wrap
from .keys import SigningKey, public_key_in
from .records import BODY_TYPES, KINDS, RECORD_PREFIX, RECORD_TYPE


class Entry(NamedTuple):
    """A well-formed record. If its body names a key, that key signed it; it may not be a trusted one."""

    id: str
    body: dict[str, Any]
    line: int


def line_of(body: dict[str, Any], key: SigningKey | None) -> bytes:
    """The body names its key, so that taking the signature away cannot pass for never having signed."""
    body = body | {"key": key.public if key else None}
    return wrap(_subject(body), RECORD_TYPE, body, key).encode()


def read_entries(content: bytes, known: dict[bytes, Entry]) -> dict[str, Entry]:
    """Give each record once, by id. `known` keeps the lines that were verified, for the next reading."""
    entries: dict[str, Entry] = {}
    for number, line in enumerate(content.removeprefix(b"\xef\xbb\xbf").split(b"\n"), 1):
        if not (line := line.strip()):
            continue
        if line not in known:
            try:
                known[line] = parse_line(line, number)
            except InputInvalid as fault:
                if is_torn(line):
                    continue
                raise InputInvalid(_explained(fault, line), LEDGER, number) from None
        entries.setdefault(known[line].id, known[line])
    for entry in entries.values():
        for id in entry.body["previous"]:
            if id not in entries:
                message = f"the record before this one, {quoted(id[:12])}, is gone or was changed; restore it from git"
                raise InputInvalid(message, LEDGER, entry.line)
    return entries


def ids_in(content: bytes) -> list[str]:
    """Nothing is verified: an id only picks out a record that was."""
    ids = []
    for line in content.decode("utf-8-sig", "replace").split("\n"):
        with suppress(InputInvalid):
            ids.append(hashlib.sha256(unwrap(line).body).hexdigest())
    return ids


def parse_line(line: bytes, number: int) -> Entry:
    envelope = unwrap(line.decode(errors="replace"))
    statement = envelope.statement()
    format, body = statement.get("predicateType"), statement.get("predicate")
    if format != RECORD_TYPE and isinstance(format, str) and format.startswith(RECORD_PREFIX):
        raise EvaluationError(f"this release cannot read a record of format {quoted(format)}; upgrade", LEDGER, number)
    if format != RECORD_TYPE or not isinstance(body, dict) or body.get("kind") not in KINDS:
        raise InputInvalid("it is not a record")
    _require_signature(envelope, body.get("key"))
    try:
        for mismatch in mismatches(BODY_TYPES[body["kind"]], body):
            raise InputInvalid(mismatch.message(body["kind"]))
    except RecursionError:
        raise InputInvalid("it is nested too deeply") from None
    if statement.get("subject") != [_subject(body)]:
        raise InputInvalid("its subject is not what the record is about")
    return Entry(hashlib.sha256(envelope.body).hexdigest(), body, number)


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


def _require_signature(envelope: Envelope, key: Any) -> None:
    if key is None and not envelope.signatures:
        return
    if not envelope.signatures:
        raise InputInvalid("its signature was taken away")
    if not isinstance(key, str) or public_key_in(key) != key or not envelope.is_signed_by(key):
        raise InputInvalid("it was changed after signing")


def _subject(body: dict[str, Any]) -> dict[str, Any]:
    if body["kind"] == "approval" and body.get("file") is not None:
        return {"name": body["file"], "digest": {"sha256": body.get("sha256")}}
    return tree_subject(body["tree"])


def _explained(fault: InputInvalid, line: bytes) -> str:
    if line.startswith((b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||")):
        return f"a merge left a conflict marker; keep both sides, and add `{LEDGER} merge=union` to .gitattributes"
    if b"\0" in line:
        return "the ledger holds a NUL byte; restore it from git, or save it as UTF-8"
    return f"this line of the ledger is invalid: {fault}; restore it from git"
