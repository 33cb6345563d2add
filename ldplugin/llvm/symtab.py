"""The symbols that a linker is shown. Bitcode has a table of them; for text they are worked out as LLVM would."""

from __future__ import annotations

import re
from typing import Final, final

from librt.strings import read_u32_le

from ldplugin.inputs.files import decode_name
from resolution.llvm.ir import IFUNC, VARIABLE, Global, Module
from resolution.llvm.layout import Layout
from resolution.resolver.inputs import InputFile, InputSymbol
from resolution.resolver.libcalls import libcalls_among
from resolution.symbols import SymbolKind, SymbolType, Visibility

_KNOWN_VERSIONS: Final = (3, 4)
# The table is 32-bit words. These are byte offsets of the header's (offset, count) pairs.
_MODULES: Final = 12
_COMDATS: Final = 20
_SYMBOLS: Final = 28
_UNCOMMONS: Final = 36
_COMDAT_SIZE: Final = 12  # name, selection kind
_SYMBOL_SIZE: Final = 24  # name, IR name, comdat, flags
_UNCOMMON_SIZE: Final = 24  # common size and alignment, COFF fallback name, section name
_NO_COMDAT: Final = 0xFFFFFFFF
_NO_DEDUPLICATE: Final = 3

_VISIBILITY_MASK: Final = 3
_HAS_UNCOMMON: Final = 1 << 2
_UNDEFINED: Final = 1 << 3
_WEAK: Final = 1 << 4
_COMMON: Final = 1 << 5
_USED: Final = 1 << 7
_OMITTABLE: Final = 1 << 9
_GLOBAL: Final = 1 << 10
_NOT_FOR_THE_LINKER: Final = 1 << 11
_CODE: Final = 1 << 13
_VISIBILITIES: Final = {"default": Visibility.DEFAULT, "hidden": Visibility.HIDDEN, "protected": Visibility.PROTECTED}
_VISIBILITY_NUMBERS: Final = list(_VISIBILITIES.values())


@final
class Entry:
    """A symbol, with what LLVM knows of it beyond what the linker is told."""

    def __init__(self, symbol: InputSymbol, spelling: str) -> None:
        self.symbol = symbol
        self.spelling = spelling
        self.used = False  # it must be kept, although no use of it is visible
        self.omittable = False  # whoever needs it has a copy, and nobody compares its address
        self.section = ""


def _kind(undefined: bool, weak: bool, common: bool) -> SymbolKind:
    if undefined:
        return SymbolKind.WEAKUNDEF if weak else SymbolKind.UNDEF
    return SymbolKind.COMMON if common else SymbolKind.WEAKDEF if weak else SymbolKind.DEF


@final
class SymbolTable:
    def __init__(self, blob: bytes, strings: bytes) -> None:
        self._blob = blob
        self._strings = strings

    def _word(self, offset: int) -> int:
        return read_u32_le(self._blob, offset)

    def _string(self, offset: int) -> str:
        start = self._word(offset)
        end = start + self._word(offset + 4)
        if end > len(self._strings):
            raise ValueError("a symbol's name lies outside the string table")
        return decode_name(self._strings[start:end])

    def describes(self, modules: int) -> bool:
        """Files that were joined with `llvm-cat` keep the table of one part."""
        return bool(self._blob) and self._word(0) in _KNOWN_VERSIONS and self._word(_MODULES + 4) == modules

    def add_to(self, file: InputFile) -> list[Entry]:
        entries: list[Entry] = []
        first, uncommon = self._word(_SYMBOLS), self._word(_UNCOMMONS) - _UNCOMMON_SIZE
        for index in range(self._word(_SYMBOLS + 4)):
            row = first + index * _SYMBOL_SIZE
            flags = self._word(row + 20)
            if flags & _HAS_UNCOMMON:
                uncommon += _UNCOMMON_SIZE
            if flags & _NOT_FOR_THE_LINKER or not flags & _GLOBAL:
                continue
            name = self._string(row)
            kind = _kind(flags & _UNDEFINED != 0, flags & _WEAK != 0, flags & _COMMON != 0)
            type = SymbolType.FUNCTION if flags & _CODE else SymbolType.VARIABLE
            size = self._word(uncommon) if flags & _COMMON else 0
            visibility = _VISIBILITY_NUMBERS[flags & _VISIBILITY_MASK]
            entry = Entry(file.add(name, kind, visibility, type, size, self._comdat(self._word(row + 16))), name)
            entry.used, entry.omittable = flags & _USED != 0, flags & _OMITTABLE != 0
            entry.section = self._string(uncommon + 16) if flags & _HAS_UNCOMMON else ""
            entries.append(entry)
        return entries

    def _comdat(self, index: int) -> str:
        if index == _NO_COMDAT:
            return ""
        row = self._word(_COMDATS) + index * _COMDAT_SIZE
        return "" if self._word(row + 8) == _NO_DEDUPLICATE else self._string(row)


def listed_in(module: Module, *lists: str) -> list[Global]:
    """The members of special variables such as `llvm.used`."""
    return [ref.target for value in module.globals if value.name in lists for ref in value.refs]


def derive_symbols(module: Module, file: InputFile) -> list[Entry]:
    """In the table's order: functions, variables, aliases, ifuncs, and then what top-level asm defines."""
    used = set(listed_in(module, "llvm.used", "llvm.compiler.used"))
    libcalls = set(libcalls_among([value.name for value in module.globals]))
    entries: list[Entry] = []
    for value in sorted(module.globals, key=lambda value: value.kind != "function"):
        if value.is_local or value.is_intrinsic:
            continue
        base = value.base_object() if value.kind != IFUNC or value.target is None else value.target.base_object()
        undefined = not value.defined or value.linkage == "available_externally"
        kind = _kind(undefined, value.is_weak, value.linkage == "common")
        type = SymbolType.FUNCTION if value.is_code else SymbolType.VARIABLE
        size = Layout(module.data_layout).size(value.type) if kind is SymbolKind.COMMON else 0
        comdat = "" if base.comdat in module.undeduplicated else base.comdat
        name = value.symbol_name
        entry = Entry(file.add(name, kind, _VISIBILITIES[value.visibility], type, size, comdat), name)
        entry.used, entry.section = value in used or name in libcalls, base.section
        is_mutable = value.kind == VARIABLE and not value.constant
        has_no_address = value.unnamed_addr == "unnamed_addr" or (value.unnamed_addr != "" and not is_mutable)
        entry.omittable = value.linkage == "linkonce_odr" and has_no_address
        entries.append(entry)
    return entries + _asm_symbols(module.asm, file) if module.asm else entries


def _asm_symbols(asm: str, file: InputFile) -> list[Entry]:
    """Those that directives make global. Finding the names in its instructions would take an assembler."""
    from resolution.checks.asm_symbols import defined_by_asm

    defined = defined_by_asm(asm)
    entries: list[Entry] = []
    for directive, name in re.findall(r"\.(globl|global|weak)[ \t]+([\w.$]+)", asm):
        entries.append(Entry(file.add(name, _kind(name not in defined, directive == "weak", False)), name))
        entries[-1].used = name not in defined
    return entries
