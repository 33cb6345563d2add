"""Finding the real linker, and never ourselves."""

import os
import shutil
import sys
from typing import Final

from ldplugin.errors import ToolError
from ldplugin.inputs.command import LinkCommand, linker_behind

# The linkers that a stand-in has already run. If it is then called again, one of them was a script around it.
_TRIED: Final = "LTOLINK_TRIED_LINKERS"


def _is_ours(path: str) -> bool:
    real = os.path.realpath(path)
    tried = os.environ.get(_TRIED, "").split(os.pathsep)
    return real in (os.path.realpath(sys.argv[0]), *tried) or os.path.basename(real) == "ltolink"


def find_linker(names: list[str], compiler_path: str = "") -> str:
    """The first of the names that is a program in the compiler's own folders, or else on PATH."""
    folders = [*filter(None, compiler_path.split(os.pathsep)), *os.get_exec_path()]
    for name in names:
        for folder in folders:
            path = shutil.which(name, path=folder)
            if path is not None and not _is_ours(path):
                return path
    wanted = " or ".join(dict.fromkeys(names))
    raise ToolError(f"found no real linker called {wanted}, other than ltolink itself; name one with --real-linker")


def linker_for(command: LinkCommand) -> str:
    """One whose rules are those that the command was resolved by, if there is one."""
    driver = command.driver
    if driver is not None and os.path.basename(driver.linker) != "collect2":
        own_rules = linker_behind(driver.linker, []) == command.linker
        if own_rules and not _is_ours(driver.linker):
            return driver.linker
    compiler_path = driver.environment.get("COMPILER_PATH", "") if driver else ""
    names = ["ld", "ld.bfd"] if command.linker == "bfd" else [f"ld.{command.linker}", command.linker, "ld"]
    # A cross compiler's linkers may carry its target in their names.
    target, dash, _ = os.path.basename(driver.argv[0] if driver else "").rstrip("0123456789.-").rpartition("-")
    return find_linker([prefix + name for name in names for prefix in (target + dash, "")], compiler_path)


def linker_environment(linker: str) -> dict[str, str]:
    tried = [*filter(None, os.environ.get(_TRIED, "").split(os.pathsep)), os.path.realpath(linker)]
    return {**os.environ, _TRIED: os.pathsep.join(tried)}
