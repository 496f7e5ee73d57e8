import json

import editor_schema
import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML
from test_yaml_form import YAML as EVERY_DECLARATION

from policy_engine import PolicyError
from policy_engine.syntax.source import Source
from policy_engine.syntax.yaml_form import parse_yaml_policy

VALIDATOR = Draft7Validator(json.loads(editor_schema.FILE.read_text()))


def test_it_is_in_step_with_the_cerberus_schemas():
    assert editor_schema.FILE.read_text() == editor_schema.text()
    Draft7Validator.check_schema(VALIDATOR.schema)
    assert all(f'"#/definitions/{name}"' in editor_schema.text() for name in VALIDATOR.schema["definitions"])


def test_it_accepts_every_kind_of_declaration():
    VALIDATOR.validate(YAML(typ="safe", pure=True).load(EVERY_DECLARATION))


@pytest.mark.parametrize(
    "text",
    [
        "rule: {}",
        "rules: {r: {steps: [{require: x, els: y}]}}",
        "rules: {r: {steps: [{for: x in y, steps: [{check: x, grade: bad}]}]}}",
        "gates: {g: {title: t}}",
        "machines: {m: {initial: a, finals: {}, states: {a: {on: {go: {to: b, routes: []}}}}}}",
    ],
)
def test_both_refuse(text):
    assert not VALIDATOR.is_valid(YAML(typ="safe").load("language: 1\n" + text))
    with pytest.raises(PolicyError):
        parse_yaml_policy(Source("a.policy.yaml", "language: 1\n" + text))
