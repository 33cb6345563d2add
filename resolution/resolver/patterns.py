"""The symbol patterns of version scripts and dynamic lists."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from typing import final


class Match(IntEnum):
    """How closely a name was matched. A closer match overrules a looser one."""

    NONE = 0
    STAR = 1
    GLOB = 2
    EXACT = 3


def glob_matches(pattern: str, name: str) -> bool:
    from fnmatch import fnmatchcase

    return fnmatchcase(name, pattern.replace("[^", "[!"))


def _without_template_gaps(name: str) -> str:
    """Demanglers disagree on the space in `> >`."""
    return name.replace(" >", ">")


@final
class PatternSet:
    def __init__(self) -> None:
        self.empty = True
        self._star = False
        self._names: set[str] = set()
        self._globs: list[str] = []
        self._demangled: PatternSet | None = None

    def add(self, pattern: str, cxx: bool = False, quoted: bool = False) -> None:
        self.empty = False
        if pattern == "*" and not quoted:
            self._star = True
        elif cxx:
            if self._demangled is None:
                self._demangled = PatternSet()
            self._demangled.add(_without_template_gaps(pattern), quoted=quoted)
        elif quoted or not any(wildcard in pattern for wildcard in "*?["):
            self._names.add(pattern)
        else:
            self._globs.append(pattern)

    def match(self, name: str, demangle: Callable[[str], str]) -> Match:
        if self.empty:
            return Match.NONE
        if name in self._names:
            return Match.EXACT
        found = Match.STAR if self._star else Match.NONE
        if any(glob_matches(glob, name) for glob in self._globs):
            found = Match.GLOB
        if self._demangled is not None:
            found = max(found, self._demangled.match(_without_template_gaps(demangle(name)), demangle))
        return found


@final
class VersionNode:
    def __init__(self, name: str) -> None:
        self.name = name
        self.globals = PatternSet()
        self.locals = PatternSet()


@final
class VersionScript:
    def __init__(self) -> None:
        self.nodes: list[VersionNode] = []

    def is_global(self, name: str, demangle: Callable[[str], str]) -> bool | None:
        """None if no pattern matches. The first exact match decides, then the closest; a tie is global."""
        as_global = as_local = Match.NONE
        for node in self.nodes:
            as_global = max(as_global, node.globals.match(name, demangle))
            if as_global is Match.EXACT:
                return True
            as_local = max(as_local, node.locals.match(name, demangle))
            if as_local is Match.EXACT:
                return False
        if as_global is Match.NONE and as_local is Match.NONE:
            return None
        return as_global >= as_local
