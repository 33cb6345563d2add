"""The small programs of testdata/programs.toml."""

import os
import shlex
import tomllib
from dataclasses import dataclass, field

from oracle import PLAIN
from toolchain import TESTDATA, gcc, need, run

_DRIVERS = {"c": "gcc", "cc": "g++", "f90": "gfortran"}


@dataclass
class Program:
    files: dict
    prints: str
    flags: str = ""  # for compiling and linking
    own_flags: dict = field(default_factory=dict)  # by source
    steps: list = field(default_factory=list)  # shell commands, run after compiling; with $CC, $AR and $FLAGS
    link: str = ""  # default: every object
    library: str = ""  # if set, the output is a shared library, and this source is a program that uses it
    since: int = 11

    def driver(self, major, suffix=None):
        suffixes = [suffix] if suffix else [name.rpartition(".")[2] for name in self.files]
        tool = next(_DRIVERS[language] for language in ("f90", "cc", "c") if language in suffixes)
        return need(tool) if tool == "gfortran" else gcc(major, tool)

    def build(self, folder, major, optimization=PLAIN):
        """Compiles the program in `folder`, and returns its link command, without an output."""
        flags = [*optimization, "-flto", *shlex.split(self.flags)]
        for name, text in self.files.items():
            (folder / name).write_text(text)
        objects = []
        for name in self.files:
            stem, _, suffix = name.rpartition(".")
            if suffix in _DRIVERS and name != self.library:
                own = shlex.split(self.own_flags.get(name, ""))
                run(self.driver(major, suffix), *flags, *own, "-c", name, cwd=folder)
                objects.append(f"{stem}.o")
        tools = {"CC": self.driver(major), "AR": gcc(major, "gcc-ar"), "FLAGS": " ".join(flags)}
        for step in self.steps:
            run("sh", "-ec", step, cwd=folder, env=os.environ | tools)
        return [self.driver(major), *flags, *(shlex.split(self.link) or objects)]

    def output_of(self, folder, major, built):
        if self.library:
            run(self.driver(major), self.library, f"./{built}", "-o", "user", cwd=folder)
        return run("./user" if self.library else f"./{built}", cwd=folder).stdout


PROGRAMS = {name: Program(**case) for name, case in tomllib.loads((TESTDATA / "programs.toml").read_text()).items()}
