"""Where an ordinary object refers to a symbol: in which function, and on which line if it has debug information."""

import io
import os
import struct
from bisect import bisect_right
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Final, NamedTuple

from ldplugin.inputs.elf import ElfFile
from ldplugin.inputs.elf_sections import IN_UNWIND_TABLE, relocations_by_section
from ldplugin.inputs.elf_symbols import SHT_SYMTAB, STT_FUNC, SymbolRows
from ldplugin.inputs.files import decode_name
from resolution.resolver.inputs import Site

_SHF_EXECINSTR: Final = 0x4
_EM_ARM: Final = 40


class _Range(NamedTuple):
    """Of a symbol, or of the code of one line."""

    start: int
    end: int
    text: str


def _text_at(ranges: list[_Range], address: int) -> str:
    position = bisect_right(ranges, address, key=lambda range: range.start)
    return ranges[position - 1].text if position and address < ranges[position - 1].end else ""


class References:
    def __init__(self, elf: ElfFile) -> None:
        self._elf = elf
        self._places: dict[str, list[tuple[int, int]]] = {}  # by name: the section and offset of each use
        self._symbols: dict[int, list[_Range]] = {}  # by section
        self._tables = elf.sections_of_type(SHT_SYMTAB)
        if not self._tables:
            return
        rows = SymbolRows(elf, self._tables[0])
        names: dict[int, str] = {}
        for row in range(1, rows.count):
            rows.seek(row)
            if rows.is_global:
                names[row] = rows.name().partition("@@")[0]
            if rows.section > 0 and rows.size:
                is_thumb = elf.machine == _EM_ARM and rows.type == STT_FUNC
                start = rows.value & ~1 if is_thumb else rows.value
                self._symbols.setdefault(rows.section, []).append(_Range(start, start + rows.size, rows.name()))
        for ranges in self._symbols.values():
            ranges.sort(key=lambda range: range.start)
        for section, relocations in relocations_by_section(elf, rows).items():
            for relocation in relocations:
                if relocation.row in names:
                    self._places.setdefault(names[relocation.row], []).append((section, relocation.offset))

    def sites(self, name: str, with_lines: bool) -> list[Site]:
        """Each once, in the order of the code."""
        found = []
        for section, offset in self._places.get(name, []):
            has_line = with_lines and offset != IN_UNWIND_TABLE and section in self._bases
            line = _text_at(self._lines, self._bases[section] + offset) if has_line else ""
            found.append(Site(self._elf.section_name(section), _text_at(self._symbols.get(section, []), offset), line))
        return list(dict.fromkeys(found))

    @cached_property
    def _bases(self) -> dict[int, int]:
        """In an object every section starts at 0. To tell their lines apart, code is put where it lies in the file."""
        elf = self._elf
        code = [index for index in range(elf.section_count) if elf.section_flags(index) & _SHF_EXECINSTR]
        return {index: elf.section_offset(index) for index in code}

    def _moved(self) -> bytes:
        """The object with its symbols at those addresses, for relocating the line table."""
        elf, table = self._elf, self._tables[0]
        data, rows = bytearray(elf.data), SymbolRows(elf, table)
        field = struct.Struct((">" if elf.big_endian else "<") + ("Q" if elf.is64 else "I"))
        first = elf.section_offset(table) + field.size  # `st_value` is the second address-sized field of a row
        row_size = elf.section_size(table) // rows.count
        for row in range(1, rows.count):
            rows.seek(row)
            if rows.section in self._bases:
                field.pack_into(data, first + row * row_size, self._bases[rows.section] + rows.value)
        return bytes(data)

    @cached_property
    def _lines(self) -> list[_Range]:
        if not self._elf.sections_named(".debug_line"):
            return []
        try:
            return sorted(_line_ranges(self._moved()))
        except Exception:
            # pyelftools has no one error for damaged data or an unknown relocation, and a line is only an addition.
            return []


def _line_ranges(data: bytes) -> list[_Range]:
    from elftools.elf.elffile import ELFFile

    found: list[_Range] = []
    dwarf = ELFFile(io.BytesIO(data)).get_dwarf_info(follow_links=False)
    for unit in dwarf.iter_CUs():
        program = dwarf.line_program_for_CU(unit)
        if program is None:
            continue
        header = program.header
        # Folder 0 is that of the compilation. Before DWARF 5 it is not listed, and files count from 1.
        first = 0 if header["version"] >= 5 else 1
        folders = [b"", *header["include_directory"][1 - first :]]
        paths = [decode_name(os.path.join(folders[file["dir_index"]], file["name"])) for file in header["file_entry"]]
        states = [entry.state for entry in program.get_entries() if entry.state is not None]
        for state, following in pairwise(states):
            if not state.end_sequence and state.line and state.address < following.address:
                found.append(_Range(state.address, following.address, f"{paths[state.file - first]}:{state.line}"))
    return found


@lru_cache(maxsize=256)
def references_of(elf: ElfFile) -> References:
    return References(elf)
