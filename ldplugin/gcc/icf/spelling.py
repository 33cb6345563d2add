"""Spells out the trees of a body or an initializer, so that equal spellings mean equal behaviour.

What cannot matter is left out: names, places in the source, and how SSA names and locals are numbered. Symbols are
only listed, since whether two are alike is for the congruence to say.
"""

from typing import Final, final

from mypy_extensions import i64, u32

from ldplugin.gcc import shapes
from ldplugin.gcc.class_hierarchy import ClassReader
from ldplugin.gcc.icf.type_keys import TypeKeys
from ldplugin.gcc.scalars import Scalars
from ldplugin.gcc.shapes import FIRST_OPERAND, TREE_TYPE
from ldplugin.gcc.stream import OutputStream
from ldplugin.gcc.trees import (
    ALIGN,
    BASE,
    CLIQUE,
    CLIQUE_BASE,
    CODE,
    FLAGS,
    HEADER_FIRST,
    HEADER_SECOND,
    LINKAGE,
    NULL_TREE,
    OWN_FLAGS,
    SSA_IS_DEFAULT,
    SSA_VARIABLE,
    TEXT,
    zeros,
)

# What an operand stands for.
VALUE: Final = 0
CLOBBERED: Final = 1  # its contents are no longer needed
_WHOLE: Final = 2  # a part of it is accessed
_PLACE: Final = 3  # only its address is wanted
CALLEE: Final = 4

_MAX_DEPTH: Final = 100
_ACCESS_FLAGS: Final = shapes.TREE_THIS_VOLATILE | shapes.TREE_THIS_NOTRAP | shapes.REVERSE_STORAGE_ORDER
_FORCED_LABEL: Final = 1  # among the base flags: its address is taken
_NONLOCAL: Final[i64] = shapes.DECL_FLAGS.mask("nonlocal")
_BY_VALUE: Final = (shapes.STRING, shapes.REAL, shapes.FIXED)


class IncomparableError(Exception):
    """The symbol holds something that we do not compare, and so is not folded."""


@final
class Speller:
    """For one symbol. Its own trees are those from `first_own` on; `budget` bounds the work on damaged ones."""

    def __init__(
        self, scalars: Scalars, types: TypeKeys, classes: ClassReader | None, first_own: i64, budget: i64
    ) -> None:
        self.out: Final = OutputStream()
        self.symbols: Final[list[int]] = []  # their uids, in order of use
        self.takes_address: Final[list[bool]] = []
        self.strict_aliasing = True
        self._scalars: Final = scalars
        self._trees: Final = scalars.trees
        self._types: Final = types
        self._classes: Final = classes
        self._first_own: Final[i64] = first_own
        self._numbers: Final = zeros(self._trees.count - first_own)  # of SSA names and locals, in order of first use
        self._next_number: i64 = 1
        self._budget: i64 = budget
        self._depth: i64 = 0

    def type_of(self, tree: i64) -> i64:
        return self.known(self._trees.reference(tree, TREE_TYPE))

    def known(self, tree: i64) -> i64:
        """A type that the body has to itself is one whose size varies."""
        if not self._types.knows(tree):
            raise IncomparableError
        return tree

    def number_of(self, local: i64) -> i64:
        """0 if it has not been used."""
        if local < self._first_own:
            raise IncomparableError
        return i64(self._numbers[local - self._first_own])

    def class_of(self, tree: i64) -> None:
        """Devirtualisation draws conclusions from the declared types of objects."""
        found = self._classes.class_of(tree) if self._classes is not None and self._is_aggregate(tree) else None
        self.out.uhwi(found.uid if found is not None and found.holds_vtable_pointer() else i64(0))

    def operand(self, tree: i64, use: i64 = VALUE) -> None:
        trees, out = self._trees, self.out
        if not tree:
            out.uhwi(0)
            return
        self._budget -= 1
        self._depth += 1
        if self._budget < 0 or self._depth > _MAX_DEPTH:
            raise IncomparableError
        shape = trees.shape(tree)
        out.uhwi(shape.code + 1)
        if shape.code == trees.release.ssa_name_code:
            self._ssa_name(tree)
        elif shape.kind == shapes.INTEGER:
            out.uhwi(self._types.value(self.type_of(tree)))
            self._integer(tree)
        elif shape.kind >= shapes.DECL:
            self._decl(tree, shape, use)
        elif shape.is_component or shape.code == trees.release.mem_ref_code:
            self._reference(tree, use)
        elif shape.code == trees.release.address_code:
            self.operand(trees.reference(tree, FIRST_OPERAND), max(use, _PLACE))
        else:
            self._other(tree, shape)
        self._depth -= 1

    def _is_new(self, local: i64) -> bool:
        number = self.number_of(local)
        self.out.uhwi(number)
        if not number:
            self._numbers[local - self._first_own] = u32(self._next_number)
            self._next_number += 1
        return not number

    def _ssa_name(self, tree: i64) -> None:
        if self._is_new(tree):
            self.out.uhwi(self._types.value(self.type_of(tree)))
            is_default = self._trees.get(tree, SSA_IS_DEFAULT)
            self.operand(self._trees.reference(tree, SSA_VARIABLE) if is_default else i64(NULL_TREE))

    def _integer(self, tree: i64) -> None:
        self.out.uhwi(self._trees.get(tree, TEXT))
        self.out.hwi(self._trees.small_integer(tree))

    def _decl(self, tree: i64, shape: shapes.Shape, use: i64) -> None:
        if tree >= self._first_own:
            if self._is_new(tree):
                self._local(tree, shape)
            is_accessed = use < _PLACE and shape.kind != shapes.LABEL_DECL and self._is_in_memory(tree)
            self.out.uhwi(self._scalars.main_variant(self.type_of(tree)) if is_accessed else i64(0))
        elif shape.name == "field_decl":  # in an initializer
            self.out.uhwi(tree)
        else:
            symbol = self._scalars.node_of(tree)
            if symbol is None:
                raise IncomparableError
            self.symbols.append(symbol.uid)
            self.takes_address.append(use == _PLACE)
            if use < _PLACE:
                self.out.uhwi(self._types.alias(self.type_of(tree)))

    def _is_in_memory(self, local: i64) -> bool:
        return self._is_aggregate(self.type_of(local)) or not self._trees.is_register(local)

    def _is_aggregate(self, tree: i64) -> bool:
        return self._trees.kind(tree) == shapes.RECORD or self._trees.code_name(tree) == "array_type"

    def _local(self, tree: i64, shape: shapes.Shape) -> None:
        trees, out = self._trees, self.out
        own_flags = trees.get(tree, OWN_FLAGS)
        if shape.kind == shapes.LABEL_DECL:
            if trees.get(tree, BASE) & _FORCED_LABEL or trees.get(tree, FLAGS) & _NONLOCAL:
                raise IncomparableError
            out.uhwi(own_flags)  # its landing pad
            return
        is_variable = shape.kind == shapes.VAR_DECL
        if own_flags & shape.has_value_expr or (is_variable and trees.get(tree, LINKAGE) & shapes.DECL_HARD_REGISTER):
            raise IncomparableError
        own_type = self.type_of(tree)
        out.uhwi(own_flags & shape.by_reference)
        if is_variable:  # how it is accessed is said at each access
            size = trees.reference(tree, shapes.DECL_SIZE)
            if trees.kind(size) != shapes.INTEGER:
                raise IncomparableError
            self._integer(size)
            out.uhwi(trees.get(tree, ALIGN))
        elif shape.by_reference:  # a parameter or the result
            out.uhwi(self._types.declared(own_type))
        else:
            raise IncomparableError
        self.class_of(own_type)

    def _is_punned(self, tree: i64) -> bool:
        """Whether the access is through a pointer to another type, which then alone decides what it aliases."""
        trees = self._trees
        for _level in range(i64(_MAX_DEPTH)):
            if not trees.shape(tree).is_component:
                break
            tree = trees.reference(tree, FIRST_OPERAND)
        if trees.get(tree, CODE) != trees.release.mem_ref_code:
            return False
        pointer = self.type_of(trees.reference(tree, FIRST_OPERAND + 1))
        pointee = self._scalars.main_variant(trees.reference(pointer, TREE_TYPE))
        return pointee != self._scalars.main_variant(self.type_of(tree))

    def _reference(self, tree: i64, use: i64) -> None:
        """A path of components, from its last step back to the object."""
        trees, types, out = self._trees, self._types, self.out
        if use < _PLACE:
            own_type = self.type_of(tree)
            if use != _WHOLE:
                out.uhwi(types.value(own_type) if use == VALUE else self._size_of(own_type))
            out.uhwi(types.alias(own_type) if self.strict_aliasing and not self._is_punned(tree) else i64(0))
            out.uhwi(types.alignment(own_type))
            out.uhwi(trees.get(tree, BASE) & _ACCESS_FLAGS)
        inner = trees.reference(tree, FIRST_OPERAND)
        if trees.get(tree, CODE) == trees.release.mem_ref_code:
            self._dereference(tree, use)
            return
        name = trees.code_name(tree)
        first_index: i64 = FIRST_OPERAND + 1
        if name == "component_ref":
            out.uhwi(types.field(self.known(trees.reference(tree, first_index))))
            first_index += 1
        elif name == "array_ref" or name == "array_range_ref":
            out.uhwi(types.value(self.type_of(inner)))
        else:
            out.uhwi(types.value(self.type_of(tree)))
        for place in range(first_index, trees.reference_count(tree) - 1):  # the last is its scope
            self.operand(trees.reference(tree, place))
        self.operand(inner, max(use, _WHOLE))

    def _size_of(self, own_type: i64) -> i64:
        size = self._scalars.size_of(own_type, shapes.TYPE_SIZE)
        return 2 * size if size else 2 * self._types.value(own_type) + 1

    def _dereference(self, tree: i64, use: i64) -> None:
        trees, out = self._trees, self.out
        pointer, offset = trees.reference(tree, FIRST_OPERAND), trees.reference(tree, FIRST_OPERAND + 1)
        if trees.kind(offset) != shapes.INTEGER:
            raise IncomparableError
        self._integer(offset)
        if use < _PLACE:
            out.uhwi(self._types.access(self.type_of(offset)) if self.strict_aliasing else i64(0))
            out.uhwi(trees.get(tree, CLIQUE))
            out.uhwi(trees.get(tree, CLIQUE_BASE))
        is_direct = trees.is_address(pointer)
        out.uhwi(1 if is_direct else 0)
        self.operand(trees.reference(pointer, FIRST_OPERAND) if is_direct else pointer, use if is_direct else VALUE)

    def _other(self, tree: i64, shape: shapes.Shape) -> None:
        trees, out = self._trees, self.out
        kind, own_type = shape.kind, self.type_of(tree)
        end = trees.reference_count(tree)
        if trees.is_clobber(tree):
            out.uhwi(trees.get(tree, FLAGS) + 1)
            return
        out.uhwi(0)
        out.uhwi(self._types.value(own_type))
        if kind in _BY_VALUE or kind == shapes.RAW_DATA or kind == shapes.VECTOR:
            for field in (TEXT, HEADER_FIRST, HEADER_SECOND):
                out.uhwi(trees.get(tree, field))
        elif kind == shapes.EXPRESSION:
            end -= 1  # its scope
            if shape.name == "obj_type_ref":
                self._virtual_method(tree, own_type)
                return
        elif kind != shapes.CONSTRUCTOR and kind != shapes.PLAIN:
            raise IncomparableError
        out.uhwi(end)
        for place in range(i64(FIRST_OPERAND), end):
            self.operand(trees.reference(tree, place))

    def _virtual_method(self, tree: i64, pointer: i64) -> None:
        """Its operands are the method's address, the object and a slot."""
        trees = self._trees
        owner = self._scalars.main_variant(trees.class_of_method(trees.reference(pointer, TREE_TYPE)))
        self.out.uhwi(trees.odr_identity(owner))
        for place in range(i64(FIRST_OPERAND), trees.reference_count(tree) - 1):
            self.operand(trees.reference(tree, place))
