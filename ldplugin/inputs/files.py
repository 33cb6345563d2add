"""Reading input files."""

from __future__ import annotations

from typing import Final, NamedTuple

from ldplugin.errors import InputError

# How deep scripts, response files and archives may include one another.
MAX_NESTING: Final = 32


class Contents(NamedTuple):
    """A file or an archive member. `path` and `offset` say where it lies, as a plugin is told."""

    name: str
    path: str
    offset: int
    data: bytes


def read_file(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError as error:
        raise InputError(path, f"cannot read: {error.strerror}") from None
    except ValueError:
        raise InputError(repr(path), "cannot read: not a valid path") from None


def decode_name(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def decode_text(name: str, data: bytes) -> str:
    if b"\0" in data:
        raise InputError(name, "not a text file (it holds NUL bytes); save it as UTF-8")
    return decode_name(data).removeprefix("\ufeff")
