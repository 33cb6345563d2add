"""GNU, BSD and thin archives."""

from __future__ import annotations

import os
import struct
from typing import Final, final

from ldplugin.errors import CorruptInputError, InputError
from ldplugin.inputs.files import MAX_NESTING, Contents, decode_name
from resolution.resolver.inputs import ArchiveIndex

_MAGIC: Final = b"!<arch>\n"
_THIN_MAGIC: Final = b"!<thin>\n"
_HEADER_SIZE: Final = 60
_NAME_END: Final = 16
_SIZE_START: Final = 48
_SIZE_END: Final = 58
_BSD_LONG_NAME: Final = "#1/"
_LONG_NAMES: Final = "//"
# The names of an index, with the `struct` code of its numbers.
_GNU_INDEXES: Final = {"/": "I", "/SYM64/": "Q"}
_BSD_INDEXES: Final = {"__.SYMDEF": "I", "__.SYMDEF SORTED": "I", "__.SYMDEF_64": "Q", "__.SYMDEF_64 SORTED": "Q"}


def is_archive(contents: Contents) -> bool:
    return contents.read(0, len(_MAGIC)) in (_MAGIC, _THIN_MAGIC)


@final
class Member:
    def __init__(self, name: str, offset: int, size: int, origin: int) -> None:
        self.name = name
        self.offset = offset  # of its data
        self.size = size
        self.origin = origin  # if not 0, `name` is another archive, and this the member's header in it


@final
class ArchiveFile:
    def __init__(self, file: Contents) -> None:
        self.path = file.path
        self._file = file
        self.thin = file.starts_with(_THIN_MAGIC)
        self.members: list[Member] = []
        self.index: ArchiveIndex | None = None
        self._numbers: dict[int, int] = {}  # by the offset of the header
        self._long_names = b""
        self._nested: dict[str, ArchiveFile] = {}
        self._read_headers()

    def member_name(self, number: int) -> str:
        return f"{self.path}({self.members[number].name})"

    def member_path(self, number: int) -> str:
        """The file that holds a member's bytes."""
        return os.path.join(os.path.dirname(self.path), self.members[number].name) if self.thin else self.path

    def contents(self, number: int, depth: int = 0) -> Contents:
        member, name, path = self.members[number], self.member_name(number), self.member_path(number)
        if not self.thin:
            return self._file.part(name, member.offset, member.size)
        if member.origin and path in self._nested:
            return self._nested_contents(path, member, depth)
        try:
            file = Contents.of_file(path)
        except InputError as error:
            raise InputError(name, f"{error.cause} (a thin archive only points at {path})") from None
        if not member.origin:
            file.name = name
            return file
        self._nested[path] = ArchiveFile(file)
        return self._nested_contents(path, member, depth)

    def _nested_contents(self, path: str, member: Member, depth: int) -> Contents:
        nested = self._nested[path]
        if member.origin not in nested._numbers or depth > MAX_NESTING:
            raise CorruptInputError(self.path, f"the thin archive no longer matches {path}; make it again")
        return nested.contents(nested._numbers[member.origin], depth + 1)

    def _read_headers(self) -> None:
        file, header = self._file, len(_MAGIC)
        index: Member | None = None
        while header < file.size:
            start = header + _HEADER_SIZE
            if start > file.size:
                raise CorruptInputError(self.path, "truncated: a member's header is cut short", offset=header)
            fields = file.read(header, _HEADER_SIZE)
            if fields[_SIZE_END:] != b"`\n":
                raise CorruptInputError(self.path, "a member's header is damaged", offset=header)
            name = decode_name(fields[:_NAME_END]).rstrip(" ")
            size = self._number(decode_name(fields[_SIZE_START:_SIZE_END]), header)
            stored = not self.thin or name == _LONG_NAMES or name in _GNU_INDEXES
            end = start + size if stored else start
            if end > file.size:
                raise CorruptInputError(self.path, "truncated: a member lies past the end of the file", offset=header)
            if name == _LONG_NAMES:
                self._long_names = file.read(start, size)
            elif name in _GNU_INDEXES:
                index = Member(name, start, size, 0)
            else:
                member = self._member(name, start, size, header)
                if member.name in _BSD_INDEXES:
                    index = member
                else:
                    self._numbers[header] = len(self.members)
                    self.members.append(member)
            header = end + end % 2
        if index is not None:
            self.index = self._read_index(index)

    def _number(self, field: str, header: int) -> int:
        digits = field.strip()
        if not (digits.isascii() and digits.isdigit()):
            raise CorruptInputError(self.path, "a member's header is damaged", offset=header)
        return int(digits)

    def _member(self, name: str, start: int, size: int, header: int) -> Member:
        if name.startswith(_BSD_LONG_NAME) and name != _BSD_LONG_NAME:
            length = min(self._number(name[len(_BSD_LONG_NAME) :], header), size)
            return Member(decode_name(self._file.read(start, length)).rstrip("\0"), start + length, size - length, 0)
        if not name.startswith("/"):
            return Member(name.removesuffix("/"), start, size, 0)
        position, _, origin = name[1:].removesuffix("/").partition(":")
        first = self._number(position, header)
        last = self._long_names.find(b"\n", first)
        if last < 0:
            raise CorruptInputError(self.path, "a member's name lies outside the table of names", offset=header)
        long_name = decode_name(self._long_names[first:last]).removesuffix("/")
        return Member(long_name, start, size, self._number(origin, header) if origin else 0)

    def _read_index(self, member: Member) -> ArchiveIndex:
        data = self._file.read(member.offset, member.size)
        try:
            if member.name in _GNU_INDEXES:
                names, headers = _gnu_index(data, _GNU_INDEXES[member.name])
            else:
                names, headers = _bsd_index(data, _BSD_INDEXES[member.name])
        except (struct.error, ValueError, OverflowError):
            raise CorruptInputError(self.path, "the archive's index is damaged; rebuild it with gcc-ranlib") from None
        index = ArchiveIndex([], [])
        for name, header in zip(names, headers, strict=False):
            number = self._numbers.get(header)
            if number is None:
                raise CorruptInputError(self.path, "truncated, or the index points at no member", offset=header)
            if name.find("@@") >= 0:
                # The default version answers both to its full name and to the bare one.
                index.names.append(name.replace("@@", "@"))
                index.members.append(number)
                name = name.partition("@@")[0]
            index.names.append(name)
            index.members.append(number)
        return index


def _gnu_index(data: bytes, code: str) -> tuple[list[str], list[int]]:
    """A count, that many header offsets, then as many names."""
    width = struct.calcsize(">" + code)
    count = struct.unpack_from(">" + code, data)[0]
    headers = list(struct.unpack_from(f">{count}{code}", data, width))
    return decode_name(data[width * (count + 1) :]).split("\0"), headers


def _bsd_index(data: bytes, code: str) -> tuple[list[str], list[int]]:
    """A size, pairs of name offset and header offset, then a sized string table. The byte order is not recorded."""
    width = struct.calcsize("<" + code)
    order = "<" if struct.unpack_from("<" + code, data)[0] < len(data) else ">"
    size = struct.unpack_from(order + code, data)[0]
    pairs = struct.unpack_from(f"{order}{size // width}{code}", data, width)
    strings = data[size + 2 * width :]
    return [decode_name(strings[offset : strings.index(0, offset)]) for offset in pairs[::2]], list(pairs[1::2])
