"""`.ipa_modref`: what memory a function reads and writes, so that callers in other partitions can optimise around it.

A unit's summary describes a function's own statements, and WPA adds what its callees do. We pass on the summaries that
need nothing from others: those of functions that call at most themselves. LTRANS assumes the worst about the rest,
unless they are in its own partition.
"""

from typing import Final, final

from mypy_extensions import i64

from ldplugin.gcc.node_format import StreamedNode, streamed
from ldplugin.gcc.node_reader import function_at
from ldplugin.gcc.program import Program
from ldplugin.gcc.shapes import TAG_GLOBAL_STREAM_REF, TAG_NULL
from ldplugin.gcc.stream import InputStream, MalformedError, OutputStream
from ldplugin.gcc.tree_reader import TreeReader
from ldplugin.gcc.unit import Reading, Unit, split_function
from resolution.callgraph import Node
from resolution.ipa.inline.summary import ANCESTOR, PASSED_ON

_UNKNOWN_PARAMETER: Final = -1
_RANGE_FIELDS: Final = 4  # of an access: the offset from the parameter, then offset, size and maximum size
_SIDE_EFFECTS: Final = 2  # among a summary's flags

# What a function is known not to do with a pointer argument (`EAF_*`, as from GCC 12). Each "direct" flag is about the
# memory that it points at; the next bit says the same of all that is reachable from there.
_UNUSED: Final = 1 << 1
_NO_DIRECT_CLOBBER_OR_ESCAPE: Final = 1 << 2 | 1 << 4
_NOT_RETURNED: Final = 1 << 6 | 1 << 7


@final
class _Accesses:
    """Loads or stores, by the type of the whole object and then of the part. All but the types is kept as streamed."""

    def __init__(self) -> None:
        self.chunks: Final[list[bytes]] = []  # one more than there are types; each type stands between two
        self.types: Final[list[int]] = []
        self.prefix = b""  # of the next chunk, where that is not as streamed

    def add(self, chunk: bytes) -> None:
        self.chunks.append(self.prefix + chunk)
        self.prefix = b""


@final
class Summary:
    def __init__(self) -> None:
        self.argument_flags: list[int] = []
        self.other_flags: list[int] = []  # of the return slot and the static chain
        self.loads: Final = _Accesses()
        self.stores: Final = _Accesses()
        self.kills = b""
        self.flags: i64 = 0

    def write(self, out: OutputStream, global_state: list[int]) -> None:
        """Adds the types that it names to the global decl state."""
        for number in (len(self.argument_flags), *self.argument_flags, *self.other_flags):
            out.uhwi(number)
        for accesses in (self.loads, self.stores):
            for index, tree in enumerate(accesses.types):
                out.write(accesses.chunks[index])
                out.uhwi(TAG_GLOBAL_STREAM_REF if tree else TAG_NULL)
                if tree:
                    out.uhwi(len(global_state))
                    global_state.append(tree)
            out.write(accesses.chunks[-1])
        out.write(self.kills)
        out.uhwi(self.flags)


@final
class _SectionReader:
    def __init__(self, reader: TreeReader, coefficients: i64) -> None:
        self.reader: Final = reader
        self.stream: Final[InputStream] = reader.stream
        self.coefficients: Final[i64] = coefficients  # of a size: two on targets with scalable vectors
        self.is_gcc_11: Final = reader.trees.release.major == 11

    def read(self, unit: Unit, wanted: set[Node], found: dict[Node, Summary]) -> None:
        stream = self.stream
        for _function in range(stream.count()):
            node = function_at(unit, stream.uhwi())
            calls = streamed(node).calls
            keep = node in wanted and not (calls and self.is_gcc_11)
            summary = Summary() if keep else None
            self._read_summary(summary, _passed_to_itself(node) if keep else [])
            escapes = self._read_escapes(calls)
            if summary is not None:
                if calls:
                    _close_recursion(summary, escapes)
                found[node] = summary
        if stream.remaining() != 1:
            raise MalformedError("its summaries do not fill it")

    def _read_summary(self, summary: Summary | None, calls: list[dict[int, int]]) -> None:
        stream = self.stream
        arguments = stream.count()
        others: i64 = 0 if self.is_gcc_11 else 2
        if summary is None:
            stream.skip_numbers(arguments + others)
        else:
            summary.argument_flags = [stream.uhwi() for _argument in range(arguments)]
            summary.other_flags = [stream.uhwi() for _other in range(others)]
        self._read_accesses(None if summary is None else summary.loads, calls)
        self._read_accesses(None if summary is None else summary.stores, calls)
        start = stream.pos
        if not self.is_gcc_11:
            self._read_ranges()
        end = stream.pos
        stream.open_bitpack()
        flags = stream.bits(1 if self.is_gcc_11 else 4)
        if summary is not None:
            summary.kills, summary.flags = stream.data[start:end], flags

    def _read_accesses(self, accesses: _Accesses | None, calls: list[dict[int, int]]) -> None:
        stream = self.stream
        start = stream.pos
        stream.skip_numbers(4 if self.is_gcc_11 else 1)  # limits on the lists' lengths; whether it accesses everything
        for _base in range(stream.count()):
            start = self._read_type(accesses, start)
            stream.uhwi()
            for _part in range(stream.count()):
                start = self._read_type(accesses, start)
                anywhere = stream.uhwi() != 0
                parameters = self._read_ranges()
                if calls and accesses is not None:
                    accesses.prefix, start = _through_recursion(anywhere, parameters, calls), stream.pos
        if accesses is not None:
            accesses.add(stream.data[start : stream.pos])

    def _read_type(self, accesses: _Accesses | None, start: i64) -> i64:
        end = self.stream.pos
        tree = self.reader.read_tree()
        if accesses is not None:
            accesses.add(self.stream.data[start:end])
            accesses.types.append(tree)
        return self.stream.pos

    def _read_ranges(self) -> list[int]:
        """Returns the parameters that they are relative to."""
        stream = self.stream
        parameters: list[int] = []
        for _range in range(stream.count()):
            parameters.append(stream.hwi())
            if parameters[-1] != _UNKNOWN_PARAMETER and stream.uhwi():
                stream.skip_numbers(_RANGE_FIELDS * self.coefficients)
        return parameters

    def _read_escapes(self, calls: i64) -> list[tuple[int, int, bool]]:
        """Where a parameter goes to a call: which, as which argument, and whether itself or what it points at."""
        stream = self.stream
        escapes: list[tuple[int, int, bool]] = []
        for _call in range(calls):
            if stream.bits(1):
                stream.vl()  # a string that describes a builtin
            for _escape in range(stream.vl()):
                parameter, argument = stream.signed_vl(), stream.vl()
                stream.vl()
                escapes.append((parameter, argument, stream.bits(1) != 0))
        return escapes


def _passed_to_itself(node: Node) -> list[dict[int, int]]:
    """For each call: the parameter that each argument points into, where that is known."""
    return [
        {
            index: argument.parameter
            for index, argument in enumerate(edge.arguments)
            if argument.kind in (PASSED_ON, ANCESTOR) and not edge.inlined
        }
        for edge in node.callees
    ]


def _through_recursion(anywhere: bool, parameters: list[int], calls: list[dict[int, int]]) -> bytes:
    """An inner call accesses the same things through its own arguments. The offsets are given up."""
    reached = list(dict.fromkeys(parameters))
    for parameter in reached:
        for sources in calls:
            source = sources.get(parameter, _UNKNOWN_PARAMETER)
            if source not in reached:
                reached.append(source)
    out = OutputStream()
    anywhere = anywhere or _UNKNOWN_PARAMETER in reached
    out.uhwi(1 if anywhere else 0)
    out.uhwi(0 if anywhere else len(reached))
    for parameter in [] if anywhere else reached:
        out.hwi(parameter)
        out.uhwi(0)
    return out.getvalue()


def _close_recursion(summary: Summary, escapes: list[tuple[int, int, bool]]) -> None:
    """A parameter that the function passes to itself keeps only the guarantees of the argument that it becomes."""
    summary.flags |= _SIDE_EFFECTS  # it may never return
    summary.kills = b"\0"
    summary.other_flags = [0, 0]
    flags = summary.argument_flags
    changed = True
    while changed:
        before = flags.copy()
        for parameter, argument, direct in escapes:
            passed = flags[argument] if 0 <= argument < len(flags) else 0
            if 0 <= parameter < len(flags) and not passed & _UNUSED:
                # What the call returns was already followed within the function.
                flags[parameter] &= (passed if direct else _NO_DIRECT_CLOBBER_OR_ESCAPE) | _NOT_RETURNED
        changed = flags != before


def calls_only_itself(node: Node) -> bool:
    origin = node.origin
    if not isinstance(origin, StreamedNode) or not node.has_body() or node.external or node.folded_into is not None:
        return False
    if len(node.callees) != origin.calls or (origin.calls and node.externally_visible):
        return False
    return all(edge.callee is node or edge.callee.clone_of is node for edge in node.callees)


def read_summaries(program: Program, wanted: set[Node]) -> dict[Node, Summary]:
    found: dict[Node, Summary] = {}
    coefficients = 1
    for index in sorted({node.unit for node in wanted}):
        unit = program.units[index]
        with Reading(unit, "ipa_modref") as reading:
            _, main, strings = split_function(unit, program.sections.summary(unit, "ipa_modref"))
            while True:
                in_unit: dict[Node, Summary] = {}
                reader = TreeReader(program.merger, reading.open(main), strings, unit.global_state)
                try:
                    _SectionReader(reader, coefficients).read(unit, wanted, in_unit)
                    break
                except (MalformedError, IndexError):
                    if coefficients > 1:
                        raise
                    coefficients = 2
        found.update(in_unit)
    return found
