"""Spells out a function: its CFG, exception regions, statements and parameters."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from ldplugin.gcc import shapes
from ldplugin.gcc.bodies import records
from ldplugin.gcc.bodies.records import DETAIL, KIND, OPERAND_COUNT, OPERANDS, SUBCODE, BodyRecords
from ldplugin.gcc.icf.spelling import CALLEE, CLOBBERED, VALUE, IncomparableError, Speller
from ldplugin.gcc.icf.type_keys import TypeKeys
from ldplugin.gcc.trees import Trees
from resolution.callgraph import Node
from resolution.ipa.prevailing import survivor_of

_CALLEE_PLACE: Final = 1
_TERNARY_TO_UNARY: Final = (1, 2, 3)  # the classes of right-hand side that are operations


def spell_function(speller: Speller, trees: Trees, types: TypeKeys, node: Node, body: BodyRecords) -> None:
    if not body.has_code or body.static_chain or body.asms:  # asm may define labels, and count on being there twice
        raise IncomparableError
    speller.out.uhwi(body.flags)
    _spell_control_flow(speller, body)
    _spell_regions(speller, body)
    cells = body.statements
    at: i64 = 0
    for row in range(i64(0), len(body.blocks), records.BLOCK):
        speller.out.uhwi(body.blocks[row + records.INDEX])
        while at < body.blocks[row + records.END]:
            if cells[at + KIND] != records.DEBUG:  # so that -g changes nothing
                _spell_statement(speller, trees, types, cells, at)
            at += OPERANDS + cells[at + OPERAND_COUNT]
        speller.out.uhwi(0)
    _spell_parameters(speller, trees, types, node, body)


def _spell_control_flow(speller: Speller, body: BodyRecords) -> None:
    out, edges = speller.out, body.edges
    out.uhwi(len(edges))
    for at in range(i64(0), len(edges), records.EDGE):
        out.uhwi(edges[at + records.SOURCE])
        out.uhwi(edges[at + records.TARGET])
        out.uhwi(edges[at + records.EDGE_FLAGS])
    out.uhwi(len(body.loops))
    for loop in body.loops:
        out.uhwi(loop.header)
        out.write(loop.hints)
        out.cstring(b"" if loop.max_iterations is None else f"{loop.max_iterations:x}".encode())


def _spell_regions(speller: Speller, body: BodyRecords) -> None:
    out = speller.out
    out.uhwi(len(body.regions))
    for region in body.regions:
        out.hwi(region.index)
        out.hwi(region.kind)
        out.hwi(region.outer)
        speller.operand(region.failure)
        out.uhwi(len(region.handlers))
        for caught, label in region.handlers:
            speller.operand(caught)
            speller.operand(label)
    out.uhwi(len(body.landing_pads))
    for index, owner, label in body.landing_pads:
        out.hwi(index)
        out.hwi(owner)
        speller.operand(label)


def _spell_statement(speller: Speller, trees: Trees, types: TypeKeys, cells: vec[i64], at: i64) -> None:
    out = speller.out
    kind, count, subcode = cells[at + KIND], cells[at + OPERAND_COUNT], cells[at + SUBCODE]
    if kind == records.TRANSACTION:
        raise IncomparableError
    out.uhwi(kind + 1)
    out.uhwi(count)
    out.hwi(cells[at + records.LANDING_PAD])
    if kind == records.PHI:
        speller.operand(cells[at + OPERANDS])
        for place in range(at + OPERANDS + 1, at + OPERANDS + count, 2):
            speller.operand(cells[place])
            out.uhwi(cells[place + 1])
        return
    if kind == records.ASSIGN and count == 2 and trees.release.tree_codes[subcode].rhs_class not in _TERNARY_TO_UNARY:
        subcode = 0  # it is the operand's code, or was before a pass replaced the operand
    out.uhwi(i64(0) if kind == records.PREDICT else subcode)
    has_type = kind == records.CALL and not subcode & records.CALL_INTERNAL
    out.uhwi(types.value(speller.known(cells[at + DETAIL])) if has_type else cells[at + DETAIL])
    clobbers = kind == records.ASSIGN and count == 2 and trees.is_clobber(cells[at + OPERANDS + 1])
    for place in range(count):
        use: i64 = CALLEE if has_type and place == _CALLEE_PLACE else CLOBBERED if clobbers else VALUE
        speller.operand(cells[at + OPERANDS + place], use)


def _spell_parameters(speller: Speller, trees: Trees, types: TypeKeys, node: Node, body: BodyRecords) -> None:
    """Those that are used have been spelt where they were."""
    out = speller.out
    out.uhwi(len(body.parameters))
    for parameter in body.parameters:
        out.uhwi(speller.number_of(parameter))
        out.uhwi(types.value(speller.type_of(parameter)))
    uses_this = len(body.parameters) > 0 and speller.number_of(body.parameters[0]) != 0
    if trees.code_name(node.signature) != "method_type" or not (uses_this or node.cxx_structor):
        return
    out.uhwi(1)  # `this` is never null
    makes_calls = len(node.indirect_calls) > 0 or any(survivor_of(edge.callee).definition for edge in node.callees)
    if node.options.devirtualize and ((node.cxx_structor and not node.cxx_destructor) or (uses_this and makes_calls)):
        speller.class_of(trees.class_of_method(node.signature))


def has_register_parameters(trees: Trees, body: BodyRecords) -> bool:
    """Whether each parameter can be an SSA name, as far as its decl tells."""
    for parameter in body.parameters:
        if not trees.is_register(parameter):
            return False
    return trees.kind(body.result) == shapes.DECL
