"""Compiles the hot modules with mypyc. An editable install runs the same source uncompiled."""

import os
import sys
from glob import glob

from setuptools import setup

# What runs once per tree, symbol, call or section; the rest would gain nothing. Each group is one library: the C
# compiler inlines within it, the groups build in parallel, and a run loads only those that it needs.
GROUPS = {
    "ldplugin.inputs.native": [
        "ldplugin/gcc/symtab.py",
        "ldplugin/inputs/*.py",
        "resolution/resolver/*.py",
        "resolution/symbols.py",
    ],
    "ldplugin.gcc.native": ["ldplugin/checks/*.py", "ldplugin/gcc/*.py", "ldplugin/gcc/icf/*.py"],
    "ldplugin.gcc.bodies.native": [
        "ldplugin/gcc/bodies/*.py",
        "resolution/dominators.py",
        "resolution/retained.py",
        "resolution/walkers/*.py",
    ],
    "ldplugin.llvm.native": ["ldplugin/llvm/*.py", "resolution/llvm/*.py"],
    "ldplugin.ordinary.native": ["ldplugin/ordinary/graph.py"],
    "resolution.native": [
        "ldplugin/report/graph_counts.py",
        "resolution/callgraph.py",
        "resolution/checks/*.py",
        "resolution/ipa/*.py",
        "resolution/ipa/*/*.py",
        "resolution/partition/*.py",
    ],
}
COLD = [f"ldplugin/gcc/{name}.py" for name in ("build", "ltrans_files", "ninja", "read_back", "real_wpa", "toolchain")]
COLD += [f"ldplugin/llvm/{name}.py" for name in ("build", "front_end", "lists", "text", "text_notes")]

# The build has only the libraries that compiled code calls often; the lint step checks the types of the rest.
MYPY_OPTIONS = ["--follow-imports=silent", "--ignore-missing-imports"]
# Else every call between two functions of one library could be interposed, and none would be inlined.
C_OPTIONS = ["-fno-semantic-interposition", "-fno-plt"] if sys.platform == "linux" else []


def compiled_modules():
    if not any(command.startswith(("bdist", "build")) for command in sys.argv):
        return []
    from mypyc.build import mypycify

    taken = set(COLD)
    groups = []
    for name, patterns in GROUPS.items():
        paths = {path for pattern in patterns for path in glob(pattern) if not path.endswith("__init__.py")} - taken
        taken |= paths
        groups.append((sorted(paths), name))
    extensions = mypycify([*MYPY_OPTIONS, *sorted(taken - set(COLD))], separate=groups, opt_level="2", debug_level="0")
    for extension in extensions:
        extension.extra_compile_args = [*extension.extra_compile_args, *C_OPTIONS]
    return extensions


setup(ext_modules=compiled_modules(), options={"build_ext": {"parallel": os.cpu_count()}})
