import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policy_engine.formats.json.parsing import parse_json, parse_json_lines
from policy_engine.model.errors import Breakdown, EvaluationError, InputInvalid
from policy_engine.model.limits import NESTING

TEXTS = st.text('ab:,"\\[] \né😀', max_size=5) | st.text('{}"\\u', max_size=3)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)


def values(texts):
    return st.recursive(SCALARS | texts, lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=20)


def write(value, path, pieces, lines, gap):
    """Spell a value with random line breaks, and note the line of each path."""
    lines.setdefault(path, "".join(pieces).count("\n") + 1)
    if not isinstance(value, dict | list):
        pieces.append(json.dumps(value))
        return
    is_object = isinstance(value, dict)
    pieces.append("{" if is_object else "[")
    for index, key in enumerate(value if is_object else range(len(value))):
        pieces.append((gap() + "," if index else "") + gap())
        if is_object:
            lines[(*path, key)] = "".join(pieces).count("\n") + 1
            pieces.append(json.dumps(key, ensure_ascii=False) + gap() + ":" + gap())
        write(value[key], (*path, key), pieces, lines, gap)
    pieces.append(gap() + ("}" if is_object else "]"))


@given(values(TEXTS) | values(st.text("abc")), st.randoms(use_true_random=True))
def test_any_layout_gives_the_value_and_every_line(value, random):
    def gap():
        return random.choice(["", " ", "\n", "\r\n\t", "\n\n"])

    pieces, lines = [gap()], {}
    write(value, (), pieces, lines, gap)
    parsed, find_lines = parse_json("".join(pieces) + gap())
    assert parsed == value
    assert find_lines(list(lines)) == lines
    one = random.choice(list(lines))
    assert find_lines([one]) == {one: lines[one]}


@given(TEXTS, values(TEXTS), values(TEXTS))
def test_no_content_hides_a_duplicate(key, first, second):
    text = (
        f"[{{{json.dumps(key)}: {json.dumps(first)},\n{json.dumps(key, ensure_ascii=False)} : {json.dumps(second)}}}]"
    )
    with pytest.raises(InputInvalid, match="appears twice") as caught:
        parse_json(text)
    assert caught.value.line == 2


def test_lines_far_into_a_long_file():
    _, find_lines = parse_json(json.dumps({"tasks": [{"id": n, "of": {}} for n in range(3000)]}, indent=1))
    assert find_lines([("tasks", n) for n in range(0, 3000, 7)]) == {("tasks", n): 3 + 4 * n for n in range(0, 3000, 7)}


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("", 1, "no value"),
        (" \n", 1, "no value"),
        ('{"a": 1,\n "\\u0061": 2}', 2, "`a` appears twice"),
        ('["NaN",\nNaN]', 2, "`NaN` is not a finite"),
        ("[\n-Infinity]", 2, "`-Infinity`"),
        ("[1.5,\n1e999]", 2, "`1e999`"),
        ('[\n"\\ud800"]', 2, "surrogate"),
        ('[\n"\\\\ud83d\\ude00"]', 2, "surrogate"),
        ("[1,\n2,\n]", 2, "comma"),
        ('{\n// why\n"a": 1}', 2, "comments"),
        ('{"a":\n [1,\n', 2, "ends in the middle"),
        ("```json\n{}\n```", 1, "Markdown fence"),
        ("{}\n{}", 2, "follows the value"),
        ("{\n'a': 1}", 2, "double quotes"),
    ],
)
def test_invalid(text, line, message):
    with pytest.raises(InputInvalid, match=message) as caught:
        parse_json(text, "a.json")
    assert (caught.value.file, caught.value.line) == ("a.json", line)


def test_escapes_that_only_look_like_lone_surrogates():
    assert parse_json('["\\ud83d\\ude00", "\\\\ud800"]')[0] == ["😀", "\\ud800"]


@pytest.mark.parametrize(
    "text",
    ["[" * 100_000, "[" * 200, "[" * (NESTING.default + 1) + "]" * (NESTING.default + 1), "9" * 5000],
    ids=["very deep", "deep and unclosed", "just too deep", "long integer"],
)
def test_limits(text):
    with pytest.raises(EvaluationError, match="the limit of") as caught:
        parse_json("\n" + text)
    assert caught.type in (EvaluationError, Breakdown) and caught.value.line == 2


def test_the_deepest_value_allowed():
    text = "[" * NESTING.default + "]" * NESTING.default
    assert parse_json(text)[0] == json.loads(text)


def test_json_lines_skip_blanks_and_split_on_line_feeds_only():
    records, find_lines = parse_json_lines('{"a": "x\u2028y"}\r\n\r\n \n[2]')
    assert records == [{"a": "x\u2028y"}, [2]]
    assert find_lines([(0, "a"), (1,)]) == {(0, "a"): 1, (1,): 4}
    assert parse_json_lines("")[0] == []


@pytest.mark.parametrize("row", ['{"a": "to', '{"a":\n1}', "1 2", "1, 2", '{"a": 1, "a": 1}', "NaN"])
def test_a_bad_json_line_is_invalid_at_its_line(row):
    with pytest.raises(InputInvalid) as caught:
        parse_json_lines('{"a": 1}\n\n' + row + "\n{}\n")
    assert caught.value.line == 3
