"""Just enough of the metadata blocks to tell which file a scope of the debug information lies in."""

from __future__ import annotations

from typing import Final, final

from ldplugin.inputs.files import decode_name
from ldplugin.llvm.bitstream import END, PADDING, SUBBLOCK, Block, Cursor
from resolution.walkers.code import Location

_FILE: Final = 16
_SUBPROGRAM: Final = 21
_STRINGS: Final = 35
_WITHOUT_NUMBER: Final = (SUBBLOCK, 4, 6, 10, 36, 38, 39)  # names, kinds, attachments and the index
_FILE_FIELDS: Final = {_SUBPROGRAM: 4, 22: 2, 23: 2}  # of subprograms and the two kinds of lexical block
_SUBPROGRAM_LINE: Final = 5


@final
class Metadata:
    """Nodes are numbered from 1, and those of a function continue its module's."""

    def __init__(self, outer: Metadata | None = None) -> None:
        self._outer = outer
        self._count: int = 0 if outer is None else outer._count
        self._strings: dict[int, bytes] = {}
        self._nodes: dict[int, tuple[int, list[int]]] = {}

    def read(self, cursor: Cursor) -> None:
        while (code := cursor.next()) != END:
            if code == _STRINGS:
                self._read_strings(cursor.blob, cursor.fields[0], cursor.fields[1])
            elif code not in _WITHOUT_NUMBER:
                self._count += 1
                if code == _FILE or code in _FILE_FIELDS:
                    self._nodes[self._count] = code, cursor.fields

    def _read_strings(self, blob: bytes, count: int, offset: int) -> None:
        """Their lengths come first, and their characters from `offset` on."""
        lengths = Cursor(blob + PADDING, Block(0, 2, 0, len(blob) * 8), {})
        for _ in range(count):
            end = offset + lengths.vbr(6)
            self._count += 1
            self._strings[self._count] = blob[offset:end]
            offset = end

    def _node(self, number: int) -> tuple[int, list[int]] | None:
        return self._nodes.get(number) or (self._outer._node(number) if self._outer else None)

    def _string(self, number: int) -> str:
        if number not in self._strings and self._outer is not None:
            return self._outer._string(number)
        return decode_name(self._strings.get(number, b""))

    def location(self, scope: int, line: int, column: int) -> Location | None:
        node = self._node(scope)
        file = self._node(node[1][_FILE_FIELDS[node[0]]]) if node and line else None
        return None if file is None else Location(self._string(file[1][1]), line, column, self._string(file[1][2]))

    def subprogram_location(self, number: int) -> Location | None:
        node = self._node(number)
        return self.location(number, node[1][_SUBPROGRAM_LINE], 0) if node and node[0] == _SUBPROGRAM else None
