"""Files, symbols, partitions and the callgraph."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ldplugin.demangle import demangle
from ldplugin.errors import UsageError
from ldplugin.report.text import plural
from ldplugin.result import Link
from resolution.callgraph import Node
from resolution.diagnostics import some
from resolution.resolver import records
from resolution.resolver.inputs import FileKind, InputFile, InputSymbol
from resolution.symbols import Resolution, SymbolType
from resolution.variants import plain_name

_NAMES_LISTED = 6
_FILE_KINDS: dict[FileKind, Literal["lto", "object", "shared"]] = {
    FileKind.IR: "lto",
    FileKind.REGULAR: "object",
    FileKind.SHARED: "shared",
}


class UnknownSymbolError(UsageError, LookupError):
    """A name fits no symbol of the link, or several."""


@dataclass(frozen=True, repr=False, eq=False)
class File:
    """An object, archive member or shared library that joined the link."""

    name: str
    kind: Literal["lto", "object", "shared"]
    archive: str | None
    extracted_for: str | None  # the symbol that pulled it out of its archive
    resolutions: dict[str, Resolution]  # what the linker tells the plugin, if it is an LTO object

    def __repr__(self) -> str:
        return f"<{self.kind} file {self.name}" + (f", for {self.extracted_for}>" if self.extracted_for else ">")


@dataclass(frozen=True, repr=False, eq=False)
class Partition:
    index: int
    size: int
    symbols: tuple["Symbol", ...]  # what it defines
    boundary: tuple["Symbol", ...]  # what it only declares

    @property
    def names(self) -> list[str]:
        return sorted(symbol.name for symbol in self.symbols)

    def __contains__(self, symbol: "Symbol | str") -> bool:
        return any(symbol in (member, member.name) for member in self.symbols)

    def __repr__(self) -> str:
        return f"<partition {self.index}, size {self.size}: {some(self.names, _NAMES_LISTED) or 'empty'}>"


class Symbol:
    """A global name, with all that the files say of it, or one file's static."""

    def __init__(self, index: "Index", name: str, record: records.Symbol | None, node: Node | None) -> None:
        self._index = index
        self._record = record
        self.name = name  # the assembler name in the objects
        self.node = node  # the passes' own record, if IR defines or declares it

    @property
    def demangled(self) -> str:
        return demangle(self.name)

    @property
    def final_name(self) -> str:
        """The name in the LTRANS files, such as `helper.lto_priv.0`."""
        plan = self._index.link.plan
        return plan.promotion.name_of(self.node) if plan and self.node else self.name

    @property
    def kind(self) -> Literal["function", "variable"] | None:
        if self.node is not None:
            return "function" if self.node.is_function else "variable"
        if self._winner is None or self._winner.type is SymbolType.UNKNOWN:
            return None
        return "function" if self._winner.type is SymbolType.FUNCTION else "variable"

    @property
    def _winner(self) -> InputSymbol | None:
        return self._record.winner if self._record else None

    @property
    def file(self) -> str | None:
        """The file whose definition prevails."""
        graph, node = self._index.link.graph, self.node
        if self._record is None and graph and node and not node.external:
            return graph.file_of(node)
        return self._winner.file.name if self._winner else None

    @property
    def resolutions(self) -> dict[str, Resolution]:
        """The linker's answer to each LTO object that names the symbol."""
        return {mention.file.name: answer for mention, answer in self._answers()}

    @property
    def resolution(self) -> Resolution | None:
        """The answer for the prevailing definition, or else for the first LTO object that names the symbol."""
        answers = dict(self._answers())
        return answers[self._winner] if self._winner in answers else next(iter(answers.values()), None)

    def _answers(self) -> Iterator[tuple[InputSymbol, Resolution]]:
        for mention in self._record.mentions if self._record else []:
            if mention in self._index.answers:
                yield mention, self._index.answers[mention]

    @property
    def size(self) -> int:
        """A function's estimated instructions, with what is inlined into it, or a variable's bytes."""
        if self.node is None or self.node.external:
            return self._winner.size if self._winner else 0
        return self.node.size if self.node.is_function else self.node.byte_size

    @property
    def partitions(self) -> tuple[int, ...]:
        """The partitions that define it: several only if it is duplicated by rule."""
        return tuple(self._index.homes.get(self, ()))

    @property
    def partition(self) -> int | None:
        """None if it is removed, inlined everywhere or not defined by LTO."""
        return min(self.partitions, default=None)

    @property
    def live(self) -> bool:
        """Whether LTO compiles it as a symbol of its own."""
        return bool(self.partitions)

    @property
    def local(self) -> bool:
        """Whether it is static, or LTO made it so."""
        return self.node is not None and not (self.node.external or self.node.public)

    @property
    def promoted(self) -> bool:
        """Whether it is a local that another partition uses."""
        plan = self._index.link.plan
        return plan is not None and self.node in plan.promotion.promoted

    @property
    def callees(self) -> list["Symbol"]:
        return self._index.callgraph.callees(self)

    @property
    def callers(self) -> list["Symbol"]:
        return self._index.callgraph.callers(self)

    @property
    def inlined_into(self) -> list["Symbol"]:
        return self._index.inlined_into.get(self, [])

    @property
    def folded_into(self) -> "Symbol | None":
        """The symbol with the same contents that this one has become an alias of, or a wrapper around."""
        twin = None if self.node is None else self.node.folded_into
        return None if twin is None else self._index.of_node(twin)

    @property
    def why(self) -> str:
        """The reasons for all of the above, as text."""
        from ldplugin.report.why import explain_symbol

        return explain_symbol(self._index.link, self.name)

    def __repr__(self) -> str:
        facts = [self.resolution.name] if self.resolution is not None else []
        if self.partitions:
            facts.append(f"partition {', '.join(map(str, self.partitions))}")
        elif self.inlined_into:
            facts.append("inlined")
        elif self.node is not None and self.node.fate is not None and not self.node.external:
            facts.append("removed")
        facts += ["promoted"] if self.promoted else []
        place = f"from {self.file}" if self.file else "undefined"
        return f"<{self.kind or 'symbol'} {self.demangled} {place}{': ' if facts else ''}{', '.join(facts)}>"


class CallGraph:
    """The calls and references that survive analysis. What an inline copy does counts for the function around it."""

    def __init__(self, index: "Index") -> None:
        self._index = index
        self.calls: list[tuple[Symbol, Symbol]] = []  # one pair for each call site
        self.references: list[tuple[Symbol, Symbol]] = []
        graph = index.link.graph
        for node in graph.table.nodes if graph else []:
            if not node.external and not node.transparent_alias:
                user = index.of_node(node.inlined_to or node)
                self.calls += [(user, index.of_node(edge.callee)) for edge in node.callees if not edge.inlined]
                self.references += [(user, index.of_node(reference.referred)) for reference in node.references]
        self._callees = _grouped(self.calls)
        self._callers = _grouped((callee, caller) for caller, callee in self.calls)
        self._uses = _grouped(self.calls + self.references)

    def callees(self, symbol: Symbol | str) -> list[Symbol]:
        return list(self._callees.get(self._index.find(symbol), ()))

    def callers(self, symbol: Symbol | str) -> list[Symbol]:
        return list(self._callers.get(self._index.find(symbol), ()))

    def path(self, start: Symbol | str, end: Symbol | str) -> list[Symbol]:
        """A shortest chain of calls and references; empty if there is none."""
        first, last = self._index.find(start), self._index.find(end)
        previous = {first: first}
        queue = deque([first])
        while queue and last not in previous:
            user = queue.popleft()
            for target in self._uses.get(user, ()):
                if target not in previous:
                    previous[target] = user
                    queue.append(target)
        chain = [last] if last in previous else []
        while chain and chain[-1] is not first:
            chain.append(previous[chain[-1]])
        return chain[::-1]

    def __repr__(self) -> str:
        return f"<callgraph: {plural(len(self.calls), 'call')}, {plural(len(self.references), 'reference')}>"


def _grouped(pairs: Iterable[tuple[Symbol, Symbol]]) -> dict[Symbol, list[Symbol]]:
    groups: dict[Symbol, list[Symbol]] = {}
    for key, value in dict.fromkeys(pairs):
        groups.setdefault(key, []).append(value)
    return groups


def _answers_by_file(link: Link) -> dict[InputFile, list[Resolution]]:
    """A link with no IR has those that its objects would get under LTO."""
    preview = link.resolved.preview
    if preview is None:
        return link.resolved.resolver.answers
    return {file: preview.answers[twin] for file, twin in preview.twins.items() if twin in preview.answers}


def is_file(name: str | None, wanted: str) -> bool:
    """A file answers to its whole name and its last part, and an archive member to its own name too."""
    return name is not None and (wanted in (name, os.path.basename(name)) or name.endswith(f"({wanted})"))


class Index:
    """Joins the linker's names and the graph's nodes into one `Symbol` each."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.symbols: list[Symbol] = []
        self._by_key: dict[object, Symbol] = {}
        resolver = link.resolved.resolver
        self.answers = {
            mention: answer
            for file, answers in _answers_by_file(link).items()
            for mention, answer in zip(file.symbols, answers, strict=True)
        }
        self._declared = {(mention.file.name, mention.name) for mention in self.answers}
        nodes = (
            [node for node in link.graph.table.every_node if node.prevailing is node.clone_of is None]
            if link.graph
            else []
        )
        # The node that stands for a symbol is its live definition, if there is one.
        for node in sorted(nodes, key=lambda node: (node.fate is not None, not node.is_real_symbol(), node.external)):
            key = self._key(node)
            if key not in self._by_key:
                self._add(
                    key, Symbol(self, node.name, resolver.symbols.get(node.name) if key == node.name else None, node)
                )
        for name, record in resolver.symbols.items():
            if name not in self._by_key:
                self._add(name, Symbol(self, name, record, None), record.named_by_object)
        self.symbols.sort(key=lambda symbol: symbol.name)

    def _add(self, key: object, symbol: Symbol, listed: bool = True) -> None:
        self._by_key[key] = symbol
        if listed:
            self.symbols.append(symbol)

    def _key(self, node: Node) -> object:
        """Analysis makes globals local, so only the linker's table still tells them from statics."""
        assert self.link.graph is not None
        is_global = node.public or node.external or (self.link.graph.file_of(node), node.name) in self._declared
        return node.name if is_global else (node.unit, node.name)

    def of_node(self, node: Node) -> Symbol:
        node = node.original()
        while node.prevailing is not None:
            node = node.prevailing
        return self._by_key[self._key(node)]

    def find(self, name: Symbol | str, file: str | None = None) -> Symbol:
        if isinstance(name, Symbol):
            return name
        found = self._by_name.get(name) or self._by_other_names.get(name, [])
        if file is not None:
            found = [symbol for symbol in found if is_file(symbol.file, file)]
        elif len(found) > 1 and name in self._by_key:
            return self._by_key[name]  # a global comes before the statics of its name
        if len(found) > 1:
            choices = some([f"{symbol.demangled} in {symbol.file}" for symbol in found], _NAMES_LISTED)
            raise UnknownSymbolError(f"'{name}' fits several symbols; give the file or the whole name: {choices}")
        if not found:
            from difflib import get_close_matches

            close = get_close_matches(name, self._by_name) if file is None else []
            hint = f"; did you mean {', '.join(close)}?" if close else ""
            raise UnknownSymbolError(f"the link has no symbol '{name}'{f' from {file}' if file else ''}{hint}")
        return found[0]

    @cached_property
    def _by_name(self) -> dict[str, list[Symbol]]:
        found: dict[str, list[Symbol]] = {}
        for symbol in self._by_key.values():
            found.setdefault(symbol.name, []).append(symbol)
        return found

    @cached_property
    def _by_other_names(self) -> dict[str, list[Symbol]]:
        found: dict[str, list[Symbol]] = {}
        for symbol in self.symbols:
            readable = symbol.demangled
            for name in {readable, plain_name(readable), plain_name(readable, keep_templates=True), symbol.final_name}:
                found.setdefault(name, []).append(symbol)
        return found

    @cached_property
    def callgraph(self) -> CallGraph:
        return CallGraph(self)

    @cached_property
    def inlined_into(self) -> dict[Symbol, list[Symbol]]:
        nodes = self.link.graph.table.nodes if self.link.graph else []
        return _grouped((self.of_node(node), self.of_node(node.inlined_to)) for node in nodes if node.inlined_to)

    @cached_property
    def partitions(self) -> list[Partition]:
        parts = self.link.plan.partitions if self.link.plan else []
        return [Partition(part.index, part.size, self._real(part.members), self._real(part.boundary)) for part in parts]

    def _real(self, nodes: list[Node]) -> tuple[Symbol, ...]:
        return tuple(dict.fromkeys(self.of_node(node) for node in nodes if node.is_real_symbol()))

    @cached_property
    def homes(self) -> dict[Symbol, list[int]]:
        found: dict[Symbol, list[int]] = {}
        for partition in self.partitions:
            for symbol in partition.symbols:
                found.setdefault(symbol, []).append(partition.index)
        return found


def files_of(link: Link) -> list[File]:
    resolver = link.resolved.resolver
    by_file = _answers_by_file(link)
    pulls = {pull.file: pull for pull in resolver.extractions}

    def describe(file: InputFile) -> File:
        pull = pulls.get(file)
        answers = {symbol.name: answer for symbol, answer in zip(file.symbols, by_file.get(file, []), strict=False)}
        return File(
            file.name,
            _FILE_KINDS[file.kind],
            pull.archive.name if pull else None,
            pull.symbol if pull else None,
            answers,
        )

    return [describe(file) for file in resolver.files if file.kind in _FILE_KINDS]
