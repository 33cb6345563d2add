"""ThinLTO's thin link: from the summaries alone, what each module imports so that it can inline it.

A module imports each callee that is small enough, then that callee's callees under a smaller limit, and so on. It also
imports the variables whose values might be folded into any of that code.
"""

from __future__ import annotations

from typing import Final, NamedTuple, final

from resolution.callgraph import LOAD, STORE
from resolution.llvm.ir import ALIAS, FUNCTION, THIN, VARIABLE, Global, Module

_SAME_EVERYWHERE: Final = ("available_externally", "weak_odr", "linkonce_odr")


class Limits(NamedTuple):
    """LLVM's `-import-*` options."""

    instr_limit: float = 100
    instr_evolution_factor: float = 0.7
    hot_evolution_factor: float = 1
    hot_multiplier: float = 10
    critical_multiplier: float = 100
    cold_multiplier: float = 0


class Import(NamedTuple):
    value: Global  # the copy that is taken
    user: Global  # the first that asked for it


class LinkerView(NamedTuple):
    """What the resolutions say."""

    prevailing: set[Global]
    preserved: set[str]  # names that something without a summary can see
    redefined: set[Global]  # by --wrap or an assignment


@final
class _Entry:
    """All modules' summaries of one symbol, in link order."""

    def __init__(self) -> None:
        self.copies: list[Global] = []
        self.live = False


def _scaled(limit: int, factor: float) -> int:
    """LLVM multiplies in single precision, in which 70 * 0.7 does not fall short of 49."""
    return int(limit * factor * (1 + 2**-25))


@final
class ThinLink:
    def __init__(self, modules: list[Module], view: LinkerView, limits: Limits) -> None:
        self._modules = modules
        self._view = view
        self._limits = limits
        self._multipliers = {
            "hot": limits.hot_multiplier,
            "critical": limits.critical_multiplier,
            "cold": limits.cold_multiplier,
        }
        self._entries: dict[Global, _Entry] = {}
        self._written: set[Global] = set()  # variables that turn out not to be read-only
        self._read: set[Global] = set()
        self._summaries = [value for module in modules for value in module.globals if value.summarized]
        by_name: dict[str, _Entry] = {}
        for module in modules:
            for value in module.globals:
                entry = None if value.is_local else by_name.get(value.name)
                if entry is None:
                    entry = _Entry()
                    if not value.is_local:
                        by_name[value.name] = entry
                self._entries[value] = entry
                if value.summarized:
                    entry.copies.append(value)
        self._find_live()
        self._find_accesses()

    def _is_preserved(self, value: Global) -> bool:
        return value in self._view.prevailing and value.symbol_name in self._view.preserved

    def _is_interposable(self, value: Global) -> bool:
        return value.is_interposable or value in self._view.redefined

    def _find_live(self) -> None:
        pending = [self._entries[value] for value in self._summaries if value.live or self._is_preserved(value)]
        for entry in pending:
            entry.live = True
        while pending:
            for value in pending.pop().copies:
                if value.kind == ALIAS and value.target is not None:
                    self._reach(value.base_object(), pending, True)
                for ref in value.refs:
                    self._reach(ref.target, pending, False)
                for call in value.calls:
                    self._reach(call.callee, pending, False)

    def _reach(self, value: Global, pending: list[_Entry], by_alias: bool) -> None:
        entry = self._entries[value]
        if entry.live:
            return
        # A copy that lost to a definition outside the IR still counts if it may be inlined.
        for copy in entry.copies:
            if by_alias or copy.is_local or copy in self._view.prevailing or copy.linkage in _SAME_EVERYWHERE:
                entry.live = True
                pending.append(entry)
                return

    def _find_accesses(self) -> None:
        for value in self._summaries:
            if not self._entries[value].live:
                continue
            base = value.base_object()
            if base.kind == VARIABLE:
                seen_outside = not value.is_local and value.symbol_name in self._view.preserved
                if seen_outside or self._is_interposable(value) or not value.importable:
                    self._written.add(base)
                    self._read.add(base)
            for ref in value.refs:
                if ref.target.kind != FUNCTION:
                    for copy in self._entries[ref.target].copies:
                        if ref.use != LOAD:
                            self._written.add(copy.base_object())
                        if ref.use != STORE:
                            self._read.add(copy.base_object())

    def _is_write_only(self, variable: Global) -> bool:
        return variable.write_only and variable not in self._read

    def _can_import_variable(self, variable: Global) -> bool:
        if variable.kind != VARIABLE or self._is_interposable(variable) or not variable.importable:
            return False
        read_only = variable.read_only and variable not in self._written
        return variable.constant or read_only or self._is_write_only(variable) or not variable.refs

    def imports(self) -> dict[Module, list[Import]]:
        return {module: self._imports_of(module) for module in self._modules if module.summary == THIN}

    def _imports_of(self, module: Module) -> list[Import]:
        own = {self._entries[value]: value for value in module.globals if value.summarized}
        imported: dict[_Entry, Import] = {}
        tried: dict[_Entry, int] = {}  # the highest limit that each callee has been offered
        start = int(self._limits.instr_limit)
        roots = [(value, start) for entry, value in own.items() if entry.live and value.kind == FUNCTION][::-1]
        found: list[tuple[Global, int]] = []
        # All of the module's own functions come first, and then the newest import.
        while roots or found:
            caller, limit = roots.pop() if roots else found.pop()
            self._import_variables(caller, own, imported)
            for call in caller.calls:
                entry = self._entries[call.callee]
                if not entry.live or entry in own:
                    continue
                offered = _scaled(limit, self._multipliers.get(call.hotness, 1.0))
                if offered <= tried.get(entry, -1):
                    continue
                tried[entry] = offered
                callee = imported[entry].value if entry in imported else self._select(entry, offered)
                if callee is not None:
                    imported.setdefault(entry, Import(callee, caller))
                    hot = call.hotness == "hot"
                    decay = self._limits.hot_evolution_factor if hot else self._limits.instr_evolution_factor
                    found.append((callee.base_object(), _scaled(limit, decay)))
        return [taken for taken in imported.values() if taken.value.module is not module]

    def _select(self, entry: _Entry, limit: int) -> Global | None:
        """The first copy that fits, which need not be the one that prevails."""
        for copy in entry.copies:
            function = copy.base_object()
            legal = function.kind == FUNCTION and function.importable and not self._is_interposable(copy)
            if legal and (function.size <= limit or function.always_inline) and not function.no_inline:
                return copy
        return None

    def _import_variables(self, function: Global, own: dict[_Entry, Global], imported: dict[_Entry, Import]) -> None:
        users = [function]
        while users:
            user = users.pop()
            for ref in user.refs:
                if ref.target.kind == FUNCTION:
                    continue
                entry = self._entries[ref.target]
                mine = own.get(entry)
                # A weak definition that lost becomes a declaration, so the winner is needed after all.
                if entry in imported or not (mine is None or self._lost(mine)):
                    continue
                for copy in entry.copies:
                    if self._can_import_variable(copy):
                        imported[entry] = Import(copy, user)
                        if not self._is_write_only(copy):
                            users.append(copy)
                        break

    def _lost(self, value: Global) -> bool:
        return self._is_interposable(value) and value not in self._view.prevailing
