"""The queue of calls to inline, best first.

It is a Fibonacci heap because GCC's is. Many calls are equally good, and up to GCC 13 the one that comes out first
depends on the heap's shape. Later releases prefer the older call.
"""

from typing import Final, final

from librt.vecs import extend, vec
from mypy_extensions import i64

from resolution.callgraph import Edge
from resolution.ipa.inline.sreal import LARGEST

# The fields of an entry. An entry is its offset in one flat array, and 0 is none.
_KEY: Final = 0
_TIE: Final = 1
_PARENT: Final = 2
_YOUNGEST: Final = 3  # of its children
_ELDER: Final = 4  # the next sibling
_DEGREE: Final = 5
_MARKED: Final = 6
_ENTRY_BITS: Final = 3
_NEXT_FREE: Final = _PARENT
_BLANK: Final = vec[i64]([0] * (1 << _ENTRY_BITS))
_MAX_DEGREE: Final = 64


@final
class CallQueue:
    def __init__(self, older_first: bool) -> None:
        self._older_first: Final = older_first
        self._cells: vec[i64] = _BLANK[:]
        self._edges: Final[list[Edge]] = []
        self._free: i64 = 0
        self._roots: vec[i64] = vec[i64]([0] * _MAX_DEGREE)  # in the order in which they became roots
        self._root_count: i64 = 0
        self._by_degree: Final = vec[i64]([0] * _MAX_DEGREE)
        self._best: i64 = 0

    def is_empty(self) -> bool:
        return self._best == 0

    def best_key(self) -> i64:
        return self._cells[self._best + _KEY]

    def insert(self, edge: Edge, key: i64) -> i64:
        """Returns the entry, by which the key can be lowered or the call taken out."""
        entry = self._free
        if entry:
            self._free = self._cells[entry + _NEXT_FREE]
            self._edges[(entry >> _ENTRY_BITS) - 1] = edge
        else:
            entry = len(self._cells)
            self._cells = extend(self._cells, _BLANK)
            self._edges.append(edge)
        cells = self._cells
        cells[entry + _KEY] = key
        cells[entry + _TIE] = edge.uid if self._older_first else i64(0)
        cells[entry + _PARENT] = cells[entry + _YOUNGEST] = cells[entry + _DEGREE] = cells[entry + _MARKED] = 0
        self._add_root(entry)
        if not self._best or _precedes(cells, entry, self._best):
            self._best = entry
        return entry

    def lower(self, entry: i64, key: i64) -> None:
        """A key that is no lower is ignored."""
        cells = self._cells
        if key >= cells[entry + _KEY]:
            return
        cells[entry + _KEY] = key
        parent = cells[entry + _PARENT]
        if parent and not _precedes(cells, parent, entry):
            self._cut(entry)
            while cells[parent + _PARENT] and cells[parent + _MARKED]:
                grandparent = cells[parent + _PARENT]
                self._cut(parent)
                parent = grandparent
            if cells[parent + _PARENT]:
                cells[parent + _MARKED] = 1
        if not _precedes(cells, self._best, entry):
            self._best = entry

    def remove(self, entry: i64) -> None:
        self.lower(entry, -LARGEST - 1)
        self.pop()

    def pop(self) -> Edge:
        cells = self._cells
        best = self._best
        self._root_count += cells[best + _DEGREE]
        self._make_room()
        roots, place = self._roots, self._root_count
        child = cells[best + _YOUNGEST]
        while child:
            place -= 1
            roots[place] = child
            cells[child + _PARENT] = 0
            child = cells[child + _ELDER]
        self._consolidate()
        cells[best + _NEXT_FREE] = self._free
        self._free = best
        return self._edges[(best >> _ENTRY_BITS) - 1]

    def _make_room(self) -> None:
        if self._root_count > len(self._roots):
            self._roots = extend(self._roots, vec[i64]([0] * self._root_count))

    def _add_root(self, entry: i64) -> None:
        self._root_count += 1
        self._make_room()
        self._roots[self._root_count - 1] = entry

    def _cut(self, entry: i64) -> None:
        """GCC's siblings form a ring. When the eldest leaves it, the youngest takes its place."""
        cells = self._cells
        parent, elder = cells[entry + _PARENT], cells[entry + _ELDER]
        link = parent + _YOUNGEST
        while cells[link] != entry:
            link = cells[link] + _ELDER
        cells[link] = elder
        youngest = cells[parent + _YOUNGEST]
        if not elder and youngest:
            cells[link] = youngest
            cells[parent + _YOUNGEST] = cells[youngest + _ELDER]
            cells[youngest + _ELDER] = 0
        cells[parent + _DEGREE] -= 1
        cells[entry + _PARENT] = cells[entry + _MARKED] = 0
        self._add_root(entry)

    def _consolidate(self) -> None:
        """Leaves the best out, and joins the trees of equal degree, going round the roots from the one after it."""
        cells, roots, by_degree, count = self._cells, self._roots, self._by_degree, self._root_count
        place: i64 = 0
        while roots[place] != self._best:
            place += 1
        highest: i64 = 0
        for _root in range(count - 1):
            place = place + 1 if place + 1 < count else i64(0)
            tree = roots[place]
            degree = cells[tree + _DEGREE]
            while other := by_degree[degree]:
                swap = (tree ^ other) & _lead(cells, other, tree) >> 63  # a branch would be guessed wrong half the time
                tree, other = tree ^ swap, other ^ swap
                cells[other + _ELDER] = cells[tree + _YOUNGEST]
                cells[other + _PARENT] = tree
                cells[other + _MARKED] = 0
                cells[tree + _YOUNGEST] = other
                by_degree[degree] = 0
                degree += 1
                cells[tree + _DEGREE] = degree
            by_degree[degree] = tree
            highest = max(highest, degree)
        best: i64 = 0
        count = 0
        for degree in range(highest + 1):
            if tree := by_degree[degree]:
                by_degree[degree] = 0
                roots[count] = tree
                count += 1
                if not best or _precedes(cells, tree, best):
                    best = tree
        self._best, self._root_count = best, count


def _lead(cells: vec[i64], one: i64, other: i64) -> i64:
    """Negative if the one comes out first."""
    return cells[one + _KEY] - cells[other + _KEY] + (cells[one + _TIE] - cells[other + _TIE] >> 63)


def _precedes(cells: vec[i64], one: i64, other: i64) -> bool:
    return _lead(cells, one, other) < 0
