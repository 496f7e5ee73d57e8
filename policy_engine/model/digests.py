"""SHA-256, loaded only when it is wanted: many checks hash nothing, and `hashlib` takes 3 ms to load."""


def sha256_of(content: bytes) -> str:
    import hashlib

    return hashlib.sha256(content).hexdigest()
