"""Writes the body of a function that WPA itself makes: three blocks, of which one holds calls and a return.

Its new trees go through its decl state, so no tree records are written.
"""

import struct
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, u32

from ldplugin.gcc import shapes
from ldplugin.gcc.bodies.cursor import TAG_BLOCK, TAG_EMPTY_BLOCK
from ldplugin.gcc.bodies.records import ALWAYS, END_OF_BLOCKS, ENTRY_BLOCK, EXIT_BLOCK
from ldplugin.gcc.stream import OutputStream
from ldplugin.gcc.trees import BASE, CODE, FLAGS, NULL_TREE, UNKNOWN_LOCATION, Trees
from resolution.callgraph import UNKNOWN_COUNT
from resolution.ipa.counts import GUESSED_LOCAL

_CALLS_BLOCK: Final = 2
_EDGE_FALLTHRU: Final = 1
_PROFILE_GUESSED: Final = 1


@final
class MadeBody:
    def __init__(self, section: bytes, state: vec[u32]) -> None:
        self.section: Final = section
        self.state: Final = state


def make_main_variant(trees: Trees, new_type: i64) -> None:
    trees.set(new_type, FLAGS, 0)
    trees.set_reference(new_type, shapes.TYPE_MAIN_VARIANT, new_type)
    for place in (shapes.TYPE_ATTRIBUTES, shapes.TYPE_NAME, shapes.TYPE_CONTEXT):
        trees.set_reference(new_type, place, NULL_TREE)


def make_scope(trees: Trees, function: i64) -> i64:
    scope = trees.add("block")
    for reference in (NULL_TREE, function, NULL_TREE):  # no variables, its supercontext, no abstract origin
        trees.push(reference)
    trees.end(trees.start(scope))
    return scope


def make_address(trees: Trees, function: i64) -> i64:
    pointer = _pointer_to(trees, trees.reference(function, shapes.TREE_TYPE))
    address = trees.add("addr_expr")
    trees.set(address, BASE, shapes.TREE_CONSTANT)
    trees.set_reference(address, shapes.TREE_TYPE, pointer)
    trees.set_reference(address, shapes.FIRST_OPERAND, function)
    return address


def _pointer_to(trees: Trees, target: i64) -> i64:
    """Only the target knows the mode and size of a pointer, so they are taken from one that it streamed."""
    code = trees.release.code_of["pointer_type"]
    for tree in range(trees.preloaded + 1, trees.count):
        if trees.kind(tree) == shapes.TYPE and trees.get(tree, CODE) == code:
            pointer = trees.copy(tree)
            trees.set(pointer, BASE, shapes.TYPE_UNSIGNED)
            trees.set_reference(pointer, shapes.TREE_TYPE, target)
            make_main_variant(trees, pointer)
            return pointer
    return trees.void_type + 1  # `void *` is preloaded next


@final
class BodyWriter:
    """The caller writes the tag, the result and the parameters to `main`, and then calls the methods in their order."""

    def __init__(self, trees: Trees, function_tag: i64, state: vec[u32], count: i64 = UNKNOWN_COUNT) -> None:
        self.main: Final = OutputStream()
        self._trees: Final = trees
        self._function_tag: Final[i64] = function_tag
        self._cfg: Final = OutputStream()
        self._state = state
        self._count: Final[i64] = count  # of every block

    def tree(self, tree: i64) -> None:
        self.main.uhwi(shapes.TAG_GLOBAL_STREAM_REF if tree else shapes.TAG_NULL)
        if tree:
            self.main.uhwi(len(self._state))
            self._state = append(self._state, u32(tree))

    def begin(self, scope: i64, ssa_names: i64) -> None:
        """Each SSA name must follow: a version from 1, whether it is a default definition, and its decl or type."""
        main = self.main
        main.uhwi(0)  # no parameters for the debugger
        self.tree(scope)
        _numbers(main, 0, 1)  # no inner scopes; a body follows
        _numbers(main, 0, 0, 0)  # no static chain, no save area for non-local gotos, no locals
        main.uhwi(self._trees.release.lowered_properties)
        main.close_bitpack()  # no flags, and no locations
        main.uhwi(ssa_names + 1)

    def open_calls(self) -> None:
        _numbers(self.main, 0, 0)  # the end of the SSA names; no exception regions
        self._control_flow()
        self._block(ENTRY_BLOCK)
        self._block(_CALLS_BLOCK)

    def call(self, address: i64, result: i64, arguments: i64) -> None:
        """The arguments are the first SSA names. `result` is the version of one, or 0."""
        self._statement("gimple_call", 3 + arguments)
        self._ssa_name(result)
        self.tree(address)
        self.tree(NULL_TREE)  # no static chain
        for version in range(i64(1), arguments + 1):
            self._ssa_name(version)
        self.tree(self._trees.reference(self._trees.reference(address, shapes.FIRST_OPERAND), shapes.TREE_TYPE))
        self.main.uhwi(shapes.TAG_NULL)  # in no exception region

    def finish(self, result: i64, strings: bytes, big_endian: bool) -> MadeBody:
        self._statement("gimple_return", 1)
        self._ssa_name(result)
        _numbers(self.main, 0, 0, 0)  # in no exception region; the end of the statements, and of the PHIs
        self._block(EXIT_BLOCK)
        _numbers(self.main, 0)
        main, cfg = self.main.getvalue(), self._cfg.getvalue()
        header = struct.pack(">3I" if big_endian else "<3I", len(main), len(strings), len(cfg))
        return MadeBody(header + cfg + main + strings, self._state)

    def _ssa_name(self, version: i64) -> None:
        self.main.uhwi(shapes.TAG_SSA_NAME_REF if version else shapes.TAG_NULL)
        if version:
            self.main.uhwi(version)

    def _control_flow(self) -> None:
        cfg = self._cfg
        _numbers(cfg, _PROFILE_GUESSED if self._count > 0 else 0, 3)  # three blocks
        for source, target, flags in ((ENTRY_BLOCK, _CALLS_BLOCK, _EDGE_FALLTHRU), (_CALLS_BLOCK, EXIT_BLOCK, 0)):
            _numbers(cfg, source, 1)
            cfg.vl(target)
            cfg.vl(flags)
            _no_location(cfg)
            cfg.uhwi(ALWAYS)
            cfg.uhwi(self._trees.release.precise_probability)
        _numbers(cfg, EXIT_BLOCK, 0, END_OF_BLOCKS)
        _numbers(cfg, _CALLS_BLOCK, EXIT_BLOCK, END_OF_BLOCKS)  # the layout
        _numbers(cfg, 1)  # no loop but the function itself

    def _block(self, index: i64) -> None:
        release = self._trees.release
        self.main.uhwi(self._function_tag + (TAG_BLOCK if index == _CALLS_BLOCK else TAG_EMPTY_BLOCK))
        _numbers(self.main, index, self._count if self._count > 0 else release.uninitialized_count, GUESSED_LOCAL, 0)
        if release.has_block_discriminators:
            _numbers(self.main, 0)

    def _statement(self, code_name: str, operands: i64) -> None:
        main, codes = self.main, self._trees.release.gimple_codes
        main.uhwi(self._function_tag + TAG_EMPTY_BLOCK - len(codes) + codes.index(code_name))
        main.vl(operands)
        main.bits(0, 3)  # no suppressed warnings, volatile operands or histogram
        main.vl(0)  # subcode
        _no_location(main)


def _numbers(out: OutputStream, *values: int) -> None:
    for value in values:
        out.hwi(value)


def _no_location(out: OutputStream) -> None:
    out.bits(UNKNOWN_LOCATION, 2)
    out.flag(True)  # or the scope of whatever GCC read last would carry over
    out.close_bitpack()
    out.uhwi(shapes.TAG_NULL)
