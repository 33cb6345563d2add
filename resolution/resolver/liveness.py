"""Which references of ordinary objects reach the output. One from a dropped section is no error."""

from __future__ import annotations

from collections.abc import Iterable

from resolution.resolver.inputs import FileKind, InputFile, Keep, Section
from resolution.resolver.link import Resolver
from resolution.resolver.patterns import glob_matches
from resolution.resolver.records import Exposure
from resolution.symbols import OutputKind


def matches(patterns: list[Keep], file: InputFile, section: str) -> bool:
    return any(
        glob_matches(keep.file, file.name) and any(glob_matches(glob, section) for glob in keep.sections)
        for keep in patterns
    )


def placed_sections(resolver: Resolver, file: InputFile) -> dict[int, Section]:
    """By position, the sections that neither lost their comdat group nor are discarded by a script."""
    return {
        position: section
        for position, section in enumerate(file.sections())
        if resolver.table.comdats.get(section.comdat, file) is file
        and not matches(resolver.options.discards, file, section.name)
    }


def collect_garbage(resolver: Resolver, used_by_ir: Iterable[str]) -> dict[InputFile, list[Section]]:
    """The sections that `--gc-sections` keeps."""
    live = live_sections(resolver, used_by_ir)
    return {file: [file.sections()[position] for position in sorted(kept)] for file, kept in live.items()}


def live_sections(resolver: Resolver, used_by_ir: Iterable[str]) -> dict[InputFile, set[int]]:
    """The same, by position."""
    placed = {file: placed_sections(resolver, file) for file in resolver.files if file.kind is FileKind.REGULAR}
    homes: dict[str, list[tuple[InputFile, int]]] = {}
    pending: list[tuple[InputFile, int]] = []
    for file, sections in placed.items():
        for position, section in sections.items():
            names = [name for name in section.defines if name in resolver.symbols]
            names = [name for name in names if resolver.symbols[name].owner is file]
            for name in [*names, f"__start_{section.name}", f"__stop_{section.name}"]:
                homes.setdefault(name, []).append((file, position))
            if section.retained or matches(resolver.options.keeps, file, section.name):
                pending.append((file, position))
    for name in [*_roots(resolver), *map(resolver.table.target, used_by_ir)]:
        pending += homes.pop(name, [])

    live: dict[InputFile, set[int]] = {file: set() for file in placed}
    while pending:
        file, position = pending.pop()
        reached = placed[file].pop(position, None)
        if reached is not None:
            live[file].add(position)
            pending += [(file, needed) for needed in reached.needs]
            for name in reached.uses:
                pending += homes.pop(resolver.table.target(name), [])
    return live


def _roots(resolver: Resolver) -> list[str]:
    roots = list(resolver.options.init_and_fini)
    private = (Exposure.NONE, Exposure.HIDDEN, Exposure.LOCAL)
    exports = resolver.options.output_kind is not OutputKind.REL
    for symbol in resolver.symbols.values():
        winner = symbol.winner
        if winner is None or winner.file.kind is not FileKind.REGULAR:
            continue
        asked_for = symbol.demand is not None or symbol.used_by_assignment is not None
        # A library that defines the symbol too is made to use this definition.
        in_library = not symbol.hidden and any(mention.file.kind is FileKind.SHARED for mention in symbol.mentions)
        if in_library and resolver.options.executable:
            asked_for = (
                asked_for
                or resolver.options.version_script.is_global(symbol.name, resolver.options.demangle) is not False
            )
        if asked_for or (exports and resolver.policy.export(symbol, winner) not in private):
            roots.append(symbol.name)
    return roots
