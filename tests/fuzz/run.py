"""Fuzzes one target with atheris, outside the test run: `python tests/fuzz/run.py TARGET -max_total_time=180`."""

import base64
import json
import re
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["policy_engine"]):
    import policy_engine.integrations.shell_writes
    import policy_engine.readers.markdown_format
    from targets import LINE, TARGETS

    import policy_engine.compiler.pipeline
    import policy_engine.syntax.yaml_form  # noqa: F401

REPOSITORY = Path(__file__).parent.parent.parent
COMMANDS = ["cd a && rm -f b > c 2>&1 | tee d", "sh -c 'sed -i s/a/b/ e' <<EOF\nx\nEOF", "*** Add File: a/../b\n"]


def seeds(target):
    manual = "".join(page.read_text() for page in REPOSITORY.glob("docs/**/*.md"))
    examples = re.findall(r"(?ms)^```(\S*)\n(.*?)^```$", manual)
    tools = [
        {"tool_name": tool, "tool_input": {"command": each, "file_path": "a"}}
        for tool in ("Bash", "apply_patch")
        for each in COMMANDS
    ]
    return {
        "policy": [
            ("language 1\n" * (kind != "policy") + text).encode()
            for kind, text in examples
            if kind in ("policy", "prefer")
        ],
        "yaml_policy": [text.encode() for kind, text in examples if kind == "policy-yaml"],
        "markdown": [b"---\na: [1, {b: &c d}]\n---\n# A\n| a | b |\n|-|-|\n| 1 \\| | 2 |\n\nB\n==\n> ```\n- # c"],
        "glob": [b"src/**/*.p?|src/a/b.py", b"**a*b*/|./x/../ab/c"],
        "ledger": [
            LINE,
            base64.b64decode(json.loads(LINE)["payload"]),
            (REPOSITORY / "fixtures/stored-format-1/ledger.jsonl").read_bytes(),
        ],
        "hook_event": [json.dumps({"hook_event_name": "PreToolUse", "cwd": "."} | each).encode() for each in tools],
    }[target]


if __name__ == "__main__":
    _, name, *flags = sys.argv
    corpus = Path(tempfile.mkdtemp(prefix="policy-engine-fuzz-"))
    for number, seed in enumerate(seeds(name)):
        (corpus / str(number)).write_bytes(seed)
    atheris.Setup([sys.argv[0], str(corpus), f"-artifact_prefix={corpus}/", "-timeout=20", *flags], TARGETS[name])
    atheris.Fuzz()
