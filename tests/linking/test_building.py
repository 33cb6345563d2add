"""Building programs: debug information, Ninja files, other targets and other linkers, and GCC's own WPA."""

import json
import re

import pytest
from oracle import PLAIN, partitions_of, real_wpa
from programs import PROGRAMS, Program
from toolchain import MAJORS, TESTDATA, gcc, ltolink, need, run

from ldplugin import link

CROSS = {
    "i686-linux-gnu": "qemu-i386",
    "aarch64-linux-gnu": "qemu-aarch64",
    "arm-linux-gnueabihf": "qemu-arm",
    "riscv64-linux-gnu": "qemu-riscv64",
    "s390x-linux-gnu": "qemu-s390x",
}
MAX = ["-flto-partition=max"]


def line_of(program, function, cwd):
    [address] = re.findall(rf"(\w+) [tT] {function}\n", run(need("nm"), program, cwd=cwd).stdout)
    return run(need("addr2line"), "-s", "-e", program, address, cwd=cwd).stdout.split()[0]


@pytest.mark.parametrize("major", MAJORS)
def test_ninja_builds_a_program_with_line_information(major, tmp_path):
    files = {name: (TESTDATA / "example" / name).read_text() for name in ("main.c", "text.c")}
    command = [*Program(files, "", flags="-g -gdwarf-4").build(tmp_path, major), *MAX, "-o", "out"]
    (tmp_path / "launch").write_text('echo "$*" >>launched; exec "$@"')
    ltolink("--launcher", "sh ./launch", "--", *command, cwd=tmp_path)
    run(need("ninja"), "-f", "out.ninja", cwd=tmp_path)
    assert run("./out", "a b", cwd=tmp_path).stdout.startswith("2 words")
    assert (tmp_path / "launched").read_text().count(" -fltrans ") == 5
    assert "no work to do" in run("ninja", "-f", "out.ninja", cwd=tmp_path).stdout
    assert line_of("out", "count_words", tmp_path) in ("text.c:12", "text.c:14")

    ltolink("--emit=program", "--", *command, cwd=tmp_path)
    assert line_of("out", "count_words", tmp_path) in ("text.c:12", "text.c:14")
    assert not (tmp_path / "out.ninja").exists()


def cross_command(program, compiler, folder, flags=()):
    for name, text in program.files.items():
        (folder / name).write_text(text)
    flags = [*PLAIN, "-flto", *flags, *program.flags.split()]
    run(compiler, *flags, "-c", *program.files, cwd=folder)
    return [compiler, *flags, *[name.replace(".c", ".o") for name in program.files], *MAX]


def build_as_gcc_would(command, folder):
    real = real_wpa(command, folder)
    ltolink("--emit=program", "--", *command, "-fchecking", "-o", "out", cwd=folder)
    report = json.loads((folder / "out.json").read_text())
    assert (folder / "out.res").read_bytes() == real.resolutions
    assert partitions_of(report) == real.partitions
    assert real.tree_counts.items() <= report["counts"].items()


@pytest.mark.parametrize("name", ["variables", "constructors", "thread_local"])
@pytest.mark.parametrize("target", CROSS)
def test_other_targets(target, name, tmp_path):
    program = PROGRAMS[name]
    build_as_gcc_would([*cross_command(program, need(f"{target}-gcc"), tmp_path), "-static"], tmp_path)
    assert run(need(CROSS[target]), "./out", cwd=tmp_path).stdout == program.prints


@pytest.mark.parametrize(("release", "emulator"), [("13.2", []), ("15-aarch64", ["qemu-aarch64"])])
def test_compilers_that_no_table_describes(release, emulator, tmp_path):
    """Their option nodes have other lengths, and in one the strings have other places."""
    program = PROGRAMS["constructors"]
    command = cross_command(program, gcc(release), tmp_path, ["-falign-loops=32:5", "-fpatchable-function-entry=1"])
    build_as_gcc_would([*command, "-static"], tmp_path)
    assert run(*map(need, emulator), "./out", cwd=tmp_path).stdout == program.prints


def test_bare_metal_with_newlib_and_a_linker_script(tmp_path):
    compiler = need("arm-none-eabi-gcc")
    script = run(need("arm-none-eabi-ld"), "--verbose").stdout.split("=" * 50)[1]
    (tmp_path / "board.ld").write_text(script.replace("0x8000", "0x20000"))
    command = cross_command(PROGRAMS["statics"], compiler, tmp_path, ["-mthumb", "-mcpu=cortex-a7"])
    build_as_gcc_would([*command, "--specs=rdimon.specs", "-T", "board.ld", "-Wl,--gc-sections"], tmp_path)
    assert run(need("qemu-arm"), "./out", cwd=tmp_path).stdout == PROGRAMS["statics"].prints


@pytest.mark.parametrize("flags", [["-fuse-ld=gold"], ["-static"], ["-no-pie", "-flto-partition=none"]])
def test_other_ways_to_link(flags, tmp_path):
    program = PROGRAMS["classes"]
    ltolink("--emit=program", "--", *program.build(tmp_path, 12), *flags, "-o", "out", cwd=tmp_path)
    assert run("./out", cwd=tmp_path).stdout == program.prints


@pytest.mark.parametrize("major", MAJORS)
def test_gccs_own_wpa_is_read_back(major, tmp_path, monkeypatch):
    program = PROGRAMS["classes"]
    command = [*program.build(tmp_path, major, ["-O3", "-fno-early-inlining"]), "--param=lto-min-partition=5"]
    ltolink("--wpa=gcc", "--emit=program", "--", *command, "-o", "out", cwd=tmp_path)
    real = [partition[:2] for partition in real_wpa(command, tmp_path).partitions]
    assert [partition[:2] for partition in partitions_of(json.loads((tmp_path / "out.json").read_text()))] == real
    assert run("./out", cwd=tmp_path).stdout == program.prints

    # The graph is whole: partitioning it ourselves gives what GCC would have.
    monkeypatch.chdir(tmp_path)
    result = link(command=command, wpa="gcc")
    assert any(symbol.inlined_into for symbol in result.symbols)
    sizes = [size for size, _, _ in real_wpa([*command, *MAX], tmp_path).partitions]
    assert sorted(partition.size for partition in result.what_if("max").partitions) == sorted(sizes)
