"""Decodes a function's section.

The order is: result, parameters and scopes; locals and flags; the CFG, which has a stream of its own; SSA names;
exception regions; and then each block's statements. Virtual operands are not streamed.
"""

from typing import Final, final

from librt.vecs import extend
from mypy_extensions import i64, u32

from ldplugin.gcc import shapes
from ldplugin.gcc.bodies import cursor as tags
from ldplugin.gcc.bodies.cursor import Cursor
from ldplugin.gcc.bodies.function import Function, Handler, LandingPad, Loop, Region
from ldplugin.gcc.bodies.gimple import Gimple
from ldplugin.gcc.bodies.statement_reader import read_block_contents
from ldplugin.gcc.bodies.views import SSA_IS_DEFAULT, SSA_VERSION, Decl, SsaName, values_of
from ldplugin.gcc.stream import InputStream, MalformedError
from ldplugin.gcc.tree_reader import TreeReader
from ldplugin.gcc.trees import NULL_TREE, zeros
from resolution.walkers.code import Block, Operand
from resolution.walkers.memory import symbol_uses

_ENTRY: Final = 0
_EXIT: Final = 1
_END: Final = -1
_ALWAYS: Final = 1 << 27  # as a probability; a larger one is unknown
_MAX_SSA_VERSION: Final = 1 << 24  # versions have gaps, so the size of the section does not bound them
_LOOP_HINTS: Final = 6  # safelen, unroll, owned clique, and three flags
_REGION_KINDS: Final = ("cleanup", "try", "allowed_exceptions", "must_not_throw")
_EDGE_FLAGS_IN_ORDER: Final = """
    fallthru abnormal abnormal_call eh preserve fake dfs_back irreducible_loop true_value false_value executable
    crossing sibcall can_fallthru loop_exit tm_uninstrumented tm_abort ignore
"""
_EDGE_FLAGS: Final = _EDGE_FLAGS_IN_ORDER.split()
_EDGE_FLAG_NAMES: Final[dict[int, tuple[str, ...]]] = {}
_FUNCTION_FLAGS_IN_ORDER: Final = """
    is_thunk has_local_explicit_reg_vars returns_pcc_struct returns_struct can_throw_non_call_exceptions
    can_delete_dead_exceptions always_inline_functions_inlined after_inlining stdarg has_nonlocal_label
    has_forced_label_in_static calls_alloca calls_setjmp calls_eh_return has_force_vectorize_loops has_simduid_loops
    has_musttail has_unroll assume_function
"""
_FIRST_RELEASE: Final = {"assume_function": 13, "has_musttail": 15, "has_unroll": 15}
_FUNCTION_FLAGS: Final = [(name, _FIRST_RELEASE.get(name, 0)) for name in _FUNCTION_FLAGS_IN_ORDER.split()]


def _edge_flags(word: i64) -> tuple[str, ...]:
    names = _EDGE_FLAG_NAMES.get(word)
    if names is None:
        if word >> len(_EDGE_FLAGS):
            raise MalformedError("an edge has unknown flags")
        names = _EDGE_FLAG_NAMES[word] = tuple([name for bit, name in enumerate(_EDGE_FLAGS) if word >> bit & 1])
    return names


def expect_end(stream: InputStream) -> None:
    if stream.remaining():
        raise MalformedError(f"{stream.remaining()} bytes follow the end of the body")


@final
class FunctionReader:
    def __init__(self, reader: TreeReader, cfg: InputStream, decl: Decl) -> None:
        self.cursor: Final = Cursor(reader)
        self.main: Final = reader.stream
        self.cfg: Final = cfg
        self.function: Final = Function(decl)
        self.blocks: Final = {_ENTRY: Block(_ENTRY, "entry"), _EXIT: Block(_EXIT, "exit")}

    def read(self) -> Function:
        self._read_header()
        if self.main.uhwi():
            self._read_locals_and_flags()
            self.cursor.reader.stream = self.cfg
            self._read_edges()
            self._read_layout()
            self._read_loops()
            self.cursor.reader.stream = self.main
            self._read_ssa_names()
            self._read_exception_tables()
            self._read_blocks()
        else:
            self.function.blocks = list(self.blocks.values())
        expect_end(self.cfg)
        expect_end(self.main)
        return self.function

    def _read_header(self) -> None:
        cursor = self.cursor
        self.function.result = cursor.tree()
        while (parameter := cursor.tree()) is not None:
            if not isinstance(parameter, Decl):
                raise MalformedError("a parameter is not a decl")
            self.function.parameters.append(parameter)
        cursor.tree_vector()  # parameters that only the debugger still knows
        cursor.tree()  # the outermost scope
        cursor.tree_vector()  # the innermost ones, which lead to all others

    def _read_locals_and_flags(self) -> None:
        cursor, function, main = self.cursor, self.function, self.main
        function.static_chain = cursor.tree()
        cursor.tree()  # the save area for non-local gotos
        for _ in range(cursor.signed_count()):
            local = cursor.tree()
            if isinstance(local, Decl):
                function.locals.append(local)
        main.uhwi()  # which lowering passes have run
        main.open_bitpack()
        for name, since in _FUNCTION_FLAGS:
            if cursor.trees.release.major >= since and main.bits(1):
                function.flags.append(name)
        for width in (8, 8, 16):  # two sizes of register save areas, and the last alias clique
            main.bits(width)
        function.start = cursor.location()
        function.end = cursor.location()
        if main.bits(1):
            main.bits(32)  # which instance of its declaration it is
        main.close_bitpack()

    def _block(self, index: i64) -> Block:
        block = self.blocks.get(index)
        if block is None:
            block = self.blocks[index] = Block(index)
        return block

    def _read_edges(self) -> None:
        cfg = self.cfg
        cfg.skip_numbers(2)  # where the profile is from, and the highest block number
        while (index := cfg.hwi()) != _END:
            source = self._block(index)
            for _ in range(cfg.count()):
                cfg.open_bitpack()
                target = self._block(cfg.vl())
                edge = source.connect(target, _edge_flags(cfg.vl()))
                self.cursor.location_and_scope()
                probability = cfg.uhwi()
                cfg.uhwi()  # its quality
                if 0 <= probability <= _ALWAYS:
                    edge.probability = int(probability) / _ALWAYS

    def _read_layout(self) -> None:
        layout = self.function.blocks = [self.blocks[_ENTRY]]
        while (index := self.cfg.hwi()) != _END:
            layout.append(self._block(index))
        if not len(layout) == len(set(layout)) == len(self.blocks) or layout[-1].index != _EXIT:
            raise MalformedError("the order of the blocks does not fit the CFG")

    def _read_loops(self) -> None:
        cfg = self.cfg
        for _ in range(1, cfg.uhwi()):  # loop 0 is the function
            header = cfg.hwi()
            if header == _END:
                continue
            cfg.uhwi()  # whether the bounds have been worked out
            certain = self._read_bound()
            self._read_bound()  # a likely one
            self._read_bound()  # an estimate
            cfg.skip_numbers(_LOOP_HINTS)
            self.cursor.tree()  # its SIMD id
            self.function.loops.append(Loop(self._block(header), certain))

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
        main, reader, trees = self.main, self.cursor.reader, self.cursor.trees
        limit = min(main.uhwi(), _MAX_SSA_VERSION)
        while version := main.uhwi():
            if not 0 < version < limit:
                raise MalformedError(f"the SSA version {version} is out of range")
            is_default = main.byte()
            origin = reader.read_tree()  # its variable, or if it has none its type
            is_variable = trees.kind(origin) >= shapes.DECL
            name = trees.count
            at = trees.begin(trees.release.code_of["ssa_name"])
            trees.push(trees.reference(origin, shapes.TREE_TYPE) if is_variable else origin)
            trees.push(origin if is_variable else NULL_TREE)
            trees.end(at)
            trees.set(name, SSA_VERSION, version)
            trees.set(name, SSA_IS_DEFAULT, is_default)
            if version >= len(reader.ssa_names):
                reader.ssa_names = extend(reader.ssa_names, zeros(version + 1))
            reader.ssa_names[version] = u32(name)
            self.function.ssa_names[version] = SsaName(trees, name)

    def _read_exception_tables(self) -> None:
        cursor, main = self.cursor, self.main
        if not cursor.has_record(tags.TAG_EH_TABLE):
            return
        main.hwi()  # the first outermost region
        for _ in range(cursor.signed_count()):
            if tag := main.uhwi():
                self._read_region(tag - cursor.function_tag - tags.TAG_FIRST_REGION_KIND)
        for _ in range(cursor.signed_count()):
            if cursor.has_record(tags.TAG_LANDING_PAD):
                index = main.hwi()
                main.hwi()  # the region's next one
                region = main.hwi()
                self.function.landing_pads[index] = LandingPad(region, cursor.tree())
        # The run-time tables of types and of specifications are filled only after LTO has read the body.
        if main.hwi() or main.hwi() or main.uhwi():
            raise MalformedError("the exception table does not end where it should")

    def _read_region(self, kind: i64) -> None:
        cursor, main = self.cursor, self.main
        if not 0 <= kind < len(_REGION_KINDS):
            raise MalformedError("an exception region is of no known kind")
        index = main.hwi()
        region = self.function.regions[index] = Region(index, _REGION_KINDS[kind], main.hwi())
        main.skip_numbers(2)  # its first inner region, and its next peer
        if region.kind == "try":
            while cursor.has_record(tags.TAG_CATCH):
                types = self._read_caught_types()
                cursor.tree()  # their filter values
                region.handlers.append(Handler(types, cursor.tree()))
        elif region.kind == "allowed_exceptions":
            types = self._read_caught_types()
            region.handlers.append(Handler(types, cursor.tree()))
            main.uhwi()  # the filter value
        elif region.kind == "must_not_throw":
            region.failure = cursor.tree()
            main.open_bitpack()
            cursor.location()
            main.close_bitpack()
        main.hwi()  # its first landing pad

    def _read_caught_types(self) -> list[Operand]:
        return [use.symbol for address in values_of(self.cursor.tree()) for use in symbol_uses(address)]

    def _read_blocks(self) -> None:
        cursor, main, release = self.cursor, self.main, self.cursor.trees.release
        uid = 0
        for block in self.function.blocks:
            tag = main.uhwi() - cursor.function_tag
            if (tag != tags.TAG_BLOCK and tag != tags.TAG_EMPTY_BLOCK) or main.uhwi() != block.index:
                raise MalformedError(f"block {block.index} is missing")
            count = main.hwi()
            block.count = int(count) if 0 <= count < release.uninitialized_count else None
            main.skip_numbers(3 if release.has_block_discriminators else 2)  # the count's quality, and the flags
            if tag == tags.TAG_BLOCK:
                read_block_contents(cursor, self.function, block)
            for statement in block.phis + block.statements:
                assert isinstance(statement, Gimple)
                uid += 1
                statement.uid = uid
        if main.uhwi():
            raise MalformedError("there are more blocks than the CFG has")
