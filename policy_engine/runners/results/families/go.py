"""`go test`, made verbose through GOFLAGS and read from its output."""

import json
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..commands import Command
from ..family import Family, Found, fault
from ..outcomes import Outcome, Test

# Only `go test` knows the flag by this name. `-v` or `-json` would change what `go build` and `go list` print.
_VERBOSE = "-test.v=true"
_OUTCOMES: dict[str, Outcome] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
# A test's own output may lack its last newline, so these need not start a line.
_TURN = re.compile(r"=== (RUN|CONT|NAME|PAUSE) +(\S*)$")
_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_PACKAGE = re.compile(r"(ok  |FAIL|\?   )\t(\S+)(?:\t(?:[\d.]+s|\(cached\)|\[no test files\])| (\[\w+ failed\]))")
_NOT_ABOUT_TESTS = re.compile(r"--?(?:test\.)?(?:c|i|n|bench|fuzz|v=false)(?:=.*)?")


class Go(Family):
    manifests = ("go.mod", "go.work")
    telling = r"=== RUN|--- (?:PASS|FAIL|SKIP): |(?:ok  |FAIL|\?   )(?:\t|\\t)"

    def runner_of(self, command: Command) -> str | None:
        words = command.words[3:] if command.words[1:2] == ("-C",) else command.words[1:]
        return "go" if command.program == "go" and words[:1] == ("test",) else None

    def can_hear(self, command: Command) -> bool:
        is_verbose = "GOFLAGS" not in command.replaced or not {"-v", "-json"}.isdisjoint(command.words)
        return command.is_shown and is_verbose and not any(map(_NOT_ABOUT_TESTS.fullmatch, command.words))

    def prepare(self) -> dict[str, str]:
        return {"GOFLAGS": f"{self.run.environment.get('GOFLAGS') or self._saved_flags()} {_VERBOSE}".strip()}

    def read(self, output: str) -> Found:
        reader = _Reader(output)
        for line in _as_text(output.split("\n")):
            reader.add(line)
        if reader.tests or (reader.ran_nothing and not reader.passed):
            return {"go": reader.tests}
        # `ok` alone comes from a `TestMain` that runs nothing, and from a run that was not verbose.
        if any(self.runner_of(each) and self.can_hear(each) for each in self.run.commands):
            return {"go": []} if reader.passed else {}
        return {"go": [Test(name, name, "passed") for name in reader.passed]} if reader.passed else {}

    def _saved_flags(self) -> str:
        """Give what `go env -w` saved, which the variable would hide."""
        variables = self.run.environment
        home = variables.get("HOME", "")
        usual = variables.get("XDG_CONFIG_HOME") or os.path.join(home, ".config")
        folder = os.path.join(home, "Library", "Application Support") if sys.platform == "darwin" else usual
        with suppress(OSError):
            saved = Path(variables.get("GOENV") or os.path.join(folder, "go", "env")).read_text(errors="replace")
            return " ".join(re.findall(r"(?m)^GOFLAGS=(.*)", saved))
        return ""


def _as_text(lines: Iterable[str]) -> list[str]:
    """`-json` wraps the same text in events, and mixes those of several packages."""
    plain = []
    by_package: defaultdict[str, list[str]] = defaultdict(list)
    for line in lines:
        if not (line.startswith(('{"Time":', '{"Action":', '{"ImportPath":')) and '"Action":' in line):
            plain.append(line)
            continue
        with suppress(ValueError, RecursionError):
            event = json.loads(line)
            pieces, output = by_package[str(event.get("Package", ""))], str(event.get("Output", ""))
            # Of tests that run in parallel, only the event says whose message this is.
            if output.startswith("    ") and "Test" in event and pieces and pieces[-1].endswith("\n"):
                pieces.append(f"=== NAME  {event['Test']}\n")
            pieces += [output] if output else []
    return plain + [line for _, pieces in sorted(by_package.items()) for line in "".join(pieces).split("\n")]


class _Reader:
    """Go prints a package's tests together, and names the package after them."""

    def __init__(self, output: str) -> None:
        self.tests: list[Test] = []
        self.passed: list[str] = []  # packages
        self.ran_nothing = False
        self._output = output
        self._outcomes: dict[str, str] = {}
        self._printed: defaultdict[str, list[str]] = defaultdict(list)
        self._current = ""

    def add(self, line: str) -> None:
        if (turn := _TURN.search(line)) and not line.startswith("    "):
            self._current = turn[2]
            if turn[1] == "RUN":
                self._outcomes.setdefault(turn[2], "")
        elif (result := _RESULT.search(line)) and result[2] in self._outcomes:
            self._current = result[2]
            if self._outcomes[result[2]] != "FAIL":  # `-count` runs a test several times
                self._outcomes[result[2]] = result[1]
        elif result and result[1] == "FAIL" and line.startswith("---"):
            self._current, self._outcomes[result[2]] = result[2], "FAIL"
        elif package := _PACKAGE.match(line):
            if line.endswith("[no tests to run]"):
                self.ran_nothing = True
            elif package[1] == "ok  ":
                self.passed.append(package[2])
            self._close(package[2], has_failed=package[1] == "FAIL", is_unbuilt=bool(package[3]))
        elif line not in ("PASS", "FAIL"):
            self._printed[self._current].append(line.strip())

    def _close(self, package: str, *, has_failed: bool, is_unbuilt: bool) -> None:
        if package.startswith("_/"):  # outside any module, a package is named by its folder
            package = package[1:]
        # `-json` announces a benchmark, and gives it a result only if it fails.
        tests = [
            self._test(package, name, word)
            for name, word in self._outcomes.items()
            if word or not name.startswith("Benchmark")
        ]
        if is_unbuilt:
            tests.append(fault(package, _build_errors(self._output, package)))
        elif has_failed and all(test.outcome != "failed" for test in tests):
            tests.append(fault(package, "\n".join(self._printed[self._current]) or "the package failed"))
        self.tests += tests
        self._outcomes, self._current = {}, ""
        self._printed.clear()

    def _test(self, package: str, name: str, word: str) -> Test:
        outcome = _OUTCOMES.get(word, "failed")
        message = "\n".join([*([] if word else ["the run ended before this test had finished"]), *self._printed[name]])
        return Test(f"{package}::{name}", name.partition("/")[0], outcome, message if outcome == "failed" else None)


def _build_errors(output: str, package: str) -> str:
    """These go to standard error, so their place among the other lines means nothing."""
    text = "\n".join(_as_text(output.split("\n")))
    errors = re.findall(r"(?m)^# (\S+).*\n((?:(?!# |ok  |FAIL|PASS|=== |--- |\?   ).+\n)*)", text)
    own = "".join(lines for name, lines in errors if name.removesuffix("_test") == package)
    return own or "".join(lines for _, lines in errors) or "the package does not build"
