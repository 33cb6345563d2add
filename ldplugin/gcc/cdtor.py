"""Writes the one kind of function that WPA itself makes: `_sub_I_*` and `_sub_D_*`, which call their callees in turn.

The body is three blocks: entry, the calls with a return, and exit. All its trees go through its decl state, so the
section holds no tree records.
"""

import struct
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, u32

from ldplugin.gcc import shapes
from ldplugin.gcc.node_format import streamed
from ldplugin.gcc.program import Program
from ldplugin.gcc.stream import OutputStream
from ldplugin.gcc.tree_reader import BUILTIN_CLASS_MASK
from ldplugin.gcc.trees import (
    BASE,
    DIE_SYMBOL,
    FILE,
    FLAGS,
    FUNCTION_CODE,
    LINKAGE,
    NULL_TREE,
    OWN_FLAGS,
    UNKNOWN_LOCATION,
    Trees,
)
from ldplugin.gcc.unit import Reading, split_function
from resolution.callgraph import Node
from resolution.ipa.counts import GUESSED_LOCAL

_ENTRY_BLOCK: Final = 0
_EXIT_BLOCK: Final = 1
_CALLS_BLOCK: Final = 2
_END: Final = -1
_EDGE_FALLTHRU: Final = 1
_ALWAYS: Final = 1 << 27  # as a probability
# Below the tag of a function. Tags depend on which front ends the compiler was built with.
_EMPTY_BLOCK_TAG: Final = 3
_BLOCK_TAG: Final = 2


@final
class MadeBody:
    def __init__(self, section: bytes, state: vec[u32]) -> None:
        self.section: Final = section
        self.state: Final = state


def make_cdtor_decl(trees: Trees, model: i64) -> i64:
    """A `static void f(void)`, with the mode, alignment and options of another function."""
    function_type = trees.copy(trees.reference(model, shapes.TREE_TYPE))
    trees.set_reference(function_type, shapes.TREE_TYPE, trees.void_type)
    trees.set_reference(function_type, shapes.TYPE_MEMBERS, trees.void_list)
    _make_main_variant(trees, function_type)

    decl = trees.copy(model)
    trees.set_reference(decl, shapes.TREE_TYPE, function_type)
    for place in (
        shapes.DECL_CONTEXT,
        shapes.DECL_ATTRIBUTES,
        shapes.DECL_ABSTRACT_ORIGIN,
        shapes.FUNCTION_PERSONALITY,
    ):
        trees.set_reference(decl, place, NULL_TREE)
    flags = trees.release.function_flags
    trees.set(decl, BASE, shapes.DECL_STATIC)
    trees.set(decl, FLAGS, shapes.DECL_ARTIFICIAL | shapes.DECL_IGNORED)
    trees.set(decl, OWN_FLAGS, flags.mask("uninlinable") | flags.mask("no_instrument"))
    trees.set(decl, LINKAGE, 0)
    trees.set(decl, FILE, UNKNOWN_LOCATION)
    trees.set(decl, DIE_SYMBOL, 0)
    return decl


def make_unreachable_decl(trees: Trees, model: i64) -> i64:
    """`__builtin_unreachable`, for the calls that inlining shows to be dead."""
    decl = make_cdtor_decl(trees, model)
    trees.set(decl, BASE, shapes.TREE_READONLY | shapes.TREE_THIS_VOLATILE | shapes.DECL_NOTHROW)
    trees.set(decl, OWN_FLAGS, BUILTIN_CLASS_MASK)
    trees.set(decl, FUNCTION_CODE, trees.release.builtin_unreachable)
    trees.set_reference(decl, shapes.FUNCTION_TARGET, NULL_TREE)
    trees.set_reference(decl, shapes.FUNCTION_OPTIMIZATION, NULL_TREE)
    return decl


def _make_main_variant(trees: Trees, new_type: i64) -> None:
    trees.set(new_type, FLAGS, 0)
    trees.set_reference(new_type, shapes.TYPE_MAIN_VARIANT, new_type)
    for place in (shapes.TYPE_ATTRIBUTES, shapes.TYPE_NAME, shapes.TYPE_CONTEXT):
        trees.set_reference(new_type, place, NULL_TREE)


def _pointer_to(trees: Trees, target: i64) -> i64:
    """Only the target knows the mode and size of a pointer, so they are taken from one that it streamed."""
    for tree in range(trees.preloaded + 1, trees.count):
        if trees.code_name(tree) == "pointer_type":
            pointer = trees.copy(tree)
            trees.set_reference(pointer, shapes.TREE_TYPE, target)
            _make_main_variant(trees, pointer)
            return pointer
    return trees.void_type + 1  # `void *` is preloaded next


def _function_tag(program: Program, model: Node) -> i64:
    origin = streamed(model)
    with Reading(origin.unit, model.name) as reading:
        _, main, _ = split_function(origin.unit, program.sections.body(origin.unit, origin.order, origin.decl))
        return reading.open(main).uhwi()


@final
class _BodyWriter:
    def __init__(self, trees: Trees, function_tag: i64) -> None:
        self.trees: Final = trees
        self.function_tag: Final[i64] = function_tag
        self.main: Final = OutputStream()
        self.cfg: Final = OutputStream()
        self.state: vec[u32] = vec[u32]()

    def tree(self, tree: i64) -> None:
        self.main.uhwi(shapes.TAG_GLOBAL_STREAM_REF if tree else shapes.TAG_NULL)
        if tree:
            self.main.uhwi(len(self.state))
            self.state = append(self.state, u32(tree))

    def numbers(self, out: OutputStream, *values: int) -> None:
        for value in values:
            out.hwi(value)

    def head(self, decl: i64) -> None:
        trees, main = self.trees, self.main
        result = trees.add("result_decl")
        trees.set(result, FLAGS, shapes.DECL_ARTIFICIAL)
        trees.set_reference(result, shapes.TREE_TYPE, trees.void_type)
        trees.set_reference(result, shapes.DECL_CONTEXT, decl)
        scope = trees.add("block")
        for reference in (NULL_TREE, decl, NULL_TREE):  # no variables, its supercontext, no abstract origin
            trees.push(reference)
        trees.end(trees.start(scope))

        main.uhwi(self.function_tag)
        self.tree(result)
        self.numbers(main, 0, 0)  # no parameters, and none for the debugger
        self.tree(scope)
        self.numbers(main, 0, 1)  # no inner scopes; a body follows
        self.numbers(main, 0, 0, 0)  # no static chain, no save area for non-local gotos, no locals
        main.uhwi(trees.release.lowered_properties)
        main.close_bitpack()  # no flags, and no locations
        self.numbers(main, 1, 0, 0)  # room for one SSA name, but none in use; no exception regions

    def control_flow(self) -> None:
        cfg = self.cfg
        self.numbers(cfg, 0, 3)  # no profile; three blocks
        for source, target, flags in ((_ENTRY_BLOCK, _CALLS_BLOCK, _EDGE_FALLTHRU), (_CALLS_BLOCK, _EXIT_BLOCK, 0)):
            self.numbers(cfg, source, 1)
            cfg.vl(target)
            cfg.vl(flags)
            self._no_location(cfg)
            cfg.uhwi(_ALWAYS)
            cfg.uhwi(self.trees.release.precise_probability)
        self.numbers(cfg, _EXIT_BLOCK, 0, _END)
        self.numbers(cfg, _CALLS_BLOCK, _EXIT_BLOCK, _END)  # the layout
        self.numbers(cfg, 1)  # no loop but the function itself

    def _no_location(self, out: OutputStream) -> None:
        out.bits(UNKNOWN_LOCATION, 2)
        out.flag(True)  # or the scope of whatever GCC read last would carry over
        out.close_bitpack()
        out.uhwi(shapes.TAG_NULL)

    def block(self, index: i64) -> None:
        release = self.trees.release
        self.main.uhwi(self.function_tag - (_BLOCK_TAG if index == _CALLS_BLOCK else _EMPTY_BLOCK_TAG))
        self.numbers(self.main, index, release.uninitialized_count, GUESSED_LOCAL, 0)
        if release.has_block_discriminators:
            self.numbers(self.main, 0)

    def statement(self, code_name: str, operands: list[int], function_type: i64) -> None:
        main = self.main
        codes = self.trees.release.gimple_codes
        main.uhwi(self.function_tag - _EMPTY_BLOCK_TAG - len(codes) + codes.index(code_name))
        main.vl(len(operands))
        main.bits(0, 3)  # no suppressed warnings, volatile operands or histogram
        main.vl(0)  # subcode
        self._no_location(main)
        for operand in operands:
            self.tree(operand)
        if function_type:
            self.tree(function_type)
        main.uhwi(shapes.TAG_NULL)  # in no exception region

    def call(self, callee: i64) -> None:
        trees = self.trees
        function_type = trees.reference(callee, shapes.TREE_TYPE)
        pointer = _pointer_to(trees, function_type)
        address = trees.add("addr_expr")
        trees.set(address, BASE, shapes.TREE_CONSTANT)
        trees.set_reference(address, shapes.TREE_TYPE, pointer)
        trees.set_reference(address, shapes.FIRST_OPERAND, callee)
        self.statement("gimple_call", [NULL_TREE, address, NULL_TREE], function_type)


def make_cdtor_body(program: Program, node: Node, decl: i64, callees: list[int]) -> MadeBody:
    assert node.made_from is not None
    writer = _BodyWriter(program.trees, _function_tag(program, node.made_from))
    writer.head(decl)
    writer.control_flow()
    writer.block(_ENTRY_BLOCK)
    writer.block(_CALLS_BLOCK)
    for callee in callees:
        writer.call(callee)
    writer.statement("gimple_return", [NULL_TREE], NULL_TREE)
    writer.numbers(writer.main, 0, 0)  # the end of the statements, and of the PHIs
    writer.block(_EXIT_BLOCK)
    writer.numbers(writer.main, 0)

    main, cfg, strings = writer.main.getvalue(), writer.cfg.getvalue(), b"\0"
    header = struct.pack(">3I" if program.units[0].big_endian_host else "<3I", len(main), len(strings), len(cfg))
    return MadeBody(header + cfg + main + strings, writer.state)
