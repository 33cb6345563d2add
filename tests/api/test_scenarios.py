"""Described links."""

import json
import re

import pytest
from toolchain import TESTDATA, need
from toolchain import ltolink as command

from ldplugin import LtolinkError, Resolution, link
from ldplugin.scenario import (
    Archive,
    Function,
    Library,
    Object,
    Scenario,
    Script,
    Undefined,
    Variable,
    format_scenario,
    load_scenario,
)

SAMPLE = TESTDATA / "formats/scenario-1.toml"
MAIN = Object("main.o", [Function("main", calls=["f"])])
F = Object("f.o", [Function("f")])


@pytest.mark.parametrize("options", [[], ["-shared"], ["-Wl,--export-dynamic"]])
def test_a_description_gives_what_the_compiled_files_give(options, ltolink):
    need("gcc")
    sources = {
        "a.c": "__attribute__((weak)) int w(void) { return 1; } int f(void), r(void); int n;"
        "int main(void) { return w() + f() + r() + n; }",
        "b.c": "extern int n; static int s(void) { return n++; } int w(void) { return s(); }"
        '__attribute__((visibility("hidden"))) int f(void) { return 2; } int back(void) { return 3; }'
        'int other(void) __attribute__((alias("back")));',
    }
    objects = [ltolink.compile(name, text) for name, text in sources.items()]
    objects.append(ltolink.compile("c.c", "int back(void); int r(void) { return back(); }", lto=False))
    real = ltolink.link(*objects, *options, partition="1to1")
    a = [Function("w", binding="weak"), Variable("n"), Function("main", calls=["w", "f", "r"], reads=["n"])]
    b = [
        Function("s", binding="local", reads=["n"], writes=["n"]),
        Function("w", calls=["s"]),
        Function("f", visibility="hidden"),
        Function("back"),
        Function("other", alias_of="back"),
    ]
    files = [Object("a.o", a), Object("b.o", b), Object("c.o", [Function("r", calls=["back"])], lto=False)]
    described = link(*files, *[option.removeprefix("-Wl,") for option in options], partition="1to1")
    for name in ("w", "n", "main", "s", "f", "back", "other", "r"):
        assert described.symbol(name).resolutions == real.symbol(name).resolutions, name
    assert described.snapshot() == real.snapshot()


def test_the_line_is_a_linkers():
    archive, library = Archive("libf.a", [F]), Library("libf.so", [Function("f")])

    def winner(*line, linker=None):
        return link(Scenario([MAIN, archive, library], line=line), linker=linker).symbol("f").file

    assert winner("libf.a", "main.o") is None
    assert winner("libf.a", "main.o", linker="lld") == "libf.a(f.o)"
    assert winner("--start-group", "libf.a", "main.o", "--end-group") == "libf.a(f.o)"
    assert winner("--whole-archive", "libf.a", "main.o") == "libf.a(f.o)"
    assert winner("main.o", "-lf") == "libf.so"
    assert winner("main.o", "-Bstatic", "-lf") == "libf.a(f.o)"


def test_scripts():
    result = link("-shared", MAIN, F, "--version-script", Script("v.map", "{ global: main; local: *; };"))
    assert result.symbol("f").resolution is Resolution.PREVAILING_DEF_IRONLY
    assert result.symbol("main").resolution is Resolution.PREVAILING_DEF_IRONLY_EXP
    assert link(MAIN, F, "-T", Script("keep.ld", "EXTERN(f)")).symbol("f").resolution is Resolution.PREVAILING_DEF


def test_link_errors_are_diagnostics():
    def codes(*files, **settings):
        return [found.code for found in link(Scenario(files, **settings)).diagnostics if found.severity == "error"]

    assert codes(MAIN, F, Object("g.o", [Function("f")])) == ["duplicate-symbol"]
    assert codes(MAIN, F, Object("g.o", [Function("f")]), linker="lld") == ["duplicate-symbol"]
    assert codes(MAIN, Object("g.o", [Variable("f")])) == ["kind-mismatch"]
    assert codes(MAIN, line=["-e", "main"]) == ["undefined-symbol"]
    assert codes(Object("a.o", [Function("main", calls=["f"]), Undefined("f", binding="weak")]), line=["-emain"]) == []


def test_a_scenario_of_format_1_stays_readable(tmp_path):
    result = link(SAMPLE)
    assert result.snapshot() == (TESTDATA / "formats/scenario-1.plan").read_text()
    (tmp_path / "again.toml").write_text(format_scenario(load_scenario(SAMPLE)))
    assert link(tmp_path / "again.toml").snapshot() == result.snapshot()


def test_the_command_takes_a_scenario(tmp_path):
    (tmp_path / "a case.toml").write_bytes(b"\xef\xbb\xbf" + SAMPLE.read_bytes().replace(b"\n", b"\r\n"))
    printed = command("a case.toml", "-o", "out", "--partition=one", "--linker=bfd", "--what-if", cwd=tmp_path).stdout
    report = json.loads((tmp_path / "out.json").read_text())
    assert (report["linker"], len(report["partitions"])) == ("bfd", 1)
    assert re.search(r"(?m)^1to1 +2 ", printed) and "mincut,lto-partitions=2" in printed
    with pytest.raises(LtolinkError, match="no code to write"):
        link(SAMPLE).write()


OBJECT = 'format = 1\n[[files]]\nobject = "a.o"\nsymbols = [%s]'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = ", "not valid TOML"),
        ("files = []", "those start with `format = 1`"),
        ("format = 2", "format 2 is not supported"),
        ("format = 1", "files: field required"),
        ("format = 1\nfiles = [3]", "files[0]: expected an entry with one of the keys object, archive"),
        ("format = 1\nfiles = []\nline = ['b.o']", "the line names b.o, which is not described"),
        ("format = 1\nfiles = []\nparams = { size = 1 }", "unknown parameter 'size'"),
        (
            OBJECT % '{ function = "f", cals = [] }',
            "object 'a.o', function 'f', cals: unknown key; did you mean calls?",
        ),
        (OBJECT % '{ function = "f", calls = "g" }', "function 'f', calls: expected a list"),
        (OBJECT % '{ function = "f", calls = [1] }', "function 'f', calls[0]: input should be a valid string, not 1"),
        (
            OBJECT % '{ function = "f", calls = [{ to = "g", times = 2 }] }',
            "calls[0], times: unknown key; use to, freq",
        ),
        (OBJECT % '{ variable = "v", binding = "static" }', "variable 'v', binding: input should be 'global', "),
        (OBJECT % '{ variable = "v", size = "4" }', "variable 'v', size: input should be a valid integer, not '4'"),
        (OBJECT % '{ name = "f" }', "object 'a.o', symbols[0]: expected an entry with one of the keys function"),
        (OBJECT % '{ function = "f" }, { variable = "f" }', "object 'a.o': 'f' has two entries"),
        (OBJECT % '{ function = "f", calls = ["v"] }, { variable = "v" }', "it calls 'v', which is a variable"),
        (OBJECT % '{ function = "f", alias_of = "g" }', "function 'f': an alias uses nothing but its target"),
        (OBJECT % '{ function = "f", calls = ["a.o:g"] }', "it uses 'a.o:g', which that file does not define"),
        (
            "format = 1\nfiles = [{ archive = 'l.a', members = [{ object = 'm.o', lto = 1 }] }]",
            "archive 'l.a', object 'm.o', lto: input should be a valid boolean",
        ),
    ],
)
def test_errors_point_at_the_entry(text, message, tmp_path):
    (tmp_path / "case.toml").write_text(text)
    with pytest.raises(LtolinkError, match=f"case.toml: .*{re.escape(message)}"):
        link(tmp_path / "case.toml")
