"""Turns the types and constants that summaries mention into the inliner's own values."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u32

from ldplugin.gcc import shapes
from ldplugin.gcc.stream import InputStream
from ldplugin.gcc.tree_reader import REAL_SIGNIFICAND_WORDS
from ldplugin.gcc.trees import BASE, MODE, NULL_TREE, PRECISION, TEXT, Trees, zeros
from ldplugin.inputs.elf import ElfFile
from resolution.callgraph import Node, SymbolTable
from resolution.int_maps import IntMap
from resolution.ipa.inline.values import (
    ADDRESS_OF,
    FLOAT,
    INTEGRAL,
    NUMBER,
    OPAQUE_TYPE,
    OTHER,
    POINTER,
    Constant,
    ScalarType,
)
from resolution.ipa.prevailing import survivor_of

_MAX_PRECISION: Final = 1 << 16
_INTEGRAL_TYPES: Final = ("integer_type", "enumeral_type", "boolean_type", "bitint_type")
POINTER_TYPES: Final = ("pointer_type", "reference_type")

# Preloaded types are not streamed, so their sizes are known only on ELF machines that are ILP32 or LP64: SPARC, x86,
# m68k, MIPS, PowerPC, S/390, Arm, SH, Xtensa, AArch64, RISC-V and LoongArch. Elsewhere nothing is concluded from them.
_USUAL_MACHINES: Final = (2, 3, 4, 8, 18, 20, 21, 22, 40, 42, 43, 62, 94, 183, 243, 258)
_FIXED_WIDTH_SLOTS: Final = range(23, 42)  # named after the x86-64 types of their widths
_POINTER_WIDE: Final = ("long int", "long unsigned int", "sizetype", "ssizetype", "uint64")
_WIDTHS: Final = {
    8: ("signed char", "unsigned char", "uint8"),
    16: ("short int", "short unsigned int", "uint16"),
    32: ("int", "unsigned int", "uint32", "float"),
    64: ("long long int", "long long unsigned int", "double", *_POINTER_WIDE),
    128: ("__int128", "uint128"),
}

_REAL_NORMAL: Final = 1
_REAL_NAN: Final = 3
_REAL_EXPONENT_BITS: Final = 26


@final
class Scalars:
    def __init__(self, trees: Trees, table: SymbolTable, elf: ElfFile) -> None:
        self.trees: Final = trees
        self.pointer_bits: Final[i64] = 64 if elf.is64 else 32
        self.is_usual_machine: Final = elf.machine in _USUAL_MACHINES
        self._nodes: Final = table.every_node
        self._node_by_decl: Final[vec[u32]] = zeros(trees.count)  # one more than its uid
        for node in table.every_node:
            self._node_by_decl[node.decl_uid] = u32(survivor_of(node).uid + 1)
        self._preloaded_types: Final[IntMap[ScalarType]] = IntMap()
        self._distinct_types: Final[IntMap[ScalarType]] = IntMap()
        self._constants: Final[IntMap[Constant]] = IntMap()
        self._distinct_constants: Final[dict[tuple[int, ScalarType, int, Node | None], Constant]] = {}

    def node_of(self, decl: i64) -> Node | None:
        """The one that prevails."""
        number = i64(self._node_by_decl[decl]) if NULL_TREE < decl < len(self._node_by_decl) else i64(0)
        return self._nodes[number - 1] if number else None

    def size_of(self, tree: i64, place: i64) -> i64:
        """0 unless it is a constant."""
        size = self.trees.reference(tree, place)
        is_small = self.trees.kind(size) == shapes.INTEGER and not self.trees.get(size, TEXT)
        return max(self.trees.small_integer(size), 0) if is_small else i64(0)

    def main_variant(self, tree: i64) -> i64:
        return self.trees.reference(tree, shapes.TYPE_MAIN_VARIANT) or tree

    def type_of(self, tree: i64) -> ScalarType:
        main = self.main_variant(tree)
        if main > self.trees.preloaded:
            return self._streamed_type(main)
        known = self._preloaded_types
        return known.get(main) or known.add(main, self._preloaded_type(main))

    def _scalar_type(self, kind: i64, bits: i64, precision: i64, unsigned: bool) -> ScalarType:
        if not 0 < bits <= _MAX_PRECISION or not 0 < precision < _MAX_PRECISION:
            return OPAQUE_TYPE
        key = ((bits * _MAX_PRECISION + precision) << 2 | kind) << 1 | (1 if unsigned else 0)
        known = self._distinct_types
        return known.get(key) or known.add(key, ScalarType(kind, bits, precision, unsigned))

    def _streamed_type(self, tree: i64) -> ScalarType:
        trees = self.trees
        name, bits = trees.code_name(tree), self.size_of(tree, shapes.TYPE_SIZE)
        if name in POINTER_TYPES:
            return self._scalar_type(POINTER, bits, bits, True)
        if name not in _INTEGRAL_TYPES:
            return OPAQUE_TYPE
        return self._scalar_type(
            INTEGRAL, bits, trees.get(tree, PRECISION), trees.get(tree, BASE) & shapes.TYPE_UNSIGNED != 0
        )

    def _preloaded_type(self, tree: i64) -> ScalarType:
        trees = self.trees
        code, name = trees.code_name(tree), trees.texts[trees.get(tree, TEXT)].decode()
        if not self.is_usual_machine:
            return OPAQUE_TYPE
        if code in POINTER_TYPES:
            return self._scalar_type(POINTER, self.pointer_bits, self.pointer_bits, True)
        bits = next((bits for bits, names in _WIDTHS.items() if name in names), 0)
        if name in _POINTER_WIDE and tree - 1 not in _FIXED_WIDTH_SLOTS:
            bits = self.pointer_bits
        unsigned = "unsigned" in name or name.startswith(("uint", "sizetype"))
        return self._scalar_type(FLOAT if code == "real_type" else INTEGRAL, bits, bits, unsigned)

    def constant(self, tree: i64) -> Constant:
        return self._constants.get(tree) or self._constants.add(tree, self._read_constant(tree))

    def _read_constant(self, tree: i64) -> Constant:
        trees = self.trees
        kind, scalar_type = trees.kind(tree), self.type_of(trees.reference(tree, shapes.TREE_TYPE))
        if kind == shapes.INTEGER and scalar_type.is_whole:
            return self._distinct(NUMBER, scalar_type, scalar_type.wrapped(trees.integer(tree)), None)
        rank = _rank_of_real(trees.texts[trees.get(tree, TEXT)]) if kind == shapes.REAL else None
        if rank is not None and scalar_type.kind == FLOAT:
            return self._distinct(NUMBER, scalar_type, rank, None)
        if trees.code_name(tree) == "addr_expr":
            return self.address_of(trees.reference(tree, shapes.FIRST_OPERAND))
        return Constant(OTHER, scalar_type)

    def address_of(self, tree: i64) -> Constant:
        trees = self.trees
        pointer = self.type_of(trees.void_type + 1)  # `void *` is preloaded next
        if trees.kind(tree) == shapes.STRING:
            return Constant(ADDRESS_OF, pointer)
        offset = 0
        if trees.kind(tree) == shapes.MEM_REF:
            tree, offset = self.split_address(tree)
        symbol = self.node_of(tree)
        return Constant(OTHER, pointer) if symbol is None else self._distinct(ADDRESS_OF, pointer, offset, symbol)

    def split_address(self, tree: i64) -> tuple[i64, int]:
        """The decl and the offset, of an expression whose operands are `&decl` and a number of bytes."""
        trees = self.trees
        base, offset = trees.reference(tree, shapes.FIRST_OPERAND), trees.reference(tree, shapes.FIRST_OPERAND + 1)
        if trees.code_name(base) != "addr_expr" or trees.kind(offset) != shapes.INTEGER:
            return NULL_TREE, 0
        return trees.reference(base, shapes.FIRST_OPERAND), trees.integer(offset)

    def _distinct(self, kind: int, scalar_type: ScalarType, value: int, symbol: Node | None) -> Constant:
        key = (kind, scalar_type, value, symbol)
        found = self._distinct_constants.get(key)
        if found is None:
            found = self._distinct_constants[key] = Constant(kind, scalar_type, value, symbol)
        return found

    def are_compatible(self, one: i64, other: i64, depth: i64 = 8) -> bool:
        """Whether a value of one type is, to the middle end, a value of the other."""
        trees = self.trees
        one, other = self.main_variant(one), self.main_variant(other)
        if one == other:
            return True
        if self.type_of(one) is not OPAQUE_TYPE or self.type_of(other) is not OPAQUE_TYPE:
            return self.type_of(one) is self.type_of(other)
        code = trees.code_name(one)
        if code != trees.code_name(other) or code == "void_type" or not depth:
            return code == trees.code_name(other) == "void_type"
        if min(one, other) <= trees.preloaded or trees.get(one, MODE) != trees.get(other, MODE):
            return code in POINTER_TYPES
        if self.size_of(one, shapes.TYPE_SIZE) != self.size_of(other, shapes.TYPE_SIZE):
            return False
        mine, theirs = self._parts(one), self._parts(other)
        return len(mine) == len(theirs) and all(
            self.are_compatible(part, twin, depth - 1) for part, twin in zip(mine, theirs, strict=True)
        )

    def _parts(self, tree: i64) -> list[int]:
        holders = self.fields(tree) if self.trees.kind(tree) == shapes.RECORD else [int(tree)]
        return [self.trees.reference(holder, shapes.TREE_TYPE) for holder in holders]

    def fields(self, record: i64) -> list[int]:
        found: list[int] = []
        place: i64 = shapes.TYPE_MEMBERS
        while record > self.trees.preloaded and self.trees.reference(record, place):
            found.append(self.trees.reference(record, place))
            place += 1
        return found


def _rank_of_real(packed: bytes) -> int | None:
    """An integer that compares with others of its kind as the number does. None for a NaN or a decimal."""
    stream = InputStream(packed)
    stream.open_bitpack()
    stream.bits(shapes.BASE_BITS)
    real_class, is_decimal, negative = stream.bits(2), stream.bits(1), stream.bits(1)
    stream.bits(2)  # of a NaN
    rank = int(stream.bits(_REAL_EXPONENT_BITS)) ^ (1 << _REAL_EXPONENT_BITS - 1)
    if real_class == _REAL_NAN or is_decimal:
        return None
    words = [int(stream.uhwi()) % 2**64 for _ in range(REAL_SIGNIFICAND_WORDS)]
    if real_class != _REAL_NORMAL:  # zero or an infinity
        rank, words = int(real_class) << _REAL_EXPONENT_BITS, [0] * REAL_SIGNIFICAND_WORDS
    for word in reversed(words):
        rank = rank << 64 | word
    return -rank if negative else rank
