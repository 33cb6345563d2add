"""GCC's `icf` pass. Of the symbols that are alike, the first keeps its contents.

Each of the others becomes an alias of it. But two functions whose addresses may be compared must keep addresses of
their own, so there the later one becomes a *wrapper* that only calls the first.
"""

from librt.strings import BytesWriter, write_i64_le
from mypy_extensions import i64

from resolution.callgraph import NO_INITIALIZER, TLS_NONE, Node, SymbolTable
from resolution.ipa import counts
from resolution.ipa.binding import (
    address_can_be_compared,
    binds_to_current_def,
    can_be_discarded,
    is_addressed_outside_vtables,
    is_available,
)
from resolution.ipa.icf.candidates import CANNOT_FORWARD, Candidate
from resolution.ipa.icf.congruence import refine
from resolution.ipa.icf.wrappers import make_wrapper, wrapper_size
from resolution.ipa.inline.function_options import NON_CALL_EXCEPTIONS
from resolution.ipa.inline.summary import NO_SUMMARY
from resolution.ipa.options import WpaOptions
from resolution.ipa.reachability import is_local


def fold_identical(table: SymbolTable, twins: list[list[Candidate]], options: WpaOptions) -> bool:
    """Returns whether it folded any."""
    groups = [part for group in twins for part in _by_circumstances(group, options)]
    ordered = [sorted(group, key=_rank) for group in refine(groups, options)]
    folded = False
    for group in sorted(ordered, key=_first_rank):
        original = group[0].node
        for member in group[1:]:
            folded = _fold(table, member, original, options) or folded
        if original.is_function and original.icf_merged:
            local = is_local(original, options)
            for name in original.with_aliases():
                name.local = local
    table.sweep(declarations_too=False)
    if table.hierarchy is not None:
        table.hierarchy.forget_answers()
    return folded


def _rank(member: Candidate) -> tuple[bool, int]:
    return member.node.name == "main", member.node.decl_uid


def _first_rank(group: list[Candidate]) -> tuple[bool, int]:
    return _rank(group[0])


def _by_circumstances(group: list[Candidate], options: WpaOptions) -> list[list[Candidate]]:
    parts: dict[tuple[str, int, bytes], list[Candidate]] = {}
    for member in group:
        node = member.node
        if _may_take_part(node, options):
            runs = counts.interprocedural(node.count, node.count_quality)  # a body keeps its own profile
            parts.setdefault((node.section, runs, _argument_ranges(node)), []).append(member)
    return [part for part in parts.values() if len(part) > 1]


def _may_take_part(node: Node, options: WpaOptions) -> bool:
    if node.fate is not None or not node.has_body() or node.body_removed or node.external or node.builtin:
        return False
    if node.is_function:
        return not (node.static_constructor or node.static_destructor or node.must_remain_in_tu_body)
    is_constant = node.readonly and not node.volatile and node.tls_model == TLS_NONE
    return options.fold_variables and is_constant and not node.virtual and not node.common


def _argument_ranges(node: Node) -> bytes:
    """A part that was split off a function knows from the rest of it what it will pass on, and its twin may not."""
    out = BytesWriter()
    for edge in node.callees + node.indirect_calls:
        for argument in edge.arguments:
            write_i64_le(out, i64(0) if argument.range is None else argument.range.number)
    return out.getvalue()


def _address_matters(node: Node) -> bool:
    for name in node.with_aliases():
        if not address_can_be_compared(name):
            continue
        if name.externally_visible or name.force_output or is_addressed_outside_vtables(name):
            return True
    return False


def _fold(table: SymbolTable, member: Candidate, original: Node, options: WpaOptions) -> bool:
    node = member.node
    if node.comdat_group or original.comdat_group or node.constant_pool or original.constant_pool:
        return False
    if can_be_discarded(original, options) or "no_icf" in node.attributes or "noipa" in node.attributes:
        return False
    if any(name.symver or name.ref_by_asm or name.is_ifunc() for name in node.with_aliases()):
        return False
    if not binds_to_current_def(original, options):
        return False
    if not node.is_function:
        if _address_matters(node) and not options.merge_all_constants:
            return False
        original.addressable = original.addressable or node.addressable
        node.initializer = NO_INITIALIZER
    elif _address_matters(node) and _address_matters(original):
        if not _is_worth_wrapping(table, member, original, options):
            return False
        make_wrapper(table, member, original)
        _note(node, original)
        return True
    _make_alias(node, original)
    _note(node, original)
    return True


def _is_worth_wrapping(table: SymbolTable, member: Candidate, original: Node, options: WpaOptions) -> bool:
    node = member.node
    if member.moved_words == CANNOT_FORWARD or node.size <= wrapper_size(member) or table.profile_runs:
        return False
    if "noinline" in node.attributes or node.semantics & NON_CALL_EXCEPTIONS:
        return False
    same_hints = node.declared_inline == original.declared_inline and node.disregard_limits == original.disregard_limits
    return same_hints and is_available(node, options) and is_available(original, options)


def _make_alias(node: Node, original: Node) -> None:
    aliases = node.aliases()
    node.summary, node.size = NO_SUMMARY, 0
    node.make_alias_of(original, transparent=False)
    for alias in aliases:
        if not alias.transparent_alias:
            node.referring.remove(alias.references[0])
            alias.make_alias_of(original, transparent=False)


def _note(node: Node, original: Node) -> None:
    node.folded_into = original
    node.icf_merged = original.icf_merged = True
    original.merged_comdat = original.merged_comdat and node.merged_comdat
