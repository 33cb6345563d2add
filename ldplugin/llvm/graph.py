"""From modules to the callgraph. LLVM keeps what the resolutions say is visible, and makes the rest internal."""

from __future__ import annotations

from typing import Final, final

from ldplugin.inputs.files import encode_name
from ldplugin.llvm.files import BitcodeFile
from ldplugin.llvm.resolutions import PREVAILING, REDEFINED, VISIBLE
from ldplugin.llvm.symtab import listed_in
from ldplugin.llvm.unit import Unit
from resolution.callgraph import (
    ADDRESS,
    ALIAS,
    INITIALIZER_IN_DECL,
    TLS_GLOBAL_DYNAMIC,
    VISIBILITY_DEFAULT,
    VISIBILITY_HIDDEN,
    VISIBILITY_PROTECTED,
    Fate,
    Node,
    Origin,
    SymbolTable,
    ToplevelAsm,
)
from resolution.ipa.binding import prevails
from resolution.llvm.code import BLOCK_ADDRESS
from resolution.llvm.ir import IFUNC, VARIABLE, Global
from resolution.llvm.layout import Layout
from resolution.llvm.thin import LinkerView
from resolution.resolver.inputs import InputFile
from resolution.symbols import Resolution

_VISIBILITIES: Final = {"default": VISIBILITY_DEFAULT, "hidden": VISIBILITY_HIDDEN, "protected": VISIBILITY_PROTECTED}
_IFUNC_ATTRIBUTES: Final = {"ifunc": ""}
_ORIGIN: Final = Origin()


def new_node(value: Global, unit: int, layout: Layout) -> Node:
    node = Node(value.symbol_name, value.is_code, unit)
    node.origin = _ORIGIN
    node.public = not value.is_local
    node.external = not value.defined or value.linkage == "available_externally"
    node.definition = node.analyzed = value.defined
    node.weak = value.is_weak
    node.common = value.linkage == "common"
    node.comdat = value.linkage in ("linkonce_odr", "weak_odr")
    node.comdat_group = value.base_object().comdat
    node.visibility = _VISIBILITIES[value.visibility]
    node.section = value.section
    node.readonly = value.constant
    node.alias = value.target is not None
    node.size = value.size
    if value.thread_local:
        node.tls_model = TLS_GLOBAL_DYNAMIC
    if value.kind == IFUNC:
        node.attributes = _IFUNC_ATTRIBUTES
    elif value.kind == VARIABLE:
        node.byte_size = min(layout.size(value.type), 1 << 62)
        if value.defined:
            node.initializer = INITIALIZER_IN_DECL
    return node


def connect_uses(value: Global, node: Node, nodes: list[Node | None]) -> None:
    """`nodes` has what each of the module's globals stands for."""
    if value.target is not None:
        target = nodes[value.target.index]
        if target is not None:
            node.refer_to(target, ALIAS)
    for call in value.calls:
        callee = nodes[call.callee.index]
        if callee is not None and callee.is_function:
            node.call(callee)
        elif callee is not None:
            node.refer_to(callee, ADDRESS)
    for ref in value.refs:
        referred = nodes[ref.target.index]
        if referred is not None:
            node.refer_to(referred, ref.use)
            referred.address_taken = referred.address_taken or referred.is_function


@final
class GraphBuilder:
    def __init__(self) -> None:
        self.table = SymbolTable()
        self.unit_names: list[str] = []
        self.values: dict[Node, tuple[Unit, Global]] = {}
        self.view = LinkerView(set(), set(), set())
        self._units: list[tuple[Unit, list[Node | None], set[str]]] = []
        self._winners: dict[str, Node] = {}
        self._reasons: dict[str, str] = {}  # why each name must stay visible

    def add_file(self, file: BitcodeFile, flags: list[int], comdats: dict[str, InputFile]) -> None:
        """`comdats` tells whose copy of each group the linker took."""
        said: dict[str, tuple[Resolution, int]] = {}
        for position, entry in enumerate(file.entries):
            name, own = entry.spelling, flags[position]
            if name not in said or not entry.symbol.is_reference:  # a split unit may also refer to what it defines
                said[name] = file.answers[position], own
            if entry.used:
                self._reasons[name] = "it is marked as used, or generated code may call it"
            elif own & (VISIBLE | REDEFINED) and name not in self._reasons:
                self._reasons[name] = "code outside LTO can see it"
            if entry.used or own & VISIBLE:
                self.view.preserved.add(name)
        number = len(self.unit_names)
        self.unit_names.append(file.name)
        for unit in file.units():
            unit.read_uses()
            module = unit.module
            layout = Layout(module.data_layout)
            nodes: list[Node | None] = []
            lost: set[str] = set()
            for value in module.globals:
                node = None if value.is_intrinsic else self._add_node(unit, value, number, layout)
                nodes.append(node)
                if value.comdat and comdats.get(value.comdat, file.input) is not file.input:
                    lost.add(value.comdat)
                if node is not None and node.public:
                    answer, own = said.get(node.name, (Resolution.UNKNOWN, 0))
                    self._resolve(value, node, answer, own)
            if module.asm:
                text = encode_name(module.asm)
                self.table.add_asm(ToplevelAsm(text, number, self.table.next_order))
            self._units.append((unit, nodes, lost - module.undeduplicated))

    def _add_node(self, unit: Unit, value: Global, number: int, layout: Layout) -> Node:
        node = self.table.add(new_node(value, number, layout))
        self.values[node] = unit, value
        return node

    def _resolve(self, value: Global, node: Node, answer: Resolution, flags: int) -> None:
        node.resolution = answer
        if not value.module.summary:
            self.view.preserved.add(node.name)
        if flags & PREVAILING and not node.external:
            self._winners[node.name] = node
            self.view.prevailing.add(value)
            if flags & REDEFINED:
                self.view.redefined.add(value)
        elif node.name not in self._winners:
            self._winners[node.name] = node

    def link(self) -> None:
        """Leaves one node for each public name, and connects those that are left."""
        for node in self.table.nodes:
            if node.public:
                self._settle(node)
        for unit, own, lost in self._units:
            nodes = [None if node is None else node.prevailing or node for node in own]
            groups: dict[str, Node] = {}
            for value in unit.module.globals:
                found = own[value.index]
                if found is not None and found.fate is None and found.definition:
                    self._connect(unit, value, found, nodes, groups)
            self._read_special_variables(unit, nodes, lost)
        self.table.sweep()

    def _settle(self, node: Node) -> None:
        winner = self._winners[node.name]
        if winner is not node:
            node.remove(Fate.MERGED)
            node.prevailing = winner
            winner.weak = winner.weak and (node.weak or not winner.external)  # one strong reference makes it needed
        elif node.external or not prevails(node):
            node.external = True
            node.body_removed = node.definition
            node.definition = node.analyzed = node.alias = False
            node.comdat_group = ""
            node.visibility_reason = "it is defined elsewhere"
        elif node.name in self._reasons:
            node.externally_visible = True
            node.comdat = False  # LLVM turns `linkonce` into `weak`, which stays whether or not it is used
            node.forced_by_abi = node.comdat_group != ""
            node.visibility_reason = self._reasons[node.name]
        else:
            exported = node.resolution is Resolution.PREVAILING_DEF_IRONLY_EXP
            reason = "other modules can have their own copy of it" if exported else "the linker saw no use outside LTO"
            node.visibility_reason = reason
            node.public = node.weak = node.comdat = node.common = False
            node.visibility = VISIBILITY_DEFAULT
            node.unique_name = True

    def _connect(
        self, unit: Unit, value: Global, node: Node, nodes: list[Node | None], groups: dict[str, Node]
    ) -> None:
        connect_uses(value, node, nodes)
        if value.is_local:
            node.visibility_reason = "it is static"
        group = node.comdat_group
        if group and groups.setdefault(group, node) is not node:
            node.join_comdat_group(groups[group])
        # Only one copy is left, so it is placed once, like any other symbol.
        node.comdat_group = group if node.externally_visible else ""
        if value.kind == VARIABLE and not (value.summarized and value.importable):
            self._find_label_owner(unit, value, node, nodes)

    def _find_label_owner(self, unit: Unit, variable: Global, node: Node, nodes: list[Node | None]) -> None:
        """A table of label addresses cannot be compiled apart from its function."""
        for part in unit.initializer(variable).inside():
            owner = nodes[part.symbol.index] if part.kind == BLOCK_ADDRESS and part.symbol is not None else None
            if owner is not None:
                node.label_owner = owner
                if node.same_comdat_group is None:
                    node.join_comdat_group(owner)
                    node.comdat_group = ""
                return

    def _read_special_variables(self, unit: Unit, nodes: list[Node | None], lost: set[str]) -> None:
        for value in listed_in(unit.module, "llvm.used", "llvm.compiler.used"):
            used = nodes[value.index]
            if used is not None and value.comdat not in lost:
                used.force_output = used.preserve = True
        for value in unit.module.globals:
            if value.defined and value.name in ("llvm.global_ctors", "llvm.global_dtors"):
                for entry in unit.initializer(value).operands:
                    # A priority, the function, and perhaps the variable whose comdat decides whether it runs.
                    parts = [part.base().symbol for part in entry.operands[1:]]
                    function = nodes[parts[0].index] if parts and parts[0] is not None else None
                    if function is not None and not any(part is not None and part.comdat in lost for part in parts):
                        priority = int(entry.operands[0].text) & 0xFFFF
                        if value.name == "llvm.global_ctors":
                            function.static_constructor, function.init_priority = True, priority
                        else:
                            function.static_destructor, function.fini_priority = True, priority
