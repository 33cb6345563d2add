"""What is wrong with a link, as data."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Final, NamedTuple

UNDEFINED: Final = "undefined-symbol"  # the code that later passes withdraw or explain


def some(names: Sequence[str], most: int) -> str:
    """For a message: the first few, and how many more there are."""
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")


class Severity(StrEnum):
    ERROR = "error"  # the real link would be rejected
    WARNING = "warning"  # the real link would silently go wrong
    NOTE = "note"


class Diagnostic(NamedTuple):
    """One finding. `code` is stable; `symbols` are assembler names, and `files` are named as the user knows them."""

    code: str
    severity: Severity
    message: str
    symbols: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
