"""The small per-unit sections that partitioning needs: top-level asm and profile summaries."""

from typing import NamedTuple

from ldplugin.gcc import shapes
from ldplugin.gcc.release import Release
from ldplugin.gcc.stream import InputStream, InputStrings, UnsupportedError
from ldplugin.gcc.tree_merge import TreeMerger
from ldplugin.gcc.tree_reader import TreeReader
from ldplugin.gcc.unit import Reading, SectionReader, Unit, split_function
from resolution.callgraph import ToplevelAsm


def open_summary(reading: Reading, merger: TreeMerger, sections: SectionReader) -> TreeReader:
    """One that is laid out like a body, and names trees through the unit's global decl state."""
    _, main, strings = split_function(reading.unit, sections.summary(reading.unit, reading.kind))
    return TreeReader(merger, reading.open(main), strings, reading.unit.global_state)


def read_asms(unit: Unit, stream: InputStream, strings: bytes, merger: TreeMerger) -> list[ToplevelAsm]:
    trees = merger.trees
    asms: list[ToplevelAsm] = []
    if trees.release.has_asm_nodes:
        reader = TreeReader(merger, stream, strings, unit.global_state)
        for _ in range(stream.count()):
            tree = reader.read_tree()
            if trees.kind(tree) != shapes.STRING:
                raise UnsupportedError("top-level asm with operands is not supported")
            asms.append(ToplevelAsm(trees.text(tree), unit.index, unit.order_base + stream.hwi()))
        return asms
    table = InputStrings(strings)
    while index := stream.uhwi():
        asms.append(ToplevelAsm(table.at(index), unit.index, unit.order_base + stream.hwi()))
    return asms


class ProfileSummary(NamedTuple):
    """What `-fprofile-use` leaves at the head of `.symbol_nodes`."""

    runs: int = 0
    extras: tuple[int, ...] = ()
    hot_threshold: int = 0  # only in LTRANS files


def read_profile_summary(unit: Unit, stream: InputStream, release: Release) -> ProfileSummary:
    runs = stream.uhwi()
    if not runs:
        return ProfileSummary()
    extras = tuple([stream.hwi() for _ in range(release.profile_summary_extras)])
    return ProfileSummary(runs, extras, stream.hwi() if unit.is_ltrans else 0)


def add_histogram(stream: InputStream, time_by_count: dict[int, int]) -> None:
    """From `.profile`: how much time the blocks with each execution count take for one execution."""
    for _ in range(stream.count()):
        count = stream.hwi()
        time_by_count[count] = time_by_count.get(count, 0) + stream.uhwi()
        stream.uhwi()  # their size
