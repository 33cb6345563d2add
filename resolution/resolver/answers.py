"""What the linker tells the plugin: an `LDPR_*` value for each symbol of each claimed file."""

from __future__ import annotations

from resolution.resolver.inputs import FileKind, InputFile, InputSymbol
from resolution.resolver.records import Exposure, Symbol
from resolution.resolver.table import SymbolTable
from resolution.symbols import Resolution


def answer_file(table: SymbolTable, file: InputFile, unextracted: dict[str, InputFile]) -> list[Resolution]:
    """`unextracted` holds the names in ordinary members left out of the link, for linkers that count them."""
    bound = table.bindings.get(file)
    if bound is None:
        return [_answer(table, table.symbol_of(mention), mention, unextracted) for mention in file.symbols]
    return [_answer(table, bound[position], mention, unextracted) for position, mention in enumerate(file.symbols)]


def _answer(
    table: SymbolTable, symbol: Symbol | None, mention: InputSymbol, unextracted: dict[str, InputFile]
) -> Resolution:
    if symbol is None:
        # The file was claimed only to be looked into.
        return Resolution.UNDEF if mention.is_reference else Resolution.PREVAILING_DEF_IRONLY
    winner, owner = symbol.winner, symbol.owner
    if winner is None or owner is None:
        usual = Resolution.UNDEF
    elif owner is mention.file:
        usual = _prevailing(table, symbol, winner, mention, unextracted)
    elif not table.policy.answers_as_reference(mention):
        usual = Resolution.PREEMPTED_IR if owner.kind is FileKind.IR else Resolution.PREEMPTED_REG
    elif owner.kind is FileKind.IR:
        usual = Resolution.RESOLVED_IR
    else:
        usual = Resolution.RESOLVED_DYN if owner.kind is FileKind.SHARED else Resolution.RESOLVED_EXEC
    return table.policy.overrule(symbol, mention, usual)


def _prevailing(
    table: SymbolTable, symbol: Symbol, winner: InputSymbol, mention: InputSymbol, unextracted: dict[str, InputFile]
) -> Resolution:
    policy = table.policy
    symbol.exposed_by = _regular_user(table, symbol) or unextracted.get(symbol.name)
    exposure = Exposure.REGULAR if symbol.exposed_by is not None else policy.kept_by_linker(symbol)
    if exposure is Exposure.NONE and not mention.is_reference and _is_kept_wrapper(table, symbol.name):
        exposure = Exposure.WRAP
    if exposure is not Exposure.NONE:
        symbol.exposure = exposure
        return Resolution.PREVAILING_DEF
    exposure = symbol.exposure = policy.export(symbol, winner)
    if exposure is Exposure.NONE or exposure is Exposure.HIDDEN or exposure is Exposure.LOCAL:
        return Resolution.PREVAILING_DEF_IRONLY
    if exposure is Exposure.SHARED_MENTION:
        symbol.exposed_by = symbol.shared_mention
    return policy.exported_resolution(mention.file)


def _regular_user(table: SymbolTable, symbol: Symbol) -> InputFile | None:
    for mention in symbol.mentions:
        if mention.file.kind is FileKind.REGULAR and table.policy.names_in_regular(symbol, mention):
            return mention.file
    return None


def _is_kept_wrapper(table: SymbolTable, name: str) -> bool:
    wrapped = table.policy.options.wrapped
    if not wrapped or not name.startswith("__wrap_"):
        return False
    original = name.removeprefix("__wrap_")
    return original in wrapped and table.policy.keeps_wrapper(table.symbols.get(original))
