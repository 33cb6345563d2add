"""The command's contract: its files, its exit statuses, and what it does with bad input."""

import json
import os
import pty
import resource
import shutil
import signal
import struct
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from oracle import PLAIN
from programs import PROGRAMS, Program
from toolchain import TESTDATA, gcc, ltolink, need, run

OBJECTS = ["main.o", "text.o"]
PRINTS = "3 words, checksum 241\n"


@pytest.fixture
def example(tmp_path, monkeypatch):
    for name in OBJECTS:
        shutil.copy(TESTDATA / "example" / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def made(folder):
    return sorted(set(os.listdir(folder)) - set(OBJECTS))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def report(name="out.json"):
    return json.loads(Path(name).read_text())


def test_the_first_form_needs_no_compiler(example):
    result = ltolink(*OBJECTS, "-o", "out", env={"PATH": "/nonexistent"})
    assert made(example) == ["out.json", "out.ltrans.out", "out.ltrans0.o", "out.res"]
    [partition] = report()["partitions"]
    assert sorted(partition["symbols"]) == ["checksum", "count_words", "is_separator", "main", "separators"]
    assert partition["boundary"] == ["printf"]
    assert (report()["format"], report()["diagnostics"]) == (1, [])
    assert "removed 1 that nothing uses" in result.stdout
    assert result.stderr == ""


def test_gcc_compiles_the_files_by_hand(example):
    ltolink(*OBJECTS, "-o", "out", "--partition=max")
    compiler = gcc(12)
    parts = (example / "out.ltrans.out").read_text().split()[1::2]
    assert len(parts) == 5
    for part in parts:
        run(compiler, "-xlto", "-c", "-O2", "-fPIE", "-fltrans", part, "-o", f"{part}.compiled.o")
    run(compiler, *[f"{part}.compiled.o" for part in parts], "-o", "program")
    assert run("./program").stdout == PRINTS


@pytest.mark.parametrize(
    ("emit", "files"),
    [
        ("res", ["out.res"]),
        ("plan", ["out.json", "out.res"]),
        ("program", ["out", "out.json", "out.ltrans.out", "out.ltrans0.o", "out.res"]),
    ],
)
def test_each_stage_adds_its_files(example, emit, files):
    gcc(12)
    ltolink(f"--emit={emit}", *OBJECTS, "-o", "out")
    assert made(example) == files
    if emit == "program":
        assert run("./out").stdout == PRINTS


def test_only_the_program_stage_touches_the_output(example):
    Path("out").write_text("mine")
    ltolink(*OBJECTS, "-o", "out")
    assert Path("out").read_text() == "mine"


def test_the_first_form_builds_cxx_with_its_library(tmp_path):
    PROGRAMS["classes"].build(tmp_path, 12)
    ltolink("--emit=program", "a.o", "b.o", "-o", "out", cwd=tmp_path)
    assert run("./out", cwd=tmp_path).stdout == PROGRAMS["classes"].prints


@pytest.mark.parametrize("emit", ["plan", "ltrans"])
def test_files_of_an_earlier_larger_run_go(example, emit):
    ltolink(*OBJECTS, "-o", "out", "-flto-partition=max")
    for name in ("out.ltransit.o", "other.ltrans3.o", "out.ninja"):
        Path(name).touch()
    ltolink(f"--emit={emit}", *OBJECTS, "-o", "out")
    kept = ["out.ltrans.out", "out.ltrans0.o"] if emit == "ltrans" else []
    assert made(example) == sorted(["other.ltrans3.o", "out.json", "out.ltransit.o", "out.ninja", "out.res", *kept])


def test_a_failed_link_keeps_its_report_but_no_partitions(example):
    ltolink(*OBJECTS, "-o", "out")
    result = ltolink(*OBJECTS, "text.o", "-o", "out", check=False)
    assert result.returncode == 1
    assert made(example) == ["out.json", "out.res"]
    found = report()["diagnostics"][0]
    assert (found["code"], found["severity"], found["symbols"]) == ("duplicate-symbol", "error", ["count_words"])
    assert found["message"] in result.stderr


@pytest.mark.parametrize("emit", ["res", "plan", "program"])
def test_only_live_code_can_have_undefined_symbols(tmp_path, emit):
    files = {"a.c": "int absent(void); int dead(void) { return absent(); } int main(void) { return 0; }"}
    command = Program(files, "").build(tmp_path, 12)
    ltolink(f"--emit={emit}", "--", *command, "-o", "out", cwd=tmp_path)
    result = ltolink(f"--emit={emit}", "--", *command, "-Wl,-u,dead", "-o", "bad", cwd=tmp_path, check=False)
    assert result.returncode == 1
    assert "undefined symbol 'absent': needed by 'dead' in a.o" in result.stderr
    assert (tmp_path / "bad.res").exists()
    assert not (tmp_path / "bad").exists()


def test_toplevel_asm_may_define_what_the_linker_misses(tmp_path):
    files = {"a.c": r'__asm__(".text\n.globl main\nmain: xorl %eax, %eax; ret"); int unused;'}
    command = Program(files, "").build(tmp_path, 12)
    ltolink("--emit=res", "--", *command, "-o", "out", cwd=tmp_path)
    ltolink("--emit=program", "--", *command, "-o", "out", cwd=tmp_path)
    run("./out", cwd=tmp_path)


@pytest.mark.parametrize(
    ("other", "code"), [("int thing(void) { return 0; }", "kind-mismatch"), ("__thread int thing;", "tls-mismatch")]
)
def test_clashes_that_gcc_refuses(tmp_path, other, code):
    command = Program({"a.c": "extern int thing; int main(void) { return thing; }", "b.c": other}, "").build(
        tmp_path, 12
    )
    assert run(*command, cwd=tmp_path, check=False).returncode != 0
    assert ltolink("--", *command, "-o", "out", cwd=tmp_path, check=False).returncode == 1
    found = report(tmp_path / "out.json")["diagnostics"][0]
    assert (found["code"], found["symbols"], found["files"]) == (code, ["thing"], ["b.o", "a.o"])


def test_aliases_may_close_a_circle_across_units(tmp_path):
    source = '__attribute__((weak)) int {1}(void) {{ return 0; }} int {0}(void) __attribute__((alias("{1}")));'
    files = {"a.c": source.format("a", "b") + "int main(void) { return a(); }", "b.c": source.format("b", "a")}
    command = Program(files, "").build(tmp_path, 12)
    assert ltolink("--", *command, "-o", "out", cwd=tmp_path, check=False).returncode == 1
    found = report(tmp_path / "out.json")["diagnostics"][0]
    assert (found["code"], sorted(found["symbols"])) == ("alias-cycle", ["a", "b"])


def test_a_split_label_table_is_a_warning_and_fails_as_with_gcc(tmp_path):
    command = [*PROGRAMS["label_addresses"].build(tmp_path, 12), "-flto-partition=max", "-o", "out"]
    assert run(*command, cwd=tmp_path, check=False).returncode != 0
    assert "[label-table-split]" in ltolink("--", *command, cwd=tmp_path).stderr
    assert ltolink("--fatal-warnings", "--", *command, cwd=tmp_path, check=False).returncode == 1
    assert "[link-failed]" in ltolink("--emit=program", "--", *command, cwd=tmp_path, check=False).stderr


@pytest.mark.parametrize(
    "spoil",
    [
        None,
        lambda data: b"",
        lambda data: data[:30],
        lambda data: data[: len(data) // 2],
        lambda data: b"\x89PNG\r\n\x1a\n" + bytes(100),
        lambda data: b"int main(void) { return 0; }\n",
        lambda data: data.replace(b"\x28\xb5\x2f\xfd", b"\x28\xb5\x2f\xfe"),
    ],
    ids=["missing", "empty", "header", "truncated", "picture", "source", "compression"],
)
def test_bad_input_is_one_line_that_names_the_file(example, spoil):
    ltolink(*OBJECTS, "-o", "out")
    if spoil:
        Path("bad.o").write_bytes(spoil(Path("text.o").read_bytes()))
    before = contents(example)
    result = ltolink("main.o", "bad.o", "-o", "out", check=False)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert result.stderr.startswith("ltolink: error: ")
    assert "bad.o" in result.stderr
    assert contents(example) == before


def test_mixed_releases_resolve_but_do_not_merge(example):
    run(gcc(11), "-O2", "-flto", "-c", TESTDATA / "example" / "text.c", "-o", "old.o")
    ltolink("--emit=res", "main.o", "old.o", "-o", "out")
    result = ltolink("main.o", "old.o", "-o", "out", check=False)
    assert result.returncode == 1
    assert all(word in result.stderr for word in ("12.0", "11.", "old.o", "[version-mismatch]"))


def test_another_release_is_refused_by_name(example):
    header = struct.Struct("<hh?xH")  # the version, whether the object is slim, and its compression
    data = Path("text.o").read_bytes().replace(header.pack(12, 0, True, 1), header.pack(9, 0, True, 1))
    Path("old.o").write_bytes(data)
    result = ltolink("-shared", "old.o", "-o", "out", check=False)
    assert result.returncode == 2
    assert "old.o: LTO bytecode 9.0 is not supported" in result.stderr


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["--emit=all", "main.o"],
        ["--partition=best", "main.o"],
        ["--param", "lto-partitions=0", "main.o"],
        ["--param=lto-partitons=3", "main.o"],
        ["--param=lto-min-partition=9", "--param=lto-max-partition=3", "main.o"],
        ["--jobs=none", "main.o"],
        ["main.o", "--", "gcc", "text.o"],
        ["main.o", "--emit"],
        ["--"],
    ],
)
def test_bad_usage(example, words):
    result = ltolink(*words, check=False)
    assert (result.returncode, result.stderr.count("\n"), made(example)) == (2, 1, [])


def test_an_output_never_replaces_an_input(example):
    os.rename("text.o", "out.ltrans0.o")
    before = contents(example)
    result = ltolink("main.o", "out.ltrans0.o", "-o", "out", check=False)
    assert result.returncode == 2
    assert "out.ltrans0.o: it is an input" in result.stderr
    assert contents(example) == before


@pytest.mark.parametrize(("limit", "failing"), [(1000, "out.json"), (2000, "out.ltrans0.o")])
def test_a_failed_write_leaves_earlier_outputs_whole(example, limit, failing):
    ltolink(*OBJECTS, "-o", "out", "--partition=max")
    before = contents(example)

    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    result = ltolink(*OBJECTS, "-o", "out", check=False, preexec_fn=small_disk)
    assert result.returncode == 2
    assert f"{failing}: cannot write it" in result.stderr
    assert contents(example) == before
    assert "nowhere/out.res: cannot write it" in ltolink(*OBJECTS, "-o", "nowhere/out", check=False).stderr


def test_a_parent_may_ignore_its_children(example):
    ignore = partial(signal.signal, signal.SIGCHLD, signal.SIG_IGN)
    ltolink("--", gcc(12), "-flto", *OBJECTS, "-o", "out", preexec_fn=ignore)
    assert (example / "out.ltrans0.o").exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_build_leaves_nothing(example, tmp_path_factory, stop):
    tools = tmp_path_factory.mktemp("tools")
    (tools / "lto1").write_text(
        f"#!/bin/sh\necho $$ >{tools}/pid.part; mv {tools}/pid.part {tools}/pid; exec sleep 60\n"
    )
    (tools / "lto1").chmod(0o755)
    command = [Path(sys.executable).with_name("ltolink"), "--emit=program", "--", gcc(12), f"-B{tools}", *OBJECTS]
    # A test run in the background would pass on its shell's wish to ignore interrupts.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=heed) as process:
        while not (tools / "pid").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(stop)
        assert (process.wait(20), process.stderr.read()) == (128 + stop, b"")
    assert made(example) == []
    status = Path("/proc", (tools / "pid").read_text().strip(), "status")
    assert not status.exists() or "zombie" in status.read_text()


def test_odd_paths(example):
    folder = example / "a b'c\"$x é"
    folder.mkdir()
    for name in OBJECTS:
        os.rename(name, folder / f"-{name}")
    inputs = [f"{folder.name}/-{name}" for name in OBJECTS]
    ltolink("--emit=program", "--", gcc(12), *inputs, "-o", f"{folder.name}/my prog")
    assert run(folder / "my prog").stdout == PRINTS
    ltolink("--ninja", "--", gcc(12), *inputs, "-o", f"{folder.name}/by ninja")
    run(need("ninja"), "-f", f"{folder.name}/by ninja.ninja")
    assert run(folder / "by ninja").stdout == PRINTS


def test_progress_shows_only_on_a_terminal(example):
    gcc(12)
    ours, theirs = pty.openpty()
    command = [Path(sys.executable).with_name("ltolink"), "--emit=program", "--partition=max", *OBJECTS]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    assert b"compiling partitions: 4/5" in os.read(ours, 4096)
    assert run(*command).stderr == ""


def test_stats(example):
    lines = [line.split() for line in ltolink("--stats", *OBJECTS, "-o", "out").stdout.splitlines()]
    sizes = run(need("readelf"), "-SW", *OBJECTS).stdout.replace("[ ", "[").splitlines()
    stored = sum(int(line.split()[5], 16) for line in sizes if ".gnu.lto_.decls" in line)
    [decls] = [line for line in lines if line[:1] == ["decls"]]
    assert decls[1:3] == ["2", f"{stored:,}"]
    assert int(decls[3].replace(",", "")) > stored
    assert ["trees", "read", str(report()["counts"]["trees_read"])] in lines
    assert any(line[:2] == ["merge", "trees"] and line[3] == "ms" for line in lines)


def test_output_is_the_same_under_any_hash_seed_and_job_count(tmp_path):
    command = [*PROGRAMS["classes"].build(tmp_path, 12, ["-O2", "-g"]), "-flto-partition=1to1", "-o", "out"]
    runs = []
    for seed in ("1", "2"):
        ltolink("--ninja", f"--jobs={seed}", "--", *command, cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": seed})
        runs.append(contents(tmp_path))
    assert runs[0] == runs[1]


def test_the_example_objects_are_those_of_their_sources(example):
    for name in ("main", "text"):
        run(gcc(12), *PLAIN, "-flto", "-c", TESTDATA / "example" / f"{name}.c", "-o", f"fresh-{name}.o")
    ltolink("fresh-main.o", "fresh-text.o", "-o", "fresh")
    ltolink(*OBJECTS, "-o", "out")
    assert report("fresh.json")["partitions"] == report()["partitions"]
