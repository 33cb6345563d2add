"""A plan as text to keep under version control.

It leaves out what differs between machines: folders, system libraries, sizes, and the numbering of partitions and of
the suffixes that compilers give to locals and clones.
"""

import os
import re
from collections import Counter
from typing import Final

from ldplugin.nouns.result import Result
from ldplugin.nouns.symbols import Symbol
from ldplugin.report.text import printable

_NUMBERED_SUFFIX: Final = r"\.\d+(?=\.|$)"


def _name(symbol: Symbol) -> str:
    return re.sub(_NUMBERED_SUFFIX, "", symbol.name)


def _definition(symbol: Symbol) -> str:
    state = "promoted" if symbol.promoted else "local" if symbol.local else "visible"
    return f"  {_name(symbol)} ({os.path.basename(symbol.file or '')}, {state})"


def format_snapshot(result: Result) -> str:
    blocks = []
    for partition in result.partitions:
        lines = sorted(_definition(symbol) for symbol in partition.symbols)
        blocks.append(lines + sorted(f"  uses {_name(symbol)}" for symbol in partition.boundary if symbol.live))
    lines = [line for block in sorted(blocks) for line in ("partition", *block)]
    found = Counter(f"{found.severity} {found.code}" for found in result.diagnostics if found.severity != "note")
    return printable("".join(f"{line}\n" for line in lines + sorted(found.elements())))
