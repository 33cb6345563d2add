"""Command lines, response files and the search for libraries."""

import re

import pytest
from small_objects import archive, assemble, compile_c, link, winner, write
from toolchain import need, run

from ldplugin.errors import InputError, ToolError, UsageError
from ldplugin.inputs.command import from_driver_command, from_ld_arguments
from ldplugin.inputs.load import resolve_inputs
from ldplugin.inputs.options import parse_options
from ldplugin.report.reasons import compare_linkers
from resolution.symbols import OutputKind, Resolution


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("words", "option"),
    [
        ("-lm", ("library", "m")),
        ("-l m", ("library", "m")),
        ("--library=m", ("library", "m")),
        ("-l:libm.a", ("library", ":libm.a")),
        ("-L=/lib", ("library-path", "=/lib")),
        ("-omagic", ("output", "magic")),
        ("-export-dynamic", ("export-dynamic", "")),
        ("-emain", ("entry", "main")),
        ("-ustart", ("undefined", "start")),
        ("-version-script v.map", ("version-script", "v.map")),
        ("--whole-arch", ("whole-archive", "")),
        ("-Tboard.ld", ("script", "board.ld")),
        ("-Ttext=0x100", ("Ttext", "0x100")),
        ("-znow", ("z", "now")),
        ("-O1", ("O", "1")),
        ("-melf_i386", ("m", "elf_i386")),
        ("--defsym a=b", ("defsym", "a=b")),
        ("--build-id=sha1", ("build-id", "sha1")),
        ("-plugin-opt=-pass-through=-lc", ("plugin-opt", "-pass-through=-lc")),
        ("-(", ("start-group", "")),
        ("--lto-O2", ("lto-O2", "")),
    ],
)
def test_spellings(words, option):
    assert parse_options(words.split()) == [option]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--as-neded", "did you mean --as-needed?"),
        ("-export-dynamc", "did you mean --export-dynamic?"),
        ("a.o -o", "-o needs a value"),
        ("-Wl,-E", "give the whole command after --"),
        ("-c old.mri", "not supported"),
        ("--pop-state", "without --push-state"),
        ("--end-group", "without --start-group"),
        ("--start-lib --end-lib", "ld.bfd has no option --start-lib"),
        ("-fuse-ld=wild", "unknown linker 'wild'"),
        ("-shared", "no input files"),
    ],
)
def test_bad_usage(words, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        link(*words.split())


def test_response_files_nest_and_quote():
    write("outer", '\ufeff-o "my out"\r\n@inner\r\n')
    write("inner", "a\\ b.o 'c\"d.o' -shared")
    command = from_ld_arguments(["@outer"])
    assert command.arguments == ["-o", "my out", "a b.o", 'c"d.o', "-shared"]
    assert (command.output, command.output_kind, command.response_files) == (
        "my out",
        OutputKind.DYN,
        ["outer", "inner"],
    )


def test_bad_response_files():
    with pytest.raises(InputError, match=r"^loop: .*includes itself"):
        from_ld_arguments(["@" + write("loop", "@loop")])
    with pytest.raises(InputError, match=r"^absent: cannot read"):
        from_ld_arguments(["@absent"])


def test_a_driver_command_with_a_response_file_and_odd_paths():
    compile_c("it's a $file.o", "int main(void) { return 0; }", "-flto")
    write("args", '"it\'s a $file.o" -flto --param lto-partitions=3 -fuse-ld=gold')
    command = from_driver_command([need("gcc"), "@args", "-o", "out", "-Wl,-y,main,--fatal-warnings"])
    assert (command.linker, command.hosted, command.fatal_warnings) == ("gold", False, True)
    assert command.traced_symbols == ["main"]
    assert "--param=lto-partitions=3" in command.driver.options
    assert {"COLLECT_GCC", "COLLECT_LTO_WRAPPER"} <= set(command.driver.environment)
    resolved = resolve_inputs(command)
    assert [file.name for file in resolved.ir_files] == ["it's a $file.o"]
    assert "args" in resolved.paths and resolved.diagnostics == []


def test_driver_commands_that_are_no_link():
    with pytest.raises(UsageError, match=r"compiles a\.c; compile first"):
        from_driver_command([need("gcc"), write("a.c", ""), "-o", "out"])
    with pytest.raises(ToolError, match="cannot run no-such-gcc"):
        from_driver_command(["no-such-gcc", "a.o"])
    with pytest.raises(ToolError, match="--no-such-option"):
        from_driver_command([need("gcc"), "--no-such-option", assemble("a.o")])


def test_slim_objects_need_the_plugin():
    compile_c("a.o", "int main(void) { return 0; }", "-flto")
    resolved = resolve_inputs(from_driver_command([need("gcc"), "-fno-lto", "a.o"]))
    assert (resolved.diagnostics[0].code, resolved.diagnostics[0].files) == ("plugin-needed", ("a.o",))


def test_bare_objects_are_a_hosted_program_until_one_starts_it():
    compile_c("a.o", "int f(void); int main(void) { return f(); }", "-flto")
    hosted = link("a.o")
    assert hosted.ir_files[0].answers == [Resolution.PREVAILING_DEF, Resolution.UNDEF]
    assert (hosted.imported, hosted.has_ir_undefined) == (["f"], False)
    bare = link(assemble("start.o", "_start"), "a.o")
    assert bare.ir_files[0].answers[0] is Resolution.PREVAILING_DEF_IRONLY
    assert (bare.hosted, bare.has_ir_undefined) == (False, True)


def test_library_search():
    assemble("main.o", "main", "f")
    archive("root/lib/libf.a", assemble("root/lib/f.o", "f"))
    run(need("ld"), "-shared", "root/lib/f.o", "-o", "root/lib/libf.so")
    archive("lib32/libf.a", assemble("lib32/f.o", "f", "", "--32"))
    search = ["--sysroot=root", "main.o", "-Llib32", "-L=/lib"]
    assert winner(link(*search, "-lf"), "f") == "root/lib/libf.so"
    assert winner(link(*search, "-Bstatic", "-lf"), "f") == "root/lib/libf.a(f.o)"
    assert winner(link(*search, "--push-state", "-static", "--pop-state", "-lf"), "f") == "root/lib/libf.so"
    assert winner(link(*search, "-l:libf.a"), "f") == "root/lib/libf.a(f.o)"
    with pytest.raises(InputError, match=r"^-lf: cannot find .*lib32/libf\.a is for another target"):
        link("main.o", "-Llib32", "-lf")


def test_libraries_of_libraries_join_only_when_copied():
    run(need("ld"), "-shared", assemble("f.o", "f"), "-soname=libf.so", "-o", "libf.so")
    run(need("ld"), "-shared", assemble("g.o", "g"), "libf.so", "-o", "libg.so")
    assemble("main.o", "main", "f g")
    assert winner(link("main.o", "libg.so"), "f") is None
    assert winner(link("main.o", "-rpath-link=.", "--copy-dt-needed-entries", "libg.so"), "f") == "./libf.so"


def test_raw_data_and_symbols_of_a_linked_program():
    run(need("ld"), assemble("rom.o", "_start rom_call"), "-o", "rom")
    assemble("a.o", "main", "_binary_logo_png_end rom_call")
    resolved = link("a.o", "-R", "rom", "-b", "binary", write("logo.png", "\0"))
    assert (winner(resolved, "_binary_logo_png_end"), winner(resolved, "rom_call")) == ("logo.png", "rom")


def test_references_from_collected_sections_are_no_error():
    compile_c("a.o", "int f(), g(); int dead() { return f(); } int _start() { return g(); }", "-ffunction-sections")
    assert [found.symbols for found in link("a.o").diagnostics] == [("f",), ("g",)]
    assert [found.message for found in link("a.o", "--gc-sections").diagnostics] == [
        "undefined symbol 'g': needed by '_start' in a.o"
    ]


def test_compare_linkers():
    archive("l.a", assemble("f.o", "f"))
    assert compare_linkers(from_ld_arguments(["l.a", assemble("main.o", "main", "f")])).splitlines() == [
        "The winner depends on the linker for 1 symbol.",
        "f",
        "  bfd, gold: undefined",
        "  mold, lld: l.a(f.o)",
    ]


def test_the_start_up_files_handle_is_imported_when_they_are_left_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    resolved = link("-shared", assemble("a.o", uses="__dso_handle", more=".hidden __dso_handle"))
    assert (resolved.imported, resolved.diagnostics) == (["__dso_handle"], [])
