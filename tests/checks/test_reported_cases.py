"""The links of testdata/cases. Each must get the diagnosis that its README asks for, and none once it is fixed."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from toolchain import TESTDATA, gcc, ltolink, run

from ldplugin.checks import CODES, TOOL_CODES

USED = "__attribute__((used)) "
# The exit status, the codes, what the messages must name, and what they must not.
DIAGNOSES = {
    "archive-index-no-plugin": (1, ["archive-index"], ["crc_step", "libcrc.a(crc.o)", "index", "gcc-ranlib"], []),
    "asm-only-callee": (1, ["asm-reference"], ["'pick_next_task' in sched.o", "'context_switch' in switcher.o"], []),
    "bytecode-version": (1, ["version-mismatch"], ["libpack.a(body.o)", "11.", "12.", "pack_body"], ["header"]),
    "c-type-mismatch": (
        1,
        ["type-mismatch"] * 2,
        ["int reserve(int)", "long int reserve(long int)", "slot_limits[4]", "slot_limits[6]", "main.o", "store.o"],
        ["slot_names"],
    ),
    "giant-partition": (0, ["dominant-partition"], ["'run_opcodes' in interp.o", "96%", "cannot help"], ["helper"]),
    "libcall-memcpy": (1, ["late-call"], ["'memcpy' in string.o", "'flip' in boot.o"], []),
    "odr-struct": (
        1,
        ["odr-violation"],
        ["Channel", "packets", "speed", "main.o (config.h", "channel.o (config.h"],
        [],
    ),
    "toplevel-asm-split": (1, ["asm-definition"], ["swap_bytes", "'scramble' in scramble.o", "tion 0", "tion 1"], []),
    "weak-handler": (0, ["hidden-definition"], ["timer_handler", "startup.o", "libboard.a(timer.o)"], ["LTO"]),
    "wrap-bypassed": (0, ["wrap-bypassed"], ["__wrap_read_sensor", "alarm.o", "'read_sensor' in sensor.o"], []),
}
# A file, a text in it, and what replaces that.
FIXES = [
    ("archive-index-no-plugin", "build.sh", "rcs libcrc.a crc.o", "rcs libcrc.a crc.o; $AR s libcrc.a"),
    ("asm-only-callee", "sched.c", "void pick", USED + "void pick"),
    ("bytecode-version", "build.sh", "${OTHER_CC:-gcc-11}", "$CC"),
    ("c-type-mismatch", "store.c", r"\[6\] = .*|long", lambda found: "int" if found[0] == "long" else "[4] = {1, 2};"),
    ("giant-partition", "interp.c", "X4(X4(X4(X4(STEP))))", "STEP"),
    ("libcall-memcpy", "string.c", "void *memcpy", USED + "void *memcpy"),
    ("libcall-memcpy", "link.args", "-static", "-static -Wl,-u,memcpy"),
    ("libcall-memcpy", "build.sh", "done", "done; $CC -O2 -ffreestanding -c string.c"),
    ("odr-struct", "build.sh", "-DWITH_STATS", ""),
    ("toplevel-asm-split", "scramble.c", '"swap_bytes:', '".globl swap_bytes; swap_bytes:'),
    ("toplevel-asm-split", "link.args", "-flto=2", "-flto=2 -flto-partition=one"),
    ("weak-handler", "link.args", "-L. -lboard", "timer.o"),
    ("weak-handler", "link.args", "-lboard", "-Wl,--whole-archive -lboard -Wl,--no-whole-archive"),
    ("wrap-bypassed", "build.sh", "done", "done; $CC -O2 -c sensor.c"),
    ("wrap-bypassed", "build.sh", "done", "done; $CC -O2 -c alarm.c"),
]


def prepare(name, folder, file=None, old=None, new=None, major=12, flags=""):
    shutil.copytree(TESTDATA / "cases" / name, folder, dirs_exist_ok=True)
    if file is not None:
        text = (folder / file).read_text()
        (folder / file).write_text(re.sub(old, new, text) if callable(new) else text.replace(old, new))
    tools = {"CC": gcc(major) + flags, "CXX": gcc(major, "g++"), "AR": gcc(major, "gcc-ar"), "OTHER_CC": gcc(11)}
    run("sh", "build.sh", cwd=folder, env=os.environ | tools)
    return [gcc(major, "g++" if name == "odr-struct" else "gcc"), "@link.args", *flags.split(), "-o", "out"]


def diagnose(folder, *words):
    result = ltolink("--emit=plan", *words, cwd=folder, check=False)
    return result, json.loads((folder / "out.json").read_text())["diagnostics"]


@pytest.mark.parametrize("name", sorted(path.name for path in (TESTDATA / "cases").iterdir()))
def test_diagnosis(name, tmp_path):
    status, codes, names, decoys = DIAGNOSES[name]
    result, found = diagnose(tmp_path, "--", *prepare(name, tmp_path))
    assert (result.returncode, [each["code"] for each in found]) == (status, codes), result.stderr
    assert [part for part in names if part not in result.stderr] == []
    assert [part for part in decoys if part in result.stderr] == []


@pytest.mark.parametrize("fix", FIXES, ids=lambda fix: f"{fix[0]}-{fix[1]}")
def test_fixed_case_is_quiet(fix, tmp_path):
    command = prepare(fix[0], tmp_path, *fix[1:])
    result, found = diagnose(tmp_path, "--", *command)
    assert (result.returncode, result.stderr, found) == (0, "", [])
    run(*command, cwd=tmp_path)


def test_the_heuristics_of_gcc_16_are_a_fix(tmp_path):
    command = prepare("toplevel-asm-split", tmp_path, major=16, flags=" -flto-toplevel-asm-heuristics")
    assert diagnose(tmp_path, "--", *command)[1] == []


def test_checks_are_turned_off_singly(tmp_path):
    command = prepare("wrap-bypassed", tmp_path)
    assert diagnose(tmp_path, "--fatal-warnings", "--disable=late-call", "--", *command)[0].returncode == 1
    result, found = diagnose(tmp_path, "--fatal-warnings", "--disable=late-call,wrap-bypassed", "--", *command)
    assert (result.returncode, found) == (0, [])
    refused = ltolink("--disable=wrap", "--", *command, cwd=tmp_path, check=False)
    assert (refused.returncode, "unknown check 'wrap'" in refused.stderr) == (2, True)


def test_the_table_of_codes_is_complete():
    root = Path(__file__).parents[2]
    documented = re.findall(r"(?m)^\| `([a-z-]+)` \|", (root / "docs" / "checks.md").read_text())
    assert sorted(documented) == sorted(CODES | TOOL_CODES)
    sources = "".join(path.read_text() for top in ("ldplugin", "resolution") for path in (root / top).rglob("*.py"))
    assert set(re.findall(r'(?:Diagnostic|report)\(\s*"([a-z-]+)",', sources)) <= CODES | TOOL_CODES
