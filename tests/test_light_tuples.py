"""The type checker takes a LightTuple for a NamedTuple, so it must act as one."""

import pickle
from typing import NamedTuple

import pytest

from policy_engine.model.tuples import LightTuple


class Light(LightTuple):
    file: str
    line: int = 1
    code: str | None = None


class Named(NamedTuple):
    file: str
    line: int = 1
    code: str | None = None


@pytest.mark.parametrize(
    "make",
    [
        lambda kind: kind("a"),
        lambda kind: kind("a", code="c"),
        lambda kind: kind(line=2, file="a"),
        lambda kind: kind._make(["a", 2, "c"]),
        lambda kind: kind("a", 2)._replace(code="c", file="b"),
        lambda kind: pickle.loads(pickle.dumps(kind("a", 2))),
    ],
)
def test_it_holds_what_a_named_tuple_holds(make):
    light, named = make(Light), make(Named)
    assert (type(light), light, hash(light), light._asdict()) == (Light, named, hash(named), named._asdict())
    assert (light.file, light.line, light.code) == named
    assert repr(light) == repr(named).replace("Named", "Light")


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: Light(),
        lambda: Light("a", 1, "c", "d"),
        lambda: Light("a", file="b"),
        lambda: Light("a", lines=2),
        lambda: Light("a")._replace(lines=2),
    ],
)
def test_wrong_fields_are_refused(misuse):
    with pytest.raises(TypeError):
        misuse()
