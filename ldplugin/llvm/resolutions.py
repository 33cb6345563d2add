"""Resolutions in LLVM's terms, as `llvm-lto2` reads them and `--save-temps` writes them.

lld derives them from its own symbol table. LLVM's plugin derives them from the answers of any other linker.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final, final

from ldplugin.llvm.files import BitcodeFile
from ldplugin.llvm.symtab import Entry
from resolution.resolver.inputs import FileKind, InputFile, InputSymbol
from resolution.resolver.link import Resolver
from resolution.resolver.records import Exposure, Symbol
from resolution.symbols import OutputKind, Resolution, SymbolKind, Visibility

PREVAILING: Final = 1
FINAL: Final = 2  # the definition that the symbol ends up with is in this output
VISIBLE: Final = 4  # outside the IR
REDEFINED: Final = 8  # by the linker, so that nothing may be assumed of it

_LETTERS: Final = ["".join([letter for bit, letter in enumerate("plxr") if flags >> bit & 1]) for flags in range(16)]
_PREVAILING_ANSWERS: Final = (
    Resolution.PREVAILING_DEF,
    Resolution.PREVAILING_DEF_IRONLY,
    Resolution.PREVAILING_DEF_IRONLY_EXP,
)


def _is_identifier(section: str) -> bool:
    """Only such a section can be found through `__start_` and `__stop_` symbols."""
    return section != "" and section.isascii() and section.isidentifier()


@final
class _Flagger:
    def __init__(self, resolver: Resolver, files: list[BitcodeFile]) -> None:
        self._resolver = resolver
        self._options = resolver.options
        self._executable = resolver.options.executable
        self._handed_over: set[Symbol] = set()
        self._addressed: set[str] = set()  # names with a mention that is not omittable
        is_lld = resolver.options.linker == "lld"
        for file in files:
            for entry in file.entries:
                if not entry.omittable and not (is_lld and entry.symbol.is_reference):
                    self._addressed.add(entry.symbol.name)
        # The linker's release is taken to be that of the newest object.
        self._marks_assignments = max([file.major for file in files], default=0) != 14
        self._wrapped = {name for name in resolver.options.wrapped if name in resolver.symbols}

    def by_plugin(self, entry: Entry, answer: Resolution) -> int:
        name = entry.symbol.name
        flags = PREVAILING if answer in _PREVAILING_ANSWERS and not entry.symbol.is_reference else 0
        exported = answer is Resolution.PREVAILING_DEF_IRONLY_EXP and name in self._addressed
        if answer is Resolution.PREVAILING_DEF or exported or _is_identifier(entry.section):
            flags |= VISIBLE
        symbol = self._resolver.symbols.get(name)
        binds_here = self._executable or (symbol is not None and symbol.visibility is not Visibility.DEFAULT)
        if binds_here and answer is not Resolution.RESOLVED_DYN and answer is not Resolution.UNDEF:
            flags |= FINAL
        return flags | REDEFINED if self._wrapped and self._is_wrapped(name, True) else flags

    def _is_wrapped(self, name: str, with_wrapper: bool) -> bool:
        wrapped = self._wrapped
        if name in wrapped or (name.startswith("__real_") and name[7:] in wrapped):
            return True
        return with_wrapper and name.startswith("__wrap_") and name[7:] in wrapped

    def by_lld(self, entry: Entry) -> int:
        mention = entry.symbol
        symbol = self._resolver.symbols.get(mention.name)
        flags = REDEFINED if self._wrapped and self._is_wrapped(mention.name, False) else 0
        if symbol is None:
            return flags
        winner = symbol.winner
        if winner is not None:
            is_absolute = winner.address is not None or winner.file.kind is FileKind.SCRIPT
            in_section = not is_absolute and winner.file.kind is not FileKind.SHARED
            binds_here = self._executable or symbol.visibility is not Visibility.DEFAULT
            # Once its own file is handed to LTO, lld takes a symbol for undefined until the compiled code is back.
            if binds_here and in_section and winner.kind is not SymbolKind.COMMON and symbol not in self._handed_over:
                flags |= FINAL
            if winner is mention:
                self._handed_over.add(symbol)
                flags |= PREVAILING | (VISIBLE if self._is_exported(symbol, winner) else 0)
            if winner.file.kind is FileKind.SCRIPT and self._is_assigned(symbol.name):
                flags |= REDEFINED if self._marks_assignments else 0
        return flags | VISIBLE if self._is_used_outside(symbol) or self._is_bounded(entry.section) else flags

    def _is_assigned(self, name: str) -> bool:
        return any(assignment.name == name for assignment in self._resolver.assignments)

    def _is_used_outside(self, symbol: Symbol) -> bool:
        options, name = self._options, symbol.name
        if options.output_kind is OutputKind.REL or symbol.demand is not None or name in options.init_and_fini:
            return True
        if symbol.used_by_assignment is not None or symbol.reached_as_real:
            return True
        if self._wrapped and name.startswith("__wrap_") and name[7:] in self._wrapped:
            return True
        for mention in symbol.mentions:
            if mention.file.kind is FileKind.REGULAR:
                return True
        return symbol.winner is not None and symbol.winner.file.kind is FileKind.SCRIPT

    def _is_exported(self, symbol: Symbol, winner: InputSymbol) -> bool:
        exposure = self._resolver.policy.export(symbol, winner)
        if exposure is Exposure.SHARED_OUTPUT or exposure is Exposure.EXPORT_DYNAMIC:
            return symbol.name in self._addressed or symbol.shared_mention is not None
        return exposure is not Exposure.NONE and exposure is not Exposure.HIDDEN and exposure is not Exposure.LOCAL

    def _is_bounded(self, section: str) -> bool:
        symbols = self._resolver.symbols
        return _is_identifier(section) and (f"__start_{section}" in symbols or f"__stop_{section}" in symbols)


def llvm_resolutions(resolver: Resolver, files: list[BitcodeFile]) -> dict[InputFile, list[int]]:
    """For each file, the flags of each of its entries."""
    flagger = _Flagger(resolver, files)
    found: dict[InputFile, list[int]] = {}
    for file in files:
        if resolver.options.linker == "lld":
            found[file.input] = [flagger.by_lld(entry) for entry in file.entries]
        else:
            found[file.input] = [flagger.by_plugin(entry, file.answers[n]) for n, entry in enumerate(file.entries)]
    return found


def resolution_lines(files: list[BitcodeFile], flags: dict[InputFile, list[int]]) -> Iterator[str]:
    """One piece of text for each file."""
    for file in files:
        name, own = file.plugin_name, flags[file.input]
        lines = [f"-r={name},{entry.spelling},{_LETTERS[own[n]]}\n" for n, entry in enumerate(file.entries)]
        yield f"{name}\n" + "".join(lines)
