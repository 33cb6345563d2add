"""The link as the checks see it, and the questions that several of them ask."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, final

from resolution.callgraph import Node, SymbolTable
from resolution.diagnostics import UNDEFINED, Diagnostic, Severity, some
from resolution.graph import Graph, file_of
from resolution.partition.plan import Plan
from resolution.resolver.inputs import Archive, FileKind, InputFile, Library
from resolution.resolver.link import Resolver, flatten

_NAMES_LISTED: Final = 4
# The C and C++ runtimes override and shadow their own symbols by design.
_RUNTIME_NAMES: Final = (
    "c c_nonshared c_nano g g_nano m mvec pthread dl rt nosys gcc gcc_eh gcov stdc++ stdc++_nano supc++ c++ c++abi "
    "unwind gfortran quadmath gomp atomic asan tsan lsan ubsan clang_rt"
)
_RUNTIME_ARCHIVES: Final = frozenset(_RUNTIME_NAMES.split())


def is_runtime(archive: Archive) -> bool:
    stem = archive.name.rpartition("/")[2].removeprefix("lib").partition(".")[0]
    return stem.partition("-")[0] in _RUNTIME_ARCHIVES


def listing(names: list[str]) -> str:
    return some(list(dict.fromkeys(names)), _NAMES_LISTED)


@final
class Subject:
    """`history` has every node that was read. It is the graph's own table, unless the graph is from GCC's WPA."""

    def __init__(
        self,
        resolver: Resolver,
        graph: Graph | None,
        history: SymbolTable,
        unit_names: list[str],
        plan: Plan | None,
        source_of: Callable[[Node], str],
        earlier: list[Diagnostic],
    ) -> None:
        self.resolver: Final = resolver
        self.options: Final = resolver.options
        self.graph: Final = graph
        self.history: Final = history
        self.unit_names: Final = unit_names
        self.plan: Final = plan
        self.source_of: Final = source_of
        self.algorithm = ""
        self.undefined: Final = {found.symbols[0]: found for found in earlier if found.code == UNDEFINED}
        self.found: Final[list[Diagnostic]] = []
        # Undefined symbols whose cause has been found, by the code of the finding; by none if they are no error.
        self.explained: Final[dict[str, str]] = {}
        self._namesakes: dict[str, list[Node]] = {}
        self._present: dict[str, list[Node]] = {}
        self._indexed: Final[dict[str, list[tuple[Archive, int]]]] = {}
        self._positions: Final[dict[str, int]] = {}
        self._homes: dict[Node, list[int]] = {}

    def report(self, code: str, severity: Severity, message: str, symbols: list[str], files: list[str]) -> None:
        found = Diagnostic(code, severity, message, tuple(dict.fromkeys(symbols)), tuple(dict.fromkeys(files)))
        if found not in self.found:
            self.found.append(found)

    def explain_undefined(self, code: str, names: list[str]) -> Severity:
        """Takes the place of the errors about these symbols, and returns how grave it is to leave them undefined."""
        self.explained.update(dict.fromkeys(names, code))
        if any(name in self.undefined and self.undefined[name].severity is Severity.ERROR for name in names):
            return Severity.ERROR
        return self.unresolved_severity if self.options.hosted else Severity.WARNING

    @property
    def unresolved_severity(self) -> Severity:
        """Of a reference that nothing will meet. A shared library may leave it to fail at load time."""
        options = self.options
        allowed = not options.executable if options.allow_undefined is None else options.allow_undefined
        return Severity.WARNING if allowed or options.warn_unresolved else Severity.ERROR

    def quote(self, name: str) -> str:
        return f"'{self.options.demangle(name)}'"

    def file_of(self, node: Node) -> str:
        return file_of(self.unit_names, node)

    def place(self, node: Node) -> str:
        source = self.source_of(node)
        return self.file_of(node) + (f" ({source})" if source else "")

    def describe(self, node: Node) -> str:
        return f"{self.quote(node.name)} in {self.place(node)}"

    def named(self, name: str) -> list[Node]:
        """The nodes of this name that prevailed, whatever became of them. Statics make for several."""
        if not self._namesakes:
            self._namesakes = _by_name([node for node in self.history.every_node if node.prevailing is None])
        return self._namesakes.get(name, [])

    def definition(self, name: str) -> Node | None:
        """The IR definition that the linker chose."""
        symbol = self.resolver.symbols.get(name)
        if symbol is None or symbol.winner is None or symbol.winner.file.kind is not FileKind.IR:
            return None
        file = symbol.winner.file.name
        return next((node for node in self.named(name) if self.file_of(node) == file), None)

    def present(self, name: str) -> list[Node]:
        """The nodes of this name that are left after LTO's analysis, declarations and inline copies among them."""
        if not self._present and self.graph is not None:
            self._present = _by_name(self.graph.table.nodes)
        return self._present.get(name, [])

    def copies(self, node: Node) -> list[Node]:
        """What is left of a definition: itself and its inline copies."""
        return [copy for copy in self.present(node.name) if copy.unit == node.unit and copy.definition]

    def outcome(self, node: Node) -> Node | None:
        """The definition as it will be assembled. None if it is removed, or inlined everywhere."""
        return next((copy for copy in self.copies(node) if copy.inlined_to is None and not copy.external), None)

    def stays_global(self, node: Node) -> bool:
        outcome = self.outcome(node)
        return outcome is not None and outcome.externally_visible

    def loss(self, node: Node) -> str:
        """What LTO does to a definition that does not stay global."""
        if self.outcome(node) is not None:
            return "makes it local"
        return "inlines and removes it" if self.copies(node) else "removes it as unused"

    def users(self, name: str) -> list[Node]:
        """The surviving code and data that call or name a symbol."""
        users: list[Node] = []
        for node in self.present(name):
            users += [edge.caller for edge in node.callers] + [use.referring for use in node.referring]
        return [user for user in dict.fromkeys(users) if user.name != name and not user.external]

    def _index(self) -> dict[str, list[tuple[Archive, int]]]:
        if not self._indexed:
            for archive in {archive.name: archive for archive in self.resolver.loader.searched}.values():
                index = archive.index
                for name, number in zip(index.names, index.members, strict=True) if index is not None else ():
                    self._indexed.setdefault(name, []).append((archive, number))
        return self._indexed

    def is_indexed(self, name: str) -> bool:
        return name in self._index()

    def members_defining(self, name: str) -> list[InputFile]:
        """By the indexes of the archives, in the order of the line."""
        members = [archive.member(number) for archive, number in self._index().get(name, [])]
        return [member for member in members if member is not None]

    def positions(self) -> dict[str, int]:
        """By name, where each file stands on the line. A group is one place, and an archive has its last."""
        if not self._positions:
            for position, item in enumerate(self.resolver.items):
                for inner in flatten([item]):
                    if isinstance(inner, Archive):
                        self._positions[inner.name] = position
                    elif isinstance(inner, (InputFile, Library)):
                        self._positions.setdefault(
                            inner.file.name if isinstance(inner, Library) else inner.name, position
                        )
            for pull in self.resolver.extractions:
                self._positions[pull.file.name] = self._positions.get(pull.archive.name, 0)
        return self._positions

    def partitions_of(self, node: Node) -> list[int]:
        if not self._homes and self.plan is not None:
            for partition in self.plan.partitions:
                for member in partition.members:
                    self._homes.setdefault(member, []).append(partition.index)
        return self._homes.get(node, [])


def _by_name(nodes: list[Node]) -> dict[str, list[Node]]:
    found: dict[str, list[Node]] = {}
    for node in nodes:
        namesakes = found.get(node.name)
        if namesakes is None:
            found[node.name] = [node]
        else:
            namesakes.append(node)
    return found
