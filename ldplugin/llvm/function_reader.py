"""A function block: one record for each instruction.

An operand is the distance back to the value that it names. One that lies ahead has its type after it, in most
records. Blocks are not marked: each ends at a terminator.
"""

from __future__ import annotations

from typing import Final, final

from ldplugin.llvm.bitstream import END, SUBBLOCK, Abbreviations, Cursor, signed
from ldplugin.llvm.constants import BINARY_OPCODES, CAST_OPCODES, ValueTable
from ldplugin.llvm.metadata import Metadata
from resolution.llvm.code import LITERAL, LOCAL, SLOT, TERMINATORS, WITHOUT_RESULT, Function, Instruction, Value
from resolution.llvm.ir import Type
from resolution.walkers.code import Block, Location

CONSTANTS_BLOCK: Final = 11
METADATA_BLOCK: Final = 15
_NAMES_BLOCK: Final = 14
_ATTACHMENTS_BLOCK: Final = 16
_VALUE_NAME: Final = 1
_BLOCK_NAME: Final = 2

_DECLARE_BLOCKS: Final = 1
_SAME_LOCATION: Final = 33
_LOCATION: Final = 35
_OPERAND_BUNDLE: Final = 55
_IGNORED: Final = (60, 61, 62, 63, 64, 65, 66)  # users of block addresses, and debug records
_HAS_MATH_FLAGS: Final = 1 << 17
_ID_MASK: Final = 0xFFFFFFFF

# By code: the opcode, and a letter for each field. Letters after `*` repeat to the end of the record.
#   v a value, with its type if it lies ahead    u a value without    s the same, signed    a a value by its number
#   b a block    T the result's type    t another type    n a number that is an operand    o the operation    - unused
_RECORDS: Final = {
    2: ("binary", "vuo"),
    3: ("cast", "vTo"),
    6: ("extractelement", "vv"),
    7: ("insertelement", "vuv"),
    8: ("shufflevector", "vuu"),
    10: ("ret", "*v"),
    11: ("br", "b*bu"),
    12: ("switch", "tub*ab"),
    13: ("invoke", ""),
    15: ("unreachable", ""),
    16: ("phi", "T*sb"),
    19: ("alloca", "tta"),
    20: ("load", "vT"),
    23: ("va_arg", "tuT"),
    26: ("extractvalue", "v*n"),
    27: ("insertvalue", "vv*n"),
    28: ("compare", "vuo"),
    29: ("select", "vuv"),
    31: ("indirectbr", "tu*b"),
    34: ("call", ""),
    36: ("fence", ""),
    38: ("atomicrmw", "vuo"),
    39: ("resume", "v"),
    41: ("load", "vT"),
    43: ("getelementptr", "-t*v"),
    44: ("store", "vv"),
    45: ("store", "vv"),
    46: ("cmpxchg", "vvu"),
    47: ("landingpad", "T--*-v"),
    48: ("cleanupret", "u*b"),
    49: ("catchret", "ub"),
    50: ("catchpad", "u-*v"),
    51: ("cleanuppad", "u-*v"),
    52: ("catchswitch", "u-*b"),
    56: ("fneg", "v"),
    57: ("callbr", ""),
    58: ("freeze", "v"),
    59: ("atomicrmw", "vvo"),
}
_FLOAT_OPCODES: Final = {"add": "fadd", "sub": "fsub", "mul": "fmul", "sdiv": "fdiv", "srem": "frem"}
_FLOAT_PREDICATES: Final = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true".split()  # noqa: SIM905
_INTEGER_PREDICATES: Final = "eq ne ugt uge ult ule sgt sge slt sle".split()  # noqa: SIM905
_FIRST_INTEGER_PREDICATE: Final = 32
_ATOMIC_OPERATIONS: Final = dict(enumerate("xchg add sub and nand or xor max min umax umin fadd fsub".split()))  # noqa: SIM905
_FLOATS: Final = ("half", "bfloat", "float", "double", "x86_fp80", "fp128", "ppc_fp128")
_UNKNOWN: Final = Type("?")  # a result's type is worked out only as far as it can tell `fadd` from `add`


@final
class FunctionReader:
    def __init__(self, body: Function, types: list[Type], values: ValueTable, metadata: Metadata | None) -> None:
        self.body = body
        self.location: Location | None = None  # of the function
        self._types = types
        self._values = ValueTable(types, values)
        self._metadata = None if metadata is None else Metadata(metadata)
        self._ahead: dict[int, Value] = {}
        self._locals: list[Value | Block] = []  # in the order in which the unnamed ones are numbered
        self._bundled: list[Value] = []
        # The record that is being read.
        self._fields: list[int] = []
        self._position = 0
        self._operands: list[Value] = []
        self._operand_types: list[Type] = []
        self._labels: list[Block] = []
        self._result_type = _UNKNOWN
        self._operation = 0

    def read(self, data: bytes, cursor: Cursor, shared: Abbreviations) -> None:
        body = self.body
        body.arguments = [self._new_local(type) for type in body.symbol.type.elements[1:]]
        current = 0
        starts_block = True
        last: Instruction | None = None
        location: Location | None = None
        while (code := cursor.next()) != END:
            fields = cursor.fields
            if code == SUBBLOCK:
                self._subblock(cursor.inner.id, Cursor(data, cursor.inner, shared))
            elif code == _DECLARE_BLOCKS:
                if not 0 < fields[0] <= len(data) * 2:
                    raise ValueError(f"@{body.name} has an impossible number of blocks")
                body.blocks = [Block(index, "%") for index in range(fields[0])]
            elif code in (_LOCATION, _SAME_LOCATION):
                if self._metadata is not None and last is not None:
                    if code == _LOCATION:
                        location = self._metadata.location(fields[2], fields[0], fields[1])
                    last.location = location
            elif code == _OPERAND_BUNDLE:
                self._start(fields)
                self._read_fields("-*v")
                self._bundled += self._operands
            elif code not in _IGNORED:
                if starts_block:
                    self._locals.append(body.blocks[current])
                last = self._instruction(code, fields)
                body.append(body.blocks[current], last)
                starts_block = last.kind in TERMINATORS
                current += starts_block
        if not body.blocks:
            raise ValueError(f"@{body.name} has no blocks")
        self._number_locals()
        body.finish()

    def _subblock(self, id: int, cursor: Cursor) -> None:
        if id == CONSTANTS_BLOCK:
            self._values.read_constants(cursor)
        elif id == _NAMES_BLOCK:
            while (code := cursor.next()) != END:
                if code == _VALUE_NAME:
                    self._values.value(cursor.fields[0]).text = f"%{cursor.text(1)}"
                elif code == _BLOCK_NAME:
                    self.body.blocks[cursor.fields[0]].name = cursor.text(1)
        elif id == METADATA_BLOCK and self._metadata is not None:
            self._metadata.read(cursor)
        elif id == _ATTACHMENTS_BLOCK and self._metadata is not None:
            # The function's own attachments come first: pairs of kind and node, with no instruction before them.
            is_own = cursor.next() >= 0 and len(cursor.fields) % 2 == 0
            for node in cursor.fields[1::2] if is_own else []:
                self.location = self.location or self._metadata.subprogram_location(node + 1)

    def _number_locals(self) -> None:
        number = 0
        for local in self._locals:
            if isinstance(local, Block) and local.name == "%":
                local.name = str(number)
                number += 1
            elif isinstance(local, Value) and not local.text:
                local.text = f"%{number}"
                number += 1

    def _new_local(self, type: Type) -> Value:
        value = self._ahead.pop(self._values.count, None) or Value(LOCAL)
        self._values.add(value, type)
        self._locals.append(value)
        return value

    def _start(self, fields: list[int]) -> None:
        self._fields = fields
        self._position = 0
        self._operands = []
        self._operand_types = []
        self._labels = []
        self._result_type = _UNKNOWN

    def _take(self) -> int:
        self._position += 1
        return self._fields[self._position - 1]

    def _read_fields(self, letters: str) -> None:
        once, _, repeated = letters.partition("*")
        for letter in once:
            self._read_field(letter)
        while repeated and self._position + len(repeated) <= len(self._fields):
            for letter in repeated:
                self._read_field(letter)

    def _read_field(self, letter: str) -> None:
        field = self._take()
        if letter in "vusa":
            count = self._values.count
            id = field if letter == "a" else (count - (signed(field) if letter == "s" else field)) & _ID_MASK
            if id < count:
                self._operands.append(self._values.value(id))
                self._operand_types.append(self._values.type_of(id))
            else:
                self._operands.append(self._ahead.setdefault(id, Value(LOCAL)))
                self._operand_types.append(self._types[self._take()] if letter == "v" else _UNKNOWN)
        elif letter == "b":
            self._labels.append(self.body.blocks[field])
        elif letter == "T":
            self._result_type = self._types[field]
        elif letter == "n":
            self._operands.append(Value(LITERAL, str(field)))
        elif letter == "o":
            self._operation = field

    def _instruction(self, code: int, fields: list[int]) -> Instruction:
        if code not in _RECORDS:
            raise ValueError(f"instruction record {code} is unknown; it may be from a newer LLVM")
        opcode, letters = _RECORDS[code]
        self._start(fields)
        self._read_fields(letters)
        operands, detail = self._operands, ""
        if opcode in ("call", "invoke", "callbr"):
            self._read_call(opcode)
        elif opcode == "binary":
            opcode = self._binary_opcode()
        elif opcode == "cast":
            opcode = CAST_OPCODES[self._operation]
        elif opcode == "compare" and self._operation < _FIRST_INTEGER_PREDICATE:
            opcode, detail = "fcmp", _FLOAT_PREDICATES[self._operation]
        elif opcode == "compare":
            opcode, detail = "icmp", _INTEGER_PREDICATES[self._operation - _FIRST_INTEGER_PREDICATE]
        elif opcode == "store":
            operands.reverse()
        elif opcode == "alloca" and operands[0].text == "1":
            operands.clear()
        else:
            self._infer_result(opcode)
            if opcode == "select":
                operands.insert(0, operands.pop())
            elif opcode == "atomicrmw":
                detail = _ATOMIC_OPERATIONS.get(self._operation, "")
        instruction = Instruction(opcode, operands, self._labels)
        instruction.detail = detail
        if opcode not in WITHOUT_RESULT and self._result_type.kind != "void":
            result = instruction.result = self._new_local(self._result_type)
            result.kind = SLOT if opcode == "alloca" else LOCAL
        return instruction

    def _binary_opcode(self) -> str:
        type = self._result_type = self._operand_types[0]
        opcode = BINARY_OPCODES[self._operation]
        scalar = type.elements[0] if type.kind == "vector" else type
        return _FLOAT_OPCODES[opcode] if scalar.kind in _FLOATS else opcode

    def _infer_result(self, opcode: str) -> None:
        if opcode in ("select", "fneg", "freeze", "insertelement", "insertvalue", "shufflevector"):
            self._result_type = self._operand_types[0]
        elif opcode == "atomicrmw":
            self._result_type = self._operand_types[1]
        elif opcode in ("extractelement", "extractvalue"):
            type = self._operand_types[0]
            for index in self._operands[1:]:
                if type.elements:
                    type = type.elements[int(index.text) if type.kind == "struct" else 0]
            self._result_type = type

    def _read_call(self, opcode: str) -> None:
        self._take()  # the attributes
        convention = self._take()
        if opcode == "invoke":
            self._read_fields("bb")
        elif opcode == "callbr":
            self._read_field("b")
            for _ in range(self._take()):
                self._read_field("b")
        elif convention & _HAS_MATH_FLAGS:
            self._take()
        signature = self._types[self._take()]
        self._read_field("v")
        for parameter in signature.elements[1:]:
            if parameter.kind == "metadata":
                self._take()
                self._operands.append(Value(LITERAL, "metadata"))
            else:
                self._read_field("b" if parameter.kind == "label" else "u")
        self._read_fields("*v")
        self._operands += self._bundled
        self._bundled = []
        self._result_type = signature.elements[0]
