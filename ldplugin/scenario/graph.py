"""The front end for described objects: their symbols as nodes, as a compiler would have streamed them."""

from typing import Final

from ldplugin.result import Link
from ldplugin.scenario.model import (
    ANY_FILE,
    Call,
    Function,
    Scenario,
    Undefined,
    Variable,
    objects_of,
    split_use,
)
from ldplugin.scenario.validation import ScenarioError
from ldplugin.settings import wpa_options
from resolution import callgraph
from resolution.callgraph import ADDRESS, ALIAS, LOAD, STORE, Edge, Node, SymbolTable
from resolution.graph import Graph
from resolution.ipa.passes import analyze_whole_program
from resolution.ipa.prevailing import choose_prevailing, merge_symbols
from resolution.resolver.inputs import InputFile
from resolution.symbols import Resolution

RUNS: Final = 1000  # of every function, so that a call's count can give its frequency
VISIBILITIES: Final = {
    "default": callgraph.VISIBILITY_DEFAULT,
    "protected": callgraph.VISIBILITY_PROTECTED,
    "hidden": callgraph.VISIBILITY_HIDDEN,
    "internal": callgraph.VISIBILITY_INTERNAL,
}


def build_graph(link: Link, scenario: Scenario) -> None:
    """Sets the link's graph, unless the symbols clash."""
    resolver = link.resolved.resolver
    joined = set(resolver.files)
    answers = {file: found for file, found in resolver.answers.items() if file in joined}
    names = [file.name for file in answers]
    options = wpa_options(link.command, scenario.gcc, [["-O2"]])
    with link.timings.of("build callgraph"):
        table = _Builder(scenario, answers).table
        errors = choose_prevailing(table, names) or merge_symbols(table, options)
    if errors:
        link.diagnostics += errors
        return
    with link.timings.of("analyse"):
        analyze_whole_program(table, options)
    link.graph = Graph(table, names, options)


class _Builder:
    def __init__(self, scenario: Scenario, answers: dict[InputFile, list[Resolution]]) -> None:
        self.table = SymbolTable()
        self._objects = objects_of(scenario)
        self._units = {file.name: unit for unit, file in enumerate(answers)}
        self._nodes: list[dict[str, Node]] = [{} for _ in answers]
        self._declarations: dict[tuple[int, str], Undefined] = {}
        self._variables: set[str] = set()  # the globals that are; an address may be that of either kind
        definitions: list[tuple[Node, Function | Variable]] = []
        for unit, (file, found) in enumerate(answers.items()):
            resolutions = {symbol.spelling: answer for symbol, answer in zip(file.symbols, found, strict=True)}
            groups: dict[str, Node] = {}
            for symbol in self._objects[file.name].symbols:
                if isinstance(symbol, Undefined):
                    self._declarations[unit, symbol.name] = symbol
                    continue
                node = self._define(symbol, unit)
                node.resolution = resolutions.get(symbol.name, Resolution.UNKNOWN)
                definitions.append((node, symbol))
                if symbol.comdat and groups.setdefault(symbol.comdat, node) is not node:
                    node.join_comdat_group(groups[symbol.comdat])
        for node, symbol in definitions:
            if isinstance(symbol, Variable) and node.public:
                self._variables.add(node.name)
            if isinstance(symbol, Function):  # calls, reads and writes tell the kind of what nothing defines
                self._add_function_uses(node, symbol)
        for node, symbol in definitions:
            self._add_other_uses(node, symbol)

    def _add(self, name: str, is_function: bool, unit: int, visibility: str) -> Node:
        node = self._nodes[unit][name] = self.table.add(Node(name, is_function, unit))
        node.decl_uid = node.uid
        node.visibility = VISIBILITIES[visibility]
        node.visibility_specified = visibility != "default"
        node.semantic_interposition = True
        return node

    def _define(self, symbol: Function | Variable, unit: int) -> Node:
        node = self._add(symbol.name, isinstance(symbol, Function), unit, symbol.visibility)
        node.definition = node.analyzed = True
        node.public = node.externally_visible = symbol.binding != "local"
        node.comdat_group = symbol.comdat or ""
        node.comdat = node.public and symbol.comdat is not None
        node.weak = node.comdat or symbol.binding == "weak"
        node.alias = symbol.alias_of is not None
        node.force_output, node.virtual, node.no_reorder = symbol.used, symbol.virtual, symbol.no_reorder
        if symbol.externally_visible:
            node.attributes = {"externally_visible": ""}
        if isinstance(symbol, Function):
            node.size, node.count, node.thunk = symbol.size, RUNS, symbol.thunk
            node.declared_inline = not symbol.interposable
            node.static_constructor, node.static_destructor = symbol.constructor, symbol.destructor
            node.init_priority = node.fini_priority = symbol.priority
        else:
            node.byte_size, node.readonly, node.common = symbol.size, symbol.readonly, symbol.binding == "common"
            node.initializer = callgraph.NO_INITIALIZER if node.common else callgraph.INITIALIZER_IN_BODY
        return node

    def _target(self, user: Node, use: str, is_function: bool) -> Node:
        file, name = split_use(use, self._objects)
        unit = user.unit
        if file and file != ANY_FILE:
            if file not in self._units:
                raise ScenarioError(file, f"'{user.name}' uses '{use}', but the file is no LTO object of the link")
            unit = self._units[file]
        node = self._nodes[unit].get(name)
        if node is None:
            declared = self._declarations.get((unit, name)) or Undefined(name)
            node = self._add(name, is_function, unit, declared.visibility)
            node.public = node.external = True
            node.weak = declared.binding == "weak"
        return node

    def _add_function_uses(self, node: Node, symbol: Function) -> None:
        for statement, site in enumerate(symbol.calls, 1):
            call = Call(site) if isinstance(site, str) else site
            edge = Edge(node, self._target(node, call.to, True))
            node.add_callee(edge)  # merging the symbols gives the callee its side
            edge.statement, edge.count = statement, round(call.frequency * RUNS)
        for names, use in ((symbol.reads, LOAD), (symbol.writes, STORE)):
            for name in names:
                target = self._target(node, name, False)
                node.refer_to(target, use)
                if target.external and not target.is_function:
                    self._variables.add(target.name)

    def _add_other_uses(self, node: Node, symbol: Function | Variable) -> None:
        if symbol.alias_of is not None:
            node.refer_to(self._target(node, symbol.alias_of, node.is_function), ALIAS)
        if isinstance(symbol, Variable) and symbol.labels_of is not None:
            node.label_owner = self._target(node, symbol.labels_of, True)
        for use in symbol.references:
            target = self._target(node, use, split_use(use, self._objects)[1] not in self._variables)
            target.address_taken = target.is_function
            target.addressable = True
            node.refer_to(target, ADDRESS)
