"""The plugins of GCC and LLVM under our host, and ltolink as the linker of real builds."""

import os
import shlex
import sys
from pathlib import Path

import pytest
from toolchain import gcc, ltolink, need, run

SOURCES = {
    "main": "int twice(int), plain(void), side(void); int dead(void) { return side(); }\n"
    "int main(int n, char **v) { return twice(n) + plain() - 5; }",
    "twice": "int twice(int n) { return 2 * n; }",
    "unused": "int missing(void); int unused(void) { return missing(); }",
    "plain": "int plain(void) { return 3; }",
    "side": '#include <stdio.h>\n__attribute__((constructor)) static void hi(void) { puts("constructor"); }\n'
    "int side(void) { return 1; }",
}
INPUTS = ["main.o", "libmixed.a", "libside.a"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("bin")
    for name in ("ld", "ld.gold"):
        Path("bin", name).symlink_to(Path(sys.executable).with_name("ltolink"))
    for name, text in SOURCES.items():
        Path(f"{name}.c").write_text(text + "\n")


def build(compiler, archiver, lto="-flto"):
    run(compiler, "-O2", lto, "-c", "main.c", "twice.c", "unused.c")
    run(compiler, "-c", "plain.c", "side.c")
    run(archiver, "rcs", "libmixed.a", "twice.o", "unused.o", "plain.o")
    run(archiver, "rcs", "libside.a", "side.o")


def check_program():
    assert run("./p").stdout == "constructor\n"  # its member was pulled for code that LTO then removed


@pytest.mark.parametrize("major", [12, 16])
def test_gccs_plugin_hears_what_gnu_ld_tells_it(major):
    build(gcc(major), gcc(major, "gcc-ar"))
    link = [gcc(major), "-O2", "-flto", *INPUTS]
    run(*link, "-save-temps", "-o", "real")
    run(*link, "-save-temps", "-Bbin", "-Wl,--plugin-trace=trace", "-o", "p")
    check_program()
    assert 'file="libmixed.a(twice.o)"' in Path("trace").read_text()
    ltolink("--emit=res", "--", *link, "-o", "own")
    ltolink("--host-plugin", "--", *link, "-o", "hosted")
    assert len({Path(f"{name}.res").read_text() for name in ("real", "p", "own", "hosted")}) == 1
    assert Path("hosted.plugin0.o").exists() and not Path("hosted").exists()


@pytest.mark.parametrize(
    "flags",
    [
        "-static",
        "-fuse-ld=gold",
        "-Wl,--linker=gold,--start-lib,unused.o,side.o,--end-lib",
        "-Wl,--whole-archive,libmixed.a,--no-whole-archive",
        "-Wl,--plugin-omit=add_symbols_v2",
    ],
)
def test_other_kinds_of_link(flags):
    build(need("gcc"), need("gcc-ar"))
    run("gcc", "-O2", "-flto", "-Bbin", "main.o", flags, *INPUTS[1:], "-Wl,--plugin-trace=trace", "-o", "p")
    check_program()


def test_a_relocatable_link():
    build(need("gcc"), need("gcc-ar"))
    run("gcc", "-r", "-Bbin", *INPUTS, "-o", "all.o")
    run("gcc", "all.o", "-o", "p")
    check_program()


def test_inputs_that_a_script_lists():
    build(need("gcc"), need("gcc-ar"))
    Path("list.ld").write_text("INPUT(main.o) GROUP(libside.a libmixed.a AS_NEEDED(-lm))")
    run("gcc", "-O2", "-flto", "-Bbin", "list.ld", "-Wl,--dependency-file=p.d", "-o", "p")
    check_program()
    assert "main.o" in Path("p.d").read_text() and "ltrans" not in Path("p.d").read_text()


@pytest.mark.parametrize("lto", ["-flto", "-flto=thin"])
def test_llvms_plugin(lto):
    build(need("clang-19"), need("llvm-ar-19"), lto)
    run("clang-19", "-O2", lto, f"--ld-path={os.path.abspath('bin/ld')}", *INPUTS, "-o", "p")
    check_program()
    os.unlink("p")
    ltolink("--host-plugin", "--emit=program", "--", "clang-19", "-O2", lto, *INPUTS, "-o", "p")
    check_program()


@pytest.mark.parametrize(("inputs", "error"), [("main.o", "undefined"), ("twice.o twice.o -shared", "duplicate")])
def test_a_bad_link_fails(inputs, error):
    build(need("gcc"), need("gcc-ar"))
    result = run("gcc", "-flto", "-Bbin", *inputs.split(), "-o", "p", check=False)
    assert result.returncode and f"{error} symbol 'twice'" in result.stderr
    assert not Path("p").exists()


def test_probes_reach_the_real_linker_even_past_a_script_around_us():
    os.mkdir("wrapper")
    Path("wrapper/ld").write_text(f'#!/bin/sh\nexec {shlex.quote(os.path.abspath("bin/ld"))} "$@"\n')
    Path("wrapper/ld").chmod(0o755)
    path = os.pathsep.join([os.path.abspath("wrapper"), os.path.abspath("bin"), os.environ["PATH"]])
    assert "GNU" in run("ld", "-v", env={**os.environ, "PATH": path}, timeout=60).stdout
    assert ": supported targets:" in run("bin/ld", "--help").stdout
    assert "GNU ld" in run(need("gcc"), "-Bbin", "-Wl,--version").stdout


@pytest.mark.parametrize("system", ["cmake", "meson"])
def test_build_systems(system):
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.13)\nproject(p C)\nset(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)\n"
        "add_library(a STATIC twice.c unused.c side.c)\nadd_library(s SHARED plain.c)\n"
        "add_executable(p main.c)\ntarget_link_libraries(p a s)\n"
    )
    Path("meson.build").write_text(
        "project('p', 'c', default_options: ['b_lto=true'])\n"
        "a = static_library('a', 'twice.c', 'unused.c', 'side.c')\ns = shared_library('s', 'plain.c')\n"
        "executable('p', 'main.c', link_with: [a, s])\n"
    )
    flags = f"-B{os.path.abspath('bin')} -Wl,--plugin-trace={os.path.abspath('trace')}"
    environment = {**os.environ, "CC": need("gcc"), "LDFLAGS": flags}
    run(need(system), *(["-GNinja", "-Bout"] if system == "cmake" else ["setup", "out"]), env=environment)
    run(need("ninja"), "-Cout")
    assert run("out/p").stdout == "constructor\n"
    assert "PREVAILING_DEF_IRONLY" in Path("trace").read_text()
