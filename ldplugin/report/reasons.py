"""The resolver's reasons as text: `-y`, `--why-extract` and `--compare-linkers`."""

from __future__ import annotations

from typing import Final

from ldplugin.demangle import demangle
from ldplugin.errors import LtolinkError
from ldplugin.inputs.command import LINKERS, LinkCommand
from ldplugin.inputs.load import resolve_inputs
from resolution.diagnostics import some
from resolution.resolver.inputs import InputSymbol
from resolution.resolver.link import Resolver
from resolution.resolver.members import Obstacle, Omission, omissions
from resolution.resolver.records import Rule, Symbol
from resolution.symbols import Resolution, SymbolKind

_MENTIONS: Final = {
    SymbolKind.DEF: "definition",
    SymbolKind.WEAKDEF: "weak definition",
    SymbolKind.UNDEF: "reference",
    SymbolKind.WEAKUNDEF: "weak reference",
    SymbolKind.COMMON: "common symbol",
}


def trace_symbols(resolver: Resolver, names: list[str]) -> str:
    """For each name, mangled or not: every file that names it, who won, and why."""
    if not names:
        return ""
    passed_over = [omission for found in omissions(resolver) for omission in found]
    lines: list[str] = []
    for name in names:
        exact = resolver.symbols.get(name)
        symbols = [exact] if exact else [s for s in resolver.symbols.values() if demangle(s.name) == name]
        for symbol in symbols:
            lines += trace_of(resolver, symbol, passed_over)
        if not symbols:
            lines.append(f"{name}: no file in the link names it")
    return "".join(f"{line}\n" for line in lines)


def _title(name: str) -> str:
    readable = demangle(name)
    return name if readable == name else f"{readable} [{name}]"


def trace_of(resolver: Resolver, symbol: Symbol, passed_over: list[Omission]) -> list[str]:
    winner, rule = symbol.winner, symbol.rule
    verdict = f"{winner.file.name} wins, since {rule.value}" if winner and rule else "nothing defines it"
    lines = [f"{_title(symbol.name)}: {verdict}"]
    if symbol.demand is not None:
        lines.append(f"  asked for by {symbol.demand.value}")
    lines += [f"  {_describe(resolver, symbol, mention)}" for mention in symbol.mentions]
    for omission in passed_over:
        if omission.symbol == symbol.name:
            lines.append(f"  {omission.member}: definition, not extracted: {omission.obstacle.value}")
    for library in resolver.libraries_passed_over(symbol.name):
        lines.append(f"  {library.name}: definition, left out: {Rule.NOT_NEEDED.value}")
    return lines


def _describe(resolver: Resolver, symbol: Symbol, mention: InputSymbol) -> str:
    file = mention.file
    parts = [f"{file.name}: {_MENTIONS[mention.kind]}"]
    if mention.name != symbol.name:
        parts.append(f" to {mention.name}, redirected by --wrap")
    sites = [site for site in file.sites(mention.name) if site.user] if mention.is_reference else []
    if sites:
        places = [f"'{demangle(site.user)}'" + (f" at {site.line}" if site.line else "") for site in sites]
        parts.append(f" from {some(places, 3)}")
    if mention.visibility:
        parts.append(f", {mention.visibility.name.lower()}")
    parts += [f", loses: {rule.value}" for definition, rule in symbol.losers if definition is mention]
    resolution = _resolution(resolver, mention)
    if resolution is not None:
        parts.append(f" -> {resolution.name}")
    if mention is symbol.winner and symbol.exposure is not None:
        party = f" ({symbol.exposed_by.name})" if symbol.exposed_by else ""
        parts.append(f": {symbol.exposure.value}{party}")
    return "".join(parts)


def _resolution(resolver: Resolver, mention: InputSymbol) -> Resolution | None:
    answers = resolver.answers.get(mention.file)
    return None if answers is None else answers[mention.file.position_of(mention)]


def why_extract(resolver: Resolver) -> str:
    """lld's table of extracted members, then a table of the members that were named and still left out."""
    rows = [("reference", "extracted", "symbol")]
    rows += [(pull.reference, pull.file.name, demangle(pull.symbol or "")) for pull in resolver.extractions]
    text = "".join("\t".join(row) + "\n" for row in rows)
    unreferenced: dict[str, int] = {}
    reasons = []
    for first, *_ in omissions(resolver):
        if first.obstacle is Obstacle.UNREFERENCED:
            unreferenced[first.archive] = unreferenced.get(first.archive, 0) + 1
        else:
            party = f" ({first.other.name})" if first.other else ""
            reasons.append(f"{first.member}\t{demangle(first.symbol or '')}\t{first.obstacle.value}{party}\n")
    for archive, count in unreferenced.items():
        reasons.append(f"{archive}: {count} more\t\t{Obstacle.UNREFERENCED.value}\n")
    return text + "\nnot extracted\tsymbol\treason\n" + "".join(reasons) if reasons else text


def compare_linkers(command: LinkCommand) -> str:
    """Resolves the command by each linker's rules, and lists the symbols whose winner is not the same in all."""
    resolvers: dict[str, Resolver] = {}
    lines: list[str] = []
    for linker in LINKERS:
        try:
            resolvers[linker] = resolve_inputs(command, linker).resolver
        except LtolinkError as error:
            lines.append(f"{linker} rejects the link: {error}")
    differing = differing_winners(resolvers)
    count = len(differing)
    lines.append(f"The winner depends on the linker for {count or 'no'} symbol{'' if count == 1 else 's'}.")
    for name, outcomes in differing.items():
        lines.append(_title(name))
        lines += [f"  {', '.join(linkers)}: {outcome}" for outcome, linkers in outcomes.items()]
    return "".join(f"{line}\n" for line in lines)


def differing_winners(resolvers: dict[str, Resolver]) -> dict[str, dict[str, list[str]]]:
    """By symbol, each outcome and the linkers that reach it. Only what an object names under every linker counts."""
    differing: dict[str, dict[str, list[str]]] = {}
    for name in next(iter(resolvers.values())).symbols if resolvers else {}:
        symbols = {linker: resolver.symbols.get(name) for linker, resolver in resolvers.items()}
        outcomes: dict[str, list[str]] = {}
        for linker, symbol in symbols.items():
            if symbol is None or not symbol.named_by_object:
                break
            outcomes.setdefault(symbol.winner.file.name if symbol.winner else "undefined", []).append(linker)
        else:
            if len(outcomes) > 1:
                differing[name] = outcomes
    return differing
