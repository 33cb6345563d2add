"""Building the small links of testdata/resolution."""

import os
import shlex
import shutil
import tomllib
from pathlib import Path

from linker_oracle import plugin_path
from toolchain import TESTDATA, need, run

from ldplugin.inputs.command import from_driver_command

CASES = tomllib.loads((TESTDATA / "resolution" / "cases.toml").read_text())
KEYS = {"objects", "files", "link", "cflags", "pre", "cxx"}
FLAGS = {"ir": ["-c", "-flto"], "fat": ["-c", "-flto", "-ffat-lto-objects"], "regular": ["-c"], "dso": ["-shared"]}


class Builder:
    """Builds each case once in a folder of its own. Many cases share a source, which is compiled only once."""

    def __init__(self, root, compiler="gcc"):
        self.root = root
        self.compiler = compiler
        self.compiled = {}

    def build(self, name, lto=True):
        """Returns the case's folder. Without `lto`, every object is an ordinary one."""
        case = CASES[name]
        assert set(case) <= KEYS
        folder = self.root / (name if lto else f"{name}-plain")
        if folder.exists():
            return folder
        folder.mkdir()
        for file, text in case["files"].items():
            (folder / file).write_text(text + "\n")
        for source, kind in case["objects"].items():
            if kind == "dso" and any(f"-o {Path(source).stem}.so" in step for step in case.get("pre", [])):
                continue
            flags = [*FLAGS[kind if lto or kind == "dso" else "regular"], *case.get("cflags", [])]
            output = folder / Path(source).with_suffix(".so" if kind == "dso" else ".o")
            key = (source, case["files"][source], *flags)
            if key not in self.compiled:
                self.compiled[key] = self.root / f"{len(self.compiled)}.bin"
                run(self.driver(case), "-O2", "-fPIC", *flags, source, "-o", self.compiled[key], cwd=folder)
            shutil.copy(self.compiled[key], output)
        plugin = plugin_path(self.compiler)
        tools = {
            "CC": self.compiler,
            "AR": f"ar --plugin {shlex.quote(plugin)}",
            "PLAIN_AR": "ar --target=elf64-little",
        }
        for step in case.get("pre", []):
            run("sh", "-c", step, cwd=folder, env={**os.environ, **tools})
        return folder

    def driver(self, case):
        return need("g++".join(self.compiler.rsplit("gcc", 1)) if case.get("cxx") else self.compiler)

    def command(self, name):
        case = CASES[name]
        return from_driver_command([self.driver(case), "-O2", "-flto", "-Wl,--no-as-needed", *case["link"]])
