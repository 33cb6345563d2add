"""The inliner's main phase: inline the best small call, rate again the calls that this affects, and repeat.

A key in the queue is only ever lowered. One that has become too good is corrected when its call comes out.
"""

from typing import Final, final

from mypy_extensions import i64

from resolution.callgraph import Edge, Node
from resolution.fetching import CALLERS, CALLS, SUMMARIES, fetch_for_inlining, fetched
from resolution.ipa.calls import is_recursive
from resolution.ipa.inline import function_options, verdicts
from resolution.ipa.inline.growth import call_count, counts_as_program
from resolution.ipa.inline.heuristics import is_wrapper_sized
from resolution.ipa.inline.legality import refuse
from resolution.ipa.inline.queue import CallQueue
from resolution.ipa.inline.recursion import mark_cycles, unroll
from resolution.ipa.inline.summary import NO_SUMMARY
from resolution.ipa.inline.transform import Inliner


@final
class SmallFunctions:
    def __init__(self, inliner: Inliner) -> None:
        self._inliner: Final = inliner
        self._heuristics: Final = inliner.heuristics
        self._legality: Final = inliner.legality
        self._queue: Final = CallQueue(inliner.major >= 14)
        self._least_size: i64 = 0  # that the program has had

    def run(self) -> None:
        inliner, queue = self._inliner, self._queue
        nodes = [node for node in reversed(inliner.table.nodes) if node.summary is not NO_SUMMARY and node.fate is None]
        self._survey([node for node in nodes if node.inlined_to is None and node.options.level])
        inliner.estimator.keeps_estimates = True
        for node in fetched(nodes, CALLS | SUMMARIES):
            if node.options.level and not (inliner.major >= 12 and node.original().semantics & function_options.DEBUG):
                self._enqueue_calls_of(node)
        while not queue.is_empty():
            key: i64 = queue.best_key()
            edge = queue.pop()
            edge.queue_entry = 0
            if edge.inlined or not edge.callee.analyzed:
                continue
            badness = self._heuristics.badness(edge)
            if badness != key and not queue.is_empty() and badness > queue.best_key():
                edge.queue_entry = queue.insert(edge, badness)
            elif self._is_still_wanted(edge) and self._inline(edge):
                self._rate_callers(edge.caller.outermost())
                self._least_size = min(self._least_size, inliner.program_size)
            elif edge.speculative and not self._heuristics.is_useful_guess(edge, False):
                self._drop_guess(edge)
                self._rate_after_dropped_guesses(edge.caller.outermost())
        inliner.estimator.keeps_estimates = False

    def _survey(self, functions: list[Node]) -> None:
        inliner = self._inliner
        inliner.program_size = 0
        for node in fetched(functions, CALLERS | SUMMARIES):
            summary = node.summary
            inliner.program_size += node.size if counts_as_program(node) else i64(0)
            summary.growth = self._heuristics.growth.of_program(node)
            summary.has_one_caller = call_count(node) == 1
        self._least_size = inliner.program_size
        mark_cycles(inliner, functions)

    def _enqueue_calls_of(self, node: Node) -> None:
        speculates = False
        for edge in reversed(node.callees):
            if not edge.inlined and not edge.queue_entry and self._heuristics.is_candidate(edge):
                self._rate(edge)
            speculates = speculates or edge.speculative
        if speculates:
            calls = len(node.callees)
            for edge in node.callees[::-1]:
                is_guess = edge.speculative and not edge.inlined
                if is_guess and not self._heuristics.is_useful_guess(edge, edge.queue_entry != 0):
                    self._drop_guess(edge)
            if len(node.callees) < calls:
                self._rate_after_dropped_guesses(node.outermost())

    def _is_still_wanted(self, edge: Edge) -> bool:
        if not self._legality.is_possible(edge) or not self._legality.fits(edge):
            return False
        limits = edge.caller.options.limits
        most = max(self._least_size, limits.large_unit) * (100 + limits.unit_growth) // 100
        size = self._inliner.program_size + self._inliner.estimator.growth(edge)
        if size > most and not edge.callee.ultimate_alias_target().disregard_limits:
            return refuse(edge, verdicts.UNIT_GROWTH)
        return self._heuristics.is_small(edge)

    def _inline(self, edge: Edge) -> bool:
        outer, callee = edge.caller.outermost(), edge.callee.ultimate_alias_target()
        fetch_for_inlining(outer, callee)
        if is_recursive(edge):
            outer.disregard_limits = outer.disregard_limits and self._inliner.major < 13
            if not unroll(self._inliner, edge):
                return refuse(edge, verdicts.RECURSIVE)
            self._absorb_changes(outer)
            self._rate_calls(outer, outer, None, False)
            return True
        if not self._may_peel(edge, callee) or not self._legality.is_supported(edge):
            return False
        size, time, count = outer.size, outer.summary.time, callee.count
        self._inliner.inline(edge, True)
        self._absorb_changes(edge.callee)
        # A caller that has only grown makes its other calls worse, which can wait. GCC rates them again if it has
        # also become quicker, but then only those to itself can come out better.
        only_grew = size <= outer.size and not is_wrapper_sized(outer, size)
        only_grew = only_grew and (time <= outer.summary.time or not _has_queued_recursion(outer))
        self._rate_calls(edge.callee if only_grew else outer, edge.callee, None, False)
        if callee.count != count:
            callee.summary.known_truths = -1
            self._rate_calls(callee, None, None, False)
        return True

    def _may_peel(self, edge: Edge, callee: Node) -> bool:
        """The call may be inside a copy of its own callee."""
        enclosing = None
        depth: i64 = 0
        node = edge.caller
        while node.host is not None:
            if node.clone_of is callee:
                enclosing = node
                depth += 1
            node = node.host
        if enclosing is None or self._heuristics.wants_recursion(edge, enclosing, True, depth):
            return True
        return refuse(edge, verdicts.RECURSIVE if edge.callee.disregard_limits else verdicts.DEEP_RECURSION)

    def _absorb_changes(self, changed: Node) -> None:
        """Forgets the estimates of the calls in `changed` and to its outermost function, and queues the new calls."""
        inliner = self._inliner
        self._dequeue_removed()
        for name in changed.outermost().summary.names:
            for edge in name.callers:
                edge.estimated = False
        _forget_estimates(changed)
        while inliner.new_calls:
            edge = inliner.new_calls.pop()
            if not edge.inlined and edge.inline_failed != verdicts.UNREACHABLE and self._heuristics.is_candidate(edge):
                self._rate(edge)

    def _drop_guess(self, edge: Edge) -> None:
        self._inliner.editor.drop_guess(edge)
        self._dequeue_removed()

    def _dequeue_removed(self) -> None:
        removed = self._inliner.editor.removed
        for edge in removed:
            self._dequeue(edge)
        removed.clear()

    def _rate_after_dropped_guesses(self, outer: Node) -> None:
        self._inliner.estimator.update(outer)
        self._absorb_changes(outer)
        self._rate_callers(outer)
        self._rate_calls(outer, None, outer if outer.summary.inlinable else None, False)

    def _rate(self, edge: Edge) -> None:
        badness = self._heuristics.badness(edge)
        if edge.queue_entry:
            self._queue.lower(edge.queue_entry, badness)
        else:
            edge.queue_entry = self._queue.insert(edge, badness)

    def _dequeue(self, edge: Edge) -> None:
        if edge.queue_entry:
            self._queue.remove(edge.queue_entry)
            edge.queue_entry = 0

    def _reconsider(self, edge: Edge) -> None:
        if self._heuristics.is_candidate(edge):
            self._rate(edge)
        else:
            self._dequeue(edge)

    def _rate_callers(self, node: Node) -> None:
        if node.summary.inlinable:
            for name in reversed(node.summary.names):
                for edge in reversed(name.callers):
                    self._reconsider(edge)

    def _rate_calls(self, node: Node, fresh: Node | None, but_to: Node | None, is_fresh: bool) -> None:
        """Calls inside the `fresh` copy are judged anew. The others are rated again only if they are queued."""
        is_fresh = is_fresh or node is fresh
        for edge in reversed(node.callees):
            if edge.inlined:
                self._rate_calls(edge.callee, fresh, but_to, is_fresh)
            elif is_fresh:
                self._reconsider(edge)
            elif edge.queue_entry and edge.callee.analyzed and edge.callee.ultimate_alias_target() is not but_to:
                self._rate(edge)


def _has_queued_recursion(node: Node) -> bool:
    for name in node.summary.names:
        for edge in name.callers:
            if edge.queue_entry and edge.caller.outermost() is node:
                return True
    return False


def _forget_estimates(node: Node) -> None:
    for edge in node.callees:
        if edge.inlined:
            _forget_estimates(edge.callee)
        else:
            edge.estimated = False
