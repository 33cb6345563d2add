"""LLVM's container format: nested blocks of records, at any bit offset.

Each entry starts with an abbreviation id. The first four ids are fixed; the others name a recipe for reading a record,
defined earlier in the block or, for all blocks of a kind, in the module's block-info block. A block states its
length, so readers only note where it is, and enter it if and when they need it.

Damage shows as ValueError or IndexError, which `Decoding` turns into an error about the file.
"""

from __future__ import annotations

from types import TracebackType
from typing import Final, final

from librt.strings import read_i64_le
from mypy_extensions import i64

from ldplugin.errors import CorruptInputError
from ldplugin.inputs.files import decode_name

# What `Cursor.next` returns, if not a record's code.
END: Final = -1
SUBBLOCK: Final = -2

_END_BLOCK: Final = 0
_ENTER_SUBBLOCK: Final = 1
_DEFINE_ABBREVIATION: Final = 2
_UNABBREVIATED: Final = 3
_SET_BLOCK_ID: Final = 1

_LITERAL: Final = 0
_FIXED: Final = 1
_VBR: Final = 2
_ARRAY: Final = 3
_CHAR6: Final = 4
_BLOB: Final = 5
_CHAR6_LETTERS: Final = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
_MAX_WIDTH: Final = 32
PADDING: Final = bytes(8)  # after the data, so that any field can be had with one 64-bit load


@final
class Decoding:
    """A `with` block in which the faults of a damaged file become one error that names it."""

    def __init__(self, file: str) -> None:
        self._file = file

    def __enter__(self) -> None:
        return None

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if isinstance(error, (LookupError, ValueError, OverflowError, RecursionError)):
            cause = str(error) if type(error) is ValueError else "a record is cut short or refers to nothing"
            raise CorruptInputError(self._file, f"damaged LLVM IR: {cause}") from None


@final
class Step:
    """How to read one field."""

    def __init__(self, encoding: i64, value: int) -> None:
        self.encoding: Final[i64] = encoding
        self.value: Final = value  # a literal, or a width


Abbreviations = dict[int, list[list[Step]]]  # by block id


@final
class Block:
    """Where a block's entries lie, in bits."""

    def __init__(self, id: i64, width: i64, start: i64, end: i64) -> None:
        self.id: Final[i64] = id
        self.width: Final[i64] = width  # of its abbreviation ids
        self.start: Final[i64] = start
        self.end: Final[i64] = end


@final
class Cursor:
    """Reads the entries of one block. After `next`, a record is in `fields` and `blob`, and a subblock in `inner`."""

    def __init__(self, data: bytes, block: Block, shared: Abbreviations) -> None:
        self._data: Final = data
        self._width: Final[i64] = block.width
        self._end: Final[i64] = block.end
        self._abbreviations = list(shared.get(block.id, []))
        self.position: i64 = block.start
        self.fields: list[int] = []
        self.blob = b""
        self.inner = block

    def fixed(self, width: i64) -> i64:
        position = self.position
        if position + width > self._end:
            raise ValueError("a block is cut short")
        self.position = position + width
        return read_i64_le(self._data, position >> 3) >> (position & 7) & ((1 << width) - 1)

    def vbr(self, width: i64) -> int:
        more: i64 = 1 << (width - 1)
        chunk = self.fixed(width)
        if chunk < more:
            return chunk
        value: int = chunk - more
        shift: int = 0
        while chunk >= more:
            shift += int(width) - 1
            if shift > 64:
                raise ValueError("a number is too long")
            chunk = self.fixed(width)
            value |= int(chunk & (more - 1)) << shift
        return value

    def _count(self, width: i64) -> i64:
        """Of things that follow, which take at least a bit each."""
        count = self.vbr(width)
        if count > int(self._end - self.position):
            raise ValueError("a record is longer than its block")
        return count

    def _align(self) -> None:
        self.position = (self.position + 31) & ~31

    def _skip_bytes(self, count: i64) -> None:
        self.position += count * 8
        if self.position > self._end:
            raise ValueError("the file is cut short")

    def next(self) -> int:
        while True:
            id = self.fixed(self._width)
            if id > _UNABBREVIATED:
                return self._abbreviated(self._abbreviations[id - _UNABBREVIATED - 1])
            if id == _UNABBREVIATED:
                code = self.vbr(6)
                self.fields = [self.vbr(6) for _field in range(self._count(6))]
                return code
            if id == _END_BLOCK:
                return END
            if id == _ENTER_SUBBLOCK:
                self._pass_subblock()
                return SUBBLOCK
            self._abbreviations.append(self._abbreviation())

    def _pass_subblock(self) -> None:
        id, width = self.vbr(8), self.vbr(4)
        if not 0 < width <= _MAX_WIDTH or id >> _MAX_WIDTH:
            raise ValueError("a block has an impossible header")
        self._align()
        words = self.fixed(32)
        start = self.position
        self._skip_bytes(words * 4)
        self.inner = Block(id, width, start, self.position)

    def _abbreviation(self) -> list[Step]:
        steps: list[Step] = []
        for _operand in range(self._count(5)):
            if self.fixed(1):
                steps.append(Step(_LITERAL, self.vbr(8)))
                continue
            encoding = self.fixed(3)
            width = self.vbr(5) if _FIXED <= encoding <= _VBR else 1
            if not _FIXED <= encoding <= _BLOB or width > _MAX_WIDTH:
                raise ValueError("an abbreviation makes no sense")
            steps.append(Step(encoding, width) if width else Step(_LITERAL, 0))
        return steps

    def _scalar(self, step: Step) -> int:
        if step.encoding == _FIXED:
            return self.fixed(step.value)
        if step.encoding == _VBR:
            return self.vbr(step.value)
        return _CHAR6_LETTERS[self.fixed(6)] if step.encoding == _CHAR6 else step.value

    def _abbreviated(self, steps: list[Step]) -> int:
        code = self._scalar(steps[0])
        fields: list[int] = []
        for index in range(1, len(steps)):
            step = steps[index]
            if step.encoding == _ARRAY:
                element = steps[index + 1]
                for _element in range(self._count(6)):
                    fields.append(self._scalar(element))
                break
            if step.encoding == _BLOB:
                size = self._count(6)
                self._align()
                start = self.position >> 3
                self._skip_bytes(size)
                self.blob = self._data[start : start + size]
                self._align()
            else:
                fields.append(self._scalar(step))
        self.fields = fields
        return code

    def text(self, start: int = 0) -> str:
        """The record's fields, as characters."""
        return decode_name(bytes(self.fields[start:]))

    def block_info(self) -> Abbreviations:
        """Reads a block-info block, whose abbreviations are for other blocks."""
        shared: Abbreviations = {}
        while (code := self.next()) != END:
            if code == _SET_BLOCK_ID:
                self._abbreviations = shared.setdefault(self.fields[0], [])
        return shared


def signed(field: int) -> int:
    """The sign is in the lowest bit, and a negative zero stands for the least number."""
    return (-(field >> 1) or -(1 << 63)) if field & 1 else field >> 1
