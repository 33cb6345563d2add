"""Resolutions held against GNU ld, gold, mold and lld."""

import os
import random
from pathlib import Path

import pytest
from linker_oracle import our_res, real_errors, real_res, real_winners
from random_links import Pool, differences
from resolution_cases import CASES, Builder
from toolchain import need, run

from ldplugin.errors import UsageError
from ldplugin.inputs.command import from_ld_arguments
from ldplugin.inputs.load import resolve_inputs
from resolution.resolver.assignments import LINKER

# Where the plugin's use of get_symbols_v3, from GCC 13 on, changes what the linker writes.
NEWER_PLUGIN_CASES = ["ar_startlib", "vis_rdynamic", "comdat_shared", "ar_basic", "vscript_exec", "ld_r_merged_ir"]
# The links that end before the plugin writes anything.
STOPS_EARLY = {
    "bfd": {"ar_noindex", "ar_startlib"},
    "gold": {"opt_require_defined"},
    "mold": {"dup_ir_reg", "dup_reg_ir", "script_entry", "script_extern_T", "script_provide_ir_defines"},
}


@pytest.fixture(scope="module")
def builder(tmp_path_factory):
    return Builder(tmp_path_factory.mktemp("cases"))


@pytest.fixture(scope="module")
def newer_builder(tmp_path_factory):
    folder = Path(os.environ.get("LTOLINK_TOOLS", os.devnull), "gcc-15", "bin")
    compiler = next(iter(sorted(folder.glob("*-linux-gnu-gcc"))), None) or need("gcc-15")
    return Builder(tmp_path_factory.mktemp("newer"), str(compiler))


def check_res(builder, name, linker):
    command = builder.command(name)
    real = real_res(linker, command.arguments, builder.compiler)
    assert (real is None) == (name in STOPS_EARLY[linker])
    assert our_res(command, linker) == real


@pytest.mark.parametrize("linker", ["bfd", "gold", "mold"])
@pytest.mark.parametrize("name", CASES)
def test_res_is_the_plugins_own(builder, monkeypatch, name, linker):
    monkeypatch.chdir(builder.build(name))
    check_res(builder, name, linker)


@pytest.mark.parametrize("linker", ["bfd", "gold", "mold"])
@pytest.mark.parametrize("name", NEWER_PLUGIN_CASES)
def test_res_of_a_newer_plugin(newer_builder, monkeypatch, name, linker):
    monkeypatch.chdir(newer_builder.build(name))
    check_res(newer_builder, name, linker)


@pytest.mark.parametrize("name", CASES)
def test_winners_are_llds(builder, monkeypatch, name):
    monkeypatch.chdir(builder.build(name, lto=False))
    command = builder.command(name)
    real = real_winners("lld", command.arguments)
    if not real:
        with pytest.raises(UsageError, match="has no option"):
            resolve_inputs(command, "lld")
        return
    symbols = resolve_inputs(command, "lld").resolver.symbols
    ours = {symbol: symbols[symbol.partition("@@")[0]].winner.file.name for symbol in real}
    assert {symbol: file.partition("=")[0].replace(LINKER, "<internal>") for symbol, file in ours.items()} == real


@pytest.mark.parametrize(("linker", "count"), [("bfd", 250), ("mold", 250), ("gold", 100)])
def test_random_links_resolve_as_under_the_real_linker(linker, count, tmp_path, monkeypatch):
    """Longer runs find the few differences from gold and mold that docs/performance.md counts."""
    monkeypatch.chdir(tmp_path)
    assert list(differences(linker, seed=1, count=count)) == []


def test_random_links_have_the_errors_of_gnu_ld(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pool = Pool(random.Random(3), with_ir=False)
    failing = 0
    for _ in range(250):
        arguments = pool.link()
        real = real_errors(arguments)
        if real is not None:
            command = from_ld_arguments(arguments)
            command.hosted = False
            ours = {(found.code, found.symbols[0]) for found in resolve_inputs(command).diagnostics}
            assert ours == real, arguments
            failing += bool(real)
    assert failing > 50


@pytest.mark.parametrize(("visibility", "answer"), [(0, "PREEMPTED_REG"), (3, "PREVAILING_DEF_IRONLY")])
def test_a_hidden_definition_replaces_an_assignment_over_a_version(tmp_path, monkeypatch, visibility, answer):
    monkeypatch.chdir(tmp_path)
    table = f'.section .gnu.lto_.symtab.1,"e"; .asciz "b", ""; .byte 0, {visibility}; .quad 0; .long 1\n'
    run(need("as"), "-o", "ir.o", input=table)
    run("as", "-o", "d.o", input=".data; .globl b; b: .long 0\n")
    Path("v.map").write_text("V1 { global: *; };")
    run(need("ld.bfd"), "-shared", "--version-script=v.map", "d.o", "-o", "d.so")
    arguments = ["d.so", "--defsym=b=16", "ir.o"]
    ours = our_res(from_ld_arguments(arguments), "bfd")
    assert ours == real_res("bfd", arguments)
    assert ours.endswith(f" {answer} b\n")
