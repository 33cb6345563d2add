"""The queue of calls to inline, best first.

It is a Fibonacci heap because GCC's is. Many calls are equally good, and up to GCC 13 the one that comes out first
depends on the heap's shape. Later releases prefer the older call.
"""

from typing import Final, final

from librt.vecs import extend, vec
from mypy_extensions import i64, u8, u32

from resolution.callgraph import Edge
from resolution.ipa.inline.sreal import LARGEST

_MAX_DEGREE: Final = 64


@final
class CallQueue:
    """Entries are numbered from 1, and 0 is none. Each field has its own array, so that it stays in the cache."""

    def __init__(self, older_first: bool) -> None:
        self._older_first: Final = older_first
        self._edges: Final[list[Edge]] = []
        self._keys: vec[i64] = vec[i64]([0])
        self._ties: vec[i64] = vec[i64]([0])
        self._parents: vec[u32] = vec[u32]([0])
        self._youngest: vec[u32] = vec[u32]([0])  # of its children
        self._elders: vec[u32] = vec[u32]([0])  # the next sibling; of an entry that is free, the next such
        self._degrees: vec[u8] = vec[u8]([0])
        self._marks: vec[u8] = vec[u8]([0])
        self._roots: vec[u32] = vec[u32]([0])  # in the order in which they became roots
        self._root_count: i64 = 0
        self._by_degree: Final = vec[i64]([0] * _MAX_DEGREE)
        self._free: i64 = 0
        self._best: i64 = 0

    def is_empty(self) -> bool:
        return self._best == 0

    def best_key(self) -> i64:
        return self._keys[self._best]

    def insert(self, edge: Edge, key: i64) -> i64:
        """Returns the entry, by which the key can be lowered or the call taken out."""
        entry = self._free
        if entry:
            self._free = i64(self._elders[entry])
            self._edges[entry - 1] = edge
        else:
            self._edges.append(edge)
            entry = len(self._edges)
            if entry == len(self._keys):
                self._grow()
        self._keys[entry] = key
        if self._older_first:
            self._ties[entry] = edge.uid
        self._parents[entry] = self._youngest[entry] = 0
        self._degrees[entry] = self._marks[entry] = 0
        self._add_root(entry)
        if not self._best or self._lead(entry, self._best) < 0:
            self._best = entry
        return entry

    def _grow(self) -> None:
        """What the new half holds does not matter."""
        self._keys, self._ties = extend(self._keys, self._keys[:]), extend(self._ties, self._ties[:])
        self._parents = extend(self._parents, self._parents[:])
        self._youngest = extend(self._youngest, self._youngest[:])
        self._elders = extend(self._elders, self._elders[:])
        self._degrees, self._marks = extend(self._degrees, self._degrees[:]), extend(self._marks, self._marks[:])
        self._roots = extend(self._roots, self._roots[:])

    def lower(self, entry: i64, key: i64) -> None:
        """A key that is no lower is ignored."""
        if key >= self._keys[entry]:
            return
        self._keys[entry] = key
        parent = i64(self._parents[entry])
        if parent and self._lead(parent, entry) >= 0:
            self._cut(entry)
            while (grandparent := i64(self._parents[parent])) and self._marks[parent]:
                self._cut(parent)
                parent = grandparent
            if grandparent:
                self._marks[parent] = 1
        if self._lead(self._best, entry) >= 0:
            self._best = entry

    def remove(self, entry: i64) -> None:
        self.lower(entry, -LARGEST - 1)
        self.pop()

    def pop(self) -> Edge:
        best = self._best
        edge = self._edges[best - 1]
        place = self._root_count = self._root_count + i64(self._degrees[best])
        child = self._youngest[best]
        while child:
            place -= 1
            self._roots[place] = child
            self._parents[i64(child)] = 0
            child = self._elders[i64(child)]
        self._consolidate()
        self._elders[best] = u32(self._free)
        self._free = best
        return edge

    def _lead(self, one: i64, other: i64) -> i64:
        """Negative if the one comes out first."""
        lead = self._keys[one] - self._keys[other]
        return lead + (self._ties[one] - self._ties[other] >> 63) if self._older_first else lead

    def _add_root(self, entry: i64) -> None:
        self._roots[self._root_count] = u32(entry)
        self._root_count += 1

    def _cut(self, entry: i64) -> None:
        """GCC's siblings form a ring. When the eldest leaves it, the youngest takes its place."""
        elders, parent = self._elders, i64(self._parents[entry])
        younger = youngest = i64(self._youngest[parent])
        if youngest == entry:
            self._youngest[parent] = elders[entry]
        else:
            while i64(elders[younger]) != entry:
                younger = i64(elders[younger])
            elders[younger] = elders[entry] or u32(youngest)
            if not elders[entry]:
                self._youngest[parent] = elders[youngest]
                elders[youngest] = 0
        self._degrees[parent] -= 1
        self._parents[entry] = 0
        self._marks[entry] = 0
        self._add_root(entry)

    def _consolidate(self) -> None:
        """Leaves the best out, and joins the trees of equal degree, going round the roots from the one after it."""
        roots, by_degree, count = self._roots, self._by_degree, self._root_count
        elders, youngest, degrees = self._elders, self._youngest, self._degrees
        place: i64 = 0
        while i64(roots[place]) != self._best:
            place += 1
        highest: i64 = 0
        for _root in range(count - 1):
            place = place + 1 if place + 1 < count else i64(0)
            tree = i64(roots[place])
            degree = i64(degrees[tree])
            while other := by_degree[degree]:
                swap = (tree ^ other) & self._lead(other, tree) >> 63  # a branch would be guessed wrong half the time
                tree, other = tree ^ swap, other ^ swap
                elders[other], youngest[tree] = youngest[tree], u32(other)
                self._parents[other] = u32(tree)
                self._marks[other] = 0
                by_degree[degree] = 0
                degree += 1
                degrees[tree] = u8(degree)
            by_degree[degree] = tree
            highest = max(highest, degree)
        best: i64 = 0
        count = 0
        for degree in range(highest + 1):
            if tree := by_degree[degree]:
                by_degree[degree] = 0
                roots[count] = u32(tree)
                count += 1
                if not best or self._lead(tree, best) < 0:
                    best = tree
        self._best, self._root_count = best, count
