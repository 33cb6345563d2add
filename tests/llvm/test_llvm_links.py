"""Resolutions, imports, partitions and programs, against lld and LLVM's plugin."""

import json
from pathlib import Path

import pytest
from llvm_oracles import (
    MAJORS,
    imported_functions,
    lld_command,
    llvm,
    lto2_accepts,
    our_import_lists,
    our_resolutions,
    plan,
    thin_link,
)
from llvm_samples import INPUTS, OBJECTS, OUTPUT, compile_texts, sample
from toolchain import gcc, ltolink, need, run

OPTIONS = [
    "-pie",
    "-shared",
    "-Wl,-E,-u,unused",
    "-shared -Wl,--version-script=exports.map",
    "-Wl,--wrap=twice wrapper.o",
    "-Wl,--defsym=hook=picked",
    "ordinary.o",
    "-Wl,-mllvm,-import-instr-limit=2",
]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def prepare(folder, major, options):
    sample(folder, major)
    Path("exports.map").write_text("{ global: twice; _Z5clamp*; local: *; };")
    if "wrapper.o" in options:
        source = "int __real_twice(int); int __wrap_twice(int x) { return __real_twice(x); }"
        compile_texts(major, folder, {"wrapper.c": source}, "-O2", "-flto=thin")
    if "ordinary.o" in options:
        source = "extern int __start_registry[], primes[]; int last(void) { return *__start_registry + primes[3]; }"
        compile_texts(major, folder, {"ordinary.c": source})


@pytest.mark.parametrize("major", MAJORS)
@pytest.mark.parametrize("options", OPTIONS)
def test_resolutions_and_imports_are_llds(tmp_path, major, options):
    prepare(tmp_path, major, options)
    command = lld_command(major, "clang++", *options.split(), *INPUTS)
    Path("lld").mkdir()
    resolutions, imports = thin_link(command, tmp_path / "lld")
    link = plan("--", *command)
    assert our_resolutions(link) == resolutions
    assert our_import_lists(link) == imports


@pytest.mark.parametrize("major", MAJORS)
def test_llvm_lto2_takes_our_file_and_the_imported_functions_agree(tmp_path, major):
    sample(tmp_path, major)
    command = lld_command(major, "clang++", *OBJECTS, "wanted.o")
    ltolink("--", *command, "-o", "ours")
    assert lto2_accepts(major, "ours.resolution.txt", tmp_path).returncode == 0
    assert "main.o\tfeatures.o\ttwice\tfunction\tmain\n" in Path("ours.imports.txt").read_text()
    Path("lld").mkdir()
    thin_link(command, tmp_path / "lld")
    theirs, ours = imported_functions(major, plan("--", *command), tmp_path / "lld")
    assert ours == theirs
    assert len(ours["main.o"]) > 3


@pytest.mark.parametrize("linker", ["bfd", "gold"])
@pytest.mark.parametrize("options", ["-pie", "-shared", "-Wl,-E,-u,unused", "ordinary.o"])
def test_resolutions_are_those_of_llvms_plugin(tmp_path, linker, options):
    prepare(tmp_path, 19, options)
    need(f"ld.{linker}")
    command = [llvm(19, "clang++"), "-flto=thin", f"-fuse-ld={linker}", *options.split(), *OBJECTS, "wanted.o"]
    run(*command, "-Wl,-plugin-opt=save-temps,-plugin-opt=thinlto-index-only", "-o", "out")
    assert our_resolutions(plan("--", *command)) == Path("out.resolution.txt").read_text().splitlines()


def test_the_graph_and_the_partition_lists(tmp_path):
    sample(tmp_path)
    assert "5 LTO objects (LLVM 19)" in ltolink(*INPUTS, "-o", "out", "--partition=max").stdout
    report = json.loads(Path("out.json").read_text())
    homes = {}
    for index, partition in enumerate(report["partitions"]):
        rows = [line.split("\t") for line in Path(f"out.ltrans{index}.symbols").read_text().splitlines()]
        for verb, key in (("define", "symbols"), ("import", "boundary")):
            assert [name for own, name, _ in rows if own == verb] == [n.split(".lto_priv")[0] for n in partition[key]]
        for verb, name, file in rows:
            assert verb == "import" or homes.setdefault(name, (index, file)) == (index, file)
    assert homes["other_name"] == homes["twice"]
    assert homes["interpret.labels"] == homes["interpret"]
    assert homes["chosen"] == homes["choose"]
    assert homes["hook"][1] == "dispatch.o"
    assert homes["from_archive"][1] == "libextra.a(wanted.o)"
    assert {"kept", "portable", "_GLOBAL__I_000200"} <= homes.keys()
    assert not {"unused", "nobody_asks", "_Z14never_measuredRK5Shape"} & homes.keys()

    assert "main -> picked -> chosen -> choose -> portable" in ltolink(*INPUTS, "-o", "out", "--why", "portable").stdout
    assert sorted(path.name for path in tmp_path.glob("out.ltrans*")) == ["out.ltrans0.symbols"]


@pytest.mark.parametrize("form", ["bfd", "lld", "bare"])
def test_the_program_is_built_by_llvms_plugin(tmp_path, form):
    sample(tmp_path, 19, "-O2 -flto=thin" if form == "lld" else "-O1 -g -flto")
    drivers = {"bfd": ["--", llvm(19, "clang++"), "-flto"], "lld": ["--", *lld_command(19, "clang++")], "bare": []}
    assert "LLVM chose the split" in ltolink("--emit=program", *drivers[form], *INPUTS, "-o", "out").stdout
    assert run("./out").stdout == OUTPUT


@pytest.mark.parametrize("major", [19, 22])
def test_a_fat_object_is_ir_only_if_the_command_says_so(tmp_path, major):
    compile_texts(major, tmp_path, {"a.c": "int f(void) { return 1; } int main() {}"}, "-flto", "-ffat-lto-objects")
    assert plan("a.o").bitcode.files[0].is_fat
    assert plan("--", *lld_command(major, "clang", "a.o")).bitcode is None
    command = lld_command(major, "clang", "-Wl,--fat-lto-objects", "a.o")
    run(*command, "-Wl,--save-temps", "-o", "out")
    assert our_resolutions(plan("--", *command)) == Path("out.resolution.txt").read_text().splitlines()


def test_lld_pulls_bitcode_for_calls_that_are_not_there_yet(tmp_path):
    sources = {
        "start.c": "void _start(void) {}",
        "copy.c": "void *memcpy(void *a, const void *b, long n) { return a; }",
    }
    compile_texts(19, tmp_path, sources, "-flto=thin", "-w")
    run(llvm(19, "llvm-ar"), "rcs", "libc.a", "copy.o")
    command = lld_command(19, "clang", "-nostdlib", "start.o", "libc.a")
    Path("lld").mkdir()
    link = plan("--", *command)
    assert our_resolutions(link) == thin_link(command, tmp_path / "lld")[0]
    assert "memcpy" in link.plan.names(link.plan.partitions[0].members)


def test_only_live_code_makes_a_symbol_undefined(tmp_path):
    source = "int lost(void), gone(void); int dead(void) { return gone(); } int main() { return lost(); }"
    compile_texts(19, tmp_path, {"a.c": source}, "-O1", "-flto")
    found = plan("--", llvm(19), "-flto", "a.o").diagnostics
    assert [(each.code, each.message) for each in found if each.severity == "error"] == [
        ("undefined-symbol", "undefined symbol 'lost': needed by 'main' in a.o")
    ]


def test_links_that_no_linker_would_do(tmp_path):
    sample(tmp_path)
    Path("g.c").write_text("int from_gcc;")
    run(gcc(12), "-flto", "-c", "g.c")
    mixed = ltolink("g.o", *INPUTS, check=False)
    assert (mixed.returncode, "[mixed-ir]" in mixed.stderr) == (1, True)
    unloaded = ltolink("--", gcc(12, "g++"), *INPUTS, check=False)
    assert (unloaded.returncode, "[plugin-needed]" in unloaded.stderr) == (1, True)
    for option in ("--ninja", "--wpa=gcc"):
        refused = ltolink(option, *INPUTS, check=False)
        assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)


@pytest.mark.parametrize("major", MAJORS)
def test_a_profile_steers_the_imports(tmp_path, major):
    body = "".join(f"sink = {number};" for number in range(150))
    callees = "".join(f"void {name}(void) {{ {body} }}" for name in ("big_and_hot", "big", "by_pointer"))
    caller = """void big_and_hot(void), big(void), small(void), rare(void);
    extern void (*pointer)(void);
    int main(int n) {
      big_and_hot();
      pointer();
      small();
      if (n > 5)
        rare();
    }
    void other(void) { big(); }"""
    rest = "void small(void) { sink = 1; } void rare(void) { sink = 2; } void (*pointer)(void) = by_pointer;"
    Path("samples.txt").write_text(
        "main:900000:9000\n 1: 9000 big_and_hot:9000\n 2: 9000 by_pointer:9000\n 3: 9000\n 4: 9000\n 5: 0\n 6: 9000\n"
    )
    sources = {"a.c": caller, "b.c": f"volatile int sink; {callees} {rest}"}
    compile_texts(
        major, tmp_path, sources, "-O2", "-w", "-gline-tables-only", "-flto=thin", "-fprofile-sample-use=samples.txt"
    )
    command = lld_command(major, "clang", "-Wl,-u,other", "a.o", "b.o")
    Path("lld").mkdir()
    thin_link(command, tmp_path / "lld")
    link = plan("--", *command)
    theirs, ours = imported_functions(major, link, tmp_path / "lld")
    assert ours == theirs
    imported = {record["symbol"] for record in link.bitcode.import_records() if record["kind"] == "function"}
    assert imported == {"big_and_hot", "by_pointer", "small", "rare"}
