"""ELF files, archives and LTO symbol tables."""

import random
import re
import shutil
import struct
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile
from small_objects import archive, assemble, compile_c, link, winner, write
from toolchain import need, run

from ldplugin.errors import InputError
from ldplugin.inputs.elf import ElfFile
from ldplugin.inputs.elf_sections import read_sections
from ldplugin.inputs.elf_symbols import read_object
from resolution.symbols import Resolution, SymbolKind

TRIPLES = ["x86_64", "i386", "powerpc", "powerpc64", "mips64el", "armv7"]
SOURCE = """
.data
.globl strong; strong: .long used
.weak weak; .hidden weak; weak: .long maybe
.weak maybe
.comm common, 24, 8
.section .data.inline,"awG",%progbits,key,comdat
.weak inline; inline: .long 0
"""


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def llvm(tool):
    return shutil.which(tool) or need(f"{tool}-19")


@pytest.mark.parametrize("triple", TRIPLES)
def test_every_class_and_byte_order(triple):
    run(llvm("llvm-mc"), f"-triple={triple}-linux-gnu", "-filetype=obj", write("a.s", SOURCE), "-o", "a.o")
    elf = ElfFile("a.o", Path("a.o").read_bytes())
    with open("a.o", "rb") as stream:
        oracle = ELFFile(stream)
        assert (elf.is64, elf.big_endian, elf.flags) == (
            oracle.elfclass == 64,
            not oracle.little_endian,
            oracle["e_flags"],
        )
        assert [
            (elf.section_name(n), elf.section_offset(n), elf.section_size(n)) for n in range(elf.section_count)
        ] == [(section.name, section["sh_offset"], section["sh_size"]) for section in oracle.iter_sections()]
    assert {s.name: (s.kind, s.visibility.name, s.size, s.comdat) for s in read_object(elf).symbols} == {
        "strong": (SymbolKind.DEF, "DEFAULT", 0, ""),
        "used": (SymbolKind.UNDEF, "DEFAULT", 0, ""),
        "weak": (SymbolKind.WEAKDEF, "HIDDEN", 0, ""),
        "maybe": (SymbolKind.WEAKUNDEF, "DEFAULT", 0, ""),
        "common": (SymbolKind.COMMON, "DEFAULT", 24, ""),
        "inline": (SymbolKind.WEAKDEF, "DEFAULT", 0, "key"),
    }
    assert {section.name: sorted(section.uses) for section in read_sections(elf) if section.uses} == {
        ".data": ["maybe", "used"]
    }


def test_extended_section_numbers():
    sections = "\n".join(f".section s{n}" for n in range(66000))
    assemble("a.o", more=sections + '\n.section last,"aG",@progbits,key,comdat\n.globl f; f:')
    elf = ElfFile("a.o", Path("a.o").read_bytes())
    assert elf.section_count > 66000 and elf.section_name(elf.sections_named("s65999")[0]) == "s65999"
    assert [(symbol.name, symbol.kind, symbol.comdat) for symbol in read_object(elf).symbols] == [
        ("f", SymbolKind.DEF, "key")
    ]


@pytest.mark.parametrize("options", ["--format=gnu", "--format=bsd", "--format=darwin", "--thin"])
@pytest.mark.parametrize("wide_index", [False, True])
def test_archive_formats(options, wide_index, monkeypatch):
    if wide_index and options != "--format=bsd":
        monkeypatch.setenv("SYM64_THRESHOLD", "0")
    members = assemble("f.o", "f", "g"), assemble("a member with a long name.o", "g"), assemble("h.o", "h")
    run(llvm("llvm-ar"), options, "rcs", "l.a", *members)
    resolved = link(assemble("main.o", "main", "f"), "l.a")
    assert [pull.file.name for pull in resolved.resolver.extractions] == ["l.a(f.o)", f"l.a({members[1]})"]


def test_members_with_one_name_are_told_apart_by_offset():
    compile_c("1/m.o", "int f;", "-flto"), compile_c("2/m.o", "int g;", "-flto")
    files = link(assemble("main.o", "main", "f g"), archive("l.a", "1/m.o", "2/m.o", flags="qcs")).ir_files
    data = Path("l.a").read_bytes()
    assert [file.name for file in files] == ["l.a(m.o)"] * 2
    assert [file.plugin_name for file in files] == [
        f"l.a@{data.index(Path(f'{n}/m.o').read_bytes()):#x}" for n in (1, 2)
    ]


def test_an_archive_inside_a_thin_archive():
    archive("sub/inner.a", compile_c("sub/f.o", "int f;", "-flto"))
    archive("sub/outer.a", "sub/inner.a", flags="rcsT")
    (file,) = link(assemble("main.o", "main", "f"), "sub/outer.a").ir_files
    assert (file.name, file.plugin_name.partition("@")[0]) == ("sub/inner.a(f.o)", "sub/inner.a")


def test_a_missing_index_stops_gnu_ld_but_not_mold():
    arguments = (
        compile_c("m.o", "int f(); int main() { f(); }", "-flto"),
        archive("l.a", assemble("f.o", "f"), flags="rcS"),
    )
    resolved = link(*arguments)
    assert [found.code for found in resolved.diagnostics] == ["archive-no-index"] and not resolved.reached_plugin
    assert winner(link(*arguments, linker="mold"), "f") == "l.a(f.o)"


def test_a_stale_index_is_named_as_the_cause():
    archive("l.a", assemble("f.o", "old"), flags="rcsT")
    assemble("f.o", "new")
    (found,) = link(assemble("main.o", "_start", "new"), "l.a").diagnostics
    assert "l.a(f.o) defines it, but the archive's index does not list it" in found.message
    Path("f.o").unlink()
    with pytest.raises(InputError, match=r"^l\.a\(f\.o\): cannot read"):
        link("--whole-archive", "l.a")


def test_a_reference_to_a_version():
    write("v", "V1 { f; }; V2 { g; };")
    run(need("ld"), "-shared", assemble("d.o", "f g"), "--version-script=v", "-o", "d.so")
    for version, undefined in ("V1", []), ("V2", [("f@V2",)]):
        assemble("main.o", "_start", "alias", more=f".symver alias, f@{version}")
        assert [found.symbols for found in link("main.o", "--as-needed", "d.so").diagnostics] == undefined


def test_units_of_a_merged_object_each_get_their_resolutions():
    compile_c("a.o", "int f(void); int main(void) { return f(); }", "-flto", "-frandom-seed=1")
    compile_c("b.o", "int f(void) { return 1; }", "-flto", "-frandom-seed=0xfedcba9876543210")
    run(need("ld"), "-r", "a.o", "b.o", "-o", "m.o")
    units = link("m.o").ir_files[0].resolutions()
    assert [sorted(slots.values) for slots in units.values()] == [
        [Resolution.PREVAILING_DEF, Resolution.RESOLVED_IR],
        [Resolution.PREVAILING_DEF_IRONLY],
    ]
    assert {f".gnu.lto_.symtab.{unit:x}" for unit in units} == set(
        re.findall(r"\.gnu\.lto_\.symtab\.\w+", run(need("readelf"), "-SW", "m.o").stdout)
    )


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (None, "cannot read: No such file"),
        (b"", "the file is empty"),
        (b"\x7fEL", "truncated"),
        (b"\x7fELF\2\1" + bytes(20), "truncated"),
        (b"!<arch>\nf.o/", "truncated"),
        (b"BC\xc0\xde\0", "LLVM bitcode"),
        (b"\x89PNG\0", "not an ELF object"),
        (b"Dear linker,", "no object or archive"),
    ],
)
def test_bad_files_get_one_line(data, cause):
    if data is not None:
        Path("x.o").write_bytes(data)
    with pytest.raises(InputError, match=rf"^x\.o(:1)?: [^\n]*{cause}[^\n]*$"):
        link("x.o")


def test_files_for_two_targets_do_not_mix():
    with pytest.raises(InputError, match=r"^b\.o: .* than a\.o"):
        link(assemble("a.o"), assemble("b.o", "", "", "--32"))


def test_damaged_files_give_a_result_or_our_own_error():
    run(need("as"), write("r.s", SOURCE), "-o", "r.o")
    write("v", "V1 { *; };")
    run(need("ld"), "-shared", assemble("d.o", "f"), "--version-script=v", "-o", "d.so", "-N", "-s")
    archive("l.a", compile_c("i.o", "int g(); int f() { return g(); }", "-flto"), "r.o")
    assemble("main.o", "_start", "f strong")
    rng, refused = random.Random(1), 0
    for name in ["r.o", "i.o", "d.so", "l.a"] * 400:
        data = bytearray(Path(name).read_bytes())
        for _ in range(rng.randint(1, 8)):
            word = rng.choice([0, 1, 0xFFFF, 0xFFFFFFFF, rng.getrandbits(32)])
            struct.pack_into("<I", data, rng.randrange(len(data) // 4) * 4, word)
        Path("damaged").write_bytes(data[: rng.randrange(len(data))] if rng.random() < 0.1 else data)
        try:
            link("main.o", "damaged", "--gc-sections")
        except InputError as error:
            refused += 1
            assert "\n" not in error.cause
    assert 200 < refused < 1500
