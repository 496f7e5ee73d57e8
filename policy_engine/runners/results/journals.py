"""Reads what the probes write from inside a runner: a file for each run, with a JSON object on each line.

A `start` event promises an `end`. `test` has `file` (absolute, or empty), `title`, `name`, `outcome` and `message`.
`end` has `missing`, the tests that were collected and did not finish. An empty file says only that the runner started.
"""

import json
import os
from pathlib import Path

from .family import Found, Run, unfinished
from .outcomes import Test

VARIABLE = "POLICY_ENGINE_JOURNALS"
PROBES = Path(__file__).absolute().with_name("probes")


def read_journals(run: Run, *runners: str) -> Found:
    found: Found = {}
    root = os.path.realpath(run.root)
    for runner in runners:
        if paths := sorted(Path(run.scratch).glob(f"{runner}-*.jsonl")):
            found[runner] = [test for path in paths for test in _read(path, runner, root)]
    return found


def _read(path: Path, runner: str, root: str) -> list[Test]:
    tests, is_open, missing = [], False, []
    try:
        for event in map(json.loads, path.read_bytes().splitlines()):
            if event["event"] == "test":
                tests.append(_test(event, root))
            else:
                is_open, missing = event["event"] == "start", event.get("missing", [])
        if is_open or missing:
            tests.append(unfinished(runner, "\n".join(missing)))
    except (ValueError, LookupError, TypeError):
        tests.append(unfinished(runner, "its results are cut short or damaged"))
    return tests


def _test(event: dict[str, str], root: str) -> Test:
    file = event["file"] and os.path.relpath(event["file"], root)
    identity = "::".join(filter(None, (file, event["title"])))
    name, message = str(event["name"] or identity), str(event.get("message") or "")
    if event["outcome"] == "passed":
        return Test(identity, name, "passed")
    return Test(identity, name, "skipped") if event["outcome"] == "skipped" else Test(identity, name, "failed", message)
