"""Answers that are false on purpose."""

from typing import Final

from ldplugin.errors import UsageError
from ldplugin.host.callbacks import Offer
from ldplugin.host.settings import Override
from resolution.diagnostics import Diagnostic, Severity
from resolution.symbols import Resolution

_PREVAILING: Final = (Resolution.PREVAILING_DEF, Resolution.PREVAILING_DEF_IRONLY, Resolution.PREVAILING_DEF_IRONLY_EXP)


def apply_overrides(offers: list[Offer], overrides: tuple[Override, ...]) -> list[Diagnostic]:
    """Returns warnings, since not every plugin notices two prevailing copies, or none."""
    mentions = {override.symbol: _mentions(offers, override.symbol) for override in overrides}
    before = {symbol: _copies(found) for symbol, found in mentions.items()}
    for symbol, resolution, file in overrides:
        chosen = [mention for mention in mentions[symbol] if file in ("", mention[0])]
        if not chosen:
            raise UsageError(f"--plugin-resolve: no claimed file {file + ' ' if file else ''}has the symbol '{symbol}'")
        winners = [(name, answers, index) for name, answers, index in chosen if answers[index] in _PREVAILING]
        for _, answers, index in winners or chosen:
            answers[index] = resolution
    warnings = []
    for symbol, found in mentions.items():
        copies = _copies(found)
        if len(copies) > 1 or (before[symbol] and not copies):
            outcome = f"prevails in both {copies[0]} and {copies[1]}" if copies else "has no prevailing copy"
            message = f"after --plugin-resolve, '{symbol}' {outcome}"
            warnings.append(Diagnostic("plugin-override", Severity.WARNING, message, (symbol,), tuple(copies)))
    return warnings


def _mentions(offers: list[Offer], name: str) -> list[tuple[str, list[Resolution], int]]:
    return [
        (offer.file.name, offer.answers, index)
        for offer in offers
        if offer.answers is not None
        for index, symbol in enumerate(offer.input.symbols)
        if name in (symbol.name, symbol.spelling)
    ]


def _copies(mentions: list[tuple[str, list[Resolution], int]]) -> list[str]:
    return [file for file, answers, index in mentions if answers[index] in _PREVAILING]
