"""What each section of an ordinary object defines and refers to."""

from __future__ import annotations

from typing import Final

from ldplugin.errors import CorruptInputError
from ldplugin.inputs.elf import ElfFile
from ldplugin.inputs.elf_symbols import SHT_GROUP, SHT_SYMTAB, SymbolRows, comdat_groups
from resolution.resolver.inputs import Section

_SHT_RELA: Final = 4
_SHT_REL: Final = 9
_RETAINED_TYPES: Final = (7, 14, 15, 16)  # notes, and the init, fini and preinit arrays
_RETAINED_NAMES: Final = (".init", ".fini", ".ctors", ".dtors", ".jcr")
_SHF_ALLOC: Final = 0x2
_SHF_LINK_ORDER: Final = 0x80
_SHF_GNU_RETAIN: Final = 0x200000
_SHF_EXCLUDE: Final = 0x80000000
_EM_MIPS: Final = 8


def read_sections(elf: ElfFile) -> list[Section]:
    """Every section, at the position of its number."""
    tables = elf.sections_of_type(SHT_SYMTAB)
    if not tables:
        return []
    rows = SymbolRows(elf, tables[0])
    comdats = comdat_groups(elf, rows)
    sections = [_empty_section(elf, index, comdats.get(index, "")) for index in range(elf.section_count)]

    def section_at(index: int) -> Section:
        if index >= len(sections):
            raise CorruptInputError(elf.name, f"section number {index} is out of range")
        return sections[index]

    for row in range(1, rows.count):
        rows.seek(row)
        if rows.is_global and rows.section > 0:
            section_at(rows.section).defines.append(rows.name().partition("@@")[0])
    for index in range(1, elf.section_count):
        type = elf.section_type(index)
        if type == SHT_GROUP:
            members = elf.integers("I", elf.section_data(index))[1:]
            for member in members:
                section_at(member).needs.extend(members)
        elif type in (_SHT_REL, _SHT_RELA) and not elf.section_flags(elf.section_info(index)) & _SHF_EXCLUDE:
            source = section_at(elf.section_info(index))
            for row in _relocated_rows(elf, index):
                rows.seek(row)
                if rows.is_global:
                    source.uses.append(rows.name().partition("@@")[0])
                elif rows.section > 0:
                    source.needs.append(rows.section)
        elif elf.section_flags(index) & _SHF_LINK_ORDER:
            section_at(elf.section_link(index)).needs.append(index)
    return sections


def _empty_section(elf: ElfFile, index: int, comdat: str) -> Section:
    name, flags = elf.section_name(index), elf.section_flags(index)
    retained = (
        bool(flags & _SHF_GNU_RETAIN)
        or elf.section_type(index) in _RETAINED_TYPES
        or "." + name[1:].partition(".")[0] in _RETAINED_NAMES
    )
    return Section(name, [], [], [], comdat, bool(flags & _SHF_ALLOC), retained)


def _relocated_rows(elf: ElfFile, index: int) -> list[int]:
    """The symbols that a relocation section names, each once."""
    fields = 3 if elf.section_type(index) == _SHT_RELA else 2
    infos = elf.integers("Q" if elf.is64 else "I", elf.section_data(index))[1::fields]
    if elf.is64 and elf.machine == _EM_MIPS and not elf.big_endian:
        # 64-bit MIPS stores the symbol first in either byte order.
        return sorted({info & 0xFFFFFFFF for info in infos})
    return sorted({info >> (32 if elf.is64 else 8) for info in infos})
