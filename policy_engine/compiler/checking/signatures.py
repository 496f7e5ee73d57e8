"""The types that a registered function or reader is declared with."""

from functools import cache
from typing import NamedTuple

from ...model.types import Field, Type
from ...syntax import tree
from ...syntax.parser import parse
from ...syntax.source import Fragment, Source
from .annotations import resolve_fields, resolve_type
from .library import Callee
from .scope import Scope

_VARIABLES = {name: Type("variable", name=name) for name in ("T", "Number", "Sized", "Patterns", "Id")}


class Signature(NamedTuple):
    parameters: tuple[Field, ...]
    result: Type


def signature_of(callee: Callee, scope: Scope) -> Signature:
    written = _parsed(callee.extension.signature)
    variables = _VARIABLES if callee.built_in else {}
    return Signature(
        resolve_fields(written.parameters, scope, variables), resolve_type(written.result, scope, variables)
    )


@cache
def _parsed(text: str) -> tree.Signature:
    signature: tree.Signature = parse(Fragment.whole(Source("<signature>", text)), "signature")
    return signature
