"""What is remembered during one check, so that every rule judges the same state of the project."""

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, ExitStack
from typing import Any, TypeVar

from ..model.limits import Meter
from .documents import Document

T = TypeVar("T")


class Memory:
    """The evaluator's side of a Project. Nothing else keeps state from one part of a check to another."""

    __slots__ = (
        "__weakref__",
        "_held",
        "_results",
        "_stack",
        "attested",
        "consulted",
        "contents",
        "digests",
        "documents",
        "host",
        "kinds",
        "meter",
        "plain",
        "policy_commit",
        "sizes",
        "tool_call",
        "warnings",
    )

    def __init__(self, policy_commit: str | None) -> None:
        self.policy_commit = policy_commit  # if there is one, the trust file is read from it
        self.tool_call: dict[str, Any] | None = None  # under a hook, what the agent is about to do
        self.host: Any = None  # under `ci`, what the code host says of the request
        self.meter = Meter()
        self.kinds: dict[str, str] = {}
        self.sizes: dict[str, int] = {}
        self.contents: dict[str, bytes] = {}
        self.digests: dict[str, str] = {}
        self.documents: list[Document] = []
        self.plain: set[int] = set()  # by identity, the values of documents that can hold nothing but plain data
        self.attested: dict[int, Any] = {}
        self.consulted: set[str] = set()
        self.warnings: dict[str, str] = {}  # what readers passed over: the code of each message
        self._results: dict[Hashable, Any] = {}
        self._held: dict[Hashable, Any] = {}
        self._stack: ExitStack | None = None

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Give what `compute` gave the first time that it succeeded for this key."""
        if key not in self._results:
            self._results[key] = compute()
        result: T = self._results[key]
        return result

    def held(self, key: Hashable, acquire: Callable[[], AbstractContextManager[T]]) -> T:
        """The same for what must be let go of, such as a temporary folder. It lasts until `release`."""
        if self._stack is None:
            from weakref import finalize

            self._stack = ExitStack()
            finalize(self, self._stack.close)
        if key not in self._held:
            self._held[key] = self._stack.enter_context(acquire())
        resource: T = self._held[key]
        return resource

    def release(self) -> None:
        if self._stack is not None:
            self._held.clear()
            self._stack.close()
