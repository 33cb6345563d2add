"""Decodes the statements and PHIs of a body, block by block."""

from typing import Final, final

from librt.vecs import append, extend, vec
from mypy_extensions import i64

from ldplugin.gcc.bodies import records
from ldplugin.gcc.bodies.cursor import TAG_EH_REGION, TAG_EMPTY_BLOCK, Cursor
from ldplugin.gcc.bodies.records import DETAIL, KIND, KIND_NAMES, OPERAND_COUNT, OPERANDS, AsmRecord
from ldplugin.gcc.release import Release
from ldplugin.gcc.stream import InputStream, MalformedError

_TRANSACTION_LABELS: Final = 3
_NOT_LOWERED: Final = -1
_BLANK: Final = vec[i64]([0] * OPERANDS)

# Kinds of value histogram, which `-fprofile-use` leaves on statements.
_HISTOGRAM_KIND_BITS: Final = 3
_INTERVAL: Final = 0
_TOP_VALUES: Final = (2, 3)  # of a value, and of an indirect call
_COUNTERS: Final = {1: 2, 4: 2, 5: 1, 6: 1}  # powers of two, average, bitwise or, time of first run


def statement_kinds(release: Release) -> vec[i64]:
    """By GIMPLE code."""
    names = [code.removeprefix("gimple_") for code in release.gimple_codes]
    return vec[i64]([KIND_NAMES.index(name) if name in KIND_NAMES else _NOT_LOWERED for name in names])


@final
class StatementReader:
    def __init__(self, cursor: Cursor, kinds: vec[i64], asms: list[AsmRecord]) -> None:
        self.cursor: Final = cursor
        self.stream: Final = cursor.reader.stream
        self.cells: vec[i64] = vec[i64](capacity=self.stream.remaining())
        self._kinds: Final = kinds
        self._asms: Final = asms

    def read_block(self, predecessors: i64) -> None:
        stream = self.stream
        while tag := stream.uhwi():
            at = self._begin(tag)
            self._read_statement(at)
            if self.cursor.has_record(TAG_EH_REGION):
                self.cells[at + records.LANDING_PAD] = stream.hwi()
        while tag := stream.uhwi():
            at = self._begin(tag)
            if self.cells[at + KIND] != records.PHI:
                raise MalformedError("a statement stands among the PHIs")
            self._read_phi(at, predecessors)

    def _begin(self, tag: i64) -> i64:
        code = tag - (self.cursor.function_tag + TAG_EMPTY_BLOCK - len(self._kinds))
        if not 0 <= code < len(self._kinds):
            raise MalformedError(f"{tag} is not the tag of a statement")
        if self._kinds[code] == _NOT_LOWERED:
            raise MalformedError(f"a {self.cursor.trees.release.gimple_codes[code]} cannot be in a lowered body")
        at: i64 = len(self.cells)
        self.cells = extend(self.cells, _BLANK)
        self.cells[at + KIND] = self._kinds[code]
        return at

    def _push(self, operand: i64) -> None:
        self.cells = append(self.cells, operand)

    def _read_phi(self, at: i64, predecessors: i64) -> None:
        stream, reader = self.stream, self.cursor.reader
        self.cells[at + OPERAND_COUNT] = 1 + 2 * predecessors
        self._push(reader.ssa_name(stream.uhwi()))
        for _value in range(predecessors):
            self._push(reader.read_tree())
            self._push(stream.uhwi())
            stream.open_bitpack()
            self.cursor.location_and_scope()

    def _read_statement(self, at: i64) -> None:
        stream, cells = self.stream, self.cells
        kind = cells[at + KIND]
        stream.open_bitpack()
        count = stream.vl()
        stream.bits(2 if kind == records.ASSIGN else 1)  # warnings are suppressed; the store bypasses the cache
        cells[at + records.IS_VOLATILE] = stream.bits(1)
        has_histogram = stream.bits(1) != 0
        subcode = cells[at + records.SUBCODE] = stream.vl()
        file, line, column = self.cursor.location_and_scope()
        cells[at + records.FILE], cells[at + records.LINE], cells[at + records.COLUMN] = file, line, column
        cells[at + records.SCOPE] = self.cursor.scope

        if kind < records.RESX:
            self._read_operands(at, count)
        elif kind == records.CALL:
            self._read_operands(at, count)
            detail = stream.uhwi() if subcode & records.CALL_INTERNAL else self.cursor.reader.read_tree()
            self.cells[at + DETAIL] = detail
        else:
            self._read_rare(at, kind, count)
        while has_histogram:
            has_histogram = _skip_histogram(stream)

    def _read_rare(self, at: i64, kind: i64, count: i64) -> None:
        if kind == records.RESX or kind == records.EH_DISPATCH:
            self.cells[at + DETAIL] = self.stream.hwi()
        elif kind == records.ASM:
            self.cells[at + DETAIL] = len(self._asms)
            self._asms.append(self._read_asm(count))
            self._read_operands(at, count)
        elif kind == records.EH_MUST_NOT_THROW:
            self._read_operands(at, 1)
        elif kind == records.TRANSACTION:
            self._read_operands(at, _TRANSACTION_LABELS)
        elif kind == records.PHI:
            raise MalformedError("a PHI stands among the statements")

    def _read_operands(self, at: i64, count: i64) -> None:
        self.cells[at + OPERAND_COUNT] = self.stream.bounded(count)
        for _operand in range(count):
            self._push(self.cursor.operand())

    def _read_asm(self, count: i64) -> AsmRecord:
        stream = self.stream
        inputs, outputs, clobbers, labels = stream.count(), stream.count(), stream.count(), stream.count()
        if inputs + outputs + clobbers + labels != count:
            raise MalformedError("an asm statement has the wrong number of operands")
        return AsmRecord(self.cursor.reader.strings.c_string_at(stream.uhwi()), outputs, inputs, clobbers)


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
