"""One link's symbol resolution, from the items of its line to the answers for the plugin."""

from __future__ import annotations

from typing import final

from resolution.resolver import assignments
from resolution.resolver.answers import answer_file
from resolution.resolver.inputs import (
    Archive,
    Assignment,
    Demand,
    Expression,
    FileKind,
    Group,
    InputFile,
    Item,
    LinkOptions,
    Request,
    opened,
)
from resolution.resolver.patterns import Match
from resolution.resolver.policy import POLICIES, Search
from resolution.resolver.ranked import load_ranked
from resolution.resolver.records import Extraction, Symbol
from resolution.resolver.search import Loader
from resolution.resolver.table import SymbolTable
from resolution.symbols import OutputKind, Resolution


def resolve(items: list[Item], options: LinkOptions) -> Resolver:
    resolver = Resolver(items, options)
    resolver.read_inputs()
    resolver.answer_plugin()
    resolver.finish()
    return resolver


def flatten(items: list[Item]) -> list[Item]:
    """The items in order, without their groups."""
    return [inner for item in items for inner in (flatten(item.items) if isinstance(item, Group) else [item])]


@final
class Resolver:
    """The three steps of `resolve`, and their results. A plugin host runs the plugin between the last two."""

    def __init__(self, items: list[Item], options: LinkOptions) -> None:
        self.items = items
        self.options = options
        self.policy = POLICIES[options.linker](options)
        self.table = SymbolTable(self.policy)
        self.loader = Loader(self.table)
        self.assignments = [item for item in flatten(items) if isinstance(item, Assignment)]
        # For each file that the plugin is told about, in claim order: one answer per symbol.
        self.answers: dict[InputFile, list[Resolution]] = {}
        self._unextracted: dict[str, InputFile] = {}

    @property
    def symbols(self) -> dict[str, Symbol]:
        return self.table.symbols

    @property
    def files(self) -> list[InputFile]:
        """The files that joined the link, in order."""
        return self.table.files

    @property
    def extractions(self) -> list[Extraction]:
        return self.loader.extractions

    @property
    def reached_plugin(self) -> bool:
        """Whether the real linker would get as far as giving the plugin its answers."""
        if self.loader.unindexed and self.policy.stops_without_index:
            return False
        fatal_duplicates = self.policy.stops_at_duplicates and not self.options.allow_multiple_definition
        return not (fatal_duplicates and self.table.duplicated)

    def libraries_passed_over(self, name: str) -> list[InputFile]:
        """The `--as-needed` libraries that define a name and were left out."""
        return [
            library
            for library in self.loader.unneeded
            if any(mention.name == name and not mention.is_reference for mention in library.symbols)
        ]

    def read_inputs(self) -> None:
        for name in self.options.wrapped:
            self.table.redirects[name] = f"__wrap_{name}"
            self.table.redirects[f"__real_{name}"] = name
        for request in self._requests():
            self.table.request(request)
        if self.policy.runs_scripts_in_order:
            self._read_files()
            self._run_default_script()
            return
        self._announce_scripts()
        self._read_files()
        for assignment in self.assignments:
            if self.policy.assigns_before_lto(assignment, self.symbols.get(assignment.name)):
                self._assign_now(assignment)
        if self.policy.assignment_hides_duplicates():
            assigned = self.loader.assigned
            self.table.duplicated = [symbol for symbol in self.table.duplicated if symbol.name not in assigned]

    def _requests(self) -> list[Request]:
        options = self.options
        requests = list(options.requests)
        entry = self.policy.entry()
        if entry is not None and not entry[:1].isdigit():
            requests.append(Request(entry, Demand.ENTRY))
        if options.hosted:
            requests.append(Request("main", Demand.HOSTED))
        if not options.undefined_globs.empty:
            for item in flatten(self.items):
                for name in item.true_index().names if isinstance(item, Archive) else []:
                    if options.undefined_globs.match(name, options.demangle) is not Match.NONE:
                        requests.append(Request(name, Demand.UNDEFINED))
        return requests

    def _announce_scripts(self) -> None:
        """Linkers that run scripts last still search archives for what the scripts will need."""
        for item in flatten(self.items):
            if isinstance(item, Request):
                self.table.request(item)
            elif isinstance(item, Assignment) and not item.provide:
                for source in assignments.want_operands(self.table, item):
                    if self.policy.search is Search.RANKED and self.policy.assignment_keeps_operands(item):
                        source.used_by_assignment = item  # even under -r, where the assignment itself does nothing
                if self.policy.search is not Search.REMEMBERED:
                    self.loader.assigned.add(item.name)

    def _read_files(self) -> None:
        if self.policy.search is not Search.RANKED:
            for position, item in enumerate(self.items):
                if self.policy.claims_ahead and position == self.options.first_search:
                    self.loader.claim(flatten(self.items[position:]))
                self.loader.load(item)
            self.loader.fetch_libcalls()
            return
        # mold lets even the files that it leaves out keep or export what they name.
        for member in load_ranked(self.loader, flatten(self.items)):
            for mention in member.symbols if member.kind is FileKind.REGULAR else []:
                name = self.table.target(mention.name) if mention.is_reference else mention.name
                self._unextracted.setdefault(name, member)
        for library in self.loader.unneeded:
            self.loader.leave_out(library)

    def _run_default_script(self) -> None:
        kind = self.options.output_kind
        script = assignments.default_script(kind) if self.options.default_script else []
        has_library = any(file.kind is FileKind.SHARED for file in self.files)
        if kind is OutputKind.DYN or kind is OutputKind.PIE or has_library:
            for name in ("_DYNAMIC", "_GLOBAL_OFFSET_TABLE_"):
                script.append(Assignment(name, Expression(), assignments.LINKER, provide=True, hidden=True))
        for assignment in script:
            assignments.evaluate_in_place(self.table, assignment)

    def _assign_now(self, assignment: Assignment) -> None:
        for source in assignments.want_operands(self.table, assignment):
            self.loader.fetch(source.name)
            if self.policy.assignment_keeps_operands(assignment):
                source.used_by_assignment = assignment
        assignments.assign(self.table, assignment)

    def answer_plugin(self) -> None:
        for file in self.loader.claimed:
            if file in self.table.bindings or file in self.loader.inspected:
                self.answers[file] = answer_file(self.table, file, self._unextracted)
            elif not file.get_symbols_v3:
                # An older plugin cannot be told that a file is unused, only that all its symbols lost.
                self.answers[file] = [Resolution.PREEMPTED_REG] * len(file.symbols)

    def finish(self, added: list[Item] | None = None) -> None:
        """What follows LTO: the plugin's `added` inputs, a second search of the archives, and the scripts' last run."""
        self.loader.after_lto = True
        self.table.compiled = {item for item in added or [] if isinstance(item, InputFile)}
        for item in added or []:
            self.loader.load(item)
        missing = any(symbol.winner is None and symbol.mentions for symbol in self.table.wanted)
        if missing and self.policy.search is Search.IN_PLACE:
            for item in self._items_from_first_claim():
                self.loader.load(item, again=True)
        for assignment in self.assignments:
            if assignments.takes_effect(self.table, assignment):
                assignments.want_operands(self.table, assignment)
                assignments.assign(self.table, assignment)
        assignments.define_linker_symbols(self.table, self.options)

    def _items_from_first_claim(self) -> list[Item]:
        """The compiled code takes the place of the first claimed file, so only what follows can serve it."""
        with_ir: set[Item] = set(self.loader.claimed)
        with_ir.update(pull.archive for pull in self.extractions if pull.file.kind is FileKind.IR)
        for position, item in enumerate(self.items):
            if any(opened(inner) in with_ir for inner in flatten([item])):
                return self.items[position:]
        return []
