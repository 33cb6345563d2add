"""What whole-program analysis takes from the link command and from the compiler's release."""

from typing import NamedTuple


class WpaOptions(NamedTuple):
    gcc_major: int = 12
    shared_library: bool = False  # other modules may interpose on what this one exports
    incremental: bool = False  # -r: a later link sees every symbol again
    whole_program: bool = False  # -fwhole-program
    discover_variable_flags: bool = True  # -fipa-reference-addressable, which -O1 turns on
    merge_all_constants: bool = False
    ltrans_devirtualize: bool = False  # -fdevirtualize-at-ltrans: vtables are folded too
    semantic_interposition: bool = True  # for GCC 11, whose symbols do not yet have a flag of their own for it
