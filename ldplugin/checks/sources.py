"""Where in the source a symbol was declared."""

from ldplugin.result import Link
from resolution.callgraph import Node


def source_of(link: Link, node: Node) -> str:
    """`file:line`, or nothing if the inputs do not say."""
    if link.program is None:
        return ""
    from ldplugin.gcc.bodies.views import Decl
    from ldplugin.gcc.node_format import StreamedNode

    origin = node.origin
    place = Decl(link.program.trees, origin.decl).location if isinstance(origin, StreamedNode) else None
    return f"{place.file}:{place.line}" if place else ""
