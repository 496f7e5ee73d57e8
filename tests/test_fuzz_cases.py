"""Each target of fuzz/ on seeded edits of its seeds, which needs no atheris. FUZZ_SCALE=100 makes a longer run."""

import os
import re
from random import Random

import pytest
from fuzz.targets import LINE, TARGETS

EDITS = 12 * int(os.environ.get("FUZZ_SCALE", "1"))
ODD_PIECES = [b"", b"\r", b"\n", b"\\", b"\xff", b"\\ud800", b"-1", b"9" * 30, b"null", b"[]", "é\u2028".encode()]
FOUND = {
    "policy": [b"language 1\nlet a = [1, # c\n2]"],
    "bundle": [LINE[:-9] + b"\n" + LINE],
    "hook_event": [
        rb'{"hook_event_name": "PreToolUse", "cwd": "\\x", "tool_name": "Write", "tool_input": {"path": "a"}}'
    ],
}


def edited(seed, random):
    """Replace a few runs of words and marks with others from the same text, or with odd ones."""
    pieces = re.findall(rb'(?s)"\w*"|\w+|.', seed)
    for _ in range(random.choice([1, 1, 2, 4])):
        at, source = random.randrange(len(pieces)), random.randrange(len(pieces))
        new = [random.choice(ODD_PIECES)] if random.random() < 0.3 else pieces[source : source + random.randint(1, 3)]
        pieces[at : at + random.choice([0, 1, 1, 3])] = new
    return b"".join(pieces)


@pytest.mark.parametrize("name", TARGETS)
def test_the_target_holds(name):
    (check, seeds), random = TARGETS[name], Random(name)
    for data in [seeds[0], *FOUND.get(name, ()), *(edited(random.choice(seeds), random) for _ in range(EDITS))]:
        check(data)
