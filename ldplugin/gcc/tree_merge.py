"""Merging trees across units, by structure.

GCC streams each strongly connected component (SCC) of shareable trees with a hash, its members in a canonical order.
The hash finds candidates, but proves nothing: it omits some fields, and 32 bits collide. Two SCCs are the same if their
records agree field by field, and their references lead to the same merged trees or to the same places in the SCC.
"""

from typing import Final, final

from librt.vecs import extend, vec
from mypy_extensions import i64, u32

from ldplugin.gcc.shapes import (
    DECL,
    DECL_CONTEXT,
    DECL_EXTERNAL,
    DECL_NAMELESS,
    INTEGER,
    RECORD,
    TREE_PUBLIC,
    TREE_TYPE,
    TYPE,
    TYPE_CONTEXT,
    UNIT_DECL,
    VAR_DECL,
)
from ldplugin.gcc.trees import (
    BASE,
    DIE_OFFSET,
    DIE_SYMBOL,
    FILE,
    FLAGS,
    HEADER,
    HEADER_FIRST,
    NULL_TREE,
    REFERENCES,
    TEXT,
    U32_MASK,
    Trees,
    zeros,
)
from resolution.int_maps import HashIndex

# The fields of an SCC that prevails. It is named by its offset in one flat array, and 0 is none.
SCC_HASH: Final = 0
SCC_FIRST: Final = 1
SCC_SIZE: Final = 2
SCC: Final = 3
_BLANK: Final = zeros(SCC)


@final
class TreeCounts:
    """The figures of `-flto-report-wpa`."""

    def __init__(self) -> None:
        self.unshared_trees: i64 = 0
        self.sccs: i64 = 0
        self.scc_trees: i64 = 0
        self.merged_sccs: i64 = 0
        self.merged_trees: i64 = 0
        self.merged_types: i64 = 0

    def values(self) -> tuple[int, ...]:
        return self.unshared_trees, self.sccs, self.scc_trees, self.merged_sccs, self.merged_trees, self.merged_types

    def add(self, values: tuple[int, ...]) -> None:
        totals = [mine + theirs for mine, theirs in zip(self.values(), values, strict=True)]
        self.unshared_trees, self.sccs, self.scc_trees, self.merged_sccs, self.merged_trees, self.merged_types = totals


@final
class TreeMerger:
    def __init__(self, trees: Trees) -> None:
        self.trees: Final = trees
        self.counts: Final = TreeCounts()
        self._by_anchor: vec[u32] = zeros(0)  # the first SCC of each
        self._by_hash: Final = HashIndex()  # the others
        self.sccs: vec[u32] = zeros(SCC)
        self._expected: i64 = 0  # units that share headers have long runs of the same SCCs, so the next is a good guess

    def merge(self, first: i64, size: i64, scc_hash: i64) -> i64:
        """Takes the newest `size` trees. Returns the first tree of the SCC that prevails: an older one, or this."""
        self.counts.sccs += 1
        self.counts.scc_trees += size
        return self._merge(first, size, scc_hash)

    def merge_again(self, first: i64, size: i64, scc_hash: i64) -> i64:
        """Like `merge`, for what has prevailed in another merger and been counted as read there."""
        is_shared_integer = self.trees.kind(first) == INTEGER and not self.trees.get(first, HEADER_FIRST)
        return self.share_integer(first) if is_shared_integer else self._merge(first, size, scc_hash)

    def share_integer(self, tree: i64) -> i64:
        """Like `merge`. GCC shares integers by type and value, and does not count them."""
        trees = self.trees
        value = trees.get(tree, TEXT) or trees.small_integer(tree)
        mixed = ((value ^ value >> 31) & 0x3FFFFFFF) * 0x9E3779B1 + trees.reference(tree, TREE_TYPE) * 0x2545F491
        return self._intern(tree, 1, mixed >> 16 ^ mixed)

    def _merge(self, first: i64, size: i64, scc_hash: i64) -> i64:
        counts = self.counts
        older = self._intern(first, size, scc_hash)
        if older != first:
            counts.merged_sccs += 1
            counts.merged_trees += size
            for tree in range(older, older + size):
                kind = self.trees.kind(tree)
                if kind in (TYPE, RECORD):
                    counts.merged_types += 1
        return older

    def _intern(self, first: i64, size: i64, scc_hash: i64) -> i64:
        scc_hash &= U32_MASK
        scc = self._expected
        if not 0 < scc < len(self.sccs) or not self._matches(scc, first, size, scc_hash):
            scc = self._look_up(first, size, scc_hash)
            if not scc:
                return first
        self._expected = scc + SCC
        older = i64(self.sccs[scc + SCC_FIRST])
        if size == 1:
            self._adopt_die(older, first)
        self.trees.drop_from(first)
        return older

    def _matches(self, scc: i64, first: i64, size: i64, scc_hash: i64) -> bool:
        if i64(self.sccs[scc + SCC_HASH]) != scc_hash or i64(self.sccs[scc + SCC_SIZE]) != size:
            return False
        return self._same_scc(i64(self.sccs[scc + SCC_FIRST]), first, size)

    def _look_up(self, first: i64, size: i64, scc_hash: i64) -> i64:
        """An SCC that is not there is added, and 0 returned."""
        anchor = self._anchor(first)
        if anchor >= len(self._by_anchor):
            self._by_anchor = extend(self._by_anchor, zeros(anchor + 1))
        scc = i64(self._by_anchor[anchor])
        if not scc:
            self._by_anchor[anchor] = u32(self._add(first, size, scc_hash))
        elif not self._matches(scc, first, size, scc_hash):
            scc = self._by_hash.first(scc_hash)
            while scc and not self._matches(scc, first, size, scc_hash):
                scc = self._by_hash.next()
            if not scc:
                self._by_hash.add(self._add(first, size, scc_hash))
        return scc

    def _anchor(self, first: i64) -> i64:
        """The newest tree outside the SCC that its first member refers to, units apart. Equal SCCs have the same.

        Most often it was read just before, for this SCC's sake. To see that nothing is filed under it yet is much
        quicker than to wait for a random place in a hash table.
        """
        trees = self.trees
        start = trees.start(first) + HEADER
        anchor: i64 = NULL_TREE
        for at in range(start, start + trees.reference_count(first)):
            target = i64(trees.pool[at])
            if anchor < target < first and trees.kind(target) != UNIT_DECL:
                anchor = target
        return anchor

    def _add(self, first: i64, size: i64, scc_hash: i64) -> i64:
        scc: i64 = len(self.sccs)
        sccs = self.sccs = extend(self.sccs, _BLANK)
        sccs[scc + SCC_HASH], sccs[scc + SCC_FIRST], sccs[scc + SCC_SIZE] = u32(scc_hash), u32(first), u32(size)
        return scc

    def _adopt_die(self, older: i64, newer: i64) -> None:
        """A decl first seen in a unit without -g takes the debug information of a later twin."""
        trees = self.trees
        if trees.get(newer, DIE_SYMBOL) and not trees.get(older, DIE_SYMBOL):
            trees.set(older, DIE_SYMBOL, trees.get(newer, DIE_SYMBOL))
            trees.set(older, DIE_OFFSET, trees.get(newer, DIE_OFFSET))

    def _same_scc(self, older: i64, newer: i64, size: i64) -> bool:
        trees = self.trees
        pool = trees.pool
        old = trees.start(older)
        new = trees.start(newer)
        for tree in range(newer, newer + size):
            for field in range(i64(FILE)):
                difference = i64(pool[old + field] ^ pool[new + field])
                if difference and not (field == BASE and difference == DECL_NAMELESS and trees.kind(tree) >= DECL):
                    return False
            references = i64(pool[new + REFERENCES])
            old += HEADER
            new += HEADER
            for place in range(references):
                was = i64(pool[old + place])
                now = i64(pool[new + place])
                if now >= newer:
                    if was - older != now - newer:
                        return False
                elif was != now and not self._differ_only_in_unit(tree, place, was, now):
                    return False
            old += references
            new += references
        return True

    def _differ_only_in_unit(self, tree: i64, place: i64, was: i64, now: i64) -> bool:
        """At file scope, a shared tree's context is its own unit, which does not count."""
        trees = self.trees
        shape = trees.shape(tree)
        if shape.kind >= VAR_DECL:
            shared = place == DECL_CONTEXT and bool(
                trees.get(tree, BASE) & TREE_PUBLIC or trees.get(tree, FLAGS) & DECL_EXTERNAL
            )
        elif shape.kind == TYPE or shape.kind == RECORD:
            shared = place == TYPE_CONTEXT
        else:
            shared = place == DECL_CONTEXT and shape.shared_at_file_scope
        return shared and trees.is_file_scope(was) and trees.is_file_scope(now)
