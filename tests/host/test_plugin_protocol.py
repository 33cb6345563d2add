"""Plugins that misbehave, and plugins in Python."""

import json
import os
import time
from pathlib import Path

import pytest
from toolchain import TESTDATA, ltolink, need, run

from ldplugin.errors import InputError
from ldplugin.host import HostSettings, Override, Plugin, PluginSpec, PluginSymbol, Resolution, Tag, host_link
from ldplugin.inputs.command import from_ld_arguments

EXAMPLE = TESTDATA / "plugins" / "constants.py"
FAULTS = {
    "refuse": ("plugin-failed", "returned LDPS_ERR in onload"),
    "crash": ("plugin-crashed", "crashed with SIGSEGV in claim_file for a.ir"),
    "fatal": ("plugin-fatal", "gave up in claim_file for a.ir: cannot read a.ir at 42"),
    "error": ("plugin-message", "said in claim_file for a.ir: bad magic"),
    "status": ("plugin-failed", "returned LDPS_ERR in claim_file for a.ir"),
    "early": ("plugin-protocol", "misused get_symbols in claim_file for a.ir: it belongs in all_symbols_read"),
    "kind": ("plugin-protocol", "symbol 'from_ir' has the kind 9"),
    "visibility": ("plugin-protocol", "symbol 'from_ir' has the visibility 7"),
    "handle": ("plugin-protocol", "no file has the handle 0xbad"),
    "count": ("plugin-failed", "add_symbols could not be served: -1 symbols"),
    "unclaimed": ("plugin-protocol", "added symbols, but did not claim the file"),
    "exit": ("plugin-exited", "called exit(0) in all_symbols_read"),
    "late": ("plugin-protocol", "misused add_symbols in all_symbols_read: it belongs in claim_file"),
    "missing": ("plugin-protocol", "there is no file nowhere.o"),
    "too-many": ("plugin-protocol", "asks for 2 symbols of a.ir, and added 1"),
    "leak": ("plugin-leak", "opened a.ir with get_input_file, and never released it"),
    "abort": ("plugin-crashed", "crashed with SIGABRT in cleanup"),
}


@pytest.fixture(scope="module")
def bad(tmp_path_factory):
    path = tmp_path_factory.mktemp("plugin") / "bad.so"
    headers = run(need("gcc"), "-print-file-name=plugin/include").stdout.strip()
    if not Path(headers, "plugin-api.h").exists():
        need("gcc-plugin-dev")  # the package with the header; no program has that name
    source = TESTDATA / "plugins" / "misbehaving.c"
    run("gcc", "-shared", "-fPIC", "-DHAVE_STDINT_H", "-idirafter", headers, source, "-o", path)
    return str(path)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.ir").write_bytes(b"IR\0")


def host(plugins, *words, linker=None, **settings):
    return host_link(from_ld_arguments(list(words), linker), plugins, HostSettings(**settings))


def assemble(name, text):
    run(need("as"), "-o", name, input=text + "\n")
    return name


@pytest.mark.parametrize("mode", FAULTS)
def test_each_fault_has_its_error(bad, mode, capfd):
    hosted = host([PluginSpec(bad, [mode])], "a.ir")
    [found] = hosted.diagnostics
    assert found.code == FAULTS[mode][0]
    assert FAULTS[mode][1] in found.message
    assert hosted.failed == (mode != "leak")
    assert "carried on" not in capfd.readouterr().out


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_a_hang_leaves_no_process_and_no_file(bad, tmp_path):
    os.mkdir("tmp")
    words = ["-plugin", bad, "-plugin-opt=hang", "a.ir", "--plugin-timeout=1"]
    result = ltolink(*words, check=False, env={**os.environ, "TMPDIR": str(tmp_path / "tmp")}, timeout=60)
    assert result.returncode == 1
    assert "bad.so did not return within 1 s in all_symbols_read" in result.stderr
    assert "all_symbols_read() -> no return" in result.stderr
    assert os.listdir("tmp") == []
    deadline = time.monotonic() + 10
    while is_running(int(result.stdout.split()[0])):
        assert time.monotonic() < deadline


def test_views_sections_and_wrapped_symbols(bad):
    assemble("r.o", '.section .greeting,"a"; .balign 16; .ascii "hello"; .data; .quad from_ir')
    hosted = host([PluginSpec(bad, ["queries"])], "r.o", "a.ir", "--wrap=open")
    assert [found.message.partition(": ")[2] for found in hosted.diagnostics] == [
        ".greeting type 1 align 16 size 5 holds hello 2.5",
        "read IR view IR wraps 1 open resolution 2",
    ]


def test_the_first_get_symbols_knows_no_exported_resolution(bad):
    ltolink("-shared", "-plugin", bad, "a.ir", "--plugin-trace=trace.json")
    [call] = [call for call in json.loads(Path("trace.json").read_text())["calls"] if call["name"] == "get_symbols"]
    assert call["symbols"] == [{"name": "from_ir", "resolution": "PREVAILING_DEF"}]
    assert Path("a.out.res").read_text() == "1\na.ir 1\n0 0 PREVAILING_DEF_IRONLY_EXP from_ir\n"


@pytest.mark.parametrize("path", ["none.so", "a.ir", "libm.so.6", "none.py"])
def test_what_is_no_plugin_is_bad_input(path):
    with pytest.raises(InputError, match=path):
        host([PluginSpec(path, [])], "a.ir")


class Watcher(Plugin):
    def claim_file(self, linker, file):
        return False


class Claimer(Plugin):
    """Takes every file, as a weak definition of `f`."""

    def onload(self, linker):
        self.files = []

    def claim_file(self, linker, file):
        self.files.append(file)
        linker.add_symbols(file, [PluginSymbol("f", 1)])
        return True

    def all_symbols_read(self, linker):
        for file in self.files:
            linker.get_symbols(file)


def answers(hosted):
    return [
        event.result if event.answers is None else event.rows()[0]["resolution"] for event in calls(hosted, "get_s")
    ]


def calls(hosted, prefix):
    return [event for event in hosted.trace if event.name.startswith(prefix)]


@pytest.mark.parametrize(("linker", "offered"), [("bfd", "u l.a(m) z"), ("mold", "u l.a(m) l.a(n) z")])
def test_files_are_offered_in_link_order(linker, offered):
    run(need("ar"), "rcs", "l.a", assemble("m", ".globl f; f:"), assemble("n", ".globl g; g:"))
    hosted = host([PluginSpec(Watcher(), [])], assemble("u", ".quad f"), "l.a", assemble("z", ""), linker=linker)
    assert [event.arguments["file"] for event in calls(hosted, "claim_file")] == offered.split()


def test_the_second_plugin_gets_what_the_first_leaves():
    hosted = host([PluginSpec(Watcher(), []), PluginSpec(Claimer(), []), PluginSpec(Watcher(), [])], "a.ir")
    assert [event.plugin for event in calls(hosted, "claim_file")] == ["Watcher", "Claimer"]


def test_a_claimed_member_that_is_left_out():
    run(need("ar"), "rcS", "l.a", "a.ir")
    plugins = [PluginSpec(Claimer(), [])]
    assert answers(host(plugins, "a.ir", "l.a", linker="mold")) == ["PREVAILING_DEF_IRONLY", "LDPS_NO_SYMS"]
    older = host(plugins, "a.ir", "l.a", linker="mold", api_level=0)
    assert answers(older) == ["PREVAILING_DEF_IRONLY"]
    assert len(calls(older, "onload")) == 2


class Adder(Claimer):
    def claim_file(self, linker, file):
        return file.name == "a.ir" and super().claim_file(linker, file)

    def all_symbols_read(self, linker):
        linker.add_input_file("new.o")
        linker.set_extra_library_path("extra")
        linker.add_input_library("more")

    def new_input(self, linker, file):
        assert file.name == "new.o"


def test_added_inputs_and_the_search_that_follows():
    os.mkdir("extra")
    run(need("ar"), "rcs", "extra/libmore.a", assemble("more.o", ".data; .globl more; more:"))
    run("ar", "rcs", "late.a", assemble("late.o", ".data; .globl late; late:"))
    assemble("new.o", ".data; .globl f; f: .quad late, more")
    command = from_ld_arguments(["-shared", "--no-undefined", "a.ir", "late.a", "-o", "out.so"])
    hosted = host_link(command, [PluginSpec(Adder(), [])], link=True)
    assert hosted.linked and len(calls(hosted, "new_input")) == 1
    assert [pull.symbol for pull in hosted.resolved.resolver.extractions if pull.after_lto] == ["more", "late"]
    assert run(need("nm"), "-Dj", "--defined-only", "out.so").stdout.split() == ["f", "late", "more"]


class Inspector(Plugin):
    def claim_file(self, linker, file):
        [index] = [at for at in range(1, linker.section_count(file)) if linker.section_name(file, at) == ".mine"]
        assert linker.section_contents(file, index) == b"payload"
        assert (linker.section_size(file, index), linker.section_alignment(file, index)) == (7, 16)
        return False

    def all_symbols_read(self, linker):
        assert sorted(linker.get_wrap_symbols()) == ["free", "malloc"]


def test_sections_and_wrapped_names():
    source = '.section .mine, "a"; .balign 16; .ascii "payload"'
    hosted = host([PluginSpec(Inspector(), [])], "--wrap=malloc", "--wrap=free", assemble("m.o", source), linker="gold")
    assert not hosted.diagnostics
    assert len(calls(hosted, "get_input_section_contents")) == len(calls(hosted, "get_wrap_symbols")) == 1


def test_an_override_that_makes_two_winners():
    Path("b.ir").write_bytes(b"\0")
    hosted = host([PluginSpec(Claimer(), [])], "a.ir", "b.ir", overrides=(Override("f", Resolution(2), "b.ir"),))
    assert answers(hosted) == ["PREVAILING_DEF_IRONLY", "PREVAILING_DEF"]
    assert "prevails in both a.ir and b.ir" in hosted.diagnostics[0].message


def test_an_omitted_callback_is_an_error_at_the_plugins_line():
    [found] = host([PluginSpec(str(EXAMPLE), [])], "a.ir", omit=frozenset([Tag.GET_VIEW])).diagnostics
    assert f"claim_file for a.ir: the linker does not offer get_view ({EXAMPLE}:" in found.message


def test_the_example_in_the_manual_builds_a_program():
    assert EXAMPLE.read_text() in (TESTDATA.parent / "docs" / "plugins.md").read_text()
    Path("answer.txt").write_text("constants:\nanswer = 42\nunused = 1\n")
    run(need("gcc"), "-xc", "-c", "-", "-o", "m.o", input="extern const int answer; int main() { return answer; }")
    ltolink("-plugin", EXAMPLE, "--emit=program", "--", "gcc", "m.o", "answer.txt", "-o", "p")
    assert run("./p", check=False).returncode == 42
    assert "unused" not in run(need("nm"), "p").stdout
