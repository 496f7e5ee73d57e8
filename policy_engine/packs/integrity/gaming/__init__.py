"""What a change does to the source and to the settings that could game its tests."""

from ....project.registry import Registry

REGISTRY = Registry()
