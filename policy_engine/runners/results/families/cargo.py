"""`cargo test`, read from its output."""

import re
from collections.abc import Iterator

from ..commands import Command
from ..family import Family, Found, fault, unfinished, unnamed
from ..outcomes import Outcome, Test

_START = re.compile(r"running (\d+) tests?")
_TEST = re.compile(r"(?m)^test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (ignored(?:,|$))?")
_SUMMARY = re.compile(r"test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured")
_LINE_NUMBER = re.compile(r"(?: -)? \(line \d+\)")
_COMPILE_ERROR = re.compile(r"(?m)^error(?:\[E\d+\])?: .*\n(?:(?!error).+\n)*")
_NOT_BUILT = re.compile(r"(?m)^error: could not compile `([^`]+)`")
_BENCHMARKS = re.compile(r"(?m)^ +Finished `?bench")
_FAILED_TARGET = re.compile(r"(?m)^error: (?:doc)?test failed, to rerun pass .*")


class Cargo(Family):
    manifests = ("Cargo.toml",)
    telling = (
        r"^(?:running \d|test |failures:$|successes:$|error| +Running | +Finished |    (?:[\w:#]+|.*\(line \d+\))$)"
    )

    def runner_of(self, command: Command) -> str | None:
        subcommand = next((word for word in command.words[1:] if not word.startswith(("-", "+"))), None)
        return "cargo" if command.program == "cargo" and subcommand in ("test", "t") else None

    def can_hear(self, command: Command) -> bool:
        return command.is_shown and not {"json", "junit", "--format=json", "--format=junit"}.intersection(command.words)

    def prepare(self) -> dict[str, str]:
        return {}

    def read(self, output: str) -> Found:
        named = list(filter(self.runner_of, self.run.commands))
        if not all(map(self.can_hear, named)) or (not named and _BENCHMARKS.search(output)):
            return {"cargo": None}
        blocks = list(_blocks(output))
        tests = [test for block in blocks for test in _tests(block)]
        if named and not blocks:
            errors = "".join(_COMPILE_ERROR.findall(output))
            tests += [fault(crate, errors) for crate in set(_NOT_BUILT.findall(output))]
        if all(test.outcome != "failed" for test in tests) and (failed := _FAILED_TARGET.search(output)):
            tests.append(fault("(cargo test failed)", failed[0]))
        # A target with `harness = false` runs, and prints what it likes.
        if not tests and len(re.findall(r"(?m)^ +Running .*\(.*\)$", output)) > len(blocks):
            return {"cargo": None}
        return {"cargo": tests} if blocks or tests else {}


def _blocks(output: str) -> Iterator[str]:
    """Give the output of each test program, less that of any which its tests started."""
    opened: list[tuple[int, list[str]]] = []
    for line in output.split("\n"):
        if start := _START.fullmatch(line):
            opened.append((int(start[1]), []))
        elif opened and (summary := _SUMMARY.match(line)):
            # A program that a test started may have been meant to crash, and then has no summary.
            count, lines = opened.pop()
            while opened and count != sum(map(int, summary.groups())):
                count, outer = opened.pop()
                lines = outer + lines
            if not opened:
                yield "\n".join([*lines, line])
        elif opened:
            opened[-1][1].append(line)
    yield from ("\n".join(lines) for _, lines in opened)


def _tests(block: str) -> list[Test]:
    """What a test prints can land between its name and its result, so failures are taken from the closing list."""
    summary = _SUMMARY.match(block.rpartition("\n")[2])
    if not summary:
        return [unfinished("cargo", block)]
    progress, _, details = block.partition("\nfailures:\n")
    failed = re.findall(r"(?m)^    (.+)", details.rpartition("\nfailures:\n")[2]) if int(summary[2]) else []
    printed = re.split(r"(?m)^---- (.+) stdout ----$", details.rpartition("\nfailures:\n")[0])
    messages = dict(zip(printed[1::2], printed[2::2], strict=True))
    tests = [_test(name, "failed", messages.get(name, "")) for name in failed]
    for name, is_ignored in _TEST.findall(progress.partition("\nsuccesses:\n")[0]):
        # trybuild prints lines of the same form about its files.
        if name not in failed and not name.endswith((".rs", "]")):
            tests.append(_test(name, "skipped" if is_ignored else "passed"))
    # `-q` names only the failures.
    counts: dict[Outcome, str] = {"passed": summary[1], "skipped": summary[3]}
    for outcome, count in counts.items():
        tests += unnamed(outcome, int(count) - sum(test.outcome == outcome for test in tests))
    return tests


def _test(name: str, outcome: Outcome, message: str | None = None) -> Test:
    # The line of a doc test changes with every edit above it.
    identity = _LINE_NUMBER.sub("", name)
    return Test(identity, identity.rpartition(" - ")[2].rpartition("::")[2], outcome, message)
