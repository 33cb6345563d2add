"""Decodes a section's tree records into the store.

No record states its length, so every one is walked. A record is one tree, or a group of trees that may refer to each
other, in which case all their headers come before all their bodies. Each tree takes the next slot of the section's tree
cache, and references name slots. A body is a bitpack and then the references.

The checks here are strict on purpose: they are also what tells a wrong dialect from the right one.
"""

from typing import Final, final

from librt.strings import read_u32_le
from librt.vecs import append, extend, vec
from mypy_extensions import i64, u32

from ldplugin.gcc import shapes
from ldplugin.gcc.option_nodes import read_optimization_node, read_target_node
from ldplugin.gcc.shapes import (
    BASE_BITS,
    DECL_NAME,
    DECL_VALUE_EXPR,
    FIRST_TREE_TAG,
    FUNCTION_OPTIMIZATION,
    FUNCTION_TARGET,
    TAG_GLOBAL_STREAM_REF,
    TAG_INTEGER_CST,
    TAG_NULL,
    TAG_PICKLE_REFERENCE,
    TAG_SSA_NAME_REF,
    TAG_TREE_SCC,
    TAG_TREES,
    TYPE_MEMBERS,
    Shape,
)
from ldplugin.gcc.stream import InputStream, InputStrings, MalformedError, Run, UnsupportedError
from ldplugin.gcc.tree_merge import TreeMerger
from ldplugin.gcc.trees import (
    ALIGN,
    BASE,
    BUILTINS_LOCATION,
    CLIQUE,
    CLIQUE_BASE,
    COLUMN,
    DIE_OFFSET,
    DIE_SYMBOL,
    FILE,
    FLAGS,
    FUNCTION_CODE,
    HEADER,
    HEADER_FIRST,
    HEADER_SECOND,
    INTERNAL_FN,
    LINE,
    LINKAGE,
    MODE,
    NULL_TREE,
    OPTIONS,
    OWN_FLAGS,
    PRECISION,
    SSA_IS_DEFAULT,
    SSA_VERSION,
    TEXT,
    U32_MASK,
    zeros,
)
from resolution.int_maps import IntTable

NEW_FILE_LOCATION: Final = 3  # after the two reserved locations, and "same file"
BUILTIN_CLASS_MASK: Final = 3  # the first of a function's own flags
REAL_SIGNIFICAND_WORDS: Final = 3
_SSA_STEP: Final = 64
_CHANGES: Final = Run("line column")
_CHANGES_AND_DISCRIMINATOR: Final = Run("line column discriminator")
_NEW_LINE: Final = 1
_NEW_COLUMN: Final = 2
_NEW_DISCRIMINATOR: Final = 4
# These clauses carry a bitpack field of their own. None of them outlives OpenMP lowering.
_CLAUSES_WITH_KINDS: Final = "default schedule depend doacross map proc_bind reduction task_reduction in_reduction"


@final
class TreeReader:
    """Reads the trees of one section. Outside `.decls`, `state` is the decl state that references index."""

    def __init__(
        self, merger: TreeMerger, stream: InputStream, strings: bytes, state: vec[u32], strings_start: i64 = 0
    ) -> None:
        self.merger: Final = merger
        self.trees: Final = merger.trees
        self.stream = stream
        self.strings: Final = InputStrings(strings, strings_start)
        self.state: Final = state
        # If cleared, nothing but the reader's results leads to the trees that it reads, so they can be dropped again.
        # Identifiers then have no text.
        self.shares_trees = True
        self._ssa_names: vec[u32] = vec[u32]()  # by version
        self.slots: vec[u32] = vec[u32]()  # the streamed ones, which follow the preloaded ones
        self._changes: Final = (
            _CHANGES_AND_DISCRIMINATOR if self.trees.release.has_location_discriminators else _CHANGES
        )

        self._mode_bits: Final[i64] = self.trees.dialect.mode_bits
        self._at: i64 = 0  # where the record being filled is in the pool

        # A location is streamed as what changed since the last one.
        self.file: i64 = 0
        self.line: i64 = 0
        self.column: i64 = 0
        self._directory = b""
        self._files = IntTable()
        self._die_string: i64 = 0
        self._die_symbol: i64 = 0

    def read_all(self) -> None:
        """The whole tree stream of `.decls`."""
        stream = self.stream
        counts = self.merger.counts
        while stream.remaining():
            tag = stream.uhwi()
            if tag == TAG_TREE_SCC:
                self._read_scc()
            else:
                before = len(self.slots)
                self._read_unshared(tag)
                counts.unshared_trees += len(self.slots) - before

    def read_tree(self) -> i64:
        """One tree among other data: what it needs, and then the tree itself or a reference to it."""
        tag = self.stream.uhwi()
        while tag == TAG_TREES:
            self._read_unshared(tag)
            tag = self.stream.uhwi()
        if 0 <= tag <= TAG_SSA_NAME_REF:
            return self._tagged_reference(tag)
        return self._read_single(tag)

    def read_ssa_name(self, version: i64, is_default: bool) -> i64:
        """Its variable follows, or if it has none its type."""
        trees = self.trees
        origin = self.read_tree()
        is_variable = trees.kind(origin) >= shapes.DECL
        name = trees.count
        self._at = trees.begin(trees.release.ssa_name_code)
        trees.push(trees.reference(origin, shapes.TREE_TYPE) if is_variable else origin)
        trees.push(origin if is_variable else i64(NULL_TREE))
        trees.end(self._at)
        self._set(SSA_VERSION, version)
        self._set(SSA_IS_DEFAULT, 1 if is_default else 0)
        if version >= len(self._ssa_names):
            self._ssa_names = extend(self._ssa_names, zeros(version + _SSA_STEP))
        self._ssa_names[version] = u32(name)
        return name

    def ssa_name(self, version: i64) -> i64:
        name = _element(self._ssa_names, version)
        if not name:
            raise MalformedError(f"there is no SSA name {version}")
        return name

    def slot_of(self, tree: i64) -> i64:
        """Of a tree that this section streams."""
        for index in range(len(self.slots)):
            if i64(self.slots[index]) == tree:
                return self.trees.preloaded + index
        raise MalformedError("a parameter is not streamed with its function")

    def tree_in_slot(self, slot: i64) -> i64:
        return tree_in_slot(self.slots, self.trees.preloaded, slot)

    # Records.

    def _read_scc(self) -> None:
        stream = self.stream
        size = stream.uhwi()
        if size & 1:
            stream.uhwi()  # how many members could be the entry; the first always is
        size = stream.bounded(size >> 1)
        scc_hash = stream.uhwi()
        slot = len(self.slots)
        first = self._read_group(size)
        prevailing = self.merger.merge(first, size, scc_hash)
        if prevailing != first:
            slots = self.slots
            for member in range(size):
                slots[slot + member] = u32(prevailing + member)

    def _read_unshared(self, tag: i64) -> None:
        if tag != TAG_TREES:
            self._read_single(tag)
            return
        size = self.stream.count()
        if size == 1:
            self._read_single(self.stream.uhwi())
        else:
            self._read_group(size)

    def _read_single(self, tag: i64) -> i64:
        if tag == TAG_INTEGER_CST:
            tree = self._read_integer()
        elif tag == FIRST_TREE_TAG + self.trees.release.identifier_code:
            tree = self._read_identifier()
        else:
            return self._read_lone(self._shape(tag))
        self.slots = append(self.slots, u32(tree))
        return tree

    def _read_identifier(self) -> i64:
        trees = self.trees
        text, base = self.stream.uhwi(), self.stream.uhwi() & U32_MASK
        if self.shares_trees:
            return trees.identifier(self.strings.at(text), base)
        trees.begin(trees.release.identifier_code)
        return trees.count - 1

    def _read_lone(self, shape: Shape) -> i64:
        tree = self.trees.count
        self.slots = append(self.slots, u32(tree))
        first, second = self._read_header(shape)
        self._read_body(shape, first, second)
        return tree

    def _read_group(self, size: i64) -> i64:
        if size == 1:
            return self._read_lone(self._shape(self.stream.uhwi()))
        if size == 0:
            raise MalformedError("a group of trees is empty")
        start = self.trees.count
        headers = vec[i64]([0] * (3 * size))
        for member in range(size):
            self.slots = append(self.slots, u32(start + member))
            shape = self._shape(self.stream.uhwi())
            first, second = self._read_header(shape)
            headers[3 * member], headers[3 * member + 1], headers[3 * member + 2] = shape.code, first, second
        for at in range(i64(0), len(headers), 3):
            self._read_body(self.trees.shapes[headers[at]], headers[at + 1], headers[at + 2])
        return start

    def _read_integer(self) -> i64:
        """Integers are shared by type and value."""
        stream = self.stream
        trees = self.trees
        tree = trees.count
        self._at = trees.begin(trees.release.integer_code)
        trees.push(self._reference())
        trees.end(self._at)
        start = stream.pos
        words = stream.count()
        if words == 1:
            trees.set_small_integer(tree, stream.hwi())
        elif words:
            stream.skip_numbers(words)
            self._keep_bytes_since(start)
        else:
            raise MalformedError("an integer has no value")
        return self.merger.share_integer(tree) if self.shares_trees else tree

    def _shape(self, tag: i64) -> Shape:
        code = tag - FIRST_TREE_TAG
        if code < 0 or code >= len(self.trees.shapes):
            raise MalformedError(f"{tag} is not the tag of a tree")
        return self.trees.shapes[code]

    def _read_header(self, shape: Shape) -> tuple[i64, i64]:
        """Up to two numbers, which GCC needs in order to allocate the tree."""
        stream = self.stream
        kind = shape.kind
        if kind >= shapes.TYPE and kind != shapes.CALL:
            return 0, 0
        if kind == shapes.INTEGER or kind == shapes.RAW_DATA:
            first = stream.uhwi()
            return first, stream.uhwi()
        if kind == shapes.VEC:
            return stream.hwi(), 0
        if kind in (shapes.STRING, shapes.VECTOR, shapes.BINFO, shapes.CALL, shapes.OMP_CLAUSE):
            return stream.uhwi(), 0
        return 0, 0

    # Bodies.

    def _set(self, field: i64, value: i64) -> None:
        self.trees.pool[self._at + field] = _field(value)

    def _read_body(self, shape: Shape, first: i64, second: i64) -> None:
        stream, trees = self.stream, self.trees
        at = self._at = trees.begin(shape.code)
        start = stream.pos
        stream.open_bitpack()
        kind = shape.kind
        base = stream.bits(BASE_BITS + 1 if kind >= shapes.DECL else BASE_BITS)
        trees.pool[at + BASE] = u32(base)
        if kind >= shapes.DECL:
            self._read_decl(shape, at)
        elif kind == shapes.TYPE or kind == shapes.RECORD:
            self._read_type(shape, at)
        elif kind == shapes.PLAIN:
            stream.close_bitpack()
            self._read_references(shape.references)
        elif kind >= shapes.EXPRESSION:
            self._read_expression(shape, first)
        else:
            self._read_rare(shape, first, second, start)
        if shape.has_die:
            self._read_die()
        trees.end(at)

    def _read_type(self, shape: Shape, at: i64) -> None:
        stream, pool = self.stream, self.trees.pool
        pool[at + MODE] = u32(stream.bits(self._mode_bits))
        pool[at + FLAGS] = u32(stream.run(shape.flags))
        pool[at + PRECISION] = _field(stream.vl())
        pool[at + ALIGN] = _alignment(stream.vl())
        stream.close_bitpack()
        if shape.kind == shapes.RECORD:
            self._read_references(TYPE_MEMBERS)
            self._read_chain()
            self._read_references(shape.references - TYPE_MEMBERS)
        else:
            self._read_references(shape.references)

    def _read_decl(self, shape: Shape, at: i64) -> None:
        stream, pool = self.stream, self.trees.pool
        kind = shape.kind
        self._read_location()
        pool[at + MODE] = u32(stream.bits(self._mode_bits))
        pool[at + FLAGS] = u32(stream.run(shape.flags))
        pool[at + ALIGN] = _alignment(stream.vl())
        if kind == shapes.FUNCTION_DECL:
            pool[at + LINKAGE] = u32(stream.run(shape.linkage))
            own_flags = stream.run(shape.own_flags)
            if own_flags & BUILTIN_CLASS_MASK:
                pool[at + FUNCTION_CODE] = u32(stream.bits(32))
        else:
            own_flags = stream.vl() & U32_MASK if kind == shapes.LABEL_DECL else stream.run(shape.own_flags)
            pool[at + LINKAGE] = u32(stream.run(shape.linkage))
            if kind == shapes.UNIT_DECL:
                self._set(TEXT, self.trees.intern_text(self.strings.c_string_at(stream.vl())))
        pool[at + OWN_FLAGS] = u32(own_flags)  # or a label's LANDING_PAD
        stream.close_bitpack()

        references = shape.references - 1 if shape.has_initial else shape.references
        if shape.has_value_expr:
            self._read_references(DECL_VALUE_EXPR)
            self.trees.push(self._reference() if own_flags & shape.has_value_expr else i64(NULL_TREE))
            self.trees.push(self._reference() if own_flags & shape.has_debug_expr else i64(NULL_TREE))
            references -= DECL_VALUE_EXPR + 2
        self._read_references(references)
        if shape.has_initial:
            self.trees.push(self._tagged_reference(stream.uhwi()))

        self._expect(DECL_NAME, shapes.IDENTIFIER)
        if kind == shapes.FUNCTION_DECL:
            self._expect(FUNCTION_TARGET, shapes.TARGET_OPTION)
            self._expect(FUNCTION_OPTIMIZATION, shapes.OPTIMIZATION)

    def _expect(self, place: i64, kind: i64) -> None:
        trees = self.trees
        target = i64(trees.pool[self._at + HEADER + place])
        if target and (target >= trees.count or trees.kind(target) != kind):
            raise MalformedError("a decl refers to the wrong kind of tree")

    def _read_expression(self, shape: Shape, arguments: i64) -> None:
        stream = self.stream
        self._read_location()
        if shape.kind == shapes.MEM_REF:
            clique = stream.bits(16)
            self._set(CLIQUE, clique)
            self._set(CLIQUE_BASE, stream.bits(16) if clique else 0)
        elif shape.kind == shapes.CALL:
            self._set(INTERNAL_FN, stream.bits(self.trees.release.internal_fn_bits))
        stream.close_bitpack()
        self._read_references(shape.references + stream.bounded(arguments))

    def _read_rare(self, shape: Shape, first: i64, second: i64, start: i64) -> None:
        """Every other kind, after its base flags. The bitpack began at `start`."""
        stream = self.stream
        trees = self.trees
        kind = shape.kind
        more_references: i64 = 0
        if kind == shapes.STRING:
            self._set(TEXT, trees.intern_text(self.strings.at(first)))
        elif kind == shapes.CONSTRUCTOR:
            self._set(FLAGS, stream.run(shape.flags))
            more_references = 2 * stream.bounded(stream.vl())
        elif kind == shapes.VEC:
            more_references = stream.bounded(first)
        elif kind == shapes.BINFO:
            more_references = stream.bounded(first) + 3  # the bases, a null, the offset and the vtable
        elif kind == shapes.VECTOR:
            self._set(HEADER_FIRST, first)
            more_references = stream.bounded((first >> 8) << (first & 0x1F))  # elements per pattern, log2(patterns)
        elif kind == shapes.RAW_DATA:
            if first:  # a length and an offset into the string that owns the bytes
                self._set(HEADER_FIRST, first)
                self._set(HEADER_SECOND, second)
                more_references = 1
            else:
                self._set(TEXT, trees.intern_text(self.strings.at(second)))
        elif kind == shapes.OMP_CLAUSE:
            more_references = self._read_clause(first)
        elif kind == shapes.BLOCK:
            self._read_location()
            stream.close_bitpack()
            self._read_chain()
            more_references = 2  # the supercontext and the abstract origin
        elif kind == shapes.OPTIMIZATION:
            node = read_optimization_node(stream, self.strings, trees.release, trees.dialect)
            self._set(OPTIONS, trees.intern_options(node))
        elif kind == shapes.TARGET_OPTION:
            self._set(OPTIONS, trees.intern_options(read_target_node(stream, self.strings, trees.dialect)))
        else:
            self._read_number(shape, first, second, start)
        stream.close_bitpack()
        self._read_references(shape.references + more_references)

    def _read_number(self, shape: Shape, first: i64, second: i64, start: i64) -> None:
        """A real, a fixed-point number, or an integer that overflowed or is a bound of its own type.

        Its bitpack is kept as it is.
        """
        stream = self.stream
        if shape.kind == shapes.REAL:
            stream.bits(32)  # class, sign and exponent
            stream.skip_numbers(REAL_SIGNIFICAND_WORDS)
        elif shape.kind == shapes.FIXED:
            stream.bits(self._mode_bits)
            stream.vl()
            stream.vl()
        elif shape.kind == shapes.INTEGER and first > 0:
            self._set(HEADER_FIRST, first)
            self._set(HEADER_SECOND, second)
            for _ in range(second):
                stream.vl()
        else:
            raise MalformedError(f"a {shape.name} cannot stand here")
        self._keep_bytes_since(start)

    def _read_clause(self, code: i64) -> i64:
        clauses = self.trees.release.omp_clauses
        if code < 0 or code >= len(clauses):
            raise MalformedError(f"{code} is not an OpenMP clause")
        name, operands = clauses[code]
        if name in _CLAUSES_WITH_KINDS.split():
            raise UnsupportedError(f"an OpenMP '{name}' clause in a declaration is not supported")
        self._set(HEADER_FIRST, code)
        self._read_location()
        return operands + 1  # and the next clause

    def _keep_bytes_since(self, start: i64) -> None:
        self._set(TEXT, self.trees.intern_text(self.stream.data[start : self.stream.pos]))

    def _read_die(self) -> None:
        index = self.stream.uhwi()
        if index:
            if index != self._die_string:  # a unit has one symbol for all its debug information
                self._die_string = index
                self._die_symbol = self.trees.intern_text(self.strings.c_string_at(index))
            self._set(DIE_SYMBOL, self._die_symbol)
            self._set(DIE_OFFSET, self.stream.uhwi())

    # Locations.

    def _read_location(self) -> None:
        file = self.read_location()
        pool = self.trees.pool
        pool[self._at + FILE] = u32(file)
        if file > BUILTINS_LOCATION:
            pool[self._at + LINE] = u32(self.line)
            pool[self._at + COLUMN] = u32(self.column)

    def read_location(self) -> i64:
        """Returns the file. If that is a real one, `line` and `column` are the rest of the location."""
        stream = self.stream
        kind = stream.bits(2)
        if kind <= BUILTINS_LOCATION:
            return kind
        changes = stream.run(self._changes)
        if kind == NEW_FILE_LOCATION:
            self._read_file_name()
        if changes & _NEW_LINE:
            self.line = stream.vl() & U32_MASK
        if changes & _NEW_COLUMN:
            self.column = stream.vl() & U32_MASK
        if changes & _NEW_DISCRIMINATOR:
            stream.vl()
        return self.file

    def _read_file_name(self) -> None:
        stream = self.stream
        if stream.bits(1):
            self._directory = self.strings.c_string_at(stream.vl())
            self._files = IntTable()
        index = stream.vl()
        is_system_header = stream.bits(1)
        key = (index & U32_MASK) << 1 | is_system_header
        self.file = self._files.get(key)
        if not self.file:
            name = self.strings.c_string_at(index) if index else b""
            directory = b"" if name.startswith(b"/") else self._directory
            self.file = self.trees.intern_file(name, directory, is_system_header != 0)
            self._files.put(key, self.file)

    # References.

    def _read_references(self, count: i64) -> None:
        """These are most of the stream. Nearly all take up to three bytes and name a slot, and are decoded here."""
        trees, stream = self.trees, self.stream
        trees.reserve(count)
        pool, slots, preloaded = trees.pool, self.slots, trees.preloaded
        data, pos = stream.data, stream.pos
        last: i64 = len(data) - 4
        for at in range(trees.used, trees.used + count):
            word = i64(read_u32_le(data, pos)) if pos <= last else i64(-1)
            number: i64 = -1
            length: i64 = 1
            if not word & 0xC0:
                number = word & 0x3F
            elif word & 0xC080 == 0x80:
                number, length = word & 0x7F | word >> 1 & 0x1F80, 2
            elif word & 0xC08080 == 0x8080:
                number, length = word & 0x7F | word >> 1 & 0x3F80 | word >> 2 & 0xFC000, 3
            if 0 <= number <= preloaded + len(slots):
                pool[at] = slots[number - preloaded - 1] if number > preloaded else u32(number)
                pos += length
            else:
                stream.pos = pos
                pool[at] = u32(self._reference())
                pos = stream.pos
        stream.pos = pos
        trees.used += count

    def _read_chain(self) -> None:
        """References up to a null, which is kept too."""
        while True:
            member = self._reference()
            self.trees.push(member)
            if member == NULL_TREE:
                return

    def _reference(self) -> i64:
        number = self.stream.hwi()
        if number > self.trees.preloaded:
            return self.tree_in_slot(number - 1)
        if number >= 0:
            return number
        index = -(number + 1)
        return _element(self._ssa_names if index & 1 else self.state, index >> 1)

    def _tagged_reference(self, tag: i64) -> i64:
        if tag == TAG_NULL:
            return NULL_TREE
        if tag == TAG_PICKLE_REFERENCE:
            return self.tree_in_slot(self.stream.uhwi())
        if tag == TAG_GLOBAL_STREAM_REF:
            return _element(self.state, self.stream.uhwi())
        if tag == TAG_SSA_NAME_REF:
            return _element(self._ssa_names, self.stream.uhwi())
        raise MalformedError(f"{tag} is not the tag of a reference")


def _field(value: i64) -> u32:
    if value & ~U32_MASK:
        raise MalformedError("a field of a tree is out of range")
    return u32(value)


def _alignment(value: i64) -> u32:
    if value & (value - 1):
        raise MalformedError("an alignment is not a power of two")
    return _field(value)


def tree_in_slot(streamed: vec[u32], preloaded: i64, slot: i64) -> i64:
    if slot < 0 or slot - preloaded >= len(streamed):
        raise MalformedError("a reference leads to a tree that has not been read")
    return slot + 1 if slot < preloaded else i64(streamed[slot - preloaded])


def _element(trees: vec[u32], index: i64) -> i64:
    if index < 0 or index >= len(trees):
        raise MalformedError("a reference lies outside the decl state")
    return i64(trees[index])
