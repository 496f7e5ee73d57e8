"""The parser of large files must give what the usual one gives, or leave the file to it."""

import json
from random import Random

import pytest

from policy_engine.formats.json.large import parse_large
from policy_engine.formats.json.parsing import parse_json, parse_json_lines
from policy_engine.model.errors import EvaluationError
from policy_engine.packs import aharness

SOUND = [
    "-0",
    "-0.0",
    "1E2",
    "0.1e-400",
    "1e99",
    str(2**64),
    '"\\ud83d\\ude42 é"',
    '"1e999x"',
    "[true, null]",
]
SOUND += ["[" * 32 + "]" * 32, '{"b": 1, "a": {"b": 2}}', f'"{"[" * 200}"']
FAULTY = [
    "1e999",
    "[-1.8E+308]",
    "9" * 400 + ".0",
    "1" * 4301,
    "NaN",
    "-Infinity",
    '"\\ud800"',
    '"\\udc00"',
    "",
    "[1,]",
]
FAULTY += ['{"a": 1, "\\u0061": 2}', '[{"a": 1, "a": 1}]', "[" * 129 + "]" * 129, '"\t"', "01", "1 2", "1.", "\f1"]
FAULTY += ["1, 2", "1], [2", '["\\\\", 1e999, "\\""]']


@pytest.mark.parametrize("text", SOUND, ids=lambda text: ascii(text[:20]))
def test_a_sound_text_has_the_same_value(text):
    assert repr(parse_large(text.encode(), "json")[0]) == repr(parse_json(text)[0])


@pytest.mark.parametrize("text", FAULTY, ids=lambda text: ascii(text[:20]))
def test_a_faulty_text_is_left_to_the_usual_parser(text):
    with pytest.raises(EvaluationError):
        parse_json(text)
    assert parse_large(text.encode(), "json") is None
    assert not text.strip() or parse_large(f"1\n{text}\n".encode(), "jsonl") is None


@pytest.mark.parametrize("limit", [2, 32, 256])
def test_the_limit_on_nesting_holds(set_limit, limit):
    set_limit("NESTING", limit)
    assert parse_large(b"[" * (limit + 1) + b"]" * (limit + 1), "json") is None
    assert limit > 32 or parse_large(b"[" * limit + b"]" * limit, "json") is not None


@pytest.mark.parametrize("odd", [b"", b"1e999", b"[" * 129 + b"]" * 129, b'{"a": 1, "a": 2}', b'"\\ud800"', b"\xff"])
@pytest.mark.parametrize("end", [b"", b"\n", b'\n{"cut'])
def test_a_large_log_of_aharness_has_the_same_lines(odd, end):
    content = b'{"a": 1}\r\n \n' + odd + b"\n[2]" + end
    assert aharness._many_lines(content) == aharness._lines(content, aharness._parsed)


def test_lines_are_the_same():
    random = Random(1)
    items = ['a "]}, \\', 1.5e-7, None, [], {"k": [{"]": "["}]}, {"id": 1, "more": [2, 3]}]
    deep = json.loads("[" * 9 + "]" * 9)
    text = json.dumps({"flat": random.choices(items, k=500), "deep": random.choices([*items, deep], k=500)}, indent=1)
    paths = [(key, number) for key in ("flat", "deep") for number in (0, 499, *random.sample(range(500), 20))]
    assert parse_large(text.encode(), "json")[1](paths) == parse_json(text)[1](paths)
    rows = '{"a": 1}\r\n\n  \n[2]\n'
    (value, lines), (usual, usual_lines) = parse_large(rows.encode(), "jsonl"), parse_json_lines(rows)
    assert (value, lines([(0,), (1, 0)])) == (usual, usual_lines([(0,), (1, 0)]))
