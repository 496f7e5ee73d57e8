"""What a call says of where its result comes from, and the rule that a claim can only be evidence."""

from ....project.callables import mentions
from ....project.registry import Traits
from ....syntax import tree
from ...terms.forms import Constant, Term
from ..library import Callee
from ..scope import Scope


def check_traits(node: tree.Call, callee: Callee, arguments: dict[str, Term], scope: Scope) -> Traits:
    """Give the traits of a call, and report it if it would take a claim for a fact."""
    extension = callee.extension
    traits = extension.traits
    if not isinstance(traits, Traits):
        traits = traits({name: term.value for name, term in arguments.items() if isinstance(term, Constant)})
    # It need not call `attest` when nothing is signed, which is just when an artifact would be wrongly trusted.
    is_inferred = not traits.claims and extension.takes_project and mentions(extension.target, "attest")
    if (traits.claims or is_inferred) and (error := _misuse(extension.is_reader, scope)):
        reason = "uses `attest`, so it gives claims" if is_inferred else "gives claims"
        help = "write `evidence`: as an artifact, an unsigned record would count as verified"
        scope.report(node.callee.span, "misplaced", f"`{extension.name}` {reason}, and {error}", help)
    return traits._replace(claims=True) if is_inferred else traits


def _misuse(is_reader: bool, scope: Scope) -> str | None:
    if scope.in_from:
        return None if scope.owner.declaration.kind == "evidence" else "cannot be read as an `artifact`"
    # A reader outside `from` has its error already.
    return None if is_reader else "can be called only in the `from` of `evidence`"
