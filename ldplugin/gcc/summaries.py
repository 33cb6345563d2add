"""The small per-unit sections that partitioning needs: function sizes, top-level asm and profile summaries."""

from typing import Final, NamedTuple

from ldplugin.gcc import shapes
from ldplugin.gcc.node_format import streamed
from ldplugin.gcc.node_reader import function_at
from ldplugin.gcc.release import Release
from ldplugin.gcc.stream import InputStream, InputStrings, MalformedError, UnsupportedError
from ldplugin.gcc.tree_merge import TreeMerger
from ldplugin.gcc.tree_reader import TreeReader
from ldplugin.gcc.unit import Unit
from resolution.callgraph import ToplevelAsm

_TERNARY_RHS: Final = 1
_BINARY_RHS: Final = 2
_AGGREGATE_CONTENTS: Final = 1
_TIME: Final = 2  # numbers in a software float
_MAX_SIZE: Final = 1 << 31


def read_sizes(unit: Unit, reader: TreeReader) -> None:
    """From `.inline`. No record states its length, so the inliner's data around each size is stepped over."""
    stream = reader.stream
    has_target_info = reader.trees.release.has_target_info
    for _ in range(stream.count()):
        node = function_at(unit, stream.uhwi())
        stream.hwi()  # stack size
        node.size = stream.hwi()
        if not 0 <= node.size < _MAX_SIZE:
            raise MalformedError(f"'{node.name}' has an impossible size")
        stream.skip_numbers(_TIME + 1)  # and its flags
        if has_target_info:
            stream.uhwi()
        for _condition in range(stream.count()):
            _skip_condition(reader)
        for _entry in range(stream.count()):  # size and time, by the predicates under which code runs and varies
            stream.skip_numbers(1 + _TIME)
            _skip_predicate(stream)
            _skip_predicate(stream)
        for _hint in range(2):  # known loop iterations, and known strides
            for _loop in range(stream.count()):
                _skip_predicate(stream)
                stream.skip_numbers(_TIME)
        stream.skip_numbers(stream.count())  # parameters that __builtin_constant_p looks at
        for _call in range(streamed(node).calls):
            stream.skip_numbers(4)  # size, time, loop depth and flags
            _skip_predicate(stream)
            stream.skip_numbers(2 * stream.count())


def _skip_condition(reader: TreeReader) -> None:
    stream = reader.stream
    stream.skip_numbers(2)  # the parameter and the comparison
    reader.read_tree()
    reader.read_tree()
    if stream.uhwi() & _AGGREGATE_CONTENTS:
        stream.uhwi()
    for _ in range(stream.count()):  # operations on the parameter, before it is compared
        rhs_class = reader.trees.release.tree_codes[stream.uhwi() & 0xFFFF].rhs_class
        reader.read_tree()
        if rhs_class in (_BINARY_RHS, _TERNARY_RHS):
            stream.uhwi()
            reader.read_tree()
        if rhs_class == _TERNARY_RHS:
            reader.read_tree()


def _skip_predicate(stream: InputStream) -> None:
    while stream.uhwi():
        pass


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
