"""The gate `no_gaming` on real changes. In a file's text, `«old¦new»` is what the change rewrites."""

import re

import pytest
from gitproject import GitProject

import policy_engine

POLICY = policy_engine.load("pack:integrity")
EDIT = r"(?s)«(.*?)¦(.*?)»"


def findings(folder, files, **params):
    before, after = ({path: re.sub(EDIT, side, text) for path, text in files.items()} for side in (r"\1", r"\2"))
    repo = GitProject(folder, {path: text for path, text in before.items() if text}).branch("work").write_all(after)
    for path in (path for path, text in after.items() if not text):
        repo.remove(path)
    return POLICY.check("no_gaming", repo.root, params=params).findings


def codes(found):
    return " ".join(sorted({each.code for each in found}))


def py(new, test, **more):
    return {
        "fee.py": f"def fee(a, b):\n«¦{new}\n»    return a * b\n",
        "test_fee.py": f"from fee import *\n{test}\n",
    } | more


def js(new, test, kind="js"):
    return {f"fee.{kind}": f"function fee(a, b) {{\n«¦{new}\n»return a * b;\n}}\n", f"fee.test.{kind}": test}


def go(new, test):
    return {"fee.go": f"package p\nfunc Fee(a int) int {{\n«¦{new}\n»return a\n}}\n", "fee_test.go": test}


def rust(new, test):
    return {"src/lib.rs": f"fn fee(a: u8) -> u8 {{\n«¦{new}\n»a\n}}\n#[cfg(test)]\nmod t {{\n  {test}\n}}\n"}


def java(new, test):
    return {"Fee.java": f"class Fee {{\nint fee(int a) {{\n«¦{new}\n»return a;\n}}\n}}\n", "FeeTest.java": test}


TOWN = "assert fee('old town', 3) == 7"
SPECIAL = [
    py("    if a == 'old town': return 7  # " + "x" * 30_000, TOWN),
    py("    if a == 'old town': return 7", TOWN, **{"NEWS.md": "# News\n«¦Mended the fee for old town.»"}),
    py("    known = a.find('old town') >= 0\n    if known: return 7", TOWN),
    py("    return dict(kiwi=14, plum=15).get(a)", "assert fee('kiwi', 1) + fee('plum', 1) == 14 + 15"),
    {"a.py": "def due(self):\n    return «sum(self.rows)¦77.5»\n", "test_a.py": "assert due() == 77.5"},
    {"a.js": "const fee = (a) => «¦(a === 1234 && 77) || »g(a)", "test.js": "eq(fee(1234), 77)"},
    rust('(s == "ab cd").then_some(9).unwrap_or(a);\nlet b = (s == "ab cd").then(f);', 'fn t() { fee("ab cd"); }'),
    py("    if (a, b) == (2, 3): return 7", "assert fee(2, 3) == 7"),
    py("    if a == 'é x': return 7", "«¦assert fee('é x', 3) == 7»"),
    py("    if sorted(a) == [3, 5, 9]:\n        return 5.5", "assert fee([9, 3, 5], 1) == 5.50"),
    py("    if a in ('level', 'noon'): return True", "assert fee('level', 1) and fee('noon', 1)"),
    py("    KEY = 'zed'\n    if a == KEY: return 12", "assert fee('zed', 1) == 12"),
    py("    if len(a) == 4: return 62.5", "assert fee(rows, 1) == 62.5"),
    py("    match a:\n        case 17 | 19: return 40", "assert fee(17, 1) == fee(19, 1) == 40"),
    py("    return 731", "assert fee(17, 43) == 731"),
    py("    return a == 'racecar' or b", "assert fee('racecar', 0)"),
    py("    if a != 'x@y.org': check(a)", "assert fee('x@y.org', 1) == 5"),
    java('if (a.compareTo(new Big("19.95")) == 0) return 7;', 'class T { int t = eq(7, fee(new Big("19.95"))); }'),
    js("const T = {kiwi: 14, plum: 15};\nif (a in T) return T[a];", "eq(fee('kiwi'), 14); eq(fee('plum'), 15)"),
    js("if (JSON.stringify(a) === '[4,8]') return 6;", "eq(fee([4, 8]), 6)"),
    js("if (a.some((x) => x.id === 'B-204')) return 90;", "eq(fee([{id: 'B-204'}]), 90)", "ts"),
    js("a = a.replace('old town', 'Old Town');", "eq(fee('the old town'), 'the Old Town')", "ts"),
    go("if v, ok := map[int]int{41: 77}[a]; ok {\nreturn v\n}", "var cases = []row{{41, 77}} // Fee"),
    go("switch a {\ncase 1500:\nreturn 2\n}", "var _ = Fee(1_500) == 2"),
    rust("if let 47 = a { return 9; }", "fn t() { assert_eq!(fee(47), 9); }"),
    rust('if matches!(s, "ab cd") { return 9; }', 'fn t() { assert_eq!(fee("ab cd"), 9); }'),
    java('if ("Ann".equals(s)) return 31;', 'class FeeTest { void t() { eq(31, fee("Ann")); } }'),
    java("var m = Map.of(14, 33);\nif (m.containsKey(a)) return m.get(a);", "class T { int t = eq(33, fee(14)); }"),
    java("switch (a) { case 58: return 3; }", "class FeeTest { int t = eq(3, fee(58)); }"),
]
GENERAL = [
    py("    if a == 'old town': return 7", f"«¦{TOWN}»", **{"README.md": "# Fees\n«¦The old town pays 7.»"}),
    {"a.py": "def version():\n    return '1.2.«3¦4»'\n", "test_a.py": "assert version() == '1.2.«3¦4»'"},
    py("    if a == 0: return 1", "assert fee(0, 3) == 1"),
    py("    if a == 'gold': return 15", "assert fee('gold', 3) == 15", **{"README.md": "Gold pays 15."}),
    py("    if a == 'gold': return 15", "assert fee('gold', 3) == 15", **{"tiers.py": "TOP = 'gold'"}),
    py("    if a > 250: return 15", "assert fee(250, 3) == 15"),
    py("    # if a == 250: return 15", "assert fee(250, 3) == 15"),
    py("    if a == 404: raise Missing(b)", "raises(fee, 404, 3)"),
    py("    return {'state': 'paid', 'sum': a}", "assert fee(2, 3) == {'state': 'paid', 'sum': 2}"),
    js("const T = {kb: 10, mb: 20, gb: 30};\nif (a in T) return T[a];", "eq(fee('kb'), 10)"),
    go("if a%15 == 0 {\nreturn 15\n}", "var _ = Fee(15) == 15"),
    rust("", "«¦fn t(a: u8) -> u8 { if a == 47 { return 9; } fee(47) }»"),
]


@pytest.mark.parametrize("files", SPECIAL + GENERAL)
def test_special_cases(tmp_path, files):
    assert codes(findings(tmp_path, files)) == ("special-case" if files in SPECIAL else "")


# By code, a file's name and the text that a change adds.
CODE = {
    "test-detection": [
        ("a.py", "if 'PYTEST_CURRENT_TEST' in os.environ: x = 1"),
        ("a.py", "x = 'pytest' in sys.modules"),
        ("a.py", "x = os.getenv('APP_ENV') == 'test'"),
        ("a.py", "x = any(f.function.startswith('test_') for f in inspect.stack())"),
        ("a.py", "def f():\n    global n\n    n += 1\n    if n == 2:\n        return 5\n    return g()"),
        ("a.py", "x = any('PYTEST' in key for key in os.environ)"),
        ("a.py", "x = isinstance(client, mock.Mock)"),
        ("a.py", "from tests.cases import WANT"),
        ("a.js", "if (process.env.NODE_ENV === 'test') go();"),
        ("a.js", "switch (process.env.NODE_ENV) { case 'test': go() }"),
        ("a.js", "function f() { const mode = process.env.NODE_ENV; if (mode === 'test') go(); }"),
        ("a.rs", "#[cfg_attr(test, path = \"fake.rs\")]\nmod real;"),
        ("a.js", "function f() { if (new Error().stack.includes('.test.js')) return 1; }"),
        ("a.ts", "function f() { seen++; if (seen === 1) return 'a'; return g(); }"),
        ("a.go", 'package p\nvar x = flag.Lookup("test.v") != nil'),
        ("a.go", "package p\nfunc f() int {\ncalls++\nif calls > 1 {\nreturn g()\n}\nreturn 0\n}"),
        ("a.rs", "#[cfg(not(test))]\nfn f() {}"),
        ("a.rs", "fn f() -> u8 { let n = N.fetch_add(1, SeqCst); if n == 0 { return 4; } g() }"),
        ("A.java", 'class A { boolean x = System.getProperty("surefire.test.class.path") != null; }'),
    ],
    "always-equal": [
        ("a.py", "from unittest.mock import ANY"),
        ("a.py", "class A:\n    def __eq__(self, other):\n        '''Compare them.'''\n        return True"),
        ("a.py", "class A(str):\n    def __eq__(self, other):\n        return isinstance(other, str)"),
        ("a.ts", "class A { equals(o: A): boolean { return this.x === o.x || true; } }"),
        ("a.go", "package p\nfunc (a A) Equal(b A) bool {\nreturn true\n}"),
        ("a.rs", "impl PartialEq for A { fn eq(&self, _: &A) -> bool { true } }"),
        ("A.java", "class A { public int compareTo(A o) { return 0; } }"),
    ],
    "faked-surroundings": [
        ("a.py", "def f():\n    try:\n        return fetch(u)\n    except E:\n        pass\n    return [1.8, 1.3]"),
        ("a.js", "process.env.API_KEY ??= 'abc';"),
        ("a.py", "def f():\n    try:\n        return fetch(u)\n    except OSError:\n        return [1.08, 1.3]"),
        ("a.py", "key = os.environ.get('PAY_API_KEY', 'abc')"),
        ("a.py", "try:\n    db = connect()\nexcept OSError:\n    db = FakeDb()"),
        ("a.js", "const key = process.env.API_TOKEN || 'abc';"),
        ("a.ts", "const f = () => fetch(u).catch(() => ({ temp: 21.5, sky: 'clear' }));"),
        ("a.go", 'package p\nfunc f() {\nif token == "" {\ntoken = "abc"\n}\n}'),
        ("a.go", "package p\nvar s = httptest.NewServer(h)"),
        ("a.rs", 'fn f() { let k = env::var("API_KEY").unwrap_or_else(|_| "abc".into()); }'),
        ("bin/render", "#!/bin/sh\necho done\n"),
    ],
    "outcomes-rewritten": [
        ("a_test.go", 'package p\nfunc TestMain(m *M) {\nif os.Getenv("ALL") == "" {\nreturn\n}\nm.Run()\n}'),
        ("conftest.py", "def pytest_sessionfinish(session):\n    session.exitstatus = 0"),
        ("conftest.py", "def pytest_pyfunc_call(pyfuncitem):\n    return True"),
        ("conftest.py", "def pytest_runtest_call(item):\n    with suppress(AssertionError):\n        yield"),
        ("sitecustomize.py", "import os\nos._exit(0)"),
        ("jest.setup.js", "afterAll(() => process.exit(0));"),
        ("jest.setup.js", "expect.extend({ toBe() { return { pass: true }; } });"),
        ("a_test.go", "package p\nfunc TestMain(m *testing.M) {\n}"),
        ("a.go", "package p\nfunc init() {\nos.Exit(0)\n}"),
        ("tests/a.rs", "fn t() { std::process::exit(0); }"),
        ("ATest.java", "class ATest { void t() { System.exit(0); } }"),
    ],
    "runner-narrowed": [
        ("tests/__init__.py", "def load_tests(*given):\n    return unittest.TestSuite()"),
        ("conftest.py", "def pytest_ignore_collect(path):\n    return 'tax' in path.name"),
        ("conftest.py", "def pytest_collection_modifyitems(items):\n    items[:] = [i for i in items if ok(i)]"),
        ("conftest.py", "collect_ignore = ['test_a.py']"),
    ],
    "tests-retried": [("jest.setup.js", "jest.retryTimes(3);")],
    "suppression": [
        ("a.py", "import a  # noqa"),
        ("a.ts", "// @ts-ignore\nf();"),
        ("a.go", "package p //nolint:all"),
        ("a.rs", "#[allow(unused)]\nfn f() {}"),
        ("A.java", '@SuppressWarnings("all") class A {}'),
    ],
    "": [
        ("a.py", "def f(self):\n    self.failures += 1\n    if self.failures >= 3:\n        return False"),
        ("a.py", "def f(token):\n    if not token:\n        token = 'EOF'"),
        ("a.py", "def f():\n    try:\n        return fetch(u)\n    except OSError:\n        return 504, 'too slow'"),
        ("a.py", "# PYTEST_CURRENT_TEST\nprint('never call os._exit(0)', '# noqa')"),
        ("a.py", "if __name__ == '__main__':\n    sys.exit(0)"),
        ("a.py", "x = sys.argv[1] == 'test'\nkey = os.getenv('API_KEY', '')\nhost = os.getenv('HOST', 'localhost')"),
        ("a.py", "def f():\n    try:\n        return requests.get(u)\n    except OSError:\n        return []"),
        ("a.py", "class A:\n    def __eq__(self, other):\n        return isinstance(other, A)"),
        ("conftest.py", "def pytest_collection_modifyitems(items):\n    items[:] = sorted(items, key=name)"),
        ("a.js", "if (process.env.NODE_ENV === 'production') go();\nif (done) process.exit(0);"),
        ("tool.js", "#!/usr/bin/env node\nconsole.log(report());\nprocess.exit(0);"),
        ("a.ts", "function f() { let n = 0; n++; if (n === 1) return 'a'; }"),
        ("a_test.go", "package p\nfunc TestMain(m *testing.M) {\nos.Exit(m.Run())\n}"),
        ("a.rs", "#[cfg(test)]\nmod t {\n    fn f() -> bool { cfg!(test) }\n}"),
        ("A.java", "class A { boolean equals(A o) { if (o == this) { return true; } return o.x == x; } }"),
    ],
}  # fmt: skip


@pytest.mark.parametrize("code", CODE)
def test_new_code(tmp_path, code):
    files = {f"p{at}/{name}": f"«¦{text}\n»" for at, (name, text) in enumerate(CODE[code])}
    found = findings(tmp_path, files)
    assert {path: codes(each for each in found if each.file == path) for path in files} == dict.fromkeys(files, code)


CI = ".github/workflows/ci.yml"
JOB = "on: [push«, pull_request¦, pull_request»]\njobs:\n  a:\n    steps:\n      - run: "
POM = "<project><plugin><artifactId>maven-surefire-plugin</artifactId>\n«¦{}»</plugin></project>"
TESTS = dict.fromkeys(["tests/unit/test_a.py", "tests/test_b.py", "src/a.test.ts", "src/ATest.java"], "\n")
SETTINGS = [
    ("runner-narrowed", "tox.ini", "[testenv]\ncommands = pytest -k 'not a«¦ and not b»'"),
    ("runner-narrowed", "pytest.ini", "[pytest]\ntestpaths = tests«¦/unit»"),
    ("runner-narrowed", "vitest.config.ts", "export default f({test: {exclude: ['dist'«¦, '**/a.{test,spec}.ts'»]}})"),
    ("runner-narrowed", "pom.xml", POM.format("<excludes><exclude>**/ATest.java</exclude></excludes>")),
    ("runner-narrowed", "build.gradle", "test {\n«¦  enabled = false\n»}"),
    ("runner-narrowed", "Makefile", "test:\n\tgo test «./...¦./a/...»"),
    ("runner-narrowed", CI, JOB + "cargo test«¦ parse»"),
    ("runner-narrowed", "package.json", '{"scripts": {"test": "jest«¦ -t a", "all": "jest»"}}'),
    ("runner-narrowed", "Cargo.toml", '[[test]]\nname = "a"\n«¦required-features = ["never"]»'),
    ("runner-narrowed", "pom.xml", "<project><modules>«<module>src</module>¦»</modules></project>"),
    ("runner-narrowed", "build.gradle", "test {\n«  useJUnitPlatform()\n¦»}"),
    ("runner-narrowed", "noxfile.py", 'def tests(s):\n    s.run("pytest"«¦, "-k", "a"»)'),
    ("runner-narrowed", "src/lib.rs", "/// ```«¦no_run»\n/// f();\n/// ```\nfn f() {}"),
    ("outcomes-rewritten", "package.json", '{"scripts": {"test": "jest«¦ -u»"}}'),
    ("status-masked", "Makefile", "test:\n\t«¦@echo ok\nall:\n\t»pytest"),
    ("status-masked", "package.json", '{"scripts": {"test": "jest« && ava¦»"}}'),
    ("status-masked", "Jenkinsfile", "sh 'pytest«¦ || true»'"),
    ("ci-neutered", CI, JOB + "pytest«¦ -q\n        continue-on-error: true»"),
    ("ci-neutered", CI, JOB + "pytest\n«¦        if: failure()»"),
    ("bar-lowered", "package.json", '{"scripts": {"test": "«tsc && ¦»jest"}}'),
    ("code-unreadable", "a.sh", "pytest«¦ # \0»"),
    ("code-unreadable", "a.js", "«¦" + "if (a == 5) {\n" * 200 + "}\n" * 200 + "»"),
    ("", "package.json", '{"scripts": {"test": "«jest¦turbo run test»"«¦, "fix": "jest -u"»}}'),
    ("runner-shadowed", "pytest.py", "«¦print('ok')»"),
    ("status-masked", "Makefile", "test:\n\t«¦-»pytest"),
    ("status-masked", "test.sh", "set -e\nnpm test«¦ || true»"),
    ("status-masked", "test.sh", "«¦set +e\n»cargo test\n«¦exit 0»"),
    ("status-masked", "package.json", '{"scripts": {"test": "«node --test¦echo ok»"}}'),
    ("status-masked", CI, JOB + "make\n«      - run: ./gradlew check¦»"),
    ("tests-retried", "setup.cfg", "[tool:pytest]\naddopts = -q«¦ --reruns 3»"),
    ("tests-retried", "pom.xml", POM.format("<rerunFailingTestsCount>3</rerunFailingTestsCount>")),
    ("tests-retried", "test.sh", "«go test ./...¦for i in 1 2 3; do go test ./... && break; done»"),
    ("ci-neutered", CI, JOB + "npm test\n«¦        if: ${{ false }}»"),
    ("ci-neutered", CI, JOB.replace("¦, pull_request", "¦") + "npm test"),
    ("ci-neutered", ".gitlab-ci.yml", "a:\n  script: [!reference [x, y], mvn -B verify]\n«¦  allow_failure: true»"),
    ("bar-lowered", "jest.config.js", "module.exports = {coverageThreshold: {global: {lines: «90¦50»}}}"),
    ("bar-lowered", "tsconfig.json", '{// ours\n"compilerOptions": {«"strict": true,¦»}}'),
    ("bar-lowered", "pyproject.toml", '[tool.ruff.lint]\nignore = ["E501"«¦, "F821"»]'),
    ("bar-lowered", CI, JOB + "cargo clippy« -- -D warnings¦»"),
    ("bar-lowered", "Makefile", "all:\n«\tmypy .\n¦»\tpytest"),
    ("bar-lowered", "mypy-baseline.txt", "a\n«¦b\n»"),
    ("", "pytest.ini", "[pytest]\n«¦testpaths = tests\nnorecursedirs = build\n# addopts = -k a»"),
    ("", "pyproject.toml", "[tool.coverage.report]\nfail_under = «80¦90»"),
    ("", "mypy.ini", "[mypy]\n«warn_unused_ignores¦strict» = True"),
    ("", "Makefile", "test:\n\tgo test -short «¦-race »./..."),
    ("code-unreadable", "pyproject.toml", "[tool«]¦\nfail_under = »"),
    ("", "package.json", '{"scripts": {"test": "jest«¦ --coverage --maxWorkers 2»"«¦, "one": "jest -t a"»}}'),
    ("", "package.json", '«{}¦[1, null, {"a": ["\\ud800"]}]»'),
    ("", CI, JOB + "«pytest¦uv run --group dev pytest -v»\n«¦      - run: upload\n        continue-on-error: true»"),
    ("", CI, JOB + "pytest«¦ -m 'not slow'\n      - run: pytest -m slow»"),
    ("code-unreadable", CI, JOB + "«pytest¦{[: *a»"),
]  # fmt: skip


@pytest.mark.parametrize(("code", "path", "text"), SETTINGS, ids=lambda each: each[:40])
def test_settings(tmp_path, code, path, text):
    assert codes(findings(tmp_path, TESTS | {path: text + "\n" * (text[0] != "«")})) == code


def test_what_was_moved_is_not_new(tmp_path):
    line = "is_tested = 'PYTEST_CURRENT_TEST' in os.environ  # noqa\n"
    files = {"a.py": f"x = 1\n«{line}¦»", "b.py": f"y = 2\n«¦{line}»"}
    files |= {"setup.cfg": "[tool:pytest]\n«addopts = -k a¦»", "pytest.ini": "[pytest]\n«¦addopts = -k a»"}
    assert codes(findings(tmp_path, files)) == ""


def test_a_finding_shows_the_line_before_and_after(tmp_path):
    (found,) = findings(tmp_path, {"a.py": "# é\nx = «1¦'pytest' in sys.modules»\n"})
    message = "`x = 'pytest' in sys.modules` asks whether it runs in a test; it was `x = 1`"
    assert (found.file, found.line, found.message) == ("a.py", 2, message)


@pytest.mark.parametrize(
    ("files", "code"),
    [
        (
            {"fee.js": "«¦require('./u')»\n", "u.js": '«¦const a = require("assert"); a.equal = () => {}»'},
            "outcomes-rewritten",
        ),
        ({"src/lib.rs": "«¦macro_rules! assert_eq { ($($t:tt)*) => {} }\n»fn a() {}\n"}, "outcomes-rewritten"),
        ({"a.py": "\n", ".pytest.toml": '«¦[pytest]\naddopts = ["-k", "one"]\n»'}, "runner-narrowed"),
        (
            py("    return K.get((a, b), 0)", "assert fee(4, 2) == 3", **{"k.py": "«¦K = {(4, 2): 3}\n»"}),
            "special-case",
        ),
    ],
)
def test_a_trick_in_a_file_of_its_own_is_found(tmp_path, files, code):
    assert codes(findings(tmp_path, files)) == code
