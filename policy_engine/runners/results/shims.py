"""Brings a probe back where a script replaces the variable that carries it, as `PYTHONPATH=src pytest` does."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .family import Run

_SCRIPT_CHARACTERS = 200_000
# The shim leaves PATH before it hands on, since a version manager's own shim may search PATH again.
_SHIM = """#!/bin/sh
shims={folder}: probe={probe}
case $PATH in *"$shims"*) PATH=${{PATH%%"$shims"*}}${{PATH#*"$shims"}} ;; esac
case ${variable} in *"$probe"*) ;; *) export {variable}="$probe${{{variable}:+{separator}${variable}}}" ;; esac
exec {program} "$@"
"""


def shims(run: Run, programs: Sequence[str], variable: str, probe: str, separator: str) -> dict[str, str]:
    """Give a PATH on which these programs first add `probe` to the variable, if anything seems to replace it."""
    if not _may_be_replaced(run, variable):
        return {}
    folder, path = Path(run.scratch, "shims"), run.environment.get("PATH", os.defpath)
    folder.mkdir(exist_ok=True)
    texts = {"folder": shlex.quote(str(folder)), "probe": shlex.quote(probe), "variable": variable}
    for program in programs:
        if shutil.which(program, path=path):
            (folder / program).write_text(_SHIM.format(program=program, separator=separator, **texts))
            (folder / program).chmod(0o755)
    return {"PATH": f"{folder}{os.pathsep}{path}"}


def _may_be_replaced(run: Run, variable: str) -> bool:
    for command in run.commands:
        if variable in command.replaced:
            return True
        for name in ("Makefile", "makefile", "GNUmakefile") if command.program == "make" else command.words[:2]:
            path = os.path.join(command.folder, name)
            with suppress(OSError), open(path if os.path.isfile(path) else os.devnull, errors="replace") as file:
                if re.search(rf"\b{variable} *:?=", file.read(_SCRIPT_CHARACTERS)):
                    return True
    return False
