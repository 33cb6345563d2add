"""Reads and merges the `.decls` sections of a link, and finds the dialect in which they make sense."""

from collections.abc import Iterator
from functools import partial
from heapq import heappop, heappush
from typing import Any, Final, final

from librt.vecs import vec
from mypy_extensions import i64, u32

from ldplugin.errors import CorruptInputError
from ldplugin.gcc.dialect import Dialect, choices, likely_dialect
from ldplugin.gcc.release import Release
from ldplugin.gcc.shapes import Shape
from ldplugin.gcc.stream import InputStream, MalformedError, UnsupportedError
from ldplugin.gcc.tree_merge import TreeMerger
from ldplugin.gcc.tree_reader import TreeReader, tree_in_slot
from ldplugin.gcc.tree_transfer import adopt_trees, pack_trees, pack_words, unpack_words
from ldplugin.gcc.trees import Trees
from ldplugin.gcc.unit import GLOBAL_STATE_OFFSET, Reading, SectionReader, Unit, split_section
from ldplugin.workers import Workers
from resolution.int_maps import IntTable

_HEADER_WORDS: Final = 4

# The search for a dialect is bounded, since a damaged unit fits none. Real compilers need a few hundred trials.
_MAX_SEARCHES: Final = 6
_MAX_TRIALS: Final = 3000
_MAX_TRIAL_RECORDS: Final = 2_000_000

# Room for the trees is set aside by the compressed size of the sections, so that the pool need not move as it grows.
_WORDS_PER_BYTE: Final = 3
_MAX_CAPACITY: Final = 1 << 26

# A worker pays from about this much compressed input. What the workers read is merged here, which limits their number.
_BYTES_PER_WORKER: Final = 4 << 20
_MAX_HELPERS: Final = 3
_FIRST_SHARE: Final = 1.4


def read_decls(units: list[Unit], release: Release, sections: SectionReader, workers: Workers) -> TreeMerger:
    """Fills in the units' decl states. All units of a link come from one compiler, so they share one dialect."""
    shapes = [Shape(release, code) for code in range(len(release.tree_codes))]
    dialect = likely_dialect(release, units[0].elf.machine)
    samples: list[_Decls] = []
    while True:
        attempt = _Attempt(_merger_for(units, release, shapes, dialect), sections)
        try:
            attempt.read_with(units, workers)
            return attempt.merger
        except CorruptInputError:
            if attempt.current is None or len(samples) == _MAX_SEARCHES:
                raise
            samples.append(attempt.current)
            better = _search(samples, release, shapes, dialect)
            if better is None:
                raise
            dialect = better


def _packed_size(unit: Unit) -> int:
    return unit.elf.section_size(unit.summaries.get("decls", 0))


def _merger_for(units: list[Unit], release: Release, shapes: list[Shape], dialect: Dialect) -> TreeMerger:
    capacity = min(sum([_packed_size(unit) for unit in units]) * _WORDS_PER_BYTE, _MAX_CAPACITY)
    return TreeMerger(Trees(release, shapes, dialect, capacity))


def _shares(units: list[Unit], workers: Workers) -> list[list[Unit]]:
    """Runs of units. The first is larger, so that the others have been read and packed when it is."""
    total = sum([_packed_size(unit) for unit in units])
    helpers = min(workers.helpers_for(total, _BYTES_PER_WORKER), _MAX_HELPERS)
    shares: list[list[Unit]] = [[] for _ in range(1 + helpers)]
    before = 0
    for unit in reversed(units):
        middle = (before + _packed_size(unit) / 2) / (total + 1)
        shares[max(helpers - int(middle * (helpers + _FIRST_SHARE)), 0)].append(unit)
        before += _packed_size(unit)
    return [share[::-1] for share in shares if share]


@final
class _Attempt:
    """To read all units in one dialect."""

    def __init__(self, merger: TreeMerger, sections: SectionReader) -> None:
        self.merger: Final = merger
        self.sections: Final = sections
        self.current: _Decls | None = None

    def read_with(self, units: list[Unit], workers: Workers) -> None:
        shares = _shares(units, workers)
        answers = [workers.start(partial(self._read_apart, share)) for share in shares[1:]]
        self._read(shares[0])
        for share, messages in zip(shares[1:], answers, strict=True):
            self._adopt(share, messages)

    def _read(self, units: list[Unit]) -> None:
        for unit in units:
            self.current = None
            with Reading(unit, "decls") as reading:
                decls = self.current = _Decls(unit, self.sections.summary(unit, "decls"))
                decls.read(self.merger, reading.open(decls.main))

    def _read_apart(self, units: list[Unit]) -> list[object]:
        """In a worker, whose merger is still empty."""
        self._read(units)
        return pack_trees(self.merger) + [(pack_words(unit.slots, 0, len(unit.slots)), unit.states) for unit in units]

    def _adopt(self, units: list[Unit], messages: Iterator[Any]) -> None:
        own_trees = adopt_trees(self.merger, messages)
        for unit in units:
            packed_slots, states = next(messages)
            slots = unpack_words(packed_slots)
            for slot in range(len(slots)):
                slots[slot] = own_trees[i64(slots[slot])]
            _set_states(unit, slots, self.merger.trees.preloaded, states)


class _Decls:
    def __init__(self, unit: Unit, data: bytes) -> None:
        self.unit = unit
        self.data = data
        # The strings come last. They are most of a C++ unit, so they are not copied out.
        self.states, self.main = split_section(unit, data, _HEADER_WORDS, (2, 0))

    def read(self, merger: TreeMerger, stream: InputStream) -> None:
        strings_start = 4 * _HEADER_WORDS + len(self.states) + len(self.main)
        reader = TreeReader(merger, stream, self.data, vec[u32](), strings_start)
        reader.read_all()
        _set_states(self.unit, reader.slots, reader.trees.preloaded, self.states)


def _set_states(unit: Unit, slots: vec[u32], preloaded: i64, states: bytes) -> None:
    unit.slots, unit.preloaded, unit.states = slots, preloaded, states
    unit.global_state = unit.state_at(GLOBAL_STATE_OFFSET)
    unit.body_states = IntTable()
    offset: i64 = GLOBAL_STATE_OFFSET
    for index in range(unit.word(states, 0)):
        if index:
            unit.body_states.put(tree_in_slot(slots, preloaded, unit.word(states, offset) >> 1), offset)
        offset += 8 + 4 * unit.word(states, offset + 4)
    if offset != len(states):
        raise MalformedError("the decl states do not fill their part of the section")


def _trial(samples: list[_Decls], trees: Trees) -> tuple[bool, int]:
    """Whether the samples decode, and how many of their records did."""
    merger = TreeMerger(trees)
    fits = True
    try:
        for sample in samples:
            sample.read(merger, InputStream(sample.main))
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
