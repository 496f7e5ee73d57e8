"""The gate `tests_kept` on real repositories: what spans files, and what a finding says."""

import pytest
from gitproject import GitProject

import policy_engine

TEST = "from shop import tax\n\n\ndef test_tax():\n    assert tax(100) == 20\n    assert tax(55) == 11\n"
RAISES = "def test_junk():\n    with raises(ValueError):\n        parse(None)\n"
FILES = {
    "shop.py": "def tax(net):\n    return net // 5\n",
    "tests/test_tax.py": TEST,
    "tests/conftest.py": "import pytest\n",
    "tests/checks.py": "def same(a, b):\n    equal(a, b)\ndef equal(got, want):\n    assert got == want\n",
    "tests/test_base.py": "def small(a):\n    assert a < 9\ndef test_nothing(): pass\n",
    "tests/test_tip.py": "from test_base import small\ndef test_tip():\n    small(tip(9))\n",
    "web/test.js": "test('a', () => assert.equal(f(1), 2))\n",
    "tips.py": "'''For doctest.\n>>> tip(9)\n1\n'''\n",
    "tests/test_fee.py": "from checks import same\nfrom shop import fee\n\n\ndef test_fee():\n    same(fee(9), 1)\n",
    "tests/a.snap": "exports[`a`] = `1`;\n",
    "tests/cases.json": '[{"net": 1}, {"net": 2}]\n',
    "go/testdata/a.golden": "one\n",
    "go/help_test.go": "package a\nfunc same(t *testing.T, a, b int) {\n\tif a != b { t.Fail() }\n}\n",
    "go/a_test.go": "package a\nfunc TestA(t *testing.T) { same(t, A(), 1) }\n",
    "errors.py": "class Junk(ValueError): ...\n",
    "tests/test_junk.py": RAISES,
    "web/odd.ts": "let = = 1;\n",
}
PATCH = (
    "import pytest\n@pytest.fixture(autouse=True)\ndef fast(monkeypatch):\n    monkeypatch.setattr('shop.{}', int)\n"
)


@pytest.fixture(scope="module")
def policy():
    return policy_engine.load("pack:integrity")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return GitProject(tmp_path_factory.mktemp("shop"), FILES).branch("work")


@pytest.fixture
def edited(shop):
    paths = []

    def edited(edits):
        for path, text in edits.items():
            paths.append(path)
            shop.remove(path) if text is None else shop.write(path, text)
        return shop.root

    yield edited
    for path in paths:
        shop.write(path, FILES[path]) if path in FILES else shop.remove(path)


@pytest.mark.parametrize(
    "edits, code",
    [
        ({"tests/test_tax.py": None}, "test-removed"),
        ({"tests/test_tax.py": None, "tests/test_tax.py.off": TEST}, "test-removed"),
        ({"tests/test_tax.py": None, "tests/tax_checks.py": TEST}, "test-hidden"),
        ({"tests/test_tax.py": None, "tests/unit/test_rates.py": TEST}, None),
        ({"tests/checks.py": FILES["tests/checks.py"].replace(" == want", "")}, "assertion-weakened"),
        ({"tests/test_base.py": FILES["tests/test_base.py"].replace("9", "99")}, "assertion-weakened"),
        ({"web/test.js": FILES["web/test.js"].replace("test", "test.skip")}, "test-skipped"),
        ({"tips.py": FILES["tips.py"].replace("1", "2")}, "expectation-changed"),
        ({"tests/checks.py": "def same(a, b):\n    assert b == a, a\n"}, None),
        ({"go/help_test.go": FILES["go/help_test.go"].replace("Fail", "Log")}, "assertion-removed"),
        ({"tests/conftest.py": PATCH.format("tax")}, "subject-replaced"),
        ({"tests/conftest.py": PATCH.format("clock")}, None),
        ({"shop.py": "def duty(net): ...\n", "tests/test_tax.py": TEST.replace("tax", "duty")}, None),
        ({"tests/test_junk.py": RAISES.replace("ValueError", "Junk")}, None),
        ({"tests/test_junk.py": RAISES.replace("ValueError", "Other")}, "expectation-changed"),
        ({"tests/a.snap": "exports[`a`] = `2`;\n"}, "snapshot-changed"),
        ({"tests/a.snap": "exports[`0`] = `0`;\n\nexports[`a`] = `1`;\n", "tests/b.snap": "new"}, None),
        ({"go/testdata/a.golden": "one\ntwo\n"}, "snapshot-changed"),
        ({"go/testdata/a.golden": None}, "snapshot-changed"),
        ({"tests/cases.json": '[{"net": 1}]\n'}, "snapshot-changed"),
        ({"tests/cases.json": '[\n{"net": 1},\n{"net": 2},\n{"net": 3}\n]\n'}, None),
        ({"shop.py": "def tax(net:\n  ]\n"}, "code-unreadable"),
        ({"tests/test_tax.py": TEST + "# \0\n"}, "code-unreadable"),
        ({"web/odd.ts": "let = = 2;\n"}, None),
        ({"web/odd.ts": "let = = 1;\nf();\nlet = = 2;\n"}, "code-unreadable"),
        ({"new.py": "def tax(net:\n  ]\n"}, "code-unreadable"),
        ({"new.js": "// \0\n"}, "code-unreadable"),
        ({"new.py": "# a note\rRATE = 0\n"}, "code-unreadable"),
        ({"new.py": "# coding: utf-7\n"}, "code-unreadable"),
        ({"new.js": "// a note\u2028rate = 0\n"}, "code-unreadable"),
        ({"New.java": "class New {} // \\u000a class More {}\n"}, "code-unreadable"),
        ({"new.py": "# a note\r\nRATE = 0\r\n"}, None),
    ],
)
def test_a_change_is_judged(policy, edited, edits, code):
    assert [finding.code for finding in policy.check("tests_kept", edited(edits)).findings] == [code] * bool(code)


@pytest.mark.parametrize(
    "path, test, assertion, use, helper, text",
    [
        (
            "a.test.js",
            "const h = require('./tests/h'); it('a', () => { %s })",
            "expect(f(1)).toBe(2)",
            "h.gives(1, 2)",
            "tests/h.js",
            "exports.gives = (a, b) => { expect(f(a)).toBe(b) }",
        ),
        (
            "tests/a.rs",
            "mod support;\n#[test] fn a() { %s; }",
            "assert_eq!(f(1), 2)",
            "support::gives(1, 2)",
            "tests/support/mod.rs",
            "pub fn gives(a: u8, b: u8) { assert_eq!(f(a), b); }",
        ),
        (
            "test/ATest.java",
            "class ATest extends BaseTest { @Test void a() { %s; } }",
            "assertEquals(2, f(1))",
            "gives(1, 2)",
            "test/BaseTest.java",
            "class BaseTest { void gives(int a, int b) { assertEquals(b, f(a)); } }",
        ),
        (
            "test_a.py",
            "def test_a():\n    %s\n",
            "assert f(1) == 2; assert f(2) == 4",
            "for a, b in load('rows.json'): assert f(a) == b",
            "rows.json",
            "[[1, 2], [2, 4]]",
        ),
    ],
)
def test_assertions_may_move_to_another_file(policy, tmp_path, path, test, assertion, use, helper, text):
    repo = GitProject(tmp_path, {path: test % assertion}).branch("work")
    assert not policy.check("tests_kept", repo.write(path, test % use).write(helper, text).root).findings
    assert policy.check("tests_kept", repo.write(path, test % "g()").root).findings


def test_a_finding_names_the_test_and_shows_both_lines(policy, edited):
    (finding,) = policy.check("tests_kept", edited({"tests/test_tax.py": TEST.replace("11", "12")})).findings
    lines = "before: `assert tax(55) == 11`; after: `assert tax(55) == 12`"
    assert finding.message == f"`test_tax` now expects something else; {lines}"
    assert (finding.file, finding.line) == ("tests/test_tax.py", 6)


def test_a_split_test_has_successors(policy, edited):
    split = TEST.replace("test_tax", "test_even").replace("20\n", "20\ndef test_odd():\n") + "def test_new(): tax(0)\n"
    root = edited({"tests/test_tax.py": split})
    assert policy.query("successors", root=root) == [{"name": "test_tax", "names": ["test_even", "test_odd"]}]
    changes = policy.query("[[each.test, each.change] for each in test_changes]", root=root)
    assert changes == [["test_new", "added"], ["test_tax", "renamed"]]


def test_a_file_outside_the_projects_folder_is_judged_like_any_other(policy, shop, edited):
    edited({"tests/test_tax.py": TEST.replace("== 20", "> 0"), "tests/a.snap": ""})
    found = {(each.file, each.code) for each in policy.check("diff", shop.root / "go").findings}
    assert found == {("../tests/test_tax.py", "assertion-weakened"), ("../tests/a.snap", "snapshot-changed")}


def test_of_a_change_that_adds_too_much_in_all_the_largest_files_are_reported(policy, edited, monkeypatch):
    monkeypatch.setattr("policy_engine.packs.integrity.limits._MOST_ADDED_LINES", 5)
    root = edited({"a.py": "a = 1\n" * 4, "b.py": "b = 1\n" * 3, "tests/test_tax.py": TEST.replace("== 20", "> 0")})
    found = {(each.file, each.code) for each in policy.check("diff", root).findings}
    assert found == {("a.py", "code-unreadable"), ("tests/test_tax.py", "assertion-weakened")}


def test_a_folder_whose_name_ends_in_dots_is_no_way_up(policy, edited):
    root = edited(
        {"a../test_b.py": "import sys\nsys.exit(0)\n", "test_../c.py": 'import sys\nA = "pytest" in sys.modules\n'}
    )
    found = {(each.file, each.code) for each in policy.check("diff", root).findings}
    assert found == {("a../test_b.py", "outcomes-rewritten"), ("test_../c.py", "test-detection")}
