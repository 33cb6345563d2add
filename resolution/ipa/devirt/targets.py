"""The functions that a virtual call may reach, from the class hierarchy and the vtables that are still in use."""

from collections.abc import Callable
from typing import Final, final

from librt.strings import BytesWriter, write_i64_le
from mypy_extensions import i64

from resolution.callgraph import ADDRESS, ALIAS, NORMAL_FREQUENCY, VISIBILITY_DEFAULT, Node
from resolution.ipa.binding import can_be_discarded, is_available
from resolution.ipa.devirt.classes import ClassType, Holder, Subobject
from resolution.ipa.devirt.contexts import Context, Enclosing, for_call
from resolution.ipa.options import WpaOptions

_PURE_VIRTUAL: Final = "__cxa_pure_virtual"
_MANY_REFERENCES: Final = 100  # with more, GCC takes it that one is from a vtable


@final
class Targets:
    def __init__(self) -> None:
        self.functions: Final[list[Node]] = []
        self.complete = True  # no other function can be reached

    def is_settled(self) -> bool:
        """Whether the call can be made direct: to its one target, or to nowhere."""
        return self.complete and len(self.functions) <= 1 and all(node.fate is None for node in self.functions)


@final
class Hierarchy:
    def __init__(self, read_vtable: Callable[[Node], list[Node | None] | None], slot_size: int) -> None:
        self.slot_size: Final = slot_size  # in bytes
        self._read_vtable: Final = read_vtable
        self._vtables: Final[dict[Node, list[Node | None] | None]] = {}
        self._answers: Final[dict[bytes, Targets]] = {}
        self._holders: Final[dict[tuple[ClassType, int, ClassType], list[Holder]]] = {}

    def forget_answers(self) -> None:
        """To be called when symbols have been removed."""
        self._answers.clear()

    def slots_of(self, vtable: Node | None) -> list[Node | None] | None:
        """Like GCC, we can go on using a vtable that has been removed, but only if it was read before."""
        if vtable is None:
            return None
        slots = self._vtables.get(vtable)
        if slots is None and vtable not in self._vtables and vtable.definition and vtable.fate is None:
            slots = self._vtables[vtable] = self._read_vtable(vtable.ultimate_alias_target())
        return slots

    def derived_holders(self, outer: Enclosing, wanted: ClassType) -> list[Holder]:
        key = (outer.type, int(outer.offset), wanted)
        holders = self._holders.get(key)
        if holders is None:
            holders = self._holders[key] = outer.type.derived_holders(outer.offset, wanted)
        return holders

    def targets(
        self, class_type: ClassType, slot: i64, context: Context | None, likely: bool, options: WpaOptions
    ) -> Targets:
        """If only the `likely` ones are wanted, the context's guess is believed."""
        context = for_call(context, class_type)
        guess = context.guess if likely else None
        question = BytesWriter()
        write_i64_le(question, class_type.uid << 2 | (2 if likely else 0) | (1 if context.constructing else 0))
        write_i64_le(question, slot)
        _spell(question, context.known)
        _spell(question, guess)
        key = question.getvalue()
        found = self._answers.get(key)
        if found is None:
            search = _Search(self, class_type, slot, options)
            found = self._answers[key] = search.found
            if guess is not None:
                search.below(guess, False)
                found.complete = False
            if not found.functions and context.known is not None:
                search.below(context.known, context.constructing and not likely)
        return found


def _spell(question: BytesWriter, enclosing: Enclosing | None) -> None:
    if enclosing is not None:
        write_i64_le(question, enclosing.type.uid << 1 | (1 if enclosing.maybe_derived else 0))
        write_i64_le(question, enclosing.offset)


def _is_instantiated(class_type: ClassType) -> bool:
    layout = class_type.layout
    return not class_type.is_anonymous or layout is None or _is_emitted(layout.vtable)


def _is_emitted(node: Node | None) -> bool:
    return node is not None and node.definition and node.fate is None


def _has_instances(class_type: ClassType) -> bool:
    return _is_instantiated(class_type) or any(_has_instances(derived) for derived in class_type.derived)


@final
class _Search:
    def __init__(self, hierarchy: Hierarchy, class_type: ClassType, slot: i64, options: WpaOptions) -> None:
        self.hierarchy: Final = hierarchy
        self.class_type: Final = class_type
        self.slot: Final[i64] = slot
        self.options: Final = options
        self.found: Final = Targets()
        self._seen: Final[set[Node]] = set()
        self._while_constructing: Final[list[Subobject]] = []  # vtables that no finished object has

    def below(self, outer: Enclosing, constructing: bool) -> None:
        """Adds the targets for an object of this type, and of the types derived from it if it may be one."""
        holder = self._holder(outer.type, outer.offset)
        own = self._method(holder)
        is_final = own is not None and own.final
        instantiated = _has_instances(outer.type) if is_final else _is_instantiated(outer.type)
        if instantiated:
            self._add(holder)
        maybe_derived = outer.maybe_derived and not is_final and not outer.type.is_final
        if maybe_derived:
            for whole, part in self.hierarchy.derived_holders(outer, self.class_type):
                self._add_of_whole(whole, part)
            self.found.complete = self.found.complete and outer.type.is_closed
        if not constructing or any(
            node is not None and node.cxx_destructor for node in [own, *self.found.functions[:2]]
        ):
            return
        if instantiated or (maybe_derived and not outer.type.is_closed):
            self._add_bases(outer)
        for passing in self._while_constructing if instantiated else [holder, *self._while_constructing]:
            self._add_unless_destructor(passing)

    def _holder(self, class_type: ClassType, offset: i64) -> Subobject | None:
        return None if class_type.layout is None else class_type.layout.holder_of_vtable(offset, self.class_type)

    def _add_of_whole(self, whole: ClassType, holder: Subobject | None) -> None:
        if holder is None or not whole.is_anonymous:
            self._add(holder)
        elif _is_emitted(holder.vtable):
            if _is_instantiated(whole):
                self._add(holder)
            else:
                self._while_constructing.append(holder)

    def _add_bases(self, outer: Enclosing) -> None:
        class_type, offset = outer.type, outer.offset
        while class_type is not self.class_type:
            member = class_type.member_at(offset, 0)
            if member is None:
                self.found.complete = False
                return
            class_type = member.type
            offset -= member.offset
            self._add_unless_destructor(self._holder(class_type, offset))

    def _add_unless_destructor(self, holder: Subobject | None) -> None:
        """An object is not destroyed through its vtable while it is being built or destroyed."""
        method = self._method(holder)
        if method is None or not method.cxx_destructor:
            self._add(holder)

    def _method(self, holder: Subobject | None) -> Node | None:
        slots = None if holder is None else self.hierarchy.slots_of(holder.vtable)
        if holder is None or slots is None or not 0 <= holder.first_slot + self.slot < len(slots):
            return None
        return slots[holder.first_slot + self.slot]

    def _add(self, holder: Subobject | None) -> None:
        found = self.found
        vtable = None if holder is None else holder.vtable
        method = self._method(holder)
        if vtable is None or (method is None and self.hierarchy.slots_of(vtable) is None):
            found.complete = False
            return
        if method is None or not (method.is_method or method.name == _PURE_VIRTUAL):
            return
        node = method.ultimate_alias_target() if is_available(method, self.options) else method
        if method.in_anonymous_class and not (node.fate is None and is_in_vtable(node)):
            return
        if not can_refer_to(method, vtable) or not (method.public or method.external or _is_emitted(node)):
            found.complete = found.complete and method.in_anonymous_class
        elif not method.is_method:  # calling a pure virtual function is undefined, so any other target is preferred
            if not found.functions:
                found.functions.append(node)
        elif node not in self._seen:
            self._seen.add(node)
            if len(found.functions) == 1 and found.functions[0].name == _PURE_VIRTUAL:
                found.functions.clear()
            found.functions.append(node)


def can_refer_to(method: Node, vtable: Node) -> bool:
    """A vtable that is defined elsewhere may name functions that only its own module can reach."""
    if not method.public:
        return not method.external
    if _is_emitted(vtable) and not vtable.external:
        return True
    if method.external and method.visibility_specified and method.visibility != VISIBILITY_DEFAULT:
        return False
    return not method.comdat or (_is_emitted(method) and not method.external)


def is_in_vtable(node: Node) -> bool:
    if node.externally_visible or node.external or len(node.referring) > _MANY_REFERENCES:
        return True
    for reference in node.referring:
        user = reference.referring
        if is_in_vtable(user) if reference.use == ALIAS else reference.use == ADDRESS and _is_vtable(user):
            return True
    return False


def _is_vtable(node: Node) -> bool:
    return node.virtual and not node.is_function


def likely_targets(targets: Targets) -> list[Node]:
    """Those that an ordinary run would call."""
    return [
        node
        for node in targets.functions
        if node.is_method
        and not node.volatile
        and "cold" not in node.attributes
        and node.frequency >= NORMAL_FREQUENCY
        and is_in_vtable(node)
    ]


def is_worth_guessing(node: Node, options: WpaOptions) -> bool:
    """A guess pays only if the function may then be inlined."""
    if not _is_emitted(node) or node.external or node.function_symbol().artificial:
        return False
    return is_available(node, options) or not can_be_discarded(node, options)
