"""What the commands print, and the statuses that they end with."""

import sys
from collections.abc import Iterable
from typing import Final

from ldplugin.report.text import printable
from resolution.diagnostics import Diagnostic

EXIT_LINK_FAILED: Final = 1
EXIT_BAD_INPUT: Final = 2


def say(text: str) -> None:
    sys.stdout.write(printable(text))


def complain(text: str) -> None:
    sys.stderr.write(f"ltolink: {printable(text)}\n")


def show_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    for diagnostic in diagnostics:
        complain(f"{diagnostic.severity}: {diagnostic.message} [{diagnostic.code}]")
