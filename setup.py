"""Compiles the hot modules with mypyc. An editable install runs the same source uncompiled."""

import sys
from glob import glob

from setuptools import setup

# What runs once per tree, symbol, call or section. The rest gains nothing, and would only slow the build.
HOT = [
    "ldplugin/gcc/*.py",
    "ldplugin/inputs/*.py",
    "ldplugin/report/counts.py",
    "resolution/**/*.py",
]
COLD = ["ldplugin/gcc/build.py", "ldplugin/gcc/ltrans_files.py", "ldplugin/gcc/toolchain.py"]


def compiled_modules():
    if not any(command.startswith(("bdist", "build")) for command in sys.argv):
        return []
    from mypyc.build import mypycify

    paths = {path for pattern in HOT for path in glob(pattern, recursive=True) if not path.endswith("__init__.py")}
    return mypycify(sorted(paths - set(COLD)), opt_level="2", debug_level="0", group_name="ldplugin.native")


setup(ext_modules=compiled_modules())
