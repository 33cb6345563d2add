"""The rules that every partitioner obeys: which symbols are placed, and what must come along with each."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i32, i64, u8

from resolution.callgraph import NO_EDGES, Node, SymbolTable, ToplevelAsm
from resolution.ipa import uses
from resolution.ipa.binding import has_foldable_initializer, used_from_object_file
from resolution.ipa.options import WpaOptions

# Partitioning classes.
EXTERNAL: Final = 0  # not defined here
PARTITIONED: Final = 1  # placed exactly once
DUPLICATED: Final = 2  # copied into each partition that uses it

_NOT_HERE: Final = -1


def partitioning_class(node: Node) -> u8:
    if node.abstract:
        return EXTERNAL
    if node.inlined_to is not None:
        return DUPLICATED
    if node.transparent_alias:
        return DUPLICATED if node.definition else EXTERNAL
    if node.external or (node.alias and node.ultimate_alias_target().external):
        return EXTERNAL
    if node.constant_pool or node.hard_register:
        return DUPLICATED
    if not node.function_symbol().definition:
        return EXTERNAL
    if node.comdat_group and not (node.force_output or node.forced_by_abi or used_from_object_file(node)):
        return DUPLICATED
    return PARTITIONED


def container_of(node: Node) -> Node:
    """The symbol whose code or data this one is a part of."""
    while not node.transparent_alias:
        outer = node.function_symbol()
        outer = outer.inlined_to or outer
        if outer is node:
            break
        node = outer
    return node


@final
class Group:
    """The members of one partition, in the order in which they were added."""

    def __init__(self) -> None:
        self.members: Final[list[Node]] = []
        self.asms: Final[list[ToplevelAsm]] = []
        self.size: i64 = 0


@final
class Placement:
    """Fills partitions, one at a time."""

    def __init__(self, table: SymbolTable, options: WpaOptions) -> None:
        self.table: Final = table
        self.options: Final = options
        self.classes: Final = vec[u8]([EXTERNAL] * len(table.every_node))
        self._has_thunks: Final = vec[u8]([0] * len(table.every_node))
        self._foldable: Final = vec[u8]([0] * len(table.every_node))  # constants that refer to other symbols
        for node in table.nodes:
            self.classes[node.uid] = partitioning_class(node)
            if not node.is_function and node.references and has_foldable_initializer(node, options):
                self._foldable[node.uid] = 1
            for edge in node.callees if node.thunk else NO_EDGES:
                self._has_thunks[edge.callee.uid] = 1
        self.group = Group()
        self._copies: Final = vec[i32]([0] * len(table.every_node))  # in how many groups a node is
        self._index: Final = vec[i32]([_NOT_HERE] * len(table.every_node))  # among the current group's members
        self._attempt: i64 = 1  # rises whenever the current group changes or loses members
        self._folded_in: Final = vec[i64]([0] * len(table.every_node))  # by constant: the last attempt that met it
        self._constants: Final[list[Node]] = []  # that have yet to be followed

    def is_partitioned(self, node: Node) -> bool:
        return self.classes[node.uid] == PARTITIONED

    def is_placed(self, node: Node) -> bool:
        return self._copies[node.uid] > 0

    def is_waiting(self, node: Node) -> bool:
        return self.is_partitioned(node) and not self.is_placed(node)

    def index_of(self, uid: i64) -> i64:
        """A node's place in the current group; negative if it is not there."""
        return i64(self._index[uid])

    def size_of(self, node: Node) -> i64:
        return node.size if self.is_partitioned(node) and not node.alias else i64(0)

    def total_size(self) -> i64:
        total: i64 = 0
        for node in self.table.nodes:
            total += self.size_of(node)
        return total

    def switch_to(self, group: Group) -> Group:
        if group is not self.group:
            for node in self.group.members:
                self._index[node.uid] = _NOT_HERE
            for index, node in enumerate(group.members):
                self._index[node.uid] = i32(index)
            self._attempt += 1
            self.group = group
        return group

    def open_group(self) -> Group:
        return self.switch_to(Group())

    def truncate(self, length: i64) -> None:
        """Takes the newest members out of the current group again."""
        group = self.group
        while len(group.members) > length:
            node = group.members.pop()
            group.size -= self.size_of(node)
            self._copies[node.uid] -= 1
            self._index[node.uid] = _NOT_HERE
        self._attempt += 1

    def add(self, symbol: Node) -> None:
        """Adds a symbol to the current group, with everything that cannot be apart from it."""
        group = self.group
        pending = [container_of(symbol)]
        while pending:
            node = pending.pop()
            kind = self.classes[node.uid]
            if self.index_of(node.uid) >= 0 or kind == EXTERNAL or (kind == PARTITIONED and self.is_placed(node)):
                continue
            self._index[node.uid] = i32(len(group.members))
            self._copies[node.uid] += 1
            group.members.append(node)
            group.size += self.size_of(node)
            self._find_companions(node, pending)

    def _find_companions(self, node: Node, pending: list[Node]) -> None:
        if node.same_comdat_group is not None and not node.alias:
            pending += node.same_comdat_group
        if node.may_have_aliases:
            for alias in node.aliases():
                # A transparent alias goes only where it is used, but real aliases of it are symbols of this node.
                pending += alias.aliases() if alias.transparent_alias else [alias]
        self._find_duplicated_references(node, pending)
        for edge in node.callers if self._has_thunks[node.uid] else NO_EDGES:
            if edge.caller.thunk and edge.caller.inlined_to is None:
                pending.append(edge.caller)
        at = uses.first_use(self.table, node)
        while uses.is_call(use := i64(self.table.uses[at])):
            if self.classes[uses.uid_of(use)] == DUPLICATED:
                callee = self.table.every_node[uses.uid_of(use)]
                pending.append(container_of(callee) if callee.inlined_to is None else callee)
            at += 1

    def _find_duplicated_references(self, node: Node, pending: list[Node]) -> None:
        """Folding may turn a load from a constant into a use of whatever that constant refers to."""
        table, constants = self.table, self._constants
        while True:
            at = uses.first_use(table, node)
            while use := i64(table.uses[at]):
                at += 1
                uid = uses.uid_of(use)
                if uses.is_call(use):
                    continue
                if self.classes[uid] == DUPLICATED:
                    pending.append(container_of(table.every_node[uid]))
                elif self._foldable[uid] and self._index[uid] < 0 and self._folded_in[uid] != self._attempt:
                    self._folded_in[uid] = self._attempt
                    constants.append(table.every_node[uid])
            if not constants:
                return
            node = constants.pop()
