"""Asking real linkers how they resolve a link. Nothing is compiled at link time."""

import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

from toolchain import need, run

from ldplugin.errors import LtolinkError
from ldplugin.gcc.symtab import format_resolutions
from ldplugin.inputs.load import resolve_inputs

PROGRAMS = {"bfd": ["ld.bfd"], "gold": ["ld.gold"], "mold": ["mold"], "lld": ["ld.lld", "ld.lld-19"]}


class LinkerCrash(Exception):
    """The real linker has no answer to compare with."""


@cache
def linker_path(linker):
    """From the folder of extra tools, or else from PATH."""
    extra = Path(os.environ.get("LTOLINK_TOOLS", os.devnull), linker, "bin", PROGRAMS[linker][0])
    if extra.exists():
        return str(extra)
    return need(next((name for name in PROGRAMS[linker] if shutil.which(name)), PROGRAMS[linker][0]))


@cache
def plugin_path(compiler="gcc"):
    return re.search(r' -plugin "?([^" ]+)', run(need(compiler), "-###", "-flto", "-lm").stderr)[1]


def without_driver_options(arguments):
    """What collect2 passes on, less the plugin."""
    kept = [word for word in arguments if not word.startswith(("-plugin-opt=", "-flto", "-fuse-ld="))]
    if "-plugin" in kept:
        del kept[kept.index("-plugin") : kept.index("-plugin") + 2]
    return kept


def real_res(linker, arguments, compiler="gcc"):
    """The .res that GCC's plugin writes under a linker, or None if the link stops before that.

    The plugin's lto-wrapper is `false`, so the link ends as soon as the file is written.
    """
    res = Path("real.res")
    res.unlink(missing_ok=True)
    plugin = ["-plugin", plugin_path(compiler), f"-plugin-opt={need('false')}", f"-plugin-opt=-fresolution={res}"]
    # -save-temps keeps the plugin from deleting the file.
    environment = {**os.environ, "COLLECT_GCC": compiler, "COLLECT_GCC_OPTIONS": "'-save-temps'"}
    command = [linker_path(linker), *plugin, *without_driver_options(arguments), "-o", "real.out"]
    result = subprocess.run(command, capture_output=True, env=environment)
    if result.returncode < 0 or b"internal error" in result.stderr:
        raise LinkerCrash
    return res.read_text() if res.exists() and res.stat().st_size else None


def our_res(command, linker):
    try:
        link = resolve_inputs(command, linker)
    except LtolinkError:
        return None
    return format_resolutions(link.ir_files).decode() if link.reached_plugin else None


def real_errors(arguments):
    """The duplicate and undefined symbols of a link without LTO under GNU ld. None if it fails in another way."""
    result = run(linker_path("bfd"), *arguments, "--no-demangle", "-o", "real.out", check=False)
    patterns = {
        "duplicate-symbol": "multiple definition of `(.*?)'",
        "undefined-symbol": "undefined reference to `(.*?)'",
    }
    errors = [line for line in result.stderr.splitlines() if not re.search("warning|in function|more undefined", line)]
    found = {(code, name) for line in errors for code, text in patterns.items() for name in re.findall(text, line)}
    return found if all(re.search("|".join(patterns.values()), line) for line in errors) else None


def real_winners(linker, arguments):
    """For each symbol in the cross-reference table of a link without LTO, the file that defines it."""
    command = [linker_path(linker), *without_driver_options(arguments), "--cref", "--no-demangle", "-o", "real.out"]
    result = run(*command, "--noinhibit-exec", check=False)
    rows = re.findall(r"^(\S+) +(\S.*)$", result.stdout.partition("Cross Reference Table")[2], re.MULTILINE)
    return dict(rows[1:])
