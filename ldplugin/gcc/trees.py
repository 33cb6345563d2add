"""The trees of a whole link, in one flat array.

A tree is a small integer, and NULL_TREE is 0. Its record in the pool is a fixed header of fields and then its
references, which are trees again. There is no object per tree: a large link reads millions, and drops most of them as
duplicates a moment later. The first trees are those that GCC preloads into every tree cache; tree N is slot N - 1.
"""

import struct
from typing import Final, NamedTuple, final

from librt.vecs import append, extend, vec
from mypy_extensions import i64, u8, u32

from ldplugin.gcc.dialect import Dialect
from ldplugin.gcc.option_nodes import OptionNode
from ldplugin.gcc.release import PreloadedTree, Release
from ldplugin.gcc.shapes import (
    BASE_BITS,
    CONSTRUCTOR,
    DECL_ATTRIBUTES,
    DECL_NAME,
    DECL_NOT_GIMPLE_REG,
    IDENTIFIER,
    INTEGER,
    STRING,
    TREE_ADDRESSABLE,
    TREE_CHAIN,
    TREE_PURPOSE,
    TREE_THIS_VOLATILE,
    TREE_VALUE,
    TYPE_MEMBERS,
    TYPE_NAME,
    UNIT_DECL,
    Shape,
)
from ldplugin.gcc.stream import InputStream, MalformedError, UnsupportedError
from ldplugin.inputs.files import decode_name
from resolution.int_maps import HashIndex

NULL_TREE: Final = 0
TREE_BITS: Final = 27  # so that two trees and a code make one native integer

# The fields of a record. Those before FILE make up a tree's identity when trees are merged.
CODE: Final = 0
REFERENCES: Final = 1  # how many follow the header
BASE: Final = 2
MODE: Final = 3
FLAGS: Final = 4
ALIGN: Final = 5
OWN_FLAGS: Final = 6
LINKAGE: Final = 7
TEXT: Final = 8  # index into `texts`: a name, a string, a language, or the encoded value of a constant
FILE: Final = 9  # index into `files`
LINE: Final = 10
COLUMN: Final = 11
DIE_SYMBOL: Final = 12  # where the tree's early debug information is: index into `texts`, and an offset
DIE_OFFSET: Final = 13
HEADER: Final = 14

# What some kinds keep in fields that they do not otherwise need.
PRECISION: Final = OWN_FLAGS  # types
LANDING_PAD: Final = OWN_FLAGS  # labels
FUNCTION_CODE: Final = TEXT  # builtin functions
OPTIONS: Final = TEXT  # option nodes: index into `options`
INTERNAL_FN: Final = FLAGS  # calls
CLIQUE: Final = FLAGS  # memory references
CLIQUE_BASE: Final = OWN_FLAGS
VALUE_LOW: Final = ALIGN  # integers of one word, which have no TEXT
VALUE_HIGH: Final = OWN_FLAGS
HEADER_FIRST: Final = MODE  # the numbers in the stream header of a vector, clause, raw data or overflowed integer
HEADER_SECOND: Final = LINKAGE
# An SSA name is no streamed tree, so the layout of its record is ours.
SSA_VERSION: Final = ALIGN
SSA_IS_DEFAULT: Final = FLAGS
SSA_VARIABLE: Final = 1  # a place among its references

# FILE of a tree without a place in any file. The two are also the stream's reserved locations.
UNKNOWN_LOCATION: Final = 0
BUILTINS_LOCATION: Final = 1

U32_MASK: Final = 0xFFFFFFFF
_POOL_STEP: Final = vec[u32]([0] * (1 << 12))


class SourceFile(NamedTuple):
    name: bytes
    directory: bytes  # what a relative name is relative to
    is_system_header: bool


def zeros(count: i64) -> vec[u32]:
    return vec[u32]([0] * count)


@final
class Trees:
    def __init__(self, release: Release, shapes: list[Shape], dialect: Dialect, capacity: i64 = 0) -> None:
        """`capacity` is a generous guess at the words needed. Memory that is never used costs nothing."""
        self.release: Final = release
        self.shapes: Final = shapes  # by code
        self.dialect: Final = dialect
        self.preloaded: Final[i64] = dialect.preloaded

        nothing: list[u32] = []  # from a list, a vec leaves its spare room untouched
        self.pool: vec[u32] = vec[u32](nothing, capacity=capacity)
        self.used: i64 = 0
        self.starts: vec[u32] = zeros(1 << 9)  # by tree: where its record is
        self._kinds: vec[u8] = vec[u8]([0] * len(self.starts))  # by tree; to ask does not disturb the cache
        self._kinds_by_code: Final = vec[u8]([u8(shape.kind) for shape in shapes])
        self.count: i64 = 0

        self.texts: Final[list[bytes]] = [b""]
        self._text_indices: Final[dict[bytes, int]] = {}
        self._identifiers: Final = HashIndex()  # each has a number, by which the next two are indexed
        self._spellings: Final[list[bytes]] = [b""]
        self._identifier_trees: vec[u32] = zeros(1)
        self._expected_identifier: i64 = 1
        self.options: Final[list[OptionNode]] = []
        self._option_indices: Final[dict[object, int]] = {}
        self.files: Final[list[SourceFile]] = [SourceFile(b"", b"", False), SourceFile(b"<built-in>", b"", False)]
        self._file_indices: Final[dict[tuple[bytes, bytes, bool], int]] = {}

        self.error_mark: i64 = NULL_TREE
        self.void_type: Final[i64] = release.void_type_slot + 1
        self.void_list: Final[i64] = release.void_list_slot + 1 + dialect.preloaded - len(release.preloaded)
        self._preload()

    def _preload(self) -> None:
        """Gives the preloaded trees their codes, names and values. Sizes and the like depend on the target."""
        release = self.release
        entries = release.preloaded
        shift = self.dialect.preloaded - len(entries)
        if shift:
            # va_list differs, and we cannot know how. What follows it only moves.
            opaque = PreloadedTree("opaque_type", "__builtin_va_list", -1)
            after = next(i for i in range(release.va_list_slot, len(entries)) if entries[i].code_name == "pointer_type")
            fill = after - release.va_list_slot + shift
            entries = entries[: release.va_list_slot] + [opaque] * max(fill, 0) + entries[after - min(fill, 0) :]
        self.add("error_mark")  # NULL_TREE, so that following a null reference stays harmless
        for entry in entries:
            tree = self.add(entry.code_name)
            if self.reference_count(tree):
                self.set_reference(tree, 0, entry.type_slot + 1)
            if self.kind(tree) == INTEGER:
                self.set_small_integer(tree, int(entry.text))
            elif entry.text:
                self.set(tree, TEXT, self.intern_text(entry.text.encode()))
            if self.kind(tree) == IDENTIFIER and not self._find_identifier(entry.text.encode()):
                self._add_identifier(tree, entry.text.encode())
            if entry.code_name == "error_mark" and not self.error_mark:
                self.error_mark = tree

    # Building. `begin` opens a record, and `push` appends to the last one opened.

    def begin(self, code: i64) -> i64:
        """Opens a record with a blank header, and returns where it is in the pool."""
        at = self.used
        if at + HEADER > len(self.pool) or self.count == len(self.starts):
            self._grow(HEADER)
        self._kinds[self.count] = self._kinds_by_code[code]
        self.starts[self.count] = u32(at)
        self.count += 1
        pool = self.pool
        pool[at + CODE] = u32(code)
        pool[at + REFERENCES] = pool[at + BASE] = pool[at + MODE] = pool[at + FLAGS] = pool[at + ALIGN] = 0
        pool[at + OWN_FLAGS] = pool[at + LINKAGE] = pool[at + TEXT] = pool[at + FILE] = pool[at + LINE] = 0
        pool[at + COLUMN] = pool[at + DIE_SYMBOL] = pool[at + DIE_OFFSET] = 0
        self.used = at + HEADER
        return at

    def reserve(self, words: i64) -> None:
        if self.used + words > len(self.pool):
            self._grow(words)

    def _grow(self, words: i64) -> None:
        while self.used + words > len(self.pool):
            self.pool = extend(self.pool, _POOL_STEP)
        if self.count == len(self.starts):
            if self.count >= 1 << TREE_BITS:
                raise UnsupportedError(f"links of more than {self.count:,} distinct trees are not supported")
            self.starts = extend(self.starts, zeros(self.count))
            self._kinds = extend(self._kinds, vec[u8]([0] * self.count))

    def push(self, reference: i64) -> None:
        self.reserve(1)
        self.pool[self.used] = u32(reference)
        self.used += 1

    def end(self, at: i64) -> None:
        self.pool[at + REFERENCES] = u32(self.used - at - HEADER)

    def drop_from(self, tree: i64) -> None:
        """Forgets the newest trees, from `tree` on, if there are any."""
        if tree < self.count:
            self.used = self.start(tree)
            self.count = tree

    def add(self, code_name: str) -> i64:
        """A new tree with blank fields and null references."""
        shape = self.shapes[self.release.code_of[code_name]]
        at = self.begin(shape.code)
        for _ in range(shape.references):
            self.push(NULL_TREE)
        self.end(at)
        return self.count - 1

    def copy(self, tree: i64) -> i64:
        source = self.start(tree)
        at = self.begin(self.get(tree, CODE))
        references = self.reference_count(tree)
        self.reserve(references)
        pool = self.pool
        for word in range(HEADER + references):
            pool[at + word] = pool[source + word]
        self.used += references
        return self.count - 1

    def intern_text(self, text: bytes) -> i64:
        index = self._text_indices.get(text, 0)
        if not index:
            index = self._text_indices[text] = len(self.texts)
            self.texts.append(text)
        return index

    def intern_options(self, node: OptionNode) -> i64:
        index = self._option_indices.setdefault(node.identity(), len(self.options))
        if index == len(self.options):
            self.options.append(node)
        return index

    def intern_file(self, name: bytes, directory: bytes, is_system_header: bool) -> i64:
        index = self._file_indices.setdefault((name, directory, is_system_header), len(self.files))
        if index == len(self.files):
            self.files.append(SourceFile(name, directory, is_system_header))
        return index

    def identifier(self, text: bytes, base: i64 = 0) -> i64:
        """The one identifier of this spelling. Units that share headers name them in the same order."""
        number = self._expected_identifier
        if number == len(self._spellings) or self._spellings[number] != text:
            number = self._find_identifier(text)
            if not number:
                self._add_identifier(self.count, text)
                self.begin(self.release.identifier_code)
                self.set(self.count - 1, BASE, base)
                self.set(self.count - 1, TEXT, len(self.texts))
                self.texts.append(text)
                return self.count - 1
        self._expected_identifier = number + 1
        return i64(self._identifier_trees[number])

    def _find_identifier(self, text: bytes) -> i64:
        number = self._identifiers.first(hash(text))
        while number and self._spellings[number] != text:
            number = self._identifiers.next()
        return number

    def _add_identifier(self, tree: i64, text: bytes) -> None:
        """One that has just not been found."""
        self._identifiers.add(len(self._spellings))
        self._spellings.append(text)
        self._identifier_trees = append(self._identifier_trees, u32(tree))

    def set(self, tree: i64, field: i64, value: i64) -> None:
        self.pool[self.start(tree) + field] = u32(value)

    def set_reference(self, tree: i64, place: i64, target: i64) -> None:
        self.set(tree, HEADER + place, target)

    def set_initial(self, decl: i64, initial: i64) -> None:
        self.set_reference(decl, self.reference_count(decl) - 1, initial)

    def set_small_integer(self, tree: i64, value: i64) -> None:
        self.set(tree, VALUE_LOW, value & U32_MASK)
        self.set(tree, VALUE_HIGH, value >> 32 & U32_MASK)

    # Looking.

    def start(self, tree: i64) -> i64:
        return i64(self.starts[tree])

    def get(self, tree: i64, field: i64) -> i64:
        at = self.start(tree) + field
        return i64(self.pool[at])

    def shape(self, tree: i64) -> Shape:
        return self.shapes[self.get(tree, CODE)]

    def kind(self, tree: i64) -> i64:
        return i64(self._kinds[tree])

    def code_name(self, tree: i64) -> str:
        return self.shape(tree).name

    def reference_count(self, tree: i64) -> i64:
        return self.get(tree, REFERENCES)

    def reference(self, tree: i64, place: i64) -> i64:
        """NULL_TREE if the tree has no such place, so that damaged input cannot lead outside its record."""
        at = self.start(tree)
        return i64(self.pool[at + HEADER + place]) if place < i64(self.pool[at + REFERENCES]) else i64(NULL_TREE)

    def initial(self, decl: i64) -> i64:
        return self.get(decl, HEADER + self.reference_count(decl) - 1)

    def is_error_mark(self, tree: i64) -> bool:
        """As an initializer. Every tree that a target lacks is preloaded as an error mark, so its slot varies."""
        return NULL_TREE < tree <= self.preloaded and self.kind(tree) != INTEGER

    def is_address(self, tree: i64) -> bool:
        return self.get(tree, CODE) == self.release.address_code

    def is_clobber(self, tree: i64) -> bool:
        return self.kind(tree) == CONSTRUCTOR and self.get(tree, BASE) & TREE_THIS_VOLATILE != 0

    def is_register(self, decl: i64) -> bool:
        """Whether a local of a scalar type can be an SSA name."""
        in_memory = self.get(decl, BASE) & (TREE_ADDRESSABLE | TREE_THIS_VOLATILE)
        return not in_memory and not self.get(decl, FLAGS) & DECL_NOT_GIMPLE_REG

    def is_file_scope(self, context: i64) -> bool:
        return context == NULL_TREE or self.kind(context) == UNIT_DECL

    def text(self, tree: i64) -> bytes:
        """Of an identifier or a string; empty for any other tree."""
        kind = self.kind(tree)
        return self.texts[self.get(tree, TEXT)] if kind in (IDENTIFIER, STRING) else b""

    def assembler_identifier(self, decl: i64) -> i64:
        return self.reference(decl, self.shape(decl).assembler_name) or self.reference(decl, DECL_NAME)

    def assembler_name(self, decl: i64) -> bytes:
        """As streamed: a leading `*` means that no prefix may be added."""
        return self.text(self.assembler_identifier(decl))

    def mangled_name(self, named_type: i64) -> i64:
        """An identifier, for a C++ class or enum; else NULL_TREE."""
        decl = self.reference(named_type, TYPE_NAME)
        place = self.shape(decl).assembler_name
        return self.reference(decl, place) if place else i64(NULL_TREE)

    def is_anonymous(self, named_type: i64) -> bool:
        """Whether it is in an anonymous namespace."""
        return self.text(self.mangled_name(named_type)) == b"<anon>"

    def odr_identity(self, record: i64) -> i64:
        """A tree that is the same for all declarations of one class."""
        return record if self.is_anonymous(record) else self.mangled_name(record) or record

    def class_of_method(self, method_type: i64) -> i64:
        return self.reference(method_type, self.reference_count(method_type) - 1)

    def parameter_types(self, function_type: i64) -> list[int]:
        """With `void` at the end, unless it is variadic. Empty if it has no prototype."""
        cells = self.chain(self.reference(function_type, TYPE_MEMBERS))
        return [self.reference(cell, TREE_VALUE) if cell > self.preloaded else self.void_type for cell in cells]

    def small_integer(self, tree: i64) -> i64:
        high = self.get(tree, VALUE_HIGH)
        return ((high ^ (1 << 31)) - (1 << 31)) << 32 | self.get(tree, VALUE_LOW)

    def integer(self, tree: i64) -> int:
        """An integer constant, sign-extended from its last word whatever its type."""
        if not self.get(tree, TEXT):
            return self.small_integer(tree)
        stream = InputStream(self.texts[self.get(tree, TEXT)])
        words: list[int]
        if self.get(tree, HEADER_FIRST):
            stream.open_bitpack()
            stream.bits(BASE_BITS)
            words = [stream.signed_vl() for _ in range(self.get(tree, HEADER_FIRST))]
        else:
            words = [stream.hwi() for _ in range(stream.count())]
        return int.from_bytes(struct.pack(f"<{len(words)}q", *words), "little", signed=True)

    def chain(self, first: i64) -> list[int]:
        """The cells of a tree list."""
        cells: list[int] = []
        while first:
            if len(cells) == self.count:
                raise MalformedError("a tree list runs in a circle")
            cells.append(first)
            first = self.reference(first, TREE_CHAIN)
        return cells

    def attributes(self, decl: i64) -> dict[str, str]:
        """A decl's attributes, each with its first argument if that is a string."""
        found: dict[str, str] = {}
        for cell in self.chain(self.reference(decl, DECL_ATTRIBUTES)):
            argument = self.reference(self.reference(cell, TREE_VALUE), TREE_VALUE)
            found.setdefault(self.attribute_name(cell), decode_name(self.text(argument).rstrip(b"\0")))
        return found

    def attribute_name(self, cell: i64) -> str:
        return decode_name(self.text(self.reference(cell, TREE_PURPOSE)))
