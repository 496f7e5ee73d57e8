"""The `tool_call()` reader."""

from typing import Any

from ..model.errors import InputMissing
from ..project.files import Project
from ..project.registry import BuiltInRegistry, Traits

REGISTRY = BuiltInRegistry()


@REGISTRY.reader_with(
    Traits(is_tool_call=True),
    "tool_call() -> {host: str, tool: str, command: str?, paths: list[str], outside: list[str], content: str?}",
)
def read_tool_call(project: Project) -> dict[str, Any]:
    """What an agent is about to do. `paths` are those it would write, from the root; `outside` are absolute.
    `content` is the new text.
    """
    if project.memory.tool_call is None:
        raise InputMissing("there is a tool call only under `policy-engine hook`")
    return project.memory.tool_call
