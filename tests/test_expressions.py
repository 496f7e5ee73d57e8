import pytest
from support import findings, judge, judge_rule, messages

DECLARATIONS = """
type Item { id: str, size: int, note: str?, tags: list[str] = ["none"], at: time?, kind: "a" | "b" = "a" }
artifact items: list[Item] from file("items.json")
artifact data from file("data.json")
artifact sizes: map[int] from file("sizes.json")
artifact times: list[time] from file("times.json")
let twice(n: int, plus: int = 0) = 2 * n + plus
let tags_of(item: {tags: list[str]}) = item.tags
let untyped(value: any) = value
let narrow(item: {id: str}) = item
let noted(item: {note: str? = "unsaid"}) = item.note
closed type Span { built: time, tested: time }
artifact span: Span from file("span.json")
let nothing: Item? = null
"""
INPUTS = {
    "items": [
        {"id": "x", "size": 3, "at": "2026-01-01T01:00:00+02:00"},
        {"id": "y", "size": 1, "note": "hi", "tags": [], "at": "2025-12-31T23:30:00Z"},
        {"id": "z", "size": 3, "note": None, "kind": "b"},
    ],
    "data": {"n": 5, "s": "5", "yes": True, "none": None, "list": [1, 2], "flags": [True], "when": "2026-01-01"},
    "sizes": {"b": 2, "a": 1},
    "span": {"built": "2026-01-01T10:00:00Z", "tested": "2026-01-01T11:00:00+05:00"},
    "times": ["2026-01-01T02:00:00+02:00"],
}


def value_of(expression):
    text = f"rule r {{ let value = {expression}\n require true }}\ngate g {{ r\n report value = {expression} }}"
    verdict = judge(DECLARATIONS + text, inputs=INPUTS, now="2026-01-02T00:00:00Z")
    assert messages(verdict) == []
    return verdict.report["value"]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("1 + 2 * 3 - -1", 8),
        ("[7 / 2, 7 // 2, 7 % 2, 1_000, 1e3]", [3.5, 3, 1, 1000, 1000.0]),
        ("1 < 2 <= 2 != 3", True),
        ("not 1 == 2 and true or false", True),
        ('"a" + "b" if 1 > 2 else "c"', "c"),
        ("[1] + [2.5] + []", [1, 2.5]),
        ('["abc"[1], "abc"[-2:], items[-1].id, [1, 2, 3][:2]]', ["b", "bc", "z", [1, 2]]),
        ("\"{items[0].id}: {join(['a', 'b'], '-')} {{{1 + 1}}} {true} {[1, 'a']}\"", 'x: a-b {2} true [1, "a"]'),
        (r'"\u00e9\n\"" + ' + r"'\d{2}'", 'é\n"\\d{2}'),
        ("'''\n    a\n      b\n    '''", "a\n  b\n"),
        ("[i.note ?? 'no' for i in items]", ["no", "hi", "no"]),
        ("[i.tags for i in items]", [["none"], [], ["none"]]),
        ("tags_of(items[0])", ["none"]),
        ("[nothing?.id, first(items)?.id, nothing?.note ?? 'n']", [None, "x", "n"]),
        ("[len(i.note) for i in items if i.note != null]", [2]),
        ("[i.note == null or len(i.note) > 5 for i in items]", [True, False, True]),
        ("['note' in i for i in items]", [False, True, True]),
        ("[[a, b] for a in range(3) if a > 0 for b in range(a)]", [[1, 0], [2, 0], [2, 1]]),
        ("[x for x in (first([[1]]) ?? [2])]", [1]),
        ("[twice(2), twice(2, plus=1), twice(plus=1, n=1)]", [4, 5, 3]),
        ("{**items[1], size: 9}.size", 9),
        ("{**{a: 1, b: {c: 2}}, a: 'x'}", {"a": "x", "b": {"c": 2}}),
        ('{"a-b": 1}."a-b"', 1),
        ("[{a: 1}, {a: 2, b: 'x'}][0].b", None),
        ("[sizes.a, sizes['b'], get(sizes, 'c'), keys(sizes), values(sizes)]", [1, 2, None, ["b", "a"], [2, 1]]),
        ("[i.id for i in sorted(items, by='size')]", ["y", "x", "z"]),
        ("[max(items, by='size').id, min(items, by='size').id, max(1, 4), min(['b', 'a'])]", ["x", "y", 4, "a"]),
        ("[unique([1, 2, 1]), len(unique(items, by='size')), unique([[1], [1]])]", [[1, 2], 2, [[1]]]),
        (
            "[omit(items[2], ['note', 'kind']), index_of(['a', 'b'], 'b'), index_of([], 'b')]",
            [{"id": "z", "size": 3}, 1, None],
        ),
        ("[{} is {x: any?}, {} is {x: any = 1}, sizes is {x: any}]", [True, True, False]),
        ("[count(data.flags), count([data, data]), count([0, 1])]", [1, 2, 2]),
        ("[untyped(items[0]).tags, get(items[0], 'kind'), narrow(items[0]) is {kind: 'a'}]", [["none"], "a", True]),
        ("[untyped(span).built < untyped(span).tested, values(span)[0] < values(span)[1]]", [False, False]),
        ("[span.built in values(span), span == {built: span.built, tested: span.tested}]", [True, True]),
        ("[items[0] is {kind: 'a'} and items[0].tags == ['none'], noted(items[0])]", [True, None]),
        ("max([i for i in items if i.at != null], by='at').id", "y"),
        ("unique([[1], null, [1]])", [[1], None]),
        ("canonical_json([untyped(items[2])]) == canonical_json([items[2]])", True),
        ("unique([data.yes, data.list[0]])", [True, 1]),
        ("[count(i.size > 1 for i in items), count(i for i in items if i.size < 2)]", [2, 1]),
        ("[sum(i.size for i in items), sum([]), sum([0.5, 1]), sum(data.list)]", [7, 0, 1.5, 3]),
        ("[first([]), last([1, 2]), any([]), all([])]", [None, 2, False, True]),
        ("[any(1 / n > 0 for n in [1, 0]), first(1 / n for n in [1, 0])]", [True, 1.0]),
        ("[lower('AÉ'), trim(' a '), split('a,,b', ','), replace('a.b', '.', '')]", ["aé", "a", ["a", "", "b"], "ab"]),
        ("[starts_with('ab', 'a'), ends_with('ab', 'a'), 'b' in 'abc']", [True, False, True]),
        ("[matches('ab', 'b'), matches('ab', '^b'), matches('a\\n', '^a$')]", [True, False, False]),
        (r"[find_all('a1 b22', '\d+'), find_all('a1 b22', '(\w)\d+')]", [["1", "22"], ["a", "b"]]),
        ("sha256('')", "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"),
        ("canonical_json({b: 5.0, a: ['é', 1e21, 1e-7, 0.5, null]})", '{"a":["é",1e+21,1e-7,0.5,null],"b":5}'),
        ("canonical_json({a: ['é'], b: {}}, ascii=true, indent=1)", '{\n "a": [\n  "\\u00e9"\n ],\n "b": {}\n}'),
        ("canonical_json(items[2])", '{"id":"z","kind":"b","note":null,"size":3}'),
        ("[parse_json('[1]'), parse_json('x', default=2), parse_json('NaN', default=null)]", [[1], 2, None]),
        ("min([i.at for i in items if i.at != null])", "2025-12-31T23:00:00Z"),
        ("[time('2026-01-01T00:00:00Z') in times, times[0] == data.when]", [True, True]),
        ("[now - times[0], now + duration('1h30m'), duration('90s') * 2]", ["1d", "2026-01-02T01:30:00Z", "3m"]),
        ("time('2016-12-31t23:59:60.123456789z')", "2017-01-01T00:00:00.123456Z"),
        ("[data.n is int, data.s is int, data.yes is int, data.none is null]", [True, False, False, True]),
        ("[data.list is list[int], data is {n: int}, data.s is not str]", [True, True, False]),
        ("data.when is time and data.when < now", True),
        ("[data.n + 1, data.n > 4, data.s + '!', data.n == 5.0, data.none == 'x']", [6, True, "5!", True, False]),
        ("[data.yes == data.list[0], data.flags == data.list[:1], 'n' in data, 2 in data.list]", [0, 0, 1, 1]),
        ("items[0] == {id: 'x', size: 3, tags: ['none'], at: time('2025-12-31T23:00:00Z')}", True),
        ("[items[1] in items, items[0] == items[2]]", [True, False]),
    ],
)
def test_value(expression, expected):
    assert value_of(expression) == expected


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("items[3].size > 0", "`items` has no item 3: its length is 3"),
        ("sizes['c'] > 0", "`sizes` has no key `c`"),
        ("data.absent == null", "`data` has no key `absent`"),
        ("data.n.x == 1", '`data.n` is the number 5, which has no member "x"'),
        ("data.n", "`data.n` must be true or false, but is the number 5"),
        ("data.n == '5'", "`data.n` must be text, but is the number 5"),
        ("data.yes == 1", "`data.yes` must be a number, but is true"),
        ("1 in data.flags", "`the value[0]` must be a number, but is true"),
        ("'5' in data.s", '`data.s` must be a list or a mapping, but is the text "5"'),
        ("data.n < data.s", 'the number 5 and the text "5" have no order'),
        ("count([data.s]) > 0", None),
        ('exists("locks/{data.none}")', "null cannot be put in a text"),
        ("len(data.n) > 0", "the number 5 has no length"),
        ("1 / 0 > 0", "division by zero"),
        ("1e308 * 10 > 0", "a number grew too large"),
        ("max([i.size for i in items if false]) > 0", "an empty list has no `max`"),
        ("time(data.s) < now", "`5` is not a time with an offset, such as `2026-01-31T09:30:00Z`"),
        ('parse_json(\'{"a": 1, "a": 2}\') == null', None),
        ("matches('a', data.s + '(')", None),
        ("len(range(100000000)) > 0", "a range is limited to 10000000 numbers"),
        ("glob('/etc/passwd', '**')", "`/etc/passwd` is absolute; paths are relative to the project root"),
        ("glob('a/../../b', '**')", "`a/../../b` leaves the project root"),
        ("glob('a', ['a', '../' + data.s])", "`../5` leaves the project root"),
        ("exists('../x')", "`../x` leaves the project root"),
        ("file_size('absent') > 0", "`absent` does not exist"),
    ],
)
@pytest.mark.parametrize(
    "statement", ["require {}", "require not ({})", "check {} else warn", "if {} {{ check true }}"]
)
def test_an_error_is_unavailable_wherever_it_stands(condition, message, statement):
    verdict = judge_rule(statement.format(condition), DECLARATIONS, inputs=INPUTS)
    assert findings(verdict) == [("unavailable", "evaluation-error")]
    assert message is None or messages(verdict) == [message]
    assert not verdict.open


@pytest.mark.parametrize(
    ("condition", "reasons"),
    [
        ("len(items) > 5", ": len(items) is 3"),
        ("items[0].size == items[1].size", ": items[0].size is 3, items[1].size is 1"),
        ("items[0].size > 0 and items[1].size > 1 and items[9].size > 0", ": items[1].size is 1"),
        ("sizes.a > 1 or not data.yes", ": sizes.a is 1, not data.yes is false"),
        ("all(n > 1 for n in values(sizes))", ": n is 1"),
        ("not any(n == 2 for n in data.list if n > 0)", ": n is 2"),
        ("all([true, false])", ": item 1 is false"),
        ('starts_with(items[0].id, "q")', ': items[0].id is "x"'),
        ("items[0].note != null", ": items[0].note is null"),
        ("false", ""),
    ],
)
def test_without_a_message_a_finding_shows_the_operands(condition, reasons):
    verdict = judge_rule(f"require {condition}", DECLARATIONS, inputs=INPUTS)
    assert messages(verdict) == [f"`{condition}` is false{reasons}"]


@pytest.mark.parametrize(
    ("path", "pattern", "expected"),
    [
        ("src/a.py", "src/*.py", True),
        ("src/x/a.py", "src/*.py", False),
        ("lib/src/a.py", "src/**", False),
        ("a.py", "**/*.py", True),
        ("x/y/.a.py", "**/*.py", True),
        ("x/y/a.py", "**.py", True),
        ("a/b", "a/**/b", True),
        ("a/xb", "a/**/b", False),
        ("src/x/y", "src/", True),
        ("src", "src/", False),
        ("srcs/x", "src/", False),
        ("src/x", "src", False),
        ("a/b", "a?b", False),
        ("SRC/a", "src/a", False),
        ("app/[id]/page.tsx", "app/[id]/*.tsx", True),
        ("app/i/page.tsx", "app/[id]/*.tsx", False),
        ("./tests/../src\\a.py", "./src/a.py", True),
        ("tests/../src/a.py", "tests/", False),
        ("a\nb", "a*", True),
        ("a\n", "a", False),
        ("x/y", "./", True),
        ("é d/\udce9.py", "**/é*/*.py", True),
        ("a" * 200, "*a*a*a*a*a*a*a*a*a*b", False),
    ],
)
def test_glob(path, pattern, expected):
    declarations = "param path: str\nparam pattern: str"
    verdict = judge_rule("require glob(path, pattern)", declarations, params={"path": path, "pattern": pattern})
    assert verdict.grade == ("verified" if expected else "failed")


def test_a_pattern_searches_a_file_name_that_is_not_utf8():
    body = """require matches(path, '^é/[^/]/x$') and "é/{find_all(path, '([^/]+)/')[1]}/x" == path"""
    assert judge_rule(body, "param path: str", params={"path": "é/\udce9/x"}).grade == "verified"
