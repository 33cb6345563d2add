"""What whole-program analysis takes from the link command and from the compiler's release."""

from typing import NamedTuple


class WpaOptions(NamedTuple):
    gcc_major: int = 12
    shared_library: bool = False  # other modules may interpose on what this one exports
    incremental: bool = False  # -r: a later link sees every symbol again
    whole_program: bool = False  # -fwhole-program
    discover_variable_flags: bool = True  # -fipa-reference-addressable, which -O1 turns on
    fold_variables: bool = False  # -fipa-icf-variables; each function has its own flag
    merge_all_constants: bool = False
    sanitizes: bool = False
    inline_only_static: bool = False  # -flive-patching=inline-only-static
    hot_fraction: int = 1000  # --param hot-bb-frequency-fraction
    called_once_insns: int = 4000  # --param max-inline-functions-called-once-insns
    called_once_loop_depth: int = 6
    max_devirt_targets: int = 3
    ltrans_devirtualize: bool = False  # -fdevirtualize-at-ltrans: vtables are folded too
    semantic_interposition: bool = True  # for GCC 11, whose symbols do not yet have a flag of their own for it
