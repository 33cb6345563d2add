"""Reading input files."""

from __future__ import annotations

import os
from typing import Final, final

from librt.strings import read_u64_le
from mypy_extensions import i64, u64

from ldplugin.errors import InputError

# How deep scripts, response files and archives may include one another.
MAX_NESTING: Final = 32
# How often in all. Files that each include the next one twice would else take 2**32 steps.
MAX_INCLUDES: Final = 10_000
# Below this size one read of everything is quicker than several reads of parts.
_SMALL: Final = 32 * 1024
_HEAD: Final = 64
_LOW_BITS: Final[u64] = 0x7F7F7F7F7F7F7F7F
_FIRST_BITS: Final[u64] = 0x0101010101010101
_ALL_BITS: Final[u64] = 0xFFFFFFFFFFFFFFFF


def _unreadable(path: str, error: OSError | ValueError) -> InputError:
    return InputError(path, f"cannot read: {error.strerror if isinstance(error, OSError) else 'not a valid path'}")


def read_file(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except (OSError, ValueError) as error:
        raise _unreadable(path, error) from None


@final
class Contents:
    """A file or an archive member. `path` and `offset` say where it lies, as a plugin is told.

    Resolution needs a small part of an LTO object, so the bytes are read as they are asked for. No file stays open.
    """

    def __init__(self, name: str, path: str, offset: int, size: int, data: bytes | None = None) -> None:
        self.name = name
        self.path = path
        self.offset = offset
        self.size = size
        self._data = data
        self._head = b""
        # The working folder may change. Nothing is normalised, since `..` may follow a symbolic link.
        self._real_path = os.path.join(os.getcwd(), path) if data is None else path

    @staticmethod
    def of_file(path: str) -> Contents:
        try:
            size = os.stat(path).st_size
        except (OSError, ValueError) as error:
            raise _unreadable(path, error) from None
        if size > _SMALL:
            return Contents(path, path, 0, size)
        data = read_file(path)
        return Contents(path, path, 0, len(data), data)

    def part(self, name: str, start: int, size: int) -> Contents:
        return Contents(name, self.path, self.offset + start, size, self.read(start, size) if size <= _SMALL else None)

    @property
    def data(self) -> bytes:
        if self._data is None:
            self._data = self.read(0, self.size)
        return self._data

    def starts_with(self, magic: bytes) -> bool:
        return self.read(0, len(magic)) == magic

    def read(self, start: int, size: int) -> bytes:
        """Like a slice, it stops at the end."""
        if self._data is not None:
            return self._data[start : start + size]
        if start + size <= _HEAD:  # several ask what kind of file it is
            self._head = self._head or self.read_all([(0, min(_HEAD, self.size))])[0]
            return self._head[start : start + size]
        size = min(size, self.size - start)
        return self.read_all([(start, size)])[0] if size > 0 else b""

    def read_all(self, extents: list[tuple[int, int]]) -> list[bytes]:
        """Several parts, each a start and a size that lie within the file, for the price of opening it once."""
        if not extents:
            return []
        if self._data is not None:
            return [self._data[start : start + size] for start, size in extents]
        try:
            descriptor = os.open(self._real_path, os.O_RDONLY)
            try:
                parts = [os.pread(descriptor, size, self.offset + start) for start, size in extents]
            finally:
                os.close(descriptor)
        except OSError as error:
            raise _unreadable(self.name, error) from None
        for index, part in enumerate(parts):
            if len(part) < extents[index][1]:
                raise InputError(self.name, "the file changed while it was being read")
        return parts


def find_byte(data: bytes, byte: i64, start: i64) -> i64:
    """Like `bytes.find`, which compiled code has no fast way to call."""
    at, size, pattern = start, i64(len(data)), u64(byte) * _FIRST_BITS
    while at + 8 <= size:
        word = read_u64_le(data, at) ^ pattern
        if ((word & _LOW_BITS) + _LOW_BITS) | word | _LOW_BITS != _ALL_BITS:  # one of its bytes is zero
            break
        at += 8
    while at < size and i64(data[at]) != byte:
        at += 1
    return at if at < size else i64(-1)


def end_of_string(data: bytes, start: i64) -> i64:
    return find_byte(data, 0, start)


def decode_name(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encode_name(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def decode_text(name: str, data: bytes) -> str:
    if b"\0" in data:
        raise InputError(name, "not a text file (it holds NUL bytes); save it as UTF-8")
    return decode_name(data).removeprefix("\ufeff")
