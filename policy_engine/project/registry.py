"""The functions and readers that policies may call."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from ..model.tuples import LightTuple
from ..model.types import Type

Target = TypeVar("Target", bound=Callable[..., Any])


class Traits(LightTuple):
    """What the compiler, lint and the hook need to know of one call to a reader."""

    claims: bool = False  # it gives somebody's word, so it can be read only as `evidence`
    signed_by_people: bool = False  # an agent cannot make these claims
    vouches_for_a_tree: bool = False  # a record counts only for the work that it names
    is_current: bool = False  # the reader gives only what bears on the work as it stands
    reports_a_run: bool = False  # a tool wrote it, in a run that the engine did not see
    never_empty: bool = False  # with nothing to give, the input is missing
    empty_is_clean: bool = False  # an empty list is what a good result looks like
    is_tool_call: bool = False
    result: Type | None = None  # if more is known of it than the signature says


# Is given the arguments that are literals, defaults included, by their parameters' names. A computed one is absent.
TraitsOfCall = Callable[[Mapping[str, object]], Traits]


class Extension(LightTuple):
    signature: str
    target: Callable[..., Any]
    is_reader: bool
    takes_project: bool
    traits: Traits | TraitsOfCall

    @property
    def name(self) -> str:
        return self.signature.partition("(")[0].strip()


class Registry:
    """Functions and readers, each with a signature in the policy language, such as `shout(text: str) -> str`."""

    def __init__(self) -> None:
        self._extensions: dict[str, Extension] = {}

    def function(self, signature: str, *, project: bool = False) -> Callable[[Target], Target]:
        """Register a pure function. With `project`, its first argument is the Project, so that it can hash files."""
        return self._adder(signature, Traits(), is_reader=False, takes_project=project)

    def reader(self, signature: str, *, claims: bool = False) -> Callable[[Target], Target]:
        """Register a reader, for use in `from`. Its first argument is the Project.

        With `claims`, what it gives is somebody's word, and can be read only as `evidence`. That is taken to be so of
        any reader whose code mentions `attest`.
        """
        return self._adder(signature, Traits(claims=claims), is_reader=True, takes_project=True)

    def __iter__(self) -> Iterator[Extension]:
        return iter(self._extensions.values())

    def _adder(
        self, signature: str, traits: Traits | TraitsOfCall, *, is_reader: bool, takes_project: bool
    ) -> Callable[[Target], Target]:
        if not isinstance(signature, str):
            raise TypeError('give a signature first, as in `@registry.function("words(text: str) -> int")`')

        def add(target: Target) -> Target:
            extension = Extension(signature, target, is_reader, takes_project, traits)
            if extension.name in self._extensions:
                raise ValueError(f"`{extension.name}` is already registered")
            # The engine's own are known by their types, and every check would wait for the proof.
            if not str(getattr(target, "__module__", "")).startswith("policy_engine."):
                _require_finished_values(extension)
            self._extensions[extension.name] = extension
            return target

        return add


def _require_finished_values(extension: Extension) -> None:
    from .callables import deferring_kind

    if kind := deferring_kind(extension.target):
        cure = "register a plain function that returns the finished value"
        raise TypeError(f"`{extension.name}` is {kind}, and a check neither awaits nor iterates one: {cure}")


class BuiltInRegistry(Registry):
    """For the engine's own readers, which may declare traits that are not public."""

    def reader_with(self, traits: Traits | TraitsOfCall, signature: str) -> Callable[[Target], Target]:
        return self._adder(signature, traits, is_reader=True, takes_project=True)
