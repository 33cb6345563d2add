"""The compilers that are installed, and the tools that go with each."""

import os
import platform
import re
import subprocess
from functools import cache
from typing import Final

from ldplugin.gcc.release import MAJORS

# By the C compiler's name.
_SIBLINGS: Final = {
    "gcc": {"c++": "g++", "fortran": "gfortran", "ar": "gcc-ar"},
    "clang": {"c++": "clang++", "fortran": "flang", "ar": "llvm-ar"},
    "cc": {"c++": "c++", "fortran": "gfortran", "ar": "ar"},
}


def sibling(compiler: str, role: str) -> str:
    """`x86_64-linux-gnu-gcc-ar-12` for `x86_64-linux-gnu-gcc-12` and `ar`."""
    folder, name = os.path.split(compiler)
    return os.path.join(folder, re.sub(r"(gcc|clang|cc)(?=(-[\d.]+)?$)", lambda m: _SIBLINGS[m[1]][role], name))


@cache
def installed_compilers() -> list[str]:
    """One GCC of each supported release on PATH that compiles for this machine, oldest first."""
    pattern = re.compile(rf"({re.escape(platform.machine())}-\w+-[\w-]*)?gcc(-\d+)?")
    found: dict[int, str] = {}
    for folder in filter(os.path.isdir, os.get_exec_path()):
        for name in sorted(filter(pattern.fullmatch, os.listdir(folder)), key=lambda name: (name == "gcc", name)):
            path = os.path.join(folder, name)
            if os.access(path, os.X_OK) and "mingw" not in name:
                found.setdefault(_major(path), path)
    return [found[major] for major in MAJORS if major in found]


def _major(compiler: str) -> int:
    version = subprocess.run([compiler, "-dumpversion"], capture_output=True, check=False).stdout
    digits = re.match(rb"\d+", version)
    return int(digits[0]) if digits else 0
