"""Optimised programs: the plan is GCC's wherever we say that it is, and what GCC builds from our files works."""

import json
import random
import tomllib

import pytest
from oracle import real_wpa
from programs import PROGRAMS, Program
from toolchain import MAJORS, TESTDATA, ltolink, need, run

from ldplugin.api import link
from ldplugin.report.fidelity import fidelity_of
from ldplugin.report.inlining import explain_inlining
from resolution.callgraph import NO_EDGES, NO_REFERENCES

MODELLED = ["-O2", "-fno-ipa-cp", "-fno-ipa-sra", "-fno-ipa-icf"]
TINY = ["--param", "lto-min-partition=5", "--param", "lto-partitions=4"]
INLINED = {name: Program(**case) for name, case in tomllib.loads((TESTDATA / "inlining.toml").read_text()).items()}


def plans(command, folder):
    """GCC's and ours."""
    ltolink("--emit=plan", "--", *command, "-o", "out", cwd=folder)
    ours = json.loads((folder / "out.json").read_text())["partitions"]
    real = [(size, symbols) for size, symbols, _ in real_wpa(command, folder).partitions]
    return real, [(part["size"], sorted(part["symbols"])) for part in ours]


@pytest.mark.parametrize("major", MAJORS)
@pytest.mark.parametrize("name", [name for name in INLINED if name != "thunks"])
def test_plan_is_gccs(name, major, tmp_path):
    real, ours = plans([*INLINED[name].build(tmp_path, major, MODELLED), *TINY], tmp_path)
    assert ours == real


@pytest.mark.parametrize("level", ["-O1", "-O3", "-Os"])
@pytest.mark.parametrize("name", ["small_and_once", "recursion", "virtuals"])
def test_plan_is_gccs_at_other_levels(name, level, tmp_path):
    flags = [*MODELLED, level, "-fno-ipa-cp-clone", "--param=max-inline-insns-single=40"]
    real, ours = plans([*INLINED[name].build(tmp_path, 12, flags), *TINY], tmp_path)
    assert ours == real


@pytest.mark.parametrize("target", ["aarch64-linux-gnu", "arm-linux-gnueabihf", "s390x-linux-gnu"])
def test_plan_is_gccs_on_other_targets(target, tmp_path):
    files = INLINED["small_and_once"].files
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    command = [need(f"{target}-gcc"), *MODELLED, "-flto"]
    run(*command, "-c", *files, cwd=tmp_path)
    real, ours = plans([*command, "a.o", "b.o", *TINY], tmp_path)
    assert ours == real


RUNS = [(name, major) for name in INLINED for major in (11, 12, 14, 16)] + [(name, 12) for name in PROGRAMS]


@pytest.mark.parametrize(("name", "major"), RUNS)
def test_program_runs(name, major, tmp_path):
    program = (PROGRAMS | INLINED)[name]
    command = program.build(tmp_path, major, ["-O2", "-g"])
    split = random.Random(f"{name} {major}").choice([TINY, ["-flto-partition=1to1"]])
    ltolink("--emit=program", "--jobs=1", "--", *command, *split, "-fchecking", "-o", "out", cwd=tmp_path)
    assert program.output_of(tmp_path, major, "out") == program.prints


def analysed(name, flags, folder, monkeypatch):
    monkeypatch.chdir(folder)
    return link(command=[*INLINED[name].build(folder, 12, flags), "-o", "out"]).internals


def test_arguments_decide_calls(tmp_path, monkeypatch):
    table = analysed("arguments", ["-O2"], tmp_path, monkeypatch).graph.table
    left = {node.name for node in table.nodes if node.inlined_to is None}
    assert "say" in left
    assert not left & {"fail", "apply"}
    assert not any(node.indirect_calls for node in table.nodes)


def test_why_names_the_callers_and_the_limits(tmp_path, monkeypatch):
    result = analysed("attributes", MODELLED, tmp_path, monkeypatch)
    nodes = [node for node in result.graph.table.every_node if node.prevailing is None and node.clone_of is None]
    said = {node.name: "\n".join(explain_inlining(result, node)) for node in nodes}
    assert said["large"] == "inlined at 3 calls, into flat (2 times), main"
    assert said["never"].startswith("not inlined at 1 call, in main: it is not inlinable")
    assert said["frame"].endswith("--param large-stack-frame-growth")
    assert said["narrow"].endswith("another return type for it")
    assert said["printf"] == ""
    assert fidelity_of(result).statement.startswith("this plan is GCC's")


def test_fidelity_names_what_is_not_modelled(tmp_path, monkeypatch):
    said = fidelity_of(analysed("thunks", ["-O2", "-fno-ipa-sra"], tmp_path, monkeypatch)).statement
    assert "may differ" in said
    assert all(part in said for part in ("-fipa-cp", "-fipa-icf", "thunks"))
    assert "-fipa-sra" not in said


def test_the_lists_that_nodes_share_stay_empty(tmp_path, monkeypatch):
    table = analysed("virtuals", ["-O2"], tmp_path, monkeypatch).graph.table
    assert any(node.inlined_to for node in table.nodes)
    assert NO_EDGES == NO_REFERENCES == []
