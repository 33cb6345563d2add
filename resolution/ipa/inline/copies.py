"""Inline copies. A copy is a node of its own, with its own calls and references, that shares its original's body."""

from typing import Final, final

from mypy_extensions import i64

from resolution.callgraph import ADDRESS, Edge, Fate, Node, Reference, SymbolTable
from resolution.ipa import counts
from resolution.ipa.binding import root_reason
from resolution.ipa.inline.summary import UNDESCRIBED, AddressUse, Argument


def can_vanish(node: Node, last_call: Edge) -> bool:
    """Whether nothing else will need the function once this call is inlined."""
    if not _is_unused(node, last_call):
        return False
    if node.externally_visible:
        for member in node.same_comdat_group or []:
            if not member.alias and not _is_unused(member, last_call):
                return False
    return True


def _is_unused(node: Node, last_call: Edge) -> bool:
    """A virtual function stays for now, since more calls to it may yet be found."""
    for name in node.summary.names or [node]:
        if len(name.callers) > 1 or (name.callers and name.callers[0] is not last_call):
            return False
        if name.address_taken or name.ref_by_asm or root_reason(name) or (name.virtual and node.options.devirtualize):
            return False
    return node.is_function and not any(reference.use == ADDRESS for reference in node.referring)


def attach(call: Edge, copy: Node) -> None:
    call.callee, call.inlined, copy.host = copy, True, call.caller
    copy.add_caller(call)


@final
class Copier:
    def __init__(self, table: SymbolTable) -> None:
        self._table: Final = table
        self.made: Final[list[Node]] = []  # by the last operation, each before those inside it

    def duplicate(self, source: Node, count: i64, quality: i64, outer: Node | None, takes_counts: bool) -> Node:
        """Copies a function with all that is inlined into it. Without `outer`, the copy is a function of its own."""
        self.made.clear()
        return self._duplicate(source, count, quality, outer, takes_counts)

    def _duplicate(self, source: Node, count: i64, quality: i64, outer: Node | None, takes_counts: bool) -> Node:
        copy = self._new_copy(source, outer)
        copy.count, copy.count_quality = count, quality
        for edge in reversed(source.callees):
            call = self._copy_call(edge, copy, takes_counts)
            copy.add_callee(call)
            if not edge.inlined:
                edge.callee.add_caller(call)
        for edge in reversed(source.indirect_calls):
            copy.add_indirect_call(self._copy_call(edge, copy, takes_counts))
        for reference in source.references:
            _copy_reference(reference, copy)
        if takes_counts:
            left = counts.remainder(source.count, source.count_quality, count, quality, source.inlined_to is not None)
            source.count, source.count_quality = left
        for call in reversed(copy.callees):
            if call.inlined:
                attach(call, self._duplicate(call.callee, call.count, call.count_quality, outer or copy, takes_counts))
        return copy

    def _copy_call(self, edge: Edge, copy: Node, takes_counts: bool) -> Edge:
        source = edge.caller
        call = self._table.copy_call(edge, copy, edge.callee if edge.is_direct else copy)
        _rescale(call, copy.count, copy.count_quality, source.count, source.count_quality)
        if takes_counts and edge.count_quality >= counts.GUESSED:
            left = counts.remainder(edge.count, edge.count_quality, call.count, call.count_quality, True)
            edge.count, edge.count_quality = left
        for argument in edge.arguments:
            if argument.address_use is not None:
                call.arguments = [_with_own_use(each, edge, call) for each in edge.arguments]
                break
        return call

    def move(self, source: Node, count: i64, quality: i64, outer: Node) -> Node:
        """Like `duplicate`, for a function that vanishes: the copy takes over its calls and references."""
        self.made.clear()
        copy = self._new_copy(source, outer)
        copy.count, copy.count_quality, copy.local = source.count, source.count_quality, source.local
        copy.only_called_at_startup, copy.only_called_at_exit = (
            source.only_called_at_startup,
            source.only_called_at_exit,
        )
        copy.callees, copy.indirect_calls, copy.references = source.callees, source.indirect_calls, source.references
        for edge in copy.callees:
            edge.caller = copy
        for edge in copy.indirect_calls:
            edge.caller = edge.callee = copy
        for reference in copy.references:
            reference.referring = copy
        self._settle(copy, outer, count, quality, source.count, source.count_quality)
        source.forget_uses()
        for name in source.summary.names:
            name.remove(Fate.INLINED)
        return copy

    def _settle(self, copy: Node, outer: Node, new: i64, new_quality: i64, old: i64, old_quality: i64) -> None:
        copy.inlined_to = outer
        copy.count, copy.count_quality = counts.scaled(
            copy.count, copy.count_quality, new, new_quality, old, old_quality
        )
        for edge in copy.indirect_calls:
            _rescale(edge, new, new_quality, old, old_quality)
        for edge in reversed(copy.callees):
            _rescale(edge, new, new_quality, old, old_quality)
            if edge.inlined:
                edge.callee.host = copy
                self.made.append(edge.callee)
                self._settle(edge.callee, outer, new, new_quality, old, old_quality)

    def _new_copy(self, source: Node, outer: Node | None) -> Node:
        """It has only the facts that the passes ask of a copy. The rest are its original's."""
        copy = self._table.add(Node(source.name, True, source.unit))
        copy.clone_of, copy.inlined_to = source.original(), outer
        copy.definition = copy.analyzed = copy.local = True
        copy.summary, copy.options, copy.attributes = source.summary, source.options, source.attributes
        copy.thunk, copy.virtual, copy.declared_inline = source.thunk, source.virtual, source.declared_inline
        copy.frequency = source.frequency
        self.made.append(copy)
        return copy


def _rescale(edge: Edge, new: i64, new_quality: i64, old: i64, old_quality: i64) -> None:
    edge.count, edge.count_quality = counts.scaled(edge.count, edge.count_quality, new, new_quality, old, old_quality)


def _copy_reference(reference: Reference, user: Node) -> None:
    copy = user.refer_to(reference.referred, reference.use)
    copy.statement = reference.statement
    copy.speculative, copy.speculative_id = reference.speculative, reference.speculative_id


def _with_own_use(argument: Argument, edge: Edge, copy: Edge) -> Argument:
    """The call that takes an address is copied before those that the address has been passed on to."""
    use = argument.address_use
    if use is None:
        return argument
    if use.edge is edge:
        use.latest_copy = AddressUse(copy, use.uses)
    argument = argument.copy()
    argument.address_use = None if use.uses == UNDESCRIBED else use.latest_copy
    return argument
