"""The summary block: for each definition its size, calls and references, so that a link need not read bodies."""

from typing import Final

from ldplugin.llvm.bitstream import END, Cursor
from resolution.callgraph import ADDRESS, LOAD, STORE
from resolution.llvm.ir import HOTNESS, Call, Global, Ref

_FUNCTION: Final = 1
_FUNCTION_WITH_HOTNESS: Final = 2
_VARIABLE: Final = 3
_ALIAS: Final = 7
_VERSION: Final = 10
_VALUE_GUID: Final = 16
_FUNCTION_WITH_FREQUENCIES: Final = 19
_VTABLE: Final = 23
_OLDEST_VERSION: Final = 7  # older records have fewer fields

_NOT_IMPORTABLE: Final = 1 << 4
_LIVE: Final = 1 << 5
_NO_INLINE: Final = 1 << 4
_ALWAYS_INLINE: Final = 1 << 5
_READ_ONLY: Final = 1 << 0
_WRITE_ONLY: Final = 1 << 1
_HOTNESS_MASK: Final = 7
_FIRST_REF: Final = 7


def read_summary(cursor: Cursor, values: list[Global]) -> None:
    guids: dict[int, int] = {}  # by value id: functions that only a profile names
    while (code := cursor.next()) != END:
        fields = cursor.fields
        if code == _VERSION and fields[0] < _OLDEST_VERSION:
            return
        if code == _VALUE_GUID:
            guids[fields[0]] = fields[1] << 32 | fields[2] if len(fields) > 2 else fields[1]
        elif code in (_FUNCTION, _FUNCTION_WITH_HOTNESS, _FUNCTION_WITH_FREQUENCIES):
            _read_function(code, fields, values, guids)
        elif code in (_VARIABLE, _VTABLE):
            variable = _summarized(fields, values)
            variable.read_only = fields[2] & _READ_ONLY != 0
            variable.write_only = fields[2] & _WRITE_ONLY != 0
            variable.refs = [Ref(values[id]) for id in (fields[3:] if code == _VARIABLE else fields[4 : 4 + fields[3]])]
        elif code == _ALIAS:
            _summarized(fields, values)


def _summarized(fields: list[int], values: list[Global]) -> Global:
    value = values[fields[0]]
    value.summarized = True
    value.importable = fields[1] & _NOT_IMPORTABLE == 0
    value.live = fields[1] & _LIVE != 0
    return value


def _read_function(code: int, fields: list[int], values: list[Global], guids: dict[int, int]) -> None:
    function = _summarized(fields, values)
    function.size, flags, refs, loaded, stored = fields[2], fields[3], fields[4], fields[5], fields[6]
    function.no_inline = flags & _NO_INLINE != 0
    function.always_inline = flags & _ALWAYS_INLINE != 0
    # What is only loaded and what is only stored come last among the references.
    for index in range(refs):
        use = STORE if index >= refs - stored else LOAD if index >= refs - stored - loaded else ADDRESS
        id = fields[_FIRST_REF + index]
        if id not in guids:
            function.refs.append(Ref(values[id], use))
    index = _FIRST_REF + refs
    while index < len(fields):
        id = fields[index]
        hotness = HOTNESS[fields[index + 1] & _HOTNESS_MASK if code == _FUNCTION_WITH_HOTNESS else 0]
        if id in guids:
            function.profiled_calls.append((guids[id], hotness))
        else:
            function.calls.append(Call(values[id], hotness))
        index += 1 if code == _FUNCTION else 2
