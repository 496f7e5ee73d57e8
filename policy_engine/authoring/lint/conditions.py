"""Conditions whose outcome is known before anything is read, and the rules and modes that suffer from them."""

from collections.abc import Iterator

from ...model.diagnostics import Diagnostic
from ...syntax import tree
from ..substance import conditions_of, is_advice, substantial_children
from .claims import Claim, Claims
from .subject import Subject, warning

PROVEN_CODES = ("cannot-fail", "cannot-pass", "cannot-open", "unreachable-mode", "dead-route")  # with the solver
_LOGICAL = (tree.Logic, tree.Comparison, tree.Not)


def check_conditions(subject: Subject) -> Iterator[Diagnostic]:
    claims = Claims(subject)
    for entity in subject.entities:
        if entity.kind == "rule":
            yield from _rule(claims, entity.declaration)
        elif entity.kind == "mode":
            yield from _modes(claims, entity.declaration)
        elif entity.kind != "links":
            yield from _within(claims, entity.declaration, [])
    for logic in (node for node in subject.all_nodes() if isinstance(node, tree.Logic)):
        for operand in (each for number, each in enumerate(logic.operands) if each in logic.operands[:number]):
            yield _repeated(operand)


def _repeated(node: tree.Node) -> Diagnostic:
    return warning(node, "repeated-condition", "this is tested twice", "test what was meant, or keep one")


def _rule(claims: Claims, rule: tree.Rule) -> Iterator[Diagnostic]:
    can_fail: list[tree.Statement] = []
    yield from _block(claims, rule.body, [], can_fail, is_nested=False)
    # A rule that only gathers what it needs has no statements to look at.
    if not can_fail and any(isinstance(node, tree.Assertion) for node in rule.walk()):
        yield cannot_fail(rule)


def cannot_fail(rule: tree.Rule) -> Diagnostic:
    message = f"no statement of `{rule.name.text}` can lower its grade"
    return warning(rule.name, "cannot-fail", message, "mend its conditions; for advice, list it `as warn` in the gate")


def unreachable_mode(mode: tree.Mode) -> Diagnostic:
    help = "it never fits, or one before it always does: list the lightest first"
    return warning(mode.name, "unreachable-mode", f"the mode `{mode.name.text}` can never be chosen", help)


def _block(
    claims: Claims, block: tree.Block, known: list[Claim], can_fail: list[tree.Statement], is_nested: bool
) -> Iterator[Diagnostic]:
    """`known` holds wherever the block runs."""
    tested: list[tree.Expression] = []
    for statement in block:
        match statement:
            case tree.Assertion(condition=condition):
                # `require false` is how a branch or a loop says that reaching it is the fault.
                if not (is_nested and isinstance(condition, tree.Constant) and condition.value is False):
                    yield from _condition(claims, condition, known)
                if condition in tested and statement.keyword == "check" and not isinstance(condition, tree.Constant):
                    yield _repeated(condition)
                tested.append(condition)
                if not is_advice(statement) and claims.can_hold([*known, (condition, False)]):
                    can_fail.append(statement)
                if statement.keyword == "require" and claims.can_hold([*known, (condition, True)]):
                    known = [*known, (condition, True)]
            case tree.If(condition=condition):
                yield from _condition(claims, condition, known)
                for branch, holds in ((statement.then, True), (statement.otherwise, False)):
                    if claims.can_hold(inside := [*known, (condition, holds)]):
                        yield from _block(claims, branch, inside, can_fail, is_nested=True)
            case tree.For(loop=loop):
                yield from _within(claims, loop, known)
                if claims.can_hold(inside := [*known, *((each, True) for each in conditions_of(loop))]):
                    yield from _block(claims, statement.body, inside, can_fail, is_nested=True)
            case tree.Let():
                yield from _within(claims, statement, [])
                tested = []
            case tree.Replay():
                can_fail.append(statement)


def _within(claims: Claims, node: tree.Node, known: list[Claim]) -> Iterator[Diagnostic]:
    conditions = conditions_of(node)
    for child in substantial_children(node):
        if isinstance(child, _LOGICAL) or (
            isinstance(child, tree.Expression) and any(child is each for each in conditions)
        ):
            yield from _condition(claims, child, known)
        else:
            yield from _within(claims, child, [])


def _condition(claims: Claims, node: tree.Expression, known: list[Claim]) -> Iterator[Diagnostic]:
    for outcome in (True, False):
        if not claims.can_hold([*known, (node, not outcome)]):
            is_alone = not known or not claims.can_hold([(node, not outcome)])
            message = f"this is always {str(outcome).lower()}" + (
                "" if is_alone else ", given the conditions before it"
            )
            if not outcome and (not is_alone or isinstance(node, tree.Logic) or _is_chain(node)):
                yield warning(
                    node, "contradiction", message, "one part rules out another: check each bound, and `and` for `or`"
                )
            else:
                yield warning(node, "constant-condition", message, "test something that can differ, or remove it")
            return
    yield from _within(claims, node, [])


def _is_chain(node: tree.Expression) -> bool:
    return isinstance(node, tree.Comparison) and len(node.operators) > 1


def _modes(claims: Claims, modes: tree.Modes) -> Iterator[Diagnostic]:
    none_before: list[Claim] = []
    for mode in modes.modes:
        fits = mode.fits or tree.Constant(mode.span, True)
        # A declared mode is chosen whenever it fits, even if a lighter one does.
        if not claims.can_hold([(fits, True), *(() if modes.declared else none_before)]):
            yield unreachable_mode(mode)
        elif mode.fits:
            yield from _condition(claims, mode.fits, [])
        none_before.append((fits, False))
    if claims.can_hold(none_before):
        yield warning(modes.name, "no-fallback-mode", "some work fits no mode", "end with a mode that has no `fits`")
