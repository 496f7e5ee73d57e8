"""Has a check's Python import the files of the folder that it runs in, and not those of another checkout.

An editable install leads to one folder, though a copy or another worktree may use the same environment.
"""

import json
import os
from collections.abc import Mapping

from ..git.repository import Repository
from .worktrees import Worktrees

_FOLDER = os.path.join(os.path.dirname(__file__), "redirect")
_VARIABLE = "POLICY_ENGINE_COPY"


def redirection(repository: Repository, top: str, given: Mapping[str, str]) -> dict[str, str]:
    """Give the variables to set for a run in `top`. `given` may hold an earlier redirection, to `repository`."""
    top, (earlier, _) = os.path.realpath(top), json.loads(given.get(_VARIABLE, "[[], null]"))
    if not (originals := {*earlier, *Worktrees(repository).all} - {top}):
        return {}
    others = (each for each in given.get("PYTHONPATH", "").split(os.pathsep) if each and each != _FOLDER)
    return {"PYTHONPATH": os.pathsep.join((_FOLDER, *others)), _VARIABLE: json.dumps([sorted(originals), top])}
