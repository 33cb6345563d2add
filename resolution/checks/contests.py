"""Symbols that the linker resolves without a word, and not as their authors meant."""

from __future__ import annotations

from typing import Final

from resolution.checks.subject import Subject, listing
from resolution.diagnostics import Severity
from resolution.resolver.inputs import FileKind, InputSymbol
from resolution.resolver.records import Exposure, Rule, Symbol
from resolution.symbols import OutputKind, SymbolKind, SymbolType

_LAST_GCC_TO_INLINE_LOSERS: Final = 12


def check_contests(subject: Subject) -> None:
    dead: list[Symbol] = []
    for symbol in subject.resolver.symbols.values():
        winner = symbol.winner
        if winner is None:
            if symbol.wanted and symbol.name not in subject.undefined and symbol.name not in subject.explained:
                dead.append(symbol)
        elif len(symbol.mentions) > 1:
            _check_kinds(subject, symbol, winner)
            if winner.file.kind is not FileKind.IR or not winner.comdat:
                _check_losers(subject, symbol, winner)
            if symbol.exposure is Exposure.HIDDEN or symbol.exposure is Exposure.LOCAL or symbol.hidden:
                _check_library_users(subject, symbol, winner)
    if subject.graph is not None:
        _report_dead_references(subject, dead)
        if subject.options.output_kind is OutputKind.DYN:
            _check_exports(subject)


def _kind(mention: InputSymbol) -> str:
    return "function" if mention.type is SymbolType.FUNCTION else "variable"


def _check_kinds(subject: Subject, symbol: Symbol, winner: InputSymbol) -> None:
    """Between IR and machine code. GCC itself refuses such a clash within the IR."""
    if winner.type is SymbolType.UNKNOWN or winner.file.kind is FileKind.IR:
        return
    for mention in symbol.mentions:
        declared = mention.file.kind is FileKind.IR and mention.is_reference and mention.type is not SymbolType.UNKNOWN
        # To declare a function as an array is an old way to take its address, so only calls count.
        if declared and mention.type is SymbolType.FUNCTION and winner.type is not SymbolType.FUNCTION:
            misused = subject.graph is None or any(node.callers for node in subject.present(symbol.name))
        elif declared and mention.type is not SymbolType.FUNCTION and winner.type is SymbolType.FUNCTION:
            misused = subject.graph is None or any(node.byte_size for node in subject.present(symbol.name))
        else:
            continue
        if misused:
            message = (
                f"{subject.quote(symbol.name)} is a {_kind(winner)} in {winner.file.name}, but a {_kind(mention)} in "
                f"{mention.file.name}; rename one, or declare it in a header that both include"
            )
            files = [winner.file.name, mention.file.name]
            subject.report("kind-mismatch", Severity.WARNING, message, [symbol.name], files)


def _check_losers(subject: Subject, symbol: Symbol, winner: InputSymbol) -> None:
    for loser, rule in symbol.losers:
        if loser.comdat:
            continue
        files = [winner.file.name, loser.file.name]
        if loser.kind is SymbolKind.COMMON and _shrinks(subject, winner, loser):
            message = (
                f"the common symbol {subject.quote(symbol.name)} has {loser.size:,} bytes in {loser.file.name}, but "
                f"gets the {winner.size:,} of {winner.file.name}, since {rule.value}; define it once, with -fno-common"
            )
            subject.report("common-shrunk", Severity.WARNING, message, [symbol.name], files)
        elif rule is Rule.COMMON_OVER_WEAK or rule is Rule.WEAK_OVER_COMMON or rule is Rule.SHARED_OVER_COMMON:
            message = (
                f"{subject.quote(symbol.name)} comes from {winner.file.name} and not from {loser.file.name}, since "
                f"{rule.value}; other linkers choose the other way (see --compare-linkers); compile with -fno-common"
            )
            subject.report("linker-dependent", Severity.NOTE, message, [symbol.name], files)
        elif loser.file.kind is FileKind.IR and winner.file.kind is not FileKind.IR:
            _check_inlined_loser(subject, symbol, winner, loser)


def _shrinks(subject: Subject, winner: InputSymbol, common: InputSymbol) -> bool:
    """Among commons of ordinary objects the linker takes the largest size, and among those of IR, GCC does."""
    if winner.kind is SymbolKind.COMMON and winner.file.kind is common.file.kind:
        return False
    grows = winner.kind is SymbolKind.COMMON and winner.file.kind is FileKind.IR and subject.options.linker != "mold"
    return 0 < winner.size < common.size and not grows


def _check_inlined_loser(subject: Subject, symbol: Symbol, winner: InputSymbol, loser: InputSymbol) -> None:
    graph = subject.graph
    if graph is None or not 0 < graph.options.gcc_major <= _LAST_GCC_TO_INLINE_LOSERS:
        return
    for node in subject.named(symbol.name):
        if subject.file_of(node) != loser.file.name or not node.optimize or node.uninlinable or node.comdat:
            continue
        callers = [edge.caller for copy in subject.present(symbol.name) for edge in copy.callers]
        if callers:
            message = (
                f"{subject.describe(node)} lost to the definition in {winner.file.name}, but GCC "
                f"{graph.options.gcc_major} may still inline the losing body into {subject.describe(callers[0])}; "
                "mark it __attribute__((noinline)), or use GCC 13 or later"
            )
            files = [loser.file.name, winner.file.name]
            subject.report("loser-inlined", Severity.WARNING, message, [symbol.name, callers[0].name], files)
        return


def _check_library_users(subject: Subject, symbol: Symbol, winner: InputSymbol) -> None:
    if winner.file.kind is not FileKind.IR or not subject.options.executable:
        return
    mentions = [mention for mention in symbol.mentions if mention.file.kind is FileKind.SHARED]
    users = [mention.file.name for mention in mentions if mention.kind is SymbolKind.UNDEF]
    if users and all(mention.is_reference for mention in mentions):
        cause, cure = (
            ("is hidden", "give it default visibility")
            if symbol.hidden
            else ("is made local by the version script", "list it under global:")
        )
        message = (
            f"{listing(users)} needs {subject.quote(symbol.name)} in {winner.file.name}, which {cause}; without LTO "
            f"the link would be refused, but with it the program fails as it loads; {cure}"
        )
        subject.report("library-needs-local", Severity.WARNING, message, [symbol.name], [winner.file.name, *users])


def _report_dead_references(subject: Subject, symbols: list[Symbol]) -> None:
    if subject.options.hosted or subject.unresolved_severity is not Severity.ERROR:
        return
    referrers = {
        symbol.name: mention.file.name
        for symbol in symbols
        for mention in symbol.mentions
        if mention.kind is SymbolKind.UNDEF and mention.file.kind is FileKind.IR and not subject.users(mention.name)
    }
    if referrers:
        message = (
            f"nothing defines {listing([f'{subject.quote(name)} (in {file})' for name, file in referrers.items()])}; "
            "the link succeeds only because LTO removes the code that refers to it; define it, or delete that code"
        )
        subject.report("dead-reference", Severity.NOTE, message, list(referrers), list(referrers.values()))


def _check_exports(subject: Subject) -> None:
    """GCC takes it that whoever uses an inline function has a copy. That is false if a script exports it by choice."""
    script, demangle = subject.options.version_script, subject.options.demangle
    lost: list[InputSymbol] = []
    for symbol in subject.resolver.symbols.values():
        winner = symbol.winner
        if winner is None or not winner.comdat or symbol.exposure is not Exposure.SHARED_OUTPUT:
            continue
        asked_for = symbol.shared_mention is not None and any(
            mention.file.kind is FileKind.SHARED and mention.kind is SymbolKind.UNDEF for mention in symbol.mentions
        )
        if asked_for or script.is_global(symbol.name, demangle):
            node = subject.definition(symbol.name)
            if node is not None and not subject.stays_global(node):
                lost.append(winner)
    if lost:
        names = listing([f"{subject.quote(winner.name)} in {winner.file.name}" for winner in lost])
        message = (
            f"{names} is inline, so with LTO it is no longer exported, although a version script or a library names "
            "it; if users cannot see its definition, mark it __attribute__((used)) or define it out of line"
        )
        files = [winner.file.name for winner in lost]
        subject.report("export-dropped", Severity.NOTE, message, [winner.name for winner in lost], files)
