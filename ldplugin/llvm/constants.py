"""The value table. Values are numbered in order: globals, the module's constants, and then a function's own."""

from __future__ import annotations

import struct
from typing import Final, final

from ldplugin.llvm.bitstream import END, SUBBLOCK, Cursor, signed
from resolution.llvm.code import AGGREGATE, BLOCK_ADDRESS, LITERAL, Value
from resolution.llvm.ir import Global, Type, deeper

_SET_TYPE: Final = 1
_NULL: Final = 2
_INTEGER: Final = 4
_WIDE_INTEGER: Final = 5
_FLOAT: Final = 6
_AGGREGATE: Final = 7
_STRING: Final = 8
_C_STRING: Final = 9
_BINOP: Final = 10
_CAST: Final = 11
_BLOCK_ADDRESS: Final = 21
_DATA: Final = 22
_WORDS: Final = {3: "undef", 26: "poison", 18: "asm", 23: "asm", 28: "asm", 30: "asm"}
# By code, how many fields come before the pairs of type and value. The oldest two forms may lack their one.
_GEP_HEADS: Final = {12: 1, 20: 1, 24: 2, 31: 5, 32: 2}
# By code, the opcode and the positions of its operands.
_EXPRESSIONS: Final[dict[int, tuple[str, tuple[int, ...]]]] = {
    13: ("select", (0, 1, 2)),
    14: ("extractelement", (1, 3)),
    15: ("insertelement", (0, 1, 3)),
    16: ("shufflevector", (0, 1, 2)),
    17: ("icmp", (1, 2)),
    19: ("shufflevector", (1, 2, 3)),
    25: ("fneg", (1,)),
    27: ("dso_local_equivalent", (1,)),
    29: ("no_cfi", (1,)),
    33: ("ptrauth", (0, 1, 2, 3)),
    34: ("ptrauth", (0, 1, 2, 3, 4)),
}
_FLOAT_FORMATS: Final = {"half": "<e", "float": "<f", "double": "<d"}
BINARY_OPCODES: Final = "add sub mul udiv sdiv urem srem shl lshr ashr and or xor".split()  # noqa: SIM905
CAST_OPCODES: Final = (  # noqa: SIM905
    "trunc zext sext fptoui fptosi uitofp sitofp fptrunc fpext ptrtoint inttoptr bitcast addrspacecast ptrtoaddr"
).split()


@final
class Constant:
    """A record that becomes a value only when it is used, since it may refer to later ones."""

    def __init__(self, code: int, fields: list[int], type: Type) -> None:
        self.code = code
        self.fields = fields
        self.type = type


@final
class ValueTable:
    """A function's table continues that of its module."""

    def __init__(self, types: list[Type], outer: ValueTable | None = None) -> None:
        self._types = types
        self._outer = outer
        self._first: int = 0 if outer is None else outer.count
        self._depth = 0
        self.entries: list[Global | Constant | Value] = []
        self.value_types: list[Type] = []

    @property
    def count(self) -> int:
        return self._first + len(self.entries)

    def add(self, entry: Global | Constant | Value, type: Type) -> None:
        self.entries.append(entry)
        self.value_types.append(type)

    def read_constants(self, cursor: Cursor) -> None:
        type = Type("i32")
        while (code := cursor.next()) != END:
            if code == _SET_TYPE:
                type = self._types[cursor.fields[0]]
            elif code != SUBBLOCK:
                self.add(Constant(code, cursor.fields, type), type)

    def type_of(self, id: int) -> Type:
        outer = self._outer
        return outer.type_of(id) if outer is not None and id < self._first else self.value_types[id - self._first]

    def value(self, id: int) -> Value:
        outer = self._outer
        if outer is not None and id < self._first:
            return outer.value(id)
        entry = self.entries[id - self._first]
        if isinstance(entry, Value):
            return entry
        value = Value.of(entry) if isinstance(entry, Global) else self._constant(entry)
        self.entries[id - self._first] = value
        return value

    def _compound(self, kind: str, ids: list[int]) -> Value:
        self._depth = deeper(self._depth)
        try:
            return Value(kind, "", [self.value(id) for id in ids])
        finally:
            self._depth -= 1

    def _constant(self, constant: Constant) -> Value:
        code, fields = constant.code, constant.fields
        if code == _AGGREGATE:
            return self._compound(AGGREGATE, fields)
        if code == _BINOP:
            return self._compound(BINARY_OPCODES[fields[0]], fields[1:3])
        if code == _CAST:
            return self._compound(CAST_OPCODES[fields[0]], fields[2:3])
        if code in _GEP_HEADS:
            head = len(fields) % 2 if _GEP_HEADS[code] == 1 else _GEP_HEADS[code]
            return self._compound("getelementptr", fields[head + 1 :: 2])
        if code in _EXPRESSIONS:
            opcode, positions = _EXPRESSIONS[code]
            return self._compound(opcode, [fields[position] for position in positions])
        if code == _BLOCK_ADDRESS:
            function = self._compound(BLOCK_ADDRESS, [fields[1]]).operands[0]
            address = Value(BLOCK_ADDRESS, f"blockaddress({function}, block {fields[2]})")
            address.symbol = function.symbol
            return address
        if code == _DATA:
            element = constant.type.elements[0]
            return Value(AGGREGATE, "", [Value(LITERAL, _element(element, bits)) for bits in fields])
        return Value(LITERAL, _literal(code, fields, constant.type))


def _float(type: Type, bits: int) -> str:
    layout = _FLOAT_FORMATS.get(type.kind)
    if layout is None:
        return hex(bits)
    return repr(struct.unpack(layout, bits.to_bytes(struct.calcsize(layout), "little"))[0])


def _element(type: Type, bits: int) -> str:
    if not type.kind.startswith("i"):
        return _float(type, bits)
    width = min(int(type.kind[1:]), 64)
    return str(bits - (1 << width) if bits >> (width - 1) else bits)


def _literal(code: int, fields: list[int], type: Type) -> str:
    if code in (_NULL, _INTEGER) and type.kind.startswith("i"):
        number = signed(fields[0]) if code == _INTEGER else 0
        return str(number) if type.kind != "i1" else "true" if number else "false"
    if code == _NULL:
        return "null" if type.kind == "pointer" else "0.0" if type.kind in _FLOAT_FORMATS else "zeroinitializer"
    if code == _INTEGER:
        return f"splat ({signed(fields[0])})"
    if code == _WIDE_INTEGER:
        return hex(sum([signed(word) % (1 << 64) << 64 * index for index, word in enumerate(fields)]))
    if code == _FLOAT:
        return _float(type, sum([word << 64 * index for index, word in enumerate(fields)]))
    if code in (_STRING, _C_STRING):
        letters = [chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\' else f"\\{byte:02X}" for byte in fields]
        return 'c"' + "".join(letters) + ('\\00"' if code == _C_STRING else '"')
    if code not in _WORDS:
        raise ValueError(f"constant record {code} is unknown; it may be from a newer LLVM")
    return _WORDS[code]
