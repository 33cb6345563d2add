"""Holds ltolink against the real toolchain on a program from build.sh: `python tests/corpus/check.py PROGRAM DIR`.

It compares resolutions, tree counts and partitions, then builds the program through ltolink and tries it out.
Partitions are expected to be GCC's only under the plain flags; `--run-only` is for objects built with others.
"""

import argparse
import json
import os
import random
import shlex
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from oracle import partitions_of, real_wpa
from toolchain import ltolink, run

from ldplugin import link

PARTITIONINGS = [
    [],
    ["--param=lto-min-partition=1000", "--param=lto-partitions=16"],
    ["--param=lto-min-partition=200", "--param=lto-partitions=400"],
    ["-flto-partition=1to1"],
    ["-flto-partition=one"],
    ["-flto-partition=max"],
]
LUA_SCRIPT = """
local squares = {}
for i = 1, 5 do squares[i] = i * i end
local twice = coroutine.wrap(function(x) coroutine.yield(x * 2) end)
print(table.concat(squares, ","), ("ab"):rep(2):upper(), twice(21), select(2, pcall(error, "caught")))
"""


def try_lua(program, scratch):
    assert run(*program, "-", input=LUA_SCRIPT).stdout == "1,4,9,16,25\tABAB\t42\tcaught\n"


def try_gmock(program, scratch):
    assert "[  PASSED  ] 252 tests." in run(*program).stdout


def try_objdump(program, scratch):
    assert run(*program, "-d", "/bin/ls").stdout == run("objdump", "-d", "/bin/ls").stdout


def try_gold(program, scratch):
    (scratch / "ld").symlink_to(program[0])
    (scratch / "hello.cc").write_text('#include <iostream>\nint main() { std::cout << "hello"; }')
    run("g++", f"-B{scratch}", "-fno-lto", "hello.cc", "-o", "hello", cwd=scratch)
    assert b"gold" in (scratch / "hello").read_bytes()
    assert run("./hello", cwd=scratch).stdout == "hello"


TRIALS = {"lua": try_lua, "gmock": try_gmock, "objdump": try_objdump, "gold": try_gold}


def compare(command, scratch):
    for flags in PARTITIONINGS:
        real = real_wpa([*command, *flags], None)
        ltolink("--emit=plan", "--", *command, *flags, "-o", scratch / "plan")
        report = json.loads((scratch / "plan.json").read_text())
        assert (scratch / "plan.res").read_bytes() == real.resolutions
        assert real.tree_counts.items() <= report["counts"].items()
        assert partitions_of(report) == real.partitions, flags
        print(f"{' '.join(flags) or 'default'}: resolutions, tree counts and {len(real.partitions)} partitions equal")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", choices=TRIALS)
    parser.add_argument("folder")
    parser.add_argument("--run-only", action="store_true")
    parser.add_argument("--plan-only", action="store_true")
    parser.add_argument("--random", type=int, metavar="N", help="build it from N random partitions")
    parser.add_argument("--emulator", default="", help="such as 'qemu-aarch64 -L /usr/aarch64-linux-gnu'")
    options = parser.parse_args()
    os.chdir(options.folder)
    command = [Path("link.driver").read_text().strip(), "@link.args"]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if not options.run_only:
            compare(command, scratch)
        if options.plan_only:
            return
        chance = random.Random(1)
        result = link(command=[*command, "-o", scratch / "program"])
        if options.random:
            result = result.what_if(lambda graph: {part: chance.randrange(options.random) for part in graph.clusters})
        result.build()
        TRIALS[options.program]([*shlex.split(options.emulator), scratch / "program"], scratch)
        print(f"{options.program} works, built from {len(result.partitions)} partitions")


if __name__ == "__main__":
    main()
