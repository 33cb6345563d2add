"""Links without IR, and the references of ordinary objects in links with some."""

import json
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile
from gc_oracle import removed_by_ld, removed_by_us
from toolchain import TESTDATA, gcc, ltolink, run

from ldplugin.api import parse_command, run_link
from ldplugin.inputs.elf import ElfFile
from ldplugin.inputs.elf_sections import IN_UNWIND_TABLE, relocations_by_section
from ldplugin.inputs.elf_symbols import SHT_SYMTAB, SymbolRows

FINE = ("-ffunction-sections", "-fdata-sections")
SOURCES = {
    "main.c": "int work(int);\nint table[100];\nint main(int n, char **v) { return work(n) + table[n]; }",
    "work.c": """int puts(const char *);
static int helper(int n) { return n + puts("x"); }
int (*hook)(int) = helper;
int unused(void) { return puts("y"); }
int work(int n) {
  int twice = helper(n);
  return twice + hook(n);
}
""",
}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in SOURCES.items():
        Path(name).write_text(text)


@pytest.fixture(scope="module", params=[FINE, ("-O2", "-g", *FINE), ()], ids=["fine", "optimised", "coarse"])
def cxx_inputs(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    sources = [TESTDATA / "llvm" / name for name in ("main.cc", "shapes.cc", "features.c", "dispatch.c")]
    (folder / "member.c").write_text("int from_archive(void) { return 4; } int idle(void) { return 5; }")
    run(gcc(12), "-fPIC", *request.param, "-c", *sources, "member.c", cwd=folder)
    run("ar", "rcs", "libextra.a", "member.o", cwd=folder)
    return [folder / name for name in ("main.o", "shapes.o", "features.o", "dispatch.o", "libextra.a")]


@pytest.mark.parametrize("option", ["-pie", "-shared", "-rdynamic", "-Wl,-u,idle", "-static"])
def test_the_dead_sections_are_those_that_ld_removes(cxx_inputs, option):
    command = gcc(12, "g++"), option, *cxx_inputs
    theirs = removed_by_ld(*command)
    assert removed_by_us(*command) == theirs
    assert theirs


def test_relocations_are_those_that_pyelftools_reads(cxx_inputs):
    elf = ElfFile("main.o", cxx_inputs[0].read_bytes())
    found = relocations_by_section(elf, SymbolRows(elf, elf.sections_of_type(SHT_SYMTAB)[0]))
    ours = {(index, r.offset, r.row, r.type) for index in found for r in found[index] if r.offset != IN_UNWIND_TABLE}
    with cxx_inputs[0].open("rb") as file:
        tables = [table for table in ELFFile(file).iter_sections("SHT_RELA") if "debug" not in table.name]
        assert ours == {
            (table["sh_info"], row["r_offset"], row["r_info_sym"], row["r_info_type"])
            for table in tables
            if table.name != ".rela.eh_frame"
            for row in table.iter_relocations()
        }


@pytest.mark.parametrize("driver", [False, True])
def test_the_graph_has_calls_references_and_bytes(driver):
    run(gcc(12), *FINE, "-c", *SOURCES)
    link = run_link(parse_command([*(["--", gcc(12)] if driver else []), "main.o", "work.o"]))
    nodes = {node.name: node for node in link.graph.table.nodes}
    assert link.graph.unit_names == ["main.o", "work.o"]
    assert [edge.callee.name for edge in nodes["work"].callees] == ["helper"]
    assert [reference.referred.name for reference in nodes["work"].references] == ["hook"]
    assert [reference.referred.name for reference in nodes["hook"].references] == ["helper"]
    sizes = {line.split()[0]: line.split()[-1] for line in run("nm", "-P", "work.o").stdout.splitlines()}
    assert (nodes["work"].size, nodes["table"].byte_size) == (int(sizes["work"], 16), 400)
    assert "unused" not in nodes
    assert [name for name, node in nodes.items() if node.externally_visible] == ["main"]


def test_the_resolutions_are_those_that_lto_would_get():
    def answers(*flags):
        run(gcc(12), *flags, "-c", *SOURCES)
        ltolink("--emit=res", "--", gcc(12), *flags, "main.o", "work.o", "-o", "out")
        rows = [line.split() for line in Path("out.res").read_text().splitlines()]
        return sorted((row[3], row[2]) for row in rows if len(row) == 4)

    assert answers("-fno-builtin") == answers("-fno-builtin", "-flto")


def test_the_command_says_what_a_preview_is():
    run(gcc(12), "-c", *SOURCES)
    said = ltolink("main.o", "work.o", "-o", "out").stdout
    assert all(words in said for words in ("smallest unit", "1 here hold", "-ffunction-sections", "-flto for LTRANS"))
    assert {"helper", "unused", "work"} <= set(json.loads(Path("out.json").read_text())["partitions"][0]["symbols"])
    run(gcc(12), *FINE, "-c", *SOURCES)
    ltolink("main.o", "work.o", "-o", "out")
    assert [line.split("\t")[:2] for line in Path("out.dead.txt").read_text().splitlines()] == [
        ["work.o", ".text.unused"]
    ]
    assert not Path("out").exists()
    ltolink("--emit=program", "main.o", "work.o", "-o", "out")
    assert run("./out", check=False).stdout == "x\nx\n"


@pytest.mark.parametrize("flags", [["-g"], ["-gdwarf-4", *FINE], ["-g", "-gz", *FINE], []], ids=str)
def test_explanations_name_the_function_and_line_of_a_reference(flags):
    Path("puts.c").write_text("int puts(const char *text) { return 0; }")
    run(gcc(12), "-flto", "-fno-builtin", "-c", "main.c", "puts.c")
    run(gcc(12), *flags, "-c", "work.c")
    helper, unused = (" at work.c:2", " at work.c:4") if flags else ("", "")
    undefined = ltolink("-e", "main", "main.o", "work.o", check=False).stderr
    assert f"needed by 'helper' in work.o{helper}, 'unused' in work.o{unused}" in undefined
    traced = ltolink("main.o", "work.o", "puts.o", "--why", "puts").stdout
    assert f"work.o: reference from 'helper'{helper}, 'unused'{unused}" in traced
