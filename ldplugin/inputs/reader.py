"""Telling what a file is, and turning it into the resolver's terms."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Final, final

from ldplugin.errors import CorruptInputError, InputError, UnsupportedInputError
from ldplugin.inputs.archive import ArchiveFile, is_archive
from ldplugin.inputs.elf import ELF_MAGIC, ET_DYN, ET_REL, ElfFile
from ldplugin.inputs.elf_symbols import read_library, read_object
from ldplugin.inputs.files import Contents
from resolution.resolver.inputs import Archive, Deferred, FileKind, InputFile, Section, Site
from resolution.symbols import SymbolKind

# Offered each object, as a plugin's claim hook is. It returns the IR's symbols, or None to leave the file be.
Claim = Callable[[Contents, ElfFile | None], InputFile | None]

_LLVM_STARTS: Final = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b", b"; ModuleID")
_FOREIGN: Final = {
    b"BC\xc0\xde": "LLVM bitcode",
    b"\xde\xc0\x17\x0b": "LLVM bitcode",
    b"\xcf\xfa\xed\xfe": "a Mach-O file",
    b"\xce\xfa\xed\xfe": "a Mach-O file",
    b"\x64\x86": "a COFF object",
    b"\0asm": "a WebAssembly file",
}


def _foreign_format(data: bytes) -> str | None:
    return next((name for magic, name in _FOREIGN.items() if data.startswith(magic)), None)


def holds_llvm_ir(contents: Contents, elf: ElfFile | None) -> bool:
    """Text IR is known by its suffix, or by the comment that LLVM starts it with."""
    if elf is not None:
        return bool(elf.sections_named(".llvm.lto"))
    return contents.name.endswith((".ll", ".ll)")) or contents.read(0, 10).startswith(_LLVM_STARTS)


def _read_sections(elf: ElfFile) -> list[Section]:
    from ldplugin.inputs.elf_sections import read_sections

    return read_sections(elf)


def _read_sites(elf: ElfFile, name: str, with_lines: bool) -> list[Site]:
    from ldplugin.ordinary.references import references_of

    return references_of(elf).sites(name, with_lines)


@final
class Reader:
    """Reads the files of one link, each once, and holds them to one target.

    With `in_link_order`, no object is offered to `claim` before the resolver reaches it.
    """

    def __init__(self, claim: Claim, in_link_order: bool = False) -> None:
        self._claim = claim
        self.in_link_order = in_link_order
        self.known_used = True  # whether the object now offered is sure to join the link
        self.objects: dict[InputFile, ElfFile] = {}  # the ordinary ones
        self._files: dict[str, Contents] = {}
        self._archives: dict[str, ArchiveFile] = {}
        self._libraries: dict[str, InputFile] = {}
        self._first: ElfFile | None = None

    @property
    def paths(self) -> list[str]:
        thin = [archive for archive in self._archives.values() if archive.thin]
        return [*self._files, *(archive.member_path(n) for archive in thin for n in range(len(archive.members)))]

    @property
    def is64(self) -> bool | None:
        return self._first.is64 if self._first else None

    def contents(self, path: str) -> Contents:
        if path not in self._files:
            self._files[path] = Contents.of_file(path)
        return self._files[path]

    def is_compatible(self, path: str) -> bool:
        """A library search passes over files made for another target. An archive is judged by its first member."""
        contents = self.contents(path)
        if is_archive(contents) and self.archive_file(path).members:
            contents = self.archive_file(path).contents(0)
        if self._first is None or not contents.starts_with(ELF_MAGIC):
            return True
        return ElfFile(contents.name, contents).target == self._first.target

    def _elf(self, contents: Contents) -> ElfFile:
        name = contents.name
        elf = ElfFile(name, contents)
        if self._first is None:
            self._first = elf
        elif elf.target != self._first.target:
            raise UnsupportedInputError(name, f"made for another processor or word size than {self._first.name}")
        return elf

    def file(self, path: str, default_soname: str) -> InputFile | Deferred | None:
        """An object or shared library. None if the file is text, and so perhaps a script."""
        if path in self._libraries:
            return self._libraries[path]
        contents = self.contents(path)
        if not contents.size:
            raise CorruptInputError(path, "the file is empty")
        if contents.size < len(ELF_MAGIC) and ELF_MAGIC.startswith(contents.data):
            raise CorruptInputError(path, "truncated: the ELF header is cut short")
        elf = self._elf(contents) if contents.starts_with(ELF_MAGIC) else None
        if elf is not None and elf.type == ET_DYN:
            self._libraries[path] = read_library(elf, default_soname)
            return self._libraries[path]
        if elf is None and b"\0" not in contents.data:
            return None if self.in_link_order else self._object(contents, None)
        unknown = UnsupportedInputError(path, "not an ELF object, archive, shared library or linker script")
        deferred = self.deferred(contents, elf, unknown)
        return deferred if self.in_link_order else deferred.file()

    def deferred(self, contents: Contents, elf: ElfFile | None, unknown: InputError) -> Deferred:
        """`unknown` is raised if the file turns out to be no object."""
        return Deferred(contents.name, partial(self._required_object, contents, elf, unknown))

    def _required_object(self, contents: Contents, elf: ElfFile | None, unknown: InputError) -> InputFile:
        file = self._object(contents, elf)
        if file is None:
            raise unknown
        return file

    def _object(self, contents: Contents, elf: ElfFile | None, known_used: bool = True) -> InputFile | None:
        self.known_used = known_used
        if elf is not None and elf.type != ET_REL:
            raise UnsupportedInputError(contents.name, "a linked program or library, where an object is needed")
        claimed = self._claim(contents, elf)
        if claimed is not None:
            return claimed
        if elf is None:
            foreign = _foreign_format(contents.data)
            if foreign is not None:
                raise UnsupportedInputError(contents.name, f"{foreign}, which is not supported")
            return None
        file = read_object(elf)
        file.read_sections = partial(_read_sections, elf)
        file.read_sites = partial(_read_sites, elf)
        self.objects[file] = elf
        return file

    def archive_file(self, path: str) -> ArchiveFile:
        if path not in self._archives:
            self._archives[path] = ArchiveFile(self.contents(path))
        return self._archives[path]

    def archive(self, path: str) -> Archive:
        file = self.archive_file(path)
        names = [file.member_name(number) for number in range(len(file.members))]
        return Archive(path, names, partial(self._member, file), file.index)

    def _member(self, archive: ArchiveFile, number: int, known_used: bool) -> InputFile | None:
        contents = archive.contents(number)
        return self._object(contents, self._elf(contents) if contents.starts_with(ELF_MAGIC) else None, known_used)

    def symbols_only(self, path: str) -> InputFile:
        """For `--just-symbols`: the definitions of a program that is already linked."""
        file = read_object(self._elf(self.contents(path)))
        file.symbols = [symbol for symbol in file.symbols if not symbol.is_reference]
        return file

    def raw_binary(self, path: str) -> InputFile:
        """For `--format=binary`: any file, with symbols for its bounds."""
        self.contents(path)
        file = InputFile(path, FileKind.REGULAR)
        stem = "".join(character if character.isascii() and character.isalnum() else "_" for character in path)
        for suffix in ("start", "end", "size"):
            file.add(f"_binary_{stem}_{suffix}", SymbolKind.DEF)
        return file
