"""Archive members that the link needed and did not get, or that another linker would treat differently."""

from __future__ import annotations

from resolution.checks.subject import Subject, is_runtime, listing
from resolution.diagnostics import Severity
from resolution.resolver.inputs import Archive, FileKind, InputFile, InputSymbol
from resolution.resolver.policy import Search
from resolution.resolver.records import Symbol
from resolution.symbols import SLIM_MARKER, SymbolKind


def check_archives(subject: Subject) -> None:
    resolver = subject.resolver
    pulled = {(pull.archive.name, pull.number) for pull in resolver.extractions}
    # An archive that is named twice has its last chance where it stands last.
    for archive in {archive.name: archive for archive in resolver.loader.searched}.values():
        index = archive.index
        if index is None or is_runtime(archive):
            continue
        left_out = {number for number in range(len(archive.member_names)) if (archive.name, number) not in pulled}
        if resolver.policy.search is not Search.RANKED and (SLIM_MARKER in index.names or subject.undefined):
            _check_index(subject, archive, sorted(left_out), SLIM_MARKER in index.names)
        too_early: dict[str, str] = {}
        for position, number in enumerate(index.members):
            symbol = resolver.symbols.get(index.names[position]) if number in left_out else None
            if symbol is None or not symbol.named_by_object:
                continue
            if symbol.winner is not None:
                _check_rival(subject, archive, number, symbol, symbol.winner)
            elif not symbol.wanted:
                _report_weak_reference(subject, archive.member_names[number], symbol)
            elif _is_needed(subject, symbol) and symbol.name not in subject.explained:
                too_early.setdefault(symbol.name, archive.member_names[number])
        if too_early:
            _report_order(subject, archive, too_early)
    if resolver.policy.search is not Search.IN_PLACE:
        _check_backward_references(subject)


def _is_needed(subject: Subject, symbol: Symbol) -> bool:
    """Whether a reference to it reaches the output."""
    if symbol.name in subject.undefined:
        return True
    if symbol.winner is None and subject.unresolved_severity is Severity.ERROR and not subject.options.hosted:
        return False
    referrers = [mention.file.kind for mention in symbol.mentions if mention.kind is SymbolKind.UNDEF]
    if FileKind.IR in referrers and (subject.graph is None or subject.users(symbol.name)):
        return True
    return FileKind.REGULAR in referrers


def _referrer(symbol: Symbol) -> str:
    return (symbol.wanted_by or symbol.mentions[0].file).name if symbol.mentions else "the command line"


def _check_index(subject: Subject, archive: Archive, left_out: list[int], without_plugin: bool) -> None:
    assert archive.index is not None
    listed = set(zip(archive.index.names, archive.index.members, strict=True))
    missed: dict[str, str] = {}
    for number in left_out:
        member = archive.member(number)
        for mention in member.symbols if member is not None else []:
            symbol = subject.resolver.symbols.get(mention.name)
            if symbol is None or mention.is_reference or (mention.name, number) in listed:
                continue
            met_earlier = symbol.winner is not None and _came_before(subject, symbol.winner.file, archive)
            if not met_earlier and not mention.comdat and _is_needed(subject, symbol):
                missed.setdefault(symbol.name, mention.file.name)
    if not missed:
        return
    symbols = subject.resolver.symbols
    unmet = [name for name in missed if symbols[name].winner is None]
    severity = subject.explain_undefined("archive-index", unmet) if unmet else Severity.WARNING
    cause = "was made without the LTO plugin" if without_plugin else "is out of date"
    parties = [f"{subject.quote(name)} in {missed[name]} (needed by {_referrer(symbols[name])})" for name in missed]
    effect = "so the member is never extracted" + ("" if unmet else " and a later definition is used")
    message = (
        f"the index of {archive.name} {cause}: it does not list {listing(parties)}, {effect}; "
        "run gcc-ranlib on the archive, and make it with gcc-ar"
    )
    subject.report("archive-index", severity, message, list(missed), [archive.name, *missed.values()])


def _came_before(subject: Subject, file: InputFile, archive: Archive) -> bool:
    return subject.positions().get(file.name, 0) <= subject.positions().get(archive.name, 0)


def _report_order(subject: Subject, archive: Archive, members: dict[str, str]) -> None:
    referrers = [_referrer(subject.resolver.symbols[name]) for name in members]
    message = (
        f"{listing([f'{subject.quote(name)} in {member}' for name, member in members.items()])} is never extracted: "
        f"{archive.name} is searched before the reference in {listing(referrers)} is read; name the archive after "
        "that, or put both between --start-group and --end-group"
    )
    severity = subject.explain_undefined("archive-order", list(members))
    subject.report("archive-order", severity, message, list(members), [archive.name, *members.values(), *referrers])


def _report_weak_reference(subject: Subject, member: str, symbol: Symbol) -> None:
    referrer = _referrer(symbol)
    message = (
        f"{subject.quote(symbol.name)} stays null although {member} defines it: the reference in {referrer} is weak, "
        f"and so extracts no member; if it is wanted, link with -Wl,-u,{symbol.name}"
    )
    subject.report("weak-reference", Severity.NOTE, message, [symbol.name], [member, referrer])


def _check_rival(subject: Subject, archive: Archive, number: int, symbol: Symbol, winner: InputSymbol) -> None:
    """A member that stayed out defines what something else has won."""
    if winner.comdat or winner.file.kind is FileKind.SCRIPT:
        return
    name, holder, member_name = subject.quote(symbol.name), winner.file.name, archive.member_names[number]
    yields = winner.kind is not SymbolKind.DEF and winner.file.kind is not FileKind.SHARED
    came_later = not _came_before(subject, winner.file, archive)
    if came_later and symbol.wanted and _is_from_library(subject, winner.file):
        message = (
            f"{name} comes from {holder}, since {archive.name} is searched before the reference in "
            f"{_referrer(symbol)} is read; lld and mold would take it from {member_name}; put the one that is meant "
            "first after the reference"
        )
        subject.report("linker-dependent", Severity.NOTE, message, [symbol.name], [holder, member_name])
        return
    member = archive.member(number) if yields else None
    if member is None or not any(
        mention.name == symbol.name and mention.kind is SymbolKind.DEF and not mention.comdat
        for mention in member.symbols
    ):
        return
    kind = "common symbol" if winner.kind is SymbolKind.COMMON else "weak definition"
    message = (
        f"the {kind} of {name} in {holder} hides the strong definition in {member_name}: the symbol is "
        "already defined, so nothing extracts that member; name its object on the link line, or put "
        f"{archive.name} between --whole-archive and --no-whole-archive"
    )
    subject.report("hidden-definition", Severity.WARNING, message, [symbol.name], [holder, member_name, archive.name])


def _is_from_library(subject: Subject, file: InputFile) -> bool:
    return file.kind is FileKind.SHARED or any(pull.file is file for pull in subject.resolver.extractions)


def _check_backward_references(subject: Subject) -> None:
    """lld and mold let a reference reach an archive that stands before it."""
    resolver = subject.resolver
    positions = subject.positions()
    for pull in resolver.extractions:
        here = positions.get(pull.archive.name, 0)
        if pull.symbol is None or positions.get(pull.reference, 0) <= here or is_runtime(pull.archive):
            continue
        defined = [resolver.symbols[mention.name] for mention in pull.file.symbols if not mention.is_reference]
        if not any(
            mention.kind is SymbolKind.UNDEF and positions.get(mention.file.name, 0) <= here
            for symbol in defined
            for mention in symbol.mentions
        ):
            message = (
                f"{pull.reference} needs {subject.quote(pull.symbol)} from {pull.file.name}, which stands before it "
                f"on the line; {resolver.options.linker} allows that, GNU ld and gold do not; name the archive later"
            )
            subject.report("linker-dependent", Severity.NOTE, message, [pull.symbol], [pull.file.name, pull.reference])
