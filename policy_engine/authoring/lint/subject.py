"""A compiled policy, with what the checker knew of each of its expressions."""

from collections.abc import Iterator

from ...compiler.checking.names import Entity
from ...compiler.checking.scope import Scope
from ...compiler.pipeline import analyse_file
from ...compiler.sources.files import Sources
from ...compiler.terms.forms import FunctionCall, Term
from ...model.diagnostics import Diagnostic
from ...project.registry import Registry
from ...syntax import tree
from ...system.installation import PACK
from ..substance import dotted_name, own_gates, substantial_nodes


class Subject:
    def __init__(self, name: str, root: str | None, sources: Sources, registry: Registry | None) -> None:
        self.root = root
        self._checked: dict[int, tuple[tree.Node, Term, Scope]] = {}
        self._nodes: dict[Entity, list[tree.Node]] = {}
        self.analysis = analyse_file(name, registry, with_tests=True, sources=sources, observer=self._observe)
        self.graph = self.analysis.graph
        # An imported pack is not the author's to mend.
        self.own_files = {
            file.span.source.name: file
            for file in sources.trees
            if not file.span.source.name.startswith(PACK)
            or file.span.source.name.startswith(name.partition("/")[0] + "/")
        }
        self.entities = [each for each in self.analysis.root.entities() if each.span.source.name in self.own_files]
        self.gates = own_gates(self.analysis)

    def of_kind(self, *kinds: str) -> list[Entity]:
        return [each for each in self.entities if each.kind in kinds]

    def nodes(self, entity: Entity) -> list[tree.Node]:
        """Those that bear on a grade. A lineage is two entities, and its nodes are given once."""
        if entity not in self._nodes:
            self._nodes[entity] = [] if entity.kind == "links" else list(substantial_nodes(entity.declaration))
        return self._nodes[entity]

    def all_nodes(self) -> Iterator[tree.Node]:
        return (node for entity in self.entities for node in self.nodes(entity))

    def term(self, node: tree.Node) -> Term | None:
        return self._checked[id(node)][1] if id(node) in self._checked else None

    def inputs(self, node: tree.Node) -> tuple[str, ...]:
        if id(node) not in self._checked:
            return ()
        _, term, scope = self._checked[id(node)]
        return scope.inputs_behind(term)

    def referent(self, node: tree.Node) -> Entity | None:
        """The declaration that a name stands for, or that a call is to."""
        if id(node) not in self._checked or not (
            name := dotted_name(node.callee if isinstance(node, tree.Call) else node)
        ):
            return None
        _, term, scope = self._checked[id(node)]
        if isinstance(node, tree.Call) and not isinstance(term, FunctionCall):
            return None
        return None if name.partition(".")[0] in scope.locals else scope.module.find("value", name)

    def definition(self, node: tree.Expression) -> tree.Expression:
        """What a `let` value's name stands for. Anything else stands for itself."""
        while (entity := self.referent(node)) and entity.kind == "value":
            node = entity.declaration.value
        return node

    def built_in(self, node: tree.Node) -> str | None:
        return dotted_name(node.callee) if isinstance(node, tree.Call) and self.referent(node) is None else None

    def _observe(self, node: tree.Expression | tree.Name, term: Term, scope: Scope) -> None:
        self._checked[id(node)] = (node, term, scope)


def warning(node: tree.Node, code: str, message: str, help: str) -> Diagnostic:
    return node.span.diagnostic(code, message, help, "warning")
