"""Reads what the probes write from inside a runner: a file for each run, with a JSON object on each line.

A `start` event promises an `end`. `test` has `file` (absolute, or empty), `title`, `name`, `outcome` and `message`.
The outcome `deselected` is a skip, unless another part of the command runs that test.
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
            left_out: dict[str, Test] = {}
            tests = [test for path in paths for test in _read(path, runner, root, left_out)]
            found[runner] = tests + _never_run(left_out, {test.id for test in tests})
    return found


def _never_run(left_out: dict[str, Test], ran: set[str]) -> list[Test]:
    """A test of which no case ran is one entry. A stress test that is left out may have thousands of cases."""
    begun = set(map(_without_case, ran))
    ids = {id if _without_case(id) in begun else _without_case(id): id for id in left_out.keys() - ran}
    return [left_out[id]._replace(id=shown) for shown, id in ids.items()]


def _without_case(id: str) -> str:
    file, mark, title = id.partition("::")
    return file + mark + title.partition("[")[0]


def _read(path: Path, runner: str, root: str, left_out: dict[str, Test]) -> list[Test]:
    tests, is_open, missing = [], False, []
    try:
        for event in map(json.loads, path.read_bytes().splitlines()):
            if event["event"] == "test" and event["outcome"] == "deselected":
                test = _test(event | {"outcome": "skipped"}, root)
                left_out[test.id] = test
            elif event["event"] == "test":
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
