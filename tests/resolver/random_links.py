"""Random links, held against a real linker.

    python tests/resolver/random_links.py [--linker bfd] [--links 2000] [--seed 1]

Objects are assembled, not compiled: the plugin reads nothing of an IR object but its symbol table.
"""

import argparse
import contextlib
import difflib
import random
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent))

from linker_oracle import LinkerCrash, our_res, plugin_path, real_res
from toolchain import need, run

from ldplugin.inputs.command import from_ld_arguments
from resolution.symbols import SymbolKind, Visibility

NAMES = ["a", "b", "c", "d", "e", "f", "g", "_Z1hv", "__wrap_a", "__real_a", "_start"]
KINDS = {"def": 5, "weak": 3, "undef": 7, "weakundef": 2, "common": 2, "comdat": 2}
PLUGIN_KINDS = {
    "def": SymbolKind.DEF,
    "weak": SymbolKind.WEAKDEF,
    "comdat": SymbolKind.WEAKDEF,
    "undef": SymbolKind.UNDEF,
    "weakundef": SymbolKind.WEAKUNDEF,
    "common": SymbolKind.COMMON,
}
LINKS_PER_POOL = 250


def random_symbols(rng):
    """(name, kind, visibility, size) for each symbol of one file."""
    for name in rng.sample(NAMES, rng.randint(1, 4)):
        kind = rng.choices(list(KINDS), list(KINDS.values()))[0]
        visibility = rng.choices(list(Visibility), [20, 1, 1, 2])[0]
        yield name, kind, visibility, rng.choice([4, 4, 8, 32])


def ir_source(rng):
    lines = []
    for _ in range(rng.choice([1, 1, 1, 1, 2, 3])):  # several units, as `ld -r` leaves them
        lines.append(f'.section .gnu.lto_.symtab.{rng.getrandbits(64):x},"e"')
        for slot, (name, kind, visibility, size) in enumerate(random_symbols(rng), 200):
            lines += [f'.asciz "{name}", "{name if kind == "comdat" else ""}"']
            lines += [f".byte {PLUGIN_KINDS[kind]}, {visibility}; .quad {size * (kind == 'common')}; .long {slot}"]
    return lines


def elf_source(rng, shared):
    lines, uses = [], []
    for name, kind, visibility, size in random_symbols(rng):
        if kind == "common":
            lines.append(f".comm {name}, {size}, 4")
        else:
            lines.append(f".{'globl' if kind in ('def', 'undef') else 'weak'} {name}")
        if visibility is not Visibility.DEFAULT and not shared:
            lines.append(f".{visibility.name.lower()} {name}")
        if kind in ("def", "weak", "comdat"):
            section, type = rng.choice([(".text", "function"), (".data", "object"), (".bss", "object")])
            flags = ("ax" if type == "function" else "aw") + "G" * (kind == "comdat")
            group = f",{name},comdat" * (kind == "comdat")
            lines.append(f'.section {section}.{name},"{flags}",@{"nobits" if section == ".bss" else "progbits"}{group}')
            lines.append(f".type {name}, @{type}; .size {name}, {size}; {name}: .zero {size}")
            if section == ".data" and uses:
                lines.append(f".quad {uses.pop()}")
        if kind in ("undef", "weakundef") or rng.random() < 0.3:
            uses.append(name)
    return [*lines, ".data", *(f".quad {name}" for name in uses), '.section .note.GNU-stack,""']


class Pool:
    """Objects, archives and libraries in the current folder, for many links to draw from."""

    def __init__(self, rng, with_ir=True):
        self.rng = rng
        self.regular = [self._assemble(f"r{n}", elf_source(rng, False)) for n in range(30)]
        self.ir = [self._assemble(f"i{n}", ir_source(rng)) for n in range(50)] if with_ir else self.regular
        self.libraries = [self._library(f"d{n}") for n in range(20)]
        self.archives = [self._archive(f"lib{n}.a") for n in range(30)]

    def _assemble(self, stem, lines):
        Path(f"{stem}.s").write_text("\n".join(lines) + "\n")
        run(need("as"), f"{stem}.s", "-o", f"{stem}.o")
        return f"{stem}.o"

    def _library(self, stem):
        Path("versions.map").write_text("V1 { global: *; };")
        versions = ["--version-script=versions.map"] * (self.rng.random() < 0.3)
        run(need("ld.bfd"), "-shared", *versions, self._assemble(stem, elf_source(self.rng, True)), "-o", f"{stem}.so")
        return f"{stem}.so"

    def _archive(self, name):
        members = [self.rng.choice(self.rng.choice([self.ir, self.regular])) for _ in range(self.rng.randint(1, 4))]
        Path(name).unlink(missing_ok=True)
        run(need("ar"), "--plugin", plugin_path(), self.rng.choice(["rcs", "rcs", "rcsT"]), name, *members)
        return name

    def link(self):
        rng = self.rng
        output = rng.choice(["", "", "-pie", "-pie", "-shared", "-shared", "-r", "-static"])
        pools = [self.ir, self.ir, self.regular, self.archives, self.archives]
        pools += [self.libraries] * (0 if output in ("-r", "-static") else 2)
        files = [rng.choice(self.ir), *(rng.choice(rng.choice(pools)) for _ in range(rng.randint(1, 7)))]
        rng.shuffle(files)
        parts = [self._decorated(file) for file in files]
        if rng.random() < 0.3:
            first, last = sorted(rng.sample(range(len(parts) + 1), 2))
            parts[first:last] = [
                ["--start-group", *(word for part in parts[first:last] for word in part), "--end-group"]
            ]
        for option in rng.sample(self._options(), rng.choice([0, 1, 1, 2, 3])):
            parts.insert(rng.randint(0, len(parts)), option)
        return ["-L.", *output.split(), *(word for part in parts for word in part)]

    def _decorated(self, file):
        chance = self.rng.random()
        if file.endswith(".so") and chance < 0.5:
            return ["--push-state", "--as-needed", file, "--pop-state"]
        if file.endswith(".a") and chance < 0.15:
            return ["--whole-archive", file, "--no-whole-archive"]
        return [f"-l{file[3:-2]}" if file.endswith(".a") and chance < 0.4 else file]

    def _options(self):
        one, other = self.rng.sample(NAMES[:7], 2)
        versions = [
            f"{{ global: {one}; local: *; }};",
            f"V1 {{ global: [a-c]*; local: {one}; {other}; }};",
            '{ global: extern "C++" { "h()"; }; local: *; };',
        ]
        statements = [
            f"{one} = {other};",
            f"PROVIDE({one} = {other});",
            f"PROVIDE_HIDDEN({one} = 1);",
            f"{one} = DEFINED({other}) ? {other} : 0;",
            f"{one} = {other} + 4;",
            f"EXTERN({one})",
        ]
        Path("v.map").write_text(self.rng.choice(versions))
        Path("d.list").write_text(f"{{ {one}; {other}; }};")
        Path("s.ld").write_text(self.rng.choice(statements))
        options = f"""-u {one}|-e {other}|--require-defined={one}|--wrap=a|-E|-z muldefs|--exclude-libs=ALL|s.ld|
            --defsym={one}={other}|--defsym={one}=16|--version-script=v.map|--dynamic-list=d.list|--gc-sections|
            --export-dynamic-symbol={one}|--dynamic-list-data|-Bsymbolic|--no-undefined"""
        return [option.split() for option in options.split("|")]


def differences(linker, seed, count):
    """Runs `count` links in the current folder. Yields a description of each whose .res differs."""
    for number in range(count):
        if number % LINKS_PER_POOL == 0:
            pool = Pool(random.Random(f"{seed}/{number}"))
        while True:
            with contextlib.suppress(LinkerCrash):
                # mold takes the word after this option for its value.
                arguments = [word for word in pool.link() if (linker, word) != ("mold", "--dynamic-list-data")]
                real = real_res(linker, arguments)
                break
        command = from_ld_arguments(arguments)
        command.hosted = False
        ours = our_res(command, linker)
        if real != ours:
            lines = difflib.unified_diff((real or "").splitlines(), (ours or "").splitlines(), linker, "ours", n=0)
            yield "\n".join([f"link {number}: {' '.join(arguments)}", *(line.rstrip() for line in lines)])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--linker", default="bfd", choices=["bfd", "gold", "mold"])
    parser.add_argument("--links", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        found = list(differences(arguments.linker, arguments.seed, arguments.links))
    print(*found, f"{len(found)} of {arguments.links} links differ", sep="\n\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
