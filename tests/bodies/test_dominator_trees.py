"""Dominators against networkx, and retained sizes against really taking a symbol away."""

import random

import networkx
from body_oracles import networkx_parents, parents
from body_samples import SOURCES, sample
from toolchain import gcc, run

from ldplugin import link
from resolution.dominators import dominators, post_dominators
from resolution.retained import Retained, RetainedSizes, kept_by
from resolution.walkers.domwalk import Visit, walk_dominators


def random_graphs(count):
    generator = random.Random(6)
    for _ in range(count):
        size = generator.randint(1, 60)
        most = generator.choice((2, 3, 5))
        yield {node: generator.choices(range(size), k=generator.randrange(most + 1)) for node in range(size)}


def edges_of(graph):
    return [(source, target) for source, targets in graph.items() for target in targets]


def test_random_graphs():
    for graph in random_graphs(1000):
        assert parents(dominators([0], graph.get)) == networkx_parents(edges_of(graph), 0)


def test_several_roots():
    for graph in random_graphs(200):
        roots = list(graph)[::7]
        expected = networkx_parents(edges_of({**graph, "top": roots}), "top")
        del expected["top"]
        assert parents(dominators(roots, graph.get)) == {n: None if p == "top" else p for n, p in expected.items()}


def test_post_dominators_of_random_graphs():
    compared = 0
    for graph in random_graphs(500):
        graph[0] = []
        tree = post_dominators(graph, graph.get, 0)
        assert len(tree) == len(graph) and tree.roots == [0]
        backward = [(target, source) for source, target in edges_of(graph)]
        expected = networkx_parents(backward + [(0, node) for node in graph if not graph[node]], 0)
        if len(expected) == len(graph):
            compared += 1
            assert parents(tree) == expected
    assert compared > 100


def test_an_endless_loop_leaves_from_where_it_closes():
    graph = {"entry": ["head"], "head": ["latch"], "latch": ["head"], "exit": []}
    tree = post_dominators(graph, graph.get, "exit")
    assert parents(tree) == {"exit": None, "latch": "exit", "head": "latch", "entry": "head"}
    assert tree.dominates("latch", "entry") and not tree.dominates("entry", "latch")


def test_depth_needs_no_recursion():
    last = 30_000
    tree = dominators([0], lambda node: [node + 1, 1] if node < last else [1])
    assert tree.parent(last) == last - 1
    assert walk_dominators(tree, Visit(lambda node, walk: node == last and walk.stop(len(walk.stack)))) == last + 1


def test_retained_size_is_what_goes_with_a_symbol(tmp_path):
    (tmp_path / "m.c").write_text("""
        volatile int sink; int table[100] = {1};
        int shared(int n) { return sink * n; }
        int leaf(int n) { return table[n]++; }
        int left(int n) { return leaf(n) + shared(n); }
        int right(int n) { return shared(n) - 1; }
        int unused(int n) { return leaf(n); }
        int main(int n) { return left(n) + right(n); }
    """)
    run(gcc(12), "-O1", "-fno-inline", "-flto", "-c", "m.c", cwd=tmp_path)
    table = link(tmp_path / "m.o", "-o", tmp_path / "out").program.table
    sizes, nodes = RetainedSizes(table), {node.name: node for node in table.every_node}
    assert {node.name for node in sizes.going_with(nodes["left"])} == {"left", "leaf", "table"}
    assert sizes.of(nodes["left"]) == Retained(3, nodes["left"].size + nodes["leaf"].size, 400)
    assert sizes.of(nodes["right"]) == Retained(1, nodes["right"].size, 0)
    assert sizes.of(nodes["unused"]) == Retained(0, 0, 0)
    # GCC keeps a volatile variable for its own sake.
    assert sizes.largest(1) == [(nodes["main"], Retained(6, sum(node.size for node in table.nodes), 400))]


def test_retained_symbols_equal_those_that_become_unreachable(tmp_path):
    table = link("-shared", *[sample(source, 12, "-O0") for source in SOURCES], "-o", tmp_path / "out").program.table
    sizes = RetainedSizes(table)
    graph = networkx.DiGraph([(node, kept) for node in table.nodes for kept in kept_by(node)])
    graph.add_edges_from(("top", node) for node in table.nodes if node.root_reason)
    everything = networkx.descendants(graph, "top")
    assert {node for node in table.nodes if node.definition and not node.external} <= everything
    for node in everything:
        left = networkx.descendants(networkx.restricted_view(graph, [node], []), "top")
        assert set(sizes.going_with(node)) == everything - left
