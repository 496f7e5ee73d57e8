"""Messages that will not tell their reader what is wrong."""

import re
from collections.abc import Iterator

from ...model.diagnostics import Diagnostic
from ...syntax import tree
from ...syntax.comments import is_yaml
from .subject import Subject, warning


def check_messages(subject: Subject) -> Iterator[Diagnostic]:
    for rule in subject.of_kind("rule"):
        yield from _block(rule.declaration.body, None, frozenset())
        for node in rule.declaration.walk():
            text = (
                node.message if isinstance(node, tree.Assertion) else node.text if isinstance(node, tree.Fix) else None
            )
            is_raw = text is not None and text.span.source.text.startswith("'", text.span.start)
            if is_raw and isinstance(text, tree.Constant) and not is_yaml(text.span.source.name):
                names = set(re.findall(r"\{(\w+)[\w.]*\}", str(text.value)))
                for name in sorted(names & _variables(rule.declaration)):
                    message = f"single quotes show `{{{name}}}` as it is written"
                    yield warning(text, "raw-message", message, "use double quotes, which interpolate")


def _block(block: tree.Block, item: str | None, about_item: frozenset[str]) -> Iterator[Diagnostic]:
    """`about_item` holds the loops' variables, and the names that were computed from them."""
    for statement in block:
        match statement:
            case tree.Assertion(message=tree.Expression() as message) if item and about_item.isdisjoint(
                _variables(message)
            ):
                text = f"this says the same of every `{item}`"
                yield warning(message, "message-without-item", text, f"name the item, as in `{{{item}}}`")
            case tree.Let() if not about_item.isdisjoint(_variables(statement.value)):
                about_item |= {statement.name.text}
            case tree.For(loop=loop):
                yield from _block(statement.body, loop.names[0].text, about_item | {name.text for name in loop.names})
            case tree.If():
                yield from _block(statement.then, item, about_item)
                yield from _block(statement.otherwise, item, about_item)


def _variables(node: tree.Node) -> set[str]:
    return {each.name for each in node.walk() if isinstance(each, tree.Variable)}
