"""Temporary folders."""

import os
from contextlib import AbstractContextManager

from ..model.errors import EvaluationError


def scratch_folder(outside: str) -> AbstractContextManager[str]:
    """Make a folder that lasts for the block, and is not below `outside`."""
    import tempfile

    avoided = os.path.join(os.path.realpath(outside), "")
    for place in (tempfile.gettempdir(), "/tmp", "/var/tmp"):
        if os.path.isdir(place) and not os.path.join(os.path.realpath(place), "").startswith(avoided):
            return tempfile.TemporaryDirectory(prefix="policy-engine-", dir=place)
    raise EvaluationError("every temporary folder is inside the repository; set `TMPDIR` to one outside it")
