"""Checks what follows `wants`."""

from ....model.wants import WANT_PARAMETERS, WANT_USAGE
from ....syntax import tree
from ...terms.building import broken, text
from ...terms.forms import Constant, RecordOf, Term
from ..expressions.calls import check_arguments
from ..expressions.forms import check
from ..scope import Scope


def check_want(node: tree.Want, scope: Scope) -> Term:
    """Give a record of the fields of a Want."""
    kind = node.kind.text
    if kind not in WANT_PARAMETERS:
        return scope.report(node.kind.span, "unknown-name", f"`{kind}` is not something that can be wanted", WANT_USAGE)
    arguments = check_arguments(node.as_call(), WANT_PARAMETERS[kind], scope, check)
    if arguments is None:
        return broken()
    for name, term in arguments.items():
        if isinstance(term, Constant) and isinstance(term.value, str) and not term.value.strip() and term.node:
            scope.report(term.node.span, "bad-literal", f"a want's `{name}` cannot be blank", WANT_USAGE)
    return RecordOf(None, ("kind", *arguments), (text(kind), *arguments.values())).but(node=node)
