"""The passes between symbol merging and partitioning, in GCC's order."""

from resolution.callgraph import SymbolTable
from resolution.ipa.constructors import merge_constructors
from resolution.ipa.devirt.speculation import guess_targets
from resolution.ipa.frequencies import Frequencies
from resolution.ipa.icf.folding import fold_identical
from resolution.ipa.inline.passes import inline_functions
from resolution.ipa.options import WpaOptions
from resolution.ipa.reachability import record_keepers, remove_unreachable
from resolution.ipa.variable_flags import discover_variable_flags
from resolution.ipa.visibility import localize_symbols


def analyze_whole_program(table: SymbolTable, options: WpaOptions) -> None:
    """Takes a table whose symbols are merged, and leaves in it what is to be partitioned."""
    remove_unreachable(table, options)

    localize_symbols(table, options)
    discover_variable_flags(table, options)
    changed = remove_unreachable(table, options)

    if table.has_summaries:
        Frequencies(table, options).propagate_fully()
    if table.find_twins is not None and fold_identical(table, table.find_twins(), options):
        changed = remove_unreachable(table, options)
    table.find_twins = None
    if table.has_summaries:
        if guess_targets(table, options):
            changed = remove_unreachable(table, options)
        if changed and table.hierarchy is not None:  # each vtable that goes may leave a virtual call with fewer targets
            remove_unreachable(table, options)

    merge_constructors(table)
    if table.has_summaries:
        inline_functions(table, options)
    else:
        remove_unreachable(table, options, before_inlining=False)

    if discover_variable_flags(table, options):
        remove_unreachable(table, options, before_inlining=False)
    record_keepers(table)
