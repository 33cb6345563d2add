"""A link command, in either form: a linker's own arguments, or a compiler driver's."""

from __future__ import annotations

import os
from typing import Final, final

from ldplugin.errors import InputError, UsageError
from ldplugin.inputs.driver_command import DriverCommand, ask_driver
from ldplugin.inputs.options import INPUT, parse_options
from ldplugin.inputs.words import expand_response_files
from resolution.symbols import OutputKind

__all__ = [
    "LINKERS",
    "DriverCommand",
    "LinkCommand",
    "expand_arguments",
    "from_driver_command",
    "from_ld_arguments",
    "is_linker_name",
    "linker_behind",
    "linker_named",
]

LINKERS: Final = ("bfd", "gold", "mold", "lld")
_OUTPUT_KINDS: Final = {"shared": OutputKind.DYN, "pie": OutputKind.PIE, "relocatable": OutputKind.REL}
_START_UP_FILES: Final = ("crt0.o", "crt1.o")  # also Scrt1.o, rcrt1.o and gcrt1.o
# What the real linker would reject, among the options that bear on resolution.
_REJECTED: Final = {
    "bfd": ("start-lib", "undefined-glob"),
    "gold": ("require-defined", "undefined-glob"),
    "mold": ("dynamic-list-data",),  # it takes the next word for a value
    "lld": ("require-defined",),
}


@final
class LinkCommand:
    """`arguments` are the linker's words, with response files expanded. `linker` says whose rules apply."""

    def __init__(
        self, arguments: list[str], linker: str | None, driver: DriverCommand | None, response_files: list[str]
    ) -> None:
        self.arguments = arguments
        self.driver = driver
        self.response_files = response_files
        self.options = parse_options(arguments)
        self.output = "a.out"
        self.output_kind = OutputKind.EXEC
        self.fatal_warnings = False
        self.traced_symbols: list[str] = []
        self.why_extract: str | None = None  # a path, or "-" for standard output
        named_linker = None
        starts_itself = False
        for name, value in self.options:
            if name == "output":
                self.output = value
            elif name in _OUTPUT_KINDS:
                self.output_kind = _OUTPUT_KINDS[name]
            elif name == "no-pie" and self.output_kind is OutputKind.PIE:
                self.output_kind = OutputKind.EXEC
            elif name in ("fatal-warnings", "no-fatal-warnings"):
                self.fatal_warnings = name == "fatal-warnings"
            elif name == "trace-symbol":
                self.traced_symbols.append(value)
            elif name == "why-extract":
                self.why_extract = value or "-"
            elif name == "fuse-ld":
                named_linker = value
            elif name in ("entry", "script") or (name == INPUT and value.endswith(_START_UP_FILES)):
                starts_itself = True
        self.linker = _checked(linker or named_linker or (_driver_linker(driver) if driver else "bfd"))
        self.lacks_start_up = driver is None and not starts_itself
        self.hosted = self.lacks_start_up and self.output_kind in (OutputKind.EXEC, OutputKind.PIE)

    def take_literally(self) -> None:
        """The words are all that a real linker would get, so nothing is assumed of start-up files."""
        self.lacks_start_up = self.hosted = False

    def has(self, option: str) -> bool:
        return any(name == option for name, _ in self.options)

    def rejected_option(self, linker: str) -> str | None:
        return next((f"--{name}" for name in _REJECTED.get(linker, ()) if self.has(name)), None)


def from_ld_arguments(arguments: list[str], linker: str | None = None) -> LinkCommand:
    read: list[str] = []
    return LinkCommand(expand_arguments(arguments, read), linker, None, read)


def from_driver_command(argv: list[str], linker: str | None = None) -> LinkCommand:
    if not argv:
        raise UsageError("give the link command after --")
    named = linker_named(argv[0])
    if named is not None:
        command = from_ld_arguments(argv[1:], linker or linker_behind(argv[0], []))
        command.take_literally()
        return command
    read: list[str] = []
    driver, arguments = ask_driver(argv, expand_arguments(argv, read))
    if "-fno-use-linker-plugin" in driver.options and any(word.startswith("-flto") for word in arguments):
        raise UsageError("-fno-use-linker-plugin is not supported: with it, the linker resolves nothing for LTO")
    return LinkCommand(expand_arguments(arguments, read), linker, driver, read)


def expand_arguments(arguments: list[str], read: list[str]) -> list[str]:
    words = expand_response_files(arguments, read)
    for previous, word in zip(["", *words], words, strict=False):
        if word.startswith("@") and previous.lstrip("-") not in ("rpath", "soname", "Xlinker"):
            raise InputError(word[1:], "cannot read the response file: No such file or directory")
    return words


def _checked(linker: str) -> str:
    if linker not in LINKERS:
        raise UsageError(f"unknown linker '{linker}'; choose one of {', '.join(LINKERS)}")
    return linker


def is_linker_name(program: str) -> bool:
    """`ld` or `ld.NAME`, with or without a target before it."""
    return os.path.basename(program).partition(".")[0].rpartition("-")[2] == "ld"


def linker_named(program: str) -> str | None:
    """Which linker a program's name stands for: `ld.gold`, `arm-none-eabi-ld`, `ld.lld-19`, `mold`."""
    name = os.path.basename(program).rstrip("0123456789.").removesuffix("-")
    last = name.replace("-", ".").rpartition(".")[2]
    return "bfd" if last == "ld" else last if last in LINKERS else None


def linker_behind(program: str, folders: list[str]) -> str:
    """A program called `ld` is often a link to another linker."""
    for folder in [""] if os.sep in program else [*folders, *os.get_exec_path()]:
        path = os.path.join(folder, program)
        if os.path.isfile(path):
            return linker_named(os.path.realpath(path)) or linker_named(program) or "bfd"
    return linker_named(program) or "bfd"


def _driver_linker(driver: DriverCommand) -> str:
    if os.path.basename(driver.linker) != "collect2":
        return linker_behind(driver.linker, [])
    return linker_behind("ld", driver.environment.get("COMPILER_PATH", "").split(os.pathsep))
