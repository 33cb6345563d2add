"""Each link of testdata/troubles.toml: what the real tools do with it, what the checks say, and the same once fixed."""

import shutil
import tomllib

import pytest
from programs import Program
from toolchain import TESTDATA, gcc, need, run

from ldplugin.api import parse_command, run_link

TROUBLES = tomllib.loads((TESTDATA / "troubles.toml").read_text())
EXPECTATIONS = ("real", "finds", "names", "spares", "fixed")


def build(trouble, folder, monkeypatch, fixed=False, major=12):
    keys = {key: value for key, value in trouble.items() if key not in EXPECTATIONS}
    changes = trouble.get("fixed", {}) if fixed else {}
    keys |= changes | {"files": keys["files"] | changes.get("files", {})}
    keys["own_flags"] = {name: "-fno-lto" for name in keys["files"] if name.startswith("plain_")} | keys.get(
        "own_flags", {}
    )
    steps = " ".join(keys.get("steps", []))
    if "$OTHER_CC" in steps:
        monkeypatch.setenv("OTHER_CC", gcc(11))
    if "$LLD" in steps:
        monkeypatch.setenv("LLD", shutil.which("ld.lld") or need("ld.lld-19"))
    monkeypatch.chdir(folder)
    program = Program(prints="", **keys)
    macros = ["-DFIXED", "-DUSED=__attribute__((used))"] if fixed else ["-DUSED="]
    return program, [*program.build(folder, major, ["-O2", *macros]), "-o", "out"]


def real_outcome(program, command):
    if run(*command, check=False).returncode:
        return "rejected"
    if program.library and run(gcc(12), program.library, "./out", "-o", "user", check=False).returncode:
        return "wrong"
    return "wrong" if run("./user" if program.library else "./out", check=False).returncode else "right"


def diagnostics(command, **options):
    return run_link(parse_command(["--", *command]), **options).diagnostics


def kinds(found):
    return [f"{each.severity} {each.code}" for each in found]


@pytest.mark.parametrize("name", TROUBLES)
def test_the_cause_is_named(name, tmp_path, monkeypatch):
    trouble = TROUBLES[name]
    program, command = build(trouble, tmp_path, monkeypatch)
    found = diagnostics(command)
    text = "\n".join(each.message for each in found)
    assert (real_outcome(program, command), kinds(found)) == (trouble["real"], trouble["finds"]), text
    assert [part for part in trouble["names"] if part not in text] == [], text
    assert [part for part in trouble.get("spares", []) if part in text] == [], text
    assert all(each.files for each in found)


@pytest.mark.parametrize("name", TROUBLES)
def test_the_fix_works_and_is_quiet(name, tmp_path, monkeypatch):
    program, command = build(TROUBLES[name], tmp_path, monkeypatch, fixed=True)
    assert (real_outcome(program, command), diagnostics(command)) == ("right", [])


@pytest.mark.parametrize("major", [11, 16])
@pytest.mark.parametrize(
    "name", ["odr-enum", "struct-behind-pointer", "asm-callee-hidden-by-luck", "asm-definition-in-archive"]
)
def test_the_oldest_and_newest_releases(name, major, tmp_path, monkeypatch):
    _, command = build(TROUBLES[name], tmp_path, monkeypatch, major=major)
    assert kinds(diagnostics(command)) == TROUBLES[name]["finds"]


@pytest.mark.parametrize(
    "name", ["asm-reads-variable", "start-stop-section", "wrap-with-real", "local-label-hidden-by-luck"]
)
def test_on_the_graph_of_gccs_own_wpa(name, tmp_path, monkeypatch):
    _, command = build(TROUBLES[name], tmp_path, monkeypatch)
    assert kinds(diagnostics(command, wpa="gcc")) == TROUBLES[name]["finds"]


def test_a_disabled_cause_leaves_the_undefined_symbol(tmp_path, monkeypatch):
    _, command = build(TROUBLES["archive-before-reference"], tmp_path, monkeypatch)
    assert kinds(diagnostics(command, disabled=frozenset(["archive-order"]))) == ["error undefined-symbol"]


def test_an_error_that_leaves_no_plan_cannot_be_disabled(tmp_path, monkeypatch):
    _, command = build(TROUBLES["function-against-variable"], tmp_path, monkeypatch)
    assert kinds(diagnostics(command, disabled=frozenset(["kind-mismatch"]))) == ["error kind-mismatch"]


def test_a_reference_back_to_an_archive_depends_on_the_linker(tmp_path, monkeypatch):
    build(TROUBLES["archive-before-reference"], tmp_path, monkeypatch)
    assert kinds(run_link(parse_command(["libx.a", "a.o"], "mold")).diagnostics) == ["note linker-dependent"]
    assert kinds(run_link(parse_command(["a.o", "libx.a"], "mold")).diagnostics) == []
    assert kinds(run_link(parse_command(["libx.a", "a.o"], "bfd")).diagnostics) == ["error archive-order"]


@pytest.mark.parametrize("major", [11, 12, 16])
def test_volatile_asm_is_found_among_too_many_bodies_to_search(major, tmp_path, monkeypatch):
    many = "".join(f"int f{n}(void) {{ return {n}; }}\n" for n in range(600))
    files = {"a.c": many + 'int main(void) { __asm__("call tick"); return 0; }', "b.c": "void tick(void) {}"}
    _, command = build({"files": files, "flags": "-O1"}, tmp_path, monkeypatch, major=major)
    assert [each.symbols for each in diagnostics(command)] == [("tick", "main")]
