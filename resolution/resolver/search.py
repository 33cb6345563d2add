"""Which archive members and shared libraries join the link, for linkers that read the line from left to right."""

from __future__ import annotations

from typing import final

from resolution.resolver.assignments import evaluate_in_place
from resolution.resolver.inputs import (
    Archive,
    ArchiveIndex,
    Assignment,
    Deferred,
    Demand,
    FileKind,
    Group,
    InputFile,
    InputSymbol,
    Item,
    Library,
    Request,
    opened,
)
from resolution.resolver.policy import Search
from resolution.resolver.records import Extraction, Symbol
from resolution.resolver.table import SymbolTable
from resolution.symbols import SymbolKind, SymbolType, Visibility


def _is_bitcode(file: InputFile | None) -> bool:
    return file is not None and file.is_bitcode


@final
class Loader:
    """Feeds files to the symbol table, and records why each archive member came."""

    def __init__(self, table: SymbolTable) -> None:
        self.table = table
        self.policy = table.policy
        self.claimed: dict[InputFile, None] = {}  # IR files in claim order, whether or not they joined the link
        self.inspected: set[InputFile] = set()  # those that the plugin is told about even if they did not join
        self.extractions: list[Extraction] = []
        self.searched: dict[Archive, int] = {}  # how many files the link had when the last search ended
        self.unindexed: list[Archive] = []
        self.unneeded: dict[InputFile, None] = {}  # --as-needed libraries that were left out
        self.assigned: set[str] = set()  # names that pull nothing, since a script will define them
        self.after_lto = False
        self._extracted: set[InputFile] = set()
        self._sonames: set[str] = set()
        self._needed: set[str] = set()
        self._remembered: dict[str, tuple[Archive, int]] = {}

    def load(self, item: Item, again: bool = False) -> None:
        """With `again`, only archives and libraries are looked at."""
        if isinstance(item, Archive):
            self._load_archive(item)
        elif isinstance(item, Library):
            self._load_library(item)
        elif isinstance(item, Group):
            while True:
                wanted = len(self.table.wanted)
                for inner in item.items:
                    self.load(inner, again)
                again = True
                if wanted == len(self.table.wanted) or self.policy.search is not Search.IN_PLACE:
                    break
        elif again:
            return
        elif isinstance(item, Deferred):
            self.load(item.file())
        elif isinstance(item, InputFile):
            self.add(item)
            self._follow(item)
        elif self.policy.runs_scripts_in_order:
            self._run(item)

    def _run(self, statement: Assignment | Request) -> None:
        if isinstance(statement, Assignment):
            evaluate_in_place(self.table, statement)
        elif statement.name not in self.table.symbols:
            self.table.request(statement)

    def claim(self, items: list[Item]) -> None:
        """Claims the IR objects among the items before their turn."""
        for item in map(opened, items):
            if isinstance(item, InputFile) and item.kind is FileKind.IR:
                self.claimed[item] = None

    def add(self, file: InputFile, hide_definitions: bool = False) -> None:
        if file.kind is FileKind.IR:
            self.claimed[file] = None
        elif file.kind is FileKind.SHARED:
            if file.soname in self._sonames:
                return
            self._sonames.add(file.soname)
            self._needed.update(file.needed)
            self.unneeded.pop(file, None)
        self.table.add(file, hide_definitions)

    def extract(self, archive: Archive, number: int, symbol: str | None, reference: str) -> InputFile | None:
        """Returns the member, if it is new to the link."""
        file = archive.member(number, known_used=True)
        if file is None or file in self._extracted or (self.after_lto and file.kind is FileKind.IR):
            return None
        self._extracted.add(file)
        self.extractions.append(Extraction(archive, number, file, symbol, reference, self.after_lto))
        self.add(file, archive.excluded and self.policy.excludes_libs_before_lto)
        return file

    def _pull(self, archive: Archive, number: int, symbol: Symbol) -> InputFile | None:
        asker = symbol.wanted_by or (symbol.winner.file if symbol.winner else None)
        reference = asker.name if asker else symbol.demand.value if symbol.demand else ""
        return self.extract(archive, number, symbol.name, reference)

    def _load_archive(self, archive: Archive) -> None:
        if archive.whole:
            for number in range(len(archive.member_names)):
                self._follow(self.extract(archive, number, None, "--whole-archive"))
        elif self.policy.search is Search.REMEMBERED:
            self._remember(archive)
        elif archive.start_lib:
            self._search_start_lib(archive)
        elif archive.index is not None:
            self._search(archive, archive.index)
        elif archive.member_names and archive not in self.unindexed:
            self.unindexed.append(archive)
        self.searched[archive] = len(self.table.files)

    def _is_missing(self, symbol: Symbol) -> bool:
        if symbol.demand is Demand.ENTRY and not (self.table.files or self.claimed or self.policy.knows_default_entry):
            return bool(self.policy.options.entry or self.policy.options.script_entry)
        return symbol.wanted and symbol.winner is None and not symbol.discarded and symbol.name not in self.assigned

    def _search(self, archive: Archive, index: ArchiveIndex) -> None:
        symbols, names = self.table.symbols, index.names
        progress = self.extractions if self.policy.repeats_until_nothing_is_pulled else self.table.wanted
        pending = list(range(len(names)))
        while True:
            before = len(progress)
            positions, pending = pending, []
            for position in positions:
                symbol = symbols.get(names[position])
                if symbol is not None:
                    if symbol.winner is not None and symbol.winner.kind is not SymbolKind.COMMON:
                        continue  # once seen defined, a name is not looked at again in this search
                    number = index.members[position]
                    if self._is_missing(symbol) or self._replaces_common(archive, number, symbol):
                        self._pull(archive, number, symbol)
                pending.append(position)
            if before == len(progress):
                return

    def _replaces_common(self, archive: Archive, number: int, symbol: Symbol) -> bool:
        if symbol.winner is None or symbol.winner.kind is not SymbolKind.COMMON:
            return False
        file = archive.member(number) if self.policy.common_pulls_members else None
        if file is None:
            return False
        is_ir = file.kind is FileKind.IR
        if is_ir and not self.after_lto:
            # Looking inside takes the plugin, which then counts the member as claimed whether or not it is pulled.
            self.claimed[file] = None
            self.inspected.add(file)
        return any(
            mention.name == symbol.name
            and mention.kind is SymbolKind.DEF
            and (is_ir or mention.type is not SymbolType.FUNCTION)
            for mention in file.symbols
        )

    def _search_start_lib(self, archive: Archive) -> None:
        """gold claims every object at once, and fills the place of one that it pulls with the last."""
        waiting: list[tuple[int, InputFile]] = []
        for number in range(len(archive.member_names)):
            file = archive.member(number)
            if file is not None and file not in self._extracted:
                waiting.append((number, file))
                self.claim([file])
        pulled = True
        while pulled:
            pulled, position = False, 0
            while position < len(waiting):
                number, member = waiting[position]
                symbol = self._first_missing(member)
                if symbol is None:
                    position += 1
                    continue
                self._pull(archive, number, symbol)
                waiting[position] = waiting[-1]
                waiting.pop()
                pulled = True

    def _first_missing(self, file: InputFile) -> Symbol | None:
        for mention in file.symbols:
            symbol = self.table.symbols.get(mention.name)
            if symbol is not None and not mention.is_reference and self._is_missing(symbol):
                return symbol
        return None

    def _remember(self, archive: Archive) -> None:
        index = archive.true_index()
        for name, number in zip(index.names, index.members, strict=True):
            self._remembered.setdefault(name, (archive, number))
            self.fetch(name)

    def fetch(self, name: str) -> None:
        """Pulls the remembered member that defines a missing symbol."""
        self._follow(self._fetch_one(name))

    def fetch_libcalls(self) -> None:
        """Bitcode cannot join once LTO has run, so lld pulls now any that the compiled code might call."""
        if not self._remembered or not any(file.is_bitcode for file in self.claimed):
            return
        from resolution.resolver.libcalls import libcalls_among

        names = [name for name, (archive, number) in self._remembered.items() if _is_bitcode(archive.member(number))]
        for name in libcalls_among(names) if names else []:
            symbol = self.table.symbols.get(name)
            if symbol is None or symbol.winner is None:
                archive, number = self._remembered[name]
                self._follow(self.extract(archive, number, name, "<libcall>"))

    def _fetch_one(self, name: str) -> InputFile | None:
        symbol, offer = self.table.symbols.get(name), self._remembered.get(name)
        if symbol is None or offer is None or not self._is_missing(symbol):
            return None
        return self._pull(offer[0], offer[1], symbol)

    def _follow(self, file: InputFile | None) -> None:
        """Satisfies a new file's references from the archives already passed, depth first."""
        if file is None or not self._remembered:
            return
        pending = file.symbols[::-1]
        while pending:
            mention = pending.pop()
            member = self._fetch_one(mention.name) if mention.kind is SymbolKind.UNDEF else None
            if member is not None:
                pending += member.symbols[::-1]

    def _load_library(self, library: Library) -> None:
        file = library.file
        if file.soname in self._sonames:
            return
        if not library.as_needed or not self.policy.drops_unneeded_libraries or self._is_needed(file):
            self.add(file)
            self._follow(file)
        else:
            self.leave_out(file)

    def leave_out(self, file: InputFile) -> None:
        """An unneeded library adds no symbols, but still marks those that it names as visible to libraries."""
        self.unneeded[file] = None
        for mention in file.symbols:
            symbol = self.table.symbol_of(mention)
            if symbol is not None:
                self.table.notice(symbol, mention)

    def _is_needed(self, file: InputFile) -> bool:
        own: dict[str, SymbolKind] = {}  # under --wrap, a library can refer to a symbol of its own
        for mention in file.symbols:
            if mention.is_reference:
                if mention.name in self.table.redirects:
                    own[self.table.target(mention.name)] = mention.kind
                continue
            symbol = self.table.symbols.get(mention.name)
            if symbol is None:
                if own.get(mention.name) is SymbolKind.UNDEF:
                    return True
            elif self._satisfies(mention, symbol, own.get(mention.name)):
                return True
        return any(self._satisfies_version(file, symbol) for symbol in self.table.wanted if symbol.winner is None)

    def _satisfies_version(self, file: InputFile, symbol: Symbol) -> bool:
        if "@" not in symbol.name or symbol.wanted_by is None or symbol.wanted_by.kind is FileKind.SHARED:
            return False
        name, _, version = symbol.name.partition("@")
        return any(mention.name == name and mention.version == version for mention in file.symbols)

    def _satisfies(self, definition: InputSymbol, symbol: Symbol, own_reference: SymbolKind | None) -> bool:
        """Whether a library's definition would win, and meet a reference that is not weak."""
        if symbol.visibility is not Visibility.DEFAULT:
            return False
        if symbol.winner is not None and not self.table.contest(symbol, symbol.winner, definition)[0]:
            return False
        # A reference from IR is not carried over to a versioned name. Such a library (libm, libstdc++) is left
        # out, the plugin hears UNDEF, and the library comes back for the compiled code.
        charged_to_ir = symbol.owner is not None and symbol.owner.kind is FileKind.IR
        ir_counts = charged_to_ir and not definition.version and (own_reference is None or symbol.winner is not None)
        for mention in symbol.mentions:
            if mention.kind is not SymbolKind.UNDEF and mention.kind is not SymbolKind.COMMON:
                continue
            if mention.file.kind is FileKind.REGULAR:
                return True
            if mention.file.kind is FileKind.IR and (ir_counts or self.after_lto):
                return True
            if mention.file.kind is FileKind.SHARED and definition.file.soname not in self._needed:
                return True
        return own_reference is SymbolKind.UNDEF
