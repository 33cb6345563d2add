"""The decls that WPA itself makes, and the bodies of `_sub_I_*` and `_sub_D_*`, which call their callees in turn."""

from librt.vecs import vec
from mypy_extensions import i64, u32

from ldplugin.gcc import shapes
from ldplugin.gcc.bodies.sections import body_parts
from ldplugin.gcc.body_writer import BodyWriter, MadeBody, make_address, make_main_variant, make_scope
from ldplugin.gcc.node_format import streamed
from ldplugin.gcc.program import Program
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
from ldplugin.gcc.unit import Reading
from resolution.callgraph import Node


def make_cdtor_decl(trees: Trees, model: i64) -> i64:
    """A `static void f(void)`, with the mode, alignment and options of another function."""
    function_type = trees.copy(trees.reference(model, shapes.TREE_TYPE))
    trees.set_reference(function_type, shapes.TREE_TYPE, trees.void_type)
    trees.set_reference(function_type, shapes.TYPE_MEMBERS, trees.void_list)
    make_main_variant(trees, function_type)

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


def _function_tag(program: Program, model: Node) -> i64:
    origin = streamed(model)
    with Reading(origin.unit, model.name) as reading:
        return reading.open(body_parts(program.sections, origin)[1]).uhwi()


def make_cdtor_body(program: Program, node: Node, decl: i64, callees: list[int]) -> MadeBody:
    assert node.made_from is not None
    trees, function_tag = program.trees, _function_tag(program, node.made_from)
    result = trees.add("result_decl")
    trees.set(result, FLAGS, shapes.DECL_ARTIFICIAL)
    trees.set_reference(result, shapes.TREE_TYPE, trees.void_type)
    trees.set_reference(result, shapes.DECL_CONTEXT, decl)

    writer = BodyWriter(trees, function_tag, vec[u32]())
    writer.main.uhwi(function_tag)
    writer.tree(result)
    writer.tree(NULL_TREE)  # no parameters
    writer.begin(make_scope(trees, decl), 0)
    writer.open_calls()
    for callee in callees:
        writer.call(make_address(trees, callee), 0, 0)
    return writer.finish(0, b"\0", program.units[0].big_endian_host)
