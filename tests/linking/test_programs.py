"""Small programs, on every release: the plan is GCC's, and what GCC builds from our files works."""

import json
import random

import pytest
from oracle import partitions_of, real_wpa
from programs import PROGRAMS
from toolchain import MAJORS, ltolink

from ldplugin import link

CASES = [(name, major) for name in PROGRAMS for major in MAJORS if name != "fortran" or major == 12]
TINY = ["--param", "lto-min-partition=5", "--param", "lto-partitions=4"]
ALGORITHMS = {"balanced": TINY, "max": ["-flto-partition=max"], "1to1": ["-flto-partition=1to1"]}


@pytest.mark.parametrize(("name", "major"), CASES)
def test_plan_is_gccs_and_program_runs(name, major, tmp_path, monkeypatch):
    program = PROGRAMS[name]
    command = program.build(tmp_path, major)
    algorithms = ALGORITHMS | ({"cache": ["-flto-partition=cache", *TINY]} if major >= 15 else {})
    for algorithm, flags in algorithms.items():
        real = real_wpa([*command, *flags], tmp_path)
        ltolink("--emit=plan", "--", *command, *flags, "-o", "out", cwd=tmp_path)
        report = json.loads((tmp_path / "out.json").read_text())
        assert (tmp_path / "out.res").read_bytes() == real.resolutions
        assert real.tree_counts.items() <= report["counts"].items()
        assert partitions_of(report) == real.partitions, algorithm

    monkeypatch.chdir(tmp_path)
    chance = random.Random(f"{name} {major}")
    result = link(command=[*command, "-fchecking", "-o", "out"])
    result.what_if(lambda graph: {cluster: chance.randrange(4) for cluster in graph.clusters}).build(jobs=1)
    assert program.output_of(tmp_path, major, "out") == program.prints
