"""Bitcode and text, against LLVM's tools and against each other."""

import json
import random
import struct
from pathlib import Path

import pytest
from llvm_oracles import (
    MAJORS,
    describe,
    differences,
    disassemble,
    graph_of,
    llvm,
    nm_symbols,
    our_symbols,
    plan,
    summary_differences,
)
from llvm_samples import OBJECTS, sample
from toolchain import TESTDATA, ltolink, run

from ldplugin.dump import read_files
from ldplugin.errors import InputError
from resolution.walkers.domwalk import Visit, walk_dominators
from resolution.walkers.memory import symbol_uses

TYPED = TESTDATA / "llvm" / "typed.ll"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("major", MAJORS)
@pytest.mark.parametrize("flags", ["-O2 -flto=thin", "-O1 -g -flto", "-O0 -g -emit-llvm -fno-discard-value-names"])
def test_bitcode_and_its_disassembly_are_read_alike(tmp_path, major, flags):
    sample(tmp_path, major, flags)
    objects = [name.replace(".o", ".bc") if "emit-llvm" in flags else name for name in OBJECTS]
    texts = [disassemble(major, name, tmp_path) for name in objects]
    for name, text in zip(objects, texts, strict=True):
        assert our_symbols(name) == our_symbols(text) == nm_symbols(major, name)
        one, other = describe(name), describe(text)
        assert [(key, one[key], other[key]) for key in differences(one, other)] == []
        assert summary_differences(name) == []
    assert graph_of(plan(*objects)) == graph_of(plan(*texts))


@pytest.mark.parametrize("major", MAJORS)
@pytest.mark.parametrize("target", ["x86_64-linux-gnu", "i686-linux-gnu", "aarch64-linux-gnu"])
def test_variable_sizes_are_those_of_the_compiled_object(major, target):
    source = TESTDATA / "llvm" / "features.c"
    run(llvm(major), f"--target={target}", "-O1", "-flto", "-c", source, "-o", "ir.o")
    run(llvm(major), f"--target={target}", "-O1", "-c", source, "-o", "code.o")
    rows = [line.split() for line in run(llvm(major, "llvm-nm"), "-P", "code.o").stdout.splitlines()]
    sizes = {row[0]: int(row[3], 16) for row in rows}
    ours = {each.name: each.node.byte_size for each in read_files("ir.o").symbols if not each.node.is_function}
    assert len(ours) >= 7
    assert ours == {name: sizes[name] for name in ours}


@pytest.mark.parametrize("major", MAJORS)
def test_a_split_unit_has_two_modules_and_one_symbol_table(tmp_path, major):
    sample(tmp_path, major, "-O2 -flto=thin -fsplit-lto-unit -fwhole-program-vtables")
    assert [module.name for module in read_files("shapes.o").modules] == ["shapes.o[0]", "shapes.o[1]"]
    assert our_symbols("shapes.o") == nm_symbols(major, "shapes.o")
    nodes = {node.name: node for node in plan(*OBJECTS).graph.table.nodes}
    assert nodes["_ZNK6Square4areaEv"].definition
    assert "_ZNK6Square4areaEv" in [reference.referred.name for reference in nodes["_ZTV6Square"].references]


def test_wrapped_bitcode(tmp_path):
    sample(tmp_path)
    data = Path("features.o").read_bytes()
    Path("wrapped.o").write_bytes(struct.pack("<5I", 0x0B17C0DE, 0, 20, len(data), 7) + data + bytes(12))
    assert describe("wrapped.o") == describe("features.o")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_typed_pointer_text(newline):
    Path("old.ll").write_text(TYPED.read_text(), newline=newline, encoding="utf-8-sig")
    nodes = {node.name: node for node in plan("old.ll").graph.table.nodes}
    assert sorted(nodes) == ["head", "length", "main", 'odd name"', "printf"]
    assert (nodes["head"].byte_size, nodes["length"].size) == (16, 10)
    files = read_files("old.ll")
    assert files["same"].node.alias_target().name == "length"
    uses = [(use.kind, use.symbol.symbol_name()) for use in symbol_uses(files.body("main"))]
    assert uses == [("load", "head"), ("call", "length"), ("call", "printf"), ("address", 'odd name"')]
    body = files.body("length")
    assert {block.name: [target.name for target in block.targets()] for block in body.blocks} == {
        "1": ["2"],
        "2": ["done", "more"],
        "more": ["2"],
        "done": ["exit"],
        "exit": [],
    }
    depths = {}
    walk_dominators(body.dominators(), Visit(lambda block, walk: depths.update({block.name: len(walk.stack)})))
    assert depths == {"1": 1, "2": 2, "more": 3, "done": 3, "exit": 4}


def test_dump_shows_bitcode(tmp_path):
    sample(tmp_path, 19, "-O1 -g -flto")
    assert "ltolink" not in ltolink("dump", "--bodies", "--types", "--callgraph", "--sections", *OBJECTS).stderr
    assert "%2 = shl %0, 1\n  ret %2" in ltolink("dump", "--cfg", "twice", "features.o").stdout
    shown = ltolink("dump", "--format=json", "--types", "--symbols", "features.o", "libextra.a").stdout
    features, _, member = json.loads(shown)["modules"]
    assert member["name"] == "libextra.a(wanted.o)"
    packet = next(type for type in features["types"] if type["declaration"] == "%struct.packet")
    assert [field["bit_offset"] // 8 for field in packet["fields"]] == [0, 16, 32, 40]
    twice = next(symbol for symbol in features["symbols"] if symbol["name"] == "twice")
    assert twice["declaration"] == "i32 @twice(i32)"
    assert twice["location"].endswith("features.c:16")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("define void @f() {\n  ret void\n", "bad.ll:1: .* ends inside"),
        ("define void @f() {\n  br label %gone\n}", "bad.ll:2: .*%gone is not defined"),
        ("define void @f() {\n  call void @g()\n  ret void\n}", "bad.ll:2: .*@g is not declared"),
        ("define void @f() {\n  %1 = add i32 1, 2\n}", "no terminator"),
        ("@a = alias i8, ptr @b\n@b = alias i8, ptr @a", "alias of itself"),
        ("%t = type { %t }\n@a = global %t zeroinitializer", "bad.ll: damaged"),
        pytest.param("@a = external global " + "{" * 50_000 + "}" * 50_000, "too deeply", id="deep type"),
        pytest.param("@a = global ptr " + "no_cfi " * 50_000 + "@a", "too deeply", id="deep constant"),
        ("int main() {}", "bad.ll:1: .*cannot start with 'int'"),
        ('target datalayout = "e-m:o"', "Mach-O linkers are not supported"),
    ],
)
def test_bad_text_is_refused(text, complaint):
    Path("bad.ll").write_text(text)
    with pytest.raises(InputError, match=complaint):
        plan("bad.ll")


@pytest.mark.parametrize("form", ["bitcode", "text"])
def test_damage_gives_an_error_or_a_result(tmp_path, form):
    sample(tmp_path, 19, "-O1 -g -flto" if form == "bitcode" else "-O2 -flto=thin")
    path = Path("features.o" if form == "bitcode" else disassemble(19, "features.o", tmp_path))
    sound, chance, refused = path.read_bytes(), random.Random(1), 0
    for _ in range(150):
        data = bytearray(sound)
        for _ in range(3):
            data[chance.randrange(10, len(data))] = chance.randrange(256) if form == "bitcode" else chance.choice(sound)
        path.write_bytes(data[: chance.choice([len(data)] * 9 + [chance.randrange(10, len(data))])])
        try:
            plan("-shared", path)
            for symbol in read_files(path).symbols:
                str(symbol.body() or symbol.initializer())
        except InputError as error:
            refused += 1
            assert path.name in str(error)
    assert refused > 20


@pytest.mark.parametrize("major", MAJORS)
def test_funclets_and_top_level_asm(tmp_path, major):
    source = TESTDATA / "llvm" / "main.cc"
    run(llvm(major), "--target=x86_64-pc-windows-msvc", "-O1", "-fexceptions", "-flto", "-c", source, "-o", "eh.o")
    one, other = describe("eh.o"), describe(disassemble(major, "eh.o", tmp_path))
    assert [(key, one[key], other[key]) for key in differences(one, other)] == []
    assert "catchswitch" in str(one["body of main"])

    Path("asm.c").write_text('__asm__(".globl from_asm\\nfrom_asm: ret"); int from_asm(); int main() { from_asm(); }')
    run(llvm(major), "-flto", "-c", "asm.c")
    assert our_symbols("asm.o") == nm_symbols(major, "asm.o")
    for path in ("asm.o", disassemble(major, "asm.o", tmp_path)):
        assert plan(path).resolved.imported == []
