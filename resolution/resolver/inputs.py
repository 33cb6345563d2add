"""What the resolver is given: files, archives, script statements and options. It changes none of them."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple, final

from resolution.resolver.patterns import PatternSet, VersionScript
from resolution.symbols import OutputKind, SymbolKind, SymbolType, Visibility


class FileKind(Enum):
    IR = "IR object"
    REGULAR = "ordinary object"
    SHARED = "shared library"
    SCRIPT = "linker script"


@final
class InputSymbol:
    """One file's definition of a name, or its reference to it.

    The default version of a symbol answers to the bare name, so `f@@V` has the name `f` and the version `V`.
    Any other version is a symbol of its own, named `f@V`.
    """

    def __init__(
        self, file: InputFile, name: str, kind: SymbolKind, visibility: Visibility, type: SymbolType, size: int
    ) -> None:
        self.file = file
        self.name = name
        self.kind = kind
        self.visibility = visibility
        self.type = type
        self.size = size
        self.comdat = ""
        self.version = ""
        self.address: int | None = None  # of an absolute symbol

    @property
    def is_reference(self) -> bool:
        return self.kind is SymbolKind.UNDEF or self.kind is SymbolKind.WEAKUNDEF

    @property
    def spelling(self) -> str:
        return f"{self.name}@@{self.version}" if self.version else self.name

    def __repr__(self) -> str:
        return f"<{self.kind.name} {self.spelling} in {self.file.name}>"


class Section(NamedTuple):
    """A section of an ordinary object, as garbage collection sees it."""

    name: str
    defines: list[str]
    uses: list[str]  # global symbols that its relocations name
    needs: list[int]  # positions of the file's other sections that stay if this one does
    comdat: str
    allocated: bool
    retained: bool  # kept although nothing refers to it


class Site(NamedTuple):
    """Where an ordinary object refers to a symbol."""

    section: str
    user: str  # the function or variable, if the place is inside one
    line: str  # `file:line`, if it was asked for and there is debug information


@final
class InputFile:
    """An object, archive member or shared library, reduced to its global symbols."""

    def __init__(self, name: str, kind: FileKind) -> None:
        self.name = name
        self.kind = kind
        self.symbols: list[InputSymbol] = []
        self.soname = name
        self.needed: list[str] = []
        # Whether the plugin that claimed the file calls `get_symbols_v3`, as GCC's does from release 13.
        self.get_symbols_v3 = True
        self.is_bitcode = False
        # Few links need relocations, so they are read on demand.
        self.read_sections: Callable[[], list[Section]] | None = None
        self.read_sites: Callable[[str, bool], list[Site]] | None = None
        self._sections: list[Section] | None = None
        self._used: set[str] | None = None
        self._positions: dict[InputSymbol, int] = {}

    def add(
        self,
        name: str,
        kind: SymbolKind,
        visibility: Visibility = Visibility.DEFAULT,
        type: SymbolType = SymbolType.UNKNOWN,
        size: int = 0,
        comdat: str = "",
    ) -> InputSymbol:
        symbol = InputSymbol(self, name, kind, visibility, type, size)
        symbol.comdat = comdat
        if name.find("@") >= 0:
            symbol.name, _, symbol.version = name.partition("@@")
        self.symbols.append(symbol)
        return symbol

    def position_of(self, symbol: InputSymbol) -> int:
        if len(self._positions) != len(self.symbols):
            self._positions = {each: position for position, each in enumerate(self.symbols)}
        return self._positions[symbol]

    def sections(self) -> list[Section]:
        """Without a reader, the file is taken as one section that uses all that it declares."""
        if self._sections is None:
            if self.read_sections is not None:
                self._sections = self.read_sections()
            else:
                defines = [symbol.name for symbol in self.symbols if not symbol.is_reference]
                uses = [symbol.name for symbol in self.symbols if symbol.is_reference]
                self._sections = [Section(".text", defines, uses, [], "", True, False)]
        return self._sections

    def sites(self, name: str, with_lines: bool = True) -> list[Site]:
        """For explanations: lines are slow to find."""
        return [] if self.read_sites is None else self.read_sites(name, with_lines)

    def uses(self, name: str) -> bool:
        if self._used is None:
            self._used = {used for section in self.sections() for used in section.uses}
        return name in self._used

    def __repr__(self) -> str:
        return f"<{self.kind.value} {self.name}>"


@final
class Deferred:
    """An object that is not read until its turn comes, so that a plugin is offered files in link order."""

    def __init__(self, name: str, read: Callable[[], InputFile]) -> None:
        self.name = name
        self._read = read
        self._file: InputFile | None = None

    def file(self) -> InputFile:
        if self._file is None:
            self._file = self._read()
        return self._file


@final
class Library:
    """A shared library, at one place on the line."""

    def __init__(self, file: InputFile, as_needed: bool = False) -> None:
        self.file = file
        self.as_needed = as_needed


@final
class ArchiveIndex:
    """The archive's own claim that member number `members[i]` defines `names[i]`. It may be stale."""

    def __init__(self, names: list[str], members: list[int]) -> None:
        self.names = names
        self.members = members


@final
class Archive:
    """An archive, or the objects between `--start-lib` and `--end-lib`, at one place on the line.

    `read` turns a member's number into a file, or None if it is no object. That is when a plugin claims it,
    so it is also told whether the member is known to join the link.
    """

    def __init__(
        self,
        name: str,
        member_names: list[str],
        read: Callable[[int, bool], InputFile | None],
        index: ArchiveIndex | None,
    ) -> None:
        self.name = name
        self.member_names = member_names
        self.index = index
        self.whole = False
        self.start_lib = False
        self.excluded = False  # by --exclude-libs
        self._read = read
        self._members: dict[int, InputFile | None] = {}

    @staticmethod
    def of(name: str, files: list[InputFile]) -> Archive:
        """An archive of files already at hand, with a sound index."""
        archive = Archive(name, [file.name for file in files], lambda number, _: files[number], None)
        archive.index = archive.true_index()
        return archive

    def member(self, number: int, known_used: bool = False) -> InputFile | None:
        if number not in self._members:
            self._members[number] = self._read(number, known_used)
        return self._members[number]

    @property
    def members_read(self) -> list[InputFile]:
        return [file for file in self._members.values() if file is not None]

    def true_index(self) -> ArchiveIndex:
        """What the members really define. This reads every one of them."""
        index = ArchiveIndex([], [])
        for number in range(len(self.member_names)):
            file = self.member(number)
            for symbol in file.symbols if file is not None else []:
                if not symbol.is_reference:
                    index.names.append(symbol.name)
                    index.members.append(number)
        return index


@final
class Expression:
    """A script expression, reduced to the symbols that evaluating it would look up."""

    def __init__(self, names: list[str] | None = None) -> None:
        self.names = names or []
        self.choices: list[Choice] = []
        self.computed = False  # it is more than another name for one symbol
        self.needs_layout = False  # it has no value until sections have addresses


@final
class Choice:
    """`DEFINED(name) ? if_defined : otherwise`."""

    def __init__(self, name: str, if_defined: Expression, otherwise: Expression) -> None:
        self.name = name
        self.if_defined = if_defined
        self.otherwise = otherwise


@final
class Assignment:
    """`name = value` from a script or `--defsym`. `place` is `script:line`, or the option."""

    def __init__(self, name: str, value: Expression, place: str, provide: bool = False, hidden: bool = False) -> None:
        self.name = name
        self.value = value
        self.place = place
        self.provide = provide
        self.hidden = hidden
        self.in_sections = False
        self.from_option = False


class Demand(Enum):
    """The ways to ask for a symbol without a file that refers to it."""

    UNDEFINED = "-u"
    REQUIRED = "--require-defined"
    ENTRY = "the entry point"
    EXTERN = "EXTERN"
    HOSTED = "the start-up code of a hosted program"


@final
class Request:
    def __init__(self, name: str, demand: Demand) -> None:
        self.name = name
        self.demand = demand


@final
class Group:
    def __init__(self, items: list[Item]) -> None:
        self.items = items


Item = InputFile | Deferred | Library | Archive | Group | Assignment | Request


def opened(item: Item) -> Item:
    return item.file() if isinstance(item, Deferred) else item


class Keep(NamedTuple):
    """One `KEEP(file(sections))` of a script, as globs."""

    file: str
    sections: tuple[str, ...]
    place: str


@final
class LinkOptions:
    """The options that hold for the whole link, wherever they stand on the line."""

    def __init__(self, output_kind: OutputKind = OutputKind.EXEC, linker: str = "bfd") -> None:
        self.output_kind = output_kind
        self.linker = linker
        self.entry: str | None = None  # from -e
        self.script_entry: str | None = None
        self.default_script = True
        self.first_search: int | None = None  # the position among the items of the first -l outside a group
        self.requests: list[Request] = []
        self.undefined_globs = PatternSet()
        self.wrapped: list[str] = []
        self.export_dynamic = False
        self.dynamic_list = PatternSet()
        self.dynamic_list_data = False
        self.version_script = VersionScript()
        self.allow_multiple_definition = False
        # None leaves these two to the kind of output.
        self.allow_undefined: bool | None = None
        self.allow_shlib_undefined: bool | None = None
        self.warn_unresolved = False
        self.ignored_unresolved: list[str] = []
        self.gc_sections = False
        self.keeps: list[Keep] = []
        self.discards: list[Keep] = []  # what /DISCARD/ takes
        self.init_and_fini = ["_init", "_fini"]
        self.hosted = False
        self.lacks_start_up = False  # the command leaves out the files that a compiler driver would add
        self.demangle: Callable[[str], str] = str

    @property
    def executable(self) -> bool:
        return self.output_kind is OutputKind.EXEC or self.output_kind is OutputKind.PIE
