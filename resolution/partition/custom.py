"""Partitions that someone else chooses: a function from a graph of clusters to an assignment.

A cluster is a symbol with all that cannot be apart from it: aliases, thunks, inline copies, the rest of its comdat
group and its tables of label addresses. So any assignment of whole clusters obeys the hard rules.
"""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, Final, final

from mypy_extensions import i64

from resolution.callgraph import Node
from resolution.diagnostics import some
from resolution.partition.balanced import balanced
from resolution.partition.by_unit import place_asm_units
from resolution.partition.members import Group, Placement
from resolution.partition.parameters import Parameters

_NAMES_LISTED: Final = 5


class BadAssignment(Exception):
    """An assignment breaks a hard rule."""


@final
class Cluster:
    """Symbols that go into one partition together. It is named after the first, whose `node` it has."""

    def __init__(self, index: i64, nodes: list[Node], size: i64, file: str) -> None:
        self.index: Final[i64] = index  # in `ClusterGraph.clusters`
        self.nodes: Final = nodes
        self.node: Final = nodes[0]
        self.name: Final = nodes[0].name
        self.is_function: Final = nodes[0].is_function
        self.size: Final[i64] = size
        self.file: Final = file
        self.uses: Final[dict[Cluster, int]] = {}  # how many of its calls and references go to each other cluster
        self.neighbors: Final[dict[Cluster, int]] = {}  # the same, in both directions

    @property
    def names(self) -> list[str]:
        return [node.name for node in self.nodes]

    def __repr__(self) -> str:
        return f"<cluster {', '.join(self.names)}: size {self.size}>"


@final
class ClusterGraph:
    """What a partitioner is asked to divide. The clusters are in source order."""

    def __init__(self, placement: Placement, parameters: Parameters, unit_names: list[str]) -> None:
        self.parameters: Final = parameters
        self.clusters: Final[list[Cluster]] = []
        self._placement: Final = placement
        self._by_uid: Final[list[Cluster | None]] = [None] * len(placement.table.every_node)
        groups = _smallest_groups(self._fresh_placement(), parameters)
        for group in groups:
            nodes = [node for node in group.members if placement.is_partitioned(node)]
            unit = nodes[0].unit
            cluster = Cluster(
                len(self.clusters), nodes, group.size, unit_names[unit] if 0 <= unit < len(unit_names) else ""
            )
            self.clusters.append(cluster)
            for node in nodes:
                self._by_uid[node.uid] = cluster
        for cluster, group in zip(self.clusters, groups, strict=True):
            for node in group.members:
                for edge in node.callees:
                    self._connect(cluster, edge.callee)
                for reference in node.references:
                    self._connect(cluster, reference.referred)

    def _fresh_placement(self) -> Placement:
        return Placement(self._placement.table, self._placement.options)

    def _connect(self, user: Cluster, node: Node) -> None:
        target = self._by_uid[node.uid]
        if target is not None and target is not user:
            user.uses[target] = user.uses.get(target, 0) + 1
            user.neighbors[target] = target.neighbors[user] = user.neighbors.get(target, 0) + 1

    def balanced(self) -> dict[Cluster, int]:
        """What GCC's `balanced` would answer, as a start for something better."""
        found: dict[Cluster, int] = {}
        for number, group in enumerate(balanced(self._fresh_placement(), self.parameters)):
            for node in group.members:
                cluster = self._by_uid[node.uid]
                if cluster is not None and cluster.node is node:
                    found[cluster] = number
        return {cluster: found.get(cluster, 0) for cluster in self.clusters}

    def place(self, assignment: Mapping[Any, Hashable]) -> list[Group]:
        """Checks an assignment, and fills its partitions. Whole numbers give their order; other labels, first use."""
        by_label: dict[Hashable, list[Cluster]] = {}
        labels = self._checked(assignment)
        for cluster in self.clusters:
            by_label.setdefault(labels[cluster], []).append(cluster)
        numbers = sorted([label for label in by_label if isinstance(label, int)])
        order: list[Hashable] = [*numbers] if len(numbers) == len(by_label) else [*by_label]
        placement = self._placement
        asm_groups = place_asm_units(placement, self.parameters.min_size)
        groups: list[Group] = []
        for label in order:
            groups.append(placement.open_group())
            for cluster in by_label[label]:
                for node in cluster.nodes:
                    placement.add(node)
        return [group for group in groups if group.members] + asm_groups

    def _checked(self, assignment: object) -> dict[Cluster, Hashable]:
        if not isinstance(assignment, Mapping):
            raise BadAssignment(f"it must return a mapping from clusters or names to labels, not {assignment!r:.60}")
        labels: dict[Cluster, Hashable] = {}
        keys: dict[Cluster, object] = {}
        by_name: dict[str, list[Node]] = {}
        if any(isinstance(key, str) for key in assignment):
            for node in self._placement.table.nodes:
                if node.is_real_symbol():
                    by_name.setdefault(node.name, []).append(node)
        for key, label in assignment.items():
            cluster = self._cluster_for(key, by_name)
            if label is None or type(label).__hash__ is None:
                raise BadAssignment(f"{label!r:.60} cannot label the partition of '{cluster.name}'")
            if labels.setdefault(cluster, label) != label:
                raise BadAssignment(f"it parts {keys[cluster]!r} from {key!r}, but {_bond(cluster)}")
            keys[cluster] = key
        missing = [cluster.name for cluster in self.clusters if cluster not in labels]
        if missing:
            raise BadAssignment(f"it gives no partition to {some(missing, _NAMES_LISTED)}")
        return labels

    def _cluster_for(self, key: object, by_name: dict[str, list[Node]]) -> Cluster:
        if isinstance(key, Cluster) and key.index < len(self.clusters) and self.clusters[key.index] is key:
            return key
        nodes = by_name.get(key, []) if isinstance(key, str) else []
        if not nodes:
            raise BadAssignment(f"{key!r:.60} is no live symbol or cluster of this graph")
        found = [cluster for cluster in [self._by_uid[node.uid] for node in nodes] if cluster is not None]
        if not found:
            raise BadAssignment(f"{key!r} cannot be placed: it is defined elsewhere, copied by rule, or tied to asm")
        if len(found) > 1:
            files = ", ".join([cluster.file for cluster in found])
            raise BadAssignment(f"{key!r} names symbols of several files ({files}); use their clusters as keys")
        return found[0]

    def __repr__(self) -> str:
        return f"<graph of {len(self.clusters)} clusters>"


# The keys of the answer are clusters or symbol names. Those with equal labels share a partition.
PartitionFunction = Callable[[ClusterGraph], Mapping[Any, Hashable]]


def _order(node: Node) -> int:
    return node.order


def _smallest_groups(placement: Placement, parameters: Parameters) -> list[Group]:
    place_asm_units(placement, parameters.min_size)  # these are not on offer
    free: list[Node] = []
    tables: dict[Node, list[Node]] = {}
    for node in placement.table.nodes:
        if placement.is_waiting(node):
            if node.label_owner is None:
                free.append(node)
            else:
                tables.setdefault(node.label_owner, []).append(node)
    groups: list[Group] = []
    for node in sorted(free, key=_order) + [table for owned in tables.values() for table in owned]:
        if placement.is_waiting(node):
            group = placement.open_group()
            placement.add(node)
            if tables:
                for member in group.members:
                    for table in tables.get(member, []):
                        placement.add(table)
            if placement.is_placed(node):
                groups.append(group)
    return groups


def _bond(cluster: Cluster) -> str:
    rules = {
        "an alias stays with its target": any(node.alias for node in cluster.nodes),
        "a thunk stays with its target": any(node.thunk for node in cluster.nodes),
        "a comdat group stays whole": any(node.same_comdat_group for node in cluster.nodes),
        "a table of label addresses stays with its function": any(node.label_owner for node in cluster.nodes),
    }
    return " and ".join([rule for rule, applies in rules.items() if applies]) or "they are one symbol"


@final
class Assigned:
    """A partition function that puts together the clusters for whose nodes `choose` gives the same answer."""

    def __init__(self, choose: Callable[[Node], Hashable]) -> None:
        self._choose: Final = choose

    def __call__(self, graph: ClusterGraph) -> dict[Cluster, Hashable]:
        return {cluster: self._choose(cluster.node) for cluster in graph.clusters}
