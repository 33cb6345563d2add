"""The program of testdata/llvm, compiled once for each release and set of flags."""

import atexit
import functools
import shutil
import tempfile
from pathlib import Path

from llvm_oracles import llvm
from toolchain import TESTDATA, run

SOURCES = ("main.cc", "shapes.cc", "features.c", "dispatch.c")
OBJECTS = ("main.o", "shapes.o", "features.o", "dispatch.o")
INPUTS = (*OBJECTS, "libextra.a")
OUTPUT = "1037\n"
_MEMBERS = {"wanted.c": "int from_archive(void) { return 4; }", "unwanted.c": "int nobody_asks(void) { return 5; }"}


@functools.cache
def _built(major, flags):
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    compile_texts(major, folder, _MEMBERS, *flags)
    run(llvm(major), "-fPIC", *flags, "-c", *(TESTDATA / "llvm" / name for name in SOURCES), cwd=folder)
    run(
        llvm(major, "llvm-ar"),
        "rcs",
        "libextra.a",
        *sorted(path.name for path in folder.glob("*wanted.[ob]*")),
        cwd=folder,
    )
    return folder


def sample(folder, major=19, flags="-O2 -flto=thin"):
    """Copies the objects to a folder."""
    shutil.copytree(_built(major, tuple(flags.split())), folder, dirs_exist_ok=True)


def compile_texts(major, folder, sources, *flags):
    for name, text in sources.items():
        (folder / name).write_text(text)
    run(llvm(major), "-fPIC", *flags, "-c", *sources, cwd=folder)
