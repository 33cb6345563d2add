"""A file of LLVM IR, in any of its containers. Claiming bitcode reads its symbol table and no more."""

from __future__ import annotations

from typing import Final, final

from librt.strings import read_u32_le

from ldplugin.errors import CorruptInputError, UnsupportedInputError
from ldplugin.inputs.command import LinkCommand
from ldplugin.inputs.elf import ElfFile
from ldplugin.inputs.files import Contents, decode_text
from ldplugin.llvm.bitcode import BitcodeUnit
from ldplugin.llvm.bitstream import END, PADDING, SUBBLOCK, Block, Cursor, Decoding
from ldplugin.llvm.symtab import Entry, SymbolTable, derive_symbols
from ldplugin.llvm.unit import Unit
from resolution.diagnostics import Diagnostic, Severity, some
from resolution.resolver.inputs import FileKind, InputFile
from resolution.symbols import Resolution

_MAGIC: Final = b"BC\xc0\xde"
_WRAPPER_MAGIC: Final = b"\xde\xc0\x17\x0b"
_WRAPPER_OFFSET: Final = 8
_WRAPPER_SIZE: Final = 12
_FAT_SECTION: Final = ".llvm.lto"
_MODULE_BLOCK: Final = 8
_IDENTIFICATION_BLOCK: Final = 13
_STRING_TABLE_BLOCK: Final = 23
_SYMBOL_TABLE_BLOCK: Final = 25
_PRODUCER: Final = 1
_SMALLEST_BLOCK: Final = 96  # bits; what is left after the last block is padding
_MEMBER_HEADER_SIZE: Final = 60
_FILES_NAMED: Final = 3
_NOT_ELF: Final = {"o": "Mach-O", "w": "COFF", "x": "COFF", "a": "XCOFF", "l": "GOFF"}  # by the layout's `m:`


@final
class BitcodeFile:
    """`plugin_name` is how lld names it: `a.o`, or `lib.a(m.o at 1234)`."""

    def __init__(self, contents: Contents, data: bytes, is_fat: bool) -> None:
        self.name = self.plugin_name = contents.name
        if contents.offset:
            self.plugin_name = f"{contents.name[:-1]} at {contents.offset - _MEMBER_HEADER_SIZE})"
        elif contents.path != contents.name:  # a member of a thin archive is a file of its own
            self.plugin_name = contents.path
        self.is_fat = is_fat
        self.is_text = not data.startswith((_MAGIC, _WRAPPER_MAGIC))
        self.producer = ""  # such as LLVM19.1.7
        self.input = InputFile(self.name, FileKind.IR)
        self.input.is_bitcode = True
        self.entries: list[Entry] = []  # as `input.symbols`
        self.answers: list[Resolution] = []  # one for each of `entries`
        self.blocks: list[Block] = []
        self._data = b""
        self._units: list[Unit] | None = None
        with Decoding(self.name):
            if self.is_text:
                from ldplugin.llvm.text import TextUnit

                self._units = [TextUnit(self.name, decode_text(self.name, data))]
            else:
                self._find_blocks(data)
            self._read_symbols()

    @property
    def major(self) -> int:
        """The release that wrote it; 0 if it does not say."""
        number = self.producer.removeprefix("LLVM").partition(".")[0]
        return int(number) if number.isdecimal() else 0

    def _find_blocks(self, data: bytes) -> None:
        if data.startswith(_WRAPPER_MAGIC):
            start = read_u32_le(data, _WRAPPER_OFFSET)
            data = data[start : start + read_u32_le(data, _WRAPPER_SIZE)]
        self._data = data + PADDING
        end = len(data) * 8
        cursor = Cursor(self._data, Block(-1, 2, 0, end), {})
        while cursor.position + _SMALLEST_BLOCK <= end:
            # `llvm-cat -b` and `ld -r` put whole files one after another.
            if self._data[cursor.position >> 3 : (cursor.position >> 3) + len(_MAGIC)] == _MAGIC:
                cursor.position += len(_MAGIC) * 8
            entry = cursor.next()
            if entry == END:
                break
            if entry != SUBBLOCK:
                raise ValueError("a record stands outside any block")
            self.blocks.append(cursor.inner)
        ids = [block.id for block in self.blocks]
        for block in self.blocks[:1]:
            cursor = Cursor(self._data, block, {})
            if block.id == _IDENTIFICATION_BLOCK and cursor.next() == _PRODUCER:
                self.producer = cursor.text()
        if _MODULE_BLOCK not in ids or _STRING_TABLE_BLOCK not in ids:
            raise CorruptInputError(self.name, "the LLVM bitcode is cut short, or older than LLVM 5")

    def _blob(self, id: int, after: int = 0) -> bytes:
        """Of the first such block from a position on."""
        for block in self.blocks[after:]:
            if block.id == id:
                cursor = Cursor(self._data, block, {})
                cursor.next()
                return cursor.blob
        return b""

    def _read_symbols(self) -> None:
        table = SymbolTable(self._blob(_SYMBOL_TABLE_BLOCK), self._blob(_STRING_TABLE_BLOCK))
        if table.describes(len([block for block in self.blocks if block.id == _MODULE_BLOCK])):
            self.entries = table.add_to(self.input)
            return
        for unit in self.units():
            unit.read_uses()
            self.entries += derive_symbols(unit.module, self.input)

    def units(self) -> list[Unit]:
        """One for each module. `-fsplit-lto-unit` makes two."""
        if self._units is None:
            with Decoding(self.name):
                self._units = [
                    BitcodeUnit(self.name, self._data, block, self._blob(_STRING_TABLE_BLOCK, position))
                    for position, block in enumerate(self.blocks)
                    if block.id == _MODULE_BLOCK
                ]
        return self._units

    def require_elf(self) -> None:
        for unit in self.units():
            mangling = unit.module.data_layout.partition("m:")[2][:1]
            if mangling in _NOT_ELF:
                cause = f"IR for {unit.module.triple}, whose {_NOT_ELF[mangling]} linkers are not supported"
                raise UnsupportedInputError(self.name, cause)


def read_llvm_file(contents: Contents, elf: ElfFile | None) -> BitcodeFile | None:
    """None for an ELF object that holds no IR."""
    if elf is None:
        return BitcodeFile(contents, contents.data, False)
    for index in elf.sections_named(_FAT_SECTION):
        if elf.section_name(index) == _FAT_SECTION and elf.section_size(index):
            return BitcodeFile(contents, elf.section_data(index), True)
    return None


def _loads_llvm(command: LinkCommand) -> bool:
    """Whether the linker would understand bitcode. A bare linker line is taken to."""
    plugins = [value for name, value in command.options if name == "plugin"]
    return command.driver is None or command.linker == "lld" or any("LLVMgold" in plugin for plugin in plugins)


def claim(contents: Contents, elf: ElfFile | None, command: LinkCommand) -> BitcodeFile | None:
    """A fat object is linked as an ordinary one unless the command asks for LTO."""
    if elf is not None:
        switches = [name for name, _ in command.options if name.endswith("fat-lto-objects")]
        by_default = _loads_llvm(command) and (command.driver is None or command.linker != "lld")
        if not (switches[-1] == "fat-lto-objects" if switches else by_default):
            return None
    return read_llvm_file(contents, elf)


def refusals(command: LinkCommand, from_gcc: list[str], files: list[BitcodeFile]) -> list[Diagnostic]:
    """Why the real linker would not get as far as LTO. `from_gcc` names the link's other IR files."""
    names = [file.name for file in files]
    listed = some(names, _FILES_NAMED)
    if names and from_gcc:
        message = (
            f"GCC's LTO bytecode ({some(from_gcc, _FILES_NAMED)}) and LLVM's IR ({listed}) cannot be optimised "
            "together; build all with one compiler, or one part without -flto"
        )
        return [Diagnostic("mixed-ir", Severity.ERROR, message, (), (*from_gcc, *names))]
    if names and not _loads_llvm(command):
        message = f"{listed}: holds LLVM bitcode, but the command does not load LLVM's plugin; link with clang -flto"
        return [Diagnostic("plugin-needed", Severity.ERROR, message, (), tuple(names))]
    return []
