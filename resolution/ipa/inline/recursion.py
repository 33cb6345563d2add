"""Recursion: finding the cycles of the callgraph, and unrolling a function that calls itself."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from resolution.callgraph import Edge, Node
from resolution.ipa import uses
from resolution.ipa.inline.legality import nesting_of
from resolution.ipa.inline.queue import CallQueue
from resolution.ipa.inline.summary import NO_SUMMARY
from resolution.ipa.inline.transform import Inliner

_DONE: Final = 1 << 62


def mark_cycles(inliner: Inliner, functions: list[Node]) -> None:
    """Numbers the strongly connected components of more than one function, by Tarjan's algorithm."""
    table = inliner.table
    lowest = vec[i64]([0] * len(table.every_node))  # the least place on the stack that a node can reach
    places, calls_left = lowest[:], lowest[:]
    stack: list[Node] = []
    for start in functions:
        path = [] if lowest[start.uid] else [start]
        while path:
            node = path[-1]
            uid, first = node.uid, uses.first_use(table, node)
            if not lowest[uid]:
                stack.append(node)
                lowest[uid] = places[uid] = len(stack)
                calls_left[uid] = len(node.callees)
            while calls_left[uid]:
                name = table.every_node[uses.uid_of(i64(table.uses[first + calls_left[uid] - 1]))]
                callee = name.ultimate_alias_target()
                if callee.definition and inliner.legality.binds_to_body(name):
                    if not lowest[callee.uid]:
                        path.append(callee)
                        break
                    lowest[uid] = min(lowest[uid], lowest[callee.uid])
                calls_left[uid] -= 1
            if not calls_left[uid]:
                path.pop()
                if lowest[uid] == places[uid]:
                    _close_component(stack, places[uid], lowest)


def _close_component(stack: list[Node], place: i64, lowest: vec[i64]) -> None:
    cycle = stack[place - 1].uid + 1 if len(stack) > place else i64(0)
    while len(stack) >= place:
        member = stack.pop()
        lowest[member.uid] = _DONE
        if cycle and member.outermost().summary is not NO_SUMMARY:
            member.outermost().summary.cycle = cycle


def unroll(inliner: Inliner, first: Edge) -> bool:
    """Inlines a function into itself, the most frequent calls first. Returns whether it inlined any."""
    node = first.caller.outermost()
    legality, estimator = inliner.legality, inliner.estimator
    limits = node.options.limits
    limit = limits.insns_recursive if node.declared_inline else limits.insns_recursive_auto
    if estimator.size_after(node, first) >= limit:
        return False
    queue = CallQueue(inliner.major >= 14)
    _enqueue_recursive_calls(inliner, queue, node, node)
    pattern: Node | None = None  # the function as it was, so that each step adds one level and not as many as it has
    while not queue.is_empty():
        edge = queue.pop()
        if not legality.is_possible(edge) or not legality.fits(edge):
            continue
        if inliner.major >= 13 and not legality.has_room(edge):
            continue
        callee = edge.callee
        if pattern is not None:
            _aim(edge, pattern)
        too_large = estimator.size_after(node, edge) > limit
        depth = 1 + nesting_of(edge.caller)
        if (
            too_large
            or not inliner.heuristics.wants_recursion(edge, node, False, depth)
            or not legality.is_supported(edge)
        ):
            _aim(edge, callee)
            if too_large:
                break
            continue
        if pattern is None:
            pattern = _pattern_of(inliner, node)
            _aim(edge, pattern)
        inliner.inline(edge, True, True)
        _enqueue_recursive_calls(inliner, queue, node, edge.callee)
    if pattern is not None:
        inliner.editor.remove_copy(pattern)
    return pattern is not None


def _aim(edge: Edge, callee: Node) -> None:
    edge.redirect(callee)
    edge.estimated = False


def _pattern_of(inliner: Inliner, node: Node) -> Node:
    pattern = inliner.copier.duplicate(node, node.count, node.count_quality, None, False)
    pattern.summary = node.summary.copy()
    pattern.semantics, pattern.personality = node.semantics, node.personality
    inliner.estimator.update(pattern)
    return pattern


def _enqueue_recursive_calls(inliner: Inliner, queue: CallQueue, node: Node, within: Node) -> None:
    for edge in reversed(within.callees):
        if edge.callee.ultimate_alias_target() is node and inliner.legality.binds_to_body(edge.callee):
            queue.insert(edge, -inliner.estimator.frequencies.of_call(edge))
    for edge in reversed(within.callees):
        if edge.inlined:
            _enqueue_recursive_calls(inliner, queue, node, edge.callee)
