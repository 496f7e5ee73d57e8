"""Ed25519 keys in OpenSSH's formats. A public key is passed round as its text, `ssh-ed25519 AAAA...`."""

import base64
import hashlib
import re
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

from ...model.errors import InputInvalid

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

# These 51 bytes need no padding, so a key has one spelling and can be compared as text.
PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI[A-P][A-Za-z0-9+/]{42}"
_MAKE_ONE = "make one with `policy-engine keygen` or `ssh-keygen -t ed25519`"


class SigningKey:
    def __init__(self, private: "Ed25519PrivateKey") -> None:
        from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

        self._private = private
        self.public = private.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()
        self.fingerprint = fingerprint(self.public)

    def sign(self, message: bytes) -> bytes:
        return self._private.sign(message)

    def private_text(self) -> bytes:
        from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

        return self._private.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption())


def generate_key() -> SigningKey:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    return SigningKey(Ed25519PrivateKey.generate())


def parse_private_key(text: bytes, ask_passphrase: Callable[[], bytes]) -> SigningKey:
    """No message quotes the text, which is a secret."""
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_ssh_private_key

    if text.lstrip().startswith(b"ssh-"):
        raise InputInvalid("it is a public key; give the private one")
    fault = f"it is not an OpenSSH private key; {_MAKE_ONE}"
    try:
        try:
            private = load_ssh_private_key(text, None)
        except TypeError:
            fault = "the passphrase is wrong"
            private = load_ssh_private_key(text, ask_passphrase())
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise InputInvalid(fault) from None
    if not isinstance(private, Ed25519PrivateKey):
        raise InputInvalid(f"it is not an Ed25519 key; {_MAKE_ONE}")
    return SigningKey(private)


@lru_cache(maxsize=256)
def public_key_in(line: str) -> str | None:
    """Give the key in a line of a `.pub` file, without its comment."""
    found = re.fullmatch(f"({PUBLIC_KEY})(?: .*)?", line)
    return found[1] if found else None


def fingerprint(public_key: str) -> str:
    """As `ssh-keygen -l` shows it."""
    return "SHA256:" + base64.b64encode(hashlib.sha256(_blob(public_key)).digest()).decode().rstrip("=")


def verifies(public_key: str, signature: bytes, message: bytes) -> bool:
    from cryptography.exceptions import InvalidSignature

    try:
        _verifier(public_key).verify(signature, message)
    except InvalidSignature:
        return False
    return True


@lru_cache(maxsize=256)
def _verifier(public_key: str) -> "Ed25519PublicKey":
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    return Ed25519PublicKey.from_public_bytes(_blob(public_key)[-32:])


def _blob(public_key: str) -> bytes:
    return base64.b64decode(public_key.split()[1])
