"""`--why`, `--against` and `ltolink diff`."""

import contextlib
import json
import re

import pytest
from explained_program import PROGRAM
from toolchain import ltolink, need, run

from ldplugin.api import parse_command, run_link
from ldplugin.report.why import explain_symbol


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explained")
    command = PROGRAM.build(folder, 12)
    run(*command, "-o", "real", cwd=folder)
    return folder, command


@pytest.fixture(scope="module", params=["own", "gcc"])
def why(built, request):
    with contextlib.chdir(built[0]):
        link = run_link(parse_command(["--", *built[1]]), wpa=request.param)
        explain_symbol(link, "main")
        yield lambda name: re.sub(" +", " ", explain_symbol(link, name))


def test_a_kept_function(why):
    text = why("shop::price(int)")
    assert text == why("_ZN4shop5priceEi")
    assert text.startswith("shop::price(int) [_ZN4shop5priceEi]: function\n defined in shop.o at shop.cc:6\n")
    assert " kept main -> shop::price(int)\n main is a root: code outside LTO uses it\n" in text
    assert " local the linker saw no use outside LTO\n" in text
    assert re.search(r"retains \d+ instructions and 256 bytes of data in 3 symbols\n partition 1\n", text)
    assert " promoted to a hidden global, since partition 2 has main (main.o)\n" in text


def test_the_winner_and_the_loser(why):
    text = why("audit")
    assert "audit.o wins, since a strong definition beats a weak one" in text
    assert "shop.o: weak definition, loses" in text


def test_readers_and_writers(why):
    text = why("sales")
    assert re.search(r" read by (?=.*shop::price\(int\) \(shop.o\))(?=.*audit \(audit.o\))", text)
    assert " written by shop::price(int) (shop.o)\n" in text


def test_a_removed_function(why):
    text = why("shop::price(long)")
    assert " defined in shop.o at shop.cc:7\n" in text
    assert " removed nothing that is kept uses it\n" in text


@pytest.mark.parametrize(
    ("query", "count"), [("price", 2), ("shop::*", 2), ("_ZN4shop*Ei", 1), ("twin", 2), ("sal?s", 1)]
)
def test_ways_to_name_a_symbol(why, query, count):
    assert len(re.findall(r"(?m)^\S.*: (function|variable)$", why(query))) == count


def test_symbols_that_are_not_in_the_link(why):
    assert why("spare") == "spare: libspare.a(spare.o) defines it, but is not extracted: nothing refers to it\n"
    assert why("audti").startswith("audti: no file in the link names it; did you mean audit")


def test_an_inlined_function(tmp_path):
    command = PROGRAM.build(tmp_path, 12, ["-O2"])
    text = ltolink("--emit=plan", "--why=audit", "--", *command, cwd=tmp_path).stdout
    assert re.search(
        r"defined +in audit.o at audit.c:1\n(.*\n)+  removed .*\n  inlining +inlined at 1 call, into main\n", text
    )


def test_against_gives_the_bytes_back_to_their_objects(built):
    folder, command = built
    text = ltolink("--emit=plan", "--against=real", "--", *command, cwd=folder).stdout
    rows = [line.split() for line in run(need("nm"), "-S", "real", cwd=folder).stdout.splitlines()]
    size = {row[3]: int(row[1], 16) for row in rows if len(row) == 4}
    small_twin, large_twin = sorted(int(row[1], 16) for row in rows if "twin" in row[-1])
    table = {name: (int(code), int(data)) for code, data, name in re.findall(r"(?m)^ +(\d+) +(\d+)  (\S+)$", text)}
    assert table["main.o"] == (size["main"] + small_twin, 0)
    assert table["shop.o"] == (size["_ZN4shop5priceEi"] + large_twin, 4 + 256)
    assert table["audit.o"] == (size["audit"], 0)
    assert "it does not differ from the plan" in text


def test_against_lists_the_differences(built):
    folder, command = built
    run(*command, "-rdynamic", "-o", "exporting", cwd=folder)
    text = ltolink("--emit=plan", "--against=exporting", "--", *command, cwd=folder).stdout
    assert "planned to go, but there (1): shop::price(long)" in text
    assert re.search(r"planned as local, but exported \(3\): .*audit", text)
    text = ltolink("--emit=plan", "--against=real", "--", *command, "-rdynamic", cwd=folder).stdout
    assert "planned, but inlined, folded or collected (1): shop::price(long)" in text
    assert re.search(r"planned as exported, but not \(3\): .*audit", text)


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("missing", "No such file"),
        ("main.cc", "not a linked"),
        ("main.o", "an object"),
        ("bare", "stripped"),
        ("cut", "damaged"),
    ],
)
def test_against_refuses(built, file, cause):
    folder, command = built
    run(need("strip"), "real", "-o", "bare", cwd=folder)
    (folder / "cut").write_bytes((folder / "real").read_bytes()[:3000])
    result = ltolink("--emit=plan", f"--against={file}", "--", *command, cwd=folder, check=False)
    assert result.returncode == 2
    assert re.fullmatch(f"ltolink: error: {file}: .*{cause}.*\n", result.stderr)


def test_diff(built):
    folder, command = built
    ltolink("--emit=plan", "--", *command, "-o", "a", cwd=folder)
    ltolink("--emit=plan", "--partition=one", "--", *command, "-Wl,-u,spare", "-o", "b", cwd=folder)
    text = ltolink("diff", "a.json", "b.json", cwd=folder).stdout
    assert "  algorithm: 1to1 -> one\n" in text
    assert "symbols:\n  + spare\n" in text
    assert "  main: partition 2 -> 0\n" in text
    assert re.search(r"promoted:\n(  - .*\n)*  - shop::price\(int\)\n", text)
    assert ltolink("diff", "--exit-code", "a.json", "b.json", cwd=folder, check=False).returncode == 1
    assert ltolink("diff", "--exit-code", "a.json", "a.json", cwd=folder).stdout == "the links do not differ\n"

    report = json.loads((folder / "a.json").read_text())
    report["partitions"].insert(0, {"size": 1, "symbols": ["first"], "boundary": []})
    (folder / "c.json").write_text(json.dumps(report))
    text = ltolink("diff", "a.json", "c.json", cwd=folder).stdout
    assert ("new 0" in text, "0 -> 1" in text, "moved" in text) == (True, True, False)


@pytest.mark.parametrize(
    "words", [["main.o"], ["main.o", "main.o"], ["nothing.json", "nothing.json"], ["-x", "a", "b"]]
)
def test_diff_refuses(built, words):
    result = ltolink("diff", *words, cwd=built[0], check=False)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
