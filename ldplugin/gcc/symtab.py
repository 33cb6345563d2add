"""What GCC's linker plugin does: it reads `.gnu.lto_.symtab`, and writes the linker's answers to a `.res` file.

These sections are not compressed and have one layout in every release. An `ld -r` object has a table for each unit,
so a name can occur more than once. The linker is shown only the strongest entry of each name, and the plugin works
out the resolutions of the others, its "conflicts", by itself.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final, final

from librt.strings import read_u32_be, read_u32_le
from mypy_extensions import i64

from ldplugin.errors import CorruptInputError
from ldplugin.inputs.elf import ElfFile
from ldplugin.inputs.files import decode_name, encode_name, end_of_string
from resolution.int_maps import IntMap
from resolution.resolver.inputs import FileKind, InputFile, InputSymbol
from resolution.symbols import SYMBOL_KINDS, SYMBOL_TYPES, VISIBILITIES, Resolution, SymbolKind, SymbolType

_PREFIX: Final = ".gnu.lto_."
_TABLE_PREFIXES: Final = tuple([_PREFIX + kind for kind in ("lto.", "symtab", "ext_symtab")])
_RESOLUTION_NAMES: Final = {resolution: resolution.name for resolution in Resolution}
# An entry is its name, its comdat key, then these fields.
_KIND: Final = 0
_VISIBILITY: Final = 1
_SIZE: Final = 2
_SLOT: Final = 10
_FIELDS_SIZE: Final = 14
_EXTENSION_VERSION: Final = b"\1"
FIRST_RELEASE_WITH_V3: Final = 13
_LINES_PER_CHUNK: Final = 256


@final
class Entry:
    """One row of a unit's symbol table. `slot` is its decl's place in the unit's tree cache."""

    def __init__(self, symbol: InputSymbol, unit: int, slot: int) -> None:
        self.symbol = symbol
        self.unit = unit
        self.slot = slot


@final
class IrFile:
    """A claimed object. `plugin_name` is how GCC's own tools name it: `a.o`, or `lib.a@0x1f0`."""

    def __init__(self, elf: ElfFile, plugin_name: str) -> None:
        self.name = elf.name
        self.plugin_name = plugin_name
        self.elf = elf
        self.input = InputFile(elf.name, FileKind.IR)
        self.units: list[int] = []
        self.entries: list[Entry] = []  # those that the linker sees, as `input.symbols`
        self.conflicts: list[tuple[Entry, int]] = []  # each with the position of the entry that stands for it
        self.answers: list[Resolution] = []  # one for each of `entries`

    def conflict_answers(self) -> list[tuple[Entry, Resolution]]:
        found = []
        for entry, position in self.conflicts:
            shown = self.entries[position].symbol
            if shown.is_reference:
                found.append((entry, self.answers[position]))
            else:
                weak = shown.kind is SymbolKind.WEAKDEF
                found.append((entry, Resolution.PREEMPTED_IR if weak else Resolution.RESOLVED_IR))
        return found

    def resolutions(self) -> dict[int, IntMap[Resolution]]:
        """By unit id, then by slot."""
        units: dict[int, IntMap[Resolution]] = {unit: IntMap() for unit in self.units}
        for position, entry in enumerate(self.entries):
            units[entry.unit].add(entry.slot, self.answers[position])
        for entry, resolution in self.conflict_answers():
            units[entry.unit].add(entry.slot, resolution)
        return units


def read_ir_file(elf: ElfFile, path: str, offset: int) -> IrFile | None:
    """None if the object holds no IR. `offset` is where it starts in the file at `path`."""
    summaries = {index: elf.section_name(index) for index in elf.sections_named(_PREFIX)}
    sections = {index: name for index, name in summaries.items() if name.startswith(_PREFIX + "symtab")}
    if not sections:
        return None
    file = IrFile(elf, f"{path}@{offset:#x}" if offset else path)
    extensions = {name: index for index, name in summaries.items()}
    headers = [index for index, name in summaries.items() if name.startswith(_PREFIX + "lto.")]
    wanted = [index for index, name in summaries.items() if name.startswith(_TABLE_PREFIXES)]
    data = dict(zip(wanted, elf.sections_data(wanted), strict=True))
    version = data[headers[0]][:2] if headers else b""
    # The tables follow the byte order of the compiler's host, which shows in the 16-bit major version.
    big_endian = version.startswith(b"\0")
    file.input.get_symbols_v3 = int.from_bytes(version, "big" if big_endian else "little") >= FIRST_RELEASE_WITH_V3
    for index, name in sections.items():
        first = len(file.entries)
        _read_table(file, name, data[index], big_endian)
        extension = extensions.get(name.replace("symtab", "ext_symtab"))
        if extension is not None:
            _read_types(file.entries[first:], data[extension])
    if len(sections) > 1:
        _set_conflicts_aside(file)
    return file


def _read_table(file: IrFile, section: str, data: bytes, big_endian: bool) -> None:
    try:
        unit = int(section.rpartition(".")[2], 16)
    except ValueError:
        raise CorruptInputError(file.name, "the section's name has no unit id", section) from None
    file.units.append(unit)
    position: i64 = 0
    while position < len(data):
        comdat = end_of_string(data, position) + 1
        fields = end_of_string(data, comdat) + 1
        if not comdat or not fields or fields + _FIELDS_SIZE > len(data):
            raise CorruptInputError(file.name, "the LTO symbol table is cut short", section, position)
        kind, visibility = data[fields + _KIND], data[fields + _VISIBILITY]
        if kind >= len(SYMBOL_KINDS) or visibility >= len(VISIBILITIES):
            raise CorruptInputError(file.name, "an LTO symbol has an unknown kind or visibility", section, position)
        raw_name, raw_key = data[position : comdat - 1], data[comdat : fields - 1]
        name = decode_name(raw_name)
        key = name if raw_key == raw_name else decode_name(raw_key)
        symbol = file.input.add(name, SYMBOL_KINDS[kind], VISIBILITIES[visibility], SymbolType.UNKNOWN, 0, key)
        if symbol.kind is SymbolKind.COMMON:
            symbol.size = int.from_bytes(data[fields + _SIZE : fields + _SLOT], "big" if big_endian else "little")
        slot = read_u32_be(data, fields + _SLOT) if big_endian else read_u32_le(data, fields + _SLOT)
        file.entries.append(Entry(symbol, unit, slot))
        position = fields + _FIELDS_SIZE


def _read_types(entries: list[Entry], data: bytes) -> None:
    """After a version byte, `.ext_symtab` has a type and a section kind for each entry."""
    if data.startswith(_EXTENSION_VERSION):
        for position in range(min(len(entries), len(data) // 2)):
            type = data[1 + 2 * position]
            if type < len(SYMBOL_TYPES):
                entries[position].symbol.type = SYMBOL_TYPES[type]


def _strength(entry: Entry) -> int:
    return 0 if entry.symbol.is_reference else 1 if entry.symbol.kind is SymbolKind.WEAKDEF else 2


def _set_conflicts_aside(file: IrFile) -> None:
    shown: list[Entry] = []
    positions: dict[str, int] = {}
    for entry in file.entries:
        position = positions.setdefault(entry.symbol.spelling, len(shown))
        if position == len(shown):
            shown.append(entry)
        elif _strength(entry) > _strength(shown[position]):
            file.conflicts.append((shown[position], position))
            shown[position] = entry
        else:
            file.conflicts.append((entry, position))
    file.entries = shown
    file.input.symbols = [entry.symbol for entry in shown]


def format_resolutions(ir_files: list[IrFile]) -> bytes:
    """The `.res` file, byte for byte as the plugin writes it."""
    return b"".join(resolution_chunks(ir_files))


def resolution_chunks(ir_files: list[IrFile]) -> Iterator[bytes]:
    """The same in pieces. For C++ it is megabytes, and writing as it is made saves holding them."""
    yield b"%d\n" % len(ir_files)
    for file in ir_files:
        lines = [f"{file.plugin_name} {len(file.entries) + len(file.conflicts)}\n"]
        ids = {unit: f"{unit:x}" for unit in file.units}
        for entry, resolution in [*zip(file.entries, file.answers, strict=True), *file.conflict_answers()]:
            lines.append(_line(entry, ids[entry.unit], resolution))
            if len(lines) >= _LINES_PER_CHUNK:
                yield _encode(lines)
                lines = []
        yield _encode(lines)


def _encode(lines: list[str]) -> bytes:
    return encode_name("".join(lines))


def _line(entry: Entry, unit: str, resolution: Resolution) -> str:
    return f"{entry.slot} {unit} {_RESOLUTION_NAMES[resolution]} {entry.symbol.spelling}\n"
