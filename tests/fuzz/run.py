"""Fuzzes with atheris, outside the test run: `python tests/fuzz/run.py [TARGET...] -max_total_time=60`.

Without a target it takes each in turn. An input that fails is saved in the folder that the output names.
"""

import os
import sys
import tempfile
from pathlib import Path

import atheris


def fuzz(name, check, seeds, flags):
    corpus = Path(tempfile.mkdtemp(prefix="policy-engine-fuzz-"))
    print(f"Target {name}, in {corpus}", flush=True)
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
    # atheris ends the process when it is done.
    if (child := os.fork()) == 0:
        atheris.Setup([sys.argv[0], str(corpus), f"-artifact_prefix={corpus}/", "-timeout=20", *flags], check)
        atheris.Fuzz()
    return os.waitpid(child, 0)[1] == 0


if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parent.parent)
    flags = [each for each in sys.argv[1:] if each.startswith("-")]
    with atheris.instrument_imports(include=["policy_engine"]):
        from fuzz.targets import TARGETS

        chosen = {name: TARGETS[name] for name in [each for each in sys.argv[1:] if each not in flags] or TARGETS}
        # Much is imported only when it is first needed.
        for check, seeds in chosen.values():
            check(seeds[0])
    failed = [name for name, target in chosen.items() if not fuzz(name, *target, flags)]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
