"""`-flto-partition=balanced`: keep functions in source order, and cut where the fewest calls cross.

A partition grows until it passes 9/8 of its target size. It is then cut back to the best step since it reached 7/8: the
one with the most weight inside it for the weight that leaves it.
"""

from typing import Final, final

from librt.vecs import extend, vec
from mypy_extensions import i64, u32

from resolution.callgraph import NO_REFERENCES, Edge, Node
from resolution.ipa import uses
from resolution.ipa.binding import root_reason
from resolution.ipa.counts import is_zero, times_ratio
from resolution.partition.by_unit import place_asm_units
from resolution.partition.members import EXTERNAL, PARTITIONED, Group, Placement, container_of
from resolution.partition.parameters import Parameters
from resolution.wide import product

_CALL_WEIGHT: Final = 1000  # of a call that runs once each time its function does; a reference weighs 1
_MAX_CALL_WEIGHT: Final = 100_000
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


def call_weight(edge: Edge) -> i64:
    entry = (edge.caller.inlined_to or edge.caller).count
    if edge.count < 0 or entry < 0:
        return _CALL_WEIGHT
    if edge.count == 0:
        return _CALL_WEIGHT if entry == 0 and not is_zero(edge.count, edge.count_quality) else 1
    count = edge.count if entry else edge.count + 1
    weight = times_ratio(count, _CALL_WEIGHT, max(entry, i64(1)))
    return max(i64(1), min(weight, i64(_MAX_CALL_WEIGHT)))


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
        self.functions: Final = sorted(movable, key=_first_run_then_order if placement.table.profile_runs else _order)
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
        # By uid, the weight of the uses of a node: of all, and of those by the members that have been visited.
        count = len(placement.table.every_node)
        self.incoming: Final = vec[i64]([0] * count)
        self.from_visited: Final = vec[i64]([0] * count)
        self.counted_in: Final = vec[u32]([0] * count)  # the partition that `from_visited` is about
        self.partition: u32 = 0
        self.weights: vec[u32] = vec[u32]()  # of the calls that count, each at the index of its use
        self._weigh_calls()

    def _weigh_calls(self) -> None:
        table = self.placement.table
        for node in table.nodes:
            first = uses.first_use(table, node)
            if len(self.weights) < len(table.uses):
                self.weights = extend(self.weights, vec[u32]([0] * len(table.uses)))
            if not node.callees or not self._counts_uses_by(node):
                continue
            for index in range(len(node.callees)):
                callee = uses.uid_of(i64(table.uses[first + index]))
                if self.placement.classes[callee] == PARTITIONED and callee != node.uid:
                    weight = call_weight(node.callees[index])
                    self.weights[first + index] = u32(weight)
                    self.incoming[callee] += weight

    def run(self) -> list[Group]:
        placement, parameters = self.placement, self.parameters
        size_left = placement.total_size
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
        self.partition += 1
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
        self._visit_calls(node)
        for reference in node.references:
            other = reference.referred
            if self._counts(node, other):
                if self._is_free_variable(other):
                    placement.add(other)
                self._weigh(other.uid, 1)
        for reference in node.referring if placement.is_partitioned(node) else NO_REFERENCES:
            other = reference.referring
            if self._counts(other, node):
                if self._is_free_variable(other) and root_reason(other):
                    placement.add(other)
                self._weigh(other.uid, 1)

    def _visit_calls(self, node: Node) -> None:
        table = self.placement.table
        at = uses.first_use(table, node)
        while uses.is_call(use := i64(table.uses[at])):
            if weight := i64(self.weights[at]):
                callee = uses.uid_of(use)
                self._weigh(callee, weight)
                self.from_visited[callee] = self._weight_from_visited(callee) + weight
                self.counted_in[callee] = self.partition
            at += 1
        inside = self._weight_from_visited(node.uid)
        self.cost += self.incoming[node.uid] - 2 * inside
        self.internal += inside

    def _weight_from_visited(self, uid: i64) -> i64:
        return self.from_visited[uid] if self.counted_in[uid] == self.partition else i64(0)

    def _is_free_variable(self, node: Node) -> bool:
        return not node.is_function and not node.no_reorder and self.placement.is_waiting(node)

    def _counts(self, user: Node, target: Node) -> bool:
        return user is not target and self.placement.is_partitioned(target) and self._counts_uses_by(user)

    def _counts_uses_by(self, user: Node) -> bool:
        if user.alias:
            return False
        outer = container_of(user) if user.thunk or user.inlined_to is not None else user
        return self.placement.classes[outer.uid] != EXTERNAL

    def _weigh(self, other: i64, weight: i64) -> None:
        index = self.placement.index_of(other)
        if 0 <= index < self.visited:  # it was counted as leaving when the other end was visited
            self.cost -= weight
            self.internal += weight
        else:
            self.cost += weight


def balanced(placement: Placement, parameters: Parameters) -> list[Group]:
    return _Balancer(placement, parameters).run()
