"""What it costs `balanced` to cut a call: how often it runs. A reference weighs 1."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, u32

from resolution.callgraph import Edge, Node
from resolution.ipa import uses
from resolution.ipa.counts import is_zero, times_ratio
from resolution.partition.members import EXTERNAL, PARTITIONED, Placement, container_of

_CALL_WEIGHT: Final = 1000  # of a call that runs once each time its function does
_MAX_CALL_WEIGHT: Final = 100_000

# The fields of a call.
_WEIGHT: Final = 0  # 0 after a node's last
_CALLEE: Final = 1
_CALL: Final = 2


def call_weight(edge: Edge) -> i64:
    entry = (edge.caller.inlined_to or edge.caller).count
    if edge.count < 0 or entry < 0:
        return _CALL_WEIGHT
    if edge.count == 0:
        return _CALL_WEIGHT if entry == 0 and not is_zero(edge.count, edge.count_quality) else 1
    count = edge.count if entry else edge.count + 1
    weight = times_ratio(count, _CALL_WEIGHT, max(entry, i64(1)))
    return max(i64(1), min(weight, i64(_MAX_CALL_WEIGHT)))


def uses_have_weight(placement: Placement, user: Node) -> bool:
    """Whether its calls and references to other partitioned symbols count towards a cut."""
    if user.alias:
        return False
    outer = container_of(user) if user.thunk or user.inlined_to is not None else user
    return placement.classes[outer.uid] != EXTERNAL


@final
class CallWeights:
    """Weighs each call once, from its caller's side, since a node's callers lie all over the memory."""

    def __init__(self, placement: Placement) -> None:
        count = len(placement.table.every_node)
        self._placement: Final = placement
        self._calls: vec[u32] = vec[u32]([0])
        self._first_calls: Final = vec[u32]([0] * count)  # by uid, as are the rest
        self._incoming: Final = vec[i64]([0] * count)
        self._from_visited: Final = vec[i64]([0] * count)
        self._counted_in: Final = vec[u32]([0] * count)  # the partition that `_from_visited` is about
        self._partition: u32 = 0
        for node in placement.table.nodes:
            if node.callees and uses_have_weight(placement, node):
                self._list_calls(node)

    def _list_calls(self, node: Node) -> None:
        table, calls = self._placement.table, self._calls
        first = uses.first_use(table, node)
        self._first_calls[node.uid] = u32(len(calls))
        for index in range(len(node.callees)):
            callee = uses.uid_of(i64(table.uses[first + index]))
            if self._placement.classes[callee] == PARTITIONED and callee != node.uid:
                weight = call_weight(node.callees[index])
                calls = append(append(calls, u32(weight)), u32(callee))
                self._incoming[callee] += weight
        self._calls = append(calls, 0)

    def open_partition(self) -> None:
        self._partition += 1

    def visit(self, node: Node, visited: i64) -> tuple[i64, i64]:
        """The weight of the calls from and to the member after the `visited` ones: of all, and of those with them."""
        total, inside = self._incoming[node.uid], self._weight_from_visited(node.uid)
        at = i64(self._first_calls[node.uid])
        while weight := i64(self._calls[at + _WEIGHT]):
            callee = i64(self._calls[at + _CALLEE])
            total += weight
            inside += weight if 0 <= self._placement.index_of(callee) < visited else i64(0)
            self._from_visited[callee] = self._weight_from_visited(callee) + weight
            self._counted_in[callee] = self._partition
            at += _CALL
        return total, inside

    def _weight_from_visited(self, uid: i64) -> i64:
        return self._from_visited[uid] if self._counted_in[uid] == self._partition else i64(0)
