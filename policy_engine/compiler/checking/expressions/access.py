"""The typing of names, fields, indexes and slices."""

import json
from dataclasses import replace

from ....model.diagnostics import suggest
from ....model.types import ANY, BROKEN, INT, NULL, STR, TIME, Field, Type, list_of, optional
from ....runtime.evaluation import operations
from ....syntax import tree
from ....syntax.source import Span
from ...terms import Path, Term, call, choose, constant, is_null, null, once, text
from ..names import Entity
from ..relations import has_times
from ..scope import Scope
from .conversions import coerce, report_optional, revived, subject

_HABITS = {"True": "true", "False": "false", "None": "null", "none": "null", "nil": "null"}


def dotted(node: tree.Expression, scope: Scope) -> str | None:
    """Give the name that a node spells, if it is a declaration's: `name`, or `alias.name` for an import's."""
    parts: list[str] = []
    while isinstance(node, tree.Access) and not node.safe:
        parts.insert(0, node.name.text)
        node = node.target
    if not isinstance(node, tree.Variable) or (parts and node.name in scope.locals):
        return None
    module = scope.module
    for alias in [node.name, *parts][:-1]:
        if alias not in module.imports:
            return None
        module = module.imports[alias]
    return ".".join([node.name, *parts])


def variable(name: str, scope: Scope, span: Span) -> Term:
    if name in scope.locals:
        return narrowed(replace(scope.locals[name]), scope)
    if name == "now":
        return Term("context", TIME, value="now")
    entity = scope.module.find("value", name)
    if entity is None:
        return scope.report(span, "unknown-name", f"there is no value `{name}`", _help(name, scope))
    if entity.kind == "function":
        return scope.report(span, "type", f"`{name}` is a function", f"call it: `{name}(...)`")
    return narrowed(value_of(entity, scope, span), scope)


def value_of(entity: Entity, scope: Scope, span: Span) -> Term:
    scope.use(entity, span)
    return Term("global", entity.type or BROKEN, value=entity.name, path=(entity.name,))


def _help(name: str, scope: Scope) -> str | None:
    if name in _HABITS:
        return f"write `{_HABITS[name]}`"
    if name == "mode":
        return "declare `modes { ... }` first"
    if scope.module.find("member", name):
        return f"`{name}` is a rule or gate: name it in a gate, or after `needs`"
    if name in scope.module.imports:
        return f"`{name}` is an import: write `{name}.NAME`"
    return suggest(name, [*scope.locals, *scope.module.names("value"), "now"], "known values")


def narrowed(term: Term, scope: Scope) -> Term:
    if term.path is None or term.path not in scope.facts:
        return term
    result = replace(term, type=scope.facts[term.path])
    result = result if has_times(term.type) else revived(result)
    return replace(result, path=term.path, narrowed=True)


def access(target: Term, name: tree.Name, safe: bool, scope: Scope) -> Term:
    path = target.path and (*target.path, name.text)
    if safe and target.type.kind in ("optional", "any"):

        def unless_null(value: Term) -> Term:
            inner = field_of(replace(value, type=target.type.present, node=target.node), name, scope)
            return choose(is_null(value), null(), inner, optional(inner.type))

        own = {target.path: target.type.present} if target.path else {}
        return narrowed(replace(once(target, unless_null), path=path, when_present=target.when_present | own), scope)
    if target.type.kind == "optional":
        report_optional(target, scope, target.node.span if target.node else name.span, f"write `?.{name.text}`")
        target = replace(target, type=target.type.present)
    return narrowed(replace(field_of(target, name, scope), path=path), scope)


def field_of(target: Term, name: tree.Name, scope: Scope) -> Term:
    type = target.type
    if type.kind in ("broken", "never"):
        return constant(None, type)
    if type.kind in ("any", "map"):
        return _member(target, text(name.text))
    fields = _lineage_fields(type) if type.kind == "lineage" else type.fields
    field = next((field for field in fields if field.name == name.text), None)
    if field is None:
        help = suggest(name.text, [field.name for field in fields], "fields")
        if type.kind == "list":
            help = "write `len(...)`" if name.text in ("length", "len", "size") else "it is a list: loop over its items"
        described = f"`{subject(target)}`" if type.kind == "record" and not type.name else f"`{type}`"
        return scope.report(name.span, "unknown-field", f"{described} has no field `{name.text}`", help)
    if type.kind == "lineage":
        return Term("attribute", field.type, (target,), field.name)
    return revived(Term("field", field.type, (target,), field))


def _lineage_fields(lineage: Type) -> tuple[Field, ...]:
    records = list_of(lineage.item)
    return (Field("roots", records), Field("tips", records), Field("order", records), Field("layers", list_of(records)))


def index(target: Term, key: Term, scope: Scope, span: Span) -> Term:
    key_span = key.node.span if key.node else span
    if key.op == "constant" and isinstance(key.value, str) and target.type.present.kind in ("record", "map", "any"):
        return access(target, tree.Name(key_span, key.value), False, scope)
    if target.type.kind == "optional":
        return report_optional(target, scope, target.node.span if target.node else span)
    if target.type.kind in ("broken", "never"):
        return constant(None, target.type)
    key_type = {"list": INT, "str": INT, "choice": INT, "map": STR, "any": ANY}.get(target.type.kind)
    if key_type is None:
        help = (
            "a record's fields are named in the policy; make it a `map[...]`" if target.type.kind == "record" else None
        )
        return scope.report(span, "type", f"`{subject(target)}` is `{target.type}`, which cannot be indexed so", help)
    step = ("[]", key.value) if key.op == "constant" else key.path and ("[]", *key.path)
    path = target.path and step and (*target.path, step)
    return narrowed(replace(_member(target, coerce(key, key_type, scope, key_span)), path=path), scope)


def _member(container: Term, key: Term) -> Term:
    type = container.type
    held = type.item if type.arguments else ANY if type == ANY else STR
    return call(operations.member, held, container, key, text(subject(container)), op="member")


def sliced(target: Term, start: Term, stop: Term, scope: Scope, span: Span) -> Term:
    if target.type == ANY:
        return call(operations.sliced, ANY, target, start, stop)
    if target.type.kind != "list":
        target = coerce(target, STR, scope, target.node.span if target.node else span)
    return Term("slice", STR if target.type.kind == "choice" else target.type, (target, start, stop))


def default_of(field: Field) -> Term:
    return revived(constant(json.loads(field.default), field.type)) if field.default else constant(None, NULL)


def refined(term: Term, scope: Scope) -> Type:
    """The type of a record, with the optional fields that are known not to be null made plain."""

    def refine(type: Type, path: Path) -> Type:
        fields = []
        for field in type.fields:
            is_present = field.type.kind == "optional" and scope.facts.get((*path, field.name)) == field.type.item
            fields.append(
                field._replace(type=refine(field.type.present if is_present else field.type, (*path, field.name)))
            )
        return type._replace(fields=tuple(fields))

    return refine(term.type, term.path) if term.path and scope.facts else term.type
