"""Sizes and times: of a function as it stands, and of the copy that inlining one call to it would make."""

from typing import Final, final

from mypy_extensions import i64

from resolution.callgraph import Edge, Node, SymbolTable
from resolution.ipa import counts
from resolution.ipa.binding import is_available
from resolution.ipa.calls import INDIRECTION_SIZE, INDIRECTION_TIME, calls_within, indirect_part, is_recursive
from resolution.ipa.frequencies import Frequencies
from resolution.ipa.inline import sreal
from resolution.ipa.inline.conditions import chance_to_vary, change_chance, possible_truths, seldom_changing
from resolution.ipa.inline.known_targets import TargetFinder
from resolution.ipa.inline.predicates import ANYTHING, FALSE, TRUE
from resolution.ipa.inline.summary import (
    CERTAIN,
    NO_ARGUMENTS,
    NO_SUMMARY,
    ROW,
    RUNS,
    SIZE,
    SIZE_SCALE,
    TIME,
    VARIES,
    Argument,
    SizeTable,
    Summary,
)
from resolution.ipa.options import WpaOptions

# Hints: what makes a call better or worse to inline than its numbers say.
RESOLVES_CALL: Final = 1  # an indirect call would become one that can be inlined
SIMPLIFIES_LOOP: Final = 2
SAME_CYCLE: Final = 4
IN_CYCLE: Final = 8
DECLARED_INLINE: Final = 16
CROSS_MODULE: Final = 32
KNOWN_HOT: Final = 64
ASKS_IF_CONSTANT: Final = 128

_NOTHING: Final = -1


def _whole(size: i64) -> i64:
    return (size + SIZE_SCALE // 2) // SIZE_SCALE


def in_proportion(time: i64, chance: i64) -> i64:
    return time if chance == CERTAIN else sreal.divide(sreal.times(time, chance), sreal.of(CERTAIN))


@final
class Estimator:
    def __init__(self, table: SymbolTable, options: WpaOptions) -> None:
        self.frequencies: Final = Frequencies(table, options)
        self.finder: Final = TargetFinder(table, options)
        self.store: Final = table.predicates
        self._options: Final = options
        self._major: Final[i64] = options.gcc_major
        # While set, each edge keeps its estimate until `Edge.estimated` is cleared. GCC's decisions depend on which
        # estimates it has at hand, even stale ones, so we keep and drop them when it does.
        self.keeps_estimates = False
        # The sums being made.
        self._size: i64 = 0
        self._min_size: i64 = 0
        self._time: i64 = 0
        self._plain_time: i64 = 0
        self._hints: i64 = 0

    def growth(self, edge: Edge) -> i64:
        """Of the caller."""
        if self.keeps_estimates:
            self.estimate(edge)
            return edge.inlined_size - edge.size
        self._measure(edge, edge.callee.ultimate_alias_target(), False)
        return self._size - edge.size

    def size_after(self, outer: Node, edge: Edge) -> i64:
        return outer.size if edge.predicate == FALSE else outer.size + self.growth(edge)

    def estimate(self, edge: Edge) -> None:
        if edge.estimated:
            return
        callee = edge.callee.ultimate_alias_target()
        self._measure(edge, callee, True)
        edge.inlined_size, edge.inlined_time, edge.outlined_time = self._size, self._time, self._plain_time
        edge.hints = self._hints | self._standing_hints(edge, callee)
        edge.estimated = self.keeps_estimates

    def _standing_hints(self, edge: Edge, callee: Node) -> i64:
        """Those that do not depend on the arguments."""
        caller, summary = edge.caller, callee.summary
        outer = caller.outermost()
        hints: i64 = 0
        if summary.cycle:
            hints |= IN_CYCLE
            if summary.cycle == outer.summary.cycle and not is_recursive(edge):
                hints |= SAME_CYCLE
        if callee.declared_inline:
            hints |= DECLARED_INLINE | (ASKS_IF_CONSTANT if len(summary.asks_if_constant) else 0)
        if caller.unit != edge.callee.unit and not (edge.callee.in_many_units or edge.callee.comdat):
            hints |= CROSS_MODULE
        runs = counts.interprocedural(edge.count, edge.count_quality)
        if runs > 0 and 2 * runs > counts.interprocedural(outer.count, outer.count_quality) >= 0:
            hints |= KNOWN_HOT if self.frequencies.is_hot(edge) else 0
        if self._major >= 13 and "hot" in edge.callee.attributes and "hot" in caller.attributes:
            hints |= KNOWN_HOT
        return hints

    def _measure(self, edge: Edge, callee: Node, in_full: bool) -> None:
        """Unless `in_full`, only the size is right."""
        summary = callee.summary
        truths, outlined = possible_truths(summary, edge)
        seldom = seldom_changing(summary, edge, truths) if in_full else i64(0)
        resolves = (
            summary.calls_through_parameter and (in_full or self._major >= 16) and _may_resolve_calls(summary, edge)
        )
        key = i64(_NOTHING) if seldom or resolves else truths << 30 | outlined >> 2
        self._hints = 0
        if key != _NOTHING and key == summary.known_truths:
            self._size, self._time, self._plain_time = summary.known_size, summary.known_time, summary.known_plain_time
        else:
            self._size = self._time = 0
            self._add_calls(callee, truths, edge.arguments if resolves else NO_ARGUMENTS)
            self._add_body(summary, edge, truths, outlined, seldom)
            if key != _NOTHING:
                summary.known_truths, summary.known_size = key, self._size
                summary.known_time, summary.known_plain_time = self._time, self._plain_time
        for predicate in summary.loops:
            if not self.store.may_hold(predicate, truths):
                self._hints |= SIMPLIFIES_LOOP

    def _add_body(self, summary: Summary, edge: Edge, truths: i64, outlined: i64, seldom: i64) -> None:
        store, cells = self.store, summary.body.cells
        size, time, plain_time = self._size, self._time, self._time
        for row in range(i64(0), len(cells), ROW):
            if store.may_hold(cells[row + RUNS], outlined):
                plain_time = sreal.add(plain_time, cells[row + TIME])
                varies = cells[row + VARIES]
                if store.may_hold(varies, truths):
                    size += cells[row + SIZE]
                    chance = chance_to_vary(store, varies, summary, edge, truths, seldom) if seldom else i64(CERTAIN)
                    time = sreal.add(time, in_proportion(cells[row + TIME], chance))
        self._size, self._time, self._plain_time = _whole(size), min(time, plain_time), plain_time

    def _add_calls(self, node: Node, truths: i64, arguments: list[Argument]) -> None:
        """Times round differently when summed by table and call by call, so we choose between them as GCC does."""
        if not node.callees and not node.indirect_calls:
            return
        lone = len(node.callees) == 1 and not node.callees[0].inlined
        if arguments or (lone and (len(node.indirect_calls) == 0) == (self._major >= 16)):
            for edge in calls_within(node):
                if self.store.may_hold(edge.predicate, truths):
                    self._add_call(edge, arguments)
            return
        table = node.summary.calls
        if table is None:
            table = node.summary.calls = SizeTable()
            table.add_row(0, 0, TRUE, TRUE)
            for edge in calls_within(node):
                self.account_call(table, edge, 1)
        cells = table.cells
        self._min_size += cells[SIZE]
        for row in range(i64(0), len(cells), ROW):
            if self.store.may_hold(cells[row + RUNS], truths):
                self._size += cells[row + SIZE]
                self._time = sreal.add(self._time, cells[row + TIME])

    def account_call(self, table: SizeTable, edge: Edge, sign: i64) -> None:
        if edge.predicate != FALSE:
            time = sreal.times(self.frequencies.of_call(edge), edge.time)
            table.account(sign * edge.size * SIZE_SCALE, sign * time, edge.predicate, edge.predicate)

    def _add_call(self, edge: Edge, arguments: list[Argument]) -> None:
        size, time = edge.size, edge.time
        target = self._resolved(edge, arguments) if arguments else None
        if target is not None:
            size, time = (0, 0) if edge.is_direct else (size - INDIRECTION_SIZE, time - INDIRECTION_TIME)
            inlinable = is_available(target, self._options) and target.function_symbol().summary.inlinable
            self._hints |= RESOLVES_CALL if inlinable and self.frequencies.is_hot(edge) else 0
        self._size += size * SIZE_SCALE
        self._min_size += size * SIZE_SCALE if edge.predicate == TRUE else i64(0)
        self._time = sreal.add(self._time, sreal.times(self.frequencies.of_call(edge), time))

    def _resolved(self, edge: Edge, arguments: list[Argument]) -> Node | None:
        modern = self._major >= 16
        indirect = (indirect_part(edge) if modern and edge.speculative else None) if edge.is_direct else edge
        if indirect is None or not 0 <= indirect.target.parameter < len(arguments):
            return None
        if not edge.caller.options.indirect_inlining or not (modern or self.frequencies.is_hot(edge)):
            return None
        return self.finder.certain(indirect, arguments[indirect.target.parameter])

    def update(self, node: Node, calls_changed: bool = True) -> None:
        """Sums up a function again, after a change to it."""
        summary = node.summary
        if summary is NO_SUMMARY:
            return
        summary.known_truths = _NOTHING
        if calls_changed:
            summary.calls = None
        cells = summary.body.cells
        self._size = self._time = 0
        self._min_size = cells[SIZE]
        for row in range(i64(0), len(cells), ROW):
            self._size += cells[row + SIZE]
            self._time = sreal.add(self._time, cells[row + TIME])
        self._add_calls(node, ANYTHING, NO_ARGUMENTS)
        node.size, summary.min_size, summary.time = _whole(self._size), _whole(self._min_size), self._time


def _may_resolve_calls(callee: Summary, edge: Edge) -> bool:
    for index in range(min(len(edge.arguments), len(callee.parameters))):
        if callee.parameters[index].is_called:
            argument = edge.arguments[index]
            if argument.value is not None or argument.parts or argument.context is not None:
                return True
            if change_chance(edge, index) == 0:
                return True
    return False
