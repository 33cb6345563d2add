"""Reads and merges the `.decls` sections of a link, and finds the dialect in which they make sense."""

from heapq import heappop, heappush
from typing import Final

from librt.vecs import vec
from mypy_extensions import i64, u32

from ldplugin.errors import CorruptInputError
from ldplugin.gcc.dialect import Dialect, choices, likely_dialect
from ldplugin.gcc.release import Release
from ldplugin.gcc.shapes import Shape
from ldplugin.gcc.stream import InputStream, MalformedError, UnsupportedError
from ldplugin.gcc.tree_merge import TreeMerger
from ldplugin.gcc.tree_reader import TreeReader, tree_in_slot
from ldplugin.gcc.trees import Trees
from ldplugin.gcc.unit import GLOBAL_STATE_OFFSET, Reading, SectionReader, Unit, split_section

# The search for a dialect is bounded, since a damaged unit fits none. Real compilers need a few hundred trials.
_MAX_SEARCHES: Final = 6
_MAX_TRIALS: Final = 3000
_MAX_TRIAL_RECORDS: Final = 2_000_000

# Room for the trees is set aside by the compressed size of the sections, so that the pool need not move as it grows.
_WORDS_PER_BYTE: Final = 3
_WORDS_PER_SCC: Final = 256  # of that room, for each SCC that is kept
_MAX_CAPACITY: Final = 1 << 26


def read_decls(units: list[Unit], release: Release, sections: SectionReader) -> TreeMerger:
    """Fills in the units' decl states. All units of a link come from one compiler, so they share one dialect."""
    shapes = [Shape(release, code) for code in range(len(release.tree_codes))]
    dialect = likely_dialect(release, units[0].elf.machine)
    samples: list[_Decls] = []
    packed_size = sum([unit.elf.section_size(unit.summaries.get("decls", 0)) for unit in units])
    while True:
        capacity = min(packed_size * _WORDS_PER_BYTE, _MAX_CAPACITY)
        merger = TreeMerger(Trees(release, shapes, dialect, capacity), capacity // _WORDS_PER_SCC)
        for unit in units:
            with Reading(unit, "decls"):
                decls = _Decls(unit, sections.summary(unit, "decls"))
            try:
                with Reading(unit, "decls") as reading:
                    decls.read(TreeReader(merger, reading.open(decls.main), decls.strings, vec[u32]()))
            except CorruptInputError:
                samples.append(decls)
                better = _search(samples, release, shapes, dialect) if len(samples) <= _MAX_SEARCHES else None
                if better is None:
                    raise
                dialect = better
                break
        else:
            return merger


class _Decls:
    def __init__(self, unit: Unit, data: bytes) -> None:
        self.unit = unit
        self.states, self.main, self.strings = split_section(unit, data, 4, (2, 0, 1))

    def read(self, reader: TreeReader) -> None:
        reader.read_all()
        unit = self.unit
        unit.slots = reader.slots
        unit.preloaded = reader.trees.preloaded
        unit.states = self.states
        unit.global_state = unit.state_at(GLOBAL_STATE_OFFSET)
        unit.body_states.clear()
        offset: i64 = GLOBAL_STATE_OFFSET
        for index in range(unit.word(self.states, 0)):
            if index:
                owner = tree_in_slot(unit.slots, unit.preloaded, unit.word(self.states, offset) >> 1)
                unit.body_states[owner] = offset
            offset += 8 + 4 * unit.word(self.states, offset + 4)
        if offset != len(self.states):
            raise MalformedError("the decl states do not fill their part of the section")


def _trial(samples: list[_Decls], trees: Trees) -> tuple[bool, int]:
    """Whether the samples decode, and how many of their records did."""
    merger = TreeMerger(trees)
    fits = True
    try:
        for sample in samples:
            sample.read(TreeReader(merger, InputStream(sample.main), sample.strings, vec[u32]()))
    except (MalformedError, UnsupportedError, IndexError):
        fits = False
    return fits, merger.counts.sccs + merger.counts.unshared_trees


def _search(samples: list[_Decls], release: Release, shapes: list[Shape], start: Dialect) -> Dialect | None:
    """Changes one field at a time, nearest values first, and goes on from the dialect that has got furthest.

    A wrong dialect fails at the first tree that it misreads, so each field that is put right moves the failure on.
    """
    _, decoded = _trial(samples, Trees(release, shapes, start))
    frontier = [(-decoded, 0, start)]
    tried = {start}
    records_spent = 0
    while frontier:
        reached, _, origin = heappop(frontier)
        for dialect in _neighbours(origin, release):
            if dialect in tried:
                continue
            if len(tried) > _MAX_TRIALS or records_spent > _MAX_TRIAL_RECORDS:
                return None
            tried.add(dialect)
            fits, decoded = _trial(samples, Trees(release, shapes, dialect))
            if fits:
                return dialect
            records_spent += decoded
            if decoded > -reached:
                heappush(frontier, (-decoded, len(tried), dialect))
    return None


def _neighbours(dialect: Dialect, release: Release) -> list[Dialect]:
    current: dict[str, int] = dialect._asdict()
    changes = [
        (abs(value - current[field]), field, value) for field, values in choices(release).items() for value in values
    ]
    return [Dialect(**{**current, field: value}) for _, field, value in sorted(changes)]
