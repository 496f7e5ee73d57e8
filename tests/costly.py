"""Policies whose work is far more than their loops count, each checked in a process of 1 GiB and 10 seconds.

Run it with a number of rounds, and any names of cases, to see what each one costs. COSTLY_SIZE scales the inputs.
"""

import gc
import json
import os
import resource
import sys
import tempfile
import traceback
from functools import partial
from importlib import import_module
from pathlib import Path
from random import Random

import costly_files

import policy_engine
from policy_engine.model import limits

GIB = 1 << 30
HEAD = """language 1
type Row { id: str, size: int = 1, at: time? }
type Kind { kind: "a", sizes: list[str] }
artifact text: str from caller()
artifact twin: str from caller()
artifact noise: str from caller()
artifact digits: str from caller()
artifact words: list[str] from caller()
artifact numbers: list[int] from caller()
artifact flags: list[bool] from caller()
artifact rows: list[Row] from caller()
artifact table: map[int] from caller()
artifact large: int from caller()
artifact loose: any from caller()
artifact element: any from caller()
let pick(value: any, n: int): any = value
lineage chain over link in [{id: n, after: n - 1 if n > 0 else null} for n in range(1000)] {
  id link.id
  parents link.after
}
"""
# Each is computed once a round. `<x>` is the input `x`, in a form that the optimiser cannot lift out of the loop.
IN_A_LOOP = {
    "nothing": "n",
    "long body": " + ".join(["(" + " + ".join(["n"] * 20) + ")"] * 20),
    "records": "[{a: n, b: [n, m]} for m in range(200)]",
    "range": "sum(range(1000000 + n))",
    "large range": "range(<large>, large + 1000)",
    "large product": "<large> * large",
    "large quotient": "(<large> * large) // (large + n)",
    "large in text": '"{<large>}"',
    "text +": '<text> + "a"',
    "text ==": "<text> == twin",
    "text <": "<text> < twin",
    "text in": '"b" in <text>',
    "text in list": "<text> in [twin]",
    "text as key": "<text> in table",
    "text slice": "text[n:]",
    "interpolation": '"{text}{n}"',
    "numerals <": "<digits> < digits",
    "list +": "<numbers> + [n]",
    "list ==": "<numbers> == numbers",
    "list in": "-1 in (numbers if n % 2 == 0 else [n] + numbers)",
    "list slice": "numbers[n:]",
    "map ==": "<table> == table",
    "map copied": "{**<table>, n: n}",
    "map entries": "any(true for key, value in <table>)",
    "records ==": "<rows> == rows",
    "untyped +": "<loose>.sizes + loose.sizes",
    "untyped ==": "<loose> == loose",
    "untyped in": '"a" in <loose>.table',
    "untyped is": "<loose>.sizes is list[int]",
    "untyped slice": "loose.sizes[n:]",
    "any": "any(<flags>)",
    "count": "count(<flags>)",
    "sum": "sum(<numbers>)",
    "min": "min(<numbers>)",
    "max": "max(<words>)",
    "sorted": 'sorted(<rows>, by="id")',
    "unique": "unique(<words>)",
    "unique records": "unique(<rows>)",
    "keys": "keys(<table>)",
    "values": "values(<table>)",
    "omit": "omit(<table>, words)",
    "index_of": 'index_of(<words>, "x")',
    "lower": "lower(<text>)",
    "trim": "trim(<text>)",
    "split": 'split(<text>, "a")',
    "join": "join(<words>, text)",
    "replace": 'replace(<text>, "a", text)',
    "starts_with": "starts_with(<text>, twin)",
    "ends_with": "ends_with(<text>, twin)",
    "shell_words": "shell_words(<text>)",
    "command_sha256": "command_sha256(<text>)",
    "matches": 'matches(<text>, "[bc]$")',
    "new patterns": 'matches("a", "\\\\pL{{40}}{n}")',
    "find_all": 'find_all(<text>, ".")',
    "find_all to the end": 'find_all(<text>, "[ab]*c|a")',
    "too many states": 'matches(<noise>, "a[ab]{{999}}c")',
    "code_parses": 'code_parses(<text>, "a.py")',
    "nested code": 'code_matches(replace(<digits>, ".", "+"), "a.py", "$A + $B")',
    "ambiguous code": 'code_parses(replace(<text>[:99999], "aa", "a<"), "a.java")',
    "glob": 'glob(<text>, "**a**b")',
    "globs": 'glob("a{n}", words)',
    "new globs": 'glob("a", "*{n}")',
    "matching": "matching(<words>, words)",
    "not_matching": "not_matching(<words>, words)",
    "parse_number": 'parse_number("0." + <text>[:0] + replace(digits, ".", ""))',
    "compare_versions": "compare_versions(<digits>, digits)",
    "sha256": "sha256(<text>)",
    "canonical_json": "canonical_json(<rows>)",
    "parse_json": "parse_json(<text>, default=1)",
    "exists": 'exists("a{n}/b/c/d")',
    "ancestors": "ancestors(chain, 999 - n % 2)",
    "descendants": "descendants(chain, n % 2)",
    "shortest_path": "shortest_path(chain, n % 2, 999)",
    "shortest_paths": "shortest_paths(chain, n % 2)",
    "xml_find": 'xml_find(<element>, "//b")',
}
# Each is applied to its own result, 40 times over.
DOUBLED = {
    "integer": ("3", "X * X"),
    "untyped integer": ("pick(3, 0)", "pick(X * X, 0)"),
    "text": ('"ab"', "X + X"),
    "wide text": ('"a🙂"', '"{X}{X}"'),
    "untyped text": ('pick("ab", 0)', "X + X"),
    "list": ("[1]", "X + X"),
    "escapes": ("'\"'", "canonical_json(X)"),
}
# Each is given `shared`, which is 40 lists or mappings in memory, and a million million when it is walked.
OF_SHARED = {
    "serialised": 'require canonical_json(shared) != ""',
    "compared": "require shared == pick(shared, 1)",
    "hashed": "require len(unique([shared])) > 0",
    "sought": "require shared in [pick(shared, 1)]",
    "in a message": 'check false else "{shared}"',
    "as an input": "require copied != null",
}
OTHERS = {
    "long messages": 'for n in numbers { check n < 0 else "{text}" }',
    "malformed again": "for n in numbers { for m in numbers { if pick(loose, m) is Kind { check true } } }",
}


def shared(levels=40):
    return "let s0: any = 1\n" + "".join(f"let s{n + 1}: any = [s{n}, {{a: s{n}}}]\n" for n in range(levels))


def policies(rounds):
    for name, expression in IN_A_LOOP.items():
        for each in inputs(0):
            expression = expression.replace(f"<{each}>", f"({each} if n >= 0 else {each})")
        yield name, "", f"require len([{expression} for n in range({rounds})]) > 0"
    for name, (start, step) in DOUBLED.items():
        values = "".join(f"let v{n + 1} = {step.replace('X', f'v{n}')}\n" for n in range(40))
        yield f"doubled {name}", f"let v0 = {start}\n{values}", "require len([v40]) > 0"
    more = "let shared = s40\nartifact copied: any from shared\n"
    yield from ((f"shared {name}", shared() + more, body) for name, body in OF_SHARED.items())
    yield from ((name, "", body) for name, body in OTHERS.items())


def inputs(size):
    numbers, table = list(range(size)), {f"k{n}": n for n in range(size)}
    return {
        "text": "a" * (30 * size),
        "twin": "a" * (30 * size),
        "noise": format(Random(1).getrandbits(30 * size), "b").translate({48: "a", 49: "b"}),
        "digits": "1." * size + "1",
        "words": list(table),
        "numbers": numbers,
        "flags": [False] * size,
        "rows": [{"id": key, "at": "2026-01-01"} for key in table],
        "table": table,
        "large": 10**2100,
        "loose": {"kind": "a", "sizes": numbers, "table": table},
        "element": {"tag": "a", "children": [{"tag": "c", "children": []} for _ in numbers]},
    }


def cap(beyond_mapped=False):
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() if beyond_mapped else 0
    resource.setrlimit(resource.RLIMIT_AS, (mapped + GIB, mapped + GIB))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def judge(name, head, body, root, given=None, make=lambda root: None):
    make(root)
    cap()
    verdict = policy_engine.loads(f"{head}rule r {{ {body} }}\ngate g {{ r }}\n").check(root=root, inputs=given)
    verdict.render("json")
    usage = resource.getrusage(resource.RUSAGE_SELF)
    said = max((each.message[-100:] for each in verdict.findings), key=lambda end: "the limit" in end, default="")
    print(json.dumps([name, verdict.open, said, round(usage.ru_utime + usage.ru_stime, 1), usage.ru_maxrss // 1024]))


def main(rounds, *names):
    size = int(os.environ.get("COSTLY_SIZE", "100000"))
    limits.OVERTIME_SECONDS *= min(1, size / 100_000) ** 1.5
    given = inputs(size)
    cases = [partial(judge, name, HEAD + more, body, given=given) for name, more, body in policies(rounds)]
    for name, (source, make) in costly_files.cases(20 * size).items():
        cases.append(partial(judge, name, f"language 1\nartifact a: any from {source}\n", "check a == null", make=make))
    # What many cases need is loaded once, before the forks.
    for module in ("markdown", "hcl", "yaml", "xml.values", "toml.parsing"):
        import_module(f"policy_engine.formats.{module}")
    warming = f"{HEAD}rule r {{ for row in rows[:1] {{ check matches(row.id, 'b') }} }}\ngate g {{ r }}"
    policy_engine.loads(warming).check(inputs=given).render("json")
    gc.freeze()
    for case in cases:
        if case.args[0] in names or not names:
            with tempfile.TemporaryDirectory() as root:
                if (child := os.fork()) == 0:
                    try:
                        case(Path(root))
                        sys.stdout.flush()
                        os._exit(0)
                    except BaseException:
                        traceback.print_exc()
                        os._exit(1)
                if os.waitpid(child, 0)[1]:
                    print(json.dumps([case.args[0], None, "it was killed, or crashed", None, None]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
