"""The parts of a declaration that bear on a grade or a want, and not just on how a finding is worded or placed."""

from collections.abc import Iterator
from typing import Any

from ..compiler.checking.names import Entity, Module
from ..compiler.pipeline import Analysis
from ..syntax import tree

_WORDING: dict[type, tuple[str, ...]] = {
    tree.Assertion: ("message", "at", "code"),
    tree.Rule: ("title", "description", "link"),
    tree.Lineage: ("title", "description", "link", "fix", "codes"),
    tree.Gate: ("title", "reports"),
    tree.Member: ("code",),
    tree.State: ("prompt", "meta"),
}


def substance_of(node: tree.Node) -> dict[str, Any]:
    """A waiver names a code and a file, so those of a waivable check are of its substance."""
    wording = ("message",) if isinstance(node, tree.Assertion) and node.waivable else _WORDING.get(type(node), ())
    return {
        name: tuple(each for each in value if not isinstance(each, tree.Fix)) if type(value) is tuple else value
        for name, value in node.content().items()
        if name not in wording
    }


def substantial_children(node: tree.Node) -> list[tree.Node]:
    if isinstance(node, tree.Expression | tree.Name):
        return node.children()
    parts = (each for value in substance_of(node).values() for each in (value if type(value) is tuple else (value,)))
    return [each for each in parts if isinstance(each, tree.Node)]


def substantial_nodes(node: tree.Node) -> Iterator[tree.Node]:
    pending = [node]
    while pending:
        yield (current := pending.pop())
        pending += reversed(substantial_children(current))


def signature(part: Any) -> str:
    """Equal for two nodes just when they differ in wording alone."""
    if isinstance(part, tree.Node):
        return f"{type(part).__name__}({', '.join(map(signature, substance_of(part).values()))})"
    return f"[{', '.join(map(signature, part))}]" if type(part) is tuple else repr(part)


def dotted_name(node: tree.Node) -> str | None:
    if isinstance(node, tree.Access):
        target = dotted_name(node.target)
        return target and f"{target}.{node.name.text}"
    return node.name if isinstance(node, tree.Variable | tree.NamedType) else None


def names_in(node: tree.Node) -> set[str]:
    """Every name that it may refer to."""
    names = (each.text if isinstance(each, tree.Name) else dotted_name(each) for each in substantial_nodes(node))
    return set(filter(None, names))


def own_gates(analysis: Analysis) -> list[Entity]:
    """Those that can be checked. An import's are only members."""
    return [each for each in analysis.root.spaces["member"].values() if each.kind == "gate"]


def binding_of(entity: Entity) -> tree.Expression | None:
    """The value that an import gives to a param."""
    given = entity.module.bindings.get(entity.declaration.name.text) if entity.kind == "param" else None
    return given[0].value if given else None


def module_of_value(entity: Entity) -> Module:
    """The module whose names its value uses: its own, or the one whose import gives it."""
    return entity.module.bindings[entity.declaration.name.text][1] if binding_of(entity) else entity.module


def substantial_uses(entity: Entity) -> list[Entity]:
    bound = binding_of(entity)
    module = module_of_value(entity)
    named = {module.prefix + name for name in names_in(bound or entity.declaration)}
    used = [each for each in entity.uses if each.name in named or (entity.kind, each.kind) == ("gate", "mode")]
    if bound:
        types = (entity.module.find("type", name) for name in names_in(entity.declaration.type))
        used += filter(None, types)
    return used + (list(entity.aside.uses) if entity.kind == "machine" and entity.aside else [])


def substantial_reach(starts: list[Entity]) -> list[Entity]:
    """Nearest first, the starts included."""
    reached = list(dict.fromkeys(starts))
    known = set(reached)
    for entity in reached:
        for used in substantial_uses(entity):
            if used not in known:
                known.add(used)
                reached.append(used)
    return reached


def conditions_of(node: tree.Node) -> list[tree.Expression]:
    """Those that the node itself decides by."""
    match node:
        case tree.Assertion() | tree.If() | tree.Conditional():
            return [node.condition]
        case tree.Loop(filter=test) | tree.Member(when=test) | tree.Mode(fits=test) | tree.Route(guard=test) if test:
            return [test]
    return []


def has_want(node: tree.Node) -> bool:
    return any(isinstance(each, tree.Want) for each in node.walk())


def is_advice(statement: tree.Statement) -> bool:
    return isinstance(statement, tree.Assertion) and statement.grade is not None and statement.grade.text == "warn"
