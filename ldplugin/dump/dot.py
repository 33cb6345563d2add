"""Graphs in Graphviz's language."""

from collections.abc import Iterator

from ldplugin.dump.module import Module
from ldplugin.dump.records import uses_of
from ldplugin.dump.text import Show
from ldplugin.report.text import printable
from resolution.callgraph import Node
from resolution.dominators import DominatorTree
from resolution.walkers.code import Block, Body

_MAX_LINE = 200  # Graphviz refuses very long strings, and could not lay them out


def _escaped(line: str) -> str:
    line = printable(line if len(line) <= _MAX_LINE else line[:_MAX_LINE] + "...").replace("\n", " ")
    return line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def _quoted(text: str) -> str:
    return f'"{_escaped(text)}"'


def callgraph(selection: list[tuple[Module, list[Node]]], show: Show) -> Iterator[str]:
    """One graph for all the files, in which public symbols of one name are one node."""
    numbers: dict[str | Node, int] = {}
    shown: dict[int, Node] = {}
    edges: dict[tuple[int, int, str], None] = {}

    def number_of(node: Node) -> int:
        number = numbers.setdefault(node.name if node.public else node, len(numbers))
        if node.definition or number not in shown:
            shown[number] = node
        return number

    for _, nodes in selection:
        for node in nodes:
            source = number_of(node)
            edges.update({(source, number_of(target), kind): None for kind, target in uses_of(node)})
    yield "digraph callgraph {"
    yield "  rankdir=LR;"
    for number, node in shown.items():
        shape, style = "box" if node.is_function else "ellipse", "solid" if node.definition else "dashed"
        yield f"  n{number} [label={_quoted(show(node.name))}, shape={shape}, style={style}];"
    for source, target, kind in edges:
        yield f"  n{source} -> n{target}" + (";" if kind == "call" else f' [label="{kind}", style=dashed];')
    yield "}"


def _blocks(body: Body) -> Iterator[str]:
    yield f"digraph {_quoted(body.name)} {{"
    yield "  node [shape=box, fontname=monospace];"
    for block in body.blocks:
        lines = [block.name, *map(str, block.phis + block.statements)]
        label = " + ".join(f'"{_escaped(line)}\\l"' for line in lines)
        yield f"  b{block.index} [label={label}];"


def cfg(body: Body) -> Iterator[str]:
    yield from _blocks(body)
    for block in body.blocks:
        for edge in block.successors:
            yield f"  b{block.index} -> b{edge.target.index} [label={_quoted(' '.join(edge.notes()))}];"
    yield "}"


def dominator_tree(body: Body, tree: DominatorTree[Block]) -> Iterator[str]:
    yield from _blocks(body)
    for block in tree.nodes():
        for child in tree.children(block):
            yield f"  b{block.index} -> b{child.index};"
    yield "}"
