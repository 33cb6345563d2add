"""mold's way to choose files: every definition on the line competes at once, wherever it stands."""

from __future__ import annotations

from typing import Final, NamedTuple

from resolution.resolver.inputs import Archive, FileKind, InputFile, InputSymbol, Item, Library, opened
from resolution.resolver.search import Loader
from resolution.symbols import OutputKind, SymbolKind, Visibility

_HIDDEN: Final = (Visibility.HIDDEN, Visibility.INTERNAL)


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


# For each file that stays, the symbol and the reference that keep it.
_Live = dict[InputFile, tuple[str | None, str]]


def _best_definitions(candidates: list[Candidate], live: _Live, hidden: set[str]) -> dict[str, InputSymbol]:
    best: dict[str, InputSymbol] = {}
    for candidate in candidates:
        file = candidate.file
        for mention in file.symbols:
            if mention.is_reference or (file.kind is FileKind.SHARED and mention.name in hidden):
                continue
            held = best.get(mention.name)
            if held is None or _rank(mention, file not in live) < _rank(held, held.file not in live):
                best[mention.name] = mention
    return best


def _follow_references(loader: Loader, best: dict[str, InputSymbol], live: _Live) -> None:
    for symbol in loader.table.wanted:
        if symbol.name in best:
            asker = symbol.demand.value if symbol.demand else symbol.wanted_by.name if symbol.wanted_by else ""
            live.setdefault(best[symbol.name].file, (symbol.name, asker))
    pending = list(live)
    for file in pending:
        for mention in file.symbols:
            name = _bound_name(loader, mention)
            held = best.get(name)
            if held is not None and held.file not in live and _keeps(mention, held):
                live[held.file] = name, file.name
                pending.append(held.file)


def _bound_name(loader: Loader, mention: InputSymbol) -> str:
    redirected = mention.is_reference and mention.file.kind is not FileKind.SHARED
    return loader.table.target(mention.name) if redirected else mention.name


def _hidden_but_shared(
    loader: Loader, candidates: list[Candidate], best: dict[str, InputSymbol], live: _Live
) -> set[str]:
    found: set[str] = set()
    for file, _, archive, _ in candidates:
        excluded = archive is not None and archive.excluded
        for mention in file.symbols if file in live and file.kind is not FileKind.SHARED else []:
            if mention.visibility in _HIDDEN or (excluded and not mention.is_reference):
                held = best.get(_bound_name(loader, mention))
                if held is not None and held.file.kind is FileKind.SHARED and held.file in live:
                    found.add(held.name)
    return found


def _live_files(loader: Loader, candidates: list[Candidate]) -> _Live:
    """If a library wins a hidden symbol, the contest is held again without it. Files that have joined stay."""
    live: _Live = {candidate.file: (None, "--whole-archive") for candidate in candidates if not candidate.optional}
    hidden: set[str] = set()
    while True:
        # In the first contest no file has joined yet, so a member competes with a named object on equal terms.
        best = _best_definitions(candidates, live if hidden else {}, hidden)
        if loader.policy.options.output_kind is not OutputKind.REL:
            for name in loader.assigned:
                best.pop(name, None)
        _follow_references(loader, best, live)
        more = _hidden_but_shared(loader, candidates, best, live)
        if not more:
            return live
        hidden |= more


def load_ranked(loader: Loader, items: list[Item]) -> list[InputFile]:
    """Loads the files that win a reference. `items` has no groups. Returns the archive members left out."""
    candidates = _candidates(items)
    live = _live_files(loader, candidates)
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
