"""The partitioners that follow the source: one partition per unit (`1to1`), or per symbol (`max`)."""

from mypy_extensions import i64

from resolution.callgraph import Node
from resolution.partition.members import Group, Placement


def _first_order(group: Group) -> int:
    return group.members[0].order if group.members else group.asms[0].order


def _is_pinned(node: Node) -> bool:
    """Top-level asm of its unit may name it, or rely on where it stands."""
    return node.must_remain_in_tu_name or node.must_remain_in_tu_body or node.no_reorder


def group_by_unit(placement: Placement, pinned_only: bool = False, with_asm: bool = True) -> list[Group]:
    """From GCC 16, top-level asm stays with its unit. Before, all of it goes to the first partition."""
    modern = placement.options.gcc_major >= 16
    groups: dict[int, Group] = {}
    for node in reversed(placement.table.nodes):
        if placement.is_waiting(node) and (not pinned_only or _is_pinned(node)):
            # A node that a pass made has no unit. These are the newest, and share a partition only before GCC 16.
            unit = node.unit if node.made_from is None else -node.uid if modern else -1
            placement.switch_to(groups.setdefault(unit, Group()))
            placement.add(node)
    if modern and with_asm:
        for asm in placement.table.asms:
            groups.setdefault(asm.unit, Group()).asms.append(asm)
    return in_source_order(list(groups.values()), placement)


def in_source_order(groups: list[Group], placement: Placement) -> list[Group]:
    """Backwards before GCC 16."""
    return sorted(groups, key=_first_order, reverse=placement.options.gcc_major < 16)


def one_per_symbol(placement: Placement) -> list[Group]:
    groups = group_by_unit(placement, pinned_only=True) if placement.options.gcc_major >= 16 else []
    for node in reversed(placement.table.nodes):
        if placement.is_waiting(node):
            groups.append(placement.open_group())
            placement.add(node)
    return groups


def join(placement: Placement, into: Group, other: Group) -> None:
    members = other.members.copy()
    placement.switch_to(other)
    placement.truncate(0)
    placement.switch_to(into)
    for node in members:
        if not placement.is_placed(node):
            placement.add(node)
    into.asms.extend(other.asms)


def place_asm_units(placement: Placement, target_size: i64) -> list[Group]:
    """GCC 16: keeps each unit's top-level asm with the symbols that it may name, in as few partitions as will do."""
    if placement.options.gcc_major < 16 or not placement.table.asms:
        return []
    groups: list[Group] = []
    names_taken: set[str] = set()
    for group in group_by_unit(placement, pinned_only=True):
        names = {node.name for node in group.members if node.must_remain_in_tu_name}
        if groups and groups[-1].size <= target_size and names_taken.isdisjoint(names):
            join(placement, groups[-1], group)
            names_taken |= names
        else:
            groups.append(group)
            names_taken = names
    return groups
