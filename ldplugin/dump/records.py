"""Each view of a module as plain data. This is the JSON, and what the text is made from."""

from typing import Any

from ldplugin.dump.module import Module
from resolution.callgraph import Node
from resolution.dominators import DominatorTree
from resolution.families import Families
from resolution.walkers.code import Block, Body, Location

Record = dict[str, Any]

_USES = ("load", "store", "address", "alias")
_VISIBILITIES = ("", "protected", "hidden", "internal")


def _place(location: Location | None) -> str | None:
    return None if location is None else str(location)


def kind_of(node: Node) -> str:
    return "function" if node.is_function else "variable"


def state_of(module: Module, node: Node) -> str:
    if module.is_in_other_partition(node):
        return "boundary"
    if node.inlined_to is not None:
        return "inlined"
    if node.alias:
        return "ifunc" if node.is_ifunc() else "weakref" if node.weakref else "alias"
    if node.thunk:
        return "thunk"
    if not node.definition:
        return "undefined"
    return "external" if node.external else "defined"


def binding_of(node: Node) -> str:
    if not node.public:
        return "local"
    binding = "comdat" if node.comdat else "weak" if node.weak else "common" if node.common else "global"
    return f"{binding},{_VISIBILITIES[node.visibility]}" if node.visibility else binding


def size_of(node: Node) -> int:
    return node.size if node.is_function else node.byte_size


def symbols(module: Module, nodes: list[Node]) -> list[Record]:
    return [
        {
            "name": node.name,
            "kind": kind_of(node),
            "state": state_of(module, node),
            "binding": binding_of(node),
            "size": size_of(node),
            "comdat_group": node.comdat_group or None,
            "section": node.section or None,
            "declaration": module.declaration(node),
            "location": _place(module.location(node)),
        }
        for node in nodes
    ]


def sections(module: Module, nodes: list[Node]) -> list[Record]:
    return [section._asdict() for section in module.sections()]


def options(module: Module, nodes: list[Node]) -> list[str]:
    return module.options()


def decl_states(module: Module, nodes: list[Node]) -> list[Record]:
    names = {node.name for node in nodes}
    everything = len(nodes) == len(module.nodes())
    return [
        {"owner": state.owner or None, "entries": [{"kind": kind, "text": text} for kind, text in state.entries]}
        for state in module.decl_states()
        if everything or state.owner in names
    ]


def types(module: Module, nodes: list[Node]) -> list[Record]:
    return [
        {**named._asdict(), "location": _place(named.location), "fields": [field._asdict() for field in named.fields]}
        for named in module.types()
    ]


def uses_of(node: Node) -> list[tuple[str, Node]]:
    calls = [("inlined" if edge.inlined else "call", edge.callee) for edge in node.callees]
    return calls + [(_USES[reference.use], reference.referred) for reference in node.references]


def callgraph(module: Module, nodes: list[Node]) -> list[Record]:
    return [
        {
            "name": node.name,
            "uses": [{"kind": kind, "name": target.name} for kind, target in uses_of(node)],
            "indirect_calls": len(node.indirect_calls),
        }
        for node in nodes
        if node.definition or node.callees or node.references
    ]


def families(all_families: Families, nodes: list[Node]) -> list[Record]:
    found: list[Record] = []
    for family, members in all_families.group(nodes).items():
        variants = dict(family.members)
        listed = [{"name": node.name, "variant": variants[node].label, "size": size_of(node)} for node in members]
        found.append({"name": family.name, "members": listed})
    return found


def bodies(module: Module, nodes: list[Node]) -> list[Record]:
    found: list[Record] = []
    for node in nodes:
        body, initializer = own_body(module, node), module.initializer(node)
        if body is not None:
            found.append(cfg(body))
        elif initializer is not None:
            found.append({"name": node.name, "declaration": module.declaration(node), "initializer": str(initializer)})
    return found


def own_body(module: Module, node: Node) -> Body | None:
    """An inline copy has none: it shares that of the function that it is a copy of."""
    return module.body(node) if node.inlined_to is None or node.clone_of is None else None


def cfg(body: Body) -> Record:
    return {"name": body.name, "declaration": body.heading(), "blocks": [_block(block) for block in body.blocks]}


def _block(block: Block) -> Record:
    return {
        "name": block.name,
        "count": block.count,
        "statements": [
            {"kind": statement.kind, "text": str(statement), "location": _place(statement.location)}
            for statement in block.phis + block.statements
        ],
        "successors": [
            {"block": edge.target.name, "flags": edge.flags, "probability": edge.probability}
            for edge in block.successors
        ],
    }


def dominator_tree(body: Body, tree: DominatorTree[Block]) -> Record:
    parents = {block.name: tree.parent(block) for _, block in tree.outline()}
    return {"name": body.name, "parents": {name: parent and parent.name for name, parent in parents.items()}}
