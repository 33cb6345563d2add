"""The queue of calls to inline, best first.

It is a Fibonacci heap because GCC's is. Many calls are equally good, and up to GCC 13 the one that comes out first
depends on the heap's shape. Later releases prefer the older call.
"""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from resolution.callgraph import Edge
from resolution.ipa.inline.sreal import LARGEST

# The fields of an entry. An entry is its offset in one flat array, and 0 is none.
_KEY: Final = 0
_TIE: Final = 1
_PARENT: Final = 2
_CHILD: Final = 3
_LEFT: Final = 4
_RIGHT: Final = 5
_DEGREE: Final = 6
_MARKED: Final = 7
_ENTRY_BITS: Final = 3
_MAX_DEGREE: Final = 64


@final
class CallQueue:
    def __init__(self, older_first: bool) -> None:
        self._older_first: Final = older_first
        self._cells: vec[i64] = vec[i64]([0] * (1 << _ENTRY_BITS))
        self._edges: Final[list[Edge]] = []
        self._by_degree: Final = vec[i64]([0] * _MAX_DEGREE)
        self._root: i64 = 0
        self._best: i64 = 0

    def is_empty(self) -> bool:
        return self._best == 0

    def best_key(self) -> i64:
        return self._cells[self._best + _KEY]

    def insert(self, edge: Edge, key: i64) -> i64:
        """Returns the entry, by which the key can be lowered or the call taken out."""
        cells = self._cells
        entry: i64 = len(cells)
        cells = append(append(cells, key), edge.uid if self._older_first else i64(0))
        for _field in range(i64(_PARENT), 1 << _ENTRY_BITS):
            cells = append(cells, 0)
        self._cells = cells
        self._edges.append(edge)
        self._add_root(entry)
        if not self._best or self._precedes(entry, self._best):
            self._best = entry
        return entry

    def lower(self, entry: i64, key: i64) -> None:
        """A key that is no lower is ignored."""
        cells = self._cells
        if key >= cells[entry + _KEY]:
            return
        cells[entry + _KEY] = key
        parent = cells[entry + _PARENT]
        if parent and not self._precedes(parent, entry):
            self._cut(entry)
            while cells[parent + _PARENT] and cells[parent + _MARKED]:
                grandparent = cells[parent + _PARENT]
                self._cut(parent)
                parent = grandparent
            if cells[parent + _PARENT]:
                cells[parent + _MARKED] = 1
        if not self._precedes(self._best, entry):
            self._best = entry

    def remove(self, entry: i64) -> None:
        self.lower(entry, -LARGEST - 1)
        self.pop()

    def pop(self) -> Edge:
        cells = self._cells
        best = self._best
        child = cells[best + _CHILD]
        for _child in range(cells[best + _DEGREE]):
            following = cells[child + _RIGHT]
            cells[child + _PARENT] = 0
            self._add_root(child)
            child = following
        self._consolidate(self._unlink(best))
        return self._edges[(best >> _ENTRY_BITS) - 1]

    def _precedes(self, one: i64, other: i64) -> bool:
        cells = self._cells
        mine, theirs = cells[one + _KEY], cells[other + _KEY]
        return mine < theirs or (mine == theirs and cells[one + _TIE] < cells[other + _TIE])

    def _link_after(self, place: i64, entry: i64) -> None:
        """Into the ring of `place`; into one of its own if there is none."""
        cells = self._cells
        right = cells[place + _RIGHT] if place else entry
        place = place or entry
        cells[entry + _LEFT] = place
        cells[entry + _RIGHT] = right
        cells[place + _RIGHT] = entry
        cells[right + _LEFT] = entry

    def _unlink(self, entry: i64) -> i64:
        """Returns its left neighbour, if it had one."""
        cells = self._cells
        left, right = cells[entry + _LEFT], cells[entry + _RIGHT]
        cells[left + _RIGHT] = right
        cells[right + _LEFT] = left
        return i64(0) if left == entry else left

    def _add_root(self, entry: i64) -> None:
        self._link_after(self._root, entry)
        self._root = self._root or entry

    def _cut(self, entry: i64) -> None:
        cells = self._cells
        parent = cells[entry + _PARENT]
        neighbour = self._unlink(entry)
        if cells[parent + _CHILD] == entry:
            cells[parent + _CHILD] = neighbour
        cells[parent + _DEGREE] -= 1
        cells[entry + _PARENT] = cells[entry + _MARKED] = 0
        self._add_root(entry)

    def _adopt(self, parent: i64, entry: i64) -> None:
        cells = self._cells
        eldest = cells[parent + _CHILD]
        self._link_after(cells[eldest + _LEFT] if eldest else i64(0), entry)
        cells[parent + _CHILD] = eldest or entry
        cells[parent + _DEGREE] += 1
        cells[entry + _PARENT] = parent
        cells[entry + _MARKED] = 0

    def _consolidate(self, root: i64) -> None:
        """Joins the trees of equal degree, going leftwards round the roots."""
        cells, by_degree = self._cells, self._by_degree
        highest: i64 = 0
        while root:
            tree = root
            root = self._unlink(tree)
            degree = cells[tree + _DEGREE]
            while by_degree[degree]:
                other = by_degree[degree]
                if self._precedes(other, tree):
                    tree, other = other, tree
                self._adopt(tree, other)
                by_degree[degree] = 0
                degree += 1
            by_degree[degree] = tree
            highest = max(highest, degree)
        self._root = self._best = 0
        for degree in range(highest + 1):
            tree = by_degree[degree]
            if tree:
                by_degree[degree] = 0
                self._add_root(tree)
                if not self._best or self._precedes(tree, self._best):
                    self._best = tree
