"""What can be told of a Python callable without calling it."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from types import CodeType, FunctionType, MethodType, ModuleType

# The flags of a code object, as `inspect` names them.
_CO_GENERATOR, _CO_COROUTINE, _CO_ASYNC_GENERATOR = 0x20, 0x80, 0x200
_DEFERRING = {
    _CO_GENERATOR: "a generator function",
    _CO_COROUTINE: "an `async def`",
    _CO_ASYNC_GENERATOR: "an async generator function",
}
_MOST_LAYERS = 1000
_CACHED = type(cache(int))
_NOT_THE_HOSTS = {*sys.stdlib_module_names, __name__.partition(".")[0]} - {"__main__"}


def deferring_kind(target: object) -> str | None:
    """Name the kind of callable, if a call to it only gives something that must still be awaited or iterated."""
    for _ in range(_MOST_LAYERS):
        # A wrapper with code of its own may well run what it wraps to the end, so it alone is asked.
        if isinstance(target, FunctionType):
            return next((kind for flag, kind in _DEFERRING.items() if target.__code__.co_flags & flag), None)
        if (target := _delegate(target)) is None:
            break
    return None


def mentions(target: object, name: str) -> bool:
    """Whether its code, or that of what it wraps or names, has an attribute of this name."""
    found = {id(target): target}
    pending = [target]
    while pending and len(found) < _MOST_LAYERS:
        current = pending.pop(0)
        if isinstance(current, FunctionType) and name in _names_in(current.__code__):
            return True
        inner = {id(each): each for each in _held_by(current) if id(each) not in found and _is_the_hosts(each)}
        found |= inner
        pending += inner.values()
    return False


def _delegate(target: object) -> object:
    """What runs when something other than a plain function is called."""
    if isinstance(target, partial):
        return target.func
    if isinstance(target, MethodType):
        return target.__func__
    if callable(target) and isinstance(method := type(target).__call__, FunctionType):
        return method
    return getattr(target, "__wrapped__", None)


def _held_by(target: object) -> Iterator[object]:
    if callable(target):
        yield from (_delegate(target), getattr(target, "__wrapped__", None))
    if isinstance(target, partial):
        yield from (*target.args, *target.keywords.values())
    elif isinstance(target, FunctionType):
        for cell in target.__closure__ or ():
            with suppress(ValueError):  # the variable has no value yet
                yield cell.cell_contents
        yield from _helpers_of(target)
    elif isinstance(target, MethodType):
        yield target.__self__
    else:
        yield from vars(target if isinstance(target, type) else type(target)).values()
        yield from getattr(target, "__dict__", {}).values()


def _helpers_of(function: FunctionType) -> Iterator[object]:
    """What it names, directly or through a module that has been imported."""
    names = _names_in(function.__code__)
    named = [each for name in names for each in (function.__globals__.get(name), sys.modules.get(name))]
    named += [vars(each).get(name) for each in named if isinstance(each, ModuleType) for name in names]
    return iter(named)


def _is_the_hosts(value: object) -> bool:
    """The standard library knows nothing of attesting, and the engine's own code would lead to the method itself."""
    owner = value if isinstance(value, FunctionType | MethodType | type) else type(value)
    package = str(getattr(owner, "__module__", "")).partition(".")[0]
    return isinstance(value, partial | _CACHED) or package not in _NOT_THE_HOSTS


def _names_in(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names_in(each) for each in code.co_consts if isinstance(each, CodeType)))
