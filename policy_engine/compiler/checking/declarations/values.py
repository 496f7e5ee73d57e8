"""Checks the declarations that have a type: types, params, inputs, values, functions and modes."""

from ....model.types import ANY, BOOL, STR, Type
from ....runtime.plan import InputPlan, ModesPlan, ParamPlan, ValuePlan
from ....syntax import tree
from ...terms.building import read
from ...terms.forms import Comprehension, Local, ReaderCall, Term, TypeCheck, walk
from ..annotations import resolve_fields, resolve_type
from ..expressions.conversions import report_misfit, serving_as
from ..expressions.explanations import site_of
from ..expressions.forms import check
from ..relations import contains, has_times, overlap, widened
from ..scope import Scope, origin_of


def check_type(node: tree.TypeDefinition, scope: Scope) -> None:
    type = resolve_type(node.type, scope)
    scope.owner.type = type._replace(name=scope.owner.name) if type.kind in ("record", "choice") else type


def check_param(node: tree.Param, scope: Scope) -> None:
    owner, module = scope.owner, scope.module
    type = resolve_type(node.type, scope)
    value = check(node.default, scope, type) if node.default else None
    if node.name.text in module.bindings:
        owner.uses.clear()
        binding, giver = module.bindings[node.name.text]
        value = check(binding.value, scope.but(module=giver), type)
        owner.plan = ValuePlan(scope.routine(value))
    else:
        owner.plan = ParamPlan(type, scope.optional_routine(value), origin_of(node.span))
    owner.type, owner.inputs = type, scope.inputs_behind(value)


def check_input(node: tree.Input, scope: Scope) -> None:
    owner = scope.owner
    source = check(node.source, scope.but(in_from=True))
    type = resolve_type(node.type, scope) if node.type else widened(source.type)
    spelt_as_text = has_times(type) and contains(source.type, "str", "choice")
    if not overlap(source.type, type) and not spelt_as_text:
        report_misfit(source, ANY if node.type is None else type, scope, node.source.span)
    source = serving_as(source, type)
    default = check(node.default, scope, type) if node.default else None
    if node.default is not None and not _reads_once(source):
        help = "with several readers it would hide what the others found: give each an input; with none, use `??`"
        scope.report(node.default.span, "misplaced", "`default` needs a `from` that calls one reader, once", help)
    owner.type, owner.inputs = type, (owner.name, *scope.inputs_behind(source))
    owner.plan = InputPlan(
        type,
        accepts=scope.routine(TypeCheck(type)),
        read=scope.routine(source),
        default=scope.optional_routine(default),
        is_evidence=node.kind == "evidence",
        sources=(),
        is_claim=node.kind == "evidence",
        typed_by_reader=node.type is None and isinstance(source, ReaderCall),
        has_times=has_times(type),
        origin=origin_of(node.span, inputs=owner.inputs),
    )


def _reads_once(source: Term) -> bool:
    # All of a comprehension but its first source may be computed many times, and so is counted twice.
    repeated = [
        part
        for term in walk(source)
        if isinstance(term, Comprehension)
        for part in term.operands
        if part is not term.loops[0].source
    ]
    readers = [term for root in (source, *repeated) for term in walk(root) if isinstance(term, ReaderCall)]
    return len(readers) == 1 or any(term.type.kind == "broken" for term in walk(source))


def check_definition(node: tree.Definition, scope: Scope) -> None:
    owner = scope.owner
    parameters = resolve_fields(node.parameters or (), scope)
    locals = [Local(parameter.name, parameter.type) for parameter in parameters]
    for written, local in zip(node.parameters or (), locals, strict=True):
        scope = scope.naming(written.name, read(local))
    declared = resolve_type(node.type, scope) if node.type else None
    value = check(node.value, scope, declared)
    code = scope.routine(value, *locals)
    owner.type, owner.parameters, owner.inputs = declared or value.type, parameters, scope.inputs_behind(value)
    owner.plan = ValuePlan(code) if node.parameters is None else code


def check_modes(node: tree.Modes, scope: Scope) -> None:
    if not node.modes:
        scope.report(node.name.span, "empty", "there are no modes to choose from", "list them, lightest first")
    scope.report_repeats([mode.name for mode in node.modes], "mode")
    declared = check(node.declared, scope, STR) if node.declared else None
    tests = [check(mode.fits, scope, BOOL) if mode.fits else None for mode in node.modes]
    names = tuple(mode.name.text for mode in node.modes)
    scope.owner.type = Type("choice", choices=names, closed=True)
    scope.owner.inputs = scope.inputs_behind(declared, *tests)
    scope.owner.plan = ModesPlan(
        scope.optional_routine(declared),
        scope.optional_routine(declared and site_of(declared)),
        tuple((name, scope.optional_routine(test)) for name, test in zip(names, tests, strict=True)),
        origin_of(node.name.span, inputs=scope.owner.inputs),
    )
