"""`-flto-partition=balanced`: keep functions in source order, and cut where the fewest calls cross.

A partition grows until it passes 9/8 of its target size. It is then cut back to the best step since it reached 7/8: the
one with the most weight inside it for the weight that leaves it.
"""

from typing import Final, final

from mypy_extensions import i64

from resolution.callgraph import NO_REFERENCES, Node
from resolution.ipa.binding import root_reason
from resolution.partition.by_unit import place_asm_units
from resolution.partition.members import Group, Placement
from resolution.partition.parameters import Parameters
from resolution.partition.weights import CallWeights, uses_have_weight
from resolution.wide import product

_UNLIMITED_SIZE: Final = (2**31 - 1) // 16
_SREAL_BITS: Final = 30


def _order(node: Node) -> int:
    return node.order


def _first_run_then_order(node: Node) -> tuple[bool, int, int]:
    return node.first_run == 0, node.first_run, node.order


def _take_before(queue: list[Node], start: i64, function: Node) -> list[Node]:
    end = start
    while end < len(queue) and queue[end].order < function.order:
        end += 1
    return queue[start:end]


def _rounded(value: int) -> int:
    """As GCC's software floats hold it. Near-ties between cuts fall by their rounding."""
    excess = value.bit_length() - _SREAL_BITS
    return value if excess <= 0 else (value + (1 << excess - 1)) >> excess << excess


def _product(one: int, other: int) -> int:
    return _rounded(product(_rounded(one), _rounded(other)))


@final
class _Cut:
    """A point at which the current partition could end."""

    def __init__(self, step: i64, members: i64, next_fixed: tuple[i64, i64], cost: i64, internal: i64) -> None:
        self.step: Final[i64] = step
        self.members: Final[i64] = members
        self.next_fixed: Final = next_fixed
        self.cost: Final[i64] = cost
        self.internal: Final[i64] = internal


@final
class _Balancer:
    def __init__(self, placement: Placement, parameters: Parameters) -> None:
        self.placement: Final = placement
        self.parameters: Final = parameters
        symbols = [node for node in placement.table.nodes if placement.is_partitioned(node)]
        self.leftovers: Final = [node for node in symbols if not node.is_function or node.no_reorder]
        movable = [node for node in symbols if node.is_function and not node.no_reorder]
        self.functions: Final = sorted(movable, key=_first_run_then_order)
        # Symbols that may not move wait in a queue per kind, for a function that follows them in the source.
        # Before GCC 16 the queues run backwards, so they wait for one that follows them all.
        self.backwards: Final = placement.options.gcc_major < 16
        fixed = sorted([node for node in self.leftovers if node.no_reorder], key=_order, reverse=self.backwards)
        self.fixed_functions: Final = [node for node in fixed if node.is_function]
        self.fixed_variables: Final = [node for node in fixed if not node.is_function]
        self.next_fixed: tuple[i64, i64] = (0, 0)
        self.visited: i64 = 0  # members of the current partition whose edges have been weighed
        self.cost: i64 = 0
        self.internal: i64 = 0  # unlike the cost, this runs on from one partition to the next
        self.calls: Final = CallWeights(placement)

    def run(self) -> list[Group]:
        placement, parameters = self.placement, self.parameters
        size_left = placement.total_size()
        partitions_left: i64 = parameters.partitions
        target = self._target(size_left, partitions_left)
        groups = place_asm_units(placement, target)
        if groups:
            taken = sum([group.size for group in groups[:-1]])
            size_left -= taken
            partitions_left = max(partitions_left - (taken // target if target else 0), 1)
            target = self._target(size_left, partitions_left)
            placement.switch_to(groups[-1])
        else:
            groups.append(placement.open_group())

        step = self._fill(0, target)
        while step < len(self.functions):
            size_left -= placement.group.size
            partitions_left -= 1
            groups.append(placement.open_group())
            step = self._fill(step, self._target(size_left, partitions_left))

        self._add_in_order(self.leftovers)
        return groups

    def _target(self, size_left: i64, partitions_left: i64) -> i64:
        share = size_left // partitions_left if partitions_left > 0 else _UNLIMITED_SIZE
        return max(share, self.parameters.min_size)

    def _fill(self, step: i64, target: i64) -> i64:
        """Fills the current partition from `step` on, and returns the step at which the next one starts."""
        placement = self.placement
        group = placement.group
        self.visited = self.cost = 0
        self.calls.open_partition()
        best: _Cut | None = None
        while step < len(self.functions):
            function = self.functions[step]
            step += 1
            if placement.is_placed(function):
                continue
            self._add_fixed_before(function)
            if not placement.is_placed(function):
                placement.add(function)
            while self.visited < len(group.members):
                self._visit(group.members[self.visited])
                self.visited += 1
            if best is None or group.size < target * 7 // 8 or self._beats(best):
                best = _Cut(step, len(group.members), self.next_fixed, self.cost, self.internal)
            if group.size > target * 9 // 8 or group.size > self.parameters.max_size:
                placement.truncate(best.members)
                self.next_fixed = best.next_fixed
                step = best.step
                while step < len(self.functions) and placement.is_placed(self.functions[step]):
                    step += 1
                break
        return step

    def _beats(self, best: _Cut) -> bool:
        return self.cost == 0 or _product(best.internal, self.cost) < _product(self.internal, best.cost)

    def _add_fixed_before(self, function: Node) -> None:
        first_function, first_variable = self.next_fixed
        functions = _take_before(self.fixed_functions, first_function, function)
        variables = _take_before(self.fixed_variables, first_variable, function)
        if functions or variables:
            self.next_fixed = (first_function + len(functions), first_variable + len(variables))
            self._add_in_order(functions + variables)

    def _add_in_order(self, nodes: list[Node]) -> None:
        for node in sorted(nodes, key=_order, reverse=self.backwards):
            if self.placement.is_waiting(node):
                self.placement.add(node)

    def _visit(self, node: Node) -> None:
        """Weighs the edges of a new member, and pulls in the variables that belong with it."""
        placement = self.placement
        total, inside = self.calls.visit(node, self.visited)
        self._account(total, inside)
        for reference in node.references:
            other = reference.referred
            if self._counts(node, other):
                if self._is_free_variable(other):
                    placement.add(other)
                self._weigh_reference(other)
        for reference in node.referring if placement.is_partitioned(node) else NO_REFERENCES:
            other = reference.referring
            if self._counts(other, node):
                if self._is_free_variable(other) and root_reason(other):
                    placement.add(other)
                self._weigh_reference(other)

    def _is_free_variable(self, node: Node) -> bool:
        return not node.is_function and not node.no_reorder and self.placement.is_waiting(node)

    def _counts(self, user: Node, target: Node) -> bool:
        return user is not target and self.placement.is_partitioned(target) and uses_have_weight(self.placement, user)

    def _weigh_reference(self, other: Node) -> None:
        self._account(1, 1 if 0 <= self.placement.index_of(other.uid) < self.visited else 0)

    def _account(self, total: i64, inside: i64) -> None:
        """The part that is `inside` was counted as leaving, when its other end was visited."""
        self.cost += total - 2 * inside
        self.internal += inside


def balanced(placement: Placement, parameters: Parameters) -> list[Group]:
    return _Balancer(placement, parameters).run()
