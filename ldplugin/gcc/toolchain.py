"""Which commands compile LTRANS files and link the result.

GCC's `lto-wrapper` merges the objects' options into those of LTRANS, and copies out their early debug information.
Rather than imitate it, we run it with a stand-in compiler that only records its arguments. In the final link it is
itself replaced, by a stand-in that answers with our objects. The plugin and the linker are the real ones.
"""

import os
import shutil
import subprocess
from collections.abc import Iterable
from typing import Final, NamedTuple

from ldplugin.errors import ToolError, UsageError
from ldplugin.gcc.program import Program, load_units
from ldplugin.inputs.command import DriverCommand, LinkCommand, from_driver_command
from ldplugin.inputs.load import resolve_inputs
from ldplugin.inputs.words import join_words, split_words
from resolution.symbols import OutputKind

_KIND_FLAGS: Final = {
    OutputKind.EXEC: "-no-pie",
    OutputKind.PIE: "-pie",
    OutputKind.DYN: "-shared",
    OutputKind.REL: "-r",
}
# These would make lto-wrapper keep files beside the inputs, or skip LTRANS.
_UNWANTED_OPTIONS: Final = ("-save-temps", "-flto-partition=", "-flinker-output=rel")
# Each stand-in works on a file named after itself.
_RECORD_ARGUMENTS: Final = '#!/bin/sh\nexec cat "${1#@}" >"$0.arguments"\n'
_ANSWER_WITH_OBJECTS: Final = '#!/bin/sh\nexec cat "$0.objects"\n'


class LtransTools(NamedTuple):
    compile: list[str]  # to be followed by -dumpbase, -fltrans, the output and the input
    debug_objects: list[str]  # the inputs' early debug information, which LTRANS output refers to


def driver_of(command: LinkCommand) -> DriverCommand:
    if command.driver is None:
        raise UsageError("running GCC needs its driver: give the link as -- gcc OBJECTS...")
    return command.driver


def with_driver(command: LinkCommand) -> LinkCommand:
    """A linker's own command line, as that of a GCC that can compile the objects and supply their start-up files."""
    if command.driver is not None:
        return command
    resolved = resolve_inputs(command)
    program = Program(load_units(resolved.ir_files)) if resolved.ir_files else None
    languages = " ".join(program.languages()) if program else ""
    needs_cxx = "C++" in languages or any(name.startswith(("_Z", "__gxx_")) for name in resolved.imported)
    if resolved.bitcode_files:
        from ldplugin.llvm.build import find_clang

        compiler = find_clang(resolved, "clang++" if needs_cxx else "clang")
    else:
        compiler = _find_compiler("gfortran" if "Fortran" in languages else "g++" if needs_cxx else "gcc", program)
    flags = ["-flto", _KIND_FLAGS[command.output_kind], "-o", command.output]
    if command.linker != "bfd":
        flags.append(f"-fuse-ld={command.linker}")
    if "-static" in command.arguments:
        flags.append("-static")
    if not (resolved.hosted or (command.lacks_start_up and command.output_kind is OutputKind.DYN)):
        flags.append("-nostdlib")
    words = [word for argument in command.arguments for word in ("-Xlinker", argument)]
    driven = from_driver_command([compiler, *flags, *words], command.linker)
    driven.response_files += command.response_files
    return driven


def _find_compiler(name: str, program: Program | None) -> str:
    major = str(program.release.major) if program else ""
    for candidate in (name, f"{name}-{major}"):
        if shutil.which(candidate) and (not major or _output_of([candidate, "-dumpversion"]).split(".")[0] == major):
            return candidate
    raise ToolError(
        f"no {name} {major} is on PATH to compile these objects; name one, as in: ltolink -- GCC OBJECTS..."
    )


def _output_of(command: list[str], environment: dict[str, str] | None = None) -> str:
    try:
        result = subprocess.run(command, capture_output=True, env=environment, check=False)
    except OSError as error:
        raise ToolError(f"cannot run {command[0]}: {error.strerror}") from None
    if result.returncode:
        complaint = os.fsdecode(result.stderr).strip().partition("\n")[0]
        raise ToolError(f"{os.path.basename(command[0])} failed: {complaint}")
    return os.fsdecode(result.stdout).strip("\n")


def _write(path: str, text: str, mode: int = 0o666) -> str:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
        file.write(os.fsencode(text))
    return path


def _quoted(words: Iterable[str]) -> str:
    """As in COLLECT_GCC_OPTIONS."""
    return " ".join("'" + word.replace("'", "'\\''") + "'" for word in words)


def ltrans_tools(driver: DriverCommand, objects: list[str], scratch: str) -> LtransTools:
    """`objects` are the LTO inputs as the plugin names them. Files that this makes go to `scratch`."""
    wrapper = driver.environment.get("COLLECT_LTO_WRAPPER")
    if wrapper is None:
        raise ToolError(f"{driver.argv[0]} is not a GCC with LTO support, so it cannot compile LTRANS files")
    recorder = _write(os.path.join(scratch, "recording-gcc"), _RECORD_ARGUMENTS, 0o777)
    options = _quoted(option for option in driver.options if not option.startswith(_UNWANTED_OPTIONS))
    changes = {"COLLECT_GCC": recorder, "COLLECT_GCC_OPTIONS": options, "TMPDIR": scratch, "MAKEFLAGS": ""}
    listing = _write(os.path.join(scratch, "lto-inputs"), join_words(objects))
    debug_objects = _output_of([wrapper, f"@{listing}"], {**os.environ, **driver.environment, **changes})
    with open(f"{recorder}.arguments", "rb") as file:
        words = split_words(os.fsdecode(file.read()))
    shared_with_wpa = words[: len(words) - words[::-1].index("-dumpbase") - 1]
    return LtransTools([driver.environment["COLLECT_GCC"], *shared_with_wpa], debug_objects.splitlines())


def compile_command(tools: LtransTools, ltrans: str, output: str, dump_base: str) -> list[str]:
    return [*tools.compile, "-dumpbase", os.path.join(".", dump_base), "-fltrans", "-o", output, ltrans]


def wpa_command(tools: LtransTools, kind: OutputKind, objects: list[str], base: str) -> list[str]:
    """Reads `base.res`, and writes `base.ltrans.out` and the files that it lists."""
    linker_output = "nolto-rel" if kind is OutputKind.REL else kind.name.lower()
    files = [f"-fresolution={base}.res", f"-fltrans-output-list={base}.ltrans.out"]
    listing = _write(f"{base}.inputs", join_words(objects))
    return [*tools.compile, "-dumpbase", base, "-fwpa", f"-flinker-output={linker_output}", *files, f"@{listing}"]


def write_wrapper(prefix: str, objects: list[str]) -> None:
    """A driver that is given `-B prefix` then links these objects, and its plugin deletes them when it is done."""
    wrapper, listing = wrapper_files(prefix)
    _write(wrapper, _ANSWER_WITH_OBJECTS, 0o777)
    _write(listing, "".join(f"{path}\n" for path in objects))


def wrapper_files(prefix: str) -> tuple[str, str]:
    return f"{prefix}lto-wrapper", f"{prefix}lto-wrapper.objects"
