"""The analysed program: all that partitioning, the checks and the reports need, whatever format it was read from."""

from typing import NamedTuple

from resolution.callgraph import Node, SymbolTable
from resolution.ipa.options import WpaOptions


class Graph(NamedTuple):
    table: SymbolTable
    unit_names: list[str]  # by `Node.unit`, as the user knows the files
    options: WpaOptions

    def file_of(self, node: Node) -> str:
        return file_of(self.unit_names, node)


def file_of(unit_names: list[str], node: Node) -> str:
    return unit_names[node.unit] if node.unit >= 0 else "<made by LTO>"
