"""DSSE envelopes round in-toto statements."""

import base64
import json
from binascii import a2b_base64
from typing import Any, NamedTuple

from ...model.errors import InputInvalid
from .keys import SigningKey, verifies

PAYLOAD_TYPE = "application/vnd.in-toto+json"
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"


class Envelope(NamedTuple):
    """It keeps no `keyid`: nothing signs that, so nothing may rest on it."""

    body: bytes
    signatures: list[bytes]

    def is_signed_by(self, public_key: str) -> bool:
        message = _signed_bytes(self.body)
        return any(verifies(public_key, signature, message) for signature in self.signatures)

    def statement(self) -> dict[str, Any]:
        try:
            statement = json.loads(self.body.decode())
        except (ValueError, RecursionError):
            statement = None
        if not isinstance(statement, dict) or statement.get("_type") != STATEMENT_TYPE:
            raise InputInvalid("its payload is not an in-toto statement")
        return statement


def wrap(subject: dict[str, Any], predicate_type: str, predicate: dict[str, Any], key: SigningKey | None) -> str:
    """Give a statement's envelope as one line of ASCII."""
    statement = {"_type": STATEMENT_TYPE, "subject": [subject], "predicateType": predicate_type, "predicate": predicate}
    body = json.dumps(statement, separators=(",", ":"), allow_nan=False).encode()
    signatures = [{"keyid": key.fingerprint, "sig": _encoded(key.sign(_signed_bytes(body)))}] if key else []
    envelope = {"payloadType": PAYLOAD_TYPE, "payload": _encoded(body), "signatures": signatures}
    return json.dumps(envelope, separators=(",", ":"))


def unwrap(text: str) -> Envelope:
    try:
        envelope = json.loads(text)
        if envelope["payloadType"] == PAYLOAD_TYPE and isinstance(envelope["signatures"], list):
            return Envelope(_decoded(envelope["payload"]), [_decoded(each["sig"]) for each in envelope["signatures"]])
    except (ValueError, TypeError, KeyError, RecursionError):
        pass
    raise InputInvalid("it is not a DSSE envelope of an in-toto statement")


def tree_subject(tree: str) -> dict[str, Any]:
    return {"name": "tree", "digest": {"gitTree": tree}}


def _signed_bytes(body: bytes) -> bytes:
    return b"DSSEv1 %d %b %d %b" % (len(PAYLOAD_TYPE), PAYLOAD_TYPE.encode(), len(body), body)


def _encoded(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _decoded(text: str) -> bytes:
    """DSSE allows both alphabets."""
    return a2b_base64(str.replace(text, "-", "+").replace("_", "/"), strict_mode=True)
