"""What is run besides the two evaluations, so that nobody's word hides an attested failure."""

from contextlib import suppress
from itertools import combinations

from .expressions import Scope
from .statements import Sheet
from .values import Fault
from .world import Absent, World


class Trial(World):
    """Signed records, and all that the `believed` inputs say. Any other input is empty."""

    def __init__(self, first, believed=(), is_blank=False):
        super().__init__(first.declarations, first.call)
        self.believed, self.is_blank = believed, is_blank
        self.read = first.tried

    def input(self, node):
        name = node.name.text
        self.read.add(name)
        if node.kind != "evidence" or name in self.believed:
            return super().input(node)
        return [] if self.is_blank else self.attested(node) or []

    def attested(self, node):
        """What is attested of an input, or None."""
        if not self.is_doubted(node) and node.name.text in self.call["attested"]:
            return super().input(node)
        with suppress(Absent):
            if node.name.text == "runs" and (signed := [r for r in Scope(self).value(node.source) if r["signed"]]):
                return self.checked(node, signed)
        return None

    def is_doubted(self, node):
        world = World(self.declarations, self.call)
        world.read = self.read
        with suppress(Fault):
            world.input(node)
        return node.name.text in world.doubted

    def has_attested(self, node):
        try:
            return self.attested(node) is not None
        except Fault:
            return True

    def mode(self, node):
        self.read.add("mode")
        try:
            return super().mode(node)
        except Fault as fault:
            if fault.code != "wrong-mode" or not self.claims_behind(node):
                raise
            return self.lightest(node)


def splits(words):
    return [each for name in words if len(words) > 1 for each in ({name}, words - {name})]


def may_apply(first, member):
    try:
        if Scope(silent := Trial(first)).holds(member.when):
            return True
        claims = (first.declared[name] for name in first.claims_behind(member.when))
        words = {each.name.text for each in claims if silent.is_doubted(each) and not silent.has_attested(each)}
        return any(Scope(Trial(first, words - silenced)).holds(member.when) for silenced in splits(words))
    except Fault:
        return True


def hidden_failures(first, rule, claims):
    silent = Trial(first)
    doubted = {name for name in claims if silent.is_doubted(first.declared[name])}
    signed = {name for name in claims if silent.has_attested(first.declared[name])}
    if not signed:
        return []

    def run(world):
        sheet = Sheet(rule.name.text)
        sheet.block(rule.body, Scope(world))
        return sheet.findings

    in_silence = [each for each in run(silent) if each.refutes]
    needs_no_word = all(each.grade in ("provisional", "warn") for each in run(Trial(first, is_blank=True)))
    found = [each for each in in_silence if each.is_breakdown or needs_no_word or set() < each.reads <= signed]
    for size in range(len(signed & doubted)):
        for cut in combinations(sorted(signed & doubted), size + 1):
            found += [each for each in run(Trial(first, doubted - set(cut))) if each.refutes]
    words = doubted - signed
    for silenced in splits(words):
        refuting = (each for each in run(Trial(first, words - silenced)) if each.refutes)
        found += [each for each in refuting if each.is_breakdown or (each.reads & signed and not each.reads & silenced)]
    return found
