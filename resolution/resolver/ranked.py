"""mold's way to choose files: every definition on the line competes at once, wherever it stands."""

from __future__ import annotations

from typing import NamedTuple

from resolution.resolver.inputs import Archive, FileKind, InputFile, InputSymbol, Item, Library, opened
from resolution.resolver.search import Loader
from resolution.symbols import SymbolKind


class Candidate(NamedTuple):
    file: InputFile
    optional: bool  # it joins the link only if something needs it
    archive: Archive | None = None
    number: int = 0


def _candidates(items: list[Item]) -> list[Candidate]:
    found: list[Candidate] = []
    for item in map(opened, items):
        if isinstance(item, InputFile):
            found.append(Candidate(item, False))
        elif isinstance(item, Library):
            found.append(Candidate(item.file, item.as_needed))
        elif isinstance(item, Archive):
            for number in range(len(item.member_names)):
                file = item.member(number, known_used=item.whole)
                if file is not None:
                    found.append(Candidate(file, not item.whole, item, number))
    return found


def _rank(definition: InputSymbol, optional: bool) -> tuple[bool, bool, bool]:
    """The lowest wins, and then the first on the line."""
    outside = optional or definition.file.kind is FileKind.SHARED
    return definition.kind is SymbolKind.COMMON, outside, definition.kind is SymbolKind.WEAKDEF


def load_ranked(loader: Loader, items: list[Item]) -> list[InputFile]:
    """Loads the files that win a reference. `items` has no groups. Returns the archive members left out."""
    candidates = _candidates(items)
    best: dict[str, tuple[tuple[bool, bool, bool], InputSymbol]] = {}
    for candidate in candidates:
        for mention in candidate.file.symbols:
            if not mention.is_reference:
                rank, held = _rank(mention, candidate.optional), best.get(mention.name)
                if held is None or rank < held[0]:
                    best[mention.name] = rank, mention

    # For each file that stays, the symbol and the reference that keep it.
    live: dict[InputFile, tuple[str | None, str]] = {
        candidate.file: (None, "--whole-archive") for candidate in candidates if not candidate.optional
    }
    for symbol in loader.table.wanted:
        if symbol.name in best:
            asker = symbol.demand.value if symbol.demand else symbol.wanted_by.name if symbol.wanted_by else ""
            live.setdefault(best[symbol.name][1].file, (symbol.name, asker))
    pending = list(live)
    for file in pending:
        for mention in file.symbols:
            name = loader.table.target(mention.name) if mention.is_reference else mention.name
            held = best.get(name)
            if held is not None and held[1].file not in live and _keeps(mention, held[1]):
                live[held[1].file] = name, file.name
                pending.append(held[1].file)

    left_out: list[InputFile] = []
    for file, _, archive, number in candidates:
        if file not in live:
            if archive is None:
                loader.unneeded[file] = None
            else:
                left_out.append(file)
        elif archive is None:
            loader.add(file)
        else:
            loader.extract(archive, number, *live[file])
    for item in items:
        if isinstance(item, Archive):
            loader.searched[item] = len(loader.table.files)
    return left_out


def _keeps(mention: InputSymbol, definition: InputSymbol) -> bool:
    from_library = definition.file.kind is FileKind.SHARED
    if mention.file.kind is FileKind.SHARED:
        return mention.kind is SymbolKind.UNDEF and not from_library
    if mention.kind is SymbolKind.COMMON:
        return definition.kind is not SymbolKind.COMMON
    return mention.kind is SymbolKind.UNDEF or (mention.kind is SymbolKind.WEAKUNDEF and from_library)
