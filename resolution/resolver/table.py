"""The global symbol table: files go in one by one, and each name keeps its winner and its losers."""

from __future__ import annotations

from typing import final

from resolution.resolver.inputs import FileKind, InputFile, InputSymbol, Request
from resolution.resolver.policy import Policy, Search
from resolution.resolver.records import Rule, Symbol
from resolution.symbols import SymbolKind, Visibility


def _is_regular_definition(definition: InputSymbol) -> bool:
    return definition.file.kind is FileKind.REGULAR and definition.kind is not SymbolKind.COMMON


def _assignment_is_final(symbol: Symbol, assignment: InputSymbol, new: InputSymbol) -> bool:
    """GNU ld lets a later definition replace an assignment, unless an ordinary or versioned one came before that."""
    # An alias gives way where the symbol that it names would.
    home = symbol.owner.kind if symbol.owner is not None else FileKind.SCRIPT
    if home is FileKind.SHARED or (home is FileKind.IR and new.file.kind is FileKind.REGULAR):
        return False
    # Narrowing the visibility makes it forget the library's definition, and the version with it.
    versions_count = symbol.visibility is Visibility.DEFAULT
    earlier = symbol.mentions[: symbol.mentions.index(assignment)]
    return any(
        rule is not Rule.FIRST_COMDAT
        and definition in earlier
        and (
            _is_regular_definition(definition)
            or (versions_count and rule is Rule.ASSIGNED and bool(definition.version))
        )
        for definition, rule in symbol.losers
    )


def _overlooks_visibility(symbol: Symbol, mention: InputSymbol) -> bool:
    """Under --wrap a file can name a symbol twice. GNU ld then skips its checks if either mention is weak."""
    weak = (SymbolKind.WEAKDEF, SymbolKind.WEAKUNDEF)
    held_weakly = symbol.winner.kind in weak if symbol.winner is not None else not symbol.wanted
    return symbol.owner is mention.file and (held_weakly or mention.kind in weak)


@final
class SymbolTable:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.symbols: dict[str, Symbol] = {}
        self.files: list[InputFile] = []
        self.bindings: dict[InputFile, list[Symbol]] = {}  # for each object, what each of its symbols stands for
        self.comdats: dict[str, InputFile] = {}
        self.duplicated: list[Symbol] = []
        self.wanted: list[Symbol] = []  # it only grows, and a search repeats while it does
        self.compiled: set[InputFile] = set()  # the objects that a plugin made of the IR
        self.redirects: dict[str, str] = {}  # what --wrap does to references

    def intern(self, name: str) -> Symbol:
        symbol = self.symbols.get(name)
        if symbol is None:
            symbol = self.symbols[name] = Symbol(name)
        return symbol

    def target(self, name: str) -> str:
        """The name that a reference to `name` binds to."""
        return self.redirects.get(name, name) if self.redirects else name

    def request(self, request: Request) -> None:
        symbol = self.intern(request.name)
        if symbol.demand is None:
            symbol.demand = request.demand
        self.want(symbol, None)

    def want(self, symbol: Symbol, file: InputFile | None) -> None:
        if not symbol.wanted:
            symbol.wanted = True
            symbol.wanted_by = file
            if symbol.winner is None:
                symbol.owner = file
                self.wanted.append(symbol)

    def add(self, file: InputFile, hide_definitions: bool = False) -> None:
        self.files.append(file)
        if file.kind is FileKind.SHARED:
            for mention in file.symbols:
                self._add_from_library(mention)
        else:
            self.bindings[file] = [self._add_from_object(mention, hide_definitions) for mention in file.symbols]

    def symbol_of(self, mention: InputSymbol) -> Symbol | None:
        return self.symbols.get(self.target(mention.name) if mention.is_reference else mention.name)

    def _enter(self, mention: InputSymbol, as_reference: bool) -> Symbol:
        name = self.target(mention.name) if as_reference else mention.name
        symbol = self.intern(name)
        if name is not mention.name and mention.name.startswith("__real_"):
            symbol.reached_as_real = True
        symbol.mentions.append(mention)
        return symbol

    def _add_from_library(self, mention: InputSymbol) -> None:
        symbol = self._enter(mention, mention.is_reference)
        self.notice(symbol, mention)
        if mention.version and len(symbol.mentions) > 1 and f"{mention.name}@{mention.version}" in self.symbols:
            symbol.named_by_version = True
        if mention.is_reference:
            self._refer(symbol, mention)
        elif symbol.visibility is not Visibility.DEFAULT and self._refuses_library(symbol, mention):
            symbol.lose(mention, Rule.NOT_VISIBLE)
        else:
            self._define(symbol, mention)

    def _refuses_library(self, symbol: Symbol, mention: InputSymbol) -> bool:
        policy = self.policy
        if not policy.hidden_symbols_refuse_libraries or not (
            symbol.hidden or policy.protected_symbols_refuse_libraries
        ):
            return False
        return policy.search is Search.RANKED or not _overlooks_visibility(symbol, mention)

    def notice(self, symbol: Symbol, mention: InputSymbol) -> None:
        if symbol.shared_mention is None and self.policy.notices_library(symbol, mention):
            symbol.shared_mention = mention.file

    def _add_from_object(self, mention: InputSymbol, hide_definition: bool) -> Symbol:
        file = mention.file
        if self.compiled and file in self.compiled and not mention.is_reference:
            known = self.intern(mention.name)
            if known.winner is not None and known.winner.file.kind is FileKind.IR:
                return known  # it is the same definition, compiled
        # A definition in a losing comdat group turns into a reference.
        discarded = bool(mention.comdat) and self._loses_comdat(mention)
        defines = not discarded and not mention.is_reference
        symbol = self._enter(mention, not defines)
        owner = symbol.owner
        if file.kind is FileKind.IR and owner is not None and owner.kind is FileKind.SHARED:
            symbol.shared_mention = symbol.shared_mention or owner
        visibility = Visibility.HIDDEN if hide_definition and defines else mention.visibility
        if visibility is not Visibility.DEFAULT and not (defines and self.policy.skips_duplicate(symbol, mention)):
            self._narrow(symbol, visibility, mention)
        if defines:
            self._define(symbol, mention)
            return symbol
        if discarded:
            symbol.discarded = True
            symbol.lose(mention, Rule.FIRST_COMDAT)
        self._refer(symbol, mention)
        return self.intern(mention.name) if discarded and self.redirects else symbol

    def _loses_comdat(self, mention: InputSymbol) -> bool:
        if mention.is_reference or mention.kind is SymbolKind.COMMON:
            return False
        holder = self.comdats.setdefault(mention.comdat, mention.file)
        if holder.kind is FileKind.IR and mention.file in self.compiled:
            holder = self.comdats[mention.comdat] = mention.file
        return holder is not mention.file

    def _narrow(self, symbol: Symbol, visibility: Visibility, mention: InputSymbol) -> None:
        if not symbol.hidden:
            symbol.visibility = visibility
        winner = symbol.winner
        if winner is not None and symbol.has_been_shared and self._refuses_library(symbol, mention):
            symbol.lose(winner, Rule.NOT_VISIBLE if winner.file.kind is FileKind.SHARED else Rule.FORGOTTEN)
            symbol.winner = None
            symbol.has_been_shared = False
            symbol.owner = mention.file

    def _refer(self, symbol: Symbol, mention: InputSymbol) -> None:
        owner = symbol.owner
        if symbol.winner is None:
            # A reference from outside the IR is the one that counts, since it will outlive LTO.
            first = owner is None and not symbol.wanted
            if first or (mention.file.kind is not FileKind.IR and (owner is None or owner.kind is FileKind.IR)):
                symbol.owner = mention.file
        if mention.kind is SymbolKind.UNDEF or mention.kind is SymbolKind.DEF:
            self.want(symbol, mention.file)

    def _define(self, symbol: Symbol, new: InputSymbol) -> None:
        held = symbol.winner
        if held is None:
            if new.kind is SymbolKind.COMMON and not symbol.wanted and len(symbol.mentions) == 1:
                self.want(symbol, new.file)
            self.crown(symbol, new)
            return
        wins, rule = self.contest(symbol, held, new)
        if rule is Rule.DUPLICATE and (new.address is None or new.address != held.address):
            self.duplicated.append(symbol)
        symbol.lose(held if wins else new, rule)
        if wins:
            self.crown(symbol, new)
        if _is_regular_definition(new):
            symbol.has_been_shared = False
        if rule is Rule.OBJECT_OVER_SHARED:
            # A common symbol grows to the size of the library's variable that it stands in for.
            symbol.common_size = max(symbol.common_size, held.size if wins else new.size)

    def crown(self, symbol: Symbol, winner: InputSymbol) -> None:
        held = symbol.winner
        if winner.file.kind is FileKind.SHARED:
            symbol.has_been_shared = True
        elif symbol.has_been_shared and held is not None:
            symbol.has_been_shared = self.policy.still_counts_as_shared(held, winner)
        symbol.winner = winner
        symbol.owner = winner.file
        symbol.common_size = winner.size

    def contest(self, symbol: Symbol, held: InputSymbol, new: InputSymbol) -> tuple[bool, Rule]:
        """Whether a new definition replaces the one held, and by which rule."""
        held_shared, new_shared = held.file.kind is FileKind.SHARED, new.file.kind is FileKind.SHARED
        if held.file.kind is FileKind.SCRIPT:
            stands = new_shared or (new.kind is not SymbolKind.COMMON and _assignment_is_final(symbol, held, new))
            return (False, Rule.ASSIGNED) if stands else (True, Rule.AFTER_ASSIGNMENT)
        if held_shared and new_shared:
            return False, Rule.FIRST_SHARED
        if held.kind is SymbolKind.COMMON and new.kind is SymbolKind.COMMON:
            rule = self.policy.common_contest(symbol, held, new)
            return rule is not Rule.FIRST_COMMON, rule
        if held.kind is SymbolKind.COMMON:
            return self._against_common(new)
        if new.kind is SymbolKind.COMMON:
            stays, rule = self._against_common(held)
            return not stays, rule
        if held_shared or new_shared:
            return held_shared, Rule.OBJECT_OVER_SHARED
        if held.kind is not new.kind:
            return new.kind is SymbolKind.DEF, Rule.STRONG_OVER_WEAK
        return False, Rule.DUPLICATE if new.kind is SymbolKind.DEF else Rule.FIRST_WEAK

    def _against_common(self, definition: InputSymbol) -> tuple[bool, Rule]:
        shared = definition.file.kind is FileKind.SHARED
        if definition.kind is SymbolKind.DEF and not shared:
            return True, Rule.STRONG_OVER_COMMON
        if self.policy.beats_common(definition):
            return True, Rule.SHARED_OVER_COMMON if shared else Rule.WEAK_OVER_COMMON
        return False, Rule.OBJECT_OVER_SHARED if shared else Rule.COMMON_OVER_WEAK
