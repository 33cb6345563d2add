"""Compiles the hot modules with mypyc. An editable install runs the same source uncompiled."""

import sys
from glob import glob

from setuptools import setup

# What runs once per tree, symbol, call or section; the rest would gain nothing.
HOT = [
    "ldplugin/checks/*.py",
    "ldplugin/gcc/**/*.py",
    "ldplugin/inputs/*.py",
    "ldplugin/llvm/*.py",
    "ldplugin/ordinary/graph.py",
    "ldplugin/report/graph_counts.py",
    *(
        f"resolution/{name}.py"
        for name in ("callgraph", "dominators", "fetching", "int_maps", "retained", "symbols", "wide")
    ),
    *(f"resolution/{name}/**/*.py" for name in ("checks", "ipa", "llvm", "partition", "resolver", "walkers")),
]
COLD = [f"ldplugin/gcc/{name}.py" for name in ("build", "ltrans_files", "ninja", "read_back", "real_wpa", "toolchain")]
COLD += [f"ldplugin/llvm/{name}.py" for name in ("build", "front_end", "lists", "text", "text_notes")]

# The build has only the libraries that compiled code calls often; the lint step checks the types of the rest.
MYPY_OPTIONS = ["--follow-imports=silent", "--ignore-missing-imports"]
C_OPTIONS = [
    "-fno-semantic-interposition",  # else no call between two of our functions would be inlined
    "-fno-plt",
    "--param=max-inline-insns-auto=100",  # the paths for exceptions make even a one-line method look large
    "-Wno-misleading-indentation",  # whose check gives up on a file this long, and says so
]


def compiled_modules():
    if not any(command.startswith(("bdist", "build")) for command in sys.argv):
        return []
    from mypyc.build import mypycify

    found = {path for pattern in HOT for path in glob(pattern, recursive=True) if not path.endswith("__init__.py")}
    # One library, though several would build in parallel: only when mypyc sees every class at once does it know that
    # attributes are always set, and drop the test at each use of one.
    paths = sorted(found - set(COLD))
    extensions = mypycify([*MYPY_OPTIONS, *paths], group_name="ldplugin.native", opt_level="3", debug_level="0")
    for extension in extensions if sys.platform == "linux" else []:
        extension.extra_compile_args = [*extension.extra_compile_args, *C_OPTIONS]
    return extensions


setup(ext_modules=compiled_modules())
