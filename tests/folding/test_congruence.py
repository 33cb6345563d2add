"""The refinement of groups, against the plain way of doing it: split all by their targets until nothing changes."""

import random

import pytest

from resolution.callgraph import Node, SymbolTable
from resolution.ipa.icf.candidates import Candidate
from resolution.ipa.icf.congruence import refine
from resolution.ipa.options import WpaOptions


def refined(spellings, targets):
    table = SymbolTable()
    nodes = [table.add(Node(f"f{index}", True, 0)) for index in range(len(spellings))]
    groups = {}
    for node, spelling, used in zip(nodes, spellings, targets, strict=True):
        node.definition = True
        member = Candidate(node, [nodes[index] for index in used], [False] * len(used), 0)
        groups.setdefault(spelling, []).append(member)
    return {frozenset(member.node.uid for member in group) for group in refine([*groups.values()], WpaOptions())}


@pytest.mark.parametrize("seed", range(40))
def test_random_graphs(seed):
    chance = random.Random(seed)
    spellings = [chance.choice([b"a", b"a", b"b"]) for _ in range(30)]
    targets = [[chance.randrange(30) for _ in range(chance.choice([0, 1, 1, 1, 2]))] for _ in spellings]
    keys = spellings
    for _ in spellings:
        paths = [(key, *(keys[index] for index in used)) for key, used in zip(keys, targets, strict=True)]
        keys = [paths.index(path) for path in paths]
    groups = {frozenset(index for index, other in enumerate(keys) if other == key) for key in keys}
    assert refined(spellings, targets) == {group for group in groups if len(group) > 1}


def test_two_long_chains_pair_up():
    length = 3000
    targets = [[] if index % length == length - 1 else [index + 1] for index in range(2 * length)]
    assert refined([b""] * (2 * length), targets) == {frozenset([at, at + length]) for at in range(length)}
