"""The user's own folders."""

import os


def cache_folder() -> str:
    home = os.environ.get("XDG_CACHE_HOME", "")
    return os.path.join(home if os.path.isabs(home) else os.path.expanduser("~/.cache"), "policy-engine")


def others_can_write(folder: str) -> bool:
    status = os.stat(folder)
    return hasattr(os, "getuid") and bool(status.st_uid != os.getuid() or status.st_mode & 0o022)
