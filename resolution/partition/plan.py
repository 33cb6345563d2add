"""From the analysed program to its partitions."""

from collections.abc import Callable
from typing import Final, final

from resolution.callgraph import Node, SymbolTable
from resolution.ipa.options import WpaOptions
from resolution.partition.balanced import balanced
from resolution.partition.boundary import BoundaryFinder, Partition
from resolution.partition.by_unit import group_by_unit, one_per_symbol
from resolution.partition.cache import cache
from resolution.partition.members import Group, Placement
from resolution.partition.parameters import Parameters
from resolution.partition.promotion import Promotion, promote_statics

Partitioner = Callable[[Placement, Parameters], list[Group]]


@final
class Plan:
    def __init__(self, partitions: list[Partition], promotion: Promotion) -> None:
        self.partitions: Final = partitions
        self.promotion: Final = promotion

    def names(self, nodes: list[Node]) -> list[str]:
        """Final assembler names. Inline copies have none."""
        return [self.promotion.name_of(node) for node in nodes if node.inlined_to is None]


def _one(placement: Placement, parameters: Parameters) -> list[Group]:
    return balanced(placement, parameters._replace(partitions=1, max_size=2**31 - 1))


def _one_to_one(placement: Placement, _: Parameters) -> list[Group]:
    return group_by_unit(placement)


def _max(placement: Placement, _: Parameters) -> list[Group]:
    return one_per_symbol(placement)


def _mincut(placement: Placement, parameters: Parameters) -> list[Group]:
    from resolution.partition.custom import ClusterGraph
    from resolution.partition.mincut import mincut

    graph = ClusterGraph(placement, parameters, [])
    return graph.place(mincut(graph))


# With `none`, GCC compiles everything in the process that read it. One partition holds the same symbols.
PARTITIONERS: Final[dict[str, Partitioner]] = {
    "balanced": balanced,
    "1to1": _one_to_one,
    "max": _max,
    "one": _one,
    "none": _one,
    "cache": cache,
    "mincut": _mincut,
}


def plan_partitions(table: SymbolTable, options: WpaOptions, partitioner: Partitioner, parameters: Parameters) -> Plan:
    """Leaves the table as it is, so that it can be partitioned again in another way."""
    placement = Placement(table, options)
    groups = partitioner(placement, parameters) or [Group()]
    placed = {asm for group in groups for asm in group.asms}
    groups[0].asms.extend([asm for asm in table.asms if asm not in placed])
    finder = BoundaryFinder(table, options)
    partitions = [finder.partition(index, group) for index, group in enumerate(groups)]
    return Plan(partitions, promote_statics(partitions, placement))
