"""Writes the tree stream of an LTRANS file: the trees that are asked for, after everything that they refer to.

Replacing decls by the prevailing ones reorders the graph and may close new cycles, so the groups are found afresh, by
Tarjan's algorithm with an explicit stack. LTRANS merges nothing, so groups need no hashes.
"""

from typing import Final, final

from librt.vecs import extend, vec
from mypy_extensions import i64, u32

from ldplugin.gcc import shapes
from ldplugin.gcc.shapes import BASE_BITS, DECL_DEBUG_EXPR, DECL_VALUE_EXPR, FIRST_TREE_TAG, Shape
from ldplugin.gcc.stream import OutputStream, OutputStrings, UnsupportedError
from ldplugin.gcc.tree_reader import BUILTIN_CLASS_MASK, NEW_FILE_LOCATION
from ldplugin.gcc.trees import (
    ALIGN,
    BASE,
    BUILTINS_LOCATION,
    CLIQUE,
    CLIQUE_BASE,
    CODE,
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
    LANDING_PAD,
    LINE,
    LINKAGE,
    MODE,
    NULL_TREE,
    OPTIONS,
    OWN_FLAGS,
    PRECISION,
    REFERENCES,
    TEXT,
    Trees,
    zeros,
)

# These mark a tree's number as something else than a reference to it.
_ON_STACK: Final = 1 << 31  # its place on the stack of open trees
_REPLACED: Final = 1 << 30  # the tree that stands in for it

# A frame of the walk.
_NEXT: Final = 0  # in the pool: the next reference to follow
_END: Final = 1
_PLACE: Final = 2  # of the tree, on the stack of open trees
_LOW: Final = 3  # the lowest place that the tree reaches
_FRAME: Final = 4

_UNSET: Final = -1


@final
class TreeWriter:
    """Writes one file after another. `replacements` gives the trees that others stand in for."""

    def __init__(self, trees: Trees, replacements: vec[u32]) -> None:
        self._trees: Final = trees
        self._pool = trees.pool
        self._starts: Final = trees.starts
        self._shapes: Final = trees.shapes
        self._mode_bits: Final[i64] = trees.dialect.mode_bits
        self._has_discriminators: Final = trees.release.has_location_discriminators

        self._numbers: Final = zeros(trees.count)  # by tree: how this file refers to it, or 0 if it is not written
        for tree in range(trees.preloaded + 1):
            self._numbers[tree] = u32(tree)
        for tree in range(len(replacements)):
            if replacements[tree]:
                self._numbers[tree] = u32(_REPLACED) | replacements[tree]
        self._written: Final = zeros(trees.count)
        self.count: i64 = 0
        self._open: Final = zeros(trees.count)
        self._frames: vec[u32] = zeros(_FRAME * 64)

        self.out = OutputStream()
        self.strings = OutputStrings()
        self._file: i64 = _UNSET
        self._line: i64 = _UNSET
        self._column: i64 = _UNSET
        self._directory = b""
        self._file_strings: vec[u32] = vec[u32]()
        self._die_symbol: i64 = 0
        self._die_string: i64 = 0

    def start_file(self) -> None:
        for index in range(self.count):
            self._numbers[i64(self._written[index])] = 0
        self.count = 0
        self._pool = self._trees.pool
        self.out = OutputStream()
        self.strings = OutputStrings()
        self._file = self._line = self._column = _UNSET
        self._directory = b""
        self._file_strings = zeros(len(self._trees.files))
        self._die_symbol = 0

    def slot_of(self, original: i64) -> i64:
        """Writes the tree if this file does not have it yet."""
        tree = self.stand_in(original)
        if not self._numbers[tree]:
            self._walk(tree)
        return i64(self._numbers[tree]) - 1

    def stand_in(self, tree: i64) -> i64:
        number = i64(self._numbers[tree])
        return number - _REPLACED if number & _REPLACED else tree

    def _walk(self, root: i64) -> None:
        pool, numbers = self._pool, self._numbers
        frames = self._frames
        top: i64 = -_FRAME
        opened: i64 = 0
        tree = root
        while True:
            if tree:
                top += _FRAME
                if top == len(frames):
                    frames = self._frames = extend(frames, zeros(top))
                record = i64(self._starts[tree])
                frames[top + _NEXT] = u32(record + HEADER)
                frames[top + _END] = u32(record + HEADER) + pool[record + REFERENCES]
                frames[top + _PLACE] = frames[top + _LOW] = u32(opened)
                numbers[tree] = u32(_ON_STACK | opened)
                self._open[opened] = u32(tree)
                opened += 1

            at, end, low = i64(frames[top + _NEXT]), i64(frames[top + _END]), i64(frames[top + _LOW])
            tree = NULL_TREE
            while at < end and not tree:
                target = i64(pool[at])
                number = i64(numbers[target])
                if number & _REPLACED:
                    target = number - _REPLACED
                    number = i64(numbers[target])
                at += 1
                if not number:
                    tree = target
                elif number & _ON_STACK and number - _ON_STACK < low:
                    low = number - _ON_STACK
            if tree:
                frames[top + _NEXT] = u32(at)
                frames[top + _LOW] = u32(low)
                continue

            if low == i64(frames[top + _PLACE]):
                self._write_group(low, opened)
                opened = low
            top -= _FRAME
            if top < 0:
                return
            if low < i64(frames[top + _LOW]):
                frames[top + _LOW] = u32(low)

    def _write_group(self, first: i64, end: i64) -> None:
        for place in range(first, end):
            tree = i64(self._open[place])
            self._written[self.count] = u32(tree)
            self.count += 1
            self._numbers[tree] = u32(self._trees.preloaded + self.count)
        if end - first > 1:
            self.out.uhwi(shapes.TAG_TREES)
            self.out.uhwi(end - first)
        for place in range(first, end):
            record = i64(self._starts[i64(self._open[place])])
            shape = self._shapes[self._get(record, CODE)]
            if shape.kind == shapes.INTEGER and not self._get(record, HEADER_FIRST):
                if end - first > 1:
                    raise UnsupportedError("merging decls has put an integer constant inside its own type")
                self._write_integer(record, i64(self._open[place]))
                return
            self._write_header(record, shape)
        for place in range(first, end):
            record = i64(self._starts[i64(self._open[place])])
            self._write_body(record, self._shapes[self._get(record, CODE)])

    def _get(self, record: i64, field: i64) -> i64:
        return i64(self._pool[record + field])

    def _text(self, record: i64) -> bytes:
        return self._trees.texts[self._get(record, TEXT)]

    def _write_integer(self, record: i64, tree: i64) -> None:
        out = self.out
        out.uhwi(shapes.TAG_INTEGER_CST)
        self._write_references(record, 0, 1)
        if self._get(record, TEXT):
            out.write(self._text(record))
        else:
            out.uhwi(1)
            out.hwi(self._trees.small_integer(tree))

    def _write_header(self, record: i64, shape: Shape) -> None:
        out = self.out
        kind = shape.kind
        out.uhwi(FIRST_TREE_TAG + shape.code)
        if kind >= shapes.TYPE and kind != shapes.CALL:
            return
        more_references = self._get(record, REFERENCES) - shape.references
        if kind == shapes.IDENTIFIER or kind == shapes.STRING:
            out.uhwi(self.strings.add(self._text(record)))
        elif kind == shapes.BINFO:
            out.uhwi(more_references - 3)
        elif kind == shapes.VEC:
            out.hwi(more_references)
        elif kind == shapes.CALL:
            out.uhwi(more_references)
        elif kind == shapes.VECTOR or kind == shapes.OMP_CLAUSE:
            out.uhwi(self._get(record, HEADER_FIRST))
        elif kind == shapes.INTEGER or kind == shapes.RAW_DATA:
            first = self._get(record, HEADER_FIRST)
            out.uhwi(first)
            out.uhwi(self._get(record, HEADER_SECOND) if first else self.strings.add(self._text(record)))

    def _write_body(self, record: i64, shape: Shape) -> None:
        out = self.out
        kind = shape.kind
        if kind >= shapes.DECL:
            self._write_decl(record, shape)
        else:
            self._write_bitpack(record, shape)
            self._write_references(record, 0, self._get(record, REFERENCES))
        if shape.has_die:
            symbol = self._get(record, DIE_SYMBOL)
            if not symbol:
                out.uhwi(0)
                return
            if symbol != self._die_symbol:
                self._die_symbol = symbol
                self._die_string = self.strings.c_string(self._trees.texts[symbol])
            out.uhwi(self._die_string)
            out.uhwi(self._get(record, DIE_OFFSET))

    def _write_bitpack(self, record: i64, shape: Shape) -> None:
        out = self.out
        kind = shape.kind
        if shapes.INTEGER <= kind <= shapes.FIXED:
            out.write(self._text(record))
            return
        out.bits(self._get(record, BASE), BASE_BITS)
        if kind == shapes.TYPE or kind == shapes.RECORD:
            out.bits(self._get(record, MODE), self._mode_bits)
            out.run(self._get(record, FLAGS), shape.flags)
            out.vl(self._get(record, PRECISION))
            out.vl(self._get(record, ALIGN))
        elif kind >= shapes.EXPRESSION or kind == shapes.BLOCK or kind == shapes.OMP_CLAUSE:
            self._write_location(record)
            if kind == shapes.MEM_REF:
                out.bits(self._get(record, CLIQUE), 16)
                if self._get(record, CLIQUE):
                    out.bits(self._get(record, CLIQUE_BASE), 16)
            elif kind == shapes.CALL:
                out.bits(self._get(record, INTERNAL_FN), self._trees.release.internal_fn_bits)
        elif kind == shapes.CONSTRUCTOR:
            out.run(self._get(record, FLAGS), shape.flags)
            out.vl(self._get(record, REFERENCES) >> 1)
        elif kind == shapes.OPTIMIZATION or kind == shapes.TARGET_OPTION:
            self._trees.options[self._get(record, OPTIONS)].write(out, self.strings)
            return
        out.close_bitpack()

    def _write_decl(self, record: i64, shape: Shape) -> None:
        out = self.out
        kind = shape.kind
        own_flags = self._get(record, OWN_FLAGS)
        out.bits(self._get(record, BASE), BASE_BITS + 1)
        self._write_location(record)
        out.bits(self._get(record, MODE), self._mode_bits)
        out.run(self._get(record, FLAGS), shape.flags)
        out.vl(self._get(record, ALIGN))
        if kind == shapes.FUNCTION_DECL:
            out.run(self._get(record, LINKAGE), shape.linkage)
            out.run(own_flags, shape.own_flags)
            if own_flags & BUILTIN_CLASS_MASK:
                out.bits(self._get(record, FUNCTION_CODE), 32)
        else:
            if kind == shapes.LABEL_DECL:
                out.vl(self._get(record, LANDING_PAD))
            else:
                out.run(own_flags, shape.own_flags)
            out.run(self._get(record, LINKAGE), shape.linkage)
            if kind == shapes.UNIT_DECL:
                out.vl(self.strings.c_string(self._text(record)))
        out.close_bitpack()

        end = shape.references - 1 if shape.has_initial else shape.references
        if shape.has_value_expr:
            self._write_references(record, 0, DECL_VALUE_EXPR)
            if own_flags & shape.has_value_expr:
                self._write_references(record, DECL_VALUE_EXPR, DECL_VALUE_EXPR + 1)
            if own_flags & shape.has_debug_expr:
                self._write_references(record, DECL_DEBUG_EXPR, DECL_DEBUG_EXPR + 1)
            self._write_references(record, DECL_DEBUG_EXPR + 1, end)
        else:
            self._write_references(record, 0, end)
        if shape.has_initial:
            number = self._number(record + HEADER + end)
            out.uhwi(shapes.TAG_PICKLE_REFERENCE if number else shapes.TAG_NULL)
            if number:
                out.uhwi(number - 1)

    def _number(self, at: i64) -> i64:
        number = i64(self._numbers[i64(self._pool[at])])
        return i64(self._numbers[number - _REPLACED]) if number & _REPLACED else number

    def _write_references(self, record: i64, first: i64, end: i64) -> None:
        out = self.out
        for at in range(record + HEADER + first, record + HEADER + end):
            out.hwi(self._number(at))

    def _write_location(self, record: i64) -> None:
        out = self.out
        file = self._get(record, FILE)
        if file <= BUILTINS_LOCATION:
            out.bits(file, 2)
            return
        line, column = self._get(record, LINE), self._get(record, COLUMN)
        is_first = self._file == _UNSET
        out.bits(NEW_FILE_LOCATION if file != self._file else NEW_FILE_LOCATION - 1, 2)
        out.flag(line != self._line)
        out.flag(column != self._column)
        if self._has_discriminators:
            out.flag(is_first)
        if file != self._file:
            self._write_file_name(file)
        if line != self._line:
            out.vl(line)
        if column != self._column:
            out.vl(column)
        if self._has_discriminators and is_first:
            out.vl(0)
        self._file, self._line, self._column = file, line, column

    def _write_file_name(self, index: i64) -> None:
        out = self.out
        file = self._trees.files[index]
        new_directory = len(file.directory) > 0 and file.directory != self._directory
        out.flag(new_directory)
        if new_directory:
            self._directory = file.directory
            out.vl(self.strings.c_string(file.directory))
        if not self._file_strings[index]:
            self._file_strings[index] = u32(self.strings.c_string(file.name))
        out.vl(i64(self._file_strings[index]))
        out.flag(file.is_system_header)
