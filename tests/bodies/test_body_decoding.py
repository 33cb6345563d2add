"""Bodies, initializers, decls and types, held against GCC and against what the sources say."""

import random

import pytest
from body_oracles import COMPILER_DUMP, check_files, compiler_dump_differences
from body_samples import SOURCES, opened, sample
from toolchain import MAJORS, gcc, need, run

from ldplugin import LtolinkError, link
from ldplugin.dump import read_files
from ldplugin.gcc.bodies.access import Bodies
from ldplugin.gcc.bodies.function_builder import build_function
from ldplugin.gcc.bodies.function_reader import FunctionReader
from ldplugin.gcc.stream import InputStream, MalformedError, UnsupportedError
from ldplugin.gcc.tree_reader import TreeReader
from ldplugin.gcc.unit import split_function
from resolution.walkers.memory import symbol_uses


@pytest.mark.parametrize("flags", [("-O0",), ("-O2", "-g")])
@pytest.mark.parametrize("major", MAJORS)
def test_walkers_find_the_streamed_callgraph(major, flags):
    counts, differences = check_files([sample(source, major, *flags) for source in SOURCES])
    assert differences == []
    assert counts["bodies"] > 30 and counts["initializers"] > 10 and counts["uses"] > 100


@pytest.mark.parametrize("major", (11, 12))
def test_statements_equal_lto_dump(major):
    # lto-dump 11 drops debug statements, and crashes on shapes.o.
    objects = [sample("features.c", 11)] if major == 11 else [sample(source, 12, "-O2", "-g") for source in SOURCES]
    counts, differences = check_files(objects, need(f"lto-dump-{major}"), 100)
    assert differences == []
    assert counts["dumped statements"] > 100


@pytest.mark.parametrize("major", MAJORS)
def test_statements_equal_the_compilers_own_dump(major):
    path = sample("features.c", major, "-O2", COMPILER_DUMP)
    [dump] = path.parent.glob("*fnsummary2")
    differences, statements = compiler_dump_differences(dump.read_text(), read_files(path))
    assert differences == []
    assert statements > 100


@pytest.mark.parametrize("major", MAJORS)
def test_initializers_and_types(major):
    files = opened("features.c", major, "-O2", "-g")
    assert str(files["limits"].initializer()) == "{1, 2, [5]=-3}"
    assert str(files["first"].initializer()) == '{.kind=5, .urgent=1, .label=&"first\\n", .weight={0.5, -1e+100}}'
    assert files["widest"].initializer().value == 2**64 - 1
    assert files["spare"].initializer() is None
    assert [use.symbol.name for use in symbol_uses(files["pointers"].initializer())] == ["limits", "first", "tick"]

    packet = files["first"].decl.type
    assert (str(packet), packet.bits, packet.location.line) == ("struct packet", 256, 5)
    assert [(field.declaration, field.bit_offset) for field in packet.fields] == [
        ("unsigned int kind : 3", 0),
        ("unsigned int urgent : 1", 3),
        ("const char *label", 64),
        ("double weight[2]", 128),
    ]
    assert files["report"].decl.declaration == "int report(const char *, ...)"
    assert files["tick"].decl.declaration == "int tick(void)"
    assert str(files["current"].decl.type.main_variant) == "int (*)(const struct packet *, ...)"
    classify = files["classify"].decl
    assert str(classify.location).startswith("features.c:19:")
    assert classify.attributes["aligned"][0].value == 32
    assert classify.has("public") and not classify.has("external")


@pytest.mark.parametrize("major", MAJORS)
def test_asm_exceptions_and_flags(major):
    files = opened("features.c", major, "-O2", "-g")
    basic, extended, jumping = [s for s in files.body("assembly").statements() if s.kind == "asm"]
    assert (basic.text, basic.is_basic, basic.location.line) == ("call helper_in_asm", True, 41)
    assert [str(operand) for operand in extended.outputs[1:] + extended.inputs[1:]] == [
        '"=m" (counter)',
        '"m" (limits[2])',
        '"r" (&spare)',
    ]
    assert sorted(extended.clobbers) == ["cc", "memory"]
    assert [label.name for label in jumping.labels] == ["failed"]
    assert "calls_setjmp" in files.body("recover").flags
    assert {"stdarg", "calls_alloca"} <= set(files.body("arithmetic").flags)
    assert files.body("inner.0").static_chain is not None

    files = opened("shapes.cc", major, "-O2", "-g")
    guarded = files.body("guarded")
    [region] = [region for region in guarded.regions.values() if region.kind == "try"]
    assert [[str(caught) for caught in handler.types] for handler in region.handlers] == [["_ZTI7Failure"], []]
    throwing = [s for s in guarded.statements() if s.landing_pad > 0]
    assert throwing and all(s.landing_pad in guarded.landing_pads for s in throwing)
    assert [region.kind for region in files.body("promised").regions.values()] == ["must_not_throw"]
    assert "allowed_exceptions" in [region.kind for region in files.body("limited").regions.values()]
    widget = files.body("gui::Widget::click").parameters[0].type.type
    assert (widget.qualified_name, widget.odr_name) == ("gui::Widget", "N3gui6WidgetE")


def test_ssa_names_lead_to_their_definitions():
    body = opened("features.c").body("classify")
    definitions = body.definitions()
    assert {name for name in body.ssa_names.values() if not name.is_default} == set(definitions)
    [switch] = [statement for statement in body.statements() if statement.kind == "switch"]
    assert switch.operands[0].is_default and switch.operands[0].variable == body.parameters[0]


RARE = """
struct pair { int a, b; };
int *inside = &(&(struct pair){1, 2})->b;
int sum, values[64];
void spread(void) {
#pragma omp parallel for simd reduction(+ : sum)
  for (int i = 0; i < 64; i++) sum += values[i];
}
void atomically(void) { __transaction_atomic { sum++; } }
"""


@pytest.mark.parametrize("major", (11, 16))
def test_openmp_transactions_and_compound_literals(major, tmp_path):
    (tmp_path / "r.c").write_text(RARE)
    run(gcc(major), "-O2", "-flto", "-fopenmp", "-fgnu-tm", "-c", "r.c", cwd=tmp_path)
    assert check_files([tmp_path / "r.o"])[1] == []
    files = read_files(tmp_path / "r.o")
    assert "transaction" in [statement.kind for statement in files.body("atomically").statements()]
    assert ".GOMP_SIMD_LANE" in str(files.body("spread._omp_fn.0"))


@pytest.mark.parametrize(
    ("declaration", "value"),
    [
        ("unsigned char x = 200", 200),
        ("unsigned x = -1", 2**32 - 1),
        ("unsigned __int128 x = -1", 2**128 - 1),
        ("unsigned _BitInt(200) x = -1", 2**200 - 1),
        ("_BitInt(300) x = -5", -5),
        ("double x = 5e-324", 5e-324),
        ("double x = -1.7976931348623157e308", -1.7976931348623157e308),
        ("float x = 0.1f", 0.10000000149011612),
        ("long double x = 1e-4000L", None),
        ('char x[] = "a\\0b"', b"a\0b\0"),
    ],
)
def test_constants(declaration, value, tmp_path):
    (tmp_path / "x.c").write_text(declaration + ";")
    run(gcc(16), "-flto", "-c", "x.c", cwd=tmp_path)
    assert read_files(tmp_path / "x.o")["x"].initializer().value == value


def test_embedded_files(tmp_path):
    data = bytes(range(256))
    (tmp_path / "data").write_bytes(data)
    (tmp_path / "x.c").write_text('const unsigned char x[] = {\n#embed "data"\n};')
    run(gcc(16), "-flto", "-c", "x.c", cwd=tmp_path)
    values = [element.value for element in read_files(tmp_path / "x.o")["x"].initializer().operands]
    assert b"".join(value if isinstance(value, bytes) else bytes([value]) for value in values) == data


PROFILED = """
#include <string.h>
static int one(int n) { return n + 1; }
static int two(int n) { return n + 2; }
int (*volatile chosen)(int) = one, (*other)(int) = two;
volatile unsigned divisor = 8;
char buffer[64];
int main(void) {
  unsigned sum = 0;
  for (unsigned i = 0; i < 1000; i++) {
    sum += chosen(i) % divisor + i / divisor;
    memset(buffer, i, divisor);
  }
  return sum == 0;
}
"""


@pytest.mark.parametrize("major", (12, 16))
def test_bodies_with_value_profiles(major, tmp_path):
    (tmp_path / "p.c").write_text(PROFILED)
    run(gcc(major), "-O2", "-fprofile-generate", "p.c", "-o", "p", cwd=tmp_path)
    run("./p", cwd=tmp_path)
    run(gcc(major), "-O2", "-flto", "-fprofile-use", "-Werror=missing-profile", "-c", "p.c", cwd=tmp_path)
    assert check_files([tmp_path / "p.o"])[1] == []
    assert max(block.count or 0 for block in read_files(tmp_path / "p.o").body("main").blocks) >= 1000


def test_a_linked_program_leads_from_decls_to_prevailing_nodes(tmp_path):
    (tmp_path / "a.c").write_text('extern int n; int f(void); int main(void) { asm("call g"); return f() + n; }')
    (tmp_path / "b.c").write_text("int n = 7; int f(void) { return n++; }")
    run(gcc(12), "-O2", "-fno-inline", "-flto", "-c", "a.c", "b.c", cwd=tmp_path)
    program = link(tmp_path / "a.o", tmp_path / "b.o", "-o", tmp_path / "out").program
    bodies, nodes = Bodies(program), {node.name: node for node in program.table.nodes}
    main = nodes["main"]
    assert [bodies.node_of(use.symbol, main) for use in symbol_uses(bodies.body(main))] == [nodes["f"], nodes["n"]]
    assert bodies.initializer(nodes["n"]).value == 7
    assert bodies.decl(nodes["n"]).location.file == "b.c"
    assert [statement.text for statement in bodies.asm_statements(main)] == ["call g"]
    assert b"call g" in bodies.strings(main) and b"call g" not in bodies.strings(nodes["f"])


def test_damaged_bodies_are_refused_or_decode():
    """Compression would catch nearly all damage to a file, so this damages what comes out of it."""
    generator, refused = random.Random(6), 0
    for source, name in (("features.c", "arithmetic"), ("features.c", "assembly"), ("shapes.cc", "guarded")):
        symbol = opened(source)[name]
        program, origin = symbol.module.bodies.program, symbol.node.origin
        section = program.sections.body(origin.unit, origin.order, origin.decl)
        for _ in range(300):
            damaged = bytearray(section)
            damaged[generator.randrange(len(damaged))] = generator.randrange(256)
            try:
                cfg, main, strings = split_function(origin.unit, bytes(damaged))
                reader = TreeReader(program.merger, InputStream(main), strings, origin.unit.body_state(origin.decl))
                body = build_function(FunctionReader(program.release).read(reader, InputStream(cfg)), symbol.decl)
                str(body), symbol_uses(body), body.dominators(), body.post_dominators()
            except (MalformedError, UnsupportedError, IndexError, RecursionError, LtolinkError):
                refused += 1
    assert refused > 300
