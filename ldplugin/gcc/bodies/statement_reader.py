"""Decodes the statements and PHIs of one block."""

from typing import Final

from mypy_extensions import i64

from ldplugin.gcc.bodies import gimple
from ldplugin.gcc.bodies.cursor import TAG_EH_REGION, TAG_EMPTY_BLOCK, Cursor
from ldplugin.gcc.bodies.function import Function
from ldplugin.gcc.bodies.gimple import Gimple
from ldplugin.gcc.release import TreeCode
from ldplugin.gcc.stream import InputStream, MalformedError
from ldplugin.inputs.files import decode_name
from resolution.walkers.code import Block, Operand

_SINGLE_RHS: Final = 4
_TRANSACTION_LABELS: Final = 3

# Kinds of value histogram, which `-fprofile-use` leaves on statements.
_HISTOGRAM_KIND_BITS: Final = 3
_INTERVAL: Final = 0
_TOP_VALUES: Final = (2, 3)  # of a value, and of an indirect call
_COUNTERS: Final = {1: 2, 4: 2, 5: 1, 6: 1}  # powers of two, average, bitwise or, time of first run


def read_block_contents(cursor: Cursor, function: Function, block: Block) -> None:
    stream = cursor.reader.stream
    while tag := stream.uhwi():
        statement = _read_statement(cursor, _code_of(cursor, tag))
        if cursor.has_record(TAG_EH_REGION):
            statement.landing_pad = stream.hwi()
        block.statements.append(statement)
    while tag := stream.uhwi():
        if _code_of(cursor, tag) != "gimple_phi":
            raise MalformedError("a statement stands among the PHIs")
        block.phis.append(_read_phi(cursor, function, block))


def _code_of(cursor: Cursor, tag: i64) -> str:
    codes = cursor.trees.release.gimple_codes
    index = tag - (cursor.function_tag + TAG_EMPTY_BLOCK - len(codes))
    if not 0 <= index < len(codes):
        raise MalformedError(f"{tag} is not the tag of a statement")
    return codes[index]


def _read_phi(cursor: Cursor, function: Function, block: Block) -> Gimple:
    stream = cursor.reader.stream
    result = function.ssa_names.get(stream.uhwi())
    if result is None:
        raise MalformedError("a PHI defines an unknown SSA name")
    predecessors = {edge.source.index: edge.source for edge in block.predecessors}
    phi = gimple.Phi([result], [])
    for _ in block.predecessors:
        phi.operands.append(cursor.tree())
        source = predecessors.get(stream.uhwi())
        if source is None:
            raise MalformedError("a PHI has a value from a block that does not lead to it")
        phi.sources.append(source)
        stream.open_bitpack()
        cursor.location_and_scope()
    return phi


def _read_statement(cursor: Cursor, code: str) -> Gimple:
    stream = cursor.reader.stream
    stream.open_bitpack()
    count = stream.vl()
    stream.bits(2 if code == "gimple_assign" else 1)  # warnings are suppressed; the store bypasses the cache
    is_volatile = stream.bits(1) != 0
    has_histogram = stream.bits(1) != 0
    subcode = stream.vl()
    location = cursor.location_and_scope()

    statement = _read_own_part(cursor, code, count, subcode)
    statement.subcode = subcode
    statement.is_volatile = is_volatile
    statement.location = location
    statement.scope = cursor.scope
    while has_histogram:
        has_histogram = _skip_histogram(stream)
    return statement


def _read_own_part(cursor: Cursor, code: str, count: i64, subcode: i64) -> Gimple:
    kind = code.removeprefix("gimple_")
    if kind == "assign":
        operation = _tree_code(cursor, subcode)
        assign = gimple.Assign(operation.name, operation.rhs_class == _SINGLE_RHS, _operands(cursor, count))
        source = assign.operand(1)
        if assign.is_single and source is not None:
            assign.code = source.code  # passes replace the tree and leave the code as it was
        return assign
    if kind == "call":
        return _read_call(cursor, count, subcode)
    if kind == "debug":
        return gimple.Debug(kind, _operands(cursor, count))
    if kind == "cond":
        return gimple.Cond(_tree_code(cursor, subcode).name, _operands(cursor, count))
    if kind == "return":
        return gimple.Return(kind, _operands(cursor, count))
    if kind == "switch":
        return gimple.Switch(kind, _operands(cursor, count))
    if kind in ("label", "goto", "nop"):
        return Gimple(kind, _operands(cursor, count))
    if kind == "predict":
        return gimple.Predict(kind)
    if kind in ("resx", "eh_dispatch"):
        return gimple.RegionStatement(kind, cursor.reader.stream.hwi())
    if kind == "asm":
        return _read_asm(cursor, count)
    if kind == "eh_must_not_throw":
        return Gimple(kind, _operands(cursor, 1))
    if kind == "transaction":
        return Gimple(kind, _operands(cursor, _TRANSACTION_LABELS))
    raise MalformedError(f"a {code} cannot be in a lowered body")


def _tree_code(cursor: Cursor, code: i64) -> TreeCode:
    codes = cursor.trees.release.tree_codes
    if not 0 <= code < len(codes):
        raise MalformedError(f"{code} is not an operation")
    return codes[code]


def _operands(cursor: Cursor, count: i64) -> list[Operand | None]:
    return [cursor.operand() for _ in range(cursor.reader.stream.bounded(count))]


def _read_call(cursor: Cursor, count: i64, subcode: i64) -> Gimple:
    call = gimple.Call(_operands(cursor, count))
    if subcode & gimple.CALL_INTERNAL:
        names, number = cursor.trees.release.internal_fns, cursor.reader.stream.uhwi()
        call.internal_fn = names[number] if 0 <= number < len(names) else f"IFN_{number}"
    else:
        call.function_type = cursor.tree()
    return call


def _read_asm(cursor: Cursor, count: i64) -> Gimple:
    stream = cursor.reader.stream
    inputs, outputs, clobbers, labels = stream.count(), stream.count(), stream.count(), stream.count()
    if inputs + outputs + clobbers + labels != count:
        raise MalformedError("an asm statement has the wrong number of operands")
    text = decode_name(cursor.reader.strings.c_string_at(stream.uhwi()))
    return gimple.Asm(text, _operands(cursor, count), outputs, inputs, clobbers)


def _skip_histogram(stream: InputStream) -> bool:
    """Returns whether another follows."""
    stream.open_bitpack()
    kind = stream.bits(_HISTOGRAM_KIND_BITS)
    has_next = stream.bits(1) != 0
    if kind == _INTERVAL:
        stream.hwi()  # where it starts
        stream.skip_numbers(stream.count() + 2)
    elif kind in _TOP_VALUES:
        stream.hwi()  # how often the statement ran
        stream.skip_numbers(2 * stream.bounded(stream.hwi()))
    elif kind in _COUNTERS:
        stream.skip_numbers(_COUNTERS[kind])
    else:
        raise MalformedError(f"{kind} is not a kind of histogram")
    return has_next
