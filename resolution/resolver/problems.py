"""Duplicate and undefined symbols, with every party named."""

from __future__ import annotations

from typing import Final, NamedTuple, final

from resolution.diagnostics import UNDEFINED, Diagnostic, Severity
from resolution.resolver.assignments import operands
from resolution.resolver.inputs import Demand, FileKind, InputFile, Section
from resolution.resolver.link import Resolver
from resolution.resolver.liveness import collect_garbage, placed_sections
from resolution.resolver.members import Obstacle, Omission, omissions
from resolution.resolver.records import Rule, Symbol
from resolution.symbols import OutputKind, SymbolKind, Visibility

# Reading a file's line table takes longer than a whole link, and a missing library can leave every file wanting.
_FILES_WITH_LINES: Final = 4


class User(NamedTuple):
    file: str
    symbol: str = ""  # the function or variable that holds the reference, if known
    line: str = ""


@final
class Problems:
    """What is wrong with a resolved link.

    Whether an undefined symbol is an error can hang on what LTO removes. Those are held back in `doubtful`,
    and judged by `after_lto`.
    """

    def __init__(self, resolver: Resolver) -> None:
        self.resolver = resolver
        self.options = resolver.options
        self.diagnostics: list[Diagnostic] = []
        self.doubtful: list[Symbol] = []
        self.imported: list[str] = []  # undefined, and allowed to be
        self._with_lines: set[InputFile] = set()
        self._omissions: list[Omission] | None = None
        self._kept: dict[InputFile, list[Section]] | None = None
        for archive in resolver.loader.unindexed:
            message = f"{archive.name}: the archive has no index; add one with gcc-ranlib"
            self.diagnostics.append(Diagnostic("archive-no-index", Severity.ERROR, message, (), (archive.name,)))
        self._find_duplicates()
        if not resolver.loader.unindexed:
            self._find_undefined()

    def after_lto(self, live_users: dict[str, list[tuple[str, str]]]) -> list[Diagnostic]:
        """`live_users` gives, for each name that surviving IR uses without defining it, (file, symbol) of each user."""
        if not self.doubtful:
            return []
        self._kept = None
        from_ir: dict[str, list[User]] = {}
        for name, users in live_users.items():
            from_ir.setdefault(self.resolver.table.target(name), []).extend(User(file, user) for file, user in users)
        found = []
        for symbol in self.doubtful:
            all_users = from_ir.get(symbol.name, []) + self._other_users(symbol, list(live_users))
            if all_users:
                found.append(self._undefined(symbol, all_users))
        return found

    def _find_duplicates(self) -> None:
        if self.options.allow_multiple_definition:
            return
        for symbol in dict.fromkeys(self.resolver.table.duplicated):
            definers = [mention for mention in symbol.mentions if mention.kind is SymbolKind.DEF]
            dropped = [loss.definition for loss in symbol.losers if loss.rule is Rule.FIRST_COMDAT]
            files = [
                mention.file
                for mention in definers
                if mention.file.kind in (FileKind.IR, FileKind.REGULAR) and mention not in dropped
            ]
            places = " and in ".join(self._with_cause(file) for file in files)
            message = f"duplicate symbol '{self.options.demangle(symbol.name)}': defined in {places}"
            names = tuple(file.name for file in files)
            self.diagnostics.append(Diagnostic("duplicate-symbol", Severity.ERROR, message, (symbol.name,), names))

    def _with_cause(self, file: InputFile) -> str:
        for pull in self.resolver.extractions:
            if pull.file is file and pull.symbol is not None:
                return f"{file.name} (pulled by {pull.reference} for '{self.options.demangle(pull.symbol)}')"
        return file.name

    def _find_undefined(self) -> None:
        has_ir = bool(self.resolver.answers)
        for symbol in self.resolver.symbols.values():
            if symbol.winner is not None or not symbol.wanted or self._is_settled_later(symbol):
                continue
            referrers = {mention.file.kind for mention in symbol.mentions if mention.kind is SymbolKind.UNDEF}
            in_objects = FileKind.IR in referrers or FileKind.REGULAR in referrers
            hangs_on_ir = FileKind.IR in referrers or (in_objects and has_ir and self.options.gc_sections)
            if in_objects and self._may_stay_undefined(symbol):
                self.imported.append(symbol.name)
            elif hangs_on_ir and symbol.demand is not Demand.REQUIRED:
                self.doubtful.append(symbol)
                continue
            users = self._other_users(symbol, [])
            if users:
                self.diagnostics.append(self._undefined(symbol, users))

    def _is_settled_later(self, symbol: Symbol) -> bool:
        if "@" in symbol.name:
            name, _, version = symbol.name.partition("@")
            default = self.resolver.symbols.get(name)
            versions = [mention.version for mention in default.mentions] if default else []
            return not symbol.named_by_object or version in versions
        return symbol.name in self.options.ignored_unresolved

    def _may_stay_undefined(self, symbol: Symbol) -> bool:
        options = self.options
        if options.output_kind is OutputKind.REL or options.hosted:
            return True
        if options.lacks_start_up and symbol.name == "__dso_handle":
            return True  # it is hidden, and crtbegin defines it
        allowed = options.allow_undefined
        return symbol.visibility is Visibility.DEFAULT and (not options.executable if allowed is None else allowed)

    def _other_users(self, symbol: Symbol, used_by_ir: list[str]) -> list[User]:
        """All but IR code that cannot do without the symbol."""
        users = [User(Demand.REQUIRED.value)] if symbol.demand is Demand.REQUIRED else []
        for assignment in self.resolver.assignments:
            target = self.resolver.symbols.get(assignment.name)
            effective = target is not None and target.winner is not None and target.winner.file.name == assignment.place
            if effective and symbol.name in operands(self.resolver.table, assignment.value):
                users.append(User(assignment.place, assignment.name))
        for mention in symbol.mentions:
            file = mention.file
            if file.kind is FileKind.SHARED:
                if mention.kind is SymbolKind.UNDEF and symbol.demand is None and self._must_satisfy(file):
                    users.append(User(file.name))
            # One strong reference anywhere makes the weak ones errors too.
            elif file.kind is FileKind.REGULAR and mention.is_reference and not self._may_stay_undefined(symbol):
                users += self._users_in(file, mention.name, self._output_sections(file, used_by_ir))
        return users

    def _users_in(self, file: InputFile, name: str, sections: list[Section]) -> list[User]:
        using = [section for section in sections if section.allocated and name in section.uses]
        if not using or file.read_sites is None:
            return [User(file.name, section.defines[0] if len(section.defines) == 1 else "") for section in using]
        if len(self._with_lines) < _FILES_WITH_LINES:
            self._with_lines.add(file)
        names = {section.name for section in using}
        first: dict[str, User] = {}
        for site in file.sites(name, file in self._with_lines):
            if site.section in names:
                first.setdefault(site.user, User(file.name, site.user, site.line))
        return list(first.values()) or [User(file.name)]

    def _output_sections(self, file: InputFile, used_by_ir: list[str]) -> list[Section]:
        if not self.options.gc_sections:
            return list(placed_sections(self.resolver, file).values())
        if self._kept is None:
            self._kept = collect_garbage(self.resolver, used_by_ir)
        return self._kept[file]

    def _must_satisfy(self, library: InputFile) -> bool:
        """A library's references are judged only if every library that it needs is in the link."""
        allowed = self.options.allow_shlib_undefined
        if self.options.hosted or (not self.options.executable if allowed is None else allowed):
            return False
        present = {file.soname for file in self.resolver.files if file.kind is FileKind.SHARED}
        return present.issuperset(library.needed)

    def _undefined(self, symbol: Symbol, users: list[User]) -> Diagnostic:
        demangle = self.options.demangle
        users = list(dict.fromkeys(users))
        parties = ", ".join(self._describe(user) for user in users)
        hints = self._hints(symbol)
        message = "; ".join([f"undefined symbol '{demangle(symbol.name)}': needed by {parties}", *hints.values()])
        severity = Severity.WARNING if self.options.warn_unresolved else Severity.ERROR
        files = tuple(dict.fromkeys([*(user.file for user in users), *hints]))
        return Diagnostic(UNDEFINED, severity, message, (symbol.name,), files)

    def _describe(self, user: User) -> str:
        party = f"'{self.options.demangle(user.symbol)}' in {user.file}" if user.symbol else user.file
        return f"{party} at {user.line}" if user.line else party

    def _hints(self, symbol: Symbol) -> dict[str, str]:
        """By file, the definitions on the line that the linker passed over."""
        if self._omissions is None:
            self._omissions = [omission for found in omissions(self.resolver) for omission in found]
        passed = [(loss.definition.file.name, loss.rule.value) for loss in symbol.losers]
        for omission in self._omissions:
            if omission.symbol == symbol.name:
                cure = " (run gcc-ranlib on it)" if omission.obstacle is Obstacle.NOT_INDEXED else ""
                passed.append((omission.member, omission.obstacle.value + cure))
        passed += [(file.name, Rule.NOT_NEEDED.value) for file in self.resolver.libraries_passed_over(symbol.name)]
        return {file: f"{file} defines it, but {obstacle}" for file, obstacle in passed}
