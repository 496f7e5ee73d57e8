"""Unions, `for key, value in`, optional paths, numbers and versions: what rules on configuration files need."""

import pytest
from support import compiled, diagnostics, findings, judge_rule, messages, write

from policy_engine import format_text
from policy_engine.compiler.pipeline import analyse_text

KINDS = """
type Deployment { kind: "Deployment", name: str, spec: {root: bool, replicas: int = 1} }
type Service { kind: "Service" | "Ingress", name: str, port: int, since: time? }
type Resource = Deployment | Service | {kind: str}
"""
STREAM = """- kind: ConfigMap
  data: {}

- kind: Deployment
  name: web
  spec:
    root: "yes"

- kind: Deployment
  name: db
  spec:
    root: true
"""
WEB = {"kind": "Deployment", "name": "web", "spec": {"root": False}}
DOOR = {"kind": "Service", "name": "door", "port": 80}
INVALID, ERROR, FALSE = ("failed", "input-invalid"), ("unavailable", "evaluation-error"), ("failed", "r")


def on(data, body, type="any", declarations=KINDS):
    return judge_rule(body, f"{declarations}\nartifact d: {type} from caller()", inputs={"d": data})


def on_file(root, name, text, body, type="any"):
    write(root, {name: text})
    return judge_rule(body, f'{KINDS}\nartifact d: {type} from file("{name}")', root=root)


def fault(body, type="any", declarations=KINDS):
    (only,) = diagnostics(f"{declarations}\nartifact d: {type} from caller()\nrule r {{\n{body}\n}}")
    return only


def test_a_malformed_variant_fails_at_its_line_and_other_kinds_pass(tmp_path):
    body = "for x in d if x is Deployment { check not x.spec.root }"
    verdict = on_file(tmp_path, "k.yaml", STREAM, body, "list[Resource]")
    assert [(each.code, each.line) for each in verdict.findings] == [("input-invalid", 7)]


def test_is_does_not_skip_a_malformed_record_in_untyped_data(tmp_path):
    verdict = on_file(tmp_path, "k.yaml", STREAM, "for x in d if x is Deployment { check not x.spec.root }")
    assert [(each.grade, each.code, each.line) for each in verdict.findings] == [(*INVALID, 7), (*FALSE, 12)]
    assert messages(verdict)[0].startswith("`x` has the kind `Deployment`, but `x.spec.root` must be true or false")


@pytest.mark.parametrize(
    "body",
    [
        "check all(not x.spec.root for x in d if x is Deployment)",
        "check d[0] is not Deployment or not d[0].spec.root",
        "check not (d[0] is Deployment and d[0].spec.root)",
        "if d[0] is Service { check false } else if d[0] is Deployment { check false }",
        "check count(x is Deployment | Service for x in d) == 0",
        "check not is_one(d[0])",
    ],
)
def test_no_way_of_testing_passes_over_a_malformed_record(body):
    declarations = KINDS + "let is_one(x: any) = x is Deployment"
    assert set(findings(on([{"kind": "Deployment"}], body, declarations=declarations))) == {INVALID}


@pytest.mark.parametrize(
    ("body", "found"),
    [
        ("check d is Deployment", [FALSE]),
        ("check d is Deployment or d is Service", [FALSE]),
        ("check all(x is Deployment for x in [d])", [FALSE]),
        ('if d is {kind: "Deployment", paused: bool} { check false }', []),
        ("if d is Service { check false }", []),
    ],
)
def test_an_asserted_test_and_a_pattern_are_just_false(body, found):
    assert findings(on({"kind": "Deployment"}, body)) == found


def test_a_union_without_a_catch_all_refuses_other_kinds():
    verdict = on({"kind": "Pod"}, "check d.name != ''", "Deployment | Service")
    assert messages(verdict) == ['`d.kind` must be one of `Deployment`, `Service`, `Ingress`, but is the text "Pod"']


@pytest.mark.parametrize("kind", [None, 1, ["Deployment"], {}])
def test_a_tag_that_is_not_text_is_invalid(kind):
    assert findings(on(WEB | {"kind": kind}, "check d.kind != ''", "Resource")) == [INVALID]


@pytest.mark.parametrize(
    "condition",
    [
        '(x.spec.replicas if x.kind == "Deployment" else x.port) > 0',
        '(x.port if x.kind in ["Service", "Ingress"] else x.spec.replicas) > 0',
        "(x.port if x is not Deployment else x.spec.replicas) > 0",
        'x.kind != "Service" or x.port == 80',
        "x is Service or untyped(x).spec.replicas == 1",
        "x is Service or untyped({**x, more: 1}).spec.replicas == 1",
        "named(x) == x.name and wide(x) != ''",
    ],
)
def test_narrowing_and_defaults(condition):
    helpers = "let untyped(v: any) = v\nlet named(v: {name: str}) = v.name\nlet wide(v: Resource) = v.kind"
    verdict = on([WEB, DOOR], f"for x in d {{ check {condition} }}", "list[Deployment | Service]", KINDS + helpers)
    assert verdict.grade == "verified"


@pytest.mark.parametrize(
    ("body", "type", "message"),
    [
        ("check d.port > 0", "Resource", "`Resource` has no field `port`"),
        ('check d.kind == "Service" or d.spec.root', "Deployment | Service", "has no field `spec`"),
        ("check true", "Deployment | str", "a union is of records, and `str` is not one"),
        ("check true", "{a: int} | {b: int}", "no field tells these records apart"),
        ("check true", 'Service | {kind: "Ingress"}', "no field tells these records apart"),
        ("check d is {kind: str}", "Resource", "cannot tell it from the others"),
    ],
)
def test_faults_of_unions(body, type, message):
    assert message in fault(body, type).message


LABELS = "name: x\nlabels:\n  app: web\n  Tier: one\n"


@pytest.mark.parametrize(
    "body",
    [
        "for k, v in d.labels { check k == lower(k) }",
        "for k, v in d.labels if v != 'web' { check false at v }",
        "for k in keys(d.labels) { check k == lower(k) }",
        "for k in sorted(keys(d.labels)) { check k == lower(k) at k }",
        "let names = keys(d.labels)\nfor k in names { check k == lower(k) }",
        "for k in [k for k, v in d.labels if v != 'web'] { check false }",
    ],
)
@pytest.mark.parametrize("type", ["any", "{labels: map[str]}"])
def test_a_finding_about_a_key_is_on_its_line(tmp_path, body, type):
    (finding,) = on_file(tmp_path, "a.yaml", LABELS, body, type).findings
    assert (finding.file, finding.line, finding.pointer) == ("a.yaml", 4, "/labels/Tier")


def test_pairs_in_comprehensions_and_of_lists():
    body = """check ["{k}={v}" for k, v in d.m if v != null] == ["a=1"]
    check [i for i, x in d.xs if x > 5] == [1]
    check all(v == null for k, v in d.m)"""
    verdict = on({"m": {"a": 1, "b": None}, "xs": [3, 7]}, body, "{m: map[int?], xs: list[int]}")
    assert messages(verdict) == ['`all(v == null for k, v in d.m)` is false: k is "a", v is 1']


@pytest.mark.parametrize("data", [[1], "ab", None])
def test_untyped_pairs_must_be_of_a_map(data):
    assert findings(on(data, "for k, v in d { check true }")) == [ERROR]


@pytest.mark.parametrize(
    ("data", "found"),
    [
        ({}, []),
        ({"a": None}, []),
        ({"a": {"b": []}}, []),
        ({"a": {"b": [{"c-d": False}]}}, []),
        ({"a": {"b": [{"c-d": True}]}}, [FALSE]),
        ({"a": {"b": [{"c-d": "true"}]}}, [ERROR]),
        ({"a": {"b": {"c-d": True}}}, [ERROR]),
        ({"a": {"b": "text"}}, [ERROR]),
        ({"a": [{"b": 1}]}, [ERROR]),
        ({"a": False}, [ERROR]),
    ],
)
def test_an_optional_path_forgives_absence_and_no_wrong_kind(data, found):
    assert findings(on(data, 'check d.a.b[0]["c-d"]? != true')) == found


@pytest.mark.parametrize(
    "body", ["for x in d.a.b? { check false }", "for k, v in d.a.b? { check false }", "check 'x' not in d.a.b?"]
)
def test_what_is_absent_holds_nothing(body):
    assert findings(on({}, body)) == []
    assert findings(on({"a": {"b": "x"}}, body)) == [ERROR]


def test_optional_paths_through_typed_data():
    type = "{m: map[{n: int}]?, xs: list[int]?}"
    body = """check (d.m["k"].n? ?? 0) + (d.xs[3]? ?? 0) == 0
    check d.m["k"].n? == null or d.m["k"].n? > 0
    for x in d.xs? { check x > 0 }"""
    assert findings(on({}, body, type)) == findings(on({"m": {}, "xs": [1]}, body, type)) == []
    assert fault('check d.m["k"].m? == 1', type).code == "unknown-field"
    assert fault('check d.m["k"].n? > 1', type).code == "unguarded-optional"


def test_an_absent_key_is_shown_where_the_path_breaks_off(tmp_path):
    (finding,) = on_file(tmp_path, "a.yaml", LABELS, "check d.labels.owner.name? != null").findings
    assert finding.pointer == "/labels"


@pytest.mark.parametrize("path", ["c.a.b.n?", "c.a?.b?.n", "c.a.m.n?"])
@pytest.mark.parametrize("at", ["", " at {}"])
def test_so_is_an_absent_field_of_a_type(tmp_path, path, at):
    body = f"for c in d {{ check {path} != null{at.format(path)} }}"
    type = "list[{a: {b: {n: int?}?, m: map[int]?}?}]"
    found = on_file(tmp_path, "a.yaml", "- x: 1\n- x: 1\n  a: {}\n", body, type).findings
    assert [(each.line, each.pointer) for each in found] == [(1, "/0"), (3, "/1/a")]


def test_a_safe_access_still_needs_its_key():
    assert findings(on({}, "check d?.a != 1")) == [ERROR]


def test_versions_are_in_order():
    rising = "0.9 1.0.0-1 1.0.0-alpha 1.0.0-alpha.1 1.0.0-alpha.beta 1.0.0-beta.2 1.0.0-beta.11 1.0rc1 v1 3.4 3.10 10"
    body = """for i, a in d { for j, b in d { check compare_versions(a, b) == min(max(i - j, -1), 1) } }
    check compare_versions("3.10", "v3.10.0+build.5") == 0"""
    assert findings(on(rising.split(), body, "list[str]")) == []


@pytest.mark.parametrize("version", ["latest", "", "^1.2", "1..2", "1.x", 3.1, "\u0663"])
def test_what_is_no_version_is_an_error(version):
    assert findings(on(version, 'check compare_versions(d, "1") != 0')) == [ERROR]


@pytest.mark.parametrize(("value", "number"), [("8080", 8080), (" -1.5\n", -1.5), ("1e3", 1000), (".5", 0.5), (2, 2)])
def test_numbers(value, number):
    assert findings(on(value, f"check parse_number(d) == {number}")) == []
    assert findings(on(value, f"check parse_int(d) == {number}")) == ([] if number == int(number) else [ERROR])


@pytest.mark.parametrize("value", ["", "nan", "inf", "1e999", "1_000", "0x10", "1,5", "\u0663", True, None, [1]])
def test_what_is_no_number_is_an_error(value):
    assert findings(on(value, "check parse_number(d) != -7")) == [ERROR]


@pytest.mark.parametrize("type", ["any", "list[str]"])
@pytest.mark.parametrize("condition", ["d[0] >= d[1]", 'd[0] >= "3.10"', 'max(d) != ""'])
def test_versions_are_never_ordered_as_text(condition, type):
    assert findings(on(["3.4", "3.10"], f"check {condition}", type)) == [ERROR]


@pytest.mark.parametrize("pair", [["3.5", "3.4"], ["2026-02-01", "2026"], ["b9", "b10"]])
def test_other_text_keeps_its_order(pair):
    assert findings(on(pair, "check d[0] > d[1]", "list[str]")) == []


def test_ordering_against_a_numeral_is_warned_of():
    (warning,) = analyse_text('language 1\nparam v: str\nrule r { check v >= "3.10" }', False).warnings
    assert warning.code == "text-order"


@pytest.mark.parametrize(
    ("body", "help"),
    [
        ('check d.labels["owner"] != null', 'write `"owner" in d.labels`, or `d.labels["owner"]?`'),
        ('check contains(d.name, "x")', "`part in text`"),
        ('check d.name.contains("x")', "`part in text`"),
        ("check int(d.name) > 1", "`parse_int`"),
        ("check len(set([1])) > 1", "`unique`"),
        ("check d.name == 1", "`parse_number(...)`"),
        ("for k, v in d.labels.items() { check true }", "`for key, value in map`"),
        ("let x: {runs-on: str} = d", '`"runs-on"`'),
        ("check d.more.runs-on == 1", '`."runs-on"`'),
        ('check false else "{d.labels["app"]}"', "single quotes"),
        ("check len(d.name)? > 0", "catches no errors"),
    ],
)
def test_help(body, help):
    assert help in fault(body, "{name: str, labels: map[str], more: any}").help


def test_no_file_stands_in_for_what_the_caller_must_give(tmp_path):
    write(tmp_path, {"plan": "x", "plan.json": "1"})
    policy = compiled("artifact plan: int from caller()\nrule r { check plan == 1 }\ngate g { r }")
    assert findings(policy.check("g", root=tmp_path)) == [("unavailable", "input-missing")]
    assert policy.check("g", root=tmp_path, inputs={"plan": 1}).open


def test_the_new_words_are_still_names():
    policy = compiled("""
    type T { description: str, link: str, message: str, count: int, fact: int, follow: int, allows: int }
    let description = {link: 1, message: "a", count: 2}
    let so = 1
    rule link { for message, count in description { check count != null and so == description.link } }
    rule message { check count([true]) == 1 }
    gate follow {
      link
      message code "x"
    }""")
    assert policy.check("follow").open


TEXT = """language 1

type R = ({kind: "a"} | {kind: "b", n: int})?
artifact d from caller()

rule r "Title" {
  description "Why it matters."
  link "https://example.com/r"
  for k, v in d.a["b"]? if v.n? != null {
    check all(x != k for i, x in v.all?)
  }
}

test "t" {
  given d from "d.json"
  given file "a.yaml" from "fixtures/a.yaml"
  expect r is failed code "r" message "false" at "d.json:1" count 1
}
"""
YAML = """language: 1
types:
  R: '({kind: "a"} | {kind: "b", n: int})?'
artifacts:
  d: {from: caller()}
rules:
  r:
    title: Title
    description: Why it matters.
    link: https://example.com/r
    steps:
      - for: k, v in d.a["b"]? if v.n? != null
        steps:
          - check: all(x != k for i, x in v.all?)
tests:
  t:
    given_from: {d: d.json}
    files_from: {a.yaml: fixtures/a.yaml}
    expect:
      - r is failed code "r" message "false" at "d.json:1" count 1
"""


def test_both_forms_say_the_same_and_are_laid_out():
    text, yaml = (analyse_text(*each).root for each in ((TEXT, False), (YAML, True)))
    assert [each.declaration for each in (*text.entities(), *text.tests)] == [
        each.declaration for each in (*yaml.entities(), *yaml.tests)
    ]
    assert format_text(TEXT) == TEXT and format_text(YAML, "a.policy.yaml") == YAML


@pytest.mark.parametrize("steps", ["[{uses: x}]", "[{uses: x}, {a: [{b: c}]}]", "[[{uses: x}], 1]"])
def test_fmt_keeps_the_braces_of_a_mapping_in_a_list(steps):
    text = f"language: 1\ntests:\n  t:\n    given:\n      d: {steps}\n    expect: [r is failed]\n"
    assert format_text(text, "a.policy.yaml") == text


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ('check all("owner" in h.tags for h in d)', 3),
        ('check not any("env" in h.tags for h in d)', 3),
        ('check len(d) > 0 and all(t != "env" for h in d for t in h.tags)', 5),
        ('for h in d { check all(t != "env" for t in h.tags?) }', 5),
        ("for h in d[1:] { check all(t in h.tags for t in d[0].tags) }", 3),
    ],
)
def test_a_search_is_shown_at_the_item_that_decided_it(tmp_path, body, line):
    (finding,) = on_file(tmp_path, "a.yaml", "- id: a\n  tags: [owner]\n- id: b\n  tags:\n  - env\n", body).findings
    assert finding.line == line


def test_in_a_loop_an_optional_path_is_followed_into_the_item(tmp_path):
    text = "- id: a\n  spec:\n    root: true\n- id: b\n  spec:\n    other: 1\n- id: c\n"
    verdict = on_file(tmp_path, "a.yaml", text, "for x in d { check x.spec.root? == false }")
    assert [each.line for each in verdict.findings] == [3, 5, 7]


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("for x in d { check x.spec.n > 1 }", 5),
        ("for x in d { check x.id != 'a' }", 1),
        ("for x in d { check x.meta.kind != 'k' or x.spec.n > 1 }", 5),
        ("for x in d { check x.meta.kind == 'k' and x.spec.n > 1 }", 5),
        ("for x in d { check x.meta.kind == 'j' and x.spec.n > 1 }", 3),
        ("for x in d { check all(x.meta[k]? != null for k in ['kind', 'app']) }", 2),
        ("check d[0].spec.n? != true", 5),
    ],
)
def test_a_finding_is_at_the_deep_key_that_it_is_about(tmp_path, body, line):
    (finding,) = on_file(tmp_path, "a.yaml", "- id: a\n  meta:\n    kind: k\n  spec:\n    n: 1\n", body).findings
    assert finding.line == line
