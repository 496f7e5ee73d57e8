"""Projects that cost far more to read than their size suggests. costly.py runs them."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing

FOR_EVER = "WITH RECURSIVE r(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM r) SELECT x AS rowid, x FROM r"
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
WIDE_TABLE = "".join(f"|{n}" for n in range(60)) + "\n" + "|-" * 60 + "\n" + "a\n" * 1000 + "\n"
# A reader and a file's name, then its text: the start, what is repeated with a new number for `@`, and the end.
REPEATED = {
    "wide yaml": ("file", "a.yaml", "[", "{a},", "]"),
    "yaml aliases": ("file", "a.yaml", LAUGHS, "", ""),
    "yaml documents": ("documents", "a.yaml", "", "--- a\n", ""),
    "yaml directives": ("file", "a.yaml", "", "%TAG !@! a\n", "--- a"),
    "deep and wide toml": ("file", "a.toml", "a = " + "[" * 120, "1,", "]" * 120),
    "dotted toml": ("file", "a.toml", "", "a@" + ".a" * 120 + "=1\n", ""),
    "wide xml": ("file", "a.xml", "<a>", "<a/>", "</a>"),
    "deep and wide nginx": ("file", "a.nginx", "a{" * 60, "a;", "}" * 60),
    "dockerfile": ("file", "Dockerfile", "", "RUN\n", ""),
    "ini": ("file", "a.ini", "", "[@]\n", ""),
    "dotenv": ("file", "a.env", "", "#\n", ""),
    "properties": ("file", "a.properties", "", "\n", ""),
    "csv": ("file", "a.csv", "a\n", "1\n", ""),
    "headings": ("file", "a.md", "", "#\n", ""),
    "deep lists": ("file", "a.md", "", "- " * 60 + "a\n\n", ""),
    "lazy quotation": ("file", "a.md", ">" * 120 + "a\n", "a\n", ""),
    "broken quotations": ("file", "a.md", "", ">```\na\n", ""),
    "endless title": ("file", "a.md", "[a]: b '", "a\n", ""),
    "short rows": ("file", "a.md", "", WIDE_TABLE, ""),
    "deep and wide hcl": ("file", "a.tf", "a = " + "[1," * 120, "1,", "]" * 120),
    "unclosed hcl": ("file", "a.tf", "a = ", '"${', ""),
    "spaces in hcl": ("file", "a.tf", "a =", " ", "1"),
    "nested suites": ("junit", "a", '<testsuite skipped="0">' * 120, '<testcase name=""/>', "</testsuite>" * 120),
    "go blocks": ("coverage", "a", "mode: set\n", "@.go:1.1,999999.2 1 1\n", ""),
    "deep sources": ("coverage", "a", "SF:", "a/", "a\nDA:1,1\nend_of_record"),
    "sarif results": (
        "sarif",
        "a",
        '{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "a"}}, "results": [',
        "{},",
        "{}]}]}",
    ),
}
# The statements that make a table `t`, which has as many rows as `n` has.
DATABASES = {
    "endless table": f"CREATE VIEW v AS {FOR_EVER}; CREATE VIRTUAL TABLE t USING fts5(x, content=v)",
    "silent table": f"CREATE VIEW v AS {FOR_EVER} WHERE x < 0; CREATE VIRTUAL TABLE t USING fts5(x, content=v)",
    "huge cell": "CREATE TABLE t AS SELECT * FROM n; ALTER TABLE t ADD y AS (zeroblob(999999999))",
    "generated cells": "CREATE TABLE t AS SELECT * FROM n; ALTER TABLE t ADD y AS (zeroblob(99999))",
    "default cells": f"CREATE TABLE t AS SELECT * FROM n; ALTER TABLE t ADD y DEFAULT '{'a' * 90_000}'",
}


def cases(size):
    """Give for each name a `from`, and what makes its files in a folder. A large file has `size` bytes."""
    many, found = size // 40, {}
    for name, (reader, file, start, unit, end) in REPEATED.items():
        # HCL has a limit on its size, and this is about what comes before that.
        times = min(size, 2_000_000 if file == "a.tf" else size) // max(len(unit) + 4 * ("@" in unit), 1)
        found[name] = f'{reader}("{file}")', repeating(file, start, unit, times, end)
    found |= {name: ('sqlite("a", "t")', database(script, many)) for name, script in DATABASES.items()}

    ordinary = repeating("a.yaml", "", "- name: an ordinary file @\n", many // 10, "")
    folders = f"<coverage><sources>{'<source>a</source>' * many}</sources><packages>"
    message = {"text": "{0}" * many, "arguments": ["a" * 10 * many]}
    bases = {f"b{n}": {"uri": "a", "uriBaseId": f"b{n + 1}"} for n in range(many // 10)}
    placed = {"locations": [{"physicalLocation": {"artifactLocation": {"uri": "a", "uriBaseId": "b0"}}}]}
    others = {
        "one file again": (f'[files(["a.yaml", "{{n}}"]) for n in range({many})]', ordinary),
        "one file by many names": ('files("*.yaml")', together(ordinary, links("a.yaml", many // 50))),
        "one folder again": (f'files(["*{{n}}.x" for n in range({many // 10})])', links("a", many // 10)),
        "git again": (f'[git_ignored(["{{n}}"]) for n in range({many})]', repository),
        "a revision again": (f'[files(["a", "{{n}}"], rev="main") for n in range({many})]', repository),
        "is_ignored": (f'[is_ignored("{{n}}") for n in range({many})]', repository),
        "source folders": (
            'coverage("a")',
            repeating("a", folders, '<class filename="a"/>', many, "</packages></coverage>"),
        ),
        "unlisted tests": ('junit("*")', copies('<testsuite tests="99999" skipped="99999"/>', 1 + many // 100)),
        "filled message": ('sarif("a")', log(results=[{"message": message}])),
        "chain of bases": ('sarif("a")', log(results=[placed] * (many // 10), originalUriBaseIds=bases)),
        "owners": (
            f'codeowners("main", ["a{{n}}" for n in range({many // 10})], "github")',
            together(repeating("CODEOWNERS", "", "*a*@? \\x40a\n", many // 10, ""), repository),
        ),
    }
    return found | others


def repeating(file, start, unit, times, end):
    def make(root):
        middle = "".join(unit.replace("@", f"{n:x}") for n in range(times)) if "@" in unit else unit * times
        (root / file).write_text(start + middle.replace("\\x40", "@") + end)

    return make


def copies(text, times):
    return lambda root: [(root / str(n)).write_text(text) for n in range(times)]


def links(target, times):
    return lambda root: [os.symlink(target, root / f"{n}.yaml") for n in range(times)]


def together(*makers):
    return lambda root: [make(root) for make in makers]


def log(**run):
    value = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "a"}}} | run]}
    return lambda root: (root / "a").write_text(json.dumps(value))


def database(script, rows):
    def make(root):
        with closing(sqlite3.connect(root / "a")) as made:
            made.executescript(f"CREATE TABLE n AS SELECT x FROM ({FOR_EVER} LIMIT {rows}); {script}")

    return make


def repository(root):
    (root / "a").write_text("a")
    script = "git init -qb main && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a"
    subprocess.run(script, shell=True, cwd=root, check=True)
