"""The streamer's encodings: LEB128 numbers, C strings and bitpacks.

Numbers are 64-bit and two's complement here, so an unsigned one with its top bit set reads as negative. That way the
compiled build, whose integers wrap, and the uncompiled one, whose integers grow, agree.

A bitpack is a run of 64-bit words, each stored as an unsigned LEB128 and filled from the low bit. A field that does
not fit in the current word starts the next one.
"""

from typing import Final, final

from librt.strings import BytesWriter, read_i64_le
from mypy_extensions import i64, u8

from ldplugin.inputs.files import end_of_string

WORD_BITS: Final = 64
_LAST_GROUP_SHIFT: Final = 63  # the tenth byte of a LEB128 holds only the top bit
_GROUPS: Final[i64] = 0x7F7F7F7F7F7F7F7F
_FIRST_BITS: Final = 0x0101010101010101
_LOW_57_BITS: Final = (1 << 57) - 1
VL_GROUP_BITS: Final = 4  # a variable-length value in a bitpack: three data bits and a "more" bit per group


class MalformedError(Exception):
    """The bytes do not follow the format. Whoever knows the file and section turns this into an InputError."""


class UnsupportedError(Exception):
    """The bytes hold a construct that we cannot carry. It is turned into an InputError like MalformedError."""


@final
class Run:
    """Consecutive fixed-width fields of a bitpack, read and written as one number.

    `fields` are names, with `:WIDTH` after those wider than one bit.
    """

    def __init__(self, *fields: str) -> None:
        self.width: i64 = 0
        self.glue: i64 = 0  # bit N is set where bits N-1 and N are one field, which no word boundary may split
        self._masks: dict[str, int] = {}
        for field in " ".join(fields).split():
            name, _, digits = field.partition(":")
            width: i64 = int(digits or 1)
            mask: i64 = ((1 << width) - 1) << self.width
            self._masks[name] = mask
            self.glue |= mask ^ (1 << self.width)
            self.width += width

    def mask(self, name: str) -> i64:
        """The bits of a field; 0 for one that this run lacks, which therefore always reads as clear."""
        return self._masks.get(name, 0)

    def head(self, room: i64) -> i64:
        """How many leading bits go into a word that has only `room` left."""
        while self.glue >> room & 1:
            room -= 1
        return room


def field_of(word: i64, mask: i64) -> i64:
    return (word & mask) // (mask & -mask) if mask else i64(0)


def with_field(word: i64, mask: i64, value: i64) -> i64:
    return word & ~mask | value * (mask & -mask)


def with_flag(word: i64, mask: i64, value: bool) -> i64:
    return word | mask if value else word & ~mask


@final
class InputStream:
    """A cursor over one stream. Reading past the end raises IndexError or MalformedError."""

    def __init__(self, data: bytes) -> None:
        self.data: Final = data
        self.pos: i64 = 0
        self._word: i64 = 0
        self._room: i64 = 0  # bits of the word that are still unread

    def remaining(self) -> i64:
        return len(self.data) - self.pos

    def byte(self) -> i64:
        value: i64 = self.data[self.pos]
        self.pos += 1
        return value

    def uhwi(self) -> i64:
        value: i64 = self.data[self.pos]
        if value >= 0x80:
            return self._long_number(False)
        self.pos += 1
        return value

    def hwi(self) -> i64:
        value: i64 = self.data[self.pos]
        if value >= 0x80:
            return self._long_number(True)
        self.pos += 1
        return (value ^ 0x40) - 0x40

    def _long_number(self, signed: bool) -> i64:
        """Takes eight bytes at once, of which each holds seven bits."""
        if self.pos + 8 > len(self.data):
            return self._number_by_bytes(signed, 0, 0)
        word = read_i64_le(self.data, self.pos)
        ends = ~word & ~_GROUPS
        used = (ends & -ends) - 1
        value = word & used & _GROUPS
        value = value & 0x007F007F007F007F | (value >> 1) & 0x3F803F803F803F80
        value = value & 0x00003FFF00003FFF | (value >> 2) & 0x0FFFC0000FFFC000
        value = value & 0x0FFFFFFF | value >> 32 << 28
        length = (used & _FIRST_BITS) * _FIRST_BITS >> 56 & 0xF  # the sum of the bytes
        self.pos += length
        if not ends:
            return self._number_by_bytes(signed, value, 56)
        return _with_sign(value, 7 * length) if signed else value

    def _number_by_bytes(self, signed: bool, value: i64, shift: i64) -> i64:
        while True:
            byte = self.byte()
            if shift == _LAST_GROUP_SHIFT:
                if byte >= 0x80:
                    raise MalformedError("a number is longer than 64 bits")
                return value | -(byte & 1) << shift
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return _with_sign(value, shift) if signed else value

    def count(self) -> i64:
        """The number of items that follow, each of at least a byte: safe to loop over and to allocate for."""
        return self.bounded(self.uhwi())

    def bounded(self, count: i64) -> i64:
        if count < 0 or count > self.remaining():
            raise MalformedError(f"a count of {count} exceeds what is left")
        return count

    def skip_numbers(self, count: i64) -> None:
        data, pos = self.data, self.pos
        while count > 0:
            count -= 1 - (i64(data[pos]) >> 7)
            pos += 1
        self.pos = pos

    def take(self, size: i64) -> bytes:
        start = self.pos
        self.pos += self.bounded(size)
        return self.data[start : self.pos]

    def cstring(self) -> bytes:
        start, end = self.pos, end_of_string(self.data, self.pos)
        if end < 0:
            raise MalformedError("a string is not terminated")
        self.pos = end + 1
        return self.data[start:end] if end > start else b""

    def open_bitpack(self) -> None:
        self._word = self.uhwi()
        self._room = WORD_BITS

    def close_bitpack(self) -> None:
        """Unused bits are zero, so a set one shows that we have misread the layout."""
        if self._room and self._word:
            raise MalformedError("a bitpack has stray bits")

    def bits(self, width: i64) -> i64:
        if width > self._room:
            self.open_bitpack()
        value = self._word & ((1 << width) - 1)
        self._word >>= width
        self._room -= width
        return value

    def run(self, run: Run) -> i64:
        if run.width <= self._room:
            return self.bits(run.width)
        head = run.head(self._room)
        value = self.bits(head)
        self.open_bitpack()
        return value | self.bits(run.width - head) << head

    def vl(self) -> i64:
        return self.vl_and_groups()[0]

    def vl_and_groups(self) -> tuple[i64, i64]:
        word, room = self._word, self._room
        value: i64 = 0
        groups: i64 = 0
        more = True
        while more:
            if room < VL_GROUP_BITS:
                word, room = self.uhwi(), WORD_BITS
            if 3 * groups < _LAST_GROUP_SHIFT:
                value |= (word & 7) << 3 * groups
            elif word & 1:
                value |= -1 << _LAST_GROUP_SHIFT
            more = word & 8 != 0
            word >>= VL_GROUP_BITS
            room -= VL_GROUP_BITS
            groups += 1
        self._word, self._room = word, room
        return value, groups

    def signed_vl(self) -> i64:
        value, groups = self.vl_and_groups()
        return sign_extended(value, groups)


def sign_extended(value: i64, groups: i64) -> i64:
    """A variable-length value that was written as a signed one."""
    return _with_sign(value, 3 * groups) if 3 * groups < WORD_BITS else value


def _with_sign(value: i64, width: i64) -> i64:
    sign: i64 = 1 << width - 1
    return (value ^ sign) - sign


@final
class OutputStream:
    def __init__(self) -> None:
        self.buffer: Final = BytesWriter()
        self._word: i64 = 0
        self._used: i64 = 0

    def size(self) -> i64:
        return len(self.buffer)

    def getvalue(self) -> bytes:
        return self.buffer.getvalue()

    def write(self, data: bytes) -> None:
        self.buffer.write(data)

    def uhwi(self, value: i64) -> None:
        while value & ~0x7F:
            self.buffer.append(u8(value & 0x7F | 0x80))
            value = value >> 7 & _LOW_57_BITS
        self.buffer.append(u8(value))

    def hwi(self, value: i64) -> None:
        while value >= 0x40 or value < -0x40:
            self.buffer.append(u8(value & 0x7F | 0x80))
            value >>= 7
        self.buffer.append(u8(value & 0x7F))

    def cstring(self, text: bytes) -> None:
        self.buffer.write(text)
        self.buffer.append(u8(0))

    def close_bitpack(self) -> None:
        self.uhwi(self._word)
        self._word = 0
        self._used = 0

    def bits(self, value: i64, width: i64) -> None:
        if self._used + width > WORD_BITS:
            self.close_bitpack()
        if value:  # also keeps an empty field from shifting by a whole word
            self._word |= value << self._used
        self._used += width

    def flag(self, value: bool) -> None:
        self.bits(1 if value else 0, 1)

    def run(self, value: i64, run: Run) -> None:
        if self._used + run.width <= WORD_BITS:
            self.bits(value, run.width)
            return
        head = run.head(WORD_BITS - self._used)
        self.bits(value & ((1 << head) - 1), head)
        self.close_bitpack()
        self.bits(value >> head, run.width - head)

    def vl(self, value: i64, groups: i64 = 1) -> None:
        """Writes at least `groups` groups."""
        while value & ~7 or groups > 1:
            self.bits(value & 7 | 8, VL_GROUP_BITS)
            value = value >> 3 & ((1 << 61) - 1)
            groups -= 1
        self.bits(value, VL_GROUP_BITS)


@final
class InputStrings:
    """A section's string table. An index is 1 + the offset of a length and that many bytes; 0 is no string."""

    def __init__(self, data: bytes, start: i64 = 0) -> None:
        """The table is what follows `start`."""
        self.data: Final = data
        self._stream: Final = InputStream(data)
        self._start: Final[i64] = start

    def at(self, index: i64) -> bytes:
        stream = self._stream
        if index <= 0 or index > len(stream.data) - self._start:
            raise MalformedError("a string lies outside the string table")
        stream.pos = self._start + index - 1
        return stream.take(stream.uhwi())

    def c_string_at(self, index: i64) -> bytes:
        text = self.at(index)
        if not text.endswith(b"\0"):
            raise MalformedError("a string is not terminated")
        return text[:-1]


@final
class OutputStrings:
    def __init__(self) -> None:
        self.stream: Final = OutputStream()
        self.stream.uhwi(0)
        self._c_strings: Final[dict[bytes, int]] = {}

    def add(self, text: bytes) -> i64:
        index = self.stream.size() + 1
        self.stream.uhwi(len(text))
        self.stream.write(text)
        return index

    def c_string(self, text: bytes) -> i64:
        """The index of a terminated string, such as a file name, which is stored once however often it is used."""
        index = self._c_strings.get(text, 0)
        if not index:
            index = self._c_strings[text] = self.add(text + b"\0")
        return index
