"""What a plugin sees: `plugin-api.h` in Python's terms. All of it runs in the plugin's process.

A link has four phases. In `onload` the plugin learns its options. `claim_file` is offered each object in link order,
and describes those that it takes with `add_symbols`. In `all_symbols_read` it asks for their resolutions, compiles,
and hands back objects. `cleanup` follows the final link.
"""

from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import Any, NamedTuple

from ldplugin.errors import LtolinkError
from ldplugin.inputs.files import Contents
from resolution.symbols import OutputKind, Resolution, SymbolKind, SymbolType, Visibility


class Tag(IntEnum):
    """`ld_plugin_tag`, less the four for ordering sections and segments, which no resolver can honour."""

    API_VERSION = 1
    GOLD_VERSION = 2
    LINKER_OUTPUT = 3
    OPTION = 4
    REGISTER_CLAIM_FILE_HOOK = 5
    REGISTER_ALL_SYMBOLS_READ_HOOK = 6
    REGISTER_CLEANUP_HOOK = 7
    ADD_SYMBOLS = 8
    GET_SYMBOLS = 9
    ADD_INPUT_FILE = 10
    MESSAGE = 11
    GET_INPUT_FILE = 12
    RELEASE_INPUT_FILE = 13
    ADD_INPUT_LIBRARY = 14
    OUTPUT_NAME = 15
    SET_EXTRA_LIBRARY_PATH = 16
    GNU_LD_VERSION = 17
    GET_VIEW = 18
    GET_INPUT_SECTION_COUNT = 19
    GET_INPUT_SECTION_TYPE = 20
    GET_INPUT_SECTION_NAME = 21
    GET_INPUT_SECTION_CONTENTS = 22
    GET_SYMBOLS_V2 = 25
    GET_SYMBOLS_V3 = 28
    GET_INPUT_SECTION_ALIGNMENT = 29
    GET_INPUT_SECTION_SIZE = 30
    REGISTER_NEW_INPUT_HOOK = 31
    GET_WRAP_SYMBOLS = 32
    ADD_SYMBOLS_V2 = 33
    GET_API_VERSION = 34
    REGISTER_CLAIM_FILE_HOOK_V2 = 35


class Status(IntEnum):
    """`ld_plugin_status`."""

    OK = 0
    NO_SYMS = 1
    BAD_HANDLE = 2
    ERR = 3


class Level(IntEnum):
    """`ld_plugin_level`. ERROR fails the link once the hook returns, and FATAL at once."""

    INFO = 0
    WARNING = 1
    ERROR = 2
    FATAL = 3


class PluginSymbol(NamedTuple):
    """`ld_plugin_symbol`."""

    name: str
    kind: int = SymbolKind.DEF
    visibility: int = Visibility.DEFAULT
    type: int = SymbolType.UNKNOWN
    section_kind: int = 0  # 1 for .bss
    size: int = 0
    comdat_key: str = ""
    version: str = ""


class OfferedFile(NamedTuple):
    """`ld_plugin_input_file`. For an archive member, `path` is the archive, and `name` is `archive(member)`."""

    handle: int
    name: str
    path: str
    offset: int
    size: int
    known_used: bool = True

    def read(self) -> bytes:
        return Contents(self.name, self.path, self.offset, self.size).data


class CallbackError(LtolinkError):
    """The linker does not offer a callback, or refused the call."""


class HookError(Exception):
    """A hook returned a status other than LDPS_OK."""


class Linker:
    """The transfer vector. Each method uses the newest version of its callback that is offered."""

    def __init__(
        self,
        call: Callable[[Tag, tuple[object, ...]], tuple[Status, Any]],
        tags: frozenset[Tag],
        options: list[str],
        output_name: str,
        output_kind: OutputKind,
    ) -> None:
        self.call = call
        self.tags = tags
        self.options = options
        self.output_name = output_name
        self.output_kind = output_kind

    def newest(self, *versions: Tag) -> Tag:
        for tag in versions:
            if tag in self.tags:
                return tag
        raise CallbackError(f"the linker does not offer {versions[-1].name.lower()}")

    def _ask(self, tag: Tag, *arguments: object) -> Any:
        status, value = self.call(self.newest(tag), arguments)
        if status > Status.NO_SYMS:
            raise CallbackError(f"{tag.name.lower()} returned LDPS_{status.name}")
        return value

    def message(self, level: Level, text: str) -> None:
        self._ask(Tag.MESSAGE, level, text)

    def add_symbols(self, file: OfferedFile, symbols: Iterable[PluginSymbol]) -> None:
        self._ask(self.newest(Tag.ADD_SYMBOLS_V2, Tag.ADD_SYMBOLS), file.handle, [tuple(symbol) for symbol in symbols])

    def get_symbols(self, file: OfferedFile) -> list[Resolution] | None:
        """One for each symbol that was added. None if the file did not join the link."""
        answers = self._ask(self.newest(Tag.GET_SYMBOLS_V3, Tag.GET_SYMBOLS_V2, Tag.GET_SYMBOLS), file.handle, None)
        return None if answers is None else [Resolution(answer) for answer in answers]

    def get_view(self, file: OfferedFile) -> bytes:
        self._ask(Tag.GET_VIEW, file.handle)
        return file.read()

    def get_input_file(self, file: OfferedFile) -> OfferedFile:
        self._ask(Tag.GET_INPUT_FILE, file.handle)
        return file

    def release_input_file(self, file: OfferedFile) -> None:
        self._ask(Tag.RELEASE_INPUT_FILE, file.handle)

    def add_input_file(self, path: str) -> None:
        self._ask(Tag.ADD_INPUT_FILE, str(path))

    def add_input_library(self, name: str) -> None:
        self._ask(Tag.ADD_INPUT_LIBRARY, name)

    def set_extra_library_path(self, folder: str) -> None:
        self._ask(Tag.SET_EXTRA_LIBRARY_PATH, str(folder))

    def get_wrap_symbols(self) -> list[str]:
        return list(self._ask(Tag.GET_WRAP_SYMBOLS))

    def section_count(self, file: OfferedFile) -> int:
        """0 for a file that is not ELF."""
        return int(self._ask(Tag.GET_INPUT_SECTION_COUNT, file.handle))

    def section_name(self, file: OfferedFile, index: int) -> str:
        return str(self._ask(Tag.GET_INPUT_SECTION_NAME, file.handle, index))

    def section_type(self, file: OfferedFile, index: int) -> int:
        return int(self._ask(Tag.GET_INPUT_SECTION_TYPE, file.handle, index))

    def section_size(self, file: OfferedFile, index: int) -> int:
        return int(self._ask(Tag.GET_INPUT_SECTION_SIZE, file.handle, index))

    def section_alignment(self, file: OfferedFile, index: int) -> int:
        return int(self._ask(Tag.GET_INPUT_SECTION_ALIGNMENT, file.handle, index))

    def section_contents(self, file: OfferedFile, index: int) -> bytes:
        return bytes(self._ask(Tag.GET_INPUT_SECTION_CONTENTS, file.handle, index))


class Plugin:
    """Override the hooks that you need. An exception in one fails the link."""

    def onload(self, linker: Linker) -> None:
        """The options are in `linker.options`."""

    def claim_file(self, linker: Linker, file: OfferedFile) -> bool:
        """Returns whether the plugin takes the file."""
        return False

    def all_symbols_read(self, linker: Linker) -> None:
        """Every symbol has its resolution."""

    def new_input(self, linker: Linker, file: OfferedFile) -> None:
        """Hears of each object that a plugin added."""

    def cleanup(self, linker: Linker) -> None:
        """The link is over, whether or not it succeeded."""
