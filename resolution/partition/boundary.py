"""What a partition must know beyond its members: the symbols that it may use, and the constants that it may fold."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i32, i64

from resolution.callgraph import Node, SymbolTable, ToplevelAsm
from resolution.ipa import uses
from resolution.ipa.binding import has_foldable_initializer
from resolution.ipa.options import WpaOptions
from resolution.partition.members import Group


@final
class Partition:
    def __init__(self, index: i64, group: Group) -> None:
        self.index: Final[i64] = index
        self.size: Final[i64] = group.size
        self.members: Final = group.members  # what it defines, inline copies included
        self.asms: Final[list[ToplevelAsm]] = group.asms
        self.boundary: Final[list[Node]] = []  # what it only declares
        self.folded: Final[list[Node]] = []  # the variables of the boundary that bring their initializers

    def __repr__(self) -> str:
        return f"<partition {self.index}: size {self.size}, {len(self.members)} members>"


@final
class BoundaryFinder:
    def __init__(self, table: SymbolTable, options: WpaOptions) -> None:
        self._table: Final = table
        self._options: Final = options
        self._latest: Final = vec[i32]([-1] * len(table.every_node))  # by node: the last partition that has it at all

    def partition(self, index: i64, group: Group) -> Partition:
        partition = Partition(index, group)
        for node in partition.members:
            self._latest[node.uid] = i32(index)
        for node in partition.members:
            if node.clone_of is not None:
                self._need(node.clone_of.uid, partition)
            self._need_used(node, partition, by_calls=False)
        # An initializer is of use only if the variable is read, so callees cannot bring any.
        for node in partition.boundary:
            if self._brings_initializer(node):
                partition.folded.append(node)
                self._need_used(node, partition, by_calls=False)
        for node in partition.members:
            self._need_used(node, partition, by_calls=True)
        # An alias or a thunk cannot be declared without its target.
        for node in partition.boundary:
            if node.alias:
                self._need_used(node, partition, by_calls=False)
            elif node.thunk and node.inlined_to is None:
                self._need_used(node, partition, by_calls=True)
        return partition

    def _brings_initializer(self, node: Node) -> bool:
        if node.is_function or (node.virtual and not self._options.ltrans_devirtualize):
            return False
        return has_foldable_initializer(node, self._options)

    def _need(self, uid: i64, partition: Partition) -> None:
        if i64(self._latest[uid]) != partition.index:
            self._latest[uid] = i32(partition.index)
            partition.boundary.append(self._table.every_node[uid])

    def _need_used(self, node: Node, partition: Partition, by_calls: bool) -> None:
        at = uses.first_use(self._table, node)
        while use := i64(self._table.uses[at]):
            if uses.is_call(use) == by_calls:
                self._need(uses.uid_of(use), partition)
            at += 1
