"""A callgraph from relocations. A node is a section, since a call inside one leaves no relocation.

It is named after its main symbol, and its other symbols are aliases of that.
"""

from __future__ import annotations

from typing import Final, final

from ldplugin.inputs.elf import X86_MACHINES, ElfFile
from ldplugin.inputs.elf_sections import SHT_NOTE, Relocation, relocations_by_section
from ldplugin.inputs.elf_symbols import COMMON, SHT_SYMTAB, STB_WEAK, SymbolRows
from resolution.callgraph import ADDRESS, ALIAS, TLS_GLOBAL_DYNAMIC, Fate, Node, Origin, SymbolTable
from resolution.resolver.inputs import InputFile, Section
from resolution.resolver.link import Resolver
from resolution.symbols import Resolution, SymbolType

_SHF_WRITE: Final = 0x1
_SHF_EXECINSTR: Final = 0x4
_SHF_MERGE: Final = 0x10
_SHF_TLS: Final = 0x400
_NAMED_TYPES: Final = (1, 2, 6, 10)  # objects, functions, thread-local objects and ifuncs
_X86_RELATIVE: Final = 2  # R_386_PC32 and R_X86_64_PC32, which data and calls share
_X86_CALL_AND_JUMP: Final = (b"\xe8", b"\xe9")
# By machine, the relocations of calls and jumps. On any other, code is taken to call the code that it names.
_CALL_TYPES: Final[dict[int, tuple[int, ...]]] = {
    3: (4,),  # R_386_PLT32
    8: (4, 11, 37),  # R_MIPS_26, _CALL16, _JALR
    20: (10, 18),  # R_PPC_REL24, _PLTREL24
    21: (10, 116),  # R_PPC64_REL24, _REL24_NOTOC
    22: (20,),  # R_390_PLT32DBL
    40: (1, 10, 27, 28, 29, 30, 51),  # R_ARM_PC24, _THM_CALL, _PLT32, _CALL, _JUMP24, _THM_JUMP24, _THM_JUMP19
    62: (4,),  # R_X86_64_PLT32
    183: (282, 283),  # R_AARCH64_JUMP26, _CALL26
    243: (17, 18, 19),  # R_RISCV_JAL, _CALL, _CALL_PLT
}
_ORIGIN: Final = Origin()


@final
class _Object:
    def __init__(self, elf: ElfFile, rows: SymbolRows) -> None:
        self.elf = elf
        self.rows = rows
        self.nodes: dict[int, Node] = {}  # by section


@final
class SectionGraph:
    """`answers` are those that each public definition would get, were the objects IR."""

    def __init__(self, resolver: Resolver, answers: dict[str, Resolution]) -> None:
        self.table = SymbolTable()
        self.unit_names: list[str] = []
        self.shared_sections = 0  # those with several functions
        self._resolver = resolver
        self._answers = answers
        self._objects: list[_Object] = []
        self._by_name: dict[str, Node] = {}
        self._retained: list[Node] = []

    def add_object(self, file: InputFile, elf: ElfFile, placed: dict[int, Section], live: set[int]) -> None:
        unit = len(self.unit_names)
        self.unit_names.append(file.name)
        tables = elf.sections_of_type(SHT_SYMTAB)
        if not tables:
            return
        object = _Object(elf, SymbolRows(elf, tables[0]))
        self._objects.append(object)
        rows = object.rows
        symbols: dict[int, list[int]] = {}
        for row in range(1, rows.count):
            rows.seek(row)
            if rows.section == COMMON and self._wins(file, rows.name()):
                common = self._symbol_node(file, rows, False, unit)
                common.common, common.byte_size = True, elf.checked_size(rows.size)
            elif rows.section > 0 and (rows.is_global or rows.type in _NAMED_TYPES):
                symbols.setdefault(rows.section, []).append(row)
        groups: dict[str, Node] = {}
        for index, section in placed.items():
            is_table = section.name == ".eh_frame" or elf.section_type(index) == SHT_NOTE
            if section.allocated and not is_table and (elf.section_memory_size(index) or index in symbols):
                nodes = self._section_nodes(file, object, index, symbols.get(index, []), unit)
                if index not in live:
                    for node in nodes:
                        node.remove(Fate.UNREACHABLE)
                    continue
                if section.retained:
                    self._retained.append(nodes[0])
                if section.comdat and groups.setdefault(section.comdat, nodes[0]) is not nodes[0]:
                    nodes[0].join_comdat_group(groups[section.comdat])

    def _wins(self, file: InputFile, name: str) -> bool:
        symbol = self._resolver.symbols.get(name.partition("@@")[0])
        return symbol is not None and symbol.winner is not None and symbol.winner.file is file

    def _new_node(self, name: str, is_function: bool, unit: int) -> Node:
        node = self.table.add(Node(name, is_function, unit))
        node.origin = _ORIGIN
        node.definition = node.analyzed = True
        node.visibility_reason = "it is static"
        return node

    def _symbol_node(self, file: InputFile, rows: SymbolRows, is_function: bool, unit: int) -> Node:
        name = rows.name().partition("@@")[0]
        node = self._new_node(name, is_function, unit)
        if rows.is_global and self._wins(file, name):
            self._by_name[name] = node
            node.resolution = self._answers.get(name, Resolution.PREVAILING_DEF)
            visible = node.resolution is not Resolution.PREVAILING_DEF_IRONLY
            node.public = node.externally_visible = visible
            node.weak, node.unique_name = visible and rows.binding == STB_WEAK, True
            node.visibility_reason = "other code can see it" if visible else "only these objects use it"
        elif rows.is_global:
            node.resolution, node.visibility_reason = Resolution.PREEMPTED_IR, "another definition won"
        return node

    def _section_nodes(self, file: InputFile, object: _Object, index: int, symbols: list[int], unit: int) -> list[Node]:
        elf, rows = object.elf, object.rows
        flags = elf.section_flags(index)
        is_code = flags & _SHF_EXECINSTR != 0
        ranked: list[tuple[bool, int, int]] = []
        addresses: set[int] = set()
        for row in symbols:
            rows.seek(row)
            ranked.append((not rows.is_global, -rows.size, row))
            addresses.add(rows.value)
        self.shared_sections += is_code and len(addresses) > 1
        nodes: list[Node] = []
        for _, _, row in sorted(ranked):
            rows.seek(row)
            nodes.append(self._symbol_node(file, rows, is_code, unit))
        if not nodes:
            nodes.append(self._new_node(elf.section_name(index), is_code, unit))
            nodes[0].constant_pool = flags & _SHF_MERGE != 0
        main = object.nodes[index] = nodes[0]
        if is_code:
            main.size = elf.section_memory_size(index)
        else:
            main.byte_size, main.readonly = elf.section_memory_size(index), flags & _SHF_WRITE == 0
            main.tls_model = TLS_GLOBAL_DYNAMIC if flags & _SHF_TLS else 0
        for alias in nodes[1:]:
            alias.alias = True
            alias.refer_to(main, ALIAS)
        return nodes

    def connect(self) -> None:
        for object in self._objects:
            for index, relocations in relocations_by_section(object.elf, object.rows).items():
                node = object.nodes.get(index)
                if node is not None and node.fate is None:
                    self._connect_section(object, index, node, relocations)
        self._trace_reasons()
        self.table.sweep()

    def _connect_section(self, object: _Object, index: int, node: Node, relocations: list[Relocation]) -> None:
        elf, rows = object.elf, object.rows
        call_types = _CALL_TYPES.get(elf.machine)
        code = elf.section_data(index) if node.is_function and elf.machine in X86_MACHINES else b""
        uses: dict[tuple[int, bool], None] = {}
        for relocation in relocations:
            is_call = call_types is None or relocation.type in call_types
            if code and relocation.type == _X86_RELATIVE and relocation.offset > 0:
                is_call = code[relocation.offset - 1 : relocation.offset] in _X86_CALL_AND_JUMP
            uses[relocation.row, is_call and node.is_function and relocation.offset >= 0] = None
        for row, is_call in uses:
            rows.seek(row)
            target = self._public(rows.name(), is_call, node.unit) if rows.is_global else object.nodes.get(rows.section)
            if target is None or (target is node and not is_call):
                continue
            if is_call and target.is_function:
                node.call(target)
            else:
                node.refer_to(target, ADDRESS)
                target.address_taken = target.is_function

    def _public(self, spelling: str, is_function: bool, unit: int) -> Node:
        name = self._resolver.table.target(spelling.partition("@@")[0])
        node = self._by_name.get(name)
        if node is None:
            symbol = self._resolver.symbols.get(name)
            if symbol is not None and symbol.winner is not None:
                is_function = is_function or symbol.winner.type is SymbolType.FUNCTION
            node = self._by_name[name] = self.table.add(Node(name, is_function, unit))
            node.public = node.external = True
            node.visibility_reason = "it is defined elsewhere"
        return node

    def _trace_reasons(self) -> None:
        """What is live is already known. This finds a shortest path to each from what the linker keeps anyway."""
        live = [node for node in self.table.nodes if node.fate is None and node.definition]
        seen: set[Node] = set()
        self._spread([node for node in live if node.externally_visible], "other code can see it", seen)
        self._spread(self._retained, "the linker keeps its section", seen)
        for node in live:
            if node not in seen and not node.alias:
                self._spread([node], "the linker keeps its section", seen)
        for node in live:
            if node not in seen:
                node.kept_by = node.alias_target()

    def _spread(self, roots: list[Node], reason: str, seen: set[Node]) -> None:
        queue = [root for root in roots if root not in seen]
        seen.update(queue)
        for root in queue:
            root.root_reason = reason
            root.force_output = not root.externally_visible
        for node in queue:
            used = [edge.callee for edge in node.callees] + [reference.referred for reference in node.references]
            for target in used + (node.same_comdat_group or []):
                if target not in seen:
                    seen.add(target)
                    target.kept_by = node
                    queue.append(target)
