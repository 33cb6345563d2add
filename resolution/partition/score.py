"""How good a plan is."""

from typing import NamedTuple

from librt.vecs import vec
from mypy_extensions import i32, i64

from resolution.callgraph import SymbolTable
from resolution.partition.plan import Plan


class Score(NamedTuple):
    partitions: int
    edges_cut: int  # calls and references whose target is defined only in another partition
    boundary: int  # symbols that a partition takes from another, summed over the partitions
    promoted: int
    largest: int
    balance: float  # the largest size over the mean; 1 is even


def score_of(plan: Plan, table: SymbolTable) -> Score:
    home = vec[i32]([-1] * len(table.every_node))  # by node: the latest partition seen to define it
    for partition in plan.partitions:
        for node in partition.members:
            home[node.uid] = i32(partition.index)
    cut: i64 = 0
    boundary: i64 = 0
    for partition in plan.partitions:
        here = i32(partition.index)
        for node in partition.members:
            home[node.uid] = here
        for node in partition.members:
            for edge in node.callees:
                there = home[edge.callee.uid]
                if there >= 0 and there != here:
                    cut += 1
            for reference in node.references:
                there = home[reference.referred.uid]
                if there >= 0 and there != here:
                    cut += 1
        for node in partition.boundary:
            if home[node.uid] >= 0 and node.inlined_to is None:
                boundary += 1
    sizes: list[int] = [partition.size for partition in plan.partitions]
    largest, total = max(sizes, default=0), sum(sizes)
    promoted = len([node for node in plan.promotion.promoted if node.is_real_symbol()])
    return Score(len(sizes), cut, boundary, promoted, largest, largest * len(sizes) / total if total else 1.0)
