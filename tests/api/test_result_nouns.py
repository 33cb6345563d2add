"""Results of real links."""

import json
import os
import subprocess
import sys

import jsonschema
import pytest
from programs import PROGRAMS
from toolchain import TESTDATA, need, run
from toolchain import ltolink as command

import ldplugin
from ldplugin import LtolinkError, Resolution, link
from ldplugin.report.models import load_report, report_schema


@pytest.fixture
def objects(ltolink):
    need("gcc")
    helper = "static int helper(void) { return %d; }\n"
    return [
        ltolink.compile("a.c", helper % 1 + "int f(void); int main(void) { return f() + helper(); }"),
        ltolink.compile("b.c", helper % 2 + "int n = 4; int f(void) { return helper() + n; }"),
    ]


def test_nouns(ltolink, objects):
    before = set(os.listdir(ltolink.folder))
    result = ltolink.link(*objects, partition="max")
    assert set(os.listdir(ltolink.folder)) == before
    f, helper = result.symbol("f"), result.symbol("helper", objects[1])
    assert f.resolutions == {"a.o": Resolution.RESOLVED_IR, "b.o": Resolution.PREVAILING_DEF_IRONLY}
    assert result.file(objects[0]).resolutions["main"] is Resolution.PREVAILING_DEF
    assert (f.callers, f.callees) == ([result.symbol("main")], [helper])
    assert (helper.file, helper.resolution, helper.local, helper.promoted) == ("b.o", None, True, True)
    assert result.symbol(helper.final_name) is helper is not result.symbol("helper", "a.o")
    assert (result.symbol("n").kind, result.symbol("n").size) == ("variable", 4)
    assert "f" in result.partitions[f.partition] and helper in result.partitions[f.partition].boundary
    assert result.callgraph.path("main", "n") == [result.symbol("main"), f, result.symbol("n")]
    assert result.callgraph.path("n", "main") == []
    assert (result.score.edges_cut, result.stats.counts["partitions"]) == (4, 5)
    with pytest.raises(LtolinkError, match=r"fits several.*helper in a.o, helper in b.o"):
        result.symbol("helper")
    with pytest.raises(LookupError, match="no symbol 'mian'; did you mean main"):
        result.symbol("mian")


def test_an_inlined_function(ltolink):
    need("gcc")
    a = ltolink.compile("a.c", "int f(int); int main(int n, char **v) { return f(n); }", "-O2")
    b = ltolink.compile("b.c", '#include <stdio.h>\nint f(int n) { return printf("%d", n); }', "-O2")
    result = ltolink.link(a, b)
    f, main = result.symbol("f"), result.symbol("main")
    assert (f.partition, f.inlined_into, main.callees) == (None, [main], [result.symbol("printf")])
    assert repr(f) == "<function f from b.o: PREVAILING_DEF_IRONLY, inlined>"


def test_ordinary_objects(ltolink):
    need("gcc")
    a = ltolink.compile("a.c", "int f(void); int main(void) { return f(); }", lto=False)
    result = ltolink.link(a, ltolink.compile("b.c", "int f(void) { return 0; }", lto=False))
    assert result.symbol("f").resolution is Resolution.PREVAILING_DEF_IRONLY
    assert result.symbol("f").callers == [result.symbol("main")]
    with pytest.raises(LtolinkError, match="only GCC's bytecode can be built"):
        result.what_if("1to1").build()


def test_what_ifs_leave_each_other_alone(ltolink, objects):
    result = ltolink.link(*objects, partition="max")
    files = [path.read_bytes() for path in result.write()]
    others = [result.what_if("one"), result.what_if("mincut", {"lto-partitions": 2, "lto-min-partition": 1})]
    assert [ltolink.run(other).returncode for other in others] == [7, 7]
    assert [path.read_bytes() for path in result.write()] == files
    assert others[1].what_if(params={"lto-partitions": 1}).report().partitioning.algorithm == "mincut"


def test_a_what_if_has_its_own_diagnostics(ltolink):
    need("gcc")
    source = "int main(int n, char **v) { static void *to[] = {&&a, &&b}; goto *to[n & 1]; a: return 1; b: return 0; }"
    split = ltolink.link(ltolink.compile("a.c", source), partition="max")
    assert [found.code for found in split.diagnostics] == ["label-table-split"]
    assert split.what_if("one").diagnostics == []
    assert split.what_if("one").what_if("max").diagnostics == split.diagnostics


def test_gccs_own_graph(ltolink, objects):
    result = ltolink.link(*objects, wpa="gcc", partition="1to1")
    assert result.symbol("f").resolution is Resolution.PREVAILING_DEF_IRONLY and result.symbol("f").promoted
    assert result.symbol("helper", "b.o").callers == [result.symbol("f")]
    assert ltolink.run(result).returncode == 7
    other = result.what_if("max")
    assert [found.report().fidelity.known_to_equal_gcc for found in (result, other)] == [True, False]
    assert other.score.edges_cut == 4
    with pytest.raises(LtolinkError, match="GCC's own WPA cannot be written as LTRANS"):
        other.what_if("one").write()


def test_a_failed_link_has_a_result_and_no_program(ltolink, objects):
    result = ltolink.link(objects[0])
    assert result.failed and "undefined-symbol" in repr(result)
    assert (result.symbol("f").file, result.symbol("f").resolution) == (None, Resolution.UNDEF)
    with pytest.raises(LtolinkError, match="the link failed"):
        result.build()


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        ([], {}, "no input files"),
        (["missing.o"], {}, "missing.o: cannot read"),
        ([["a.o"]], {}, "is no path, option"),
        (["a.o"], {"command": "gcc a.o"}, "not both"),
        (["a.o"], {"partition": "best"}, "unknown partitioning 'best'"),
        (["a.o"], {"params": {"lto-partitions": "4"}}, "expected a whole number"),
        (["a.o"], {"cwd": "nowhere"}, "nowhere: no such folder"),
        (["a.o"], {"wpa": "gcc", "partition": "mincut"}, "has no mincut"),
    ],
)
def test_bad_arguments(inputs, options, message):
    with pytest.raises(LtolinkError, match=message):
        link(*inputs, **options)


def test_every_public_name_exists():
    assert [getattr(ldplugin, name).__name__ for name in ldplugin.__all__] == ldplugin.__all__


@pytest.mark.parametrize("name", [name for name in PROGRAMS if name != "fortran"])
def test_an_export_replays_the_real_link(name, tmp_path):
    program = PROGRAMS[name]
    words = [*program.build(tmp_path, 12, ["-O2"]), "-o", "out"]
    real = link(command=words, params={"lto-partitions": 4, "lto-min-partition": 5}, cwd=tmp_path)
    (tmp_path / "case.toml").write_text(real.export())
    again = link(tmp_path / "case.toml")
    assert "/" not in real.export()
    assert [part.names for part in again.partitions] == [part.names for part in real.partitions]
    assert again.score.edges_cut == real.score.edges_cut and not again.failed
    assert "the same resolutions and the same partitions" in real.export().partition("\n")[0]


def test_the_published_schema_is_current():
    published = TESTDATA.parent / "docs/report.schema.json"
    assert published.read_text() == report_schema(), "write report_schema() to docs/report.schema.json"


@pytest.mark.parametrize("count", [1, 2], ids=["failed", "sound"])
def test_the_commands_report_loads_back_whole(count, ltolink, objects):
    odd = os.fsdecode(b"out\xff")
    command("--emit=plan", "--", "gcc", "-flto", *objects[:count], "-o", odd, cwd=ltolink.folder, check=False)
    path = ltolink.folder / f"{odd}.json"
    written = json.loads(path.read_text())
    jsonschema.validate(written, json.loads(report_schema()))
    assert load_report(path).model_dump() == written


def test_the_command_does_not_import_pydantic(ltolink, objects):
    script = "import sys, ldplugin.cli.main as m; m.main(sys.argv[1:]); assert 'pydantic' not in sys.modules"
    run(sys.executable, "-c", script, *objects, "-o", "out", cwd=ltolink.folder, stdin=subprocess.DEVNULL)
    assert (ltolink.folder / "out.json").exists()


def test_a_report_of_format_1_stays_readable():
    report = load_report(TESTDATA / "formats/report-1.json")
    assert [partition.symbols for partition in report.partitions] == [["f"], ["main"]]
    assert (report.promoted, report.diagnostics[0].code) == (["f"], "undefined-symbol")


@pytest.mark.parametrize(
    ("text", "message"),
    [("{", "not valid JSON"), ('{"format": 2}', "format 2 is not"), ("[]", "not an ltolink report")],
)
def test_bad_reports(text, message, tmp_path):
    (tmp_path / "r.json").write_text(text)
    with pytest.raises(LtolinkError, match=f"r.json: .*{message}"):
        load_report(tmp_path / "r.json")
