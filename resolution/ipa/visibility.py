"""Localises every symbol that nothing outside the IR can see, now that the linker has told us which those are."""

from typing import Final

from resolution.callgraph import (
    INITIALIZER_IN_DECL,
    TLS_EMULATED,
    TLS_GLOBAL_DYNAMIC,
    TLS_INITIAL_EXEC,
    TLS_LOCAL_DYNAMIC,
    TLS_LOCAL_EXEC,
    VISIBILITY_DEFAULT,
    VISIBILITY_HIDDEN,
    Node,
    SymbolTable,
)
from resolution.ipa.binding import (
    address_can_be_compared,
    binds_locally,
    binds_to_current_def,
    can_be_discarded,
    is_addressed_outside_vtables,
    prevails,
    used_from_object_file,
)
from resolution.ipa.local_aliases import bypass_interposition, call_recursively_through_aliases
from resolution.ipa.options import WpaOptions
from resolution.ipa.reachability import is_local
from resolution.symbols import Resolution

_KEEPING_ATTRIBUTES: Final = ("externally_visible", "noipa")


def localize_symbols(table: SymbolTable, options: WpaOptions) -> None:
    """GCC's order matters within a comdat group: functions before variables, and the newest first."""
    call_recursively_through_aliases(table, options)
    for node in reversed(table.nodes):
        if node.is_function:
            _decide_function(node, options)
    for node in table.nodes:
        if node.is_function and node.definition and not node.local:
            node.local = is_local(node, options)
    for node in reversed(table.nodes):
        if not node.is_function:
            if node.initializer == INITIALIZER_IN_DECL or node.weak or node.section or not node.public:
                node.common = False
            if node.weakref:
                _simplify_weakref(node, options)
    for node in reversed(table.nodes):
        if not node.is_function and node.definition:
            _decide(node, options)
            node.no_reorder = node.no_reorder or "no_reorder" in node.attributes
            _trust_resolution(node, options)
    bypass_interposition(table, options)
    if options.gcc_major >= 13:
        for node in table.nodes:
            if node.tls_model > TLS_EMULATED and node.referring and "tls_model" not in node.attributes:
                node.tls_model = max(node.tls_model, _cheapest_tls_model(node, options))


def _cheapest_tls_model(node: Node, options: WpaOptions) -> int:
    if options.shared_library or options.incremental:
        return TLS_LOCAL_DYNAMIC if binds_locally(node, options) else TLS_GLOBAL_DYNAMIC
    return TLS_LOCAL_EXEC if binds_locally(node, options) else TLS_INITIAL_EXEC


def _decide_function(node: Node, options: WpaOptions) -> None:
    if node.external or not node.definition:
        node.force_output = node.forced_by_abi = False
    if not node.public:
        node.comdat = False
    _decide(node, options)
    if node.thunk and node.public:
        target = node.function_symbol()
        node.forced_by_abi = target.forced_by_abi
        node.external = node.external or target.external
    _trust_resolution(node, options)
    if node.weakref:
        _simplify_weakref(node, options)


def _decide(node: Node, options: WpaOptions) -> None:
    subject = node
    while subject.transparent_alias and subject.references:
        subject = subject.alias_target()
    visible, reason = _visibility(subject, options)
    node.externally_visible = visible
    node.visibility_reason = node.visibility_reason or reason  # it may have been localised with its comdat group
    if not visible:
        node.forced_by_abi = False
        keeps_linkage = node.weakref if node.is_function else node.transparent_alias
        if node.definition and not node.external and not keeps_linkage:
            _localize(node, options)


def _visibility(node: Node, options: WpaOptions) -> tuple[bool, str]:
    """Whether the symbol stays visible from outside, and why."""
    if node.external or (node.is_function and not node.definition):
        return not node.is_function, "it is defined elsewhere"
    if not node.public:
        return False, "it is static"
    if node.builtin:
        return True, "the compiler may yet emit calls to this builtin"
    if used_from_object_file(node):
        return True, "code outside LTO uses it"
    if node.ref_by_asm:
        return True, "top-level asm uses it"
    if node.tls_model > TLS_EMULATED and node.tls_model != TLS_INITIAL_EXEC:
        return True, "it is thread-local"
    if node.hard_register:
        return True, "it is a register variable"
    if node.preserve:
        return True, "it has the attribute 'used'"
    for attribute in _KEEPING_ATTRIBUTES:
        if attribute in node.attributes:
            return True, f"it has the attribute '{attribute}'"
    if node.may_have_aliases and any(alias.symver for alias in node.aliases()):
        return True, "it has a symbol version"
    if node.resolution is Resolution.PREVAILING_DEF_IRONLY:
        return False, "the linker saw no use outside LTO"
    if not options.incremental and node.comdat and _can_be_unshared(node, options):
        return False, "other modules can have their own copy of it"
    hidden = node.visibility >= VISIBILITY_HIDDEN and not options.incremental
    if not hidden and not options.whole_program:
        return True, "it is exported"
    if node.name == "main" if node.is_function else node.comdat or node.weak:
        return True, "it is exported"
    return False, "it is hidden" if hidden else "-fwhole-program hides it"


def _can_be_unshared(node: Node, options: WpaOptions) -> bool:
    """Whether nobody could tell if this module had a private copy of the node's comdat group."""
    for member in node.same_comdat_group or [node]:
        if not member.externally_visible:
            continue
        if member.force_output or _address_is_compared(member, options):
            return False
        only_for_us = member.resolution is Resolution.PREVAILING_DEF_IRONLY or options.whole_program
        if member.forced_by_abi and member.public and not only_for_us:
            return False
        if not member.is_function and (member.volatile or not member.readonly):
            return False
    return True


def _address_is_compared(node: Node, options: WpaOptions) -> bool:
    if not address_can_be_compared(node):
        return False
    if options.merge_all_constants and not node.is_function and node.readonly and not node.volatile:
        return False
    return is_addressed_outside_vtables(node)


def _localize(node: Node, options: WpaOptions) -> None:
    ir_only = node.resolution in (Resolution.PREVAILING_DEF_IRONLY, Resolution.PREVAILING_DEF_IRONLY_EXP)
    group = node.same_comdat_group
    if group is not None and ir_only and not node.transparent_alias and _has_exported_sibling(node, group):
        # The group must survive for now, with this node as one of its locals.
        node.resolution = Resolution.PREVAILING_DEF_IRONLY
        _make_local(node)
        node.unique_name = node.unique_name or not options.incremental
        return
    if node.is_comdat_local():
        return
    if group is not None:
        for member in group:
            member.same_comdat_group = None
            if member is not node:
                member.comdat_group = ""
                member.visibility_reason = member.visibility_reason or node.visibility_reason
                if not member.alias:
                    _clear_section(member)
                if not member.transparent_alias:
                    _make_local(member)
    if node.public:
        node.unique_name = node.unique_name or (ir_only and not options.incremental)
        node.comdat_group = ""
    if node.comdat and not node.alias:
        _clear_section(node)
    if not node.transparent_alias:
        node.resolution = Resolution.PREVAILING_DEF_IRONLY
        _make_local(node)


def _clear_section(node: Node) -> None:
    """It was named after the comdat group."""
    if node.section:
        for symbol in node.with_aliases():
            symbol.section = ""


def _has_exported_sibling(node: Node, group: list[Node]) -> bool:
    exported = (Resolution.PREVAILING_DEF, Resolution.PREVAILING_DEF_IRONLY_EXP)
    return any(member is not node and member.resolution in exported for member in group)


def _make_local(node: Node) -> None:
    if node.weakref:
        _drop_weakref(node)
        node.name = node.alias_target().name
    elif not node.public:
        return
    for alias in node.aliases():
        if alias.transparent_alias:
            _make_local(alias)
    if not node.is_function:
        node.common = False
        node.addressable = True  # it was not kept up to date while the variable was public
    node.public = node.external = node.weak = node.comdat = node.visibility_specified = False
    node.visibility = VISIBILITY_DEFAULT


def _trust_resolution(node: Node, options: WpaOptions) -> None:
    """The linker has picked among weak and comdat copies, so ours is now either the only one or not needed."""
    if not node.externally_visible or not (node.weak or node.comdat_group) or node.resolution is Resolution.UNKNOWN:
        return
    ours = _is_ours(node)
    group = node.same_comdat_group or [node]
    for member in group:
        if member.externally_visible and not member.transparent_alias and _is_ours(member) != ours:
            return
    if ours and options.incremental:
        return
    for member in group:
        member.weak = member.weak and options.incremental
        member.external = member.external or (member.externally_visible and not ours)
        member.comdat_group = ""
        member.same_comdat_group = None


def _is_ours(node: Node) -> bool:
    return prevails(node) or node.resolution is Resolution.UNDEF


def _simplify_weakref(node: Node, options: WpaOptions) -> None:
    """A weakref whose target is sure to exist becomes an ordinary alias."""
    target = node.alias_target()
    if not node.analyzed or target is node:
        return
    if target.weakref:
        _simplify_weakref(target, options)
    if target.weakref:
        return
    if target.definition and binds_to_current_def(target, options):
        _drop_weakref(node)
        node.public = True
        _make_local(node)
        node.forced_by_abi = node.externally_visible = node.transparent_alias = False
        node.resolution = Resolution.PREVAILING_DEF_IRONLY
    elif not (target.preserve or target.weak or target.external) and (
        (target.definition and not can_be_discarded(target, options)) or target.resolution is not Resolution.UNDEF
    ):
        _drop_weakref(node)
        node.name = target.name
        node.public, node.weak, node.comdat, node.common = target.public, False, target.comdat, target.common
        node.visibility, node.visibility_specified = target.visibility, target.visibility_specified
        node.resolution, node.externally_visible = target.resolution, target.externally_visible


def _drop_weakref(node: Node) -> None:
    node.weakref = False
    node.attributes = {name: value for name, value in node.attributes.items() if name != "weakref"}
