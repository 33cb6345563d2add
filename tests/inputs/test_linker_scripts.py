"""Linker scripts, version scripts and dynamic lists."""

import re
import sys
from pathlib import Path

import pytest
from small_objects import archive, assemble, compile_c, link, winner, write
from toolchain import TESTDATA, need, run

sys.path.append(str(Path(__file__).parent.parent / "resolver"))
from linker_oracle import real_res

from ldplugin.errors import InputError
from ldplugin.gcc.symtab import format_resolutions
from ldplugin.inputs.script import parse_script
from ldplugin.inputs.script_lexer import Lexer
from resolution.resolver.inputs import Assignment

FIRMWARE = (TESTDATA / "resolution" / "firmware.ld").read_text()
FIRMWARE_SOURCE = """
extern char stack_top[], stack_size[], data_load[], data_start[], text_end[], init_start[], ticks[], nmi[];
char *vectors[] = {stack_top, stack_size, data_load, data_start, text_end, init_start, ticks, nmi};
long ticks64, wanted_stack = 1, build_id;
void reset(void) {} void default_handler(void) {} void spare_handler(void) {}
"""


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("linker", ["bfd", "gold"])
@pytest.mark.parametrize("line", ["-T board.ld a.o", "a.o -T board.ld"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_firmware_script_resolves_as_under_the_real_linker(linker, line, newline):
    compile_c("a.o", FIRMWARE_SOURCE, "-flto")
    # gold has no overlays or region aliases.
    text = FIRMWARE if linker == "bfd" else re.sub(r".*(OVERLAY|REGION_ALIAS|>CODE|SORT|AT> RAM).*", "", FIRMWARE)
    write("board.ld", text.replace("\n", newline))
    resolved = link(*line.split(), linker=linker)
    assert format_resolutions(resolved.ir_files).decode() == real_res(linker, line.split())
    assert resolved.diagnostics == [] and not resolved.has_ir_undefined


def test_keeps_are_recorded_with_their_line():
    script = parse_script(Lexer("board.ld", FIRMWARE), None)
    assert script.keeps == [
        ("*", (".vectors",), "board.ld:23"),
        ("*", (".init_array.*", ".init_array"), "board.ld:29"),
        ("*", (".initcall[0-7].init",), "board.ld:30"),
    ]
    assert [rule.sections for rule in script.discards] == [(".exit.text",), (".comment",)]


@pytest.mark.parametrize("options", ["", "-pie", "-shared", "-r", "-m elf_i386 -N"])
def test_gnu_lds_own_scripts_parse(options):
    text = run(need("ld.bfd"), *options.split(), "--verbose").stdout.split("=" * 50)[1]
    script = parse_script(Lexer("default", text), None)
    assigned = {statement.name for statement in script.statements if isinstance(statement, Assignment)}
    assert assigned == set(re.findall(r"([_a-z]\w+) = ", text))


def test_inputs_includes_and_search_folders():
    archive("libs/liba.a", assemble("libs/a.o", "a", "b"), assemble("libs/c.o", "c"))
    archive("libs/libb.a", assemble("libs/b.o", "b", "c"))
    write("libs/more.ld", "GROUP ( liba.a, -lb )")
    write("main.ld", 'SEARCH_DIR("libs") INPUT("my main.o") INCLUDE more.ld')
    assemble("my main.o", "main", "a")
    resolved = link("main.ld")
    assert [pull.file.name for pull in resolved.resolver.extractions] == [
        "libs/liba.a(a.o)",
        "libs/libb.a(b.o)",
        "libs/liba.a(c.o)",
    ]
    assert "libs/more.ld" in resolved.paths


def test_a_script_inside_the_sysroot_names_files_inside_it():
    archive("root/lib/real.a", assemble("root/lib/f.o", "f"))
    write("root/lib/libf.so", "/* GNU ld script */ GROUP ( /lib/real.a )")
    assert winner(link("--sysroot=root", assemble("m.o", "main", "f"), "-L=/lib", "-lf"), "f") == "root/lib/real.a(f.o)"


@pytest.mark.parametrize(
    ("option", "text", "message"),
    [
        ("-T", "ENTRY(a)\nSECTION { }", "s:2: expected a linker script command, found 'SECTION'"),
        ("-T", "SECTIONS {\n.text : { *(.text)\n", "s:3: expected '}', found the end of the file"),
        ("-T", "\n\na = 1\nb = 2;", "s:4: expected ';', found 'b'"),
        ("-T", "\n/* open", "s:2: the comment is never closed"),
        ("-T", "\nINCLUDE s", "s:2: s includes itself"),
        ("-T", "INCLUDE gone.ld", "s:1: cannot find the included script gone.ld"),
        ("-T", "\nINPUT(gone.o)", "s:2: cannot find gone.o"),
        ("-T", "a = " + "(" * 5000, "s:1: the expression is nested too deeply"),
        ("-T", "E\0N\0", "s: not a text file"),
        ("-g", "INPUT(s)", "the script names itself as an input"),
        ("--version-script", "V1 {\n global: f\n local: *; };", "s:3: expected ';', found 'local:'"),
        ("--version-script", "# nothing", "s:1: the version script is empty"),
        ("--version-script", "# old line ends\rV1 {", "expected a symbol pattern"),
        ("--dynamic-list", '{ extern "Java" { f; }; };', 's:1: extern "Java" is not supported'),
    ],
)
def test_errors_give_file_and_line(option, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        link(option, write("s", text))


def test_a_version_script_with_comments_nesting_and_cxx():
    compile_c("a.o", "int api_a, api_b, other, _ZN1n1xE;", "-flto")
    write("v", '# public\nV1 { global: api_?; extern "C++" { n::* }; local: api_b; /* rest */ *; };\nV2 { } V1;')
    arguments = ["-shared", "a.o", "--version-script=v"]
    assert format_resolutions(link(*arguments).ir_files).decode() == real_res("bfd", arguments)
