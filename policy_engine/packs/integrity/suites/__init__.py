"""What the tests of a change check, before it and after it."""

from ....project.registry import Registry

REGISTRY = Registry()
