"""Holds `diff` to the engine on generated pairs, and goes on from where its tally stands.

Run it as `python bench/soundness.py TALLY.json PAIRS`. It prints each pair that is judged wrongly.
"""

import difflib
import json
import sys
from collections import Counter
from pathlib import Path

sys.path.extend(str(Path(__file__).parents[1] / folder) for folder in (".", "authoring"))

from generated_pairs import unsound


def main(tally, pairs):
    seen = Counter(json.loads(tally.read_text()) if tally.exists() else {"unsound": 0})
    while seen["pairs"] < pairs:
        for seed, old, new in unsound([seen["families"]], size=10, calls=30, seen=seen):
            seen["unsound"] += 1
            lines = difflib.unified_diff(old.split("\n"), new.split("\n"), n=60, lineterm="")
            print(f"seed {seed}", *lines, sep="\n", flush=True)
        seen["families"] += 1
        tally.write_text(json.dumps(seen))
    return int(seen["unsound"] > 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), int(sys.argv[2])))
