"""Where an indirect call goes, given what a caller passes for the parameter that it depends on."""

from typing import Final, final

from resolution.callgraph import Edge, Node, SymbolTable
from resolution.ipa.devirt.contexts import combined
from resolution.ipa.devirt.targets import Hierarchy, can_refer_to, is_worth_guessing, likely_targets
from resolution.ipa.inline.summary import IN_PARAMETER, IN_POINTEE, Argument, CallTarget
from resolution.ipa.options import WpaOptions


@final
class TargetFinder:
    def __init__(self, table: SymbolTable, options: WpaOptions) -> None:
        self._table: Final = table
        self._options: Final = options

    def certain(self, edge: Edge, argument: Argument) -> Node | None:
        target, hierarchy = edge.target, self._table.hierarchy
        function = None
        if target.class_type is None:
            value = argument.value_at(target.place, target.offset)
            if value is not None and (target.place == IN_PARAMETER or target.unmodified):
                function = value.function()
        elif hierarchy is not None and edge.caller.options.devirtualize:
            function = self._from_vtable(hierarchy, target, argument) if target.unmodified else None
            function = function or self._from_context(hierarchy, edge, argument)
        return function if function is not None and function.fate is None else None

    def likely(self, edge: Edge, argument: Argument) -> Node | None:
        """Of a virtual call."""
        target, hierarchy = edge.target, self._table.hierarchy
        if hierarchy is None or target.class_type is None:
            return None
        function = self._from_vtable(hierarchy, target, argument)
        if function is not None:
            return function if function.fate is None else None
        found = likely_targets(hierarchy.targets(target.class_type, target.slot, target.context, True, self._options))
        return found[0] if len(found) == 1 and is_worth_guessing(found[0], self._options) else None

    def _from_vtable(self, hierarchy: Hierarchy, target: CallTarget, argument: Argument) -> Node | None:
        """The caller has just stored the vtable pointer."""
        pointer = argument.value_at(IN_POINTEE, target.offset)
        vtable = None if pointer is None else pointer.symbol
        if pointer is None or vtable is None or vtable.is_function or not vtable.virtual or target.class_type is None:
            return None
        slots = hierarchy.slots_of(vtable) or []
        index = pointer.value // hierarchy.slot_size + target.slot
        method = slots[index] if 0 <= index < len(slots) else None
        if method is None or not can_refer_to(method, vtable) or not (method.definition or method.external):
            return None
        possible = hierarchy.targets(target.class_type, target.slot, target.context, False, self._options).functions
        return method if method in possible or method.ultimate_alias_target() in possible else None

    def _from_context(self, hierarchy: Hierarchy, edge: Edge, argument: Argument) -> Node | None:
        target, context = edge.target, argument.context
        if context is None or target.class_type is None:
            return None
        context = context.moved(target.offset)
        if not target.unmodified:
            context = context.after_stores(edge.in_polymorphic_cdtor)
        found = hierarchy.targets(
            target.class_type, target.slot, combined(context, target.context), False, self._options
        )
        return found.functions[0] if found.is_settled() and found.functions else None
