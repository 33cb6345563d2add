"""Optimization and target option nodes: a function's own command line.

Each is one bitpack: variable-length values, some of them string indices, and then whole 64-bit words. The inferred
number of values may be off by a few trailing zeros. That is harmless as long as the values keep their places within
their words, so a rewritten string index is always exactly one word longer than it was.
"""

from typing import Final, final

from mypy_extensions import i64

from ldplugin.gcc.dialect import Dialect
from ldplugin.gcc.release import Release
from ldplugin.gcc.stream import (
    VL_GROUP_BITS,
    WORD_BITS,
    InputStream,
    InputStrings,
    MalformedError,
    OutputStream,
    OutputStrings,
)

_GROUPS_PER_WORD: Final = WORD_BITS // VL_GROUP_BITS
_STRING_DRIFT: Final = 3  # point releases add or drop a few parameters ahead of the strings


@final
class OptionNode:
    def __init__(self, values: list[int], groups: list[int], strings: dict[int, bytes], words: bytes) -> None:
        self.values: Final = values  # in the places of strings: their indices in the section that was read
        self.groups: Final = groups  # how long each was. Some are signed, so the value alone does not tell.
        self.strings: Final = strings
        self.words: Final = words

    def copy(self) -> "OptionNode":
        return OptionNode(self.values.copy(), self.groups.copy(), self.strings.copy(), self.words)

    def identity(self) -> object:
        """Equal for equal options, whichever sections they came from."""
        values: list[object] = list(self.values)
        groups = self.groups.copy()
        for place, text in self.strings.items():
            values[place], groups[place] = text, 0
        return tuple(values), tuple(groups), self.words

    def write(self, out: OutputStream, strings: OutputStrings) -> None:
        """Completes the open bitpack."""
        for place, value in enumerate(self.values):
            if self.strings and place in self.strings:
                out.vl(strings.c_string(self.strings[place]), self.groups[place] + _GROUPS_PER_WORD)
            else:
                out.vl(value, self.groups[place])
        out.close_bitpack()
        out.write(self.words)


def read_target_node(stream: InputStream, strings: InputStrings, dialect: Dialect) -> OptionNode:
    node = _read_node(stream, dialect.target_strings, dialect.target_words)
    for place, index in enumerate(node.values):
        if index:
            node.strings[place] = strings.c_string_at(index)
    return node


def _read_node(stream: InputStream, count: i64, words: i64) -> OptionNode:
    values: list[int] = []
    groups: list[int] = []
    for _value in range(count):
        value, length = stream.vl_and_groups()
        values.append(value)
        groups.append(length)
    stream.close_bitpack()
    start = stream.pos
    stream.skip_numbers(words)
    return OptionNode(values, groups, {}, stream.data[start : stream.pos])


def read_optimization_node(
    stream: InputStream, strings: InputStrings, release: Release, dialect: Dialect
) -> OptionNode:
    node = _read_node(stream, dialect.optimization_values, dialect.optimization_words)
    for usual in release.optimization_strings:
        for place in range(usual - _STRING_DRIFT, usual + _STRING_DRIFT + 1):
            text = _numeric_string(strings, node.values[place])
            if text:
                node.strings[place] = text
    return node


def _numeric_string(strings: InputStrings, index: int) -> bytes:
    """The strings of an optimization node are all like `16:11:8`. Their neighbours are flags, which point at none."""
    if index <= 1:
        return b""
    try:
        text = strings.c_string_at(index)
    except (MalformedError, IndexError):
        return b""
    return b"" if text.strip(b"0123456789:,") else text
