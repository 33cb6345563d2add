"""Bytecode that the link's own tools cannot read."""

import os
from collections import Counter

from ldplugin.gcc.unit import Unit
from ldplugin.result import Link
from resolution.checks.subject import Subject, listing
from resolution.diagnostics import Diagnostic, Severity


def _driver_major(link: Link) -> int | None:
    """GCC keeps its programs in a folder that is named for its release."""
    wrapper = link.command.driver.environment.get("COLLECT_LTO_WRAPPER", "") if link.command.driver else ""
    major = os.path.basename(os.path.dirname(wrapper)).partition(".")[0].partition("-")[0]
    return int(major) if major.isdecimal() else None


def version_mismatches(link: Link, units: list[Unit]) -> list[Diagnostic]:
    """GCC reads only bytecode of its very own version, minor number included."""
    counts = Counter([unit.version for unit in units])
    major = _driver_major(link)
    usable = [version for version, _ in counts.most_common() if major is None or version[0] == major]
    expected = f"{usable[0][0]}.{usable[0][1]}" if usable else str(major)
    reader = "the compiler that links reads" if major is not None else "the rest of the link has"
    demangle = link.resolved.resolver.options.demangle
    pulls = {pull.file.name: pull for pull in link.resolved.resolver.extractions if pull.symbol is not None}
    found = []
    for version in counts:
        if usable and version == usable[0]:
            continue
        files = list(dict.fromkeys([unit.name for unit in units if unit.version == version]))
        causes = {file: pulls[file] for file in files if file in pulls}
        parties = [
            f"{file} (extracted by {causes[file].reference} for '{demangle(causes[file].symbol or '')}')"
            if file in causes
            else file
            for file in files
        ]
        message = (
            f"{listing(parties)} holds LTO bytecode {version[0]}.{version[1]}, but {reader} {expected}; "
            "recompile it with the compiler that links"
        )
        symbols = tuple([pull.symbol or "" for pull in causes.values()])
        found.append(Diagnostic("version-mismatch", Severity.ERROR, message, symbols, tuple(files)))
    return found


def check_readers(subject: Subject, link: Link, units: list[Unit]) -> None:
    """`--linker=lld` only asks what lld would choose. A command that really runs it gets no LTO from GCC."""
    command = link.command
    plugins = [os.path.basename(value) for name, value in command.options if name == "plugin"]
    if command.driver is not None and (
        "-fuse-ld=lld" in command.driver.argv or os.path.basename(command.driver.linker).startswith("ld.lld")
    ):
        reader, cure = "lld cannot run GCC's plugin", "link with -fuse-ld=bfd, gold or mold"
    elif plugins and all(plugin.startswith("LLVMgold") for plugin in plugins):
        reader, cure = "the command loads only LLVM's plugin", "link with gcc, or recompile with clang"
    else:
        return
    slim = [unit.name for unit in units if unit.is_slim]
    if slim:
        message = f"{listing(slim)} holds only GCC's bytecode, and {reader}; {cure}, or compile with -ffat-lto-objects"
        subject.report("unreadable-ir", Severity.ERROR, message, [], slim)
    else:
        message = f"{reader}, so the machine code in the fat objects is linked, and there is no LTO; {cure}"
        subject.report("unreadable-ir", Severity.NOTE, message, [], [unit.name for unit in units])
