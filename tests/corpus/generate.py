"""Builds a program of any size for tests/benchmark.py: `python tests/corpus/generate.py SHAPE UNITS DIR [FLAG...]`.

`wide` units have types, variables and statics of their own, and call a few earlier units. `deep` units hold 1,000 links
each of a single call chain, which cannot be inlined. In `woven` they can, but only by WPA: each call leaves its unit.
"""

import argparse
import os
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FUNCTIONS = 12
LINKS = 1000


def wide(unit, units):
    chance = random.Random(unit)
    lines = [
        "int puts(const char *); struct common { struct common *next; long key; double weight; };",
        f"struct own{unit} {{ struct common base; int field{unit}; }} state{unit}; static int uses;",
    ]
    for index in range(FUNCTIONS):
        callee = f"f{unit}_{index + 1}" if index + 1 < FUNCTIONS else f"f{unit - 1}_0" if unit else "leaf"
        other = f"f{chance.randrange(unit)}_{chance.randrange(FUNCTIONS)}" if unit else "leaf"
        lines += [
            f"int {callee}(int), {other}(int);",
            f"int f{unit}_{index}(int n) {{ if (n < 0) puts(__func__); state{unit}.field{unit} += uses++;",
            f"  return n > 0 ? {callee}(n - 1) + {other}(n / 4) : state{unit}.field{unit}; }}",
        ]
    return "\n".join(lines)


def deep(unit, units):
    names = [f"f{unit}_{index}" for index in range(LINKS)] + [f"f{unit - 1}_0" if unit else "leaf"]
    lines = [f"int {names[-1]}(int);"]
    for index in reversed(range(LINKS)):
        lines.append(
            f"__attribute__((noinline)) int {names[index]}(int n) {{ return n ? {names[index + 1]}(n - 1) : 0; }}"
        )
    return "\n".join(lines)


def woven(unit, units):
    lines = []
    for index in range(LINKS):
        callee = f"f{unit - 1}_{index}" if unit else f"f{units - 1}_{index + 1}" if index + 1 < LINKS else "leaf"
        lines.append(f"int {callee}(int); int f{unit}_{index}(int n) {{ return n ? {callee}(n - 1) + 1 : 0; }}")
    return "\n".join(lines)


SHAPES = {"wide": wide, "deep": deep, "woven": woven}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("units", type=int)
    parser.add_argument("folder", type=Path)
    options, flags = parser.parse_known_args()
    shape = SHAPES[options.shape]
    top = f"f{options.units - 1}_0"
    sources = {f"u{unit}.o": shape(unit, options.units) for unit in range(options.units)}
    sources["main.o"] = f"int {top}(int); int leaf(int n) {{ return n; }} int main(int c) {{ return {top}(c) < 0; }}"

    def build(name):
        command = ["gcc", "-flto", *flags, "-xc", "-c", "-", "-o", name]
        subprocess.run(command, input=sources[name], text=True, cwd=options.folder, check=True)

    options.folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(build, sources))
    (options.folder / "link.driver").write_text("gcc\n")
    (options.folder / "link.args").write_text("\n".join(["-flto", *flags, *sources]) + "\n")
