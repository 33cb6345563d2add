"""LLVM's modules, as `dump` sees them."""

from functools import cached_property

from ldplugin.dump.module import Field, Module, NamedType, Section, elf_sections
from ldplugin.inputs.elf import ElfFile
from ldplugin.llvm.bitstream import Decoding
from ldplugin.llvm.files import BitcodeFile
from ldplugin.llvm.graph import connect_uses, new_node
from ldplugin.llvm.unit import Unit
from resolution.callgraph import Node
from resolution.llvm.code import Function, Value
from resolution.llvm.ir import FULL, FUNCTION, THIN, VARIABLE, Global
from resolution.llvm.layout import Layout
from resolution.walkers.code import Location

_SUMMARIES = {THIN: ", ThinLTO summary", FULL: ", full LTO summary", "": ""}
_BLOCKS = {8: "module", 13: "identification", 23: "string table", 25: "symbol table"}


def modules_of(file: BitcodeFile, elf: ElfFile | None) -> list[Module]:
    return [LlvmModule(file, unit, elf) for unit in file.units()]


class LlvmModule(Module):
    def __init__(self, file: BitcodeFile, unit: Unit, elf: ElfFile | None) -> None:
        name = file.name if len(file.units()) == 1 else f"{file.name}[{file.units().index(unit)}]"
        form = "text IR" if file.is_text else "fat object" if file.is_fat else "bitcode"
        producer = f"LLVM {file.producer.removeprefix('LLVM')}".rstrip()
        super().__init__(name, f"{producer}, {form}{_SUMMARIES[unit.module.summary]}")
        self.unit = unit
        self._file = file
        self._elf = elf

    @cached_property
    def _values(self) -> dict[Node, Global]:
        values = self.unit.module.globals
        with Decoding(self.name):
            self.unit.read_uses()
            layout = Layout(self.unit.module.data_layout)
            nodes = [None if value.is_intrinsic else new_node(value, id(self), layout) for value in values]
        found = {node: value for node, value in zip(nodes, values, strict=True) if node is not None}
        for order, (node, value) in enumerate(found.items()):
            node.uid = node.order = order
            connect_uses(value, node, nodes)
        return found

    def sections(self) -> list[Section]:
        if self._elf is not None:
            return elf_sections(self._elf)
        blocks = self._file.blocks
        return [Section(_BLOCKS.get(block.id, f"block {block.id}"), (block.end - block.start) // 8) for block in blocks]

    def options(self) -> list[str]:
        module = self.unit.module
        settings = {"source_filename": module.source, "triple": module.triple, "datalayout": module.data_layout}
        return [f"{name}={setting}" for name, setting in settings.items() if setting]

    def nodes(self) -> list[Node]:
        return list(self._values)

    def types(self) -> list[NamedType]:
        found = []
        with Decoding(self.name):
            layout = Layout(self.unit.module.data_layout)
            for struct in self.unit.module.structs:
                placed = zip(struct.elements, layout.offsets(struct), strict=False)
                fields = [Field(str(field), offset * 8, layout.size(field) * 8) for field, offset in placed]
                found.append(NamedType(str(struct), None if struct.opaque else layout.size(struct) * 8, None, fields))
        return found

    def decl(self, node: Node) -> Value:
        return Value.of(self._values[node])

    def declaration(self, node: Node) -> str:
        value = self._values[node]
        if value.type.kind == "function":
            return f"{value.type.elements[0]} @{node.name}({value.type.parameters()})"
        return f"{value.type} @{node.name}"

    def _defined(self, node: Node, kind: str) -> Global | None:
        value = self._values[node]
        return value if value.defined and value.kind == kind else None

    def location(self, node: Node) -> Location | None:
        function = self._defined(node, FUNCTION)
        return None if function is None else self.unit.location(function)

    def body(self, node: Node) -> Function | None:
        function = self._defined(node, FUNCTION)
        return None if function is None else self.unit.body(function)

    def initializer(self, node: Node) -> Value | None:
        variable = self._defined(node, VARIABLE)
        return None if variable is None else self.unit.initializer(variable)
