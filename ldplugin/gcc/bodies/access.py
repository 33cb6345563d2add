"""From the nodes of a program, linked or not, to their decls, bodies and initializers."""

from typing import Final, final

from ldplugin.gcc.bodies.function import Function
from ldplugin.gcc.bodies.function_builder import build_function
from ldplugin.gcc.bodies.function_reader import FunctionReader
from ldplugin.gcc.bodies.gimple import Asm
from ldplugin.gcc.bodies.sections import body_parts, open_body, read_initializer
from ldplugin.gcc.bodies.views import Decl, Tree, view
from ldplugin.gcc.node_format import StreamedNode, streamed
from ldplugin.gcc.program import Program
from ldplugin.gcc.unit import Reading
from resolution.callgraph import Node
from resolution.walkers.code import Operand


@final
class Bodies:
    """Decodes on each request, so every body is a fresh copy. A node that lost or was removed still has its own."""

    def __init__(self, program: Program) -> None:
        self.program: Final = program
        self._functions: Final = FunctionReader(program.release)
        self._nodes: Final[dict[int, dict[int, Node]]] = {}  # by unit, then by decl

    def decl(self, node: Node) -> Decl:
        """As the node's unit declared it. A node that a pass made has that of the one it takes after."""
        while node.origin is None and node.made_from is not None:
            node = node.made_from
        return Decl(self.program.trees, streamed(node).decl)

    def body(self, node: Node) -> Function | None:
        """None for a declaration, an alias or a variable. A clone has the body that it will be made from."""
        origin = _section_owner(node) if node.is_function else None
        if origin is None:
            return None
        with Reading(origin.unit, node.name) as reading:
            reader, cfg = open_body(reading, self.program.merger, self.program.sections, origin)
            return build_function(self._functions.read(reader, cfg), Decl(reader.trees, origin.decl))

    def initializer(self, node: Node) -> Tree | None:
        """None for a variable that is only declared or is filled with zeros, and for a function."""
        if node.is_function or node.origin is None:
            return None
        trees, origin = self.program.trees, streamed(node)
        if not origin.has_body():
            initial = trees.initial(origin.decl)
            return None if trees.is_error_mark(initial) else view(trees, initial)
        with Reading(origin.unit, node.name) as reading:
            initial = read_initializer(open_body(reading, self.program.merger, self.program.sections, origin)[0])
        return view(trees, initial)

    def asm_statements(self, node: Node) -> list[Asm]:
        body = self.body(node)
        return [] if body is None else [statement for statement in body.statements() if isinstance(statement, Asm)]

    def strings(self, node: Node) -> bytes:
        """The string table of a node's section, which holds the text of every `asm` statement in it.

        To search this for a name is far quicker than to decode the body.
        """
        origin = _section_owner(node)
        if origin is None:
            return b""
        with Reading(origin.unit, node.name):
            return body_parts(self.program.sections, origin)[2]

    def node_of(self, symbol: Operand, user: Node) -> Node | None:
        """The node that a decl in the body or initializer of `user` stands for: in a link, the one that prevailed."""
        unit = (_section_owner(user) or streamed(user)).unit
        nodes = self._nodes.get(unit.index)
        if nodes is None:
            nodes = self._nodes[unit.index] = {streamed(node).decl: node for node in reversed(unit.encoder)}
        found = nodes.get(symbol.index) if isinstance(symbol, Decl) else None
        while found is not None and found.prevailing is not None:
            found = found.prevailing
        return found


def _section_owner(node: Node) -> StreamedNode | None:
    source: Node | None = node
    while source is not None:
        if source.origin is not None and streamed(source).has_body():
            return streamed(source)
        source = source.clone_of
    return None
