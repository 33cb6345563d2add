"""What the fuzzer and the mutation test feed damaged input to: one target for each parser that we wrote.

A target has seeds, and turns one input into a run of the command. Those for GCC's sections put their input back into a
real object, compressed, so that the damage reaches the decoder behind the decompressor.
"""

import contextlib
import gc
import io
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import zstandard

from ldplugin.cli.main import main
from ldplugin.gcc.container import Container
from ldplugin.inputs.elf import ElfFile

SEEDS = Path(__file__).parent.parent.parent / "testdata" / "seeds"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
LINK = ["--jobs=1", "--param=lto-min-partition=20", "-o", "out"]


class Target(NamedTuple):
    seeds: list[bytes]
    files: Callable[[bytes], dict[str, bytes]]  # from an input: what to put in the working folder
    commands: list[list[str]]


def seed(name):
    return (SEEDS / name).read_bytes()


def whole_file(name, *commands, seeds=(), beside=()):
    return Target(
        [seed(one) for one in seeds or [name]],
        lambda data: {name: data} | {one: seed(one) for one in beside},
        list(commands),
    )


def sections_of(name, partner, wanted, *commands):
    """The first byte of an input chooses the section that the rest replaces."""
    elf = ElfFile(name, seed(name))
    sections = [(elf.section_name(index), elf.section_data(index)) for index in range(elf.section_count)]
    sections = [(title, data) for title, data in sections if title.startswith(".gnu.lto_")]
    chosen = [index for index, (title, data) in enumerate(sections) if wanted(title) and data.startswith(ZSTD_MAGIC)]

    def files(data):
        replaced = chosen[data[0] % len(chosen)] if data else None
        container = Container(elf)
        for index, (title, contents) in enumerate(sections):
            container.add(title, [zstandard.compress(data[1:], 1) if index == replaced else contents])
        return {name: b"".join(container.finish()), partner: seed(partner)}

    seeds = [bytes([place]) + zstandard.decompress(sections[index][1]) for place, index in enumerate(chosen)]
    return Target(seeds, files, list(commands))


def summaries(*kinds):
    def wanted(title):
        return title.startswith(tuple(f".gnu.lto_.{kind}." for kind in kinds))

    return sections_of("library.o", "user.o", wanted, ["user.o", "library.o", *LINK], ["dump", "--types", "library.o"])


TARGETS = {
    "elf": lambda: whole_file(
        "input.o", ["user.o", "input.o", *LINK], seeds=["library.o", "ordinary.o", "shared.so"], beside=["user.o"]
    ),
    "ordinary": lambda: whole_file("ordinary.o", ["-shared", "ordinary.o", *LINK]),
    "archive": lambda: whole_file("library.a", ["user.o", "library.a", *LINK], beside=["user.o"]),
    "script": lambda: whole_file("board.ld", ["-T", "board.ld", "user.o", *LINK], beside=["user.o", "library.o"]),
    "version-script": lambda: whole_file(
        "exports.map", ["-shared", "--version-script=exports.map", "library.o", *LINK], beside=["library.o"]
    ),
    "trees": lambda: summaries("decls"),
    "nodes": lambda: summaries("symbol_nodes", "refs", "asm"),
    "summaries": lambda: summaries("inline", "jmpfuncs", "ipa_modref"),
    "bodies": lambda: sections_of(
        "library.o", "user.o", lambda title: not title.startswith(".gnu.lto_."), ["dump", "--bodies", "library.o"]
    ),
    "folding": lambda: sections_of(
        "twins.o",
        "user.o",
        lambda title: title.startswith(".gnu.lto_.icf.") or not title.startswith(".gnu.lto_."),
        ["user.o", "twins.o", *LINK],
    ),
    "bitcode": lambda: whole_file("module.bc", ["-shared", "module.bc", *LINK], ["dump", "--bodies", "module.bc"]),
    "ir-text": lambda: whole_file("module.ll", ["-shared", "module.ll", *LINK], ["dump", "--bodies", "module.ll"]),
}


def feed(target, data):
    """Every command must end in a result or in our own one-line error. Returns their exit statuses."""
    statuses = []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        files = target.files(data)
        for name, contents in files.items():
            Path(name).write_bytes(contents)
        for command in target.commands:
            errors = io.StringIO()
            with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(errors):
                statuses.append(main(command))
            if gc.get_freeze_count():  # `dump` freezes what it has read, since its process is about to end
                gc.unfreeze()
                gc.collect()
            assert statuses[-1] in (0, 1) or (statuses[-1] == 2 and errors.getvalue().count("\n") == 1), (
                errors.getvalue()
            )
            assert not [name for name in os.listdir() if name.startswith(".")]
    return statuses


def mutate(data, chance):
    """Mostly small changes in place, which get deepest; sometimes a cut, a gap or a huge number."""
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 1, 2, 4])):
        at = chance.randrange(len(data) or 1)
        match chance.randrange(10):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + chance.randrange(1, 9)]
            case 2:
                data[at:at] = chance.choice(
                    [b"\xff" * 9 + b"\x01", b"\xff\xff\xff\x7f", b"\x80" * 12, data[at : at + 16]]
                )
            case 3 | 4:
                data[at : at + 1] = bytes([chance.choice([0, 1, 0x7F, 0x80, 0xFF])])
            case 5 | 6:
                data[at : at + 1] = chance.randbytes(1)
            case _:
                data[at : at + 1] = bytes([(data[at] if at < len(data) else 0) ^ 1 << chance.randrange(8)])
    return bytes(data)
