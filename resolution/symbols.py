"""The vocabulary that linker and plugin share."""

from enum import IntEnum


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
