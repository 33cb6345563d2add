"""How often calls and functions run: which calls are hot, and which functions run once, at start-up or never."""

from heapq import heappop, heappush
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, u8

from resolution.callgraph import EXECUTED_ONCE, HOT, NORMAL_FREQUENCY, UNLIKELY_EXECUTED, Edge, Node, SymbolTable
from resolution.fetching import FIRST_CALLER, Lookahead, fetched
from resolution.ipa import counts
from resolution.ipa.inline import sreal
from resolution.ipa.options import WpaOptions

_NO_PLACE: Final = -1


@final
class Frequencies:
    def __init__(self, table: SymbolTable, options: WpaOptions) -> None:
        self._table: Final = table
        self._major: Final[i64] = options.gcc_major
        self._hot_fraction: Final[i64] = options.hot_fraction

    def of_call(self, edge: Edge) -> i64:
        """As a software float: how often it runs for each run of the outermost function."""
        outer = edge.caller.outermost()
        count, entry = edge.count, outer.count
        if counts.is_zero(count, edge.count_quality):
            if self._major >= 13:
                return sreal.ONE if counts.is_zero(entry, outer.count_quality) else 0
            return sreal.ONE if entry < 0 else 0
        if count < 0 or entry < 0 or count == entry:
            return sreal.ONE
        if entry == 0:
            return sreal.make(count, 2)  # more often than the function, but nobody knows by how much
        if entry == counts.GUESSED_ENTRY_COUNT:  # as it is without loops
            return sreal.make(count, -counts.GUESSED_ENTRY_BITS)
        return sreal.divide(sreal.of(count), sreal.of(entry))

    def is_hot(self, edge: Edge, weight: i64 = sreal.ONE) -> bool:
        """From GCC 16 on, the count is multiplied by a weight: the time that is at stake."""
        caller = edge.caller
        if caller.options.for_size:
            return False
        count = edge.count
        weighs = self._major >= 16
        if weighs and count > 0 and weight != sreal.ONE:
            count = sreal.nearest(sreal.multiply(max(weight, 0), sreal.of(count)))
        measured = counts.interprocedural(count, edge.count_quality)
        if measured >= 0:
            hot = measured > max(self._table.profile_runs, 1) and measured >= self._table.hot_threshold
            if not hot or (weighs and edge.count_quality >= counts.ADJUSTED):
                return hot
        if caller.frequency == UNLIKELY_EXECUTED or (edge.is_direct and edge.callee.frequency <= EXECUTED_ONCE):
            return False
        if caller.frequency == HOT or count < 0:
            return True
        entry = caller.outermost().count
        if entry < 0:
            return weighs
        if caller.frequency == EXECUTED_ONCE:
            return count * 2 >= entry * 3
        return entry == 0 or (self._hot_fraction > 0 and count > (entry - 1) // self._hot_fraction)

    def propagate(self, node: Node) -> bool:
        """Takes over what all callers of a local function have in common. Returns whether anything changed."""
        if not node.local or node.alias or (node.virtual and node.options.devirtualize):
            return False
        most, at_startup, at_exit = self._common_to_callers(node, node)
        if node.may_have_aliases:
            for name in node.with_aliases()[1:]:
                frequency, startup, finish = self._common_to_callers(name, node)
                most, at_startup, at_exit = max(most, frequency), at_startup and startup, at_exit and finish
        changed = at_startup != at_exit and not (
            node.only_called_at_startup if at_startup else node.only_called_at_exit
        )
        if changed:
            node.only_called_at_startup = node.only_called_at_startup or at_startup
            node.only_called_at_exit = node.only_called_at_exit or at_exit
        before = node.frequency
        measured = counts.interprocedural(node.count, node.count_quality)
        if measured >= 0:
            never = measured == 0 and node.count_quality in (counts.PRECISE, counts.GUESSED_GLOBAL0)
            if (not never and measured >= self._table.hot_threshold) or self._has_hot_call(node):
                node.frequency = HOT
            elif before == HOT:
                node.frequency = NORMAL_FREQUENCY
        if node.frequency != HOT:
            node.frequency = min(node.frequency, most)
        return changed or node.frequency != before

    def _common_to_callers(self, name: Node, node: Node) -> tuple[i64, bool, bool]:
        """The highest frequency that they pass on, and whether all run only at start-up, and only at exit."""
        most: i64 = UNLIKELY_EXECUTED
        at_startup = at_exit = True
        for edge in name.callers:
            caller = edge.caller
            if caller is not node:
                at_startup = at_startup and caller.only_called_at_startup and caller.name != "main"
                at_exit = at_exit and caller.only_called_at_exit
            most = max(most, self._passed_on(edge))
            if most == NORMAL_FREQUENCY and not at_startup and not at_exit:
                break
        return most, at_startup, at_exit

    def _passed_on(self, edge: Edge) -> i64:
        """The frequency that this one call gives its callee."""
        caller, callee = edge.caller, edge.callee
        if counts.interprocedural(edge.count, edge.count_quality) != 0 and caller.frequency != UNLIKELY_EXECUTED:
            return EXECUTED_ONCE if caller.frequency == EXECUTED_ONCE and not edge.loop_depth else NORMAL_FREQUENCY
        if self._table.profile_runs and counts.interprocedural(callee.count, callee.count_quality) != 0:
            return EXECUTED_ONCE if max(caller.frequency, caller.outermost().frequency) else UNLIKELY_EXECUTED
        return UNLIKELY_EXECUTED

    def _has_hot_call(self, node: Node) -> bool:
        for edge in node.callees:
            if self.is_hot(edge) or (edge.inlined and self._has_hot_call(edge.callee)):
                return True
        return any(self.is_hot(edge) for edge in node.indirect_calls)

    def propagate_once(self) -> None:
        unsettled = [
            node
            for node in reversed(self._table.nodes)
            if node.local and node.definition and not self._is_settled(node)
        ]
        for node in fetched(unsettled, FIRST_CALLER):
            self.propagate(node)

    def _is_settled(self, node: Node) -> bool:
        """An inline copy learnt from its callers when it was made, and an ordinary function has no more to tell it."""
        outer = node.inlined_to
        if outer is None or self._table.profile_runs:
            return False
        return (
            outer.frequency == NORMAL_FREQUENCY and not outer.only_called_at_startup and not outer.only_called_at_exit
        )

    def propagate_fully(self) -> None:
        """GCC's `profile` pass. A change is followed to direct callees only, not through aliases."""
        order = [node for node in reversed(callers_first(self._table)) if node.local and node.options.ipa_profile]
        places = vec[i64]([_NO_PLACE] * len(self._table.every_node))
        for index, node in enumerate(order):
            places[node.uid] = index
        # GCC sweeps the order until nothing changes, and a long chain takes a sweep for each link. We make the same
        # visits without the sweeping: a turn is a sweep's number times the length of the order, plus a place in it.
        turns = list(range(len(order)))
        waiting = vec[u8]([1] * len(order))
        ahead = Lookahead(order, FIRST_CALLER)
        while turns:
            turn: i64 = heappop(turns)
            place = turn % len(order)
            ahead.reach(place)
            if self.propagate(order[place]):
                for edge in order[place].callees:
                    other = places[edge.callee.uid]
                    if other != _NO_PLACE and not waiting[other]:
                        waiting[other] = 1
                        heappush(turns, turn + (other - place) % len(order))
            waiting[place] = 0


def callers_first(table: SymbolTable) -> list[Node]:
    """The functions, each after its callers unless a cycle prevents it: GCC's `ipa_reverse_postorder`."""
    functions = [node for node in reversed(table.nodes) if node.is_function]
    entries = [node for node in functions if not (node.local or node.address_taken or node.alias or node.thunk)]
    users, last_users = _users(table, functions)
    order: list[Node] = []
    seen = vec[u8]([0] * len(table.every_node))
    path = vec[i64]([0] * len(table.every_node))
    for start in entries + functions:
        depth: i64 = 0 if seen[start.uid] else 1
        seen[start.uid], path[0] = 1, start.uid
        while depth:
            uid = path[depth - 1]
            user = users[last_users[uid]]
            last_users[uid] -= 1
            if user == _NO_PLACE:
                order.append(table.every_node[uid])
                depth -= 1
            elif not seen[user]:
                seen[user], path[depth] = 1, user
                depth += 1
    return order


def _users(table: SymbolTable, functions: list[Node]) -> tuple[vec[i64], vec[i64]]:
    """The uids of each one's aliases and callers, after a mark; and by uid, where the last of them is."""
    users, last_users = vec[i64]([_NO_PLACE]), vec[i64]([0] * len(table.every_node))
    for node in fetched(functions, FIRST_CALLER):
        users = append(users, _NO_PLACE)
        for alias in node.aliases():
            users = append(users, alias.uid)
        for edge in node.callers:
            if not edge.dropped:
                users = append(users, edge.caller.uid)
        last_users[node.uid] = len(users) - 1
    return users, last_users
