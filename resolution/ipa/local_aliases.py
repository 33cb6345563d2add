"""`NAME.localalias`: a way to reach our own definition of a symbol without going through the dynamic linker."""

from typing import Final

from resolution.callgraph import ADDRESS, INITIALIZER_IN_BODY, Node, SymbolTable
from resolution.ipa.binding import binds_to_current_def, can_be_discarded, is_available
from resolution.ipa.options import WpaOptions

SUFFIX: Final = ".localalias"


def call_recursively_through_aliases(table: SymbolTable, options: WpaOptions) -> None:
    """If an interposable function is running, it has not been interposed, so its calls to itself stay inside it."""
    for node in reversed(table.nodes):
        if not node.is_function or not node.externally_visible or node.external or not node.definition:
            continue
        if is_available(node, options) or node.aliases() or "noipa" in node.attributes:
            continue
        for edge in node.callees:
            if edge.callee is node:
                edge.redirect(local_alias(table, node, options))


def bypass_interposition(table: SymbolTable, options: WpaOptions) -> None:
    """Where any other definition would have to behave like ours, calls and vtables may as well use ours."""
    nodes = table.nodes[::-1]
    for node in nodes:
        if node.callers and _can_bypass(node, options):
            alias = local_alias(table, node, options)
            if alias is not node:
                alias.take_callers_of(node)
    for node in nodes:
        if node.virtual and not node.is_function and not node.external:
            for reference in node.references:
                target = reference.referred
                if reference.use == ADDRESS and (target.is_function or target.virtual) and _can_bypass(target, options):
                    alias = local_alias(table, target, options)
                    node.redirected = {**node.redirected, target: alias}
                    reference.referred = alias
                    alias.address_taken = alias.is_function
                    target.referring.remove(reference)
                    alias.add_referrer(reference)


def _can_bypass(node: Node, options: WpaOptions) -> bool:
    if not node.public or not node.definition or node.weakref:
        return False
    if node.transparent_alias:
        node = node.alias_target()
    return (
        is_available(node, options) and not binds_to_current_def(node, options) and not can_be_discarded(node, options)
    )


def local_alias(table: SymbolTable, node: Node, options: WpaOptions) -> Node:
    target = node.ultimate_alias_target()
    for alias in target.with_aliases():
        same_decl = alias.attributes == target.attributes and alias.signature == target.signature
        if same_decl and not alias.transparent_alias and binds_to_current_def(alias, options):
            return alias
    if "target_clones" in target.attributes:
        return node
    alias = table.add(Node(target.name + SUFFIX, target.is_function, target.unit))
    alias.made_from = target
    alias.attributes, alias.signature = target.attributes, target.signature
    alias.virtual, alias.readonly, alias.addressable = target.virtual, target.readonly, target.addressable
    alias.visibility, alias.visibility_specified = target.visibility, target.visibility_specified
    alias.initializer = INITIALIZER_IN_BODY
    alias.visibility_reason = "it is a local alias"
    alias.make_alias_of(target, transparent=False)
    return alias
