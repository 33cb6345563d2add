"""The ELF object around an LTRANS file's sections. GCC reads nothing from it but their names and contents."""

import struct
from typing import Final, final

from ldplugin.inputs.elf import ET_REL, SHF_EXCLUDE, ElfFile
from ldplugin.inputs.files import encode_name

_SHT_PROGBITS: Final = 1
_SHT_STRTAB: Final = 3
_SHN_LORESERVE: Final = 0xFF00
_NAMES_INDEX: Final = 1


@final
class Container:
    """Takes its class, byte order and machine from one of the link's inputs."""

    def __init__(self, like: ElfFile) -> None:
        order, address = (">" if like.big_endian else "<"), ("Q" if like.is64 else "I")
        self._like: Final = like
        self._header: Final = struct.Struct(f"{order}4s5B7xHHI3{address}I6H")
        self._section: Final = struct.Struct(f"{order}II4{address}II2{address}")
        self._chunks: Final[list[bytes]] = [b""]  # the header comes first, but is known last
        self._size = self._header.size
        self._names: Final[list[bytes]] = [b"", b".shstrtab"]
        self._names_size = len(b"\0.shstrtab\0")
        self._sections: Final[list[bytes]] = []

    def add(self, name: str, chunks: list[bytes]) -> None:
        start = self._size
        for chunk in chunks:
            self._size += len(chunk)
        self._chunks.extend(chunks)
        self._sections.append(self._entry(self._names_size, _SHT_PROGBITS, SHF_EXCLUDE, start, self._size - start))
        self._names.append(encode_name(name))
        self._names_size += len(self._names[-1]) + 1

    def _entry(self, name: int, kind: int, flags: int, offset: int, size: int) -> bytes:
        return self._section.pack(name, kind, flags, 0, offset, size, 0, 0, 1 if kind else 0, 0)

    def finish(self) -> list[bytes]:
        like = self._like
        padding = -(self._size + self._names_size) % 8
        table_offset = self._size + self._names_size + padding
        count = len(self._sections) + 2
        extended = count >= _SHN_LORESERVE  # then the count moves to the null section
        identity = (b"\x7fELF", 2 if like.is64 else 1, 2 if like.big_endian else 1, 1, like.osabi, 0)
        layout = (self._header.size, 0, 0, self._section.size, 0 if extended else count, _NAMES_INDEX)
        self._chunks[0] = self._header.pack(*identity, ET_REL, like.machine, 1, 0, 0, table_offset, like.flags, *layout)
        return [
            *self._chunks,
            b"\0".join(self._names) + bytes(1 + padding),
            self._entry(0, 0, 0, 0, count if extended else 0),
            self._entry(1, _SHT_STRTAB, 0, self._size, self._names_size),
            b"".join(self._sections),
        ]
