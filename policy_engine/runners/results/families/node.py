"""Jest, Vitest, Mocha and `node --test`, asked by a preload in NODE_OPTIONS."""

import json
import re

from ..commands import Command
from ..family import Family, Found
from ..journals import PROBES, VARIABLE, read_journals
from ..shims import shims

_RUNS_NO_TESTS = re.compile(r"-[vV]|(--)?init|bench|--(show-?config|clear-?cache|list-reporters|list-interfaces)", re.I)
_SCRIPT = re.compile(r"(?:^|/)node_modules/(?:\.bin|[\w-]+/bin|vitest)/_?(jest|mocha|vitest)(?:\.m?js)?$")


class Node(Family):
    def runner_of(self, command: Command) -> str | None:
        if command.program in ("node", "tsx"):
            if "--test" in command.words:
                return "node"
            runner = next((found[1] for found in map(_SCRIPT.search, command.words) if found), None)
        else:
            runner = command.program.lstrip("_").partition("@")[0]
        is_runner = runner in ("jest", "vitest", "mocha")
        return runner if is_runner and not any(map(_RUNS_NO_TESTS.fullmatch, command.words)) else None

    def can_hear(self, command: Command) -> bool:
        return "NODE_OPTIONS" not in command.replaced

    def prepare(self) -> dict[str, str]:
        probe = "--require " + json.dumps(str(PROBES / "node" / "preload.cjs"), ensure_ascii=False)
        return {
            VARIABLE: self.run.scratch,
            "NODE_OPTIONS": f"{self.run.environment.get('NODE_OPTIONS', '')} {probe}".strip(),
            **shims(self.run, ("node",), "NODE_OPTIONS", probe, " "),
        }

    def read(self, output: str) -> Found:
        return read_journals(self.run, "jest", "vitest", "mocha", "node")
