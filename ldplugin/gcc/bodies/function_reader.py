"""Decodes a function's section.

The order is: result, parameters and scopes; locals and flags; the CFG, which has a stream of its own; SSA names;
exception regions; and then each block's statements. Virtual operands are not streamed.
"""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from ldplugin.gcc import shapes
from ldplugin.gcc.bodies import cursor as tags
from ldplugin.gcc.bodies import records
from ldplugin.gcc.bodies.cursor import Cursor
from ldplugin.gcc.bodies.records import END_OF_BLOCKS, ENTRY_BLOCK, EXIT_BLOCK, BodyRecords, LoopRecord, RegionRecord
from ldplugin.gcc.bodies.statement_reader import StatementReader, statement_kinds
from ldplugin.gcc.release import Release
from ldplugin.gcc.stream import InputStream, MalformedError
from ldplugin.gcc.tree_reader import TreeReader
from resolution.int_maps import IntTable

_MAX_SSA_VERSION: Final = 1 << 24  # versions have gaps, so the size of the section does not bound them
_LOOP_HINTS: Final = 6  # safelen, unroll, owned clique, and three flags


def expect_end(stream: InputStream) -> None:
    if stream.remaining():
        raise MalformedError(f"{stream.remaining()} bytes follow the end of the body")


def read_parameters(reader: TreeReader) -> vec[i64]:
    parameters = vec[i64]()
    while parameter := reader.read_tree():
        if reader.trees.kind(parameter) < shapes.DECL:
            raise MalformedError("a parameter is not a decl")
        parameters = append(parameters, parameter)
    return parameters


@final
class FunctionReader:
    """One serves for all the functions of a release."""

    def __init__(self, release: Release) -> None:
        self.kinds: Final = statement_kinds(release)
        self.flag_names: Final = records.function_flag_names(release.major)

    def read(self, reader: TreeReader, cfg: InputStream) -> BodyRecords:
        return _Section(self, reader, cfg).read()


@final
class _Section:
    def __init__(self, owner: FunctionReader, reader: TreeReader, cfg: InputStream) -> None:
        self.owner: Final = owner
        self.reader: Final = reader
        self.cursor: Final = Cursor(reader)
        self.main: Final = reader.stream
        self.cfg: Final = cfg
        self.body: Final = BodyRecords()
        self.entrances: Final = IntTable()  # by block: one more than it has predecessors

    def read(self) -> BodyRecords:
        self._read_header()
        if self.main.uhwi():
            self.body.has_code = True
            self._read_locals_and_flags()
            self.reader.stream = self.cfg
            self._read_edges()
            self._read_layout()
            self._read_loops()
            self.reader.stream = self.main
            self._read_ssa_names()
            self._read_exception_tables()
            self._read_blocks()
        expect_end(self.cfg)
        expect_end(self.main)
        return self.body

    def _read_header(self) -> None:
        self.body.result = self.reader.read_tree()
        self.body.parameters = read_parameters(self.reader)
        self.cursor.skip_trees()  # parameters that only the debugger still knows
        self.reader.read_tree()  # the outermost scope
        self.cursor.skip_trees()  # the innermost ones, which lead to all others

    def _read_locals_and_flags(self) -> None:
        cursor, body, main = self.cursor, self.body, self.main
        body.static_chain = self.reader.read_tree()
        self.reader.read_tree()  # the save area for non-local gotos
        for _local in range(cursor.signed_count()):
            body.locals = append(body.locals, self.reader.read_tree())
        main.uhwi()  # which lowering passes have run
        main.open_bitpack()
        body.flags = main.bits(len(self.owner.flag_names))
        main.bits(32)  # two sizes of register save areas, and the last alias clique
        body.start = cursor.location()
        body.end = cursor.location()
        if main.bits(1):
            main.bits(32)  # which instance of its declaration it is
        main.close_bitpack()

    def _read_edges(self) -> None:
        cfg, entrances = self.cfg, self.entrances
        entrances.put(ENTRY_BLOCK, 1)
        entrances.put(EXIT_BLOCK, 1)
        edges = vec[i64](capacity=cfg.remaining())
        cfg.skip_numbers(2)  # where the profile is from, and the highest block number
        while (source := cfg.hwi()) != END_OF_BLOCKS:
            entrances.put(source, max(entrances.get(source), 1))
            for _edge in range(cfg.count()):
                cfg.open_bitpack()
                target = cfg.vl()
                entrances.put(target, max(entrances.get(target), 1) + 1)
                edges = append(append(append(edges, source), target), cfg.vl())
                self.cursor.location_and_scope()
                edges = append(edges, cfg.uhwi())
                cfg.uhwi()  # the quality of that probability
        self.body.edges = edges

    def _read_layout(self) -> None:
        layout, places = vec[i64]([ENTRY_BLOCK]), IntTable()
        places.put(ENTRY_BLOCK, 1)
        while (index := self.cfg.hwi()) != END_OF_BLOCKS:
            layout = append(layout, index)
            if self.entrances.get(index):
                places.put(index, len(layout))
        if not len(layout) == places.size == self.entrances.size or layout[-1] != EXIT_BLOCK:
            raise MalformedError("the order of the blocks does not fit the CFG")
        self.body.layout = layout

    def _read_loops(self) -> None:
        cfg = self.cfg
        for _loop in range(i64(1), cfg.uhwi()):  # loop 0 is the function
            header = cfg.hwi()
            if header == END_OF_BLOCKS:
                continue
            if not self.entrances.get(header):
                raise MalformedError("a loop starts at no block")
            cfg.uhwi()  # whether the bounds have been worked out
            certain = self._read_bound()
            self._read_bound()  # a likely one
            self._read_bound()  # an estimate
            start = cfg.pos
            cfg.skip_numbers(_LOOP_HINTS)
            self.body.loops.append(LoopRecord(header, certain, cfg.data[start : cfg.pos]))
            self.reader.read_tree()  # its SIMD id

    def _read_bound(self) -> int | None:
        cfg = self.cfg
        if not cfg.hwi():
            return None
        cfg.uhwi()  # the precision
        bound = 0
        for word in [int(cfg.hwi()) for _ in range(cfg.count())][::-1]:
            bound = bound << 64 | word % (1 << 64)
        return bound

    def _read_ssa_names(self) -> None:
        main, body = self.main, self.body
        limit = min(main.uhwi(), _MAX_SSA_VERSION)
        while version := main.uhwi():
            if not 0 < version < limit:
                raise MalformedError(f"the SSA version {version} is out of range")
            is_default = main.byte() != 0
            body.ssa_names = append(body.ssa_names, self.reader.read_ssa_name(version, is_default))

    def _read_exception_tables(self) -> None:
        cursor, main = self.cursor, self.main
        if not cursor.has_record(tags.TAG_EH_TABLE):
            return
        main.hwi()  # the first outermost region
        for _region in range(cursor.signed_count()):
            if tag := main.uhwi():
                self._read_region(tag - cursor.function_tag - tags.TAG_FIRST_REGION_KIND)
        for _pad in range(cursor.signed_count()):
            if cursor.has_record(tags.TAG_LANDING_PAD):
                index = main.hwi()
                main.hwi()  # the region's next one
                region = main.hwi()
                self.body.landing_pads.append((index, region, self.reader.read_tree()))
        # The run-time tables of types and of specifications are filled only after LTO has read the body.
        if main.hwi() or main.hwi() or main.uhwi():
            raise MalformedError("the exception table does not end where it should")

    def _read_region(self, kind: i64) -> None:
        reader, main = self.reader, self.main
        if not 0 <= kind < len(records.REGION_NAMES):
            raise MalformedError("an exception region is of no known kind")
        index = main.hwi()
        region = RegionRecord(index, kind, main.hwi())
        self.body.regions.append(region)
        main.skip_numbers(2)  # its first inner region, and its next peer
        if kind == records.TRY:
            while self.cursor.has_record(tags.TAG_CATCH):
                types = reader.read_tree()
                reader.read_tree()  # their filter values
                region.handlers.append((types, reader.read_tree()))
        elif kind == records.ALLOWED_EXCEPTIONS:
            types = reader.read_tree()
            region.handlers.append((types, reader.read_tree()))
            main.uhwi()  # the filter value
        elif kind == records.MUST_NOT_THROW:
            region.failure = reader.read_tree()
            main.open_bitpack()
            reader.read_location()
            main.close_bitpack()
        main.hwi()  # its first landing pad

    def _read_blocks(self) -> None:
        main, body = self.main, self.body
        statements = StatementReader(self.cursor, self.owner.kinds, body.asms)
        blocks = vec[i64](capacity=len(body.layout) * records.BLOCK)
        for index in body.layout:
            tag = main.uhwi() - self.cursor.function_tag
            if (tag != tags.TAG_BLOCK and tag != tags.TAG_EMPTY_BLOCK) or main.uhwi() != index:
                raise MalformedError(f"block {index} is missing")
            count = main.hwi()
            # The count's quality, and the flags.
            main.skip_numbers(3 if self.reader.trees.release.has_block_discriminators else 2)
            if tag == tags.TAG_BLOCK:
                statements.read_block(self.entrances.get(index) - 1)
            blocks = append(append(append(blocks, index), count), len(statements.cells))
        if main.uhwi():
            raise MalformedError("there are more blocks than the CFG has")
        body.blocks, body.statements = blocks, statements.cells
