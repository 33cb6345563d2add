"""Makes the objects that users see from the records of a body."""

from typing import Final, final

from mypy_extensions import i64

from ldplugin.gcc.bodies import gimple, records
from ldplugin.gcc.bodies.function import Function, Handler, LandingPad, Loop, Region
from ldplugin.gcc.bodies.gimple import Gimple
from ldplugin.gcc.bodies.records import ALWAYS, DETAIL, ENTRY_BLOCK, EXIT_BLOCK, OPERAND_COUNT, OPERANDS, BodyRecords
from ldplugin.gcc.bodies.views import Decl, SsaName, location_in, values_of, view
from ldplugin.gcc.release import TreeCode
from ldplugin.gcc.stream import MalformedError
from ldplugin.gcc.trees import SSA_VERSION
from ldplugin.inputs.files import decode_name
from resolution.walkers.code import Block, Operand
from resolution.walkers.memory import symbol_uses

_SINGLE_RHS: Final = 4
_EDGE_FLAGS_IN_ORDER: Final = """
    fallthru abnormal abnormal_call eh preserve fake dfs_back irreducible_loop true_value false_value executable
    crossing sibcall can_fallthru loop_exit tm_uninstrumented tm_abort ignore
"""
_EDGE_FLAGS: Final = _EDGE_FLAGS_IN_ORDER.split()
_EDGE_FLAG_NAMES: Final[dict[int, tuple[str, ...]]] = {}


def _edge_flags(word: i64) -> tuple[str, ...]:
    names = _EDGE_FLAG_NAMES.get(word)
    if names is None:
        if word >> len(_EDGE_FLAGS):
            raise MalformedError("an edge has unknown flags")
        names = _EDGE_FLAG_NAMES[word] = tuple([name for bit, name in enumerate(_EDGE_FLAGS) if word >> bit & 1])
    return names


def build_function(body: BodyRecords, decl: Decl) -> Function:
    return _Builder(body, decl).build()


@final
class _Builder:
    def __init__(self, body: BodyRecords, decl: Decl) -> None:
        self.body: Final = body
        self.trees: Final = decl.trees
        self.function: Final = Function(decl)
        self.blocks: Final[dict[int, Block]] = {index: Block(index) for index in body.layout}
        self.blocks.update({ENTRY_BLOCK: Block(ENTRY_BLOCK, "entry"), EXIT_BLOCK: Block(EXIT_BLOCK, "exit")})

    def build(self) -> Function:
        body, trees, function = self.body, self.trees, self.function
        function.result, function.static_chain = view(trees, body.result), view(trees, body.static_chain)
        function.parameters = [Decl(trees, tree) for tree in body.parameters]
        function.locals = [local for tree in body.locals if isinstance(local := view(trees, tree), Decl)]
        names = records.function_flag_names(trees.release.major) if body.flags else []
        function.flags = [name for bit, name in enumerate(names) if body.flags >> bit & 1]
        function.start, function.end = location_in(trees, *body.start), location_in(trees, *body.end)
        function.ssa_names = {trees.get(tree, SSA_VERSION): SsaName(trees, tree) for tree in body.ssa_names}
        function.blocks = list(self.blocks.values())
        function.loops = [Loop(self.blocks[loop.header], loop.max_iterations) for loop in body.loops]
        self._add_edges()
        self._add_regions()
        self._fill_blocks()
        return function

    def _add_edges(self) -> None:
        edges = self.body.edges
        for at in range(i64(0), len(edges), records.EDGE):
            source, target = self.blocks[edges[at + records.SOURCE]], self.blocks[edges[at + records.TARGET]]
            edge = source.connect(target, _edge_flags(edges[at + records.EDGE_FLAGS]))
            if 0 <= edges[at + records.PROBABILITY] <= ALWAYS:
                edge.probability = int(edges[at + records.PROBABILITY]) / ALWAYS

    def _add_regions(self) -> None:
        trees, function = self.trees, self.function
        for record in self.body.regions:
            region = Region(record.index, records.REGION_NAMES[record.kind], record.outer)
            region.failure = view(trees, record.failure)
            for types, label in record.handlers:
                caught = [use.symbol for address in values_of(view(trees, types)) for use in symbol_uses(address)]
                region.handlers.append(Handler(caught, view(trees, label)))
            function.regions[record.index] = region
        for index, owner, label in self.body.landing_pads:
            function.landing_pads[index] = LandingPad(owner, view(trees, label))

    def _fill_blocks(self) -> None:
        rows, cells = self.body.blocks, self.body.statements
        at: i64 = 0
        uid = 0
        for row in range(i64(0), len(rows), records.BLOCK):
            block, count = self.blocks[rows[row + records.INDEX]], rows[row + records.COUNT]
            block.count = int(count) if 0 <= count < self.trees.release.uninitialized_count else None
            while at < rows[row + records.END]:
                if cells[at + records.KIND] == records.PHI:
                    block.phis.append(self._phi(at, block))
                else:
                    block.statements.append(self._statement(at))
                at += OPERANDS + cells[at + OPERAND_COUNT]
            for statement in block.phis + block.statements:
                assert isinstance(statement, Gimple)
                uid += 1
                statement.uid = uid

    def _phi(self, at: i64, block: Block) -> Gimple:
        cells = self.body.statements
        predecessors = {edge.source.index: edge.source for edge in block.predecessors}
        phi = gimple.Phi([view(self.trees, cells[at + OPERANDS])], [])
        for place in range(at + OPERANDS + 1, at + OPERANDS + cells[at + OPERAND_COUNT], 2):
            source = predecessors.get(cells[place + 1])
            if source is None:
                raise MalformedError("a PHI has a value from a block that does not lead to it")
            phi.operands.append(view(self.trees, cells[place]))
            phi.sources.append(source)
        return phi

    def _statement(self, at: i64) -> Gimple:
        trees, cells = self.trees, self.body.statements
        operands: list[Operand | None] = [
            view(trees, cells[at + OPERANDS + place]) for place in range(cells[at + OPERAND_COUNT])
        ]
        subcode = cells[at + records.SUBCODE]
        statement = self._of_kind(cells[at + records.KIND], subcode, cells[at + DETAIL], operands)
        statement.subcode = subcode
        statement.is_volatile = cells[at + records.IS_VOLATILE] != 0
        file, line, column = cells[at + records.FILE], cells[at + records.LINE], cells[at + records.COLUMN]
        statement.location = location_in(trees, file, line, column)
        statement.scope = view(trees, cells[at + records.SCOPE])
        statement.landing_pad = cells[at + records.LANDING_PAD]
        return statement

    def _of_kind(self, kind: i64, subcode: i64, detail: i64, operands: list[Operand | None]) -> Gimple:
        name = records.KIND_NAMES[kind]
        if kind == records.ASSIGN:
            return self._assign(subcode, operands)
        if kind == records.CALL:
            return self._call(subcode, detail, operands)
        if kind == records.DEBUG:
            return gimple.Debug(name, operands)
        if kind == records.COND:
            return gimple.Cond(self._tree_code(subcode).name, operands)
        if kind == records.RETURN:
            return gimple.Return(name, operands)
        if kind == records.SWITCH:
            return gimple.Switch(name, operands)
        if kind == records.PREDICT:
            return gimple.Predict(name)
        if kind == records.RESX or kind == records.EH_DISPATCH:
            return gimple.RegionStatement(name, detail)
        if kind == records.ASM:
            asm = self.body.asms[detail]
            return gimple.Asm(decode_name(asm.text), operands, asm.outputs, asm.inputs, asm.clobbers)
        return Gimple(name, operands)

    def _assign(self, subcode: i64, operands: list[Operand | None]) -> Gimple:
        operation = self._tree_code(subcode)
        assign = gimple.Assign(operation.name, operation.rhs_class == _SINGLE_RHS, operands)
        source = assign.operand(1)
        if assign.is_single and source is not None:
            assign.code = source.code  # passes replace the tree and leave the code as it was
        return assign

    def _call(self, subcode: i64, detail: i64, operands: list[Operand | None]) -> Gimple:
        call = gimple.Call(operands)
        if subcode & records.CALL_INTERNAL:
            names = self.trees.release.internal_fns
            call.internal_fn = names[detail] if 0 <= detail < len(names) else f"IFN_{detail}"
        else:
            call.function_type = view(self.trees, detail)
        return call

    def _tree_code(self, code: i64) -> TreeCode:
        codes = self.trees.release.tree_codes
        if not 0 <= code < len(codes):
            raise MalformedError(f"{code} is not an operation")
        return codes[code]
