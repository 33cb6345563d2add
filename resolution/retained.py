"""Retained size: what would leave the program if one symbol did. That is the symbol and all that it dominates."""

from __future__ import annotations

from typing import NamedTuple, final

from resolution.callgraph import Node, SymbolTable
from resolution.dominators import DominatorTree, dominators


class Retained(NamedTuple):
    symbols: int  # definitions, aliases among them
    size: int  # of functions, in the units of partition sizes
    data_bytes: int  # of variables


def kept_by(node: Node) -> list[Node]:
    """What stays in the program as long as this node does."""
    kept = [edge.callee for edge in node.callees] + [reference.referred for reference in node.references]
    if node.same_comdat_group is not None and node.externally_visible and not node.external:
        kept += [member for member in node.same_comdat_group if member.public and not member.external]
    return kept


def _own(node: Node) -> Retained:
    if not node.definition or (node.external and node.inlined_to is None):
        return Retained(0, 0, 0)
    return Retained(1, 0, 0) if node.alias else Retained(int(node.inlined_to is None), node.size, node.byte_size)


@final
class RetainedSizes:
    """For a table whose unreachable nodes have been removed, unless `roots` says what is needed from outside."""

    def __init__(self, table: SymbolTable, roots: list[Node] | None = None) -> None:
        if roots is None:
            # A node that a later pass made, such as a merged constructor, may be a root without a recorded reason.
            roots = [node for node in table.nodes if node.root_reason or _is_unexplained(node)]
        self.tree: DominatorTree[Node] = dominators(roots, kept_by)
        self._totals = {node: _own(node) for node in self.tree.nodes()}
        for node in reversed(self.tree.nodes()):
            parent = self.tree.parent(node)
            if parent is not None:
                part, rest = self._totals[node], self._totals[parent]
                self._totals[parent] = Retained(
                    part.symbols + rest.symbols, part.size + rest.size, part.data_bytes + rest.data_bytes
                )

    def of(self, node: Node) -> Retained:
        """Nothing for a symbol that is not in the program."""
        return self._totals.get(node, Retained(0, 0, 0))

    def going_with(self, node: Node) -> list[Node]:
        """The node, and all that only it keeps."""
        return [kept for _, kept in self.tree.outline(node)] if node in self.tree else []

    def largest(self, count: int) -> list[tuple[Node, Retained]]:
        named = [(node, total) for node, total in self._totals.items() if node.inlined_to is None]
        return sorted(named, key=lambda entry: (-entry[1].size, -entry[1].data_bytes))[:count]


def _is_unexplained(node: Node) -> bool:
    return node.definition and node.kept_by is None and not node.callers and not node.referring
