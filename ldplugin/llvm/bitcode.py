"""A module block: types, globals and the summary. Constants, bodies and metadata are read when they are needed."""

from __future__ import annotations

from typing import Final, final

from ldplugin.errors import UnsupportedInputError
from ldplugin.inputs.files import decode_name
from ldplugin.llvm.bitstream import END, SUBBLOCK, Abbreviations, Block, Cursor, Decoding
from ldplugin.llvm.constants import ValueTable
from ldplugin.llvm.function_reader import CONSTANTS_BLOCK, METADATA_BLOCK, FunctionReader
from ldplugin.llvm.metadata import Metadata
from ldplugin.llvm.summary import read_summary
from ldplugin.llvm.unit import Unit
from resolution.llvm.code import Function, Value
from resolution.llvm.ir import ALIAS, FULL, FUNCTION, IFUNC, THIN, VARIABLE, Global, Type
from resolution.walkers.code import Location

_BLOCK_INFO: Final = 0
_FUNCTION_BLOCK: Final = 12
_TYPE_BLOCK: Final = 17
_SUMMARY_BLOCKS: Final = {20: THIN, 24: FULL}

_VERSION: Final = 1
_TRIPLE: Final = 2
_DATA_LAYOUT: Final = 3
_ASM: Final = 4
_SECTION_NAME: Final = 5
_VARIABLE: Final = 7
_FUNCTION: Final = 8
_COMDAT: Final = 12
_ALIAS: Final = 14
_SOURCE_FILENAME: Final = 16
_IFUNC: Final = 18
_VERSION_WITH_STRING_TABLE: Final = 2
_NO_DEDUPLICATE: Final = 4
_RECORD_FIELDS: Final = 17  # a record may stop early; what it leaves out is zero

_TYPE_COUNT: Final = 1
_OPAQUE: Final = 6
_INTEGER: Final = 7
_TYPED_POINTER: Final = 8
_ARRAY: Final = 11
_VECTOR: Final = 12
_LITERAL_STRUCT: Final = 18
_STRUCT_NAME: Final = 19
_NAMED_STRUCT: Final = 20
_FUNCTION_TYPE: Final = 21
_POINTER: Final = 25
_SIMPLE_TYPES: Final = {
    2: "void",
    3: "float",
    4: "double",
    5: "label",
    10: "half",
    13: "x86_fp80",
    14: "fp128",
    15: "ppc_fp128",
    16: "metadata",
    17: "x86_mmx",
    22: "token",
    23: "bfloat",
    24: "x86_amx",
    26: "target",
}
LINKAGES: Final = {
    0: "external",
    2: "appending",
    3: "internal",
    7: "extern_weak",
    8: "common",
    9: "private",
    12: "available_externally",
    16: "weak",
    17: "weak_odr",
    18: "linkonce",
    19: "linkonce_odr",
}
VISIBILITIES: Final = ("default", "hidden", "protected")
_UNNAMED_ADDR: Final = ("", "unnamed_addr", "local_unnamed_addr")


@final
class BitcodeUnit(Unit):
    def __init__(self, name: str, data: bytes, block: Block, strings: bytes) -> None:
        super().__init__(name)
        self._data = data
        self._strings = strings
        self._shared: Abbreviations = {}
        self._blocks: list[Block] = []  # those that are read later
        self._types: list[Type] = []
        self._sections = [""]
        self._comdats = [""]
        # The ids of the values that a global holds: its initializer or target, or what is attached to a function.
        self._held: dict[Global, list[int]] = {}
        self._values: ValueTable | None = None
        self._metadata: Metadata | None = None
        self._bodies: dict[Global, Block] = {}
        with Decoding(name):
            self._read_records(self._cursor(block))
            self._connect()

    def _cursor(self, block: Block) -> Cursor:
        return Cursor(self._data, block, self._shared)

    def _read_records(self, cursor: Cursor) -> None:
        module = self.module
        while (code := cursor.next()) != END:
            fields = cursor.fields
            if code == SUBBLOCK:
                if cursor.inner.id == _BLOCK_INFO:
                    self._shared = self._cursor(cursor.inner).block_info()
                elif cursor.inner.id == _TYPE_BLOCK:
                    self._read_types(self._cursor(cursor.inner))
                else:
                    self._blocks.append(cursor.inner)
            elif code in (_FUNCTION, _VARIABLE, _ALIAS, _IFUNC):
                self._read_global(code, fields)
            elif code == _COMDAT:
                self._comdats.append(self._name(fields))
                if fields[2] == _NO_DEDUPLICATE:
                    module.undeduplicated.add(self._comdats[-1])
            elif code == _SECTION_NAME:
                self._sections.append(cursor.text())
            elif code == _TRIPLE:
                module.triple = cursor.text()
            elif code == _DATA_LAYOUT:
                module.data_layout = cursor.text()
            elif code == _ASM:
                module.asm = cursor.text()
            elif code == _SOURCE_FILENAME:
                module.source = cursor.text()
            elif code == _VERSION and fields[0] != _VERSION_WITH_STRING_TABLE:
                raise UnsupportedInputError(module.name, f"bitcode module version {fields[0]} is not supported")

    def _read_types(self, cursor: Cursor) -> None:
        """Only a named struct may be used before its record, so the others cannot contain themselves."""
        types = self._types
        ahead: dict[int, Type] = {}
        name = ""
        while (code := cursor.next()) != END:
            fields = cursor.fields
            if code == _STRUCT_NAME:
                name = cursor.text()
            elif code in (_NAMED_STRUCT, _OPAQUE):
                parts = self._types_of(fields[1:], ahead)
                struct = ahead.pop(len(types), None) or Type("struct")
                struct.name = name or str(len([other for other in self.module.structs if other.name.isdecimal()]))
                struct.elements, struct.opaque, struct.packed = parts, code == _OPAQUE, fields[:1] == [1]
                self.module.structs.append(struct)
                types.append(struct)
                name = ""
            elif code != _TYPE_COUNT:
                types.append(self._unnamed_type(code, fields, ahead))
                name = ""
        if ahead:
            raise ValueError("a type is used but not defined")

    def _types_of(self, ids: list[int], ahead: dict[int, Type]) -> list[Type]:
        return [self._types[id] if id < len(self._types) else ahead.setdefault(id, Type("struct")) for id in ids]

    def _unnamed_type(self, code: int, fields: list[int], ahead: dict[int, Type]) -> Type:
        if code == _INTEGER:
            return Type(f"i{fields[0]}")
        if code == _POINTER:
            return Type("pointer", None, fields[0])
        if code == _TYPED_POINTER:
            return Type("pointer", self._types_of([fields[0]], ahead), fields[1] if len(fields) > 1 else 0)
        if code in (_ARRAY, _VECTOR):
            return Type("array" if code == _ARRAY else "vector", self._types_of([fields[1]], ahead), fields[0])
        if code == _LITERAL_STRUCT:
            struct = Type("struct", self._types_of(fields[1:], ahead))
            struct.packed = fields[0] != 0
            return struct
        if code == _FUNCTION_TYPE:
            function = Type("function", self._types_of([fields[1], *fields[2:]], ahead))
            function.variadic = fields[0] != 0
            return function
        if code not in _SIMPLE_TYPES:
            raise ValueError(f"type record {code} is unknown; it may be from a newer LLVM")
        return Type(_SIMPLE_TYPES[code])

    def _name(self, fields: list[int]) -> str:
        if fields[0] + fields[1] > len(self._strings):
            raise ValueError("a name lies outside the string table")
        return decode_name(self._strings[fields[0] : fields[0] + fields[1]])

    def _read_global(self, code: int, fields: list[int]) -> None:
        while len(fields) < _RECORD_FIELDS:
            fields.append(0)
        value = Global(self.module, self._name(fields), FUNCTION, self._types[fields[2]])
        value.linkage = LINKAGES[fields[5]]
        section = comdat = 0
        if code == _FUNCTION:
            is_declaration, section, visibility, unnamed_addr = fields[4], fields[8], fields[9], fields[11]
            prologue, comdat, prefix, personality = fields[12], fields[14], fields[15], fields[16]
            if value.type.kind != "function":
                raise ValueError(f"the function @{value.name} has no function type")
            value.defined = not is_declaration
            if personality or prefix or prologue:
                self._held[value] = [id - 1 for id in (personality, prefix, prologue) if id]
        elif code == _VARIABLE:
            flags, initializer, section, visibility = fields[3], fields[4], fields[7], fields[8]
            tls_model, unnamed_addr, comdat = fields[9], fields[10], fields[13]
            value.kind, value.defined, value.constant = VARIABLE, initializer != 0, flags & 1 != 0
            value.thread_local = tls_model != 0
            self._held[value] = [initializer - 1]
        else:
            target, visibility = fields[4], fields[6]
            tls_model, unnamed_addr = (fields[8], fields[9]) if code == _ALIAS else (0, 0)
            value.kind, value.defined, value.thread_local = ALIAS if code == _ALIAS else IFUNC, True, tls_model != 0
            self._held[value] = [target]
        value.visibility, value.unnamed_addr = VISIBILITIES[visibility], _UNNAMED_ADDR[unnamed_addr]
        value.section, value.comdat = self._sections[section], self._comdats[comdat]
        self.module.add(value)

    def _connect(self) -> None:
        module, values = self.module, self.module.globals
        unnamed = [value for value in values if not value.name]
        for number, value in enumerate(sorted(unnamed, key=lambda value: value.kind == FUNCTION)):
            value.name = str(number)
        for value in values:
            if value.kind in (ALIAS, IFUNC):
                id = self._held[value][0]
                value.target = values[id] if id < len(values) else self._table().value(id).base().symbol
        module.check_aliases()
        functions = [value for value in values if value.kind == FUNCTION and value.defined]
        bodies = [block for block in self._blocks if block.id == _FUNCTION_BLOCK]
        if len(functions) != len(bodies):
            raise ValueError(f"{len(functions)} functions are defined, but there are {len(bodies)} bodies")
        self._bodies = dict(zip(functions, bodies, strict=True))
        for block in self._blocks:
            if block.id in _SUMMARY_BLOCKS:
                module.summary = _SUMMARY_BLOCKS[block.id]
                read_summary(self._cursor(block), values)

    def _table(self) -> ValueTable:
        if self._values is None:
            table = ValueTable(self._types)
            pointer = Type("pointer")
            for value in self.module.globals:
                table.add(value, pointer)
            for block in self._blocks:
                if block.id == CONSTANTS_BLOCK:
                    table.read_constants(self._cursor(block))
            self._values = table
        return self._values

    def _module_metadata(self) -> Metadata:
        if self._metadata is None:
            metadata = Metadata()
            for block in self._blocks:
                if block.id == METADATA_BLOCK:
                    metadata.read(self._cursor(block))
            self._metadata = metadata
        return self._metadata

    def _read_function(self, function: Global, with_locations: bool) -> FunctionReader:
        with Decoding(self.module.name):
            table, body = self._table(), Function(function)
            body.attached = [table.value(id) for id in self._held.get(function, [])]
            reader = FunctionReader(body, self._types, table, self._module_metadata() if with_locations else None)
            reader.read(self._data, self._cursor(self._bodies[function]), self._shared)
        return reader

    def body(self, function: Global, with_locations: bool = True) -> Function:
        return self._read_function(function, with_locations).body

    def location(self, function: Global) -> Location | None:
        return self._read_function(function, True).location

    def initializer(self, variable: Global) -> Value:
        with Decoding(self.module.name):
            value = self._table().value(self._held[variable][0])
        return value
