"""What is declared and has no effect, or has it at too high a price."""

from collections.abc import Iterator

from ...compiler.checking.names import Entity
from ...compiler.codegen.optimiser import unindexed_joins
from ...compiler.terms.forms import walk
from ...model.diagnostics import Diagnostic
from ...syntax import tree
from ..substance import signature
from .subject import Subject, warning

_UNUSED = {"input": "input", "param": "param", "value": "value", "function": "value", "type": "type", "mode": "value"}


def check_usage(subject: Subject) -> Iterator[Diagnostic]:
    # A file without a gate is a library, whose users are elsewhere.
    if subject.gates:
        yield from _unreached(subject)
        yield from _unused(subject)
    for entity in subject.of_kind("rule"):
        yield from _locals(entity.declaration.body, ())
    for gate in subject.of_kind("gate"):
        seen: set[str] = set()
        for member in gate.declaration.members:
            if signature(member) in seen:
                message = f"`{member.name.text}` is in `{gate.name}` twice"
                yield warning(member, "repeated-member", message, "name the rule that was meant, or keep one")
            seen.add(signature(member))
    for condition in unindexed_joins([routine for entity in subject.graph.order for routine in entity.routines]):
        if node := next((term.node for term in walk(condition) if term.node), None):
            help = "if both inputs can be long, start the condition with an `==` or `in` between their fields"
            yield warning(node, "unindexed-join", "this is tried on every pair of records", help)


def _unreached(subject: Subject) -> Iterator[Diagnostic]:
    members = subject.analysis.root.spaces["member"].values()
    reached = subject.graph.below(set(subject.gates))
    for entity in (each for each in members if each not in reached):
        message = f"no gate reaches the {entity.kind} `{entity.name}`, so it is never judged"
        yield warning(entity.declaration.name, "unreached-rule", message, "add it to a gate, or remove it")


def _unused(subject: Subject) -> Iterator[Diagnostic]:
    root, network = subject.analysis.root, subject.graph.network
    outside = {used for each in (*subject.analysis.tests, root.follow) if each for used in each.uses}
    # Waivers and the runs of a machine are looked up by the policy's `base`.
    if (subject.graph.waivable or root.follow or root.spaces["machine"]) and (base := root.find("value", "base")):
        outside.add(base)
    used: set[Entity] = {each for each in network if network.in_degree(each)} | outside
    for entity in subject.entities:
        if entity.module is root and entity.kind in _UNUSED and entity not in used:
            noun = _UNUSED[entity.kind]
            help = "an input that nothing reads is never checked" if noun == "input" else "use it, or remove it"
            yield warning(entity.declaration.name, f"unused-{noun}", f"nothing uses `{entity.name}`", help)
    for file in subject.own_files.values():
        for node in (each for each in file.declarations if isinstance(each, tree.Import)):
            module = root.imports.get(node.name.text)
            inside = set(module.entities()) if module else set()
            users = (user for each in inside for user in network.predecessors(each))
            if inside and all(user.module is not root for user in users) and inside.isdisjoint(outside):
                message = f"nothing uses the import `{node.name.text}`, so none of its rules is judged"
                yield warning(node.name, "unused-import", message, f"add `{node.name.text}.GATE` to a gate")


def _locals(block: tree.Block, items: tuple[str, ...]) -> Iterator[Diagnostic]:
    for number, statement in enumerate(block):
        match statement:
            case tree.Let(name=name) if _is_unused(name, block[number + 1 :]):
                yield warning(name, "unused-local", f"nothing uses `{name.text}`", "use it, or remove it")
            case tree.For(loop=loop):
                for name in loop.names:
                    if _is_unused(name, (*filter(None, [loop.filter]), *statement.body)):
                        message = f"the loop never looks at `{name.text}`"
                        yield warning(name, "unused-local", message, f"use it, or call it `_{name.text}`")
                    if name.text in items and name.text != "_":
                        message = f"this hides the outer loop's `{name.text}`"
                        yield warning(name, "hidden-item", message, "give each loop's item a name of its own")
                yield from _locals(statement.body, (*items, *(name.text for name in loop.names)))
            case tree.If():
                yield from _locals(statement.then, items)
                yield from _locals(statement.otherwise, items)


def _is_unused(name: tree.Name, nodes: tuple[tree.Node, ...]) -> bool:
    parts = (part for node in nodes for part in node.walk())
    return name.text[0] != "_" and not any(isinstance(each, tree.Variable) and each.name == name.text for each in parts)
