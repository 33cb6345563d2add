"""`--why`: all that the passes recorded about one symbol, as text."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Final, NamedTuple

from ldplugin.checks.sources import source_of
from ldplugin.demangle import demangle
from ldplugin.report.inlining import explain_inlining
from ldplugin.report.reasons import trace_of
from ldplugin.report.text import plural
from ldplugin.result import Link
from resolution.callgraph import ADDRESS, ALIAS, LOAD, STORE, Fate, Node
from resolution.diagnostics import Diagnostic, some
from resolution.resolver.inputs import FileKind
from resolution.resolver.members import Omission, omissions
from resolution.retained import RetainedSizes
from resolution.variants import plain_name

_MATCHES_EXPLAINED: Final = 50
_NAMES_LISTED: Final = 8
_STEPS_SHOWN: Final = 12
_PATH_WIDTH: Final = 90
_LABEL_WIDTH: Final = 11
_USES: Final = ((LOAD, "read by"), (STORE, "written by"), (ADDRESS, "address in"), (ALIAS, "aliases"))

Row = tuple[str, str]  # a label, which is empty where it goes on from the row above, and a text


class Entry(NamedTuple):
    """One symbol. Statics of one name are several; a symbol that no IR names has no node."""

    name: str
    node: Node | None


def explain_symbol(link: Link, name: str) -> str:
    """`name` is an assembler name, a source name or a glob."""
    return Explainer(link).answer(name)


class Explainer:
    """`spell` says how the text writes the assembler name of a symbol."""

    def __init__(self, link: Link, spell: Callable[[str], str] = demangle) -> None:
        self.link = link
        self.spell = spell
        self.resolver = link.resolved.resolver
        self.size_unit = "instruction" if link.resolved.preview is None else "byte"  # machine code has real sizes
        self.homes: dict[Node, list[int]] = {}
        for partition in link.plan.partitions if link.plan else []:
            for node in partition.members:
                self.homes.setdefault(node, []).append(partition.index)
        self._roots: dict[Node, tuple[Node, int]] = {}

    @cached_property
    def entries(self) -> list[Entry]:
        graph, program = self.link.graph, self.link.program
        nodes = [node for node in graph.table.every_node if node.prevailing is None] if graph else []
        if graph is not None and program is not None and graph.table is not program.table:
            # GCC's own graph has no record of what went.
            kept = {node.name for node in nodes if node.inlined_to is None}
            gone = [node for node in program.table.every_node if node.prevailing is None and node.name not in kept]
            nodes = gone + nodes
        # An inline copy stands for its function only where nothing else does.
        chosen: dict[tuple[str, int], Node] = {}
        for node in sorted(nodes, key=lambda node: node.inlined_to is not None):
            chosen.setdefault((node.name, node.unit), node)
        entries = [Entry(node.name, node) for node in chosen.values()]
        named = {entry.name for entry in entries if entry.node is not None and self._is_global(entry.node)}
        return entries + [Entry(name, None) for name in self.resolver.symbols if name not in named]

    def _is_global(self, node: Node) -> bool:
        """Whether the linker's symbol of this name is the node's, although LTO may have made it local."""
        symbol = self.resolver.symbols.get(node.name)
        if symbol is None or node.public or node.external:
            return symbol is not None
        return symbol.winner is not None and symbol.winner.file.name == self.file_of(node)

    def file_of(self, node: Node) -> str:
        assert self.link.graph is not None
        return self.link.graph.file_of(node)

    def final_name(self, entry: Entry) -> str:
        plan = self.link.plan
        return plan.promotion.name_of(entry.node) if plan and entry.node else entry.name

    def find(self, query: str) -> list[Entry]:
        found = [entry for entry in self.entries if query in (entry.name, self.final_name(entry))]
        if found:
            return found
        spellings = [(entry, demangle(entry.name)) for entry in self.entries]
        last_word = query.partition("(")[0].partition("<")[0].rpartition(":")[2]
        found = [entry for entry, text in spellings if last_word in text and _is_called(text, query)]
        found = found or [
            entry for entry, text in spellings if fnmatchcase(text, query) or fnmatchcase(entry.name, query)
        ]
        return [entry for entry in found if self.is_named_by_object(entry)] or found

    def is_named_by_object(self, entry: Entry) -> bool:
        """Unlike the thousands of symbols that only a shared library has."""
        return entry.node is not None or self.resolver.symbols[entry.name].named_by_object

    def answer(self, query: str) -> str:
        found = self.find(query)
        if not found:
            return f"{query}: {self._absence(query)}\n"
        texts = [self.explain(entry) for entry in found[:_MATCHES_EXPLAINED]]
        if len(found) > len(texts):
            texts.append(f"and {len(found) - len(texts):,} more match {query}\n")
        return "\n".join(texts)

    def _absence(self, query: str) -> str:
        members = [
            archive.member_names[number]
            for archive in self.resolver.loader.searched
            if archive.index is not None
            for name, number in zip(archive.index.names, archive.index.members, strict=True)
            if query in (name, demangle(name))
        ]
        if members:
            return f"{', '.join(dict.fromkeys(members))} defines it, but is not extracted: nothing refers to it"
        close = get_close_matches(query, {entry.name for entry in self.entries if len(entry.name) < 2 * len(query)})
        return "no file in the link names it" + (f"; did you mean {', '.join(close)}?" if close else "")

    def explain(self, entry: Entry) -> str:
        node = entry.node
        title = self.spell(entry.name) + (f" [{entry.name}]" if demangle(entry.name) != entry.name else "")
        rows = self._resolution(entry)
        if node is not None:
            title += ": function" if node.is_function else ": variable"
            rows = [*self._definition(node), *rows, *self._folding(node), *self._fate(node)]
            rows += [*self._uses(node), *self._placement(node)]
        rows += [(found.severity.value, f"{found.message} [{found.code}]") for found in self._findings(entry.name)]
        return "".join([f"{title}\n", *(f"  {label:<{_LABEL_WIDTH}} {text}\n" for label, text in rows)])

    def is_defined(self, node: Node) -> bool:
        return (node.definition or node.fate is Fate.INLINED) and not node.external

    @cached_property
    def _as_read(self) -> dict[tuple[str, int], Node]:
        """Under --wpa=gcc, our own nodes, which alone know their place in the source."""
        graph, program = self.link.graph, self.link.program
        if graph is None or program is None or graph.table is program.table:
            return {}
        return {(node.name, node.unit): node for node in program.table.every_node if node.clone_of is None}

    def _definition(self, node: Node) -> list[Row]:
        source = source_of(self.link, self._as_read.get((node.name, node.unit), node))
        place = self.file_of(node) + (f" at {source}" if source else "")
        if not self.is_defined(node):
            return [("declared", f"in {place}")]
        return [("defined", f"in {place}" + (f", section {node.section}" if node.section else ""))]

    def _resolution(self, entry: Entry) -> list[Row]:
        symbol = self.resolver.symbols.get(entry.name)
        if symbol is None or (entry.node is not None and not self._is_global(entry.node)):
            return []
        verdict, *mentions = self._trace(entry.name)
        if len(mentions) > 2 * _NAMES_LISTED:
            telling = [line for line in mentions if ": reference" not in line and "comdat group wins" not in line]
            shown = list(dict.fromkeys([*telling, *mentions]))[: max(len(telling), _NAMES_LISTED)]
            mentions = [*shown, f"and {plural(len(mentions) - len(shown), 'more file')}"]
        rows = [("resolved", verdict), *(("", line.strip()) for line in mentions)]
        pull = self._pulls.get(symbol.winner.file.name) if symbol.winner else None
        return [*rows, ("extracted", pull)] if pull else rows

    def _trace(self, name: str) -> list[str]:
        first, *rest = trace_of(self.resolver, self.resolver.symbols[name], self._omissions.get(name, []))
        title = name if demangle(name) == name else f"{demangle(name)} [{name}]"
        return [first.removeprefix(f"{title}: "), *rest]

    @cached_property
    def _omissions(self) -> dict[str | None, list[Omission]]:
        found: dict[str | None, list[Omission]] = {}
        for member in omissions(self.resolver):
            for omission in member:
                found.setdefault(omission.symbol, []).append(omission)
        return found

    @cached_property
    def _pulls(self) -> dict[str, str]:
        return {
            pull.file.name: f"by {pull.reference}" + (f", for {self.spell(pull.symbol)}" if pull.symbol else "")
            for pull in self.resolver.extractions
            if pull.file.kind is not FileKind.SHARED
        }

    @cached_property
    def _twins(self) -> dict[Node, list[Node]]:
        found: dict[Node, list[Node]] = {}
        for node in self.link.graph.table.every_node if self.link.graph else []:
            if node.folded_into is not None:
                found.setdefault(node.folded_into, []).append(node)
        return found

    def _folding(self, node: Node) -> list[Row]:
        if node.folded_into is None:
            return [("folded", f"it stands in for {self._list(self._twins[node])}")] if node in self._twins else []
        contents = "code" if node.is_function else "value"
        form = "an alias of it" if node.alias else "a wrapper that calls it, since their addresses must differ"
        return [("folded", f"{self._list([node.folded_into])} has the same {contents}, so this is now {form}")]

    def _fate(self, node: Node) -> list[Row]:
        if node.fate is not None:
            label = "removed" if self.is_defined(node) or node.fate is Fate.INLINED else "unused"
            return [(label, node.fate.value), *self._inlining(node)]
        if self.is_defined(node) and self._is_stale(node):
            return [("removed", "GCC's WPA inlined, cloned or folded it"), *self._inlining(node)]
        root, steps = self._root_of(node)
        path = [node]
        while len(path) < _STEPS_SHOWN and path[-1].kept_by is not None:
            path.append(path[-1].kept_by)
        names = [self.spell(step.name) for step in reversed(path)]
        if path[-1] is not root:
            names[:1] = [self.spell(root.name), f"({plural(steps - len(path) + 1, 'step')})"]
        reason = root.root_reason or "LTO made it"
        rows = [("kept", f"as a root: {reason}")]
        if root is not node:
            fits_a_line = sum(len(step.name) for step in path) <= _PATH_WIDTH
            first, *rest = [" -> ".join(names)] if fits_a_line else names
            rows = [("kept" if self.is_defined(node) else "needed", first), *(("", f"-> {name}") for name in rest)]
            rows.append(("", f"{self.spell(root.name)} is a root: {reason}"))
        if self.is_defined(node) and node.visibility_reason and node.inlined_to is None:
            rows.append(("global" if node.externally_visible else "local", node.visibility_reason))
        return rows + self._inlining(node)

    def _is_stale(self, node: Node) -> bool:
        """Whether it is a node of ours that GCC's own graph has no counterpart of."""
        assert self.link.graph is not None
        nodes = self.link.graph.table.every_node
        return node.uid >= len(nodes) or nodes[node.uid] is not node

    def _root_of(self, node: Node) -> tuple[Node, int]:
        """Where the path to a node starts, and how many steps it has."""
        path: dict[Node, None] = {}
        while node not in self._roots and node.kept_by is not None and node not in path:
            path[node] = None
            node = node.kept_by
        root, steps = self._roots.get(node, (node, 0))
        for step in reversed(path):
            steps += 1
            self._roots[step] = root, steps
        return root, steps

    def _inlining(self, node: Node) -> list[Row]:
        if node.inlined_to is None and node.fate is Fate.UNREACHABLE:
            return []
        lines = explain_inlining(self.link, node, self.spell)
        return [("" if number else "inlining", line) for number, line in enumerate(lines)]

    def _uses(self, node: Node) -> list[Row]:
        users = [("called by", [] if node.fate is Fate.INLINED else [edge.caller for edge in node.callers])]
        users += [(label, [use.referring for use in node.referring if use.use == kind]) for kind, label in _USES]
        rows = [(label, self._list(nodes)) for label, nodes in users if nodes]
        if node.alias and node.references:
            rows.append(("alias of", self._list([node.alias_target()])))
        return rows

    def _list(self, nodes: Iterable[Node]) -> str:
        distinct = list({(node.name, node.unit): node for node in sorted(nodes, key=_by_order)}.values())
        names = [
            f"{self.spell(node.name)} ({self.file_of(node)}{', removed' if node.fate is Fate.UNREACHABLE else ''})"
            for node in distinct[:_NAMES_LISTED]
        ]
        return some(names + [""] * (len(distinct) - len(names)), _NAMES_LISTED)

    @cached_property
    def retained(self) -> RetainedSizes:
        assert self.link.graph is not None
        return RetainedSizes(self.link.graph.table)

    def _placement(self, node: Node) -> list[Row]:
        plan, homes = self.link.plan, self.homes.get(node)
        if plan is None or not homes or node.inlined_to is not None:
            return []
        total = self.retained.of(node)
        own = plural(node.size, self.size_unit) if node.is_function else plural(node.byte_size, "byte")
        code = plural(total.size, self.size_unit) + (" of code" if self.size_unit == "byte" else "")
        retains = f"{code} and {plural(total.data_bytes, 'byte')} of data"
        rows = [("size", f"{own}; retains {retains} in {plural(total.symbols, 'symbol')}")]
        copies = ", each with a copy" if len(homes) > 1 else ""
        rows.append(("partition", some([str(home) for home in homes], _NAMES_LISTED) + copies))
        needer = plan.promotion.promoted.get(node)
        if needer is not None:
            users = [edge.caller for edge in node.callers] + [use.referring for use in node.referring]
            outside = [user.outermost() for user in users if needer in self.homes.get(user, ())]
            cause = f"has {self._list(outside)}" if outside else "reaches it through an alias or a constant"
            rows.append(("promoted", f"to a hidden global, since partition {needer} {cause}"))
        if node in plan.promotion.renamed:
            rows.append(("renamed", f"to {plan.promotion.renamed[node]}, to keep it apart from any other of its name"))
        return rows

    @cached_property
    def _diagnostics(self) -> dict[str, list[Diagnostic]]:
        found: dict[str, list[Diagnostic]] = {}
        for diagnostic in self.link.diagnostics:
            for name in dict.fromkeys(diagnostic.symbols):
                found.setdefault(name, []).append(diagnostic)
        return found

    def _findings(self, name: str) -> list[Diagnostic]:
        return self._diagnostics.get(name, [])


def _by_order(node: Node) -> int:
    return node.original().order


def _is_called(demangled: str, query: str) -> bool:
    """With or without parameters and template arguments, and with as much of its scope as is given."""
    names = (demangled, plain_name(demangled), plain_name(demangled, keep_templates=True))
    return any(name == query or name.endswith("::" + query) for name in names)
