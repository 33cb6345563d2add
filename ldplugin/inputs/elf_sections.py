"""What each section of an ordinary object defines and refers to."""

from __future__ import annotations

from typing import Final, final

from ldplugin.errors import CorruptInputError
from ldplugin.inputs.elf import SHF_EXCLUDE, ElfFile
from ldplugin.inputs.elf_symbols import SHT_GROUP, SHT_SYMTAB, SymbolRows, comdat_groups
from resolution.resolver.inputs import Section

_SHT_RELA: Final = 4
_SHT_REL: Final = 9
SHT_NOTE: Final = 7
_RETAINED_TYPES: Final = (SHT_NOTE, 14, 15, 16)  # the others are the init, fini and preinit arrays
_RETAINED_NAMES: Final = (".init", ".fini", ".ctors", ".dtors", ".jcr")
_SHF_ALLOC: Final = 0x2
_SHF_LINK_ORDER: Final = 0x80
_SHF_GNU_RETAIN: Final = 0x200000
_EM_MIPS: Final = 8
_UNWIND_TABLE: Final = ".eh_frame"
IN_UNWIND_TABLE: Final = -1


@final
class Relocation:
    def __init__(self, offset: int, row: int, type: int) -> None:
        self.offset = offset  # in its section, or IN_UNWIND_TABLE
        self.row = row  # of its symbol
        self.type = type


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
        if elf.section_type(index) == SHT_GROUP:
            members = elf.integers("I", elf.section_data(index))[1:]
            for member in members:
                section_at(member).needs.extend(members)
        elif elf.section_flags(index) & _SHF_LINK_ORDER:
            section_at(elf.section_link(index)).needs.append(index)
    for index, relocations in relocations_by_section(elf, rows).items():
        source = section_at(index)
        for row in sorted({relocation.row for relocation in relocations}):
            rows.seek(row)
            if rows.is_global:
                source.uses.append(rows.name().partition("@@")[0])
            elif rows.section > 0:
                source.needs.append(rows.section)
    return sections


def _empty_section(elf: ElfFile, index: int, comdat: str) -> Section:
    name, flags = elf.section_name(index), elf.section_flags(index)
    retained = (
        bool(flags & _SHF_GNU_RETAIN)
        or elf.section_type(index) in _RETAINED_TYPES
        or name == _UNWIND_TABLE
        or "." + name[1:].partition(".")[0] in _RETAINED_NAMES
    )
    return Section(name, [], [], [], comdat, bool(flags & _SHF_ALLOC), retained)


def relocations_by_section(elf: ElfFile, rows: SymbolRows) -> dict[int, list[Relocation]]:
    """Of notes and loaded sections. What the unwind table says of a function counts as that function's."""
    found: dict[int, list[Relocation]] = {}
    for index in range(1, elf.section_count):
        if elf.section_type(index) in (_SHT_REL, _SHT_RELA):
            source = elf.section_info(index)
            is_loaded = elf.section_flags(source) & (_SHF_ALLOC | SHF_EXCLUDE) == _SHF_ALLOC
            if not is_loaded and elf.section_type(source) != SHT_NOTE:
                continue
            if elf.section_name(source) == _UNWIND_TABLE:
                _share_out_unwind_table(elf, rows, elf.section_data(source), _relocations(elf, index), found)
            else:
                found.setdefault(source, []).extend(_relocations(elf, index))
    return found


def _relocations(elf: ElfFile, index: int) -> list[Relocation]:
    fields = 3 if elf.section_type(index) == _SHT_RELA else 2
    words = elf.integers("Q" if elf.is64 else "I", elf.section_data(index))
    starts = range(0, len(words) - fields + 1, fields)
    if elf.is64 and elf.machine == _EM_MIPS and not elf.big_endian:
        # 64-bit MIPS stores the symbol first in either byte order.
        return [Relocation(words[at], words[at + 1] & 0xFFFFFFFF, words[at + 1] >> 56) for at in starts]
    shift, mask = (32, 0xFF if elf.machine == _EM_MIPS else 0xFFFF) if elf.is64 else (8, 0xFF)
    return [Relocation(words[at], words[at + 1] >> shift, words[at + 1] & mask) for at in starts]


def _share_out_unwind_table(
    elf: ElfFile, rows: SymbolRows, data: bytes, relocations: list[Relocation], found: dict[int, list[Relocation]]
) -> None:
    """A record starts with its length, and the distance back to the record that it shares with others (0 in those).

    A function's record names the function first, and then its exception table. A shared one names the personality.
    """
    pending = sorted(relocations, key=lambda relocation: -relocation.offset)
    shared: dict[int, list[Relocation]] = {}
    start = 0
    while pending and start + 8 <= len(data):
        length, distance = elf.integers("I", data[start : start + 8])
        own: list[Relocation] = []
        while pending and pending[-1].offset < start + 4 + length:
            relocation = pending.pop()
            own.append(Relocation(IN_UNWIND_TABLE, relocation.row, relocation.type))
        if not distance:
            shared[start] = own
        elif own:
            rows.seek(own[0].row)
            if rows.section > 0:
                found.setdefault(rows.section, []).extend(own[1:] + shared.get(start + 4 - distance, []))
        start += 4 + length
