"""Asking a compiler driver, with `-###`, what it would give the linker."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Final, NamedTuple

from ldplugin.errors import ToolError, UsageError
from ldplugin.inputs.words import split_words

_COMPILERS: Final = ("cc1", "cc1plus", "cc1obj", "cc1objplus", "f951", "gnat1", "d21", "go1", "as")
_SOURCE_SUFFIXES: Final = ".c .i .cc .cp .cpp .cxx .c++ .ii .m .mm .s .sx .f .for .f77 .f90 .f95 .f03 .f08 .adb .d .go"
PARAM_OPTION: Final = "--param="  # in the options that the driver passes on, it has joined `--param NAME=VALUE`


class DriverCommand(NamedTuple):
    argv: list[str]  # as the user gave it
    options: list[str]  # the words of the link step's COLLECT_GCC_OPTIONS
    environment: dict[str, str]  # what the driver sets for the link step
    linker: str  # the program that it would run: collect2, or a linker


def ask_driver(argv: list[str], words: list[str]) -> tuple[DriverCommand, list[str]]:
    """Returns the command and the linker's arguments.

    `words` is `argv` with its response files expanded. Given one, GCC would pass its inputs on in a temporary
    response file of its own, which is gone by the time that it exits.
    """
    environment: dict[str, str] = {}
    steps: list[list[str]] = []
    for line in _run([*words, "-###"]).split("\n"):
        name, equals, value = line.partition("=")
        if line.startswith(" ") and line.strip() != "(in-process)":
            steps.append(split_words(line))
        elif equals and name.isidentifier() and name.isupper() and not steps:
            environment[name] = value
    steps = [step for step in steps if step]
    if any(os.path.basename(step[0]) in _COMPILERS or step[1:2] in (["-cc1"], ["-cc1as"]) for step in steps):
        suffixes = tuple(_SOURCE_SUFFIXES.split())
        sources = ", ".join(word for word in words[1:] if word.lower().endswith(suffixes)) or "its source files"
        raise UsageError(f"the command compiles {sources}; compile first (-flto -c), then give the link of the objects")
    if not steps:
        raise UsageError(f"{argv[0]} would run no linker for this command")
    options = split_words(environment.get("COLLECT_GCC_OPTIONS", ""), escapes_in_single_quotes=False)
    return DriverCommand(argv, options, environment, steps[0][0]), steps[0][1:]


def _run(words: list[str]) -> str:
    """Both output streams of a command. Importing `subprocess` would take longer than the driver does."""
    reader, writer = os.pipe()
    actions = [(os.POSIX_SPAWN_DUP2, writer, 1), (os.POSIX_SPAWN_DUP2, writer, 2)]
    with open(reader, "rb") as pipe:
        try:
            child = os.posix_spawnp(words[0], words, os.environ, file_actions=actions)
        except OSError as error:
            raise ToolError(f"cannot run {words[0]}: {error.strerror}") from None
        finally:
            os.close(writer)
        output = os.fsdecode(pipe.read())
    failed = False
    with suppress(ChildProcessError):  # where SIGCHLD is ignored, only the driver's words can tell
        failed = os.waitpid(child, 0)[1] != 0
    # clang reports a missing input and still exits with 0.
    complaints = [line for line in output.splitlines() if " error: " in line and not line.startswith(" ")]
    if failed or complaints:
        raise ToolError((complaints or [f"{words[0]} failed when asked for its link step with -###"])[0])
    return output
