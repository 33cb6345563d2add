"""Identical code folding: we fold what is listed, GCC finds the same symbols alike, and the programs work."""

import re
import tomllib

import pytest
from oracle import until_wpa
from programs import Program
from toolchain import MAJORS, TESTDATA, ltolink, run

from ldplugin import link

FLAGS = ["-O2", "-fno-ipa-cp", "-fno-ipa-sra"]
CASES = tomllib.loads((TESTDATA / "folding.toml").read_text())
FOLDS = {name: (case.pop("aliases", {}), case.pop("wrappers", {})) for name, case in CASES.items()}
PROGRAMS = {name: Program(**case) for name, case in CASES.items()}


def folds_of(result):
    nodes = [node for node in result.internals.graph.table.every_node if node.folded_into is not None]
    return tuple({node.name: node.folded_into.name for node in nodes if node.alias is alias} for alias in (True, False))


def alike_for_gcc(command, folder):
    run(*until_wpa(command, folder), "-fdump-ipa-icf-details", cwd=folder, check=False)
    dump = next(folder.glob("real.wpa.*.icf")).read_text()
    return {frozenset(pair) for pair in re.findall(r"Assembler symbol names:(\S+)/\d+->(\S+)/\d+", dump)}


@pytest.mark.parametrize("major", MAJORS)
@pytest.mark.parametrize("name", PROGRAMS)
def test_folds_are_gccs_and_the_program_works(name, major, tmp_path):
    program = PROGRAMS[name]
    command = program.build(tmp_path, major, [*FLAGS, "-g"])
    split = "-flto-partition=" + ("max" if major % 2 else "one")
    result = link(command=[*command, split, "-fchecking", "-o", "out"], cwd=tmp_path)
    aliases, wrappers = folds_of(result)
    assert (aliases, wrappers) == FOLDS[name]
    assert {frozenset(pair) for pair in (aliases | wrappers).items()} <= alike_for_gcc(command, tmp_path)
    result.build()
    assert program.output_of(tmp_path, major, "out") == program.prints


@pytest.mark.parametrize("flags", [["-fno-inline"], ["-Os"], ["-fno-strict-aliasing"], ["-O3", "-fno-ipa-cp-clone"]])
@pytest.mark.parametrize("name", ["twins", "addresses"])
def test_other_options(name, flags, tmp_path):
    program = PROGRAMS[name]
    result = link(command=[*program.build(tmp_path, 12, [*FLAGS, *flags]), "-fchecking", "-o", "out"], cwd=tmp_path)
    assert folds_of(result) == FOLDS[name]
    result.build()
    assert program.output_of(tmp_path, 12, "out") == program.prints


def test_what_a_library_exports_may_be_interposed_and_is_left_alone(tmp_path):
    command = PROGRAMS["twins"].build(tmp_path, 12, [*FLAGS, "-fPIC"])
    aliases, wrappers = folds_of(link(command=[*command, "-shared", "-o", "out"], cwd=tmp_path))
    assert (aliases, wrappers) == ({"b_table": "a_table"}, {})


def test_the_summary_why_and_the_api_tell_of_it(tmp_path):
    command = [*PROGRAMS["addresses"].build(tmp_path, 12, FLAGS), "-o", "out"]
    said = ltolink("--emit=plan", "--why", "?_sum", "--", *command, cwd=tmp_path).stdout
    assert re.search(r"folded +3 symbols into others", said)
    assert "it stands in for b_sum (b.o), c_sum (b.o" in said
    assert "a_sum (a.o) has the same code, so this is now a wrapper" in said
    assert "a_sum (a.o) has the same code, so this is now an alias" in said
    result = link(command=command, cwd=tmp_path)
    assert (result.symbol("b_sum").folded_into, result.symbol("a_sum").folded_into) == (result.symbol("a_sum"), None)
