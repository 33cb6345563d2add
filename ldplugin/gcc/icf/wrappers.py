"""Writes the body of a wrapper: the folded function's own result and parameters, and then one call."""

from librt.vecs import vec
from mypy_extensions import i64, u32

from ldplugin.gcc import shapes
from ldplugin.gcc.bodies.function_reader import read_parameters
from ldplugin.gcc.bodies.sections import open_body
from ldplugin.gcc.body_writer import BodyWriter, MadeBody
from ldplugin.gcc.node_format import streamed
from ldplugin.gcc.tree_merge import TreeMerger
from ldplugin.gcc.unit import Reading, SectionReader
from resolution.callgraph import Node
from resolution.ipa.counts import GUESSED_LOCAL


def make_wrapper_body(merger: TreeMerger, sections: SectionReader, node: Node, scope: i64, address: i64) -> MadeBody:
    """`address` is that of the original."""
    trees, origin = merger.trees, streamed(node)
    first_own = trees.count
    with Reading(origin.unit, node.name) as reading:
        reader, _ = open_body(reading, merger, sections, origin)
        reader.shares_trees = False
        function_tag = reader.stream.uhwi()
        reader.read_tree()
        slots = [reader.slot_of(parameter) for parameter in read_parameters(reader)]
    trees.drop_from(first_own)

    count = node.count if node.count_quality == GUESSED_LOCAL else i64(0)
    writer = BodyWriter(trees, function_tag, vec[u32](reader.state), count)
    main = writer.main
    main.write(reader.stream.data[: reader.stream.pos])
    result_type = trees.reference(node.signature, shapes.TREE_TYPE)
    result: i64 = 0 if trees.code_name(result_type) == "void_type" else len(slots) + 1
    writer.begin(scope, len(slots) + 1)
    for version, slot in enumerate(slots, 1):
        for number in (version, 1, shapes.TAG_PICKLE_REFERENCE, slot):
            main.uhwi(number)
    if result:
        main.uhwi(result)
        main.uhwi(0)
        writer.tree(trees.reference(result_type, shapes.TYPE_MAIN_VARIANT) or result_type)
    writer.open_calls()
    writer.call(address, result, len(slots))
    return writer.finish(result, reader.strings.data, origin.unit.big_endian_host)
