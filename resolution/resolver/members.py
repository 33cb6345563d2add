"""Why an archive member stayed out of the link."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from resolution.resolver.inputs import Archive, InputFile
from resolution.resolver.link import Resolver
from resolution.symbols import SymbolKind


class Obstacle(Enum):
    """From the most telling to the least."""

    NOT_INDEXED = "the archive's index does not list it"
    TOO_EARLY = "the archive is searched before the reference is read"
    ALREADY_DEFINED = "another definition was there first"
    WEAK_REFERENCE = "a weak reference pulls no member"
    UNREFERENCED = "nothing refers to what it defines"


class Omission(NamedTuple):
    archive: str
    member: str
    obstacle: Obstacle
    symbol: str | None = None
    other: InputFile | None = None  # the file with the other definition, or with the reference


def omissions(resolver: Resolver) -> Iterator[list[Omission]]:
    """For each member left out, what stood in the way of each symbol that the link names. Reads every member."""
    order = {file: position for position, file in enumerate(resolver.files)}
    pulled = {(pull.archive.name, pull.number) for pull in resolver.extractions}
    # An archive that is named twice has its last chance where it stands last.
    for archive in {archive.name: archive for archive in resolver.loader.searched}.values():
        indexed = set(zip(archive.index.names, archive.index.members, strict=True)) if archive.index else set()
        for number, name in enumerate(archive.member_names):
            file = None if (archive.name, number) in pulled else archive.member(number)
            if file is None:
                continue
            found = [
                _omission(
                    resolver, archive, name, mention.name, archive.start_lib or (mention.name, number) in indexed, order
                )
                for mention in file.symbols
                if not mention.is_reference and mention.name in resolver.symbols
            ]
            yield sorted(found, key=_by_obstacle) or [Omission(archive.name, name, Obstacle.UNREFERENCED)]


def _by_obstacle(omission: Omission) -> int:
    return list(Obstacle).index(omission.obstacle)


def _omission(
    resolver: Resolver, archive: Archive, member: str, name: str, indexed: bool, order: dict[InputFile, int]
) -> Omission:
    symbol = resolver.symbols[name]
    searched = resolver.loader.searched[archive]
    for mention in symbol.mentions:
        if not mention.is_reference and order.get(mention.file, 0) < searched:
            return Omission(archive.name, member, Obstacle.ALREADY_DEFINED, name, mention.file)
    if symbol.wanted:
        return Omission(
            archive.name, member, Obstacle.TOO_EARLY if indexed else Obstacle.NOT_INDEXED, name, symbol.wanted_by
        )
    for mention in symbol.mentions:
        if mention.kind is SymbolKind.WEAKUNDEF:
            return Omission(archive.name, member, Obstacle.WEAK_REFERENCE, name, mention.file)
    return Omission(archive.name, member, Obstacle.UNREFERENCED)
