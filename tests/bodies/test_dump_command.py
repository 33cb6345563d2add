"""`ltolink dump`, and the examples of its two manuals."""

import doctest
import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from body_samples import SOURCES, sample
from toolchain import TESTDATA, gcc, ltolink, need, run

DOCS = TESTDATA.parent / "docs"
VIEWS = ("sections", "options", "symbols", "families", "decl-states", "types", "callgraph", "bodies")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for source in SOURCES:
        shutil.copy(sample(source), tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def dump(*words):
    return ltolink("dump", *words).stdout


def modules(*words):
    return json.loads(dump("--format=json", *words))["modules"]


def test_python_manual(folder):
    examples = (DOCS / "bodies.md").read_text().replace("```", "")
    test = doctest.DocTestParser().get_doctest(examples, {}, "bodies.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert failed == 0 and attempted > 20


def test_command_manual(folder):
    Path("twice.ll").write_text("define i32 @twice(i32 %0) {\n  %2 = shl i32 %0, 1\n  ret i32 %2\n}\n")
    examples = [part.partition("```")[0] for part in (DOCS / "dump.md").read_text().split("$ ltolink dump ")[1:]]
    assert len(examples) > 3
    for example in examples:
        words, _, expected = example.partition("\n")
        assert doctest.OutputChecker().check_output(expected, dump(*shlex.split(words)), doctest.ELLIPSIS), words


def test_every_view_as_text_and_json(folder):
    words = [*[f"--{view}" for view in VIEWS], "features.o", "shapes.o"]
    text = dump(*words)
    assert all(text.count(f"\n{view.replace('-', ' ')}:\n") == 2 for view in VIEWS)
    features, shapes = modules(*words)
    assert all(module[view.replace("-", "_")] for view in VIEWS for module in (features, shapes))
    assert "-O2" in features["options"]
    limits = next(symbol for symbol in features["symbols"] if symbol["name"] == "limits")
    assert (limits["size"], limits["declaration"], limits["location"]) == (32, "int limits[8]", "features.c:11:14")
    assert "struct gui::Box<int>" in [named["declaration"] for named in shapes["types"]]
    packet = next(named for named in features["types"] if named["declaration"] == "struct packet")
    assert packet["fields"][1] == {"declaration": "unsigned int urgent : 1", "bit_offset": 3, "bits": 1}


def test_symbols_equal_lto_dump(folder):
    listed = run(need("lto-dump-12"), "-list", "features.o").stdout.splitlines()
    expected = {(row[0], row[3]) for row in map(str.split, listed) if row and row[0] in ("function", "variable")}
    assert {(symbol["kind"], symbol["name"]) for symbol in modules("features.o")[0]["symbols"]} == expected


def test_archives_mixed_releases_and_relocatable_links(folder):
    shutil.copy(sample("features.c", 16), "new one.o")
    run(gcc(12), "-c", TESTDATA / "bodies" / "features.c", "-w", "-o", "plain.o")
    Path("notes.txt").write_text("no object\n")
    run(need("ar"), "rcS", "lib.a", "features.o", "notes.txt", "plain.o", "new one.o")
    assert [
        (module["name"], module["producer"], bool(module["bodies"])) for module in modules("--bodies", "lib.a")
    ] == [
        ("lib.a(features.o)", "GCC LTO 12.0, slim object", True),
        ("lib.a(plain.o)", "no LTO data", False),
        ("lib.a(new one.o)", "GCC LTO 16.0, slim object", True),
    ]
    run(need("ld"), "-r", "features.o", "shapes.o", "-o", "both.o")
    apart = [module["symbols"] for module in modules("features.o", "shapes.o")]
    assert [module["symbols"] for module in modules("both.o")] == apart


@pytest.mark.parametrize("major", (11, 12, 14, 15, 16))
@pytest.mark.parametrize("writer", ("ltolink", "gcc"))
def test_ltrans_files(writer, major, folder):
    words = ["-shared", sample("features.c", major), "-o", "out", "--param=lto-partitions=3"]
    words.append("--param=lto-min-partition=1")
    if writer == "gcc":
        run(gcc(major), "-O2", "-flto", "-save-temps", *words)
    else:
        ltolink("--", gcc(major), "-O2", "-flto", *words)
    found = modules("--bodies", "--symbols", "--callgraph", *sorted(folder.glob("out.ltrans?.o")))
    assert len(found) > 1 and all(module["producer"].endswith("LTRANS file") for module in found)
    bodies = {body["name"]: body for module in found for body in module["bodies"]}
    assert bodies["limits"]["initializer"] == "{1, 2, [5]=-3}"
    assert "give_up ()" in json.dumps(bodies["classify"])
    symbols = [symbol for module in found for symbol in module["symbols"]]
    defined = [symbol["name"] for symbol in symbols if symbol["state"] == "defined"]
    assert len(defined) == len(set(defined))
    assert set() < {symbol["name"] for symbol in symbols if symbol["state"] == "boundary"} <= set(defined)


@pytest.mark.parametrize(
    "words", ["--callgraph -C", "--cfg assembly", "--dominators guarded", "--post-dominators forever"]
)
def test_graphviz_takes_the_graphs(words, folder):
    graph = dump("--format=dot", *words.split(), "features.o", "shapes.o")
    drawn = run(need("dot"), "-Tplain", input=graph)
    assert not drawn.stderr
    assert drawn.stdout.count("\nedge ") == sum(" -> " in line.partition("[")[0] for line in graph.splitlines()) > 2


def test_a_closed_pipe_is_quiet(folder):
    command = [Path(sys.executable).with_name("ltolink"), "dump", "--bodies", *["shapes.o"] * 30]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "no input files"),
        ("--body features.o", "unrecognized arguments: --body"),
        ("missing.o", "missing.o: cannot read"),
        ("empty.o", "empty.o: the file is empty"),
        ("short.o", "short.o: truncated"),
        ("--cfg absent features.o", "no symbol is named 'absent'"),
        ("--symbol absent features.o", "no symbol is named 'absent'"),
        ("--cfg tick features.o", "'tick' is only declared in features.o"),
        ("--cfg limits features.o", "'limits' is a variable"),
        ("--cfg Widget::~Widget shapes.o", "names several symbols: "),
        ("--cfg classify --types features.o", "cannot be given with --types"),
        ("--format=dot features.o", "--format=dot draws one of"),
    ],
)
def test_mistakes_get_one_line(words, message, folder):
    Path("empty.o").touch()
    Path("short.o").write_bytes(Path("features.o").read_bytes()[:2000])
    result = ltolink("dump", *words.split(), check=False)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
