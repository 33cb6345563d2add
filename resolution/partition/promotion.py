"""Makes local symbols reachable across partitions, and keeps their names apart.

A local that another partition uses becomes a hidden global. It is renamed to `NAME.lto_priv.N`, unless it was a
global to begin with and so has its name to itself. Locals of one name that meet in one partition are renamed too.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import u8

from resolution.callgraph import Node, SymbolTable, uid_of
from resolution.partition.boundary import Partition
from resolution.partition.members import Placement


@final
class Promotion:
    """The outcome for one set of partitions. The nodes themselves stay as they are, ready for another."""

    def __init__(self) -> None:
        self.promoted: Final[dict[Node, int]] = {}  # to the first partition that needs it from outside
        self.renamed: Final[dict[Node, str]] = {}

    def name_of(self, node: Node) -> str:
        """The final assembler name."""
        return self.renamed.get(node, node.name)


@final
class _Promoter:
    def __init__(self, table: SymbolTable) -> None:
        self.result: Final = Promotion()
        self._numbers: Final[dict[str, int]] = {}
        by_name: dict[str, Node] = {}
        self._has_namesake: Final = vec[u8]([0] * len(table.every_node))
        for node in table.with_inlined_originals():
            if node.is_real_symbol() and not node.hard_register:
                first = by_name.setdefault(node.name, node)
                if first is not node:
                    self._has_namesake[first.uid] = self._has_namesake[node.uid] = 1

    def visit(self, partition: Partition, placement: Placement) -> None:
        self._rename_clashes(partition)
        for node in partition.boundary:
            if not node.externally_visible and placement.is_partitioned(node) and node not in self.result.promoted:
                self._promote(node, partition)

    def _rename_clashes(self, partition: Partition) -> None:
        present: dict[str, list[Node]] = {}
        for nodes in (partition.members, partition.boundary):
            for node in nodes:
                if self._has_namesake[node.uid] and node not in self.result.renamed:
                    present.setdefault(node.name, []).append(node)
        for nodes in present.values():
            if len(nodes) > 1:
                for node in sorted(nodes, key=uid_of):
                    if self._is_private(node):
                        self._rename(node)

    def _is_private(self, node: Node) -> bool:
        return not (node.public or node.external or node in self.result.promoted) and (
            node.weakref or not node.externally_visible
        )

    def _promote(self, node: Node, partition: Partition) -> None:
        self._rename(node)
        self.result.promoted[node] = partition.index
        for alias in node.aliases():
            if alias.transparent_alias and not alias.weakref:
                self.result.promoted[alias] = partition.index

    def _rename(self, node: Node) -> None:
        if node.unique_name or node in self.result.renamed:
            return
        number = self._numbers.get(node.name, 0)
        self._numbers[node.name] = number + 1
        name = self.result.renamed[node] = f"{node.name}.lto_priv.{number}"
        for alias in node.aliases():
            if alias.transparent_alias and not alias.weakref and alias.name == node.name:
                self.result.renamed[alias] = name


def promote_statics(partitions: list[Partition], placement: Placement) -> Promotion:
    promoter = _Promoter(placement.table)
    for partition in partitions:
        promoter.visit(partition, placement)
    return promoter.result
