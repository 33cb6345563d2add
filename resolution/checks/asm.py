"""Symbols that only `asm` defines, uses or versions. GCC does not read the text, so it keeps nothing for its sake."""

from __future__ import annotations

from typing import Final, final

from resolution.callgraph import Node, ToplevelAsm
from resolution.checks.asm_symbols import AsmSymbols
from resolution.checks.subject import Subject, listing
from resolution.diagnostics import Severity
from resolution.resolver.inputs import FileKind
from resolution.symbols import SymbolKind

_FIRST_GCC_WITH_HEURISTICS: Final = 16


@final
class Asm:
    """One statement: in the function `holder`, or else at top level."""

    def __init__(self, symbols: AsmSymbols, unit: int, holder: Node | None, source: str = "") -> None:
        self.symbols: Final = symbols
        self.unit: Final = unit
        self.holder: Final = holder
        self.source: Final = source
        self.partitions: list[int] = []  # one entry for each copy that will be assembled


def toplevel_asm(subject: Subject, statement: ToplevelAsm, symbols: AsmSymbols) -> Asm:
    asm = Asm(symbols, statement.unit, None)
    for partition in subject.plan.partitions if subject.plan else []:
        if statement in partition.asms:
            asm.partitions = [partition.index]
            return asm
        # Those of GCC's own WPA are read back from its files.
        if not asm.partitions and any(placed.text == statement.text for placed in partition.asms):
            asm.partitions = [partition.index]
    return asm


def inline_asm(subject: Subject, holder: Node, symbols: AsmSymbols, source: str) -> Asm:
    asm = Asm(symbols, holder.unit, holder, source)
    asm.partitions = [index for copy in subject.copies(holder) for index in subject.partitions_of(copy)]
    return asm


@final
class AsmCheck:
    def __init__(self, subject: Subject, asms: list[Asm]) -> None:
        self.subject: Final = subject
        self.asms: Final = asms
        self.one_partition: Final = subject.algorithm in ("one", "none")
        self.definers: Final[dict[str, list[Asm]]] = {}
        self.exported: Final = {(asm.unit, name) for asm in asms for name in asm.symbols.exported}
        self.weak: Final = {(asm.unit, name) for asm in asms for name in asm.symbols.weak}
        for asm in asms:
            for name in sorted(asm.symbols.defined):
                self.definers.setdefault(name, []).append(asm)

    def run(self) -> None:
        for name, definers in self.definers.items():
            self._check_duplicates(name, definers)
            self._check_definition(name, definers)
        for asm in self.asms:
            if not asm.partitions:
                continue
            for name in asm.symbols.used:
                if not self._definers_for(name, asm.unit):
                    self._check_use(asm, name)
            for name, version in asm.symbols.versions.items():
                if name not in self.definers:
                    self._check_version(asm, name, version)

    def _file(self, asm: Asm) -> str:
        return self.subject.unit_names[asm.unit]

    def _describe(self, asm: Asm) -> str:
        if asm.holder is None:
            return f"top-level asm in {self._file(asm)}"
        source = f" ({asm.source})" if asm.source else ""
        return f"the asm in {self.subject.quote(asm.holder.name)} in {self._file(asm)}{source}"

    def _report(self, code: str, severity: Severity, message: str, name: str, asm: Asm, nodes: list[Node]) -> None:
        symbols = [name, *[node.name for node in nodes], *([asm.holder.name] if asm.holder else [])]
        files = [*[self.subject.file_of(node) for node in nodes], self._file(asm)]
        self.subject.report(code, severity, message, symbols, files)

    def _definers_for(self, name: str, unit: int) -> list[Asm]:
        """Those that the unit would have reached without LTO."""
        return [asm for asm in self.definers.get(name, []) if asm.unit == unit or (asm.unit, name) in self.exported]

    def _target(self, name: str, unit: int) -> Node | None:
        for node in self.subject.named(name):
            if node.unit == unit and node.definition and not node.external:
                return node
        return self.subject.definition(name)

    # The asm uses what the compiler defines.

    def _check_use(self, asm: Asm, name: str) -> None:
        subject = self.subject
        node = self._target(name, asm.unit)
        if node is None:
            self._check_unextracted(asm, name)
            return
        if subject.stays_global(node):
            return
        outcome, plan = subject.outcome(node), subject.plan
        lead = f"{self._describe(asm)} names {subject.describe(node)}, but GCC does not read asm, so it"
        cure = "mark it __attribute__((used))"
        if name not in subject.resolver.symbols:
            cure = 'make it global and __attribute__((used)), or pass it as an operand ("i" or "m")'
        severity = subject.unresolved_severity
        if outcome is None or plan is None:
            effect = subject.loss(node)
        elif outcome in plan.promotion.renamed:
            effect = f"renames it to {plan.promotion.name_of(outcome)}"
        elif outcome not in plan.promotion.promoted and not set(asm.partitions) <= set(subject.partitions_of(outcome)):
            away = next(index for index in asm.partitions if index not in subject.partitions_of(outcome))
            effect = f"keeps it local to partition {subject.partitions_of(outcome)[0]}, away from the asm in {away}"
        elif outcome.force_output and (self.one_partition or outcome.must_remain_in_tu_name or outcome.ref_by_asm):
            return
        else:
            severity = Severity.WARNING
            effect = "treats it as local; the name is found only while it is not inlined, renamed or moved"
        self._report("asm-reference", severity, f"{lead} {effect}; {cure}", name, asm, [node])

    def _check_unextracted(self, asm: Asm, name: str) -> None:
        resolver = self.subject.resolver
        symbol = resolver.symbols.get(name)
        if symbol is not None and symbol.winner is not None:
            return
        members = self.subject.members_defining(name)
        if members and all(member.kind is FileKind.IR for member in members):
            message = (
                f"only {self._describe(asm)} names '{name}', so {members[0].name}, which defines it, is not extracted "
                f"until LTO is over and its bytecode is of no use; link with -Wl,-u,{name}"
            )
            files = [members[0].name, self._file(asm)]
            self.subject.report("asm-reference", self.subject.unresolved_severity, message, [name], files)

    def _check_version(self, asm: Asm, name: str, version: str) -> None:
        """`.symver` acts only within the assembler file that it ends up in."""
        subject = self.subject
        node = self._target(name, asm.unit)
        lead = f"{self._describe(asm)} gives '{name}' the version {version}"
        if node is None:
            users = [user for user in subject.users(name) if user.unit == asm.unit]
            together = any(name in other.symbols.versions for other in self.asms if other.holder is not None)
            if users and not self.one_partition and not together and not self._pinned(users):
                message = (
                    f"{lead}, which holds only in partition {asm.partitions[0]}; in any other, "
                    f"{listing([subject.describe(user) for user in users])} gets the default version; "
                    "compile that file with -fno-lto, or link with -flto-partition=one"
                )
                self._report("asm-version", Severity.WARNING, message, name, asm, users)
            return
        outcome = subject.outcome(node)
        severity = Severity.WARNING
        if outcome is None or not outcome.externally_visible:
            effect = f"LTO {subject.loss(node)}, so that version is lost"
            severity = Severity.ERROR if outcome is None and "@@" in version and "@@@" not in version else severity
        elif asm.partitions[0] not in subject.partitions_of(outcome):
            effect = f"it is in partition {subject.partitions_of(outcome)[0]} and the asm in {asm.partitions[0]}"
        elif self.one_partition or self._pinned([outcome]):
            return
        else:
            effect = "that holds only while both are in one partition"
        message = f'{lead}, but {effect}; give {subject.describe(node)} __attribute__((symver("{version}"))) instead'
        self._report("asm-version", severity, message, name, asm, [node])

    def _pinned(self, nodes: list[Node]) -> bool:
        return all(node.outermost().must_remain_in_tu_body for node in nodes)

    # The asm defines what others use.

    def _check_definition(self, name: str, definers: list[Asm]) -> None:
        subject = self.subject
        symbol = subject.resolver.symbols.get(name)
        users = subject.users(name) if symbol is not None and symbol.winner is None else []
        asm = definers[0]
        if (users or name in subject.undefined) and not any(definer.partitions for definer in definers):
            message = (
                f"'{name}' is defined by {self._describe(asm)}, but LTO removes that function as unused; "
                "mark the function __attribute__((used))"
            )
            subject.explain_undefined("asm-definition", [name])
            self._report("asm-definition", subject.unresolved_severity, message, name, asm, users)
            return
        subject.explained.setdefault(name, "")
        if any((definer.unit, name) in self.exported for definer in definers):
            return
        for user in users:
            self._check_local_label(name, definers, subject.describe(user), user, subject.partitions_of(user))
        for other in self.asms:
            uses = name in other.symbols.used and other not in definers and self._definers_for(name, other.unit)
            if uses and (other.holder is not None or asm.holder is not None):
                self._check_local_label(name, definers, self._describe(other), other.holder, other.partitions)

    def _check_local_label(self, name: str, definers: list[Asm], who: str, user: Node | None, homes: list[int]) -> None:
        subject = self.subject
        asm = next((asm for asm in definers if user is not None and asm.unit == user.unit), definers[0])
        away = [index for index in homes if not any(index in definer.partitions for definer in definers)]
        if not homes or not asm.partitions:
            return
        if away:
            severity = subject.unresolved_severity
            effect = f"the asm goes to partition {asm.partitions[0]} and its user to partition {away[0]}"
        elif self.one_partition or (user is not None and self._pinned([user])):
            return
        else:
            severity = Severity.WARNING
            effect = f"that works only while both are in one partition (now {homes[0]}), until the program grows"
        modern = subject.graph is not None and subject.graph.options.gcc_major >= _FIRST_GCC_WITH_HEURISTICS
        message = (
            f"'{name}' is a local label of {self._describe(asm)}, and {who} uses it; {effect}; add '.globl {name}', "
            + ("compile and link with -flto-toplevel-asm-heuristics, " if modern else "")
            + "or link with -flto-partition=one"
        )
        self._report("asm-definition", severity, message, name, asm, [user] if user else [])

    def _check_duplicates(self, name: str, definers: list[Asm]) -> None:
        subject = self.subject
        live = [asm for asm in definers if asm.partitions and not asm.symbols.is_conditional]
        if not live:
            return
        asm = live[0]
        is_global = (asm.unit, name) in self.exported
        homes = [index for definer in live if name in definer.symbols.labels for index in definer.partitions]
        if len(set(homes)) < len(homes):
            message = (
                f"'{name}' is a label of {listing([self._describe(definer) for definer in live])}, and LTO puts "
                "several copies in one assembler file; use a numeric label or %=, or give each its own name"
            )
            subject.report("asm-definition", Severity.ERROR, message, [name], [self._file(each) for each in live])
            return
        symbol = subject.resolver.symbols.get(name)
        winner = None if symbol is None else symbol.winner
        if winner is None or winner.kind is not SymbolKind.DEF or not is_global or (asm.unit, name) in self.weak:
            return
        if any(pull.file is winner.file and pull.symbol == name for pull in subject.resolver.extractions):
            silent = winner.file.kind is FileKind.IR or subject.options.allow_multiple_definition
            message = (
                f"the linker cannot see that {self._describe(asm)} defines '{name}', so it extracts a second "
                f"definition, {winner.file.name}; compile the file that has the asm with -fno-lto"
            )
            severity = Severity.WARNING if silent else Severity.ERROR
            subject.report("asm-definition", severity, message, [name], [self._file(asm), winner.file.name])
