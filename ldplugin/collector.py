"""Keeps Python's cycle collector away from a link's objects, as far as the caller's process allows."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Final

_MANY_OBJECTS: Final = 200_000
_large_links: Final = count()


@contextmanager
def collector_paused() -> Iterator[None]:
    """A link makes millions of objects and frees almost none, so the cycle collector could only cost time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if gc.get_count()[0] > _MANY_OBJECTS:
                _age_new_objects()
            gc.enable()


def _age_new_objects() -> None:
    """Else the collector would walk them three times, once for each generation."""
    if next(_large_links) or gc.get_freeze_count():
        gc.collect()  # which also frees earlier results, and thaws nothing that the caller has frozen
    else:
        gc.freeze()
        gc.unfreeze()  # into the oldest generation, without a walk
