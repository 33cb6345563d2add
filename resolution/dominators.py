"""Dominators and post-dominators of any graph, by the Semi-NCA algorithm. Nothing here recurses.

A dominates B if every path from a root to B goes through A.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Final, Generic, TypeVar

T = TypeVar("T", bound=Hashable)

_TOP: Final = 0  # the number of an imagined node that leads to every root


class DominatorTree(Generic[T]):
    """Holds the nodes that can be reached. With several roots it is a forest: what they share has no parent."""

    def __init__(self, parents: dict[T, T | None]) -> None:
        self._parents = parents
        self.roots: list[T] = []
        self._children: dict[T, list[T]] = {}
        for node, parent in parents.items():
            (self.roots if parent is None else self._children.setdefault(parent, [])).append(node)

    def __contains__(self, node: object) -> bool:
        return node in self._parents

    def __len__(self) -> int:
        return len(self._parents)

    def nodes(self) -> list[T]:
        """In reverse postorder of the graph, so each comes after its dominators."""
        return list(self._parents)

    def parent(self, node: T) -> T | None:
        """The immediate dominator."""
        return self._parents[node]

    def children(self, node: T) -> list[T]:
        return self._children.get(node, [])

    def dominates(self, dominator: T, node: T) -> bool:
        """A node dominates itself."""
        above: T | None = node if node in self._parents else None
        while above is not None and above != dominator:
            above = self._parents[above]
        return above is not None

    def outline(self, top: T | None = None) -> list[tuple[int, T]]:
        """The nodes of the tree, or of one subtree, in preorder, each with its depth."""
        found: list[tuple[int, T]] = []
        pending = [(0, node) for node in (self.roots[::-1] if top is None else [top])]
        while pending:
            depth, node = pending.pop()
            found.append((depth, node))
            pending += [(depth + 1, child) for child in reversed(self.children(node))]
        return found

    def __repr__(self) -> str:
        return f"<dominator tree of {len(self._parents)} nodes>"


def dominators(roots: Iterable[T], successors: Callable[[T], Iterable[T]]) -> DominatorTree[T]:
    # Nodes are numbered from 1 in the order in which a depth-first search meets them.
    numbers: dict[T, int] = {}
    found_from = [_TOP]
    predecessors: list[list[int]] = [[]]
    postorder: list[int] = []
    path: list[tuple[int, Iterator[T]]] = [(_TOP, iter(roots))]
    while path:
        source, remaining = path[-1]
        for node in remaining:
            number = numbers.setdefault(node, len(found_from))
            if number < len(found_from):
                predecessors[number].append(source)
                continue
            found_from.append(source)
            predecessors.append([source])
            path.append((number, iter(successors(node))))
            break
        else:
            postorder.append(source)
            path.pop()
    postorder.pop()  # the top

    above = _immediate_dominators(found_from, predecessors)
    nodes = list(numbers)
    return DominatorTree({nodes[n - 1]: None if above[n] == _TOP else nodes[above[n] - 1] for n in postorder[::-1]})


def _immediate_dominators(found_from: list[int], predecessors: list[list[int]]) -> list[int]:
    count = len(found_from)
    semi = list(range(count))
    lowest = list(range(count))  # the least semidominator on the path from a node up to its `ancestor`
    ancestor = found_from.copy()
    for node in range(count - 1, _TOP, -1):
        for source in predecessors[node]:
            if source > node:
                _compress(source, node, ancestor, lowest)
            semi[node] = min(semi[node], lowest[source])
        lowest[node] = semi[node]

    above = found_from.copy()
    for node in range(1, count):
        while above[node] > semi[node]:
            above[node] = above[above[node]]
    return above


def _compress(node: int, limit: int, ancestor: list[int], lowest: list[int]) -> None:
    """Shortens the path from a node through those above `limit`, which are the ones already done."""
    path: list[int] = []
    while ancestor[node] > limit:
        path.append(node)
        node = ancestor[node]
    for below in reversed(path):
        lowest[below] = min(lowest[below], lowest[node])
        ancestor[below] = ancestor[node]
        node = below


def post_dominators(nodes: Iterable[T], successors: Callable[[T], Iterable[T]], exit: T) -> DominatorTree[T]:
    """As in GCC, code that never gets to the exit is taken to leave from its dead ends, so every node is in the tree.

    A dead end is a node without successors, or in an endless loop the node that closes it.
    """
    targets = {node: list(successors(node)) for node in nodes}
    sources: dict[T, list[T]] = {node: [] for node in targets}
    for node, following in targets.items():
        for target in following:
            sources[target].append(node)

    leaves: set[T] = set()
    for start in [exit, *[node for node in targets if not targets[node]], *targets]:
        if start in leaves:
            continue
        end = start if start == exit else _dead_end(start, targets)
        if end != exit:
            sources[exit].append(end)
        leaves.add(end)
        pending = [end]
        while pending:
            for source in sources[pending.pop()]:
                if source not in leaves:
                    leaves.add(source)
                    pending.append(source)
    return dominators([exit], sources.__getitem__)


def _dead_end(node: T, targets: dict[T, list[T]]) -> T:
    seen = {node}
    while targets[node] and targets[node][0] not in seen:
        node = targets[node][0]
        seen.add(node)
    return node
