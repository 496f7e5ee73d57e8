"""Small sound inputs for the targets to start from, where the fixtures and the manual have none."""

SETTINGS = '; why\ntop = 1\n[a]\nb = "c" ; d\ne: f\\\n  g\nh\n[i j]\nk=\\u00e9\n'
FORMATS = {
    "json": '{"a": [1, -2.5e3, null], "b\\u00e9": {"c": "\\ud83d\\ude42"}}',
    "jsonc": '// a\n{"b": [1, /* c */ "//",],}',
    "jsonl": '{"a": 1}\n\n[2]\n',
    "yaml": "a: &x [1, {b: !Ref c}, ?d, ::1]\n<<: {e: 0x1F}\nf: *x\ng: |\n \th\n---\nkind: List\nitems: [{}]\n",
    "toml": 'a.\'b\' = [1, {c = 2026-01-01T00:00:00Z}] # d\n[[e]]\nf = """\ng"""\n[e.h]\ni = 0x1\n',
    "xml": '<?xml version="1.0"?><!DOCTYPE a SYSTEM "b">\n<a:b c="&amp;">\n<d>e<![CDATA[<]]></d><!-- f --><d/></a:b>',
    "hcl": 'a "b" c {\n d = [1e3, {"e" = "${~ "f" ~} \\u00e9%{if g}h%{endif}", (i) = j}]\n l = <<-M\n  ${1}\n  M\n}\n',
    "dockerfile": '# escape=\\\nARG a\nFROM b\nRUN --d=e <<-F g \\\n # h\n "i j"\n\tF\nCMD ["k\\u00e9"]\nENV l m\n',
    "nginx": "a ${b} 'c\\n'; # d\ne { f { g; } h_by_lua_block { i = [=[}]=] } }\n",
    "ini": SETTINGS,
    "cfg": SETTINGS,
    "dotenv": "# a\nexport B='c\nd'\n\nE=\"f\\n\" # g\nH\n",
    "properties": SETTINGS,
    "systemd": "[A]\nB=c \\\n# d\n e\nB=\n[A]\n",
    "csv": 'sep=;\n;a;b\n1; "c;\n""d" ;e\n\n',
    "markdown": "---\na: [1, {b: &c d}]\n---\n# A\n| a | b |\n|-|-|\n| 1 \\| | 2 |\n\nB\n==\n> ```\n\r- # c",
    "lines": "a {\n\tb\n# c\n    d\n}",
    "text": "a\r\nb",
}
COVERAGE = [
    "mode: set\nm/a.go:1.9,2.5 1 0\nm/a.go:2.5,4.1 1 3\n",
    '<report><group name="g"><package name="o/x"><sourcefile name="A.kt"><line nr="2" ci="2" mb="3" cb="1"/>'
    '<counter type="LINE" missed="1"/></sourcefile></package></group></report>',
    '<coverage><project><file path="a.go"><line num="2" type="cond" count="5" truecount="3" falsecount="1"/>'
    '<line num="3" type="cond" truecount="1" falsecount="0"/></file></project></coverage>',
]
JUNIT = (
    '<testsuites tests="3" skipped="1"><testsuite name="a" failures="1" time="1,2"><testcase name="b hook" time="1e1">'
    '<failure message="Failed">&#27;[0m</failure></testcase><testcase name="c" status="notrun"><skipped message="d"/>'
    "</testcase></testsuite><!-- fail 0 --></testsuites>"
)
SARIF = """{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "a", "rules": [{"id": "b", "messageStrings":
{"c": {"text": "{0}"}}}]}, "extensions": [{"guid": "d"}]}, "originalUriBaseIds": {"e": {"uri": "file:///f/"}},
"invocations": [{"executionSuccessful": true, "ruleConfigurationOverrides": [{"descriptor": {"index": 0}}]}],
"artifacts": [{"location": {"uri": "g%20", "uriBaseId": "e"}}], "results": [{"ruleIndex": 0, "suppressions": [{}],
"message": {"id": "c", "arguments": ["h"]}, "rule": {"toolComponent": {"name": "a"}},
"locations": [{"physicalLocation": {"artifactLocation": {"index": 0}, "region": {"startLine": 1}}}]}]}]}"""
CODEOWNERS = "* @a # b\n/src/**/*.p[a-y] @c/d e@f.g\n^[H][2] @@owner\n!src/a\\ b\nsrc/\n"
COMMANDS = [
    'cd a && rm -f b > c 2>&1 | tee d; for f in {a,b} *.py; do mv $f "${f}.bak"; done',
    "sh -c 'sed -i s/a/b/ e' <<EOF; git checkout -- a\n$(rm b)\nEOF",
    "F=$'\\x62'; env A=1 sudo -u me xargs -I{} cp {} `pwd`/$F; find . -name a -exec rm {} +; f() { dd of=$1; }",
    "*** Begin Patch\n*** Add File: a/../b\n+c\n*** Update File: d\n*** Move to: e\n",
]
SUITES = {
    "test_a.py": "import pytest\nfrom a import f\n@pytest.mark.parametrize('b, c', [(1, 2)])\ndef test_d(b, c):\n"
    "    for e in [1]:\n        assert f(b) == pytest.approx(c), 'x'  # noqa\n    with pytest.raises(G, match='h'):\n"
    "        f(None)\nclass TestI(Base):\n    def test_j(self):\n        self.assertEqual(len(f(1)), {'k': 2.5})\n",
    "a.test.ts": "import { f } from './a';\ndescribe('b', () => {\n  it.each([[1, 2]])('c', async (d: number, e) => {\n"
    "    const g = [1];\n    expect(f(d)).not.toEqual({ e, g });\n    await expect(f(`h`)).rejects.toThrow(/i/);\n"
    "    assert.ok(f(1) > 2);\n  });\n});\n",
    "a_test.go": "package a\nfunc TestB(t *testing.T) {\n\tfor _, c := range []struct{ d, e int }{{1, 2}} {\n"
    '\t\tt.Run("f", func(t *testing.T) {\n\t\t\tif got, err := G(c.d); err != nil || got != c.e {\n'
    '\t\t\t\tt.Errorf("h")\n\t\t\t}\n\t\t\tassert.Equal(t, 1.5, G(2))\n\t\t})\n\t}\n}\n',
    "tests/a.rs": '#[cfg(test)]\nmod b {\n    #[test]\n    #[should_panic(expected = "c")]\n    fn d() {\n'
    '        let e = vec![1];\n        assert_eq!(f(&e).unwrap(), Some(2), "g");\n'
    "        assert!(matches!(f(1), Err(_)));\n    }\n}\n",
    "src/test/ATest.java": 'class ATest extends B {\n  @ParameterizedTest\n  @CsvSource({"1, 2"})\n'
    "  void c(int d, int e) {\n    assertEquals(e, f(d), 0.1);\n    assertThat(f(1L)).hasSize(2);\n"
    '    assertThrows(G.class, () -> f("h"));\n  }\n}\n',
}
TOOL_SETTINGS = {
    "pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-k a --deselect b'\ntestpaths = ['c']\n",
    "tox.ini": "[a]\ncommands =\n  pytest b\n",
    ".github/workflows/a.yml": "jobs:\n  a: &b\n    steps:\n      - run: |\n          c \\\n            d\n  e: *b\n",
    "jest.config.js": "module.exports = { a: ['b'], c: { d: 80 } };\n",
    "pom.xml": '<a><b c="d">e</b></a>',
    "build.gradle": "test {\n  exclude 'a'\n}\n",
    "Makefile": "a: b\n\tc \\\n  d\n",
}
# A manifest and its lockfile.
MANIFESTS = {
    ("package.json", "yarn.lock"): '{"workspaces": {"packages": ["a/*", "!b"]}, "dependencies": {"c": "^1"}}',
    ("composer.json", "composer.lock"): '{"require": {"a/b": "^1"}}',
    ("pyproject.toml", "uv.lock"): "[project]\ndependencies = ['a[b]>=1; c']\n[dependency-groups]\nd = [{e = 'f'}]\n",
    ("Pipfile", "Pipfile.lock"): "[packages]\na = {version = '*'}\n",
    ("Cargo.toml", "Cargo.lock"): "[dependencies]\na = '>=1.2, <2'\nb = {package = 'a', version = '~1.*'}\n",
    ("go.mod", "go.sum"): "module a\nrequire (\n\tb v1.0.0 // indirect\n)\nreplace b => ./c\n",
    ("Gemfile", "Gemfile.lock"): "gem 'a', '~> 1' # b\n",
}
LOCKFILE = '[[package]]\nname = "a"\nversion = "1.2.3"\n'
