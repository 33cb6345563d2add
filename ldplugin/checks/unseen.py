"""Definitions and references that the linker is never shown, since they lie where the plugin does not look."""

import os
from typing import Final

from ldplugin.errors import InputError
from ldplugin.gcc.program import Program
from ldplugin.gcc.stream import InputStream
from ldplugin.gcc.unit import Reading, SectionReader, split_section, units_of
from ldplugin.inputs.archive import ArchiveFile
from ldplugin.inputs.command import LinkCommand
from ldplugin.inputs.elf import ElfFile
from ldplugin.inputs.elf_symbols import SHT_SYMTAB, read_library, read_object
from ldplugin.inputs.files import Contents, decode_name
from resolution.checks.subject import Subject, is_runtime, listing
from resolution.diagnostics import Severity
from resolution.resolver.inputs import FileKind, InputFile
from resolution.resolver.records import Exposure
from resolution.symbols import SymbolKind

_SLIM_SYMBOL_TABLE: Final = 3 * 24  # bytes: the null symbol, the file's name and the marker


def check_lost_machine_code(subject: Subject, program: Program) -> None:
    """`ld -r` of slim and ordinary objects gives a file that the plugin claims whole, and reads only half of."""
    for elf in dict.fromkeys([unit.elf for unit in program.units if unit.is_slim]):
        if all(elf.section_size(table) <= _SLIM_SYMBOL_TABLE for table in elf.sections_of_type(SHT_SYMTAB)):
            continue
        defined = [symbol.name for symbol in read_object(elf).symbols if symbol.kind is SymbolKind.DEF]
        winners = {name: subject.resolver.symbols[name].winner for name in defined if name in subject.resolver.symbols}
        lost = [name for name in defined if (winner := winners.get(name)) is None or winner.file.name != elf.name]
        if lost:
            needed = [name for name in lost if name in subject.undefined]
            message = (
                f"{elf.name} was made by ld -r from LTO and ordinary objects, so the linker drops its machine code, "
                f"with {listing([subject.quote(name) for name in needed + lost])}; make it with gcc -r instead"
            )
            severity = subject.explain_undefined("mixed-relocatable", needed) if needed else Severity.WARNING
            subject.report("mixed-relocatable", severity, message, needed + lost, [elf.name])


def check_asm_in_members(subject: Subject) -> None:
    """No index lists what top-level asm defines, so it extracts no member."""
    missing = {name for name in subject.undefined if name not in subject.explained}
    archives = {archive.name: archive for archive in subject.resolver.loader.searched} if missing else {}
    for archive in archives.values():
        if is_runtime(archive) or archive.start_lib:
            continue
        file = ArchiveFile(Contents.of_file(archive.name))
        for number in range(len(archive.member_names)):
            member = archive.member(number)
            if member is None or member.kind is not FileKind.IR or member in subject.resolver.answers:
                continue
            names = sorted(missing & _asm_definitions(file.contents(number)))
            if names:
                message = (
                    f"only top-level asm in {member.name} defines {listing([subject.quote(name) for name in names])}; "
                    "no archive index can list that, so the member is never extracted; compile it with -fno-lto"
                )
                severity = subject.explain_undefined("asm-definition", names)
                subject.report("asm-definition", severity, message, names, [member.name])


def _asm_definitions(contents: Contents) -> set[str]:
    from resolution.checks.asm_symbols import defined_by_asm

    names: set[str] = set()
    for unit in units_of(ElfFile(contents.name, contents)) if contents.starts_with(b"\x7fELF") else []:
        if "asm" in unit.summaries:
            with Reading(unit, "asm"):
                strings = InputStream(split_section(unit, SectionReader().summary(unit, "asm"), 2, (0, 1))[1])
                while strings.remaining():
                    names |= defined_by_asm(decode_name(strings.take(strings.uhwi())))
    return names


def check_indirect_libraries(subject: Subject, command: LinkCommand) -> None:
    """GNU ld reads the libraries that others need only after LTO."""
    resolver = subject.resolver
    libraries = [file for file in resolver.files if file.kind is FileKind.SHARED]
    known = {file.soname for file in [*libraries, *resolver.loader.unneeded]}
    paths = [value for name, value in command.options if name in ("rpath", "rpath-link")]
    folders = [folder for path in paths for folder in path.split(":")]
    for library in libraries if subject.options.executable else []:
        for soname in library.needed:
            needed = None if soname in known else _open(soname, [*folders, os.path.dirname(library.name)])
            known.add(soname)
            if needed is not None:
                libraries.append(needed)
                _check_needs(subject, needed, library)


def _open(soname: str, folders: list[str]) -> InputFile | None:
    for folder in folders:
        path = os.path.join(folder, soname)
        try:
            return read_library(ElfFile(path, Contents.of_file(path)), soname)
        except InputError:
            continue  # as the linker passes over what is missing, or is no library
    return None


def _check_needs(subject: Subject, library: InputFile, parent: InputFile) -> None:
    for mention in library.symbols:
        symbol = subject.resolver.symbols.get(mention.name) if mention.kind is SymbolKind.UNDEF else None
        node = subject.definition(mention.name) if symbol is not None and symbol.exposure is Exposure.NONE else None
        if node is not None and not subject.stays_global(node):
            message = (
                f"{library.name}, which {parent.name} needs, uses {subject.describe(node)}; that library is not on "
                f"the link line, so LTO {subject.loss(node)} and the program fails as it loads; add the library to "
                f"the line, or link with -Wl,--export-dynamic-symbol={node.name}"
            )
            files = [subject.file_of(node), library.name]
            subject.report("library-needs-local", Severity.WARNING, message, [node.name], files)
