"""The views as lines of text. `show` turns an assembler name into the name to print."""

from collections import Counter
from collections.abc import Callable, Iterator

from ldplugin.dump import records
from ldplugin.dump.module import Module
from ldplugin.report.text import plural, table
from resolution.callgraph import Node
from resolution.dominators import DominatorTree
from resolution.families import Families
from resolution.walkers.code import Block, Body

Show = Callable[[str], str]

_MAX_INDENT = 40  # levels; a long function's tree can be thousands deep


def symbols(module: Module, nodes: list[Node], show: Show) -> Iterator[str]:
    for node in nodes:
        kind, state, binding = records.kind_of(node), records.state_of(module, node), records.binding_of(node)
        yield f"  {kind}  {state:<9}  {binding:<15} {records.size_of(node) or '':>7}  {show(node.name)}"


def sections(module: Module, nodes: list[Node], show: Show) -> Iterator[str]:
    for section in module.sections():
        yield f"  {section.size:>9}  {section.name}"


def options(module: Module, nodes: list[Node], show: Show) -> Iterator[str]:
    for option in module.options():
        yield f"  {option}"


def decl_states(module: Module, nodes: list[Node], show: Show) -> Iterator[str]:
    for state in records.decl_states(module, nodes):
        yield f"  state of {show(state['owner']) if state['owner'] else 'the unit'}"
        for index, entry in enumerate(state["entries"]):
            yield f"  {index:>6}  {entry['kind']:<22} {show(entry['text'])}"


def types(module: Module, nodes: list[Node], show: Show) -> Iterator[str]:
    for named in module.types():
        notes = [] if named.bits is None else [plural(named.bits // 8, "byte")]
        notes += [] if named.location is None else [str(named.location)]
        yield f"  {named.declaration}" + (f"  // {', '.join(notes)}" if notes else "")
        for field in named.fields:
            byte, bit = divmod(field.bit_offset or 0, 8)
            offset = "?" if field.bit_offset is None else f"{byte}:{bit}" if bit else str(byte)
            yield f"  {offset:>8}  {field.declaration}"


def callgraph(module: Module, nodes: list[Node], show: Show) -> Iterator[str]:
    for record in records.callgraph(module, nodes):
        yield f"  {show(record['name'])}"
        uses = Counter((use["kind"], show(use["name"])) for use in record["uses"])
        uses += Counter({("call", "(indirect)"): record["indirect_calls"]})
        for (kind, name), count in uses.items():
            yield f"    {kind:<8} {name}" + (f"  x{count}" if count > 1 else "")


def families(all_families: Families, nodes: list[Node]) -> Iterator[str]:
    for family in records.families(all_families, nodes):
        yield f"  {family['name']}"
        if [member["variant"] for member in family["members"]] != ["itself"]:
            yield from table([(member["variant"], member["name"]) for member in family["members"]], "<<", "    ")


def bodies(module: Module, nodes: list[Node], show: Show) -> Iterator[str]:
    for node in nodes:
        body, initializer = records.own_body(module, node), module.initializer(node)
        if body is not None or initializer is not None:
            location = module.location(node)
            yield f"\n// {show(node.name)}" + (f" at {location}" if location else "")
            yield f"{module.declaration(node)} = {initializer}" if body is None else str(body)


def dominator_tree(body: Body, tree: DominatorTree[Block]) -> Iterator[str]:
    for depth, block in tree.outline():
        yield "  " * min(depth, _MAX_INDENT) + (f"({depth}) " if depth > _MAX_INDENT else "") + block.name
