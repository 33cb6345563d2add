"""Joins the LTRANS files of one link into a graph and a plan, like those that our own passes give."""

import re
from typing import Final, NamedTuple

from ldplugin.gcc.node_format import NodeBits, streamed
from ldplugin.gcc.program import Program
from ldplugin.gcc.unit import units_of
from ldplugin.inputs.elf import ElfFile
from resolution.callgraph import NO_UNIT, VISIBILITY_DEFAULT, Node, SymbolTable
from resolution.graph import Graph
from resolution.ipa.reachability import record_keepers, remove_unreachable
from resolution.partition.boundary import Partition
from resolution.partition.members import EXTERNAL, Group, partitioning_class
from resolution.partition.plan import Plan
from resolution.partition.promotion import Promotion

_PRIVATE_SUFFIX: Final = r"\.lto_priv\.\d+$"
_CLONE_SUFFIX: Final = r"\.(constprop|isra|localalias)(\.\d+)?"
_FACTS: Final = (
    "resolution public external weak common comdat visibility visibility_specified readonly volatile virtual abstract "
    "preserve attributes section definition analyzed body_removed externally_visible force_output forced_by_abi "
    "no_reorder unique_name semantic_interposition ref_by_asm must_remain_in_tu_name must_remain_in_tu_body alias "
    "transparent_alias weakref symver comdat_group builtin declared_inline static_constructor static_destructor thunk "
    "local address_taken count count_quality initializer byte_size constant_pool hard_register writeonly tls_model"
)


class ReadBack(NamedTuple):
    graph: Graph
    plan: Plan
    files: list[bytes]


class _File:
    def __init__(self, name: str, data: bytes) -> None:
        program = Program(units_of(ElfFile(name, data)))
        program.read_nodes()
        program.read_calls()
        self.nodes = program.table.nodes
        self.asms = program.table.asms
        bits = {True: NodeBits(program.release.function_node), False: NodeBits(program.release.variable_node)}
        elsewhere = {node for node in self.nodes if streamed(node).flags & bits[node.is_function].in_other_partition}
        defined = [node for node in self.nodes if node.analyzed and node not in elsewhere]
        self.members = [node for node in defined if partitioning_class(node) != EXTERNAL]
        self.joined: dict[Node, Node] = {}  # the node of the joined graph, for each of this file's


class _Joiner:
    def __init__(self, ours: Graph) -> None:
        self.table = SymbolTable()
        self.promotion = Promotion()
        self._shared: dict[tuple[object, ...], Node] = {}
        self._ours: dict[str, list[Node]] = {}
        for node in ours.table.every_node:
            if node.prevailing is None and node.inlined_to is None:
                self._ours.setdefault(node.name, []).append(node)

    def join(self, node: Node, file: _File, is_member: bool) -> Node:
        """The one node that stands for a symbol in all files. Members must come first."""
        # An inline copy has the name of its original, and a transparent alias that of its target.
        is_shared = node.transparent_alias or ((node.public or node.external) and node.inlined_to is None)
        key = (node.name, node.transparent_alias, node.builtin) if is_shared else (node,)
        if key not in self._shared:
            self._shared[key] = self._copy(node, is_member)
        file.joined[node] = self._shared[key]
        return self._shared[key]

    def _copy(self, node: Node, is_member: bool) -> Node:
        name = re.sub(_PRIVATE_SUFFIX, "", node.name)
        origin = self._origin(re.sub(_CLONE_SUFFIX, "", name), node)
        order = origin.order if origin is not None and origin.name == name and node.inlined_to is None else -1
        copy = self.table.add(Node(name, node.is_function, NO_UNIT if origin is None else origin.unit), order)
        for fact in _FACTS.split():
            setattr(copy, fact, getattr(node, fact))
        copy.visibility_reason = "" if origin is None else origin.visibility_reason
        if not is_member:
            copy.external = True
            copy.analyzed = copy.definition = copy.alias = copy.thunk = False
        elif node.public and not node.externally_visible and not node.transparent_alias:
            self.promotion.promoted[copy] = 0
            copy.public, copy.visibility, copy.visibility_specified = False, VISIBILITY_DEFAULT, False
        if name != node.name:
            self.promotion.renamed[copy] = node.name
        return copy

    def _origin(self, name: str, node: Node) -> Node | None:
        """Among statics of one name, the nearest in order. Before GCC 15 that is the very one."""
        return min(self._ours.get(name, []), key=lambda ours: abs(ours.order - node.order), default=None)


def _copy_uses(node: Node, joined: dict[Node, Node]) -> None:
    copy = joined[node]
    if copy.callees or copy.references:  # a duplicated symbol, which an earlier file has already described
        return
    if node.inlined_to is not None:
        copy.inlined_to = joined[node.inlined_to]
        original = node
        while original.clone_of is not None and original.clone_of.name == node.name:
            original = original.clone_of
        copy.clone_of = None if original is node else joined[original]  # GCC makes the last copy of the original
    for edge in node.callees:
        call = copy.call(joined[edge.callee])
        call.inlined, call.count, call.count_quality = edge.inlined, edge.count, edge.count_quality
        call.inline_failed = edge.inline_failed
    for reference in node.references:
        copy.refer_to(joined[reference.referred], reference.use)
    group = node.same_comdat_group
    if group is not None and copy.same_comdat_group is None:
        members = [joined[member] for member in group]
        for member in members:
            member.same_comdat_group = members


def read_back(data: list[bytes], sizes: list[int], function_sizes: list[dict[str, int]], ours: Graph) -> ReadBack:
    files = [_File(f"GCC's LTRANS file {index}", contents) for index, contents in enumerate(data)]
    joiner = _Joiner(ours)
    for file, size_of in zip(files, function_sizes, strict=True):
        for node in file.members:
            joiner.join(node, file, True).size = size_of.get(node.name, 0) if node.inlined_to is None else 0
    partitions: list[Partition] = []
    for index, file in enumerate(files):
        group = Group()
        group.size = sizes[index]
        group.members.extend([file.joined[node] for node in file.members])
        group.asms.extend(file.asms)
        partition = Partition(index, group)
        declared = [node for node in file.nodes if node not in file.joined]
        partition.boundary.extend([joiner.join(node, file, False) for node in declared])
        for node in file.members:
            _copy_uses(node, file.joined)
        for asm in file.asms:
            joiner.table.add_asm(asm)
        partitions.append(partition)
    for partition in reversed(partitions):
        for node in partition.boundary:
            if node in joiner.promotion.promoted:
                joiner.promotion.promoted[node] = partition.index
    remove_unreachable(joiner.table, ours.options, before_inlining=False)
    record_keepers(joiner.table)
    return ReadBack(ours._replace(table=joiner.table), Plan(partitions, joiner.promotion), data)
