"""The ELF header and section table. Sections are looked at only when asked for: an LTO object can have 100,000s."""

from __future__ import annotations

import sys
from array import array
from typing import Final, final

from librt.strings import read_u16_be, read_u16_le, read_u32_be, read_u32_le
from mypy_extensions import i64

from ldplugin.errors import CorruptInputError, UnsupportedInputError
from ldplugin.inputs.files import Contents, decode_name, end_of_string

ELF_MAGIC: Final = b"\x7fELF"
ET_REL: Final = 1
ET_DYN: Final = 3
SHT_NOBITS: Final = 8
SHF_EXCLUDE: Final = 0x80000000
SHN_XINDEX: Final = 0xFFFF
X86_MACHINES: Final = (3, 62)  # EM_386, EM_X86_64

_HEADER_SIZE_32: Final = 52
_HEADER_SIZE_64: Final = 64
_EI_CLASS: Final = 4
_EI_DATA: Final = 5
_EI_OSABI: Final = 7
_E_TYPE: Final = 16
_E_MACHINE: Final = 18
_E_ENTRY: Final = 24
_SH_NAME: Final = 0
_SH_TYPE: Final = 4
_SH_FLAGS: Final = 8
_ADDRESS_SPACE: Final = 1 << 48


@final
class StringTable:
    def __init__(self, file: str, data: bytes) -> None:
        self.file = file
        self.data = data

    def at(self, offset: int) -> str:
        end = end_of_string(self.data, offset) if offset < len(self.data) else i64(-1)
        if end < 0:
            raise CorruptInputError(self.file, f"a name at {offset:#x} lies outside its string table")
        return decode_name(self.data[offset:end])


@final
class ElfFile:
    """`name` is how the user knows the file: `a.o` or `lib.a(m.o)`."""

    def __init__(self, name: str, source: bytes | Contents) -> None:
        self.name = name
        self._contents = Contents(name, name, 0, len(source), source) if isinstance(source, bytes) else source
        data = self._contents.read(0, _HEADER_SIZE_64)
        if not data.startswith(ELF_MAGIC):
            raise UnsupportedInputError(name, "not an ELF file")
        self.is64 = data[_EI_CLASS : _EI_CLASS + 1] == b"\2"
        if len(data) < (_HEADER_SIZE_64 if self.is64 else _HEADER_SIZE_32):
            raise CorruptInputError(name, "truncated: the ELF header is cut short")
        if data[_EI_CLASS] not in (1, 2) or data[_EI_DATA] not in (1, 2):
            raise CorruptInputError(name, "unknown ELF class or byte order")
        self.big_endian = data[_EI_DATA] == 2
        self.osabi = data[_EI_OSABI]
        # Both headers are runs of address-sized fields between fixed-size ones.
        word: i64 = 8 if self.is64 else 4
        e_shoff = _E_ENTRY + 2 * word
        e_flags = e_shoff + word
        e_shentsize, e_shnum, e_shstrndx = e_flags + 10, e_flags + 12, e_flags + 14
        self._sh_offset: i64 = _SH_FLAGS + 2 * word
        self._sh_size: i64 = self._sh_offset + word
        self._sh_link: i64 = self._sh_size + word
        self._sh_info: i64 = self._sh_link + 4
        self._header_size: i64 = self._sh_info + 4 + 2 * word
        self._table = b""
        self.section_count = 0
        self._names = StringTable(name, b"\0")

        self.type = self._u16(data, _E_TYPE)
        self.machine = self._u16(data, _E_MACHINE)
        self.flags = self._u32(data, e_flags)
        table = self._address(data, e_shoff)
        if table == 0:
            return
        if self._u16(data, e_shentsize) != self._header_size:
            raise CorruptInputError(name, "the section headers have the wrong size")
        # Counts that overflow the ELF header are kept in the first section header.
        self.section_count = self._u16(data, e_shnum) or self._address(self._read_table(table, 1), self._sh_size)
        self._table = self._read_table(table, self.section_count)
        names = self._u16(data, e_shstrndx)
        self._names = self.strings(self.section_link(0) if names == SHN_XINDEX else names)

    @property
    def data(self) -> bytes:
        """The whole file or member, read when it is first asked for."""
        return self._contents.data

    def _read_table(self, offset: int, count: int) -> bytes:
        size = count * int(self._header_size)
        if offset + size > self._contents.size:
            raise CorruptInputError(self.name, "truncated: the section table lies past the end of the file")
        return self._contents.read(offset, size)

    def _u16(self, data: bytes, offset: i64) -> int:
        return read_u16_be(data, offset) if self.big_endian else read_u16_le(data, offset)

    def _u32(self, data: bytes, offset: i64) -> int:
        return read_u32_be(data, offset) if self.big_endian else read_u32_le(data, offset)

    def _address(self, data: bytes, offset: i64) -> int:
        first = self._u32(data, offset)
        if not self.is64:
            return first
        second = self._u32(data, offset + 4)
        return first << 32 | second if self.big_endian else second << 32 | first

    def _header(self, index: i64) -> i64:
        if not 0 <= index < self.section_count:
            raise CorruptInputError(self.name, f"section number {index} is out of range")
        return index * self._header_size

    def section_name(self, index: i64) -> str:
        return self._names.at(self._u32(self._table, self._header(index) + _SH_NAME))

    def section_type(self, index: i64) -> int:
        return self._u32(self._table, self._header(index) + _SH_TYPE)

    def section_flags(self, index: i64) -> int:
        return self._address(self._table, self._header(index) + _SH_FLAGS)

    def section_link(self, index: i64) -> int:
        return self._u32(self._table, self._header(index) + self._sh_link)

    def section_info(self, index: i64) -> int:
        return self._u32(self._table, self._header(index) + self._sh_info)

    def section_offset(self, index: i64) -> int:
        return self._address(self._table, self._header(index) + self._sh_offset)

    def section_size(self, index: i64) -> int:
        """How many bytes the section takes in the file. They are checked to lie inside it."""
        if index == 0 or self.section_type(index) == SHT_NOBITS:
            return 0
        size = self.section_memory_size(index)
        if self.section_offset(index) + size > self._contents.size:
            raise CorruptInputError(self.name, f"truncated: section {index} lies past the end of the file")
        return size

    def section_memory_size(self, index: i64) -> int:
        """How many bytes the section takes once it is loaded, whether or not the file holds them."""
        return self.checked_size(self._address(self._table, self._header(index) + self._sh_size))

    def checked_size(self, size: int) -> int:
        if size > _ADDRESS_SPACE:
            raise CorruptInputError(self.name, f"a size of {size:#x} bytes exceeds any address space")
        return size

    def section_alignment(self, index: i64) -> int:
        return self._address(self._table, self._header(index) + self._sh_info + 4)

    def section_data(self, index: i64) -> bytes:
        size, offset = self.section_size(index), self.section_offset(index)
        return self._contents.read(offset, size)

    def sections_data(self, indices: list[int]) -> list[bytes]:
        extents: list[tuple[int, int]] = []
        room = self._contents.size
        for index in indices:
            size = self.section_size(index)
            extents.append((self.section_offset(index) if size else 0, size))
            room -= size
        if room < 0:  # or a small file could fill the memory
            raise CorruptInputError(self.name, "its sections overlap")
        return self._contents.read_all(extents)

    def strings(self, index: i64) -> StringTable:
        return StringTable(self.name, self.section_data(index))

    def integers(self, code: str, data: bytes) -> list[int]:
        """Bytes as `array` items of the given type code, in the file's byte order."""
        values = array(code)
        values.frombytes(data[: len(data) - len(data) % values.itemsize])
        if self.big_endian != (sys.byteorder == "big"):
            values.byteswap()
        return values.tolist()

    def sections_of_type(self, type: int) -> list[int]:
        return [index for index in range(self.section_count) if self.section_type(index) == type]

    def sections_named(self, prefix: str) -> list[int]:
        """The sections whose names start so, in order. No other name is decoded."""
        offsets: set[int] = set()
        wanted = prefix.encode()
        offset = self._names.data.find(wanted)
        while offset >= 0:
            offsets.add(offset)
            offset = self._names.data.find(wanted, offset + 1)
        if not offsets:
            return []
        return [
            index
            for index in range(self.section_count)
            if self._u32(self._table, self._header(index) + _SH_NAME) in offsets
        ]

    @property
    def target(self) -> tuple[int, bool, bool]:
        """What must agree between the files of one link."""
        return self.machine, self.is64, self.big_endian
