"""What holds for every partitioner on any program, and the door for users' own."""

import os
import random
import sys

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from toolchain import run

from ldplugin import LtolinkError, link
from ldplugin.scenario import Function, Object, Variable, format_scenario
from ldplugin.testing.strategies import parameters, programs
from resolution.partition.parameters import ALGORITHMS

EXAMPLES = int(os.environ.get("LTOLINK_EXAMPLES", "120"))
SEEDED = settings(
    max_examples=EXAMPLES,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)


def at_random(graph):
    chance = random.Random(len(graph.clusters))
    return {cluster: chance.randrange(3) for cluster in graph.clusters}


@SEEDED
@given(programs(max_symbols=30), parameters())
def test_every_partitioner_obeys_the_rules(capfd, program, params):
    first = link(program, params=params)
    assert not first.failed, first
    nodes = first.internals.graph.table.nodes
    assert sum(len(node.callers) for node in nodes) == sum(len(node.callees) for node in nodes)
    defined = sorted((node.name, node.unit) for node in nodes if node.definition and not node.external)
    for partitioner in [*ALGORITHMS, at_random]:
        result = first.what_if(partitioner)
        live = [symbol for symbol in result.symbols if symbol.live]
        assert sorted((symbol.name, symbol.node.unit) for symbol in live) == defined
        assert all(len(symbol.partitions) == 1 or symbol.node.comdat_group for symbol in live)
        cut = 0
        for user, target in result.callgraph.calls + result.callgraph.references:
            for index in set(user.partitions) - set(target.partitions):
                assert target in result.partitions[index].boundary
                assert not target.live or not target.local or target.promoted
                assert not user.node.alias
                cut += target.live
        assert result.score.edges_cut == cut
        shared = [symbol.final_name for symbol in live if symbol.promoted or not symbol.local]
        assert len(set(shared)) == len(shared)
        for partition in result.partitions:
            names = [symbol.final_name for symbol in partition.symbols + partition.boundary]
            assert len(set(names)) == len(names)
        if partitioner in ("mincut", at_random):
            assert "label-table-split" not in [found.code for found in result.diagnostics]
    assert capfd.readouterr() == ("", "")  # METIS prints when a graph displeases it


@SEEDED
@given(programs(max_symbols=40, shared=True), parameters())
def test_mincut_is_never_worse_than_balanced(program, params):
    result = link(program, params=params)
    ours, theirs = result.what_if("mincut").score, result.score
    assert ours.largest <= theirs.largest and ours.balance <= theirs.balance and ours.edges_cut <= theirs.edges_cut


def test_mincut_finds_interleaved_modules():
    ring = [Function(f"f{n}", calls=[f"f{(n + 4) % 80}", f"f{(n + 8) % 80}"]) for n in range(80)]
    result = link("-shared", Object("a.o", ring), params={"lto-partitions": 4, "lto-min-partition": 1})
    assert result.score.edges_cut > 20
    score = result.what_if("mincut").score
    assert (score.partitions, score.edges_cut, score.balance) == (4, 0, 1)


def test_the_same_output_under_any_hash_seed(tmp_path):
    drawn = []

    @settings(SEEDED, max_examples=25)
    @given(programs(max_symbols=40))
    def collect(program):
        drawn.append(program)

    collect()
    for number, program in enumerate(drawn):
        (tmp_path / f"{number}.toml").write_text(format_scenario(program))
    script = f"""if True:
        import glob, ldplugin
        for path in sorted(glob.glob("*.toml")):
            result = ldplugin.link(path, params={{"lto-partitions": 3, "lto-min-partition": 1}})
            for partitioner in [*{ALGORITHMS}, lambda graph: {{c: c.name[-1] for c in set(graph.clusters)}}]:
                print(result.what_if(partitioner).report().model_dump_json())
    """
    outputs = {
        run(sys.executable, "-c", script, cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": seed}).stdout
        for seed in ("0", "1", "2")
    }
    assert len(outputs) == 1 and outputs.pop().count("\n") == len(drawn) * (len(ALGORITHMS) + 1)


FILES = [
    Object(
        "a.o",
        [
            Function("main", calls=["other", "helper", "puts", "g"], reads=["table"]),
            Function("f"),
            Function("other", alias_of="f"),
            Function("helper", binding="local"),
            Variable("table", binding="local", labels_of="main"),
        ],
    ),
    Object("b.o", [Function("g", calls=["helper"]), Function("helper", binding="local")]),
]


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({"other": 1}, "an alias stays with its target"),
        ({"table": 1}, "a table of label addresses stays with its function"),
        ({"helper": 0}, r"'helper' names symbols of several files \(a.o, b.o\)"),
        ({"puts": 0}, "'puts' cannot be placed"),
        ({"nobody": 0}, "'nobody' is no live symbol"),
        ({"g": []}, r"\[\] cannot label the partition of 'g'"),
        (None, "it must return a mapping"),
    ],
)
def test_the_hard_rules(extra, message):
    with pytest.raises(LtolinkError, match=message):
        link(*FILES, partition=lambda graph: extra and dict.fromkeys(graph.clusters, 0) | extra)


def test_numbers_give_the_order():
    result = link(*FILES, partition=lambda graph: {c: 7 if c.file == "a.o" else 2 for c in graph.clusters})
    assert [part.names for part in result.partitions] == [["g", "helper"], ["f", "helper", "main", "other", "table"]]
