"""Opens the section that holds a function's body or a variable's initializer."""

from mypy_extensions import i64

from ldplugin.gcc.bodies.function_reader import expect_end
from ldplugin.gcc.node_format import StreamedNode, streamed
from ldplugin.gcc.stream import InputStream
from ldplugin.gcc.tree_merge import TreeMerger
from ldplugin.gcc.tree_reader import TreeReader
from ldplugin.gcc.unit import Reading, SectionReader, Unit, split_function
from resolution.callgraph import Node


def read_bodies_ahead(unit: Unit, nodes: list[Node]) -> None:
    unit.read_ahead([unit.bodies.get(streamed(node).order) for node in nodes if streamed(node).has_body()])


def body_parts(sections: SectionReader, origin: StreamedNode) -> list[bytes]:
    """The CFG, the main stream and the strings."""
    return split_function(origin.unit, sections.body(origin.unit, origin.order, origin.decl))


def open_body(
    reading: Reading, merger: TreeMerger, sections: SectionReader, origin: StreamedNode
) -> tuple[TreeReader, InputStream]:
    """A reader of the main stream, and the CFG."""
    cfg, main, strings = body_parts(sections, origin)
    return TreeReader(merger, reading.open(main), strings, origin.unit.body_state(origin.decl)), InputStream(cfg)


def read_initializer(reader: TreeReader) -> i64:
    initial = reader.read_tree()
    expect_end(reader.stream)
    return initial
