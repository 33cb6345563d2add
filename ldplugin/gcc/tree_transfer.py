"""Lets a worker read some of the units' trees. It merges them among themselves, and the rest is merged here.

The result is as if the units had been read here, tree for tree. What crosses between the processes is plain data.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Final, NamedTuple, final

from librt.vecs import vec
from mypy_extensions import i64, u32

from ldplugin.gcc import shapes
from ldplugin.gcc.option_nodes import OptionNode
from ldplugin.gcc.tree_merge import SCC, SCC_FIRST, SCC_HASH, SCC_SIZE, TreeMerger
from ldplugin.gcc.trees import BASE, CODE, DIE_SYMBOL, FILE, HEADER, OPTIONS, REFERENCES, TEXT, zeros

_WITH_TEXT: Final = (shapes.STRING, shapes.INTEGER, shapes.REAL, shapes.FIXED, shapes.RAW_DATA, shapes.UNIT_DECL)
_TREES_PER_MESSAGE: Final = 1024

Buffer = bytes | memoryview


class _Tables(NamedTuple):
    """The first message. The others are pieces of the pool."""

    tree_count: int
    sccs: Buffer
    texts: list[bytes]
    files: list[tuple[bytes, bytes, bool]]
    options: list[tuple[list[int], list[int], dict[int, bytes], bytes]]
    counts: tuple[int, ...]


def pack_words(words: vec[u32], start: i64, end: i64) -> Buffer:
    """It arrives as bytes."""
    return memoryview(words)[start:end]


def unpack_words(data: Buffer) -> vec[u32]:
    return vec[u32](memoryview(data).cast("I"))


def pack_trees(merger: TreeMerger) -> list[object]:
    """As messages for `adopt_trees`."""
    trees = merger.trees
    tables = _Tables(
        trees.count,
        pack_words(merger.sccs, SCC, len(merger.sccs)),
        trees.texts,
        [(file.name, file.directory, file.is_system_header) for file in trees.files],
        [(node.values, node.groups, node.strings, node.words) for node in trees.options],
        merger.counts.values(),
    )
    cuts = [trees.start(tree) for tree in range(trees.preloaded + 1, trees.count, _TREES_PER_MESSAGE)] + [trees.used]
    return [tuple(tables), *[pack_words(trees.pool, start, end) for start, end in pairwise(cuts)]]


def adopt_trees(merger: TreeMerger, messages: Iterator[Any]) -> vec[u32]:
    """Returns, for each tree of the worker's, the one that it is here."""
    return _Adoption(merger, _Tables(*next(messages)), messages).run()


@final
class _Adoption:
    def __init__(self, merger: TreeMerger, packed: _Tables, pieces: Iterator[Any]) -> None:
        trees = merger.trees
        self.merger: Final = merger
        self.trees: Final = trees
        self.pieces: Final = pieces
        self.records: vec[u32] = vec[u32]()
        self.sccs: Final = unpack_words(packed.sccs)
        self.texts: Final = packed.texts
        self.own_texts: Final = zeros(len(packed.texts))
        own_files = [trees.intern_file(*file) for file in packed.files[2:]]
        self.own_files: Final = vec[u32]([u32(index) for index in [0, 1, *own_files]])  # two are reserved
        self.own_options: Final = vec[i64]([trees.intern_options(OptionNode(*node)) for node in packed.options])
        self.own_trees: Final = zeros(packed.tree_count)
        self.at: i64 = 0  # in the records
        merger.counts.add(packed.counts)

    def run(self) -> vec[u32]:
        trees, own_trees, sccs = self.trees, self.own_trees, self.sccs
        tree: i64 = 0
        while tree <= trees.preloaded:
            own_trees[tree] = u32(tree)
            tree += 1
        scc: i64 = 0
        while tree < len(own_trees):
            first = trees.count
            size: i64 = 1
            self._refill()
            if scc < len(sccs) and i64(sccs[scc + SCC_FIRST]) == tree:
                size = i64(sccs[scc + SCC_SIZE])
                for _member in range(size):
                    self._copy_record(tree, first)
                first = self.merger.merge_again(first, size, i64(sccs[scc + SCC_HASH]))
                scc += SCC
            elif i64(self.records[self.at + CODE]) == trees.release.identifier_code:
                first = trees.identifier(
                    self.texts[i64(self.records[self.at + TEXT])], i64(self.records[self.at + BASE])
                )
                self.at += HEADER
            else:
                self._copy_record(tree, first)
            for member in range(size):
                own_trees[tree + member] = u32(first + member)
            tree += size
        return own_trees

    def _refill(self) -> None:
        if self.at == len(self.records):
            self.records, self.at = unpack_words(next(self.pieces)), 0

    def _copy_record(self, theirs: i64, ours: i64) -> None:
        """The trees from `theirs` on are in one group with this one, and keep their order from `ours` on."""
        self._refill()
        trees, records, own_trees, source = self.trees, self.records, self.own_trees, self.at
        references = i64(records[source + REFERENCES])
        at = trees.begin(i64(records[source + CODE]))
        trees.reserve(references)
        pool = trees.pool
        for field in range(i64(HEADER)):
            pool[at + field] = records[source + field]
        for place in range(i64(HEADER), HEADER + references):
            target = i64(records[source + place])
            pool[at + place] = own_trees[target] if target < theirs else u32(target - theirs + ours)
        trees.used += references
        self.at += HEADER + references

        kind = trees.kind(trees.count - 1)
        pool[at + FILE] = self.own_files[i64(pool[at + FILE])]
        pool[at + DIE_SYMBOL] = self._own_text(i64(pool[at + DIE_SYMBOL]))
        if kind in _WITH_TEXT:
            pool[at + TEXT] = self._own_text(i64(pool[at + TEXT]))
        elif kind == shapes.OPTIMIZATION or kind == shapes.TARGET_OPTION:
            pool[at + OPTIONS] = u32(self.own_options[i64(pool[at + OPTIONS])])

    def _own_text(self, index: i64) -> u32:
        if index and not self.own_texts[index]:
            self.own_texts[index] = u32(self.trees.intern_text(self.texts[index]))
        return self.own_texts[index]
