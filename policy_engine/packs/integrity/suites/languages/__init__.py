"""A file for each language, behind the interface in `interface`."""

from importlib import import_module

from .....formats.code import language_of
from .interface import Language


def language_for(path: str) -> Language | None:
    if (found := language_of(path)) is None:
        return None
    module = import_module(f".{'javascript' if found == 'typescript' else found}", __name__)
    language: Language = module.LANGUAGE
    return language
