"""The programs of testdata/bodies as LTO objects, each built once."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

from toolchain import TESTDATA, gcc, run

from ldplugin.dump import read_files

SOURCES = ("features.c", "shapes.cc")


@cache
def folder():
    path = tempfile.mkdtemp(prefix="ltolink-bodies-")
    atexit.register(shutil.rmtree, path)
    return Path(path)


@cache
def sample(source, major=12, *flags):
    """The object's path. It is compiled in its source's folder, so that locations are short."""
    output = Path(tempfile.mkdtemp(dir=folder())) / Path(source).with_suffix(".o")
    compiler = [gcc(major, "g++"), "-std=c++14"] if source.endswith(".cc") else [gcc(major)]
    run(*compiler, "-w", "-flto", "-fPIC", *(flags or ["-O2"]), "-c", source, "-o", output, cwd=TESTDATA / "bodies")
    return output


def opened(source, major=12, *flags):
    return read_files(sample(source, major, *flags))
