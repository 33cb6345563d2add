"""`-flto-partition=cache`, from GCC 15: cuts that a change to one unit seldom moves, so that most partitions recur.

It starts from one group per unit and divides that list again and again, each time sharing out the partitions that are
left among the parts. Groups that are too large get parts of their own; the rest is halved.
"""

from typing import Final, final

from resolution.partition.by_unit import group_by_unit, in_source_order, join, place_asm_units
from resolution.partition.members import Group, Placement
from resolution.partition.parameters import Parameters

_QUARTER_ABOVE: Final = 64  # partitions
_SMALL_REST: Final = 0.6  # of the target size


@final
class _Part:
    def __init__(self, groups: list[Group], whole_units: bool) -> None:
        self.groups = groups
        self.whole_units = whole_units  # else the groups are the symbols of one unit, which must stay in order
        self.size: int = sum([group.size for group in groups])
        self.partitions = 0


def _share_out(parts: list[_Part], partitions: int) -> None:
    """In proportion to size, at least one each."""
    total = max(sum([part.size for part in parts]), 1)
    for part in parts:
        part.partitions = max(partitions * part.size // total, 1 if part.groups else 0)
        if not part.whole_units:
            part.partitions = min(part.partitions, len(part.groups))
    surplus = sum([part.partitions for part in parts]) - partitions
    for _ in range(surplus):
        donors = [part for part in parts if part.partitions > 1] or parts[:1]
        min(donors, key=_size_per_partition).partitions -= 1
    for _ in range(-surplus):
        takers = [part for part in parts if (part.whole_units or len(part.groups) > 1) and _gain(part) > 0]
        max(takers or parts[:1], key=_gain).partitions += 1


def _size_per_partition(part: _Part) -> int:
    return part.size // max(part.partitions, 1)


def _gain(part: _Part) -> int:
    return _size_per_partition(part) + part.size // (part.partitions + 1)


@final
class _Splitter:
    def __init__(self, placement: Placement, parameters: Parameters) -> None:
        self.placement: Final = placement
        self.min_size: Final = max(parameters.min_size, 1)
        self.max_size: Final = max(parameters.max_size, 1)
        self.finished: Final[list[Group]] = []

    def split(self, part: _Part, outermost: bool = False, isolate_large: bool = True) -> None:
        most = part.size // self.min_size
        if not part.whole_units:
            most = min(most, len(part.groups))
        part.partitions = min(max(part.partitions, part.size // self.max_size + 1), most)
        if part.partitions > 1:
            if outermost and part.partitions > _QUARTER_ABOVE and len(part.groups) >= 4:
                return self._split_each(self._quarters(part), True)
            parts = self._isolate_large(part) if isolate_large else []
            if parts:
                return self._split_each(parts, False)
            if len(part.groups) > 1:
                return self._split_each(self._halves(part), True)
        if part.groups:
            self.finished.append(self._joined(part.groups))
        return None

    def _split_each(self, parts: list[_Part], isolate_large: bool) -> None:
        for part in parts:
            self.split(part, isolate_large=isolate_large)

    def _joined(self, groups: list[Group]) -> Group:
        for group in groups[1:]:
            join(self.placement, groups[0], group)
        return groups[0]

    def _quarters(self, part: _Part) -> list[_Part]:
        count = len(part.groups)
        parts = [_Part(part.groups[i * count // 4 : (i + 1) * count // 4], part.whole_units) for i in range(4)]
        _share_out(parts, part.partitions)
        return parts

    def _halves(self, part: _Part) -> list[_Part]:
        first_share = part.partitions // 2
        second_share = part.partitions - first_share
        goal = first_share * _size_per_partition(part)
        taken, size = 1, part.groups[0].size
        while taken < len(part.groups) and size < goal:
            after = size + part.groups[taken].size
            if after >= goal and (goal - size) * second_share <= (after - goal) * first_share:
                break
            taken, size = taken + 1, after
        first, second = _Part(part.groups[:taken], part.whole_units), _Part(part.groups[taken:], part.whole_units)
        first.partitions, second.partitions = first_share, second_share
        return [first, second]

    def _isolate_large(self, part: _Part) -> list[_Part]:
        target = _size_per_partition(part)
        large = [group for group in part.groups if group.size > target and (part.whole_units or _may_move(group))]
        if not large:
            return []
        parts = [_Part([group], part.whole_units) for group in large]
        rest = _Part([group for group in part.groups if group not in large], part.whole_units)
        if rest.size < max(part.partitions, self.min_size) or rest.size < target * _SMALL_REST:
            smallest = min(parts, key=_size)
            smallest.size = self._joined(smallest.groups + rest.groups).size
        else:
            parts.append(rest)
        _share_out(parts, part.partitions)
        for piece in parts:
            if len(piece.groups) == 1 and piece.partitions > 1:
                piece.groups = self._symbols_of(piece.groups[0])
                piece.whole_units = False
        return parts

    def _symbols_of(self, group: Group) -> list[Group]:
        placement = self.placement
        members = group.members.copy()
        placement.switch_to(group)
        placement.truncate(0)
        groups: list[Group] = []
        for node in members:
            if placement.is_waiting(node):
                groups.append(placement.open_group())
                placement.add(node)
        return groups


def _size(part: _Part) -> int:
    return part.size


def _may_move(group: Group) -> bool:
    return not any(node.no_reorder for node in group.members)


def cache(placement: Placement, parameters: Parameters) -> list[Group]:
    with_asm = place_asm_units(placement, placement.total_size() // parameters.partitions)
    # As many groups are set aside as hold asm, but GCC picks them after it has put all groups in source order.
    groups = in_source_order(with_asm + group_by_unit(placement, with_asm=False), placement)
    everything = _Part(groups[len(with_asm) :], whole_units=True)
    everything.partitions = parameters.partitions
    splitter = _Splitter(placement, parameters)
    splitter.split(everything, outermost=True)
    return groups[: len(with_asm)] + splitter.finished
