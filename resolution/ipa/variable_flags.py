"""Finds the local variables that are never written, never read, or never pointed at."""

from resolution.callgraph import ADDRESS, LOAD, NO_INITIALIZER, STORE, Node, SymbolTable
from resolution.ipa.options import WpaOptions


def discover_variable_flags(table: SymbolTable, options: WpaOptions) -> bool:
    """Returns whether any references went, with the initializer of a variable that nothing reads."""
    if not options.discover_variable_flags:
        return False
    dropped = False
    for node in reversed(table.nodes):
        if not node.is_function and not node.alias and _discover(node):
            dropped = True
    return dropped


def _discover(variable: Node) -> bool:
    if not _all_uses_are_known(variable):
        return False
    names = variable.with_aliases()
    read = written = False
    for node in names:
        if not _all_uses_are_known(node):
            return False
        for reference in node.referring:
            if reference.use == ADDRESS:
                return False
            read = read or reference.use == LOAD
            written = written or reference.use == STORE
    becomes_writeonly = written and not read and not variable.writeonly
    for node in names:
        node.addressable = False
        if not written and not variable.section:
            node.readonly = True
        if becomes_writeonly:
            node.writeonly = True
            node.initializer = NO_INITIALIZER
    if not becomes_writeonly or not variable.references:
        return False
    for reference in variable.references:
        reference.referred.referring.remove(reference)
    variable.remove_uses()
    return True


def _all_uses_are_known(node: Node) -> bool:
    return node.definition and not (node.externally_visible or node.force_output or node.volatile)
