"""One evaluation's inputs, params, values and mode, each worked out when first needed."""

from contextlib import suppress

from policy_engine.syntax import tree

from .expressions import Scope, asserted
from .lineage import Graph
from .values import Fault, conform, plain

_LATEST = {}


class Absent(Exception):
    """An input's own reader found nothing."""


def asserted_in(declarations):
    """Trials make hundreds of worlds of one policy, so the answer for the latest is kept."""
    if _LATEST.get("declarations") is not declarations:
        assertions = (node for each in declarations for node in each.walk() if isinstance(node, tree.Assertion))
        tests = {id(test) for each in assertions for test in asserted(each.condition)}
        _LATEST.update(declarations=declarations, tests=tests)
    return _LATEST["tests"]


class World:
    def __init__(self, declarations, call, attested_only=False):
        self.declarations, self.call, self.attested_only = declarations, call, attested_only
        self.types = {each.name.text: each.type for each in declarations if isinstance(each, tree.TypeDefinition)}
        values = (tree.Param, tree.Input, tree.Definition, tree.Lineage, tree.Modes)
        self.declared = {each.name.text: each for each in declarations if isinstance(each, values)}
        self.readers = {"file": self.file, "signed": self.signed}
        self.asserted = asserted_in(declarations)
        self.known = {}
        self.read = set()
        # The inputs that trials read, and `mode` if they read that.
        self.tried = set()
        self.doubted = set()
        self.grades = {}

    def value(self, name):
        if name not in self.known:
            try:
                self.known[name] = self.compute(self.declared[name])
            except Fault as fault:
                fault.is_breakdown |= not self.claims_behind(self.declared[name])
                self.known[name] = fault
        if isinstance(self.known[name], Fault):
            raise self.known[name]
        return self.known[name]

    def claims_behind(self, node):
        """The evidence, other than what is only computed from evidence, that an expression or declaration reads."""
        own = {node.name.text} if isinstance(node, tree.Input) and node.kind == "evidence" else set()
        parts = filter(None, (node.loop, node.id, node.parents, node.per)) if isinstance(node, tree.Lineage) else [node]
        names = {each.name for part in parts for each in part.walk() if isinstance(each, tree.Variable)}
        return own.union(*(self.claims_behind(self.declared[name]) for name in names & self.declared.keys()))

    def compute(self, node):
        match node:
            case tree.Param() if node.name.text in self.call["params"]:
                return conform(self.call["params"][node.name.text], node.type, self.types)
            case tree.Param():
                return Scope(self).value(node.default)
            case tree.Definition():
                return Scope(self).value(node.value)
            case tree.Input():
                return self.input(node)
            case tree.Modes():
                return self.mode(node)
        return Graph(node, Scope(self)).value()

    def mode(self, node):
        scope = Scope(self)
        if node.declared is not None:
            declared = scope.value(node.declared)
            if any(mode.name.text == declared and scope.holds(mode.fits) for mode in node.modes):
                return declared
            # The finding names the lightest that fits. An error on the way to it does not soften the failure.
            with suppress(Fault):
                self.lightest(node)
            raise Fault("wrong-mode", "failed", "mode")
        return self.lightest(node)

    def lightest(self, node):
        for mode in node.modes:
            if Scope(self).holds(mode.fits):
                return mode.name.text
        raise Fault("no-mode-fits", subject="mode")

    def file(self, path):
        raise Absent

    def signed(self, records):
        if records is None:
            raise Absent
        return plain(records)

    def input(self, node):
        name = node.name.text
        self.read.add(name)
        is_claim = node.kind == "evidence"
        try:
            value = self.call["inputs"][name] if name in self.call["inputs"] else Scope(self).value(node.source)
            self.checked(node, value)
            if is_claim and name not in self.call["attested"]:
                value = self.weighed(node, value)
        except Fault as fault:
            self.doubted |= {name} if is_claim else set()
            fault.is_breakdown |= is_claim
            raise
        except Absent:
            self.doubted |= {name} if is_claim else set()
            if node.default is None or (is_claim and self.attested_only):
                raise Fault("input-missing", subject=name) from None
            value = Scope(self).value(node.default)
        return self.checked(node, value)

    def checked(self, node, value):
        try:
            return conform(value, node.type, self.types)
        except Fault:
            raise Fault("input-invalid", "failed", node.name.text) from None

    def weighed(self, node, value):
        """Evidence that nobody vouches for: all of it the first time, and its signed records the second."""
        source = node.source
        can_be_signed = isinstance(source, tree.Call) and source.callee.name == "signed"
        signed = [record for record in value if record["signed"]] if can_be_signed else []
        if not signed or signed != value:
            self.doubted.add(node.name.text)
        if not self.attested_only:
            return value
        if not signed:
            raise Absent
        return signed
