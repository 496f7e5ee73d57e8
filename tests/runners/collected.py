"""Runs a real command in a made-up project, as a run does, and gives its results."""

import os
import shlex
import shutil
import sys

import pytest
from support import write

from policy_engine.runners.results.collecting import collecting
from policy_engine.system.processes import run_command

# Read before the suite moves XDG_CACHE_HOME: with an empty cache, Go compiles its standard library again.
GO_CACHE = os.environ.get("GOCACHE") or os.path.join(
    os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "go-build"
)
QUICK_STARTS = {
    "GOCACHE": GO_CACHE,
    "GOFLAGS": "-vet=off '-gcflags=all=-N -l -dwarf=false'",
    "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
}


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {missing}")


def collect(root, command, files=None, junit=(), exits=None, **variables):
    write(root, files or {})
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    environment["PATH"] = os.path.dirname(sys.executable) + os.pathsep + environment["PATH"]
    environment |= {**QUICK_STARTS, "PWD": str(root), **variables}
    argv = shlex.split(command)
    with collecting(argv, str(root), environment, junit) as collector:
        ending = run_command(argv, str(root), collector.environment, 120, [], 1, collector.hear)
        assert exits in (None, ending.exit_code)
        return collector.results()


def read(root, command, output=""):
    """Give the results of a command that prints this and does nothing else."""
    with collecting(shlex.split(command), str(root), {}) as collector:
        for start in range(0, len(printed := output.encode()), 1 << 16):
            collector.hear(printed[start : start + (1 << 16)])
        return collector.results()


def outcomes(results):
    return {test.id: test.outcome for test in results.tests}


def failures(results):
    return {test.id: test.message for test in results.tests if test.outcome == "failed"}
