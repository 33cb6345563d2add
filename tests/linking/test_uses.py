"""The list of a node's uses, and the place of a call among its callee's callers, follow every edit of the graph."""

import random

from resolution.callgraph import ADDRESS, LOAD, Node, SymbolTable
from resolution.ipa import uses


def listed(table, node):
    start = uses.first_use(table, node)
    cells = list(table.uses[start:])
    return [(uses.uid_of(use), uses.is_call(use), uses.takes_address(use)) for use in cells[: cells.index(0)]]


def actual(node):
    calls = [(edge.callee.uid, True, False) for edge in node.callees]
    return calls + [(reference.referred.uid, False, reference.use == ADDRESS) for reference in node.references]


def test_uses_and_callers_follow_edits():
    chance, table = random.Random(1), SymbolTable()
    nodes = [table.add(Node(f"f{number}", True, 0)) for number in range(8)]
    callers = {node: [] for node in nodes}
    for _ in range(1500):
        node, other = chance.sample(nodes, 2)
        step = chance.randrange(20)
        if step < 8:
            callers[other].append(node.call(other))
        elif step < 10:
            node.refer_to(other, chance.choice([ADDRESS, LOAD]))
        elif step < 17 and node.callees:
            edge = chance.choice(node.callees)
            callers[edge.callee].remove(edge)
            callers[other].append(edge)
            edge.redirect(other)
        elif step == 17 and node.references:
            node.references.pop().drop()
        elif step == 18:
            callers[node], callers[other] = callers[node] + callers[other][::-1], []
            node.take_callers_of(other)
        elif step == 19:
            callers = {callee: [edge for edge in edges if edge.caller is not node] for callee, edges in callers.items()}
            node.remove_uses()
            table.sweep()
        assert [listed(table, each) for each in nodes] == [actual(each) for each in nodes]
        assert {each: each.callers for each in nodes} == callers
