"""Brings parts of the graph into the processor's cache just before a pass needs them.

The graph is much larger than the cache, and a pass that branches on what it reads waits for each object in turn.
These loops read about one field per cache line and decide nothing by them, so their waits overlap. They change no
result: without them a link is only slower.
"""

from collections.abc import Iterator
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from resolution.callgraph import Edge, Node

# What to fetch with each node: one of the first three, and perhaps the last.
CALLS: Final = 1
CALLERS: Final = 2
FIRST_CALLER: Final = 4
SUMMARIES: Final = 8  # its own, and its callees'

_BATCH: Final = 32
_MOST_EDGES: Final = 64  # of one list; more would push out what has just been fetched
_SINK: Final = vec[i64]([0])  # the C compiler drops a read whose value goes nowhere


@final
class Lookahead:
    """For a pass that goes forwards through a list of nodes, though it may skip some or return to them."""

    def __init__(self, nodes: list[Node], parts: i64) -> None:
        self._nodes: Final = nodes
        self._parts: Final[i64] = parts
        self._fetched: i64 = 0

    def reach(self, index: i64) -> None:
        if self._fetched <= index < len(self._nodes):
            self._fetched = min(index + _BATCH, i64(len(self._nodes)))
            _fetch_batch(self._nodes, index, self._fetched, self._parts)


def fetched(nodes: list[Node], parts: i64) -> Iterator[Node]:
    """The nodes in their order."""
    ahead = Lookahead(nodes, parts)
    for index in range(i64(len(nodes))):
        ahead.reach(index)
        yield nodes[index]


def _fetch_batch(nodes: list[Node], start: i64, end: i64, parts: i64) -> None:
    """First the lists, and then what is in them."""
    seen: i64 = 0
    for at in range(start, end):
        node = nodes[at]
        seen ^= _function(node) ^ _tables(node) if parts & SUMMARIES else node.uses_at ^ node.count
        seen ^= len(node.callees if parts & CALLS else node.callers)
    for at in range(start, end):
        node = nodes[at]
        if parts & CALLS:
            for index in range(min(i64(len(node.callees)), _MOST_EDGES)):
                edge = node.callees[index]
                seen ^= _call(edge) ^ (_function(edge.callee) if parts & SUMMARIES else edge.callee.uses_at)
        elif parts & CALLERS:
            seen ^= _callers(node)
        elif node.callers:
            seen ^= node.callers[0].count ^ _node(node.callers[0].caller)
    _SINK[0] = seen


def fetch_for_inlining(outer: Node, callee: Node) -> None:
    seen = len(callee.callees) ^ len(callee.callers) ^ len(callee.references) ^ len(callee.referring)
    seen ^= len(outer.callers) ^ _tables(callee) ^ _tables(outer)
    _SINK[0] = seen ^ _parameters(callee) ^ _parameters(outer) ^ _callers(outer) ^ _body(callee)


def _call(edge: Edge) -> i64:
    return edge.inline_failed ^ edge.loop_depth ^ edge.hints ^ edge.speculative_id


def _node(node: Node) -> i64:
    return node.uid ^ node.uses_at ^ len(node.indirect_calls) ^ node.count ^ node.semantics


def _function(node: Node) -> i64:
    return _node(node) ^ node.summary.growth ^ node.summary.condition_bits ^ node.summary.known_plain_time


def _tables(node: Node) -> i64:
    summary = node.summary
    seen: i64 = len(summary.parameters) ^ len(summary.conditions)
    seen ^= summary.names[0].uid if summary.names else i64(0)
    seen ^= summary.body.cells[0] if summary.body.cells else i64(0)
    return seen ^ (i64(0) if summary.calls is None else summary.calls.cells[0])


def _parameters(node: Node) -> i64:
    seen: i64 = 0
    for parameter in node.summary.parameters:
        seen ^= parameter.uses
    return seen


def _callers(node: Node) -> i64:
    seen: i64 = 0
    for index in range(min(i64(len(node.callers)), _MOST_EDGES)):
        edge = node.callers[index]
        seen ^= _call(edge) ^ len(edge.arguments) ^ _node(edge.caller)
    return seen


def _body(node: Node) -> i64:
    """With the copies that are inlined into it."""
    seen: i64 = 0
    for edge in node.callees:
        seen ^= _call(edge) ^ len(edge.arguments) ^ _function(edge.callee)
        seen ^= len(edge.callee.callers) ^ len(edge.callee.callees)
    for reference in node.references:
        seen ^= reference.statement ^ reference.referred.uid
    for edge in node.callees:
        if edge.inlined:
            seen ^= _body(edge.callee)
        elif edge.arguments:
            seen ^= edge.arguments[0].kind
    return seen
