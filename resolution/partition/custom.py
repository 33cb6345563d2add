"""Partitions that someone else chooses."""

from collections.abc import Callable, Hashable
from typing import Final, final

from resolution.callgraph import Node
from resolution.partition.members import Group, Placement, container_of
from resolution.partition.parameters import Parameters


@final
class Assigned:
    """A partitioner that puts together the symbols for which `choose` gives the same answer.

    It is asked only about symbols that are free to go anywhere. Aliases, thunks, the rest of a comdat group and tables
    of label addresses follow the symbol that they belong to.
    """

    def __init__(self, choose: Callable[[Node], Hashable]) -> None:
        self._choose: Final = choose

    def __call__(self, placement: Placement, parameters: Parameters) -> list[Group]:
        leaders: dict[Hashable, list[Node]] = {}
        tables: dict[Node, list[Node]] = {}
        for node in placement.table.nodes:
            if placement.is_partitioned(node) and container_of(node) is node:
                owner = node.label_owner
                if owner is not None and placement.is_partitioned(owner):
                    tables.setdefault(owner, []).append(node)
                else:
                    leaders.setdefault(self._choose(node), []).append(node)
        groups: list[Group] = []
        for nodes in leaders.values():
            group = placement.open_group()
            for node in nodes:
                placement.add(node)
            for member in group.members:
                for table in tables.get(member, []):
                    placement.add(table)
            if group.members:
                groups.append(group)
        return groups
