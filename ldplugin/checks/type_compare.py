"""Whether two of GCC's types agree. It works on bare trees, since a large link has thousands of pairs."""

from typing import Final, final

from mypy_extensions import i64

from ldplugin.gcc import shapes
from ldplugin.gcc.shapes import TREE_TYPE, TYPE_MAIN_VARIANT, TYPE_MEMBERS, TYPE_SIZE
from ldplugin.gcc.trees import NULL_TREE, TEXT, Trees

UNKNOWN_SIZE: Final = -1
_MAX_DEPTH: Final = 100
_CLASSES: Final = {
    "enumeral_type": "integer_type",
    "boolean_type": "integer_type",
    "bitint_type": "integer_type",
    "reference_type": "pointer_type",
    "nullptr_type": "pointer_type",
    "method_type": "function_type",
}
_SCALARS: Final = ("integer_type", "real_type")
# GCC does not stream the types that it preloads, so their names have to give their sizes. The first match counts.
_BITS_BY_NAME: Final = (
    (b"long double", UNKNOWN_SIZE),
    (b"128", 128),
    (b"long long", 64),
    (b"uint64", 64),
    (b"double", 64),
    (b"char", 8),
    (b"uint8", 8),
    (b"short", 16),
    (b"16", 16),
    (b"long", 0),  # as wide as a pointer
    (b"sizetype", 0),
    (b"int", 32),
    (b"float", 32),
)


@final
class TypeComparer:
    """The rules are C's, less those that make no difference to the code: signedness, qualifiers and typedefs."""

    def __init__(self, trees: Trees, pointer_bits: i64) -> None:
        self.trees: Final = trees
        self.pointer_bits: Final[i64] = pointer_bits
        self._verdicts: Final[dict[tuple[int, int], bool]] = {}

    def main_variant(self, tree: i64) -> i64:
        return self.trees.reference(tree, TYPE_MAIN_VARIANT) or tree

    def odr_name(self, tree: i64) -> i64:
        """The identifier of the mangled name of a C++ class or enum with linkage; else NULL_TREE."""
        return i64(NULL_TREE) if self.trees.is_anonymous(tree) else self.trees.mangled_name(tree)

    def _class(self, tree: i64) -> str:
        code = self.trees.code_name(tree)
        return _CLASSES.get(code, code)

    def _number(self, tree: i64, place: i64) -> i64:
        value = self.trees.reference(tree, place)
        return self.trees.small_integer(value) if self.trees.kind(value) == shapes.INTEGER else UNKNOWN_SIZE

    def bits(self, tree: i64) -> i64:
        trees = self.trees
        if tree > trees.preloaded:
            return self._number(tree, TYPE_SIZE)
        if self._class(tree) == "pointer_type":
            return self.pointer_bits
        name = trees.texts[trees.get(tree, TEXT)]
        for part, bits in _BITS_BY_NAME if self._class(tree) in _SCALARS else ():
            if part in name:
                return bits or self.pointer_bits
        return UNKNOWN_SIZE

    def agree(self, one: i64, other: i64, depth: i64 = 0) -> bool:
        one, other = self.main_variant(one), self.main_variant(other)
        if one == other or not one or not other or depth > _MAX_DEPTH:
            return True
        key = (int(one), int(other))
        verdict = self._verdicts.get(key)
        if verdict is None:
            self._verdicts[key] = True  # for a type that leads back to itself
            verdict = self._verdicts[key] = self._agree(one, other, depth + 1)
        return verdict

    def _agree(self, one: i64, other: i64, depth: i64) -> bool:
        trees = self.trees
        kind, other_kind = self._class(one), self._class(other)
        if kind != other_kind:
            # A transparent union, as in the socket calls, stands for a pointer. Of va_list we know nothing.
            pair = {kind, other_kind}
            is_transparent = pair == {"union_type", "pointer_type"} and self.bits(one) == self.bits(other)
            return is_transparent or "opaque_type" in pair
        if kind == "function_type":
            return self._signatures_agree(one, other, depth)
        if kind == "pointer_type":
            return self._targets_agree(trees.reference(one, TREE_TYPE), trees.reference(other, TREE_TYPE), depth)
        if kind != "integer_type" and self.odr_name(one) and self.odr_name(other):
            return self.odr_name(one) == self.odr_name(other)  # two of one name are the ODR check's to compare
        bits, other_bits = self.bits(one), self.bits(other)
        is_sized = bits > 0 and other_bits > 0
        if is_sized and bits != other_bits:
            return False
        if kind == "record_type":
            return not is_sized or self.first_difference(one, other, False, depth) < 0
        if kind == "real_type" and not is_sized:
            return bits == other_bits or max(bits, other_bits) > 64
        if kind == "array_type" or kind == "complex_type" or kind == "vector_type":
            return self.agree(self._element(one), self._element(other), depth)
        return True

    def _element(self, tree: i64) -> i64:
        return self.trees.reference(tree, TREE_TYPE)

    def _targets_agree(self, one: i64, other: i64, depth: i64) -> bool:
        """Beyond pointers to numbers, a difference is more often an idiom, such as an opaque handle, than a fault."""
        if self._class(one) in _SCALARS and self._class(other) in _SCALARS:
            return self.agree(one, other, depth)
        one, other = self.main_variant(one), self.main_variant(other)
        if self.trees.kind(one) == shapes.RECORD and self.odr_name(one) and self.odr_name(other):
            return self.odr_name(one) == self.odr_name(other)
        return True

    def _signatures_agree(self, one: i64, other: i64, depth: i64) -> bool:
        if not self.agree(self._element(one), self._element(other), depth):
            return False
        mine, theirs = self.trees.parameter_types(one), self.trees.parameter_types(other)
        if not mine or not theirs:
            return True
        return len(mine) == len(theirs) and all(self.agree(mine[at], theirs[at], depth) for at in range(len(mine)))

    def fields(self, record: i64) -> list[int]:
        """But for empty base classes, which are fields or not by the version of the language."""
        trees = self.trees
        found: list[int] = []
        for place in range(i64(TYPE_MEMBERS), trees.reference_count(record)):
            field = trees.reference(record, place)
            if trees.code_name(field) == "field_decl" and (
                trees.reference(field, shapes.DECL_NAME) or self._number(field, shapes.DECL_SIZE) > 0
            ):
                found.append(field)
        return found

    def _position(self, field: i64) -> i64:
        return 8 * self._number(field, shapes.FIELD_OFFSET) + self._number(field, shapes.FIELD_BIT_OFFSET)

    def first_difference(self, one: i64, other: i64, by_name: bool, depth: i64 = 0) -> i64:
        """The number of the first field in which two records differ; -1 if there is none."""
        trees = self.trees
        mine, theirs = self.fields(one), self.fields(other)
        for at in range(min(len(mine), len(theirs))):
            left, right = mine[at], theirs[at]
            if by_name and trees.reference(left, shapes.DECL_NAME) != trees.reference(right, shapes.DECL_NAME):
                return at
            if self._position(left) != self._position(right):
                return at
            bits, other_bits = self._number(left, shapes.DECL_SIZE), self._number(right, shapes.DECL_SIZE)
            if bits != other_bits and bits > 0 and other_bits > 0:
                return at
            left, right = self._element(left), self._element(right)
            both_point = self._class(left) == "pointer_type" and self._class(right) == "pointer_type"
            if (by_name or not both_point) and not self.agree(left, right, depth):
                return at
        return -1 if len(mine) == len(theirs) else min(len(mine), len(theirs))
