"""Where linkers differ. `Policy` is GNU ld; gold, mold and lld each override a part of it."""

from __future__ import annotations

from enum import Enum
from typing import ClassVar, Final

from resolution.resolver.inputs import Assignment, Demand, FileKind, InputFile, InputSymbol, LinkOptions
from resolution.resolver.patterns import Match
from resolution.resolver.records import Exposure, Rule, Symbol
from resolution.symbols import OutputKind, Resolution, SymbolKind, SymbolType, Visibility


class Search(Enum):
    """How archives are searched."""

    IN_PLACE = "only for what is undefined where the archive stands"
    REMEMBERED = "also for references that come later"
    RANKED = "all files compete at once, and those that win a reference stay"


class Policy:
    search: ClassVar[Search] = Search.IN_PLACE
    common_pulls_members: ClassVar[bool] = True
    repeats_until_nothing_is_pulled: ClassVar[bool] = False  # or only while new names become undefined
    drops_unneeded_libraries: ClassVar[bool] = True  # under --as-needed, where they stand
    hidden_symbols_refuse_libraries: ClassVar[bool] = True
    protected_symbols_refuse_libraries: ClassVar[bool] = True  # if hidden ones do
    runs_scripts_in_order: ClassVar[bool] = True  # or once all files are read
    excludes_libs_before_lto: ClassVar[bool] = True
    stops_without_index: ClassVar[bool] = True  # before the plugin is told anything
    stops_at_duplicates: ClassVar[bool] = False
    knows_default_entry: ClassVar[bool] = True  # before a first file has shown the target
    claims_ahead: ClassVar[bool] = False  # while it waits for a library search

    def __init__(self, options: LinkOptions) -> None:
        self.options = options

    def entry(self) -> str | None:
        """The entry symbol, if the linker looks for one."""
        return self.options.entry or self.implied_entry()

    def implied_entry(self) -> str | None:
        """The entry symbol when there is no -e."""
        options = self.options
        if not options.executable:
            return None
        return options.script_entry or ("_start" if options.default_script else None)

    def common_contest(self, symbol: Symbol, held: InputSymbol, common: InputSymbol) -> Rule:
        """Between two common symbols. With FIRST_COMMON the holder stays."""
        if held.file.kind is FileKind.IR and common.file.kind is FileKind.REGULAR:
            return Rule.REGULAR_COMMON
        return Rule.LARGEST_COMMON if common.size > symbol.common_size else Rule.FIRST_COMMON

    def beats_common(self, definition: InputSymbol) -> bool:
        """Whether a weak definition, or a shared library's, beats a common symbol."""
        if definition.file.kind is not FileKind.SHARED or definition.kind is SymbolKind.WEAKDEF:
            return False
        # What lies in a library's .bss may once have been common itself.
        return definition.type is not SymbolType.FUNCTION and definition.type is not SymbolType.BSS_VARIABLE

    def notices_library(self, symbol: Symbol, mention: InputSymbol) -> bool:
        """Whether a library's mention, not yet entered, marks the symbol as visible to libraries."""
        if mention.is_reference or (symbol.owner is not None and symbol.owner.kind is FileKind.IR):
            return True
        winner = symbol.winner
        if symbol.visibility is not Visibility.DEFAULT:
            return False
        if mention.version:
            # The bare name becomes an alias of the versioned one, which counts as a reference if it was known.
            return winner is None and (symbol.wanted or symbol.owner is not None)
        if winner is None:
            return False
        # A function does not interpose a variable, nor the other way round.
        types = winner.type, mention.type
        clashes = SymbolType.UNKNOWN not in types and types.count(SymbolType.FUNCTION) == 1
        return not clashes

    def still_counts_as_shared(self, held: InputSymbol, winner: InputSymbol) -> bool:
        """Whether a symbol is still marked as a library's after `winner` has replaced `held`."""
        return not held.version and not (winner.kind is SymbolKind.COMMON and held.type is SymbolType.FUNCTION)

    def skips_duplicate(self, symbol: Symbol, mention: InputSymbol) -> bool:
        """Whether a second strong definition is thrown out before its visibility is merged."""
        winner = symbol.winner
        if winner is None or winner.kind is not SymbolKind.DEF or mention.kind is not SymbolKind.DEF:
            return False
        if winner.file.kind is FileKind.IR and mention.file.kind is FileKind.REGULAR:
            return False
        return any(
            earlier.file.kind is FileKind.REGULAR and earlier.kind in (SymbolKind.DEF, SymbolKind.WEAKDEF)
            for earlier in symbol.mentions[:-1]
        )

    def names_in_regular(self, symbol: Symbol, mention: InputSymbol) -> bool:
        """Whether an ordinary object's mention keeps the IR definition that won."""
        if mention.kind is not SymbolKind.DEF and mention.kind is not SymbolKind.WEAKDEF:
            return True
        if any(loss.definition is mention and loss.rule is Rule.FIRST_COMDAT for loss in symbol.losers):
            return True
        return self.options.output_kind is not OutputKind.REL and mention.file.uses(mention.name)

    def kept_by_linker(self, symbol: Symbol) -> Exposure:
        """What, other than an ordinary object, makes the winner PREVAILING_DEF."""
        if symbol.demand is not None:
            return Exposure.REQUESTED
        if symbol.used_by_assignment is not None:
            return Exposure.ASSIGNMENT
        return Exposure.WRAP if symbol.reached_as_real else Exposure.NONE

    def keeps_wrapper(self, wrapped: Symbol | None) -> bool:
        return wrapped is not None

    def export(self, symbol: Symbol, winner: InputSymbol) -> Exposure:
        """Why the winner is, or is not, visible from outside the output."""
        if self.options.output_kind is OutputKind.REL:
            return Exposure.RELOCATABLE
        reason = self._export_by_option(symbol, winner)
        if reason is Exposure.NONE and symbol.shared_mention is not None:
            reason = Exposure.SHARED_MENTION
        return self._unless_hidden(reason, symbol, winner.spelling)

    def _export_by_option(self, symbol: Symbol, winner: InputSymbol) -> Exposure:
        options = self.options
        if options.output_kind is OutputKind.DYN:
            return Exposure.SHARED_OUTPUT
        if options.export_dynamic:
            return Exposure.EXPORT_DYNAMIC
        if options.dynamic_list.match(symbol.name, options.demangle) is not Match.NONE:
            return Exposure.DYNAMIC_LIST
        return Exposure.DYNAMIC_LIST if options.dynamic_list_data and self._is_data(symbol) else Exposure.NONE

    def _is_data(self, symbol: Symbol) -> bool:
        # GNU ld does not learn the types of IR symbols.
        return any(
            mention.kind is SymbolKind.COMMON
            or (mention.file.kind is not FileKind.IR and mention.type > SymbolType.FUNCTION)
            for mention in symbol.mentions
        )

    def _unless_hidden(self, reason: Exposure, symbol: Symbol, name: str) -> Exposure:
        if reason is Exposure.NONE:
            return reason
        if symbol.hidden:
            return Exposure.HIDDEN
        return Exposure.LOCAL if self.options.version_script.is_global(name, self.options.demangle) is False else reason

    def exported_resolution(self, file: InputFile) -> Resolution:
        return Resolution.PREVAILING_DEF_IRONLY_EXP

    def answers_as_reference(self, mention: InputSymbol) -> bool:
        return mention.is_reference or mention.kind is SymbolKind.COMMON

    def overrule(self, symbol: Symbol, mention: InputSymbol, usual: Resolution) -> Resolution:
        """The linker's last word on an answer."""
        redirected = mention.name != symbol.name
        if redirected and usual in (Resolution.PREVAILING_DEF_IRONLY, Resolution.PREVAILING_DEF_IRONLY_EXP):
            return Resolution.RESOLVED_IR
        return usual

    def assignment_keeps_operands(self, assignment: Assignment) -> bool:
        return True

    def assignment_hides_duplicates(self) -> bool:
        """Whether an assigned name may have any number of definitions."""
        return False

    def assigns_before_lto(self, assignment: Assignment, symbol: Symbol | None) -> bool:
        """For linkers that run scripts once all files are read."""
        return not assignment.provide or (symbol is not None and symbol.winner is None)


class OtherPolicy(Policy):
    """What the three younger linkers have in common."""

    common_pulls_members: ClassVar[bool] = False
    drops_unneeded_libraries: ClassVar[bool] = False
    runs_scripts_in_order: ClassVar[bool] = False
    stops_without_index: ClassVar[bool] = False

    def implied_entry(self) -> str | None:
        return None if self.options.output_kind is OutputKind.REL else self.options.script_entry or "_start"

    def still_counts_as_shared(self, held: InputSymbol, winner: InputSymbol) -> bool:
        return False

    def common_contest(self, symbol: Symbol, held: InputSymbol, common: InputSymbol) -> Rule:
        return Rule.FIRST_COMMON

    def beats_common(self, definition: InputSymbol) -> bool:
        return False

    def notices_library(self, symbol: Symbol, mention: InputSymbol) -> bool:
        return True

    def skips_duplicate(self, symbol: Symbol, mention: InputSymbol) -> bool:
        return False

    def names_in_regular(self, symbol: Symbol, mention: InputSymbol) -> bool:
        return True

    def keeps_wrapper(self, wrapped: Symbol | None) -> bool:
        return True

    def overrule(self, symbol: Symbol, mention: InputSymbol, usual: Resolution) -> Resolution:
        return usual


class GoldPolicy(OtherPolicy):
    repeats_until_nothing_is_pulled: ClassVar[bool] = True
    hidden_symbols_refuse_libraries: ClassVar[bool] = False
    excludes_libs_before_lto: ClassVar[bool] = False
    knows_default_entry: ClassVar[bool] = False
    claims_ahead: ClassVar[bool] = True

    def entry(self) -> str | None:
        return None if self.options.output_kind is OutputKind.REL else super().entry()

    def notices_library(self, symbol: Symbol, mention: InputSymbol) -> bool:
        return not (mention.is_reference and symbol.hidden)

    def kept_by_linker(self, symbol: Symbol) -> Exposure:
        if self.options.output_kind is OutputKind.REL:
            return Exposure.RELOCATABLE
        if symbol.demand is not None and symbol.demand is not Demand.EXTERN:
            return Exposure.REQUESTED
        if symbol.used_by_assignment is not None:
            return Exposure.ASSIGNMENT
        library_first = symbol.named_by_version or symbol.mentions[0].file.kind is FileKind.SHARED
        return Exposure.SHARED_FIRST if library_first else Exposure.NONE

    def keeps_wrapper(self, wrapped: Symbol | None) -> bool:
        return False

    def export(self, symbol: Symbol, winner: InputSymbol) -> Exposure:
        if symbol.shared_mention is not None:
            return Exposure.SHARED_MENTION
        return self._unless_hidden(self._export_by_option(symbol, winner), symbol, winner.spelling)

    def _is_data(self, symbol: Symbol) -> bool:
        return False

    def overrule(self, symbol: Symbol, mention: InputSymbol, usual: Resolution) -> Resolution:
        assigned = symbol.winner is not None and symbol.winner.file.kind is FileKind.SCRIPT
        return Resolution.PREEMPTED_REG if assigned else usual

    def assignment_keeps_operands(self, assignment: Assignment) -> bool:
        return not assignment.in_sections

    def assigns_before_lto(self, assignment: Assignment, symbol: Symbol | None) -> bool:
        return not assignment.in_sections


class MoldPolicy(OtherPolicy):
    search: ClassVar[Search] = Search.RANKED
    protected_symbols_refuse_libraries: ClassVar[bool] = False
    stops_at_duplicates: ClassVar[bool] = True

    def implied_entry(self) -> str | None:
        return "_start"

    def beats_common(self, definition: InputSymbol) -> bool:
        return True

    def kept_by_linker(self, symbol: Symbol) -> Exposure:
        if symbol.demand is not None and symbol.demand is not Demand.REQUIRED:
            return Exposure.REQUESTED
        if symbol.used_by_assignment is not None:
            return Exposure.ASSIGNMENT
        wrapped = self.options.wrapped
        is_party = symbol.name.removeprefix("__real_") in wrapped or symbol.name.removeprefix("__wrap_") in wrapped
        return Exposure.WRAP if is_party else Exposure.NONE

    def export(self, symbol: Symbol, winner: InputSymbol) -> Exposure:
        if winner.version or "@" in winner.name:
            return Exposure.HIDDEN if symbol.hidden else Exposure.VERSIONED
        reason = self._export_by_option(symbol, winner)
        if reason is Exposure.NONE and symbol.shared_mention is not None:
            reason = Exposure.SHARED_MENTION
        if reason is Exposure.NONE and self.options.version_script.is_global(symbol.name, self.options.demangle):
            reason = Exposure.VERSIONED
        return self._unless_hidden(reason, symbol, symbol.name)

    def exported_resolution(self, file: InputFile) -> Resolution:
        return Resolution.PREVAILING_DEF_IRONLY_EXP if file.get_symbols_v3 else Resolution.PREVAILING_DEF

    def answers_as_reference(self, mention: InputSymbol) -> bool:
        return mention.is_reference

    def overrule(self, symbol: Symbol, mention: InputSymbol, usual: Resolution) -> Resolution:
        if symbol.winner is not None and symbol.winner.file.kind is FileKind.SHARED:
            return Resolution.RESOLVED_DYN
        if symbol.name in self.options.wrapped:
            if usual is Resolution.RESOLVED_IR:
                return Resolution.RESOLVED_EXEC
            if usual is Resolution.PREEMPTED_IR:
                return Resolution.PREEMPTED_REG
        return usual

    def assignment_keeps_operands(self, assignment: Assignment) -> bool:
        return assignment.from_option

    def assigns_before_lto(self, assignment: Assignment, symbol: Symbol | None) -> bool:
        return self.options.output_kind is not OutputKind.REL and super().assigns_before_lto(assignment, symbol)

    def assignment_hides_duplicates(self) -> bool:
        return self.options.output_kind is not OutputKind.REL


class LldPolicy(OtherPolicy):
    search: ClassVar[Search] = Search.REMEMBERED
    stops_at_duplicates: ClassVar[bool] = True

    def common_contest(self, symbol: Symbol, held: InputSymbol, common: InputSymbol) -> Rule:
        return Rule.LARGEST_COMMON if common.size > symbol.common_size else Rule.FIRST_COMMON

    def kept_by_linker(self, symbol: Symbol) -> Exposure:
        if self.options.output_kind is OutputKind.REL:
            return Exposure.RELOCATABLE
        if symbol.name in self.options.init_and_fini:
            return Exposure.REQUESTED
        return super().kept_by_linker(symbol)


POLICIES: Final[dict[str, type[Policy]]] = {"bfd": Policy, "gold": GoldPolicy, "mold": MoldPolicy, "lld": LldPolicy}
