"""Control of Python's collector of reference cycles."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Leave cycles alone during work that makes many objects and keeps them, where each search finds nothing."""
    was_enabled, modules = gc.isenabled(), len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if len(sys.modules) > modules and not gc.get_freeze_count():
                # What was imported is there to stay. This makes it old, or the next search would go through all of it.
                gc.freeze()
                gc.unfreeze()
            gc.enable()
