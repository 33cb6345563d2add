"""Numbers for types, equal where the middle end cannot tell the types apart.

There are three grades. Each may keep apart two types that GCC would not, which only costs a fold.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u32

from ldplugin.gcc import shapes
from ldplugin.gcc.scalars import POINTER_TYPES, Scalars
from ldplugin.gcc.shapes import TREE_TYPE, TYPE_MEMBERS, TYPE_SIZE
from ldplugin.gcc.trees import ALIGN, BASE, CODE, FLAGS, MODE, NULL_TREE, OWN_FLAGS, zeros
from resolution.ipa.inline.values import OPAQUE_TYPE

_MAX_DEPTH: Final = 100
_FUNCTION_TYPES: Final = ("function_type", "method_type")
_SEQUENCES: Final = ("array_type", "vector_type", "complex_type")
_STORAGE: Final = shapes.TREE_ADDRESSABLE | shapes.REVERSE_STORAGE_ORDER
_DOMAIN_MIN: Final = TYPE_MEMBERS
_DOMAIN_MAX: Final = TYPE_MEMBERS + 1
_FIELD_BIT_FIELD_TYPE: Final = shapes.FIELD_OFFSET + 1
_FIELD_REPRESENTATIVE: Final = shapes.FIELD_OFFSET + 2


@final
class TypeKeys:
    """It knows only the trees that there were when it was made. No key is 0."""

    def __init__(self, scalars: Scalars) -> None:
        trees = scalars.trees
        self._scalars: Final = scalars
        self._trees: Final = trees
        self._numbers: Final[dict[object, int]] = {}
        self._values: Final[vec[u32]] = zeros(trees.count)  # by tree: a type's key, or a field's
        self._aliases: Final[vec[u32]] = zeros(trees.count)
        self._depth: i64 = 0
        flags = trees.release.type_flags("record_type")
        self._restrict: Final[i64] = flags.mask("restrict")
        self._user_align: Final[i64] = flags.mask("user_align")
        self._odr: Final[i64] = flags.mask("cxx_odr")
        self._ignored_flags: Final[i64] = flags.mask("readonly") | self._user_align
        self._nonaddressable: Final[i64] = trees.release.field_flags.mask("nonaddressable")

    def knows(self, tree: i64) -> bool:
        return tree < len(self._values)

    def _number(self, description: object) -> i64:
        return self._numbers.setdefault(description, len(self._numbers) + 1)

    def value(self, tree: i64) -> i64:
        """For a value: no conversion is needed between types of one key. All data pointers have the same."""
        key = i64(self._values[tree])
        if not key:
            self._depth += 1
            main = self._scalars.main_variant(tree)
            key = self._number(self._describe(main) if self._depth < _MAX_DEPTH else int(main))
            self._depth -= 1
            self._values[tree] = u32(key)
        return key

    def declared(self, tree: i64) -> i64:
        """For a parameter or a result, whose type also makes promises: `restrict`, or that a reference is not null."""
        trees = self._trees
        return (self.value(tree) << 16 | trees.get(tree, CODE)) << 1 | (1 if self._has(tree, self._restrict) else 0)

    def alias(self, tree: i64) -> i64:
        """For a place in memory: the types of one key are in one alias set, so pointers differ by their targets."""
        key = i64(self._aliases[tree])
        if not key:
            main = self._scalars.main_variant(tree)
            name = self._trees.code_name(main)
            if self._has(main, self._trees.shape(main).flags.mask("typeless_storage")):
                key = self._number("anything")
            elif name in POINTER_TYPES or name == "array_type":
                key = self._number((int(self.value(tree)), self._pointee(self._trees.reference(main, TREE_TYPE))))
            else:
                key = self.value(tree)
            self._aliases[tree] = u32(key)
        return key

    def access(self, pointer: i64) -> i64:
        """For what is reached through a pointer of this type, which may be exempt from the aliasing rules."""
        aliases_all = self._trees.get(pointer, BASE) & shapes.TYPE_REF_CAN_ALIAS_ALL
        return i64(0) if aliases_all else self.alias(self._trees.reference(pointer, TREE_TYPE))

    def alignment(self, tree: i64) -> i64:
        """0 if it is the usual one."""
        return self._trees.get(tree, ALIGN) if self._has(tree, self._user_align) else i64(0)

    def field(self, tree: i64) -> i64:
        """Where it lies in its record, and how it may be accessed."""
        key = i64(self._values[tree])
        if not key:
            unit = self._trees.reference(tree, _FIELD_REPRESENTATIVE)  # what a store to a bit-field may touch
            is_bit_field = self._trees.reference(tree, _FIELD_BIT_FIELD_TYPE) != NULL_TREE
            nonaddressable = int(self._trees.get(tree, OWN_FLAGS) & self._nonaddressable)
            key = self._number((self._extent(tree), self._extent(unit) if unit else None, is_bit_field, nonaddressable))
            self._values[tree] = u32(key)
        return key

    def _has(self, tree: i64, flag: i64) -> bool:
        return self._trees.get(tree, FLAGS) & flag != 0

    def _constant(self, tree: i64, place: i64) -> object:
        """A size or a bound. Anything but a number equals only itself."""
        value = self._trees.reference(tree, place)
        return self._trees.integer(value) if self._trees.kind(value) == shapes.INTEGER else (int(value),)

    def _extent(self, field: i64) -> object:
        return tuple(
            [self._constant(field, at) for at in (shapes.FIELD_OFFSET, shapes.FIELD_BIT_OFFSET, shapes.DECL_SIZE)]
        )

    def _pointee(self, tree: i64) -> object:
        """A class counts by its name alone, since the same pointer may be to one that is only declared."""
        trees = self._trees
        levels = 0
        main = self._scalars.main_variant(tree)
        for _step in range(_MAX_DEPTH):
            if trees.code_name(main) in POINTER_TYPES:
                levels += 1
            elif trees.code_name(main) != "array_type":
                break
            main = self._scalars.main_variant(trees.reference(main, TREE_TYPE))
        if trees.code_name(main) in _FUNCTION_TYPES:  # these have no canonical types, so all pointers to them alias
            return "function"
        name = self._odr_name(main)
        return (levels, "class", int(name)) if name else (levels, int(self.value(main)))

    def _odr_name(self, main: i64) -> i64:
        trees = self._trees
        return trees.odr_identity(main) if trees.kind(main) == shapes.RECORD and self._has(main, self._odr) else i64(0)

    def _describe(self, main: i64) -> object:
        trees = self._trees
        name, scalar = trees.code_name(main), self._scalars.type_of(main)
        if name in POINTER_TYPES:
            target = trees.reference(main, TREE_TYPE)
            space = int(trees.get(target, BASE) & shapes.TYPE_ADDRESS_SPACE)
            return ("pointer", scalar, space, trees.code_name(target) in _FUNCTION_TYPES)
        if scalar is not OPAQUE_TYPE:
            return (scalar, name if name == "bitint_type" or (name == "boolean_type" and scalar.precision > 1) else "")
        if main <= trees.preloaded:
            return int(main)
        if name in _FUNCTION_TYPES:
            return self._describe_function(main)
        if (trees.kind(main) != shapes.RECORD and name not in _SEQUENCES) or self._odr_name(main):
            return int(main)  # equal definitions of a class have been merged
        flags = int(trees.get(main, FLAGS) & ~self._ignored_flags), int(trees.get(main, BASE) & _STORAGE)
        layout = (name, flags, int(trees.get(main, MODE)), int(trees.get(main, ALIGN)), self._constant(main, TYPE_SIZE))
        if name in _SEQUENCES:
            domain = trees.reference(main, TYPE_MEMBERS) if name == "array_type" else i64(NULL_TREE)
            bounds = (self._constant(domain, _DOMAIN_MIN), self._constant(domain, _DOMAIN_MAX)) if domain else None
            return (layout, bounds, int(self.value(trees.reference(main, TREE_TYPE))))
        fields = [field for field in self._scalars.fields(main) if self._constant(field, shapes.DECL_SIZE) != 0]
        parts = [(int(self.field(field)), int(self.value(trees.reference(field, TREE_TYPE)))) for field in fields]
        return (layout, tuple(parts))

    def _describe_function(self, main: i64) -> object:
        trees = self._trees
        parts = [trees.reference(main, TREE_TYPE), *trees.parameter_types(main)]
        details = int(trees.reference(main, shapes.TYPE_ATTRIBUTES)), int(trees.get(main, FLAGS) & ~self._ignored_flags)
        return ("function", details, tuple([int(self.value(part)) for part in parts]))
