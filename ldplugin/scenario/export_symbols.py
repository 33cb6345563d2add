"""A link's symbols as a scenario's entries.

Bindings come from the linker's tables, and sizes and uses from the analysed graph. A scenario has no inliner, so each
function is described as it is after inlining: with the size and the uses of all that was inlined into it.
"""

from collections.abc import Iterable
from typing import Any, Final

from ldplugin.report.text import printable
from ldplugin.result import Link
from ldplugin.scenario.graph import RUNS
from ldplugin.scenario.model import ANY_FILE, AnySymbol, Call, Function, Object, Undefined, Variable
from resolution.callgraph import ADDRESS, LOAD, STORE, Node
from resolution.ipa.binding import is_available
from resolution.partition.weights import call_weight
from resolution.resolver.inputs import InputFile, InputSymbol
from resolution.symbols import Resolution, SymbolKind, SymbolType

_MADE: Final = "made-by-lto.o"
_BINDINGS: Final = {SymbolKind.WEAKDEF: "weak", SymbolKind.WEAKUNDEF: "weak", SymbolKind.COMMON: "common"}


def unique(name: str, taken: set[str]) -> str:
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}.{number}"
    taken.add(candidate)
    return candidate


class SymbolExporter:
    def __init__(self, link: Link, objects: dict[str, InputFile]) -> None:
        self._objects = objects
        self._resolver = link.resolved.resolver
        self._mentions = {name: {symbol.spelling: symbol for symbol in file.symbols} for name, file in objects.items()}
        self._places: dict[Node, tuple[str, str]] = {}  # the file and the name of each definition
        self._nodes: dict[str, dict[str, Node]] = {name: {} for name in [*objects, _MADE]}
        self._mentions[_MADE] = {}
        if link.graph is None:
            return
        self._options = link.graph.options
        joined = set(self._resolver.files)
        namesakes: dict[str, list[str]] = {}
        for name, real in objects.items():
            if real in joined:
                namesakes.setdefault(real.name, []).append(name)
        # An archive may have two members of one name, and an `ld -r` object several units.
        files = [
            names.pop(0) if len(names := namesakes.get(unit, [_MADE])) > 1 else names[0]
            for unit in link.graph.unit_names
        ]
        defined = [node for node in link.graph.table.every_node if _is_described(node)]
        for node in sorted(defined, key=lambda node: (node.fate is not None, node.order)):
            file = files[node.unit] if node.unit >= 0 else _MADE
            mention = self._mentions[file].get(node.name)
            taken = node.name in self._nodes[file] or (mention is not None and mention.is_reference)
            name = unique(node.name, {*self._nodes[file], *self._mentions[file]}) if taken else node.name
            self._places[node] = file, name
            self._nodes[file][name] = node

    def of_table(self, symbols: Iterable[InputSymbol]) -> list[AnySymbol]:
        return list({symbol.spelling: _entry(symbol) for symbol in symbols}.values())

    def of_object(self, file: str) -> list[AnySymbol]:
        nodes, mentions = self._nodes[file], self._mentions[file]
        in_order = sorted(nodes, key=lambda name: nodes[name].order)
        entries: list[AnySymbol] = [self._definition(nodes[name], mentions.get(name)) for name in in_order]
        return entries + self.of_table(symbol for name, symbol in mentions.items() if name not in nodes)

    def made_by_lto(self) -> Object | None:
        """What the passes added, such as the callers of static constructors."""
        return Object(_MADE, self.of_object(_MADE)) if self._nodes[_MADE] else None

    def _use(self, user: Node, node: Node) -> str:
        while node.prevailing is not None or ((node.transparent_alias or _is_made_alias(node)) and node.references):
            node = node.prevailing or node.alias_target()
        here = self._places[user][0]
        file, name = self._places.get(node, (ANY_FILE, node.name))
        is_global = file == ANY_FILE or name in self._mentions[file]
        plain = file == here or (is_global and name in self._mentions[here])
        return printable(name if plain else f"{file}:{name}")

    def _definition(self, node: Node, mention: InputSymbol | None) -> Function | Variable:
        name = printable(self._places[node][1])
        facts = _linkage(mention) if mention else {"binding": "local", "comdat": printable(node.comdat_group) or None}
        stays_visible = node.externally_visible and node.resolution is not Resolution.PREVAILING_DEF
        facts |= {
            "used": node.force_output or (node.comdat and node.forced_by_abi),
            "externally_visible": stays_visible
            and mention is not None
            and (node.comdat or _is_ir_only(node) or "@" in node.name),
            "virtual": node.virtual or node.cxx_structor,
            "no_reorder": node.no_reorder,
        }
        bodies = [node]
        for body in bodies:
            bodies += [edge.callee for edge in body.callees if edge.inlined]
        uses = {
            use: [self._use(node, found.referred) for body in bodies for found in body.references if found.use == use]
            for use in (ADDRESS, LOAD, STORE)
        }
        if node.alias and node.references and node.alias_target() in self._places:
            facts["alias_of"] = self._use(node, node.alias_target())
        if not node.is_function:
            owner = self._use(node, node.label_owner) if node.label_owner in self._places else None
            size = mention.size if mention and mention.kind is SymbolKind.COMMON else node.byte_size
            references = uses[ADDRESS] + uses[LOAD]
            return Variable(name, size=size, references=references, readonly=node.readonly, labels_of=owner, **facts)
        calls: list[str | Call] = []
        for edge in [edge for body in bodies for edge in body.callees if not edge.inlined]:
            if edge.callee is node and not is_available(node, self._options):
                continue  # inlining made this recursion, after the pass that would send it through a local alias
            callee, weight = self._use(node, edge.callee), call_weight(edge)
            calls.append(callee if weight == RUNS else Call(callee, weight / RUNS))
        return Function(
            name,
            size=node.size,
            calls=calls,
            references=uses[ADDRESS],
            reads=uses[LOAD],
            writes=uses[STORE],
            interposable=not (node.public and is_available(node, self._options) and self._options.shared_library),
            thunk=node.thunk and len(node.callees) == 1 and node.callees[0].callee in self._places,
            constructor=node.static_constructor,
            destructor=node.static_destructor,
            priority=node.init_priority if node.static_constructor else node.fini_priority,
            **facts,
        )


def _is_described(node: Node) -> bool:
    defined = node.definition and not node.external and node.prevailing is None
    return defined and node.is_real_symbol() and not _is_made_alias(node)


def _is_made_alias(node: Node) -> bool:
    """Replaying makes it again."""
    return node.alias and node.made_from is not None


def _is_ir_only(node: Node) -> bool:
    return node.resolution is Resolution.PREVAILING_DEF_IRONLY


def _linkage(symbol: InputSymbol) -> dict[str, Any]:
    facts = {"binding": _BINDINGS.get(symbol.kind, "global"), "visibility": symbol.visibility.name.lower()}
    if symbol.comdat and not symbol.is_reference:
        facts |= {"comdat": printable(symbol.comdat), "binding": "global"}
    return facts


def _entry(symbol: InputSymbol) -> AnySymbol:
    """For a symbol with no node: a reference, a copy that lost, or one of a file that holds no IR."""
    name = printable(symbol.spelling)
    if symbol.is_reference:
        return Undefined(name, **_linkage(symbol))
    if symbol.type is SymbolType.FUNCTION or (
        symbol.type is SymbolType.UNKNOWN and symbol.kind is not SymbolKind.COMMON
    ):
        return Function(name, **_linkage(symbol))
    return Variable(name, size=symbol.size, **_linkage(symbol))
