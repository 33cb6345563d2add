"""The vocabulary that linker and plugin share."""

from enum import IntEnum
from typing import Final


class Resolution(IntEnum):
    """`ld_plugin_symbol_resolution`: what the linker tells the plugin about one symbol of one IR file."""

    UNKNOWN = 0
    UNDEF = 1
    PREVAILING_DEF = 2
    PREVAILING_DEF_IRONLY = 3
    PREEMPTED_REG = 4
    PREEMPTED_IR = 5
    RESOLVED_IR = 6
    RESOLVED_EXEC = 7
    RESOLVED_DYN = 8
    PREVAILING_DEF_IRONLY_EXP = 9


class OutputKind(IntEnum):
    """`ld_plugin_output_file_type`."""

    REL = 0
    EXEC = 1
    DYN = 2
    PIE = 3


class SymbolKind(IntEnum):
    """`ld_plugin_symbol_kind`: what one file says about a name."""

    DEF = 0
    WEAKDEF = 1
    UNDEF = 2
    WEAKUNDEF = 3
    COMMON = 4


class Visibility(IntEnum):
    """`ld_plugin_symbol_visibility`. ELF numbers these differently."""

    DEFAULT = 0
    PROTECTED = 1
    INTERNAL = 2
    HIDDEN = 3


class SymbolType(IntEnum):
    """`ld_plugin_symbol_type`, with its section kind folded in."""

    UNKNOWN = 0
    FUNCTION = 1
    VARIABLE = 2
    BSS_VARIABLE = 3


# By the numbers that plugins and their symbol tables use.
SYMBOL_KINDS: Final = list(SymbolKind)
VISIBILITIES: Final = list(Visibility)
SYMBOL_TYPES: Final = [SymbolType.UNKNOWN, SymbolType.FUNCTION, SymbolType.VARIABLE]

SLIM_MARKER: Final = "__gnu_lto_slim"  # the one ordinary symbol of an object that holds only GCC's bytecode
