"""The functions and readers that policies may call."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

Target = TypeVar("Target", bound=Callable[..., Any])


class Extension(NamedTuple):
    signature: str
    target: Callable[..., Any]
    is_reader: bool
    takes_project: bool

    @property
    def name(self) -> str:
        return self.signature.partition("(")[0].strip()


class Registry:
    """Functions and readers, each with a signature in the policy language, such as `shout(text: str) -> str`."""

    def __init__(self) -> None:
        self._extensions: dict[str, Extension] = {}

    def function(self, signature: str, *, project: bool = False) -> Callable[[Target], Target]:
        """Register a pure function. With `project`, its first argument is the Project, so that it can hash files."""
        return self._adder(signature, is_reader=False, takes_project=project)

    def reader(self, signature: str) -> Callable[[Target], Target]:
        """Register a reader, for use in `from`. Its first argument is the Project."""
        return self._adder(signature, is_reader=True, takes_project=True)

    def __iter__(self) -> Iterator[Extension]:
        return iter(self._extensions.values())

    def _adder(self, signature: str, *, is_reader: bool, takes_project: bool) -> Callable[[Target], Target]:
        def add(target: Target) -> Target:
            extension = Extension(signature, target, is_reader, takes_project)
            if extension.name in self._extensions:
                raise ValueError(f"`{extension.name}` is already registered")
            self._extensions[extension.name] = extension
            return target

        return add
