"""What the resolver writes down as it decides. Explanations only read these records."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple, final

from resolution.resolver.inputs import Archive, Assignment, Demand, FileKind, InputFile, InputSymbol
from resolution.symbols import Visibility


class Rule(Enum):
    """Why one definition beat another."""

    ONLY = "it is the only definition"
    STRONG_OVER_WEAK = "a strong definition beats a weak one"
    STRONG_OVER_COMMON = "a strong definition beats a common symbol"
    COMMON_OVER_WEAK = "a common symbol beats a weak definition"
    WEAK_OVER_COMMON = "a weak definition beats a common symbol"
    OBJECT_OVER_SHARED = "a definition in an object beats one in a shared library"
    SHARED_OVER_COMMON = "a shared library's definition beats a common symbol"
    LARGEST_COMMON = "the largest common symbol wins"
    REGULAR_COMMON = "a common symbol in an ordinary object beats one in IR, whatever their sizes"
    FIRST_COMMON = "the first of several common symbols wins"
    FIRST_WEAK = "the first of several weak definitions wins"
    FIRST_SHARED = "the first shared library wins"
    FIRST_COMDAT = "the first copy of a comdat group wins"
    DUPLICATE = "the first of several strong definitions wins"
    NOT_VISIBLE = "a symbol without default visibility cannot come from a shared library"
    FORGOTTEN = "GNU ld forgets an IR definition that replaced a library's, once the symbol's visibility narrows"
    NOT_NEEDED = "the library is --as-needed, and nothing before it needed it"
    ASSIGNED = "an assignment overrides any definition"
    AFTER_ASSIGNMENT = "a definition replaces an earlier assignment until sections are laid out"


class Exposure(Enum):
    """Who, outside the IR, can see a prevailing IR definition."""

    NONE = "only IR uses it"
    REGULAR = "an ordinary object names it"
    REQUESTED = "the command line or a script asks for it"
    ASSIGNMENT = "an assignment uses it"
    WRAP = "--wrap involves it"
    SHARED_FIRST = "a shared library named it before any object did"
    RELOCATABLE = "the output is relocatable"
    SHARED_OUTPUT = "the output is a shared library"
    EXPORT_DYNAMIC = "--export-dynamic exports it"
    DYNAMIC_LIST = "a dynamic list exports it"
    VERSIONED = "it is given a version"
    SHARED_MENTION = "a shared library names it"
    HIDDEN = "it is hidden"
    LOCAL = "a version script makes it local"


class Loss(NamedTuple):
    definition: InputSymbol
    rule: Rule


@final
class Symbol:
    """One name of the link, with all that was said about it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.mentions: list[InputSymbol] = []  # in the order that they were read
        self.winner: InputSymbol | None = None
        self.visibility = Visibility.DEFAULT  # the narrowest that any object gave it
        self.exposure: Exposure | None = None  # set if the winner is IR
        self.exposed_by: InputFile | None = None
        self.demand: Demand | None = None
        self.used_by_assignment: Assignment | None = None
        self.shared_mention: InputFile | None = None  # a library that the linker noticed naming it
        self.named_by_version = False  # a library asked for `NAME@VERSION` before another defined it
        self.reached_as_real = False  # through `__real_NAME`
        # Whether the symbol pulls archive members while it has no winner, and the reference that made it so.
        self.wanted = False
        self.wanted_by: InputFile | None = None
        # The file that the linker charges the symbol to: the winner's, or that of the section which an
        # assignment points into. While there is no winner, a file that refers to it.
        self.owner: InputFile | None = None
        self.common_size = 0
        self.has_been_shared = False  # a library's definition won, and the linker still thinks so
        self.discarded = False  # a definition went with a losing comdat group
        self._losses: list[Loss] | None = None

    @property
    def losers(self) -> list[Loss]:
        return self._losses or []

    @property
    def rule(self) -> Rule | None:
        """The rule of the last contest, or None if nothing defines the symbol."""
        if self.winner is None:
            return None
        return self._losses[-1].rule if self._losses else Rule.ONLY

    @property
    def hidden(self) -> bool:
        return self.visibility is Visibility.HIDDEN or self.visibility is Visibility.INTERNAL

    @property
    def named_by_object(self) -> bool:
        return any(mention.file.kind in (FileKind.IR, FileKind.REGULAR) for mention in self.mentions)

    def lose(self, definition: InputSymbol, rule: Rule) -> None:
        if self._losses is None:
            self._losses = []
        self._losses.append(Loss(definition, rule))

    def __repr__(self) -> str:
        return f"<symbol {self.name} from {self.winner.file.name if self.winner else 'nowhere'}>"


class Extraction(NamedTuple):
    """An archive member that joined the link. `symbol` is None under `--whole-archive`."""

    archive: Archive
    number: int
    file: InputFile
    symbol: str | None
    reference: str  # the file, option or script line that asked
    after_lto: bool = False
