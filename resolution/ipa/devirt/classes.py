"""The layout of the types that have, or contain objects that have, virtual functions. There is one per ODR name."""

from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

if TYPE_CHECKING:
    from resolution.callgraph import Node

_BITS_PER_BYTE: Final = 8


@final
class Member:
    def __init__(self, member_type: "ClassType", offset: i64, size: i64, is_base: bool) -> None:
        self.type: Final = member_type
        self.offset: Final[i64] = offset  # in bits, like the size
        self.size: Final[i64] = size
        self.is_base: Final = is_base


@final
class Subobject:
    """A class, or one of its polymorphic bases, as laid out in the complete object: GCC's `BINFO`."""

    def __init__(self, class_type: "ClassType", offset: i64) -> None:
        self.type: Final = class_type
        self.offset: Final[i64] = offset  # in bytes
        self.bases: Final[list[Subobject]] = []
        self.has_vtable = False  # a primary base shares that of the class that derives from it
        self.vtable: Node | None = None  # None if no unit has a symbol for it
        self.first_slot: i64 = 0

    def base_at(self, class_type: "ClassType", offset: i64) -> "Subobject | None":
        for base in self.bases:
            found = base if base.type is class_type and base.offset == offset else base.base_at(class_type, offset)
            if found is not None:
                return found
        return None

    def sharers(self, class_type: "ClassType", path: "list[Subobject]") -> "list[Subobject]":
        """For each base of the type, the part whose vtable it shares. `path` has the enclosing parts with vtables."""
        path = [*path, self] if self.has_vtable else path
        if self.type is not class_type:
            return [sharer for base in self.bases for sharer in base.sharers(class_type, path)]
        # There is none for a virtual base that is reached by another path too.
        return [sharer for sharer in path if sharer.offset == self.offset][-1:]

    def holder_of_vtable(self, offset: i64, wanted: "ClassType") -> "Subobject | None":
        """The subobject whose vtable serves the base `wanted`, which is `offset` bits into this one."""
        holder: Subobject | None = self
        class_type = self.type
        while holder is not None and class_type is not wanted:
            base = class_type.member_at(offset, 0)
            if base is None or not base.is_base:
                return None
            if offset:
                holder = holder.base_at(base.type, holder.offset + base.offset // _BITS_PER_BYTE)
            class_type = base.type
            offset -= base.offset
        return holder


@final
class ClassType:
    """Also a union, an array or a plain struct."""

    def __init__(self, uid: i64, size: i64) -> None:
        self.uid: Final[i64] = uid
        self.size: Final[i64] = size  # in bits; 0 if it is not known
        self.members: Final[list[Member]] = []  # only those that hold a vtable pointer somewhere
        self.element: ClassType | None = None
        self.layout: Subobject | None = None  # of a polymorphic class
        self.derived: Final[list[ClassType]] = []
        self.is_final = False
        self.is_anonymous = False  # in an anonymous namespace, so that we see all its constructors
        self.is_closed = False  # we see every class that derives from it

    def holds_vtable_pointer(self) -> bool:
        return self.layout is not None or self.element is not None or len(self.members) > 0

    def member_at(self, offset: i64, size: i64) -> Member | None:
        for member in self.members:
            inside = offset - member.offset
            if 0 <= inside < member.size and (inside + size <= member.type.size or not member.type.size):
                return member
        return None

    def locate(self, offset: i64, wanted: "ClassType") -> "tuple[ClassType | None, i64]":
        """The smallest complete object that holds a `wanted` at `offset`, and the offset within that one."""
        outer, outer_offset = self, offset
        inner = self
        while inner is not wanted:
            element = inner.element
            if element is not None and element.size and offset + wanted.size <= element.size:
                outer, outer_offset = element, offset
                inner = element
                continue
            member = inner.member_at(offset, wanted.size)
            if member is None:
                return None, 0
            inner = member.type
            offset -= member.offset
            if not member.is_base:
                outer, outer_offset = inner, offset
        return (outer if offset == 0 else None), outer_offset

    def contains(self, offset: i64, wanted: "ClassType") -> bool:
        """As a base or as a member."""
        return self.locate(offset, wanted)[0] is not None

    def has_member(self, offset: i64, wanted: "ClassType") -> bool:
        return self is not wanted and self.locate(offset, wanted)[0] is wanted

    def derived_holders(self, offset: i64, wanted: "ClassType") -> "list[Holder]":
        """Like `holder_of_vtable`, for each place that this class has in each one derived from it."""
        found: list[Holder] = []
        seen: set[ClassType] = set()
        pending = self.derived[::-1]
        while pending:
            whole = pending.pop()
            if whole not in seen and whole.layout is not None:
                seen.add(whole)
                found += [(whole, part.holder_of_vtable(offset, wanted)) for part in whole.layout.sharers(self, [])]
                pending += whole.derived[::-1]
        return found


Holder = tuple[ClassType, Subobject | None]  # a complete object's class, and the part of it that has the vtable
