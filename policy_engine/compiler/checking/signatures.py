"""The types that a registered function or reader is declared with."""

from functools import cache
from typing import NamedTuple

from ...model.types import Field, Type
from ...syntax import prebuilt, tree
from ...syntax.parser import parse
from ...syntax.source import Fragment, Source
from .annotations import resolve_fields, resolve_type
from .library import Callee
from .scope import Scope

_VARIABLES = {name: Type("variable", name=name) for name in ("T", "Number", "Sized", "Patterns", "Id")}


class Signature(NamedTuple):
    parameters: tuple[Field, ...]
    result: Type


# These have no faults to report, and name none of a policy's types, so they are the same in every scope.
_BUILT_IN: dict[str, Signature] = {}


def signature_of(callee: Callee, scope: Scope) -> Signature:
    text = callee.extension.signature
    if not callee.built_in:
        return _resolved(text, scope, {})
    if text not in _BUILT_IN:
        _BUILT_IN[text] = _resolved(text, scope, _VARIABLES)
    return _BUILT_IN[text]


def _resolved(text: str, scope: Scope, variables: dict[str, Type]) -> Signature:
    written = parse_signature(text)
    return Signature(
        resolve_fields(written.parameters, scope, variables), resolve_type(written.result, scope, variables)
    )


@cache
def parse_signature(text: str) -> tree.Signature:
    signature: tree.Signature | None = prebuilt.read("signature", text)
    return signature or parse(Fragment.whole(Source("<signature>", text)), "signature")
