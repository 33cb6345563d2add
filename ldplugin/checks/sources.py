"""Where in the source a symbol was declared."""

from ldplugin.result import Link
from resolution.callgraph import Node


def source_of(link: Link, node: Node) -> str:
    """`file:line`, or nothing if the inputs do not say."""
    if link.bitcode is not None:
        from ldplugin.llvm.front_end import program_of

        found = program_of(link).location(node) if node.unit >= 0 and node.clone_of is None else None
        return f"{found.file}:{found.line}" if found else ""
    if link.program is None:
        return ""
    from ldplugin.gcc.bodies.views import Decl
    from ldplugin.gcc.node_format import StreamedNode

    origin = node.original().origin
    place = Decl(link.program.trees, origin.decl).location if isinstance(origin, StreamedNode) else None
    return f"{place.file}:{place.line}" if place else ""
