"""The global symbols of ordinary objects and shared libraries, read in bulk."""

from __future__ import annotations

import struct
from typing import Final, final

from ldplugin.errors import CorruptInputError, UnsupportedInputError
from ldplugin.inputs.elf import SHN_XINDEX, SHT_NOBITS, ElfFile, StringTable
from resolution.resolver.inputs import FileKind, InputFile, InputSymbol
from resolution.symbols import SymbolKind, SymbolType, Visibility

SHT_SYMTAB: Final = 2
SHT_GROUP: Final = 17
_SHT_DYNAMIC: Final = 6
_SHT_DYNSYM: Final = 11
_SHT_SYMTAB_SHNDX: Final = 18
_SHT_GNU_VERDEF: Final = 0x6FFFFFFD
_SHT_GNU_VERNEED: Final = 0x6FFFFFFE
_SHT_GNU_VERSYM: Final = 0x6FFFFFFF
_SHN_LORESERVE: Final = 0xFF00
_SHN_ABS: Final = 0xFFF1
_STB_LOCAL: Final = 0
STB_WEAK: Final = 2
_STT_NOTYPE: Final = 0
STT_FUNC: Final = 2
_STT_SECTION: Final = 3
_STT_GNU_IFUNC: Final = 10
_GRP_COMDAT: Final = 1
_VERSYM_HIDDEN: Final = 0x8000
_VER_NDX_GLOBAL: Final = 1
_DT_NEEDED: Final = 1
_DT_SONAME: Final = 14
_VISIBILITIES: Final = [Visibility.DEFAULT, Visibility.INTERNAL, Visibility.HIDDEN, Visibility.PROTECTED]
_LINKONCE: Final = ".gnu.linkonce."

# Where a symbol lies, if not in a section.
UNDEFINED: Final = 0
ABSOLUTE: Final = -1
COMMON: Final = -2  # SHN_COMMON, and the small and large commons of some processors


@final
class SymbolRows:
    """A symbol table, as a cursor: `seek` loads the fields of one row."""

    def __init__(self, elf: ElfFile, section: int) -> None:
        self.elf = elf
        self.names = elf.strings(elf.section_link(section))
        layout = struct.Struct((">" if elf.big_endian else "<") + ("IBBHQQ" if elf.is64 else "IIIBBH"))
        data = elf.section_data(section)
        if len(data) % layout.size:
            raise CorruptInputError(elf.name, "the symbol table is cut short")
        self._rows: list[tuple[int, int, int, int, int, int]] = list(layout.iter_unpack(data))
        self._extended: list[int] | None = None
        self.count = len(self._rows)
        self.name_offset = self.binding = self.type = self.other = self.section = self.value = self.size = 0

    def seek(self, row: int) -> None:
        if row >= self.count:
            raise CorruptInputError(self.elf.name, f"symbol number {row} is out of range")
        if self.elf.is64:
            self.name_offset, info, self.other, section, self.value, self.size = self._rows[row]
        else:
            self.name_offset, self.value, self.size, info, self.other, section = self._rows[row]
        self.binding, self.type = info >> 4, info & 0xF
        if section == SHN_XINDEX:
            section = self._extended_section(row)
        elif section >= _SHN_LORESERVE:
            section = ABSOLUTE if section == _SHN_ABS else COMMON
        self.section = section

    def _extended_section(self, row: int) -> int:
        if self._extended is None:
            tables = self.elf.sections_of_type(_SHT_SYMTAB_SHNDX)
            self._extended = self.elf.integers("I", self.elf.section_data(tables[0])) if tables else []
        if row >= len(self._extended):
            raise CorruptInputError(self.elf.name, f"symbol number {row} has no extended section number")
        return self._extended[row]

    @property
    def is_global(self) -> bool:
        return self.binding != _STB_LOCAL

    def name(self) -> str:
        if self.type == _STT_SECTION and self.section > 0:
            return self.elf.section_name(self.section)
        return self.names.at(self.name_offset)

    def add_to(self, file: InputFile, name: str) -> InputSymbol:
        weak = self.binding == STB_WEAK
        if self.section == UNDEFINED:
            kind = SymbolKind.WEAKUNDEF if weak else SymbolKind.UNDEF
        elif self.section == COMMON and file.kind is not FileKind.SHARED:
            kind = SymbolKind.COMMON
        else:
            kind = SymbolKind.WEAKDEF if weak else SymbolKind.DEF
        if self.type == STT_FUNC or self.type == _STT_GNU_IFUNC:
            type = SymbolType.FUNCTION
        elif self.section > 0 and self.size and self.elf.section_type(self.section) == SHT_NOBITS:
            type = SymbolType.BSS_VARIABLE
        else:
            type = SymbolType.UNKNOWN if self.type == _STT_NOTYPE else SymbolType.VARIABLE
        symbol = file.add(name, kind, _VISIBILITIES[self.other & 3], type, self.size)
        if self.section == ABSOLUTE:
            symbol.address = self.value
        return symbol


def comdat_groups(elf: ElfFile, rows: SymbolRows) -> dict[int, str]:
    """For each section in a comdat group, the group's signature."""
    signatures: dict[int, str] = {}
    for group in elf.sections_of_type(SHT_GROUP):
        words = elf.integers("I", elf.section_data(group))
        if words and words[0] & _GRP_COMDAT:
            rows.seek(elf.section_info(group))
            signature = rows.name()
            for member in words[1:]:
                signatures[member] = signature
    for section in elf.sections_named(_LINKONCE):
        signatures.setdefault(section, elf.section_name(section).removeprefix(_LINKONCE).partition(".")[2])
    return signatures


def read_object(elf: ElfFile) -> InputFile:
    file = InputFile(elf.name, FileKind.REGULAR)
    for table in elf.sections_of_type(SHT_SYMTAB)[:1]:
        rows = SymbolRows(elf, table)
        comdats = comdat_groups(elf, rows)
        for row in range(1, rows.count):
            rows.seek(row)
            if rows.is_global:
                rows.add_to(file, rows.name()).comdat = comdats.get(rows.section, "")
    return file


def read_library(elf: ElfFile, default_soname: str) -> InputFile:
    if not elf.section_count:
        raise UnsupportedInputError(elf.name, "the shared library has no section headers, so it cannot be linked")
    file = InputFile(elf.name, FileKind.SHARED)
    file.soname = default_soname
    _read_dynamic(elf, file)
    for table in elf.sections_of_type(_SHT_DYNSYM)[:1]:
        rows = SymbolRows(elf, table)
        version_names = _version_names(elf, rows.names)
        versions: list[int] = []
        for section in elf.sections_of_type(_SHT_GNU_VERSYM):
            versions = elf.integers("H", elf.section_data(section))
        for row in range(1, rows.count):
            rows.seek(row)
            if not rows.is_global:
                continue
            number = versions[row] if row < len(versions) else _VER_NDX_GLOBAL
            version = version_names.get(number & ~_VERSYM_HIDDEN, "")
            if number & _VERSYM_HIDDEN or (version and rows.section == UNDEFINED):
                rows.add_to(file, f"{rows.name()}@{version}")
            else:
                rows.add_to(file, rows.name()).version = version
    return file


def _read_dynamic(elf: ElfFile, file: InputFile) -> None:
    for section in elf.sections_of_type(_SHT_DYNAMIC):
        strings = elf.strings(elf.section_link(section))
        words = elf.integers("Q" if elf.is64 else "I", elf.section_data(section))
        for tag, value in zip(words[::2], words[1::2], strict=False):
            if tag == _DT_SONAME:
                file.soname = strings.at(value)
            elif tag == _DT_NEEDED:
                file.needed.append(strings.at(value))


def _version_names(elf: ElfFile, strings: StringTable) -> dict[int, str]:
    """The versions that a library defines or needs, by number."""
    names: dict[int, str] = {}
    order = ">" if elf.big_endian else "<"
    try:
        for section in elf.sections_of_type(_SHT_GNU_VERDEF):
            data = elf.section_data(section)
            for offset, (number, aux) in _chain(order + "4xH6xII", data, 0):  # vd_ndx, vd_aux, vd_next
                names[number] = strings.at(struct.unpack_from(order + "I", data, offset + aux)[0])
        for section in elf.sections_of_type(_SHT_GNU_VERNEED):
            data = elf.section_data(section)
            for offset, (_, aux) in _chain(order + "4xIII", data, 0):  # vn_file, vn_aux, vn_next
                for _, (number, name) in _chain(order + "6xHII", data, offset + aux):  # vna_other, vna_name, vna_next
                    names[number] = strings.at(name)
    except struct.error:
        raise CorruptInputError(elf.name, "the symbol version tables are cut short") from None
    names.pop(_VER_NDX_GLOBAL, None)
    return names


def _chain(layout: str, data: bytes, offset: int) -> list[tuple[int, tuple[int, int]]]:
    """The offset and two fields of each record in a list whose third field is the distance to the next."""
    records = []
    while data:
        first, second, distance = struct.unpack_from(layout, data, offset)
        records.append((offset, (first, second)))
        if not distance:
            break
        offset += distance
    return records
