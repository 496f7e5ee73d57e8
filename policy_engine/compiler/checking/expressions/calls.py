"""The typing of calls: to the policy's own functions, to the library, and to `grade`."""

from collections.abc import Callable
from typing import Any

from ....model.diagnostics import PolicyError, suggest
from ....model.errors import EvaluationError
from ....model.grades import GRADES
from ....model.times import to_duration, to_time
from ....model.types import ANY, BROKEN, FLOAT, INT, STR, Field, Type, list_of, map_of, optional
from ....project.paths import normalise_glob
from ....project.registry import Traits
from ....runtime import functions
from ....runtime.numerals import version_key
from ....syntax import tree
from ....syntax.source import Span
from ....system.installation import PACK
from ...terms.building import broken, null, read, thunk
from ...terms.forms import (
    Adapt,
    Comprehension,
    Constant,
    FunctionCall,
    GradeOf,
    LibraryCall,
    ListOf,
    Local,
    Omitted,
    Quantifier,
    ReaderCall,
    Schema,
    Term,
)
from ..library import Callee, built_ins
from ..packs import pack_that_has
from ..relations import contains, held_by
from ..scope import Scope
from ..signatures import signature_of
from .access import default_of, dotted, field_of
from .conversions import coerce, comparable, report_optional, subject
from .habits import help_with_function, help_with_method
from .operators import check_key, check_ordered
from .traits import check_traits

Check = Callable[[tree.Expression, Scope, Type | None], Term]
Arguments = dict[str, tree.Expression]
GRADE = Type("choice", choices=tuple(grade.value for grade in GRADES), closed=True)
_KEYED = (functions.smallest, functions.largest, functions.in_order, functions.unique)
# A literal for one of these parameters is tried at once, so that a bad one is a compile error.
_TRIED: dict[tuple[Any, str], Callable[[str], object]] = {
    (functions.matches, "pattern"): functions.compiled_pattern,
    (functions.find_all, "pattern"): functions.compiled_pattern,
    (functions.glob, "patterns"): normalise_glob,
    (functions.time, "text"): to_time,
    (functions.duration, "text"): to_duration,
    (functions.parse_number, "value"): functions.parse_number,
    (functions.parse_int, "value"): functions.parse_int,
    (functions.compare_versions, "left"): version_key,
    (functions.compare_versions, "right"): version_key,
}


def check_call(node: tree.Call, scope: Scope, check: Check) -> Term:
    name = dotted(node.callee, scope)
    if own := scope.workspace.library.of_pack(node.span.source.name).get(name or ""):
        return _library_call(node, Callee(own, built_in=True), scope, check)
    entity = scope.module.find("value", name or "")
    if entity is not None and entity.kind == "function":
        scope.use(entity, node.callee.span)
        if entity.type is None:
            return broken()
        arguments = check_arguments(node, entity.parameters, scope, check)
        return broken() if arguments is None else FunctionCall(entity.plan, tuple(arguments.values()), entity.type)
    if name == "grade":
        return _grade(node, scope)
    callee = scope.workspace.library.find(name) if name else None
    if callee is None:
        _check_for_errors(node, scope, check)
        return _report_unknown(node, name, scope)
    return _library_call(node, callee, scope, check)


def check_arguments(
    node: tree.Call, parameters: tuple[Field, ...], scope: Scope, check: Check
) -> dict[str, Term] | None:
    """Give each parameter's term, in their order, or report why the arguments do not match them."""
    given = _match(node, parameters, scope, check)
    return None if given is None else {each.name: _argument(given, each, scope, check) for each in parameters}


def _report_unknown(node: tree.Call, name: str | None, scope: Scope) -> Term:
    if name is None:
        help = help_with_method(node.callee) if isinstance(node.callee, tree.Access) else None
        return scope.report(node.callee.span, "type", "only a function can be called", help)
    module, library = scope.module, scope.workspace.library
    own = [each for each in module.names("value") if (found := module.find("value", each)) and found.kind == "function"]
    if pack := pack_that_has(name):
        help = f"it belongs to `pack:{pack}`, and only that pack's own files can call it"
    else:
        help = help_with_function(name, [*own, *library.of_pack(node.span.source.name), *library.names()])
    return scope.report(node.callee.span, "unknown-name", f"there is no function `{name}`", help)


def _check_for_errors(node: tree.Call, scope: Scope, check: Check) -> None:
    for argument in (*node.arguments, *(keyword.value for keyword in node.keywords)):
        check(argument, scope, None)


def _match(node: tree.Call, parameters: tuple[Field, ...], scope: Scope, check: Check) -> Arguments | None:
    """Give each parameter its argument, or report why that cannot be done."""
    names = [parameter.name for parameter in parameters]
    given = dict(zip(names, node.arguments, strict=False))
    faults: list[tuple[Span, str, str | None]] = [
        (extra.span, "this argument is one too many", None) for extra in node.arguments[len(names) :][:1]
    ]
    for keyword in node.keywords:
        name = keyword.name
        if name.text not in names:
            faults.append((name.span, f"there is no parameter `{name.text}`", suggest(name.text, names, "parameters")))
        elif given.setdefault(name.text, keyword.value) is not keyword.value:
            faults.append((name.span, f"`{name.text}` is given twice", None))
    missing = [each.name for each in parameters if each.name not in given and each.default is None]
    if missing and not faults:
        faults.append((node.span, f"the argument `{missing[0]}` is missing", None))
    for span, message, help in faults:
        usage = "its parameters are `(" + ", ".join(f"{each.name}: {each.type}" for each in parameters) + ")`"
        scope.report(span, "arguments", message, help or usage)
    if faults:
        _check_for_errors(node, scope, check)
    return None if faults else given


def _argument(given: Arguments, parameter: Field, scope: Scope, check: Check) -> Term:
    return check(given[parameter.name], scope, parameter.type) if parameter.name in given else default_of(parameter)


def _grade(node: tree.Call, scope: Scope) -> Term:
    if scope.graded is None:
        return scope.report(node.span, "misplaced", "`grade` is available only in a gate's `report`", "use `needs`")
    name = dotted(node.arguments[0], scope.but(locals={})) if len(node.arguments) == 1 and not node.keywords else None
    if name is None:
        return scope.report(node.span, "arguments", "`grade` takes the name of one member of the gate")
    member = scope.resolve("member", tree.Name(node.arguments[0].span, name), "rule, lineage or gate")
    if member is None:
        return broken()
    scope.graded.setdefault(member, node.arguments[0].span)
    return GradeOf(member.name, optional(GRADE))


def _library_call(node: tree.Call, callee: Callee, scope: Scope, check: Check) -> Term:
    extension, target = callee.extension, callee.extension.target
    if extension.is_reader and not scope.in_from:
        help = f"declare an input: `artifact NAME from {extension.name}(...)`"
        scope.report(
            node.callee.span, "misplaced", f"`{extension.name}` is a reader, and can be called only in `from`", help
        )
    if target in (functions.smallest, functions.largest) and len(node.arguments) > 1:
        node = tree.Call(node.span, node.callee, (tree.ListLiteral(node.span, node.arguments),), node.keywords)
    signature = signature_of(callee, scope)
    given = _match(node, signature.parameters, scope, check)
    if given is None:
        return broken()
    variables: dict[str, Type] = {}
    terms: list[Term] = []
    for parameter in signature.parameters:
        if target in _KEYED and parameter.name == "by":
            terms.append(_key(target, terms[0], variables["T"], given.get("by"), scope, node))
        elif target is functions.conforms and parameter.name == "schema":
            terms.append(_schema(given["schema"], scope))
        elif target is functions.parse_json and parameter.name not in given:
            terms.append(Omitted())
        elif parameter.name in given and contains(parameter.type, "variable"):
            terms.append(_generic(check(given[parameter.name], scope, None), parameter.type, variables, scope, node))
        else:
            terms.append(_argument(given, parameter, scope, check))
        _try_literals(terms[-1], _TRIED.get((target, parameter.name)), scope)
    traits = check_traits(
        node, callee, {each.name: term for each, term in zip(signature.parameters, terms, strict=True)}, scope
    )
    return _invocation(node, callee, traits, terms, traits.result or _substitute(signature.result, variables), scope)


def _invocation(node: tree.Call, callee: Callee, traits: Traits, terms: list[Term], result: Type, scope: Scope) -> Term:
    extension, target = callee.extension, callee.extension.target
    if target is functions.get:
        check_key(terms[1], terms[0].type, scope)
    if target is functions.count:
        return _count(terms[0], scope, node)
    if target in (functions.any_holds, functions.all_hold):
        return Quantifier("any" if target is functions.any_holds else "all", _lazily(terms[0]))
    if target is functions.first:
        terms = [_lazily(terms[0])]
    scope.owner.reads_project |= extension.takes_project
    term: Term
    if extension.is_reader:
        term = ReaderCall(extension, traits, scope.owner.name, tuple(terms), result)
        scope.owner.readers.append(term)
    else:
        # The patterns of the packs that ship pick out tests and paths, which their findings must go on naming.
        is_own = id(node) not in scope.asserted and not node.span.source.name.startswith(PACK)
        seeks = is_own and target in (functions.matches, functions.find_all)
        term = LibraryCall(extension, tuple(terms), result, is_hosted=not callee.built_in, seeks=seeks)
    # An input is checked against its type anyway. Anywhere else, a host's word for its result is not taken.
    is_whole_input = scope.in_from and node is scope.owner.declaration.source
    if callee.built_in or is_whole_input:
        return term
    unchecked = Adapt("plain", term, ANY, f"{extension.name}(...)") if result == ANY else term
    return coerce(unchecked.but(type=ANY, node=node), result, scope, node.span)


def _lazily(items: Term) -> Term:
    """For a function that stops early, whose comprehension must not run ahead of it."""
    if not isinstance(items, Comprehension):
        return items
    return Comprehension(items.element, items.loops, is_lazy=True).in_place_of(items)


def _count(items: Term, scope: Scope, node: tree.Call) -> Term:
    item = items.type.item if items.type.arguments else BROKEN
    if item.kind == "optional":
        help = "filter out the nulls, or write `len(...)` to count them too"
        return scope.report(node.span, "unguarded-optional", f"an item of `{subject(items)}` may be null", help)
    return LibraryCall(built_ins()["count" if item.kind in ("bool", "any") else "len"], (items,), INT)


def _generic(term: Term, wanted: Type, variables: dict[str, Type], scope: Scope, node: tree.Call) -> Term:
    span = term.node.span if term.node else node.span
    if term.type.kind == "optional":
        term = report_optional(term, scope, span)
    type = term.type
    if wanted.kind == "variable":
        accepted = {
            "Sized": list_of(ANY) if type.kind not in ("str", "choice", "map", "record", "any") else type,
            "Patterns": list_of(STR) if type.kind == "list" else ANY if type == ANY else STR,
            "Id": INT if type.kind == "int" else ANY if type == ANY else STR,
        }[wanted.name]
        if wanted.name == "Patterns" and type == ANY:
            term = Adapt("one_or_many", term, ANY)
            accepted = list_of(STR)
        return coerce(term, accepted, scope, span)
    item = held_by(type) if wanted.kind == "map" else type.item if type.kind == wanted.kind else ANY
    if wanted.item.name == "Number":
        variables["Number"] = INT if item.kind in ("int", "never") else ANY if item == ANY else FLOAT
        return coerce(term, list_of(FLOAT), scope, span)
    term = coerce(term, Type(wanted.kind, (item,)), scope, span)
    variables["T"] = BROKEN if term.type == BROKEN else item
    return term


def _substitute(type: Type, variables: dict[str, Type]) -> Type:
    if type.kind == "variable":
        return variables[type.name]
    arguments = tuple(_substitute(argument, variables) for argument in type.arguments)
    return optional(arguments[0]) if type.kind == "optional" else type._replace(arguments=arguments)


def _key(target: Any, items: Term, item: Type, by: tree.Expression | None, scope: Scope, node: tree.Call) -> Term:
    local = Local("item", item)
    key = read(local).but(node=tree.Variable(node.span, "item"))
    if by is not None:
        if not isinstance(by, tree.Constant) or not isinstance(by.value, str):
            return scope.report(by.span, "arguments", "`by` takes a field's name as a literal", 'write `by="name"`')
        key = field_of(key, tree.Name(by.span, by.value), scope).but(node=tree.Variable(by.span, by.value))
    if target is functions.unique:
        return thunk(
            comparable(
                key, ANY if key.type.present.kind in ("list", "map") and not contains(key.type, "record") else key.type
            ),
            local,
        )
    if by is None and item.kind == "record":
        return scope.report(node.span, "type", f"the records of `{subject(items)}` have no order", 'add `by="field"`')
    # Sorting choices themselves only lists them. Anything else would rank them by the alphabet.
    only_lists = target is functions.in_order and by is None and key.type.kind == "choice"
    check_ordered(key, STR if only_lists else key.type, scope, node.span)
    return null() if by is None else thunk(key, local)


def _schema(path: tree.Expression, scope: Scope) -> Term:
    if not isinstance(path, tree.Constant) or not isinstance(path.value, str):
        return scope.report(path.span, "arguments", "a schema is named by a literal path, relative to the policy file")
    from cerberus import SchemaError, Validator

    from ....project.files import FakeProject
    from ....readers.files import parse

    try:
        source = scope.workspace.sources.read(path.value, path.span)
        schema = parse(FakeProject({}), source.name, source.text.encode(), "yaml")
        if not isinstance(schema, dict):
            raise SchemaError("it must be a mapping")
        Validator(schema)
    except PolicyError as error:
        scope.workspace.diagnostics += error.diagnostics
        return broken()
    except (EvaluationError, SchemaError, TypeError, AttributeError) as error:
        return scope.report(path.span, "schema", f"`{path.value}` is not a Cerberus schema: {error}")
    return Schema(schema, map_of(ANY))


def _try_literals(term: Term, attempt: Callable[[str], object] | None, scope: Scope) -> None:
    for literal in (term.items if isinstance(term, ListOf) else (term,)) if attempt else ():
        if attempt and isinstance(literal, Constant) and isinstance(literal.value, str) and literal.node:
            try:
                attempt(literal.value)
            except EvaluationError as error:
                scope.report(literal.node.span, "bad-literal", str(error))
